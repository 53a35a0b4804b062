"""An output folder's index, which follows from its reports."""

import json
import os
import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

lazy import jinja2

from nnlab import catalogue
from nnlab.runner.record import Record

INDEX = "index.html"


def write(folder: Record) -> None:
    """Describe every report in the folder, those of earlier runs included."""
    sections = [
        {"link": f"{stem}.html", "text": headline(results(folder, stem)), **(folder.card(f"{stem}.html") or {})}
        for stem in reports(folder)
    ]
    folder.write({INDEX: page("Lab reports", sections=sections)})


def reports(folder: Record) -> list[str]:
    """Return the stems of the folder's reports, the labs first and in their order."""
    order = {f"{stem}.html": position for position, stem in enumerate(catalogue.LABS.values())}
    pages = [name for name in folder.files if name.endswith(".html") and name != INDEX and folder.owns(name)]
    return [Path(name).stem for name in sorted(pages, key=lambda name: (order.get(name, len(order)), name))]


def results(folder: Record, stem: str) -> dict[str, Any]:
    name = f"{stem}.json"
    return dict(json.loads((folder.folder / name).read_bytes())) if folder.owns(name) else {}


def headline(found: Mapping[str, Any]) -> str:
    return str(found.get("headline") or re.split(r"(?<=\.) ", found.get("finding", ""))[0])


def page(title: str, **content: Any) -> bytes:
    return _template().render(title=title, **content).encode(errors="replace")


@cache
def _template() -> jinja2.Template:
    templates = jinja2.Environment(loader=jinja2.PackageLoader("nnlab.runner", "template"), autoescape=True)
    templates.filters["address"] = lambda path: quote(os.fsencode(path))  # An archive's names need not be UTF-8.
    return templates.get_template("index.html.j2")
