"""The report page, as an nbconvert exporter: `jupyter nbconvert --to nnlab`."""

import base64
import logging
from functools import cache
from pathlib import Path
from typing import Any

from markupsafe import Markup
from nbconvert.exporters.templateexporter import TemplateExporter
from pygments import highlight
from pygments.formatters.html import HtmlFormatter
from pygments.lexers.python import PythonLexer
from traitlets import default

from nnlab.errors import RunError
from nnlab.runner import outputs
from nnlab.runner.markup import Renderer

TEMPLATE = Path(__file__).with_name("template")
# What an output is shown as, in order of preference. A widget is dead without its kernel, so it is not shown.
WIDGET = "application/vnd.jupyter.widget-view+json"
TYPES = (
    WIDGET,
    "text/html",
    "text/markdown",
    "image/svg+xml",
    "text/latex",
    "image/png",
    "image/jpeg",
    "text/plain",
)


@cache
def highlighted(code: str) -> Markup:
    return Markup(highlight(code, PythonLexer(), HtmlFormatter()))


def encoded(content: bytes | str) -> str:
    return base64.b64encode(content.encode() if isinstance(content, str) else content).decode()


class ReportExporter(TemplateExporter):
    export_from_notebook = "nnlab report"
    output_mimetype = "text/html"

    @default("file_extension")
    def _file_extension_default(self) -> str:
        return ".html"

    @default("template_name")
    def _template_name_default(self) -> str:
        return TEMPLATE.name

    @default("extra_template_basedirs")
    def _default_extra_template_basedirs(self) -> list[str]:
        return [str(TEMPLATE.parent)]

    @default("template_file")
    def _template_file_default(self) -> str:
        return "report.html.j2"

    def default_filters(self) -> Any:
        return [*super().default_filters(), ("highlighted", highlighted), ("encoded", encoded)]  # type: ignore[no-untyped-call]

    def _preprocess(self, nb: Any, resources: Any) -> Any:
        results = outputs.payload(nb).get("results", {})
        failed = any(output.output_type == "error" for output in outputs.each_output(nb))
        if not resources.get("unfinished") and (failed or (nb.metadata.get("nnlab", {}).get("lab") and not results)):
            raise RunError("The notebook has not run to its end, so there is no report to render.")
        # The base class copies the resources, which the renderer would not survive, so it joins afterwards.
        nb, resources = super()._preprocess(nb, resources)  # type: ignore[no-untyped-call]
        settings = results.get("parameters", {})
        resources["page"] = {
            "renderer": Renderer(Path(resources["metadata"].get("path") or ".")),
            "title": settings.get("title"),
            "author": settings.get("author"),
            "font": (TEMPLATE / "math.woff2").read_bytes(),
            "types": TYPES,
        }
        return nb, resources

    def from_notebook_node(self, nb: Any, resources: Any = None, **kw: Any) -> Any:
        page, resources = super().from_notebook_node(nb, resources, **kw)
        for note in resources["page"]["renderer"].notes:
            self.log.warning("%s", note)
        return page, resources


@cache
def _shared_exporter(hide_code: bool) -> ReportExporter:
    # The caller reports the notes, with the job's name, so the exporter's own log is silent.
    silent = logging.Logger("nnlab", logging.ERROR)
    return ReportExporter(exclude_input=hide_code, log=silent)  # type: ignore[no-untyped-call]


def render(notebook: Any, source: Path, hide_code: bool, unfinished: bool = False) -> tuple[str, list[str]]:
    """Return the page, and notes on what could not be shown. Images are looked for beside `source`."""
    resources = {"metadata": {"name": source.stem, "path": str(source.parent)}, "unfinished": unfinished}
    page, resources = _shared_exporter(hide_code).from_notebook_node(notebook, resources)
    return page, resources["page"]["renderer"].notes
