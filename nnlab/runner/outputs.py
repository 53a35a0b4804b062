"""A report's files, and what they hold."""

from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import Any

lazy import nbformat

from nnlab.catalogue import RESULTS_MIME
from nnlab.files import as_json
from nnlab.runner import record
from nnlab.runner.jobs import Job

# The page comes last, so that a new page never stands beside old results.
SUFFIXES = (".model.json", ".json", ".ipynb", ".html")


def each_output(notebook: Mapping[str, Any]) -> Iterator[Any]:
    for cell in notebook["cells"]:
        yield from cell.get("outputs", [])


def payload(notebook: Mapping[str, Any], kind: str = RESULTS_MIME) -> dict[str, Any]:
    """Return what a lab last left in its notebook, by default its results and model; nothing for any other notebook."""
    found = [output["data"][kind] for output in each_output(notebook) if kind in output.get("data", {})]
    return found[-1] if found else {}


def join_streams(cell: Any) -> None:
    """Make one output of each stretch of printed text, since timing decides into which pieces it is cut."""
    joined = []
    for name, stretch in groupby(cell.outputs, lambda output: output.get("name")):
        pieces = list(stretch)
        if name:
            pieces[0].text = "".join(piece.text for piece in pieces)
        joined += pieces[:1] if name else pieces
    cell.outputs = joined


def notebook_bytes(notebook: Any) -> bytes:
    return str(nbformat.writes(notebook)).encode()


def guard(job: Job) -> None:
    record.guard(job.folder, [job.stem + suffix for suffix in SUFFIXES], job.inputs)


def write(job: Job, notebook: Any, page: str, card: record.Card) -> None:
    found = payload(notebook)
    files = {
        ".model.json": as_json(found["model"]) if found.get("model") else None,
        ".json": as_json(found.get("results", {"format": 1, "parameters": job.parameters})),
        ".ipynb": notebook_bytes(notebook),
        ".html": page.encode(),
    }
    with record.locked(job.folder) as folder:
        folder.write({job.stem + suffix: files[suffix] for suffix in SUFFIXES}, {f"{job.stem}.html": card})
