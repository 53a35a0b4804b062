"""A kernel that is used as JupyterLab uses one: cell by cell, in any order."""

import re
from contextlib import contextmanager

import nbformat
from jupyter_client.manager import start_new_kernel

from nnlab import catalogue


class Notebook:
    def __init__(self, client, lab):
        self.client = client
        cells = nbformat.read(catalogue.lab_notebook(lab), 4).cells
        # The controls are tested in a browser.
        self.cells = [cell.source for cell in cells if cell.cell_type == "code" and "explore" not in cell.source]
        self.text, self.html, self.errors, self.results, self.checks = "", "", [], None, {}

    def at(self, text):
        return next(position for position, source in enumerate(self.cells) if text in source)

    def edit(self, old, new):
        position = self.at(old)
        self.cells[position] = self.cells[position].replace(old, new)
        return position

    def set(self, **values):
        for name, value in values.items():
            self.cells[0], changes = re.subn(rf"(?m)^{name}\b.*$", f"{name} = {value!r}", self.cells[0])
            assert changes == 1

    def run(self, *sources, fails=False):
        """Run cells until one fails. Keep what they showed."""
        self.text, self.html, self.errors = "", "", []
        for source in sources:
            self.client.execute_interactive(source, allow_stdin=True, output_hook=self._show, timeout=300)
            if self.errors:
                break
        assert bool(self.errors) == fails, self.errors

    def run_from(self, position=0):
        self.run(*self.cells[position:])
        return self.results

    def _show(self, message):
        content = message["content"]
        data = content.get("data", {})
        self.errors += ["\n".join(content["traceback"])] if "traceback" in content else []
        self.text += " " + (data.get("text/markdown") or data.get("text/plain") or content.get("text", ""))
        self.html += data.get("text/html", "")
        self.results = data.get(catalogue.RESULTS_MIME, {}).get("results", self.results)
        if check := data.get(catalogue.CHECK_MIME):
            self.checks[check["name"]] = check


@contextmanager
def opened(lab):
    manager, client = start_new_kernel()
    try:
        yield Notebook(client, lab)
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
