"""The index page of an output folder."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import jinja2
from markupsafe import Markup

from nnlab.files import folder_lock, publish
from nnlab.runner import outputs

TEMPLATES = jinja2.Environment(loader=jinja2.FileSystemLoader(Path(__file__).with_name("template")), autoescape=True)


@dataclass(frozen=True)
class Entry:
    title: str
    text: str
    link: str | None = None
    figure: Markup | None = None


def entry(page: Path, index_folder: Path, title: str | None = None) -> Entry:
    """Describe a finished report by its finding and its key figure."""
    markup = page.read_text("utf-8")
    heading = re.search(r"<title>(.*?)</title>", markup, re.DOTALL)
    figure = re.search(r'<div class="output key"><figure>(<div class="panels">.*?</div>)', markup, re.DOTALL)
    results = page.with_suffix(".json")
    finding = json.loads(results.read_bytes()).get("finding", "") if outputs.is_ours(results) else ""
    title = title or Markup(heading[1] if heading else page.stem).unescape()
    return Entry(title, finding, page.relative_to(index_folder).as_posix(), Markup(figure[1]) if figure else None)


def index_page(entries: Sequence[Entry]) -> bytes:
    return TEMPLATES.get_template("index.html.j2").render(entries=entries).encode()


def write_index(folder: Path) -> None:
    """List every report in the folder, those of earlier runs included."""
    with folder_lock(folder):
        pages = sorted(page for page in folder.glob("*.html") if page.name != "index.html" and outputs.is_ours(page))
        publish({folder / "index.html": index_page([entry(page, folder) for page in pages])})
