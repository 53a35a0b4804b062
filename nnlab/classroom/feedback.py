"""The page that goes back to a student: their marks, and then their notebook as it ran. It names nobody else."""

import re
from collections.abc import Mapping, Sequence
from itertools import dropwhile
from pathlib import Path
from typing import Any

from nbformat import v4

from nnlab.classroom import sheets
from nnlab.classroom.handouts import OPENING
from nnlab.classroom.ledger import Attempt
from nnlab.classroom.rubric import Mark
from nnlab.classroom.script import Step
from nnlab.runner import cells, exporter

# What is shown of a cell that draws or prints without end.
MOST_OUTPUTS = 100
MOST_CHARACTERS = 20_000
# Nothing on a page can act, but a link to a file could open a page that came with the submission.
LOCAL_LINK = re.compile(r' href="(?!#|https?://|data:,")')


def page(name: str, attempt: Attempt, marks: Mapping[str, Mark], shown: Sequence[Any], source: Path) -> bytes:
    """`shown` are the cells to show. Their images are looked for beside `source`."""
    opening = sheets.template("feedback.html.j2").render(name=name, attempt=attempt, marks=marks)
    output = v4.new_output("display_data", {"text/html": opening})
    notebook = v4.new_notebook()
    notebook.cells = [cell for cell in shown if not cell.source.startswith(OPENING)]
    notebook.cells.append(v4.new_code_cell("#", outputs=[output], metadata={"tags": ["title", "hide-input"]}))
    for position, cell in enumerate(notebook.cells):
        cell.id = f"cell-{position}"
        _shorten(cell)
    markup, _ = exporter.render(notebook, source, hide_code=False, unfinished=True)
    return LOCAL_LINK.sub(' data-href="', markup).encode(errors="replace")


def shown_cells(steps: Sequence[Step], words: Sequence[Any]) -> list[Any]:
    """Return what ran, and the cells of the Discussion. Failures that an unwritten function causes tell nothing new."""
    reached = [step for step in steps if step.has_run and not step.is_hidden]
    for step in reached:
        _show_stop(step)
    shown = [step.cell for step in reached if not (step.is_labs and step.waits_for_an_exercise)]
    if not all(step.has_run for step in steps):  # Then its last headings have nothing under them.
        shown = list(dropwhile(lambda cell: cell.cell_type != "code", reversed(shown)))[::-1]
    return list({id(cell): cell for cell in [*shown, *words]}.values())


def _show_stop(step: Step) -> None:
    if step.stop:
        step.cell.outputs.append(v4.new_output("error", ename="Stopped", evalue=f"it {step.stop}.", traceback=[]))


def discussion_cells(notebook: Any, reference: Any) -> list[Any]:
    """Return the text cells from the Discussion to the lab's next section."""
    given = _lines(reference)
    found = []
    is_inside = False
    for cell in notebook.cells:
        heading = cell.source.partition("\n")[0].strip()
        if cells.has_tag(cell, "discussion") or heading == "## Discussion":
            is_inside = True
        elif heading.startswith("## ") and (heading in given or not given):
            is_inside = False
        if is_inside and cell.cell_type != "code":
            found.append(cell)
    return found


def discussion(notebook: Any, reference: Any) -> str:
    """Return the student's own words: their Discussion, less the lab's lines."""
    given = _lines(reference)
    text = "\n\n".join(cell.source.removeprefix("## Discussion") for cell in discussion_cells(notebook, reference))
    for cell in cells.tagged(reference, "discussion") if reference else []:
        text = text.replace(cell.source.removeprefix("## Discussion").strip(), "")  # They may write on its last line.
    own = [line for line in text.splitlines() if not line.strip() or line.strip() not in given]
    return re.sub(r"\n\s*\n", "\n\n", "\n".join(own)).strip()


def _lines(notebook: Any) -> set[str]:
    return {line.strip() for cell in (notebook.cells if notebook else []) for line in cell.source.splitlines()}


def _shorten(cell: Any) -> None:
    """A check's word and an error come last, and stay."""
    room = MOST_CHARACTERS
    for position, output in enumerate(cell.get("outputs", [])):
        room -= len(output.get("text", ""))
        if room < 0 or position == MOST_OUTPUTS:
            rest = f"{output.get('text', '')[: room if room < 0 else None]}\n[The rest is left out.]"
            last = [own for own in cell.outputs[position + 1 :][-1:] if own.output_type != "stream"]
            cell.outputs[position:] = [v4.new_output("stream", text=rest), *last]
            return
