"""Whether a saved notebook's outputs are those of one run of its cells, from top to bottom."""

from collections.abc import Iterator
from itertools import pairwise, takewhile
from typing import Any

from nnlab.parameters import fingerprint

ADVICE = "So this page may mix results of different runs. Run all cells, save the notebook, and export it again."


def about(cell: Any) -> str:
    return f"The cell that starts `{cell.source.strip().partition('\n')[0][:60]}`"


def stale_cell(code: list[Any]) -> str | None:
    """Return a caution that names the first cell at fault. Experiments may run in any order."""
    cells = list(takewhile(lambda cell: "experiment" not in cell.metadata.get("tags", []), code))
    fault = next(_out_of_order(cells), None) or next(_edited(cells), None)
    return fault and f"{fault} {ADVICE}"


def _out_of_order(cells: list[Any]) -> Iterator[str]:
    counted = [cell for cell in cells if cell.get("execution_count") and cell.source.strip()]
    for above, below in pairwise(counted):
        if below.execution_count <= above.execution_count:
            yield f"{about(below)} last ran before a cell above it."


def _edited(cells: list[Any]) -> Iterator[str]:
    """A Finding lists the code that ran before it. Counts alone miss an edit, and a restart of the kernel."""
    for at, finding in enumerate(cells):
        for output in finding.outputs:
            if ran := output.get("metadata", {}).get("nnlab", {}).get("ran"):
                for cell in cells[: at + 1]:
                    if fingerprint(cell.source) not in (*ran, fingerprint("")):
                        yield f"{about(cell)} had not run, as it now stands, when the Finding was made."
