"""What a notebook declares: defaults and help in its parameters cell, and ranges in its call of `lab.Report`.

The runner reads both without running them, and calls the same `check` as the notebook. Standard library only.
"""

import ast
import json
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nnlab import files, limits, rules
from nnlab.errors import InputError, suggestion
from nnlab.rules import Rule, choice, optional, several, whole

COLUMNS = optional(several(rules.TEXT, limits.COLUMNS))
# What these names mean in any lab, with the value that holds where a lab leaves one out.
COMMON: dict[str, tuple[Rule, Any]] = {
    "data": (rules.TEXT, None),
    **dict.fromkeys(["target", "group", "time", "positive", "title", "author"], (optional(rules.TEXT), None)),
    **dict.fromkeys(["features", "exclude", "categories"], (COLUMNS, None)),
    "missing": (choice(["fill", "drop"]), "fill"),
    "seed": (rules.SEED, 0),
    "check_seed": (whole(0, 2**32 - 1), 0),
    "train_fraction": (rules.FRACTION, None),
    "repeats": (whole(2, 1000), None),
    "folds": (whole(2, 100), None),
}
COMMON_RULES = {name: rule for name, (rule, _) in COMMON.items()}
COLUMN_CHOICES = ("target", "features", "exclude", "categories", "group", "time", "missing", "positive")
RULE_MAKERS: dict[str, Callable[..., Rule]] = {
    maker.__name__: maker
    for maker in (rules.above_zero, rules.between, choice, optional, several, rules.yes_or_no, whole)
}
RELEASED_IMPORT = "from nnlab.lab.report import Report, is_live"
# For parameters that users add, the default's type is the rule.
BY_TYPE = {
    bool: rules.SWITCH,
    int: whole(-(2**53), 2**53),
    float: rules.NUMBER,
    str: Rule("text", str),
    list: rules.LIST,
}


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


def parse(source: str) -> ast.Module:
    """Parse a cell, less its magics and shell commands. A continued line may start with the operator % or !=."""
    return ast.parse(re.sub(r"(?m)^([ \t]*)(%(?! )|!(?!=)).*", r"\1pass", source))


def assignments(source: str) -> dict[str, tuple[Any, str]]:
    """Return the value and the comment of each `name = literal  # comment` in a cell."""
    lines = source.split("\n")
    found = {}
    for node in parse(source).body:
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
    content = files.read(path)
    try:
        cells = [cell for cell in json.loads(content)["cells"] if cell["cell_type"] == "code"]
        sources = ["".join(cell["source"]) for cell in cells]
        tagged = [cell for cell in cells if "parameters" in cell["metadata"].get("tags", [])]
        declared = assignments("".join(tagged[0]["source"])) if tagged else {}
    except SyntaxError as error:
        raise InputError(f"{path.name}: line {error.lineno} of the parameters cell: {error.msg}.") from None
    except ValueError, KeyError, TypeError, AttributeError:
        raise InputError(f"{path.name} is not a Jupyter notebook.") from None
    if any(RELEASED_IMPORT in source for source in sources):
        raise InputError(
            f"{path.name} is a copy of a lab from nnlab 0.1, which no longer runs. Make a new copy with "
            "`nnlab init DIR`, and move your parameters and your own cells into it."
        )
    lab, known = _report_call(sources)
    parameters = {
        name: Parameter(value, comment, known.get(name) or BY_TYPE.get(type(value), rules.LITERAL))
        for name, (value, comment) in declared.items()
    }
    return Declaration(path, lab, parameters)


def _report_call(sources: Iterable[str]) -> tuple[str | None, dict[str, Rule]]:
    """Return a lab's name and rules. Whatever cannot be read without running it is left to the kernel."""
    for source in sources:
        with suppress(SyntaxError, ValueError):
            for node in ast.walk(parse(source)) if "Report(" in source else ():
                match node:
                    case ast.Call(ast.Attribute(attr="Report") | ast.Name("Report"), [ast.Constant(str(lab)), _]):
                        known = dict(COMMON_RULES)
                        for keyword in node.keywords:
                            with suppress(ValueError, TypeError, AttributeError):
                                known[str(keyword.arg)] = _rule(keyword.value)
                        return lab, known
    return None, {}


def _rule(node: ast.expr) -> Rule:
    match node:
        case ast.Call(ast.Attribute(attr=maker) | ast.Name(maker), arguments, []) if maker in RULE_MAKERS:
            values = [_rule(part) if isinstance(part, ast.Call) else ast.literal_eval(part) for part in arguments]
            return RULE_MAKERS[maker](*values)
    raise ValueError
