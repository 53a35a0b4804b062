"""Reading a notebook's cells, and writing values into its parameters."""

import ast
import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

lazy from nbformat import from_dict, v4, validate

from nnlab.errors import InputError
from nnlab.parameters import assignments, parse


def read(path: Path) -> Any:
    """Return a notebook's cells in a new notebook, free of earlier runs and of other editors' slips in the format."""
    try:
        stored = from_dict(json.loads(path.read_bytes()))
        with suppress(Exception):
            return _rebuilt(stored, with_metadata=True)
        return _rebuilt(stored, with_metadata=False)
    except Exception:  # There are many ways for a file to be damaged.
        raise InputError(f"{path.name} is damaged, or not a Jupyter notebook.") from None


def _rebuilt(stored: Any, *, with_metadata: bool) -> Any:
    """Metadata that breaks the format costs only itself. The tags stay either way."""
    makers: dict[str, Any] = {"code": v4.new_code_cell, "markdown": v4.new_markdown_cell, "raw": v4.new_raw_cell}
    notebook = v4.new_notebook(metadata=_untraced(stored.metadata) if with_metadata else _stamp_alone(stored))
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3", "language": "python"}
    for position, old in enumerate(stored.cells):
        metadata = _untraced(old.metadata) if with_metadata else _tags_alone(old.get("metadata") or {})
        cell = makers[old.cell_type](
            "".join(old.get("source") or ""), id=f"cell-{position}", metadata=from_dict(metadata)
        )
        if old.get("attachments") and old.cell_type != "code":
            cell.attachments = old.attachments
        notebook.cells.append(cell)
    validate(notebook)
    return v4.to_notebook(notebook)


def _stamp_alone(stored: Any) -> Any:
    return from_dict({name: part for name, part in (stored.get("metadata") or {}).items() if name == "nnlab"})


def _tags_alone(metadata: Any) -> dict[str, list[str]]:
    tags = [tag for tag in metadata.get("tags") or [] if isinstance(tag, str) and tag and "," not in tag]
    return {"tags": list(dict.fromkeys(tags))}


def _untraced(metadata: Any) -> Any:
    for key in "papermill", "widgets", "execution":
        metadata.pop(key, None)
    return metadata


def has_tag(cell: Any, *tags: str) -> bool:
    return any(tag in tags for tag in cell.metadata.get("tags", []))


def code(notebook: Any) -> list[Any]:
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def values(source: str) -> dict[str, Any]:
    """Return what a cell assigns to each name, or None where that is no literal."""
    with suppress(SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        return {name: value for name, (value, _) in assignments(source).items()}
    return {}


def settings(notebook: Any) -> dict[str, Any]:
    return {**values(cell.source) for cell in tagged(notebook, "parameters", "injected-parameters")}


def tagged(notebook: Any, *tags: str) -> list[Any]:
    return [cell for cell in notebook.cells if has_tag(cell, *tags)]


def set_values(notebook: Any, given: Mapping[str, Any]) -> None:
    """Replace defaults where they stand, so that the notebook holds each value once and it can be edited there."""
    holders = tagged(notebook, "parameters", "injected-parameters")
    assigned = settings(notebook)
    # An option that does not stand in the cell gets a line.
    if holders and (added := [f"{name} = None" for name in given if name not in assigned]):
        holders[0].source = "\n".join([holders[0].source.rstrip("\n"), *added]).lstrip("\n")
    for cell in holders:
        lines = cell.source.encode().splitlines(keepends=True)  # ast counts columns in bytes.
        for node in reversed(parse(cell.source).body):
            if isinstance(node, ast.Assign | ast.AnnAssign) and (old := node.value):
                name = ast.unparse(node.targets[0] if isinstance(node, ast.Assign) else node.target)
                if name in given:
                    first = old.lineno - 1
                    last = (old.end_lineno or 1) - 1
                    before = lines[first][: old.col_offset]
                    after = lines[last][old.end_col_offset :]
                    lines[first : last + 1] = [before + _literal(given[name]).encode() + after]
        cell.source = b"".join(lines).decode()


def _literal(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str) and value.isprintable() else repr(value)


@lru_cache(512)
def statements(source: str) -> list[ast.stmt]:
    """Return a cell's statements, to read only, or none if it cannot be parsed."""
    with suppress(SyntaxError, ValueError, RecursionError, MemoryError):
        return parse(source).body
    return []


def keeping(source: str, is_kept: Callable[[ast.stmt], bool]) -> str:
    return "\n".join(ast.unparse(node) for node in statements(source) if is_kept(node))


def definitions(source: str) -> str:
    """Return what a cell defines and imports, less what it runs."""

    def defines(node: ast.stmt) -> bool:
        if isinstance(node, ast.Assign | ast.AnnAssign):
            return not any(isinstance(part, ast.Call) for part in ast.walk(node))
        return isinstance(node, ast.FunctionDef | ast.ClassDef | ast.Import | ast.ImportFrom)

    return keeping(source, defines)
