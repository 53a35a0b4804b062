"""What an output folder says of itself: its index, and for a class its answer sheet. Both follow from its reports."""

import csv
import io
import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import quote

from nnlab import catalogue
from nnlab.errors import InputError
from nnlab.files import as_cell, csv_bytes, csv_text, digest, folder_lock, publish
from nnlab.names import as_text
from nnlab.runner import outputs

INDEX, SUMMARY, MARKS = "index.html", "summary.csv", "marks.csv"
REGISTER, JOB_STAMP = ".nnlab-class", ".nnlab-job"
KEY_FIGURE = re.compile(r'<div class="output key"><figure[^>]*>(<div class="panels">.*?</div>)', re.DOTALL)
# A row of a sheet, in parts. The columns of one part stay together, whichever rows have them.
Parts = Sequence[Mapping[str, Any]]


@dataclass
class Entry:
    """What a class folder's reports cannot tell: the roster's cells, and whether the last job on each ended well."""

    name: str
    stem: str
    typed: dict[str, str] = field(default_factory=dict)
    carried: dict[str, str] = field(default_factory=dict)  # Columns that are not parameters.
    status: str = "ok"
    message: str = ""


def is_class(folder: Path) -> bool:
    return outputs.stamp(folder / SUMMARY).exists() or (folder / REGISTER).exists() or any(_job_folders(folder))


def guard(folder: Path, inputs: Sequence[Path] = (), sheet: str | None = None) -> None:
    """Refuse a folder whose index or sheet cannot be replaced. It has one index, so it holds marks or reports."""
    holds = MARKS if outputs.stamp(folder / MARKS).exists() else SUMMARY if is_class(folder) else sheet
    if (holds == MARKS) != (sheet == MARKS):
        raise InputError(f"{folder} holds {holds}, and marks need a folder of their own. Choose another --out.")
    outputs.guard([folder / name for name in (INDEX, holds) if name], inputs)


def read_register(folder: Path) -> list[Entry]:
    """A folder without a register has only its sheet to tell the order, and which jobs failed."""
    with suppress(OSError, ValueError, TypeError):
        return [Entry(**entry) for entry in json.loads((folder / REGISTER).read_bytes())]
    entries = []
    if outputs.is_ours(folder / SUMMARY):
        stems = {page.parent.name: page.stem for page in _pages(_job_folders(folder))}
        for row in csv.DictReader(io.StringIO((folder / SUMMARY).read_text("utf-8-sig"))):
            name = row["name"][1:] if as_cell(row["name"][1:]) == row["name"] else row["name"]
            status, message = "ok" if row["status"] == "ok" else "failed", row.get("message", "")
            typed = {key: cell for key, cell in row.items() if cell and status != "ok" and key != "message"}
            entries.append(Entry(name, stems.get(name, ""), typed, {}, status, message.removeprefix("Failed: ")))
    return entries


def write_register(folder: Path, entries: Sequence[Entry]) -> None:
    publish({folder / REGISTER: json.dumps(list(map(asdict, entries))).encode()})


def refresh(folder: Path) -> None:
    """Describe every report in the folder, those of earlier runs included."""
    with folder_lock(folder):
        pages = _pages([folder])
        if not is_class(folder):
            publish({folder / INDEX: _index("Lab reports", sections=list(map(_section, pages)))})
            return
        found = {(page.parent.name, page.stem): page for page in _pages(_job_folders(folder))}
        listed = [(entry, found.pop((entry.name, entry.stem), None)) for entry in read_register(folder)]
        listed += [(Entry(*key), page) for key, page in found.items()]
        listed += [(Entry(page.stem, page.stem), page) for page in pages]
        several = len({entry.stem for entry, _ in listed if entry.stem}) > 1
        rows = [_row(entry, page, folder, several) for entry, page in listed if page or entry.status != "ok"]
        write_sheet(folder / SUMMARY, "Class reports", rows)


def write_sheet(path: Path, title: str, rows: Sequence[tuple[Parts, Mapping[str, Any]]]) -> None:
    """Publish a sheet with its index. Each row comes with its line of the index's table."""
    sheet = [parts for parts, _ in rows]
    header = list(dict.fromkeys(key for parts in zip(*sheet, strict=True) for part in parts for key in part))
    # Where two parts have a column of one name, the earlier one has the say.
    merged = [{key: value for part in reversed(parts) for key, value in part.items()} for parts in sheet]
    content = csv_bytes(csv_text([header, *([_cell(row.get(key)) for key in header] for row in merged)]))
    outputs.guard([path], ())
    # The stamp comes first and knows both sheets, so that a kill between the two does not look like an edit.
    known = digest(content) + (f" {digest(path.read_bytes())}" if path.exists() else "")
    index = _index(title, rows=[line for _, line in rows], sheet=path.name)
    publish({outputs.stamp(path): known.encode(), path: content, path.with_name(INDEX): index})


