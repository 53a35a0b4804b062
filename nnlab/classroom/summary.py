"""A class folder's answer sheet and index. Both follow from its reports and from the roster in its record."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from nnlab.classroom import sheets
from nnlab.classroom.sheets import MARKS, SUMMARY
from nnlab.errors import InputError
from nnlab.runner import index, record
from nnlab.runner.index import INDEX
from nnlab.runner.record import Record


@dataclass
class Entry:
    """What a class folder's reports cannot tell: the roster's cells, and whether the last job on each ended well."""

    name: str
    stem: str
    typed: dict[str, str] = field(default_factory=dict)
    carried: dict[str, str] = field(default_factory=dict)  # Columns that are not parameters.
    status: str = "ok"
    message: str = ""


def roster(folder: Record) -> list[Entry]:
    return [Entry(**entry) for entry in folder.facts.get("roster", [])]


def listing_folders(out: Path) -> list[Path]:
    """Return the folders whose index lists a report in `out`. One in a student's folder is one of the class's, too."""
    return [out, out.resolve().parent] if "done" in record.read(out).facts else [out]


def guard(folder: Path, inputs: Sequence[Path] = (), sheet: str | None = None) -> None:
    """Refuse a folder whose index or sheet cannot be replaced. It has one index, so it holds marks or reports."""
    facts = record.read(folder).facts
    holds = MARKS if "marks" in facts else SUMMARY if "roster" in facts else sheet
    if (holds == MARKS) != (sheet == MARKS):
        raise InputError(f"{folder} holds {holds}, and marks need a folder of their own. Choose another --out.")
    record.guard(folder, filter(None, [INDEX, holds]), inputs)


def refresh(path: Path) -> None:
    """Bring a folder's index up to date, and its answer sheet if it is a class's."""
    with record.locked(path) as folder:
        if "roster" in folder.facts:
            write(folder)
        else:
            index.write(folder)


def write(folder: Record) -> None:
    """Describe every report in a class folder, those of earlier batches included."""
    listed = _listed(folder)
    several = len({entry.stem for entry, _ in listed if entry.stem}) > 1
    rows = [_row(entry, report, folder.folder, several) for entry, report in listed if report or entry.status != "ok"]
    page = sheets.page("class.html.j2", title="Class reports", rows=[line for _, line in rows], sheet=SUMMARY)
    folder.write({SUMMARY: sheets.as_csv([parts for parts, _ in rows]), INDEX: page})


@dataclass(frozen=True)
class Report:
    link: str
    results: dict[str, Any]


def _listed(folder: Record) -> list[tuple[Entry, Report | None]]:
    """The roster comes first, then other reports in students' folders, then those in the class folder itself."""
    places = (
        record.read(path) for path in sorted(folder.folder.iterdir()) if path.is_dir() and os.access(path, os.X_OK)
    )
    found = _reports(place for place in places if "done" in place.facts)
    listed = [(entry, found.pop((entry.name, entry.stem), None)) for entry in roster(folder)]
    listed += [(Entry(*key), report) for key, report in found.items()]
    for stem in index.reports(folder):
        listed.append((Entry(stem, stem), Report(f"{stem}.html", index.results(folder, stem))))
    return listed


def _reports(places: Iterable[Record]) -> dict[tuple[str, str], Report]:
    return {
        (place.folder.name, stem): Report(f"{place.folder.name}/{stem}.html", index.results(place, stem))
        for place in places
        for stem in index.reports(place)
    }


def _row(entry: Entry, report: Report | None, folder: Path, several: bool) -> tuple[sheets.Parts, dict[str, Any]]:
    status = entry.status
    message = entry.message
    if report and status != "ok":
        status = "out of date"
        message = f"Failed: {message}" if message else "Its job has not finished."
        report = None
    results = report.results if report else {}
    settings = _settings(results, entry.typed)
    answers = sheets.answers(results)
    author = settings.get("author") or entry.carried.get("author")
    lead = {"name": entry.name, "author": author, "status": status} | ({"report": entry.stem} if several else {})
    words = {"message": message, "finding": results.get("finding")}
    own = {"status", "report", *words, *answers}
    carried = {f"roster_{key}" if key in own else key: cell for key, cell in entry.carried.items()}
    text = message.replace(str(folder), folder.name) or index.headline(results)
    return [lead, carried, settings, answers, words], lead | {"link": report and report.link, "text": text}


def _settings(results: Mapping[str, Any], typed: Mapping[str, str]) -> dict[str, Any]:
    """Return the parameters, with what the lab chose for those that were left open."""
    chosen = {"target": results.get("target")}
    if len(results.get("classes") or ()) == 2:
        chosen["positive"] = results["classes"][1]
    settings = results.get("parameters", typed)
    return sheets.filled({name: chosen.get(name) if value is None else value for name, value in settings.items()})
