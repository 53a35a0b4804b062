"""A kernel that is used as JupyterLab uses one: cell by cell, in any order."""

import re
from contextlib import contextmanager

import nbformat
from bs4 import BeautifulSoup
from jupyter_client.manager import start_new_kernel

from nnlab import catalogue
from nnlab.runner.exporter import ReportExporter

# Settings that make each lab quick, for tests that are about something else.
QUICK = {
    "sex": {"epochs": 300, "learning_rate": 0.5, "repeats": 4},
    "spam": {"data": "body", "repeats": 4},
    "mortality": {"hidden": [1, 2], "stepmax": 1000, "restarts": 3, "folds": 3},
}


class Notebook:
    """Cells are named by a piece of their code. `text`, `html` and `errors` are what the last call showed."""

    def __init__(self, client, path):
        self.client = client
        self.path = path
        self.results = None
        self.checks = {}
        self.reset()

    def reset(self):
        """Open the file again, in the same kernel."""
        self.document = nbformat.read(self.path, 4)
        # The controls are tested in a browser.
        self.document.cells = [cell for cell in self.document.cells if "lab.explore" not in cell.source]

    @property
    def cells(self):
        return [cell for cell in self.document.cells if cell.cell_type == "code" and cell.source]

    def cell(self, text):
        return next(cell for cell in self.cells if text in cell.source)

    def edit(self, old, new):
        cell = self.cell(old)
        cell.source = cell.source.replace(old, new)
        return cell

    def insert(self, source, before):
        cell = nbformat.v4.new_code_cell(source)
        self.document.cells.insert(self.document.cells.index(self.cell(before)), cell)
        return cell

    def set(self, **values):
        cell = self.cells[0]
        for name, value in values.items():
            cell.source, changes = re.subn(rf"(?m)^{name}\b.*$", f"{name} = {value!r}", cell.source)
            cell.source += "" if changes else f"\n{name} = {value!r}"
        return cell

    def run(self, *cells, fails=False):
        """Run cells, or loose code, until one fails."""
        self.text, self.html, self.errors = "", "", []
        for cell in cells:
            self._running = nbformat.v4.new_code_cell(cell) if isinstance(cell, str) else cell
            self._running.outputs = []
            reply = self.client.execute_interactive(
                self._running.source, allow_stdin=True, output_hook=self._show, timeout=600
            )
            self._running.execution_count = reply["content"]["execution_count"]
            if self.errors:
                break
        assert bool(self.errors) == fails, self.errors
        return self.results

    def run_from(self, text="", until=None):
        cells = self.cells
        last = cells.index(self.cell(until)) + 1 if until else None
        return self.run(*cells[cells.index(self.cell(text)) : last])

    def exported(self):
        """Return the page that JupyterLab's menu makes."""
        return BeautifulSoup(ReportExporter().from_notebook_node(self.document)[0], "html.parser")

    def _show(self, message):
        content = message["content"]
        if message["msg_type"] in ("display_data", "execute_result", "stream", "error"):
            self._running.outputs.append(nbformat.v4.output_from_msg(message))
        data = content.get("data", {})
        self.errors += ["\n".join(content["traceback"])] if "traceback" in content else []
        self.text += " " + (data.get("text/markdown") or data.get("text/plain") or content.get("text", ""))
        self.html += data.get("text/html", "")
        self.results = data.get(catalogue.RESULTS_MIME, {}).get("results", self.results)
        if check := data.get(catalogue.CHECK_MIME):
            self.checks[check["name"]] = check


@contextmanager
def opened(lab, quick=True):
    manager, client = start_new_kernel()
    try:
        notebook = Notebook(client, catalogue.lab_notebook(lab))
        notebook.set(**QUICK[lab] if quick else {})
        yield notebook
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
