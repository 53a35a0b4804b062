"""What is run of a submission: the student's cells, with the lab's own checks and without their experiments."""

import ast
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from nbformat import v4

from nnlab.classroom.rubric import Check, Rubric, check_calls, checked_function, code
from nnlab.runner import cells
from nnlab.runner.supervisor import DIED


@dataclass
class Step:
    """A cell to run or show, and then how it went."""

    cell: Any
    check: Check | None = None
    is_hidden: bool = False
    is_labs: bool = False  # Whether it is the lab's own cell, unedited.
    has_run: bool = False
    stop: str | None = None

    @property
    def error(self) -> Any:
        return next((output for output in self.cell.get("outputs", []) if output.output_type == "error"), None)

    @property
    def has_failed(self) -> bool:
        return bool(self.stop or self.error)

    @property
    def is_timed_out(self) -> bool:
        return self.stop not in (None, DIED)

    @property
    def waits_for_an_exercise(self) -> bool:
        return bool(self.error and self.error.ename == NotImplementedError.__name__)

    def ends_the_lab(self, is_lab_part: bool) -> bool:
        """The lab would call a function that never ends. A failure in a student's own cell harms nothing else."""
        return bool(self.stop) if self.check else is_lab_part and self.is_labs and self.has_failed


def restore_tags(notebook: Any, rubric: Rubric) -> None:
    """Some editors drop the tags. A cell is then known by its text, or by what it defines."""
    tags = {cell.source: cell.metadata.get("tags", []) for cell in rubric.notebook.cells if cell.source.strip()}
    for cell in notebook.cells:
        cell.metadata.tags = list(dict.fromkeys([*cell.metadata.get("tags", []), *tags.get(cell.source, [])]))
        if _defined(cell) & rubric.headings.keys() and not cells.has_tag(cell, "exercise", "show-input"):
            cell.metadata.tags.append("show-input")
    own = {name for cell in cells.tagged(rubric.notebook, "parameters") for name in cells.values(cell.source)}
    alike = [cell for cell in cells.code(notebook) if 2 * len(cells.values(cell.source).keys() & own) > len(own)]
    if alike and not cells.tagged(notebook, "parameters"):
        alike[0].metadata.tags.append("parameters")


def set_parameters(notebook: Any, source: str, rubric: Rubric) -> None:
    """Put this parameters cell in the place of the student's. What else they wrote there stays."""

    def is_extra(node: ast.stmt) -> bool:
        return not cells.values(ast.unparse(node)).keys() & rubric.declared.parameters.keys()

    if not cells.tagged(notebook, "parameters"):
        notebook.cells.insert(0, v4.new_code_cell(metadata={"tags": ["parameters"]}))
    first, *others = cells.tagged(notebook, "parameters", "injected-parameters")
    first.source = f"{source}\n{cells.keeping(first.source, is_extra)}".rstrip()
    for cell in others:
        cell.source = cells.keeping(cell.source, is_extra)


def steps(notebook: Any, rubric: Rubric, *, to_own_fit: bool) -> list[Step]:
    """Hidden cells come last, so that nothing which is shown can have seen their values."""
    given = {cell.source for cell in rubric.notebook.cells if not cells.has_tag(cell, "exercise")}
    own = [cell for cell in _without_experiments(notebook.cells, given) if not cells.has_tag(cell, "hidden")]
    end = _own_fit(own, rubric) if to_own_fit else len(own) - 1
    after: dict[int, list[Check]] = defaultdict(list)
    for check in rubric.visible:
        for place in _places(own, check, end):
            after[place].append(check)
    found = []
    for place, cell in enumerate(own[: max([end, *after]) + 1]):
        if _take_out_checks(cell, rubric):
            found.append(Step(cell, is_labs=cell.source in given))
        found += [Step(_check_cell(check.source), check) for check in after[place]]
    return found + list(_hidden_steps(rubric))


def _hidden_steps(rubric: Rubric) -> Iterator[Step]:
    checks = {check.source: check for check in rubric.checks if check.is_hidden}
    for cell in cells.code(rubric.notebook):
        if cells.has_tag(cell, "hidden"):
            yield Step(_check_cell(cell.source), checks.get(cell.source), is_hidden=True)


