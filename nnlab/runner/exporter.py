"""The report page, as an nbconvert exporter: `jupyter nbconvert --to nnlab`."""

import logging
import re
from functools import cache
from pathlib import Path
from typing import Any

from markupsafe import Markup
from nbconvert.exporters.templateexporter import TemplateExporter
from pygments import highlight
from pygments.formatters.html import HtmlFormatter
from pygments.lexers.python import PythonLexer

from nnlab.catalogue import CHECK_MIME, SHEET_MIME
from nnlab.errors import RunError
from nnlab.runner import outputs
from nnlab.runner.markup import Renderer, data_uri
from nnlab.runner.staleness import about, stale_cell

TEMPLATE = Path(__file__).with_name("template")


@cache
def highlighted(code: str) -> Markup:
    return Markup(highlight(code, PythonLexer(), HtmlFormatter()))


def prepare_page(nb: Any, resources: Any) -> tuple[Any, Any]:
    """Gather what the template needs, and refuse a lab that has no results. This is an nbconvert preprocessor."""
    results = outputs.payload(nb).get("results", {})
    code = [cell for cell in nb.cells if cell.cell_type == "code"]
    is_lab = bool(results) or any("finding" in cell.metadata.get("tags", []) for cell in code)
    failures = _failures(code)
    if is_lab and not results and not resources.get("unfinished"):
        raise RunError(
            " ".join(["The notebook has not run to its end, so there is no report to render.", *failures[:1]])
        )
    renderer = Renderer(Path(resources["metadata"].get("path") or "."))
    renderer.notes += failures
    # nnlab's own runs go from top to bottom.
    staleness = None if resources.get("has_just_run") else stale_cell(code)
    if staleness:
        renderer.notes.append(staleness)
    settings = results.get("parameters", {})
    resources["page"] = {
        "renderer": renderer,
        "is_lab": is_lab,
        "stopped_early": is_lab and not results,
        "title": settings.get("title") or results.get("title"),
        "author": settings.get("author"),
        "font": data_uri("font/woff2", (TEMPLATE / "math.woff2").read_bytes()),
        "staleness": staleness,
        "check_type": CHECK_MIME,
        "sheet_type": SHEET_MIME,
        "card": {},  # The template leaves its title and key figure here, for the index.
    }
    return nb, resources


def _failures(code: list[Any]) -> list[str]:
    return [
        f"{about(cell)} failed with {output.ename}."
        for cell in code
        for output in cell.outputs
        if output.output_type == "error"
    ]


def unsettled(stderr: str) -> list[str]:
    """Pick out the warnings that a fit did not converge, without the local paths that come with them."""
    return list(dict.fromkeys(re.findall(r"(?m)^.*:\d+: ConvergenceWarning: (.+)$", stderr)))


class ReportExporter(TemplateExporter):
    export_from_notebook = "Lab report"
    output_mimetype = "text/html"

    def __init__(self, config: Any = None, **options: Any) -> None:
        options |= {"template_name": TEMPLATE.name, "extra_template_basedirs": [str(TEMPLATE.parent)]}
        options |= {"template_file": "report.html.j2", "file_extension": ".html"}
        super().__init__(config, **options)  # type: ignore[no-untyped-call]
        self.register_preprocessor(prepare_page, enabled=True)  # type: ignore[no-untyped-call]
        self.register_filter("highlighted", highlighted)  # type: ignore[no-untyped-call]
        self.register_filter("unsettled", unsettled)  # type: ignore[no-untyped-call]

    def from_notebook_node(self, nb: Any, resources: Any = None, **kw: Any) -> Any:
        page, resources = super().from_notebook_node(nb, resources, **kw)
        renderer = resources["page"]["renderer"]
        page = renderer.typeset(page)
        for note in renderer.notes:
            self.log.warning("%s", note)
        return page, resources


@cache
def _shared_exporter(hide_code: bool) -> ReportExporter:
    # The caller reports the notes, with the job's name, so the exporter's own log is silent.
    silent = logging.Logger("nnlab", logging.ERROR)
    return ReportExporter(exclude_input=hide_code, log=silent, optimistic_validation=True)


def render(notebook: Any, source: Path, hide_code: bool, unfinished: bool = False) -> tuple[str, list[str]]:
    """Return the page, and notes on what could not be shown."""
    return render_with_card(notebook, source, hide_code, unfinished)[:2]


def render_with_card(
    notebook: Any, source: Path, hide_code: bool, unfinished: bool = False
) -> tuple[str, list[str], dict[str, str]]:
    """Return the page, its notes, and what an index shows of it. Images are looked for beside `source`.

    With `unfinished`, a lab that has not run to its end is rendered as far as it got.
    """
    place = {"name": source.stem, "path": str(source.parent)}
    resources = {"metadata": place, "unfinished": unfinished, "has_just_run": True}
    page, resources = _shared_exporter(hide_code).from_notebook_node(notebook, resources)
    return page, resources["page"]["renderer"].notes, resources["page"]["card"]
