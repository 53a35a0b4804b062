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
    page = templates().get_template("index.html.j2").render(title="Lab reports", sections=sections)
    folder.write({INDEX: page.encode(errors="replace")})


def reports(folder: Record) -> list[str]:
    """Return the stems of the folder's reports, the labs first and in their order."""
    order = {f"{stem}.html": position for position, stem in enumerate(catalogue.LABS.values())}
    pages = [path.name for path in folder.folder.glob("*.html") if path.name != INDEX and folder.owns(path.name)]
    return [Path(name).stem for name in sorted(pages, key=lambda name: (order.get(name, len(order)), name))]


def results(folder: Record, stem: str) -> dict[str, Any]:
    name = f"{stem}.json"
    return dict(json.loads((folder.folder / name).read_bytes())) if folder.owns(name) else {}


def headline(found: Mapping[str, Any]) -> str:
    return str(found.get("headline") or re.split(r"(?<=\.) ", found.get("finding", ""))[0])


@cache
def templates(*packages: str) -> jinja2.Environment:
    """Return the templates of these packages, which can include the runner's."""
    loaders = [jinja2.PackageLoader(package, "template") for package in (*packages, "nnlab.runner")]
    found = jinja2.Environment(loader=jinja2.ChoiceLoader(loaders), autoescape=True)
    found.filters["address"] = lambda path: quote(os.fsencode(path))  # An archive's names need not be UTF-8.
    return found
