"""Changing a notebook's cells: writing values into its parameters, and taking the answers out of its exercises."""

import ast
import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

lazy from nbformat import from_dict, v4, validate

from nnlab.errors import InputError
from nnlab.parameters import assignments, parse

INSTRUCTIONS = """\
**This is an exercise.** Check that `author` below holds your name. Then run the cells from the top. Wherever a function
says `raise NotImplementedError`, write its body, and run the collapsed check under it. The lab itself runs once all are
written. Work on whole arrays: a Python loop over the rows is right, but very slow. If you change a function for
"Things to try", change it back before you hand in."""


def read(path: Path) -> Any:
    """Return a notebook's cells in a new notebook, free of earlier runs and of other editors' slips in the format."""
    makers: dict[str, Any] = {"code": v4.new_code_cell, "markdown": v4.new_markdown_cell, "raw": v4.new_raw_cell}
    try:
        stored = from_dict(json.loads(path.read_bytes()))
        notebook = v4.new_notebook(metadata=_untraced(stored.metadata))
        notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3", "language": "python"}
        for position, old in enumerate(stored.cells):
            cell = makers[old.cell_type]("".join(old.source), id=f"cell-{position}", metadata=_untraced(old.metadata))
            if old.get("attachments") and old.cell_type != "code":
                cell.attachments = old.attachments
            notebook.cells.append(cell)
        validate(notebook)
    except Exception:  # There are many ways for a file to be damaged.
        raise InputError(f"{path.name} is damaged, or not a Jupyter notebook.") from None
    return v4.to_notebook(notebook)


def _untraced(metadata: Any) -> Any:
    for key in "papermill", "widgets", "execution":
        metadata.pop(key, None)
    return metadata


def tagged(notebook: Any, *tags: str) -> list[Any]:
    return [cell for cell in notebook.cells if set(tags) & set(cell.metadata.get("tags", []))]


def set_values(notebook: Any, values: Mapping[str, Any]) -> None:
    """Replace defaults where they stand, so that the notebook holds each value once and it can be edited there."""
    holders = tagged(notebook, "parameters", "injected-parameters")
    assigned = {name for cell in holders for name in assignments(cell.source)}
    # An option that does not stand in the cell gets a line.
    if holders and (added := [f"{name} = None" for name in values if name not in assigned]):
        holders[0].source = "\n".join([holders[0].source.rstrip("\n"), *added]).lstrip("\n")
    for cell in holders:
        lines = cell.source.encode().splitlines(keepends=True)  # ast counts columns in bytes.
        for node in reversed(parse(cell.source).body):
            if isinstance(node, ast.Assign | ast.AnnAssign) and (old := node.value):
                name = ast.unparse(node.targets[0] if isinstance(node, ast.Assign) else node.target)
                if name in values:
                    first = old.lineno - 1
                    last = (old.end_lineno or 1) - 1
                    before = lines[first][: old.col_offset]
                    after = lines[last][old.end_col_offset :]
                    lines[first : last + 1] = [before + _literal(values[name]).encode() + after]
        cell.source = b"".join(lines).decode()


def _literal(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str) and value.isprintable() else repr(value)


def exercises(path: Path) -> Any:
    """Return the notebook with only the signature and docstring of each function in its `exercise` cells."""
    notebook = read(path)
    if not tagged(notebook, "exercise"):
        raise InputError(f"{path.name} has no cell tagged 'exercise'.")
    for cell in tagged(notebook, "exercise"):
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
            lines[docstring.end_lineno : end] = [" " * docstring.col_offset + "raise NotImplementedError"]
        cell.source = "\n".join(lines)
    notebook.cells.insert(len(tagged(notebook, "title")), v4.new_markdown_cell(INSTRUCTIONS, id="instructions"))
    return notebook
