"""A student's notebook: the lab without its solutions and hidden checks, and with their own settings."""

import ast
import re
from collections.abc import Mapping
from copy import deepcopy
from pathlib import Path
from typing import Any

lazy from nbformat import v4

from nnlab.classroom.rubric import Rubric
from nnlab.errors import InputError
from nnlab.files import checksum, publish
from nnlab.parameters import parse
from nnlab.runner import cells, outputs, record
from nnlab.runner.jobs import Job

OPENING = "**This is an exercise.**"
INSTRUCTIONS = """\
{opening} {start} Then run the cells from the top. Wherever a function says
`raise NotImplementedError`, write its body, and run the collapsed check under it. The lab itself runs once all are
written. Work on whole arrays: a Python loop over the rows is right, but very slow. Then save, and hand it in."""
OWN_START = "Check that `author` below holds your name."
COMMON_START = "Below, set `author` to your name, in quotation marks, and `seed` to your student number."
FREE_START = "Below, set `author` to your name, in quotation marks, and `seed` to your number, if you have one."


def exercises(path: Path, start: str = FREE_START) -> Any:
    """Return the notebook with only the signature and docstring of each function in its `exercise` cells."""
    lab = Rubric(path)
    notebook = deepcopy(lab.notebook)
    if not cells.tagged(notebook, "exercise"):
        raise InputError(f"{path.name} has no cell tagged 'exercise'.")
    notebook.cells = [cell for cell in notebook.cells if not cells.has_tag(cell, "hidden")]
    for cell in cells.tagged(notebook, "exercise"):
        _take_out_answers(cell, path)
    instructions = v4.new_markdown_cell(INSTRUCTIONS.format(opening=OPENING, start=start), id="instructions")
    notebook.cells.insert(len(cells.tagged(notebook, "title")), instructions)
    notebook.metadata.nnlab = {"exercises": lab.stamp}
    defaults = lab.declared.defaults()
    present = cells.settings(notebook)
    cells.set_values(
        notebook, {name: defaults[name] for name in ("seed", "author") if name in defaults.keys() - present}
    )
    return notebook


def _take_out_answers(cell: Any, path: Path) -> None:
    lines = cell.source.split("\n")
    try:
        functions = [node for node in parse(cell.source).body if isinstance(node, ast.FunctionDef)]
    except SyntaxError:
        functions = []
    if not functions or not all(map(ast.get_docstring, functions)):
        raise InputError(f"{path.name}: the exercise {lines[0]!r} must hold functions, each with a docstring.")
    for function in reversed(functions):
        docstring = function.body[0]
        end = function.end_lineno or 1
        # Comments after the last statement belong to the answer too.
        while re.match(r"\n*[ \t]+#", "\n".join(lines[end:])):
            end += 1
        stub = f'raise NotImplementedError("Write {function.name} first.")'
        lines[docstring.end_lineno : end] = [" " * docstring.col_offset + stub]
    cell.source = "\n".join(lines)


def write(blank: Any, job: Job, folder: Path, student: str | None) -> str | None:
    """Write a job's handout with its table, from the lab's `exercises`. Return a note if an edited one stays."""
    notebook = deepcopy(blank)
    values = job.values(lambda table: f"./{table.name}")
    if student:
        notebook.metadata.nnlab["student"] = student
        values |= _author(values, student, job)
    cells.set_values(notebook, values)
    name = f"{job.stem}.ipynb"
    content = outputs.notebook_bytes(notebook)
    record.guard(folder, ())
    with record.locked(folder) as place:
        is_edited = (folder / name).exists() and not place.owns(name)
        if is_edited and checksum(name, content) in place.files.get(name, {}):
            return f"{folder / name} was edited, so it stays as it is."
        place.guard([name], job.inputs)
        if job.table:
            publish({folder / job.table.name: job.table.read_bytes()})
        place.write({name: content})
    return None


def _author(values: Mapping[str, Any], student: str, job: Job) -> dict[str, Any]:
    return {"author": values.get("author") or student} if "author" in job.notebook.parameters else {}
