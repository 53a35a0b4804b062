"""What a notebook declares: defaults and help in its parameters cell, and ranges and options in `lab.Report`.

The runner reads both without running them, and calls the same `check` as the notebook. Standard library only.
"""

import ast
import json
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any

from nnlab import files, limits, rules
from nnlab.errors import InputError, suggestion
from nnlab.rules import Rule, choice, optional, several, whole


@dataclass(frozen=True)
class Parameter:
    default: Any
    help: str
    rule: Rule


def option(rule: Rule, default: Any, help: str) -> Parameter:
    """A parameter that works without standing in the parameters cell."""
    return Parameter(default, help, rule)


COLUMN = optional(rules.TEXT)
COLUMNS = optional(several(rules.TEXT, limits.COLUMNS))
# Every lab has these.
OPTIONS = {
    "target": option(COLUMN, None, "The column to predict. By default, the last one."),
    "features": option(COLUMNS, None, "The columns to predict it from. By default, all others that are usable."),
    "exclude": option(COLUMNS, None, "Columns to leave out."),
    "categories": option(COLUMNS, None, "Columns to treat as labels, although they hold numbers."),
    "group": option(COLUMN, None, "A column whose rows stay on one side of every split."),
    "time": option(
        COLUMN,
        None,
        "A column that orders the rows, so that the checks test on later ones. By default, dates that matter.",
    ),
    "missing": option(
        choice(["fill", "drop"]), "fill", "Fill a gap from the other features (fill), or leave its row out (drop)."
    ),
    "positive": option(
        optional(rules.TEXT), None, "The label that counts as 1. By default the last in sorted order, or a rare one."
    ),
    "as_is": option(
        COLUMNS,
        None,
        "Columns to use as they stand: never left out, blanked, or taken for the group, the time or counts.",
    ),
    "counts": option(COLUMN, None, "A column that says how many cases each row stands for."),
    "copies": option(
        choice(["auto", "keep", "once"]),
        "auto",
        "Count every repeat of a row (keep), count it once (once), or let the table decide (auto).",
    ),
    "log": option(
        rules.either(choice(["auto", "off"]), several(rules.TEXT, limits.COLUMNS)),
        "off",
        "Take logarithms where they fit better (auto), nowhere (off), or of the listed columns.",
    ),
    "check_seed": option(whole(0, 2**32 - 1), 0, "Seeds the resampling and the restarts of the checks."),
    "title": option(optional(rules.TEXT), None, "The report's title."),
    "author": option(optional(rules.TEXT), None, "The report's author."),
}
# What these names mean in any lab that has them.
COMMON_RULES = {
    "data": rules.TEXT,
    "seed": rules.SEED,
    "train_fraction": rules.FRACTION,
    "repeats": whole(2, 1000),
    "folds": whole(2, 100),
    **{name: entry.rule for name, entry in OPTIONS.items()},
}
COLUMN_CHOICES = (
    "target",
    "features",
    "exclude",
    "categories",
    "group",
    "time",
    "missing",
    "positive",
    "as_is",
    "counts",
    "copies",
)
RULE_MAKERS: dict[str, Callable[..., Rule | Parameter]] = {
    maker.__name__: maker
    for maker in (rules.above_zero, rules.between, choice, option, optional, several, rules.yes_or_no, whole)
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


def fingerprint(source: str) -> str:
    """Identify a cell's code. Comments do not count, nor the folder of `data`, which a report writes its own way."""
    with suppress(SyntaxError, ValueError, RecursionError):
        tree = parse(source)
        for node in tree.body:
            match node:
                case ast.Assign([ast.Name("data")], value) | ast.AnnAssign(ast.Name("data"), _, value):
                    if isinstance(value, ast.Constant):
                        value.value = PureWindowsPath(str(value.value)).name
        source = ast.unparse(tree)
    return files.digest(source.strip().encode(errors="replace"))[:12]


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
    lab, allowed = _report_call(sources)
    known, options = rules_and_options(allowed) if lab else ({}, {})
    return Declaration(path, lab, _parameters(declared, known, options))


def rules_and_options(allowed: Mapping[str, Rule | Parameter]) -> tuple[dict[str, Rule], dict[str, Parameter]]:
    """Join what a lab names in its call of `lab.Report` to what every lab has."""
    options = {name: entry for name, entry in allowed.items() if isinstance(entry, Parameter)}
    own = {name: entry.rule if isinstance(entry, Parameter) else entry for name, entry in allowed.items()}
    return COMMON_RULES | own, options | {name: OPTIONS[name] for name in OPTIONS if name not in options}


def _parameters(
    declared: Mapping[str, tuple[Any, str]], known: Mapping[str, Rule], options: Mapping[str, Parameter]
) -> dict[str, Parameter]:
    """Return those of the cell, and then the options that do not stand in it."""
    parameters = {}
    for name, (value, comment) in declared.items():
        meaning = comment or (options[name].help if name in options else "")
        parameters[name] = Parameter(value, meaning, known.get(name) or BY_TYPE.get(type(value), rules.LITERAL))
    return parameters | {name: entry for name, entry in options.items() if name not in declared}


def _report_call(sources: Iterable[str]) -> tuple[str | None, dict[str, Rule | Parameter]]:
    """Return a lab's name and rules. Whatever cannot be read without running it is left to the kernel."""
    for source in sources:
        with suppress(SyntaxError, ValueError):
            for node in ast.walk(parse(source)) if "Report(" in source else ():
                match node:
                    case ast.Call(ast.Attribute(attr="Report") | ast.Name("Report"), [ast.Constant(str(lab)), _]):
                        known: dict[str, Rule | Parameter] = {}
                        for keyword in node.keywords:
                            with suppress(ValueError, TypeError, AttributeError):
                                known[str(keyword.arg)] = _rule(keyword.value)
                        return lab, known
    return None, {}


def _rule(node: ast.expr) -> Rule | Parameter:
    match node:
        case ast.Call(ast.Attribute(attr=maker) | ast.Name(maker), arguments, []) if maker in RULE_MAKERS:
            values = [_rule(part) if isinstance(part, ast.Call) else ast.literal_eval(part) for part in arguments]
            return RULE_MAKERS[maker](*values)
    raise ValueError