def answers(results: Mapping[str, Any]) -> dict[str, Any]:
    """Return the numbers that a teacher would check, to six digits and without the dust of rounding errors."""
    sheet = results["sheet"] if "sheet" in results else _answers_without_sheet(results)
    return {key: _rounded(value) if isinstance(value, float) else value for key, value in sheet.items()}


def _rounded(value: float) -> str:
    return as_text(float(f"{round(value, 14):.6g}"))


def headline(results: Mapping[str, Any]) -> str:
    return str(results.get("headline") or re.split(r"(?<=\.) ", results.get("finding", ""))[0])


def _answers_without_sheet(results: Mapping[str, Any]) -> dict[str, Any]:
    """Results that version 0.1 stored."""
    flat = {key: results.get(key) for key in ("train_accuracy", "test_accuracy", "test_error", "chosen_hidden")}
    for position, run in enumerate(results.get("perceptrons", []), 1):
        flat[f"perceptron_{position}_test_error"] = run["test_error"]
    flat |= {f"logistic_{key}": results.get("logistic", {}).get(key) for key in ("test_error", "diverged")}
    for fit in results.get("fits", []):
        flat |= {f"{key}_{fit['hidden']}": fit[key] for key in ("half_sse", "steps")}
    for verdict in results.get("verdicts", [])[:1]:
        flat["verdict"] = f"{verdict['model']} against {verdict['against']}: {verdict['outcome']}"
        flat |= {key: verdict[key] for key in ("difference", "low", "high")}
    return _filled(flat | {"recommended": results.get("recommended")})


def _job_folders(folder: Path) -> Iterator[Path]:
    return (stamp.parent for stamp in folder.glob(f"*/{JOB_STAMP}"))


def _pages(places: Iterable[Path]) -> list[Path]:
    """Return the reports in these folders, the labs first and in their order."""
    pages = [page for place in places for page in place.glob("*.html") if page.name != INDEX and outputs.is_ours(page)]
    order = {stem: position for position, stem in enumerate(catalogue.LABS.values())}
    return sorted(pages, key=lambda page: (page.parent, order.get(page.stem, len(order)), page.name))


def _results(page: Path | None) -> dict[str, Any]:
    path = page and page.with_suffix(".json")
    return dict(json.loads(path.read_bytes())) if path and outputs.is_ours(path) else {}


def _section(page: Path) -> dict[str, Any]:
    markup, results = page.read_text("utf-8"), _results(page)
    title, figure = re.search(r"<title>(.*?)</title>", markup, re.DOTALL), KEY_FIGURE.search(markup)
    return {"link": page.name, "title": title and title[1], "text": headline(results), "figure": figure and figure[1]}


def _row(entry: Entry, page: Path | None, folder: Path, several: bool) -> tuple[Parts, dict[str, Any]]:
    status, message = entry.status, entry.message
    if page and status != "ok":
        status, message, page = "out of date", f"Failed: {message}" if message else "Its job has not finished.", None
    results = _results(page)
    used = {"target": results.get("target")}
    if len(results.get("classes") or ()) == 2:
        used["positive"] = results["classes"][1]
    settings = results.get("parameters", entry.typed)
    settings = _filled({name: used.get(name) if value is None else value for name, value in settings.items()})
    author = settings.get("author") or entry.carried.get("author")
    lead = {"name": entry.name, "author": author, "status": status} | ({"report": entry.stem} if several else {})
    words = {"message": message, "finding": results.get("finding")}
    own = {"status", "report", *words, *answers(results)}
    carried = {f"roster_{key}" if key in own else key: cell for key, cell in entry.carried.items()}
    link = page and page.relative_to(folder).as_posix()
    text = message.replace(str(folder), folder.name) or headline(results)
    return [lead, carried, settings, answers(results), words], lead | {"link": link, "text": text}


def _filled(values: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value is not None}


def _cell(value: Any) -> str:
    return (
        ""
        if value is None
        else json.dumps(value, ensure_ascii=False, default=str)
        if isinstance(value, list)
        else str(value)
    )


def _index(title: str, **content: Any) -> bytes:
    import jinja2

    templates = jinja2.Environment(loader=jinja2.PackageLoader("nnlab.runner", "template"), autoescape=True)
    templates.filters["address"] = lambda path: quote(os.fsencode(path))  # An archive's names need not be UTF-8.
    return templates.get_template("index.html.j2").render(title=title, **content).encode(errors="replace")
