"""What a lab asks of a student, whether a notebook is of that lab, and the rule for a mark."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from nnlab.catalogue import CHECK_MIME
from nnlab.files import digest
from nnlab.parameters import declaration
from nnlab.runner import cells

RIGHT = "right"
WRONG = "wrong"
UNWRITTEN = "unwritten"
TIMED_OUT = "timed out"
NOT_REACHED = "not reached"

type Heading = tuple[list[str], str]  # A function's arguments and docstring.


@dataclass(frozen=True)
class Check:
    """One of the lab's check cells."""

    column: str  # The exercise that it decides.
    function: str | None
    source: str
    is_hidden: bool


@dataclass(frozen=True)
class Mark:
    status: str
    reason: str


class Rubric:
    """A lab to mark against. It `is_named` if the teacher chose it, by its path or its class."""

    def __init__(self, path: Path, *, is_named: bool = True) -> None:
        self.declared = declaration(path)
        self.notebook = cells.read(path)
        self.stem = path.stem
        self.name = self.declared.lab or path.stem
        self.is_named = is_named
        self.checks = list(_checks(self.notebook))
        self.visible = [check for check in self.checks if not check.is_hidden]
        self.columns = list(dict.fromkeys(check.column for check in self.checks))
        self.headings = {name: found[0] for name, found in _headings(cells.tagged(self.notebook, "exercise")).items()}

    @cached_property
    def stamp(self) -> str:
        """Sum up the exercises as a student sees them. Solutions, prose and hidden checks do not count."""
        return digest(repr([self.headings, [code(check.source) for check in self.visible]]).encode())[:16]

    def fit(self, notebook: Any) -> int:
        """Return how much shows that the notebook was made from this lab. Nothing does if it has other exercises."""
        stamp = stamp_of(notebook).get("exercises")
        if stamp == self.stamp:
            return 2 * len(self.checks) + 1
        if stamp and not self.is_named:
            return 0
        written = _headings(cells.code(notebook))
        alike = {name for name, own in self.headings.items() if any(_is_alike(h, own) for h in written.get(name, []))}
        kept, edited = self.compare_checks(notebook)
        if any(check.function in written.keys() & self.headings.keys() - alike for check in edited):
            return 0
        if 2 * len(alike | {check.column for check in kept}) < len(self.visible):
            return 0  # Another lab may well have a function or two in common.
        # Two versions of a lab may have the same headings, so only the teacher's word makes those enough.
        return len(kept) + (len(alike) if self.is_named or kept else 0)

    def compare_checks(self, notebook: Any) -> tuple[list[Check], list[Check]]:
        """Return the visible checks that the notebook has as they were handed out, and those that it has edited."""
        sources = [cell.source for cell in cells.code(notebook)]
        calls = [call for source in sources for call in check_calls(cells.statements(source))]
        present = {*map(code, sources), *map(ast.dump, calls)}
        kept = [check for check in self.visible if _essence(check.source) <= present]
        named = set(map(checked_function, calls))
        return kept, [check for check in self.visible if check not in kept and check.function in named]

    def foreign_exercises(self, notebook: Any) -> list[str]:
        """Return the functions that the notebook sets as exercises, and this lab does not."""
        known = {check.function for check in self.checks}
        return [check.column for check in _checks(notebook) if check.function in _exercises(notebook) - known]


def verdict(cell: Any, stop: str | None) -> Mark:
    """Return what a check cell said when it ran. `stop` is why it did not end."""
    if stop:
        return Mark(TIMED_OUT if stop.startswith("was stopped") else WRONG, f"Its check {stop}.")
    if failure := next((output for output in cell.outputs if output.output_type == "error"), None):
        return Mark(WRONG, f"Its check failed with {failure.ename}: {failure.evalue[:300]}")
    said = [output.data[CHECK_MIME] for output in cell.outputs if CHECK_MIME in output.get("data", {})]
    marks = [Mark(str(entry["status"]), str(entry.get("message", ""))) for entry in said]
    return _worst(marks) if marks else Mark(NOT_REACHED, "Its check said nothing.")


def mark(tries: Sequence[Mark], hidden: Sequence[Mark]) -> Mark:
    """An exercise is right if it passes its check at any place where the student ran that, and every hidden check."""
    seen = [next((own for own in tries if own.status == RIGHT), tries[0])] if tries else []
    reasons = {RIGHT: "It passes the teacher's hidden check.", UNWRITTEN: "It is not written yet."}
    unseen = [Mark(own.status, reasons.get(own.status, "It fails a hidden check of the teacher's.")) for own in hidden]
    return _worst([*seen, *unseen])


def _worst(marks: Sequence[Mark]) -> Mark:
    return next((own for own in marks if own.status != RIGHT), marks[0])


def stamp_of(notebook: Any) -> dict[str, Any]:
    """Return what a handout says of itself: its exercises, and whose it is."""
    found = notebook.metadata.get("nnlab")
    return found if isinstance(found, dict) else {}


def code(source: str) -> str:
    """Comments, spaces and the kind of quotation marks do not change code."""
    return "".join(map(ast.dump, cells.statements(source))) or source


def check_calls(statements: Sequence[ast.stmt]) -> list[ast.Call]:
    nodes = (node for statement in statements for node in ast.walk(statement))
    return [node for node in nodes if isinstance(node, ast.Call) and checked_function(node)]


def checked_function(call: ast.Call) -> str | None:
    match call:
        case ast.Call(ast.Attribute(attr="check"), [ast.Constant(str(name)) | ast.Name(name), *_]):
            return name
    return None


def _essence(source: str) -> set[str]:
    """What must be left of a check cell for it to count as unedited."""
    return set(map(ast.dump, check_calls(cells.statements(source)))) or {code(source)}


def _checks(notebook: Any) -> Iterator[Check]:
    taken: set[str] = set()
    for position, cell in enumerate(cells.tagged(notebook, "check", "hidden"), 1):
        function = next(map(checked_function, check_calls(cells.statements(cell.source))), None)
        is_hidden = cells.has_tag(cell, "hidden")
        if cell.cell_type == "code" and (function or cells.has_tag(cell, "check")):
            column = function if function and (is_hidden or function not in taken) else f"check_{position}"
            taken |= set() if is_hidden else {column}
            yield Check(column, function, cell.source, is_hidden)


def _exercises(notebook: Any) -> set[str]:
    return set(_headings(cells.tagged(notebook, "exercise")))


def _headings(among: Sequence[Any]) -> dict[str, list[Heading]]:
    found: dict[str, list[Heading]] = {}
    for node in (node for cell in among for node in cells.statements(cell.source)):
        if isinstance(node, ast.FunctionDef):
            docstring = " ".join((ast.get_docstring(node) or "").split())
            found.setdefault(node.name, []).append(([argument.arg for argument in node.args.args], docstring))
    return found


def _is_alike(written: Heading, asked: Heading) -> bool:
    return written[0] == asked[0] and written[1] in ("", asked[1])
