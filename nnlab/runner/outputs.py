"""A report's files: what they hold, and which existing files they may replace."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from nnlab.catalogue import RESULTS_MIME
from nnlab.errors import InputError
from nnlab.files import as_json, digest, refuse_overwriting
from nnlab.runner.jobs import Job

# The page comes last, so that a new page never stands beside old results.
SUFFIXES = (".model.json", ".json", ".ipynb", ".html")
PAGE_MARK = b'<meta name="generator" content="nnlab">'


def each_output(notebook: Mapping[str, Any]) -> Iterator[Any]:
    for cell in notebook["cells"]:
        yield from cell.get("outputs", [])


def payload(notebook: Mapping[str, Any]) -> dict[str, Any]:
    """Return the results and the model that a lab left in its notebook; nothing for any other notebook."""
    found = [output["data"][RESULTS_MIME] for output in each_output(notebook) if RESULTS_MIME in output.get("data", {})]
    return found[-1] if found else {}


def sources_digest(notebook: Mapping[str, Any]) -> str:
    return digest(json.dumps(["".join(cell["source"]) for cell in notebook["cells"]]).encode())


def sealed(notebook: Any) -> bytes:
    """Write a notebook with the checksum of its cells, by which a later edit shows."""
    import nbformat

    notebook.metadata.setdefault("nnlab", {})["sources"] = sources_digest(notebook)
    return str(nbformat.writes(notebook)).encode()


def contents(job: Job, notebook: Any, page: str) -> dict[Path, bytes | None]:
    found = payload(notebook)
    files = {
        ".model.json": as_json(found["model"]) if found.get("model") else None,
        ".json": as_json(found.get("results", {"format": 1, "parameters": job.parameters})),
        ".ipynb": sealed(notebook),
        ".html": page.encode(),
    }
    return {job.output(suffix): files[suffix] for suffix in SUFFIXES}


def stamp(sheet: Path) -> Path:
    """The file that holds a sheet's checksum, so that what a teacher adds to the sheet is not lost."""
    return sheet.with_name(f".nnlab-{sheet.stem}")


def is_ours(path: Path) -> bool:
    """Whether nnlab wrote this file, and, if it is a notebook or a sheet, nobody has edited it since."""
    try:
        content = path.read_bytes()
        if path.suffix == ".html":
            return PAGE_MARK in content[:500]
        if path.suffix == ".csv":
            return digest(content) in stamp(path).read_text()
        document = json.loads(content)
        if path.suffix == ".ipynb":
            return bool(document["metadata"]["nnlab"]["sources"] == sources_digest(document))
        return "format" in document and ("parameters" in document or "network" in document)
    except OSError, ValueError, KeyError, TypeError:
        return False


def guard(paths: list[Path], inputs: Sequence[Path]) -> None:
    """Refuse to replace an input, or anything of the user's own."""
    refuse_overwriting(paths, inputs)
    for path in paths:
        if blocker := next((parent for parent in path.parents if parent.is_file()), None):
            raise InputError(f"{blocker} is a file, so it cannot be the output folder.")
        if path.exists() and not is_ours(path):
            raise InputError(
                f"{path} was edited or is not a report of nnlab's, so it stays. Move it, or choose another --out."
            )


def guard_job(job: Job) -> None:
    guard([job.output(suffix) for suffix in SUFFIXES], job.inputs)
