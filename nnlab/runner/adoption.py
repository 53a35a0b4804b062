"""Adopting a folder of version 0.1 or 0.2, which has no record. Nothing else knows their marks, or reads a page."""

import csv
import io
import json
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from nnlab.files import as_cell, checksum

PAGE_MARK = b'<meta name="generator" content="nnlab">'
CARD = {
    "title": re.compile(r"<title>(.*?)</title>", re.DOTALL),
    "figure": re.compile(r'<div class="output key"><figure[^>]*>(<div class="panels">.*?</div>)', re.DOTALL),
}
SHEET_STAMPS = {"summary.csv": ".nnlab-summary", "marks.csv": ".nnlab-marks"}
REGISTER = ".nnlab-class"
JOB_STAMP = ".nnlab-job"


def adopt(folder: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the folder's files and facts, as a record holds them."""
    files = recognised(folder.glob("*"))
    facts: dict[str, Any] = {}
    if (folder / JOB_STAMP).is_file():
        facts["done"] = (folder / JOB_STAMP).read_text().split()
    if (folder / SHEET_STAMPS["marks.csv"]).exists():
        facts["marks"] = list(map(_attempt, _rows(folder / "marks.csv"))) if "marks.csv" in files else []
    if any((folder / name).exists() for name in (REGISTER, SHEET_STAMPS["summary.csv"])) or any(
        folder.glob(f"*/{JOB_STAMP}")
    ):
        facts["roster"] = _roster(folder, _rows(folder / "summary.csv") if "summary.csv" in files else [])
    return files, facts


def recognised(paths: Iterable[Path]) -> dict[str, Any]:
    return {path.name: entry for path in paths if (entry := _entry(path))}


def stamps(folder: Path) -> list[Path]:
    """Return the hidden files that the record takes the place of."""
    return [path for name in (*SHEET_STAMPS.values(), REGISTER, JOB_STAMP) if (path := folder / name).is_file()]


def _entry(path: Path) -> dict[str, dict[str, str]] | None:
    with suppress(OSError, ValueError, KeyError, TypeError, RecursionError):
        if path.is_file() and (path.suffix in (".html", ".json", ".ipynb") or path.name in SHEET_STAMPS):
            content = path.read_bytes()
            if _is_ours(path, content):
                return {checksum(path.name, content): _card(content) if path.suffix == ".html" else {}}
    return None


def _is_ours(path: Path, content: bytes) -> bool:
    """Whether nnlab wrote this file, and, if it is a notebook or a sheet, nobody has edited it since."""
    if path.suffix == ".html":
        return PAGE_MARK in content[:500]
    if path.suffix == ".csv":
        return checksum(path.name, content) in path.with_name(SHEET_STAMPS[path.name]).read_text()
    document = json.loads(content)
    if path.suffix == ".ipynb":
        return bool(document["metadata"]["nnlab"]["sources"] == checksum(path.name, content))
    return "format" in document and ("parameters" in document or "network" in document)


def _card(page: bytes) -> dict[str, str]:
    markup = page.decode(errors="replace")
    return {part: found[1] for part, pattern in CARD.items() if (found := pattern.search(markup))}


def _rows(sheet: Path) -> list[dict[str, str]]:
    """Read a sheet, less the apostrophes that kept its text from being formulas."""
    text = sheet.read_bytes().decode("utf-8-sig")
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    return [
        {column: cell[1:] if as_cell(cell[1:]) == cell else cell for column, cell in row.items()}
        for row in csv.DictReader(io.StringIO(text, newline=""))
    ]


def _attempt(row: dict[str, str]) -> dict[str, Any]:
    """In a sheet of marks, the exercises stand after `total`, and the lab's numbers after `seed`."""
    columns = list(row)

    def between(first: str, last: str) -> dict[str, str]:
        return {name: row[name] for name in columns[columns.index(first) + 1 : columns.index(last)] if row[name]}

    has_page = row["status"] not in ("unreadable", "not marked")
    return {name: row[name] for name in ("file", "author", "status", "lab", "seed", "message", "discussion")} | {
        "marks": between("total", "lab"),
        "answers": between("seed", "message"),
        "page": f"pages/{row['file'].rpartition('.')[0]}.html" if has_page else "",
    }


def _roster(folder: Path, rows: list[dict[str, str]]) -> list[dict[str, Any]]:
    """Version 0.1 had no register, so only its sheet tells the order, and which jobs failed."""
    with suppress(OSError, ValueError, TypeError):
        return list(json.loads((folder / REGISTER).read_bytes()))
    pages = [page for stamp in folder.glob(f"*/{JOB_STAMP}") for page in sorted(stamp.parent.glob("*.html"))]
    stems = {page.parent.name: page.stem for page in pages if page.name != "index.html" and _entry(page)}
    entries = []
    for row in rows:
        entry: dict[str, Any] = {"name": row["name"], "stem": stems.get(row["name"], "")}
        if row["status"] != "ok":
            entry["status"] = "failed"
            entry["message"] = row.get("message", "").removeprefix("Failed: ")
            entry["typed"] = {column: cell for column, cell in row.items() if cell and column != "message"}
        entries.append(entry)
    return entries