def _check_cell(source: str) -> Any:
    return v4.new_code_cell(source, metadata={"tags": ["check", "hide-input"]})


def _without_experiments(among: Sequence[Any], given: set[str]) -> Iterator[Any]:
    """A cell that a student adds among the experiments has no tag. They last until the lab itself goes on."""
    is_inside = False
    for cell in among:
        is_labs = cell.source in given and cell.source.strip() and not cells.has_tag(cell, "remove-cell")
        if cells.has_tag(cell, "experiment") or cell.source.startswith("## Things to try"):
            is_inside = True
        elif is_labs or cells.has_tag(cell, "discussion", "finding", "own-fit") or _is_an_exercise(cell, among):
            is_inside = False
        if not is_inside:
            yield cell


def _is_an_exercise(cell: Any, among: Sequence[Any]) -> bool:
    """One that was pasted among the experiments brings its tag along, but is not the first to define its function."""
    if not cells.has_tag(cell, "exercise"):
        return False
    return not any(_defined(cell) & _defined(earlier) for earlier in among[: among.index(cell)])


def _own_fit(among: Sequence[Any], rubric: Rubric) -> int:
    """Return the last place that a mark or one of the student's own numbers depends on."""
    marked = cells.tagged(rubric.notebook, "check", "hidden", "own-fit")
    places = [place for place, cell in enumerate(among) if cells.has_tag(cell, "own-fit")]
    return places[-1] if places and cells.has_tag(marked[-1], "own-fit") else len(among) - 1


def _places(among: Sequence[Any], check: Check, end: int) -> list[int]:
    """A check runs wherever the student has it, and in any case after the function is written."""
    own = [place for place, cell in enumerate(among) if _holds(cell, check)]
    written = next((place for place, cell in enumerate(among) if check.function in _defined(cell, written=True)), -1)
    if later := [place for place in own if place >= written]:
        return [place for place in later if place <= end] or later[:1]
    return [_end_of_code(among, written, end) if written >= 0 else end]


def _end_of_code(among: Sequence[Any], place: int, end: int) -> int:
    """Helpers may follow a function, up to the next text or exercise."""
    while place < end and among[place + 1].cell_type == "code" and not cells.has_tag(among[place + 1], "exercise"):
        place += 1
    return place


def _holds(cell: Any, check: Check) -> bool:
    if cell.cell_type != "code":
        return False
    named = map(checked_function, check_calls(cells.statements(cell.source)))
    return check.function in named if check.function else code(cell.source) == code(check.source)


def _defined(cell: Any, *, written: bool = False) -> set[str]:
    """Return the functions that a cell defines. With `written`, not those that only raise."""
    nodes = cells.statements(cell.source) if cell.cell_type == "code" else []
    functions = [node for node in nodes if isinstance(node, ast.FunctionDef)]
    stubs = [node for node in functions if written and len(node.body) <= 2 and isinstance(node.body[-1], ast.Raise)]
    assigned = {name for node in nodes if _is_lambda(node) for name in cells.values(ast.unparse(node))}
    return {node.name for node in functions if node not in stubs} | assigned


def _is_lambda(node: ast.stmt) -> bool:
    return isinstance(node, ast.Assign) and isinstance(node.value, ast.Lambda)


def _take_out_checks(cell: Any, rubric: Rubric) -> bool:
    """Leave in a student's check cell only what they added to it. Return whether anything is left."""
    held = [check for check in rubric.visible if _holds(cell, check)]
    if not held:
        return not (cells.has_tag(cell, "check") and not cells.statements(cell.source))
    functions = {check.function for check in held}

    def is_added(node: ast.stmt) -> bool:
        return not functions & set(map(checked_function, check_calls([node])))

    is_unedited = code(cell.source) in {code(check.source) for check in held}
    cell.source = "" if is_unedited else cells.keeping(cell.source, is_added)
    return bool(cell.source)
