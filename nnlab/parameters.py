"""The labs' parameters. Defaults and help are in each notebook; types and ranges are here.

The runner and the notebooks call the same `check`. Standard library only.
"""

import ast
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nnlab import limits, rules
from nnlab.errors import InputError, suggestion
from nnlab.rules import Rule, choice, optional, several, whole

COLUMNS = optional(several(rules.TEXT, limits.COLUMNS))
COMMON = {
    "data": rules.TEXT,
    "target": optional(rules.TEXT),
    "features": COLUMNS,
    "exclude": COLUMNS,
    "group": optional(rules.TEXT),
    "check_seed": whole(0, 2**32 - 1),
    "title": optional(rules.TEXT),
    "author": optional(rules.TEXT),
}
TWO_CLASSES = COMMON | {
    "positive": optional(rules.TEXT),
    "learning_rate": rules.number("a number above 0, and at most 1,000", lambda value: 0 < value <= 1000),
    "train_fraction": rules.FRACTION,
    "scale_on": choice(["train", "all"]),
    "repeats": whole(2, 1000),
}
RULES: dict[str, dict[str, Rule]] = {
    "sex": TWO_CLASSES | {"hidden": whole(1, limits.HIDDEN_UNITS), "epochs": whole(1, 10**6), "seed": rules.SEED},
    "spam": TWO_CLASSES
    | {
        "seeds": several(rules.SEED, 8),
        "split_seed": rules.SEED,
        "tolerance": rules.number("a number from 0 to 1", lambda value: 0 <= value <= 1),
        "sampler": choice(["rejection", "rounding"]),
        "carry_output": rules.SWITCH,
    },
    "mortality": COMMON
    | {
        "hidden": several(whole(1, limits.HIDDEN_UNITS), 10),
        "activation": choice(["tanh", "logistic"]),
        "algorithm": choice(["rprop+", "rprop-", "sag", "slr"]),
        "threshold": rules.POSITIVE,
        "stepmax": whole(1, 10**8),
        "seed": rules.SEED,
        "scale_target": rules.SWITCH,
        "restarts": whole(1, limits.RESTARTS),
        "folds": whole(2, 100),
        "weight_decay": rules.NON_NEGATIVE,
    },
}
# For parameters that users add, the default's type is the rule.
BY_TYPE = {bool: rules.SWITCH, int: whole(-(2**53), 2**53), float: rules.NUMBER, str: Rule("text", str)}


@dataclass(frozen=True)
class Parameter:
    default: Any
    help: str
    rule: Rule


@dataclass(frozen=True)
class Declaration:
    """What a notebook says of itself."""

    path: Path
    lab: str | None
    parameters: dict[str, Parameter]

    def defaults(self) -> dict[str, Any]:
        return {name: parameter.default for name, parameter in self.parameters.items()}

    def check(self, values: Mapping[str, Any]) -> dict[str, Any]:
        return check({name: parameter.rule for name, parameter in self.parameters.items()}, values)


def check(known: Mapping[str, Rule], values: Mapping[str, Any]) -> dict[str, Any]:
    """Return the values in their proper types, or raise InputError."""
    for name in values:
        if name not in known:
            hint = suggestion(name, known) if known else "This notebook has none."
            raise InputError(f"There is no parameter {name!r}. {hint}")
    return {name: known[name].check(name, value) for name, value in values.items()}


def assignments(source: str) -> dict[str, tuple[Any, str]]:
    """Return the value and the comment of each `name = literal  # comment` in a cell."""
    lines = ["" if line.lstrip().startswith(("%", "!")) else line for line in source.split("\n")]
    found = {}
    for node in ast.parse("\n".join(lines)).body:
        if isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            try:
                value = ast.literal_eval(node.value)
            except ValueError:
                value = None
            rest = lines[(node.end_lineno or 1) - 1].encode()[node.end_col_offset :].decode()
            found[ast.unparse(target)] = value, rest.partition("#")[2].strip()
    return found


def declaration(path: Path) -> Declaration:
    try:
        notebook = json.loads(path.read_bytes())
        lab = notebook["metadata"].get("nnlab", {}).get("lab")
        cells = [cell for cell in notebook["cells"] if "parameters" in cell["metadata"].get("tags", [])]
        declared = assignments("".join(cells[0]["source"])) if cells else {}
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except SyntaxError as error:
        raise InputError(f"{path.name}: line {error.lineno} of the parameters cell: {error.msg}.") from None
    except (ValueError, KeyError, TypeError, AttributeError):
        raise InputError(f"{path.name} is not a Jupyter notebook.") from None
    known = RULES.get(lab, {})
    parameters = {
        name: Parameter(value, comment, known.get(name) or BY_TYPE.get(type(value), rules.LITERAL))
        for name, (value, comment) in declared.items()
    }
    return Declaration(path, lab if known else None, parameters)
