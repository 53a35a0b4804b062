"""The cells that a kernel has run, and which of them is the parameters cell."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any

from IPython.core.getipython import get_ipython

from nnlab import parameters

INJECTED = "# Parameters\n"  # How the cell starts that papermill puts after the parameters cell.


def history() -> list[str]:
    """Return the code of each cell that this kernel has run, up to the running one."""
    shell = get_ipython()
    return list(shell.history_manager.input_hist_raw) if shell and shell.history_manager else []


@cache
def _literals(source: str) -> dict[str, Any]:
    with suppress(SyntaxError, ValueError, TypeError):  # IPython has reported it.
        return {key: value for key, (value, _) in parameters.assignments(source).items() if key.isidentifier()}
    return {}


@dataclass(frozen=True)
class ParametersCell:
    """The latest run of the parameters cell: the literals that it assigns, and those that papermill put after it."""

    own: dict[str, Any]
    injected: dict[str, Any]
    is_latest: bool  # Whether no other cell has run since.


def parameters_cell(sources: list[str]) -> ParametersCell | None:
    """A kernel sees no tags. That cell assigns `data`, and much more than a cell which merely uses the name."""
    runs = _runs_that_assign_data(sources)
    if not runs:
        return None
    fullest = max(runs.values(), key=lambda found: (isinstance(found["data"], str), len(found)))
    last = max(at for at, found in runs.items() if 2 * len(found.keys() & fullest.keys()) > len(fullest))
    after = sources[last + 1 :]
    is_injected = bool(after) and after[0].startswith(INJECTED)
    return ParametersCell(runs[last], _literals(after[0]) if is_injected else {}, len(after) == is_injected)


def _runs_that_assign_data(sources: list[str]) -> dict[int, dict[str, Any]]:
    runs: dict[int, dict[str, Any]] = {}
    for at, source in enumerate(sources):
        is_injected = at - 1 in runs and source.startswith(INJECTED)
        if "data" in source and "data" in _literals(source) and not is_injected:
            runs[at] = _literals(source)
    return runs
