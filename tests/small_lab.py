"""A lab of a teacher's own that runs at once, for the tests of marking."""

import csv
import io
import json
import zipfile

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

SETUP = """from IPython.display import display

class Report:
    def __init__(self, lab, namespace): ...

    def check(self, function, argument, expected):
        try:
            status = "right" if function(argument) == expected else "wrong"
        except NotImplementedError:
            status = "unwritten"
        display({"application/vnd.nnlab.check+json": {"status": status}, "text/markdown": status}, raw=True)

report = Report("sums", globals())"""
DOUBLE = '''def double(x):
    """Return 2x.

    x is a number.
    """
    # Add it to itself.
    return x + x
    # As simple as that.'''
SQUARE = 'def square(\n    x,\n):\n    """Return x²."""\n    return x * x'
PROMPT = "## Discussion\n\n*What did you find?*"


def tagged(source, tag):
    return new_code_cell(source, metadata={"tags": [tag]})


def small_lab(*changes, extra=(), said=""):
    """A lab of a teacher's own, with two exercises. Each change is a text and what replaces it."""
    notebook = new_notebook(
        cells=[
            tagged("data = 'body'\nseed = 1\nauthor = None", "parameters"),
            new_code_cell(SETUP),
            tagged(DOUBLE, "exercise"),
            tagged("report.check(double, 3, 6)", "check"),
            new_code_cell("print(double(seed))", outputs=[new_output("stream", text="the answer is 2")]),
            *extra,
            tagged(SQUARE, "exercise"),
            tagged("report.check(square, 3, 9)", "check"),
            new_markdown_cell(PROMPT + said, metadata={"tags": ["discussion"]}),
        ]
    )
    for cell in notebook.cells:
        for old, new in changes:
            cell.source = cell.source.replace(old, new)
    return notebook


def save(notebook, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(notebook, path)
    return path


def sheet(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return {next(iter(row.values())): row for row in csv.DictReader(file)}


def tree(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


RECORD = """numbers = {"result": square(double(seed)) * int(open(data).read())}
display({"text/plain": "", "application/vnd.nnlab.sheet+json": {"sheet": numbers}}, raw=True)"""


def class_lab():
    """A lab with the teacher's table, a hidden check, numbers of the student's own, and a section for experiments."""
    return new_notebook(
        cells=[
            new_markdown_cell("# Sums", metadata={"tags": ["title"]}),
            tagged("data = 'factor.txt'\nseed = 1\nauthor = None", "parameters"),
            new_code_cell(SETUP),
            tagged(DOUBLE, "exercise"),
            tagged("report.check(double, 3, 6)", "check"),
            new_markdown_cell("## Squares"),
            tagged(SQUARE, "exercise"),
            tagged("report.check(square, 3, 9)", "check"),
            new_code_cell("report.check(square, 7919, 62710561)", metadata={"tags": ["check", "hidden"]}),
            new_markdown_cell("## The lab"),
            tagged(RECORD, "own-fit"),
            new_code_cell("print('a slow comparison')"),
            new_markdown_cell("## Experiments", metadata={"tags": ["experiment"]}),
            tagged("", "experiment"),
            new_markdown_cell(PROMPT, metadata={"tags": ["discussion"]}),
        ]
    )


def solve(handout, lab, *changes, said=""):
    """Return a handout with the lab's solutions written in. Each change is a text and what replaces it."""
    notebook = nbformat.read(handout, 4)
    exercises = [[cell for cell in own.cells if "exercise" in cell.metadata.get("tags", [])] for own in (notebook, lab)]
    for cell, solved in zip(*exercises, strict=True):
        cell.source = solved.source
    for cell in notebook.cells:
        for old, new in changes:
            cell.source = cell.source.replace(old, new)
        if "discussion" in cell.metadata.get("tags", []):
            cell.source += said
    return notebook


def content(notebook):
    return json.dumps(notebook).encode()


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, own in files.items():
            archive.writestr(name, own if isinstance(own, bytes) else content(own))
    return buffer.getvalue()


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))
