"""A lab's own computing, run in this process: far quicker than a kernel, since it draws nothing."""

import warnings
from functools import cache

import nbformat

from nnlab import catalogue
from nnlab.lab.checks import Check


@cache
def code_cells(lab):
    return [cell for cell in nbformat.read(catalogue.lab_notebook(lab), 4).cells if cell.cell_type == "code"]


def tags(cell):
    return cell.metadata.get("tags", [])


def solutions(lab):
    """Return the source of each exercise, by the name of its function."""
    sources = [cell.source for cell in code_cells(lab) if "exercise" in tags(cell)]
    return {source.removeprefix("def ").partition("(")[0]: source for source in sources}


def own_fit(lab, functions=None, **parameters):
    """Run the cells up to the one tagged `own-fit`, with these exercises swapped in. Return the variables."""
    replaced = {solutions(lab)[name]: source for name, source in (functions or {}).items()}
    namespace = {"display": lambda *shown: None}
    for cell in code_cells(lab):
        if "hide-input" not in tags(cell) or "lab.Report(" in cell.source or "own-fit" in tags(cell):
            exec(replaced.get(cell.source, cell.source), namespace)
        if "parameters" in tags(cell):
            namespace |= parameters
        if "own-fit" in tags(cell):
            return namespace
    raise AssertionError("No cell is tagged own-fit.")


class Checker:
    """Stands where `report` does, and keeps the lab's checks to run them on any source."""

    def __init__(self, lab):
        self.checks = {}
        self.namespace = own_fit(lab, epochs=1, stepmax=1) | {"report": self}
        for cell in code_cells(lab):
            if "check" in tags(cell):
                exec(cell.source, self.namespace)

    def check(self, function, *cases, using=None, hint=""):
        self.checks[function] = Check(function, cases, using or {})

    def __call__(self, function, source):
        namespace = dict(self.namespace)
        exec(source, namespace)
        with warnings.catch_warnings(action="ignore"):
            return self.checks[function].run(namespace)


checker = cache(Checker)
