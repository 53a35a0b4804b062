"""The guess that a column counts cases, as in a cross-table."""

import math
import re
from dataclasses import replace
from typing import Any

from nnlab import limits
from nnlab.preparing.columns import holds_amounts
from nnlab.reading.frame import Table

COUNTS = re.compile(r"freq(uency)?|counts?|n", re.IGNORECASE)


def column_of_counts(frame: Any, features: list[str], target: str, categories: list[str]) -> str | None:
    counts = next((c for c in features if COUNTS.fullmatch(c) and frame[c].dtype.kind in "iuf"), None)
    others = [column for column in features if column != counts]
    if not counts or counts in categories or not others or not could_count(frame[counts]):
        return None
    return counts if is_cross_table(frame, others, target, categories) else None


def could_count(values: Any) -> bool:
    return bool(((values >= 0) & (values % 1 == 0)).all())


def is_cross_table(frame: Any, features: list[str], target: str, categories: list[str]) -> bool:
    """Whether there is one row for each combination of values, the target's among them."""
    cells = frame[[*features, target]]
    if cells.duplicated().any() or cells.duplicated(features).mean() < 1 / 4:
        return False
    # Measurements never repeat a combination either, so with numbers every combination must be there.
    sizes = {column: cells[column].nunique() for column in cells}
    has_numbers = any(holds_amounts(cells[column], categories) and size > 2 for column, size in sizes.items())
    return not has_numbers or math.prod(sizes.values()) == len(cells)


def one_row_per_case(table: Table, counts: str | None) -> Table:
    frame = table.frame.reset_index(drop=True)
    lines = table.lines
    if counts:
        limits.check(int(frame[counts].astype(float).sum()), limits.ROWS, f"cases in {counts!r}")
        repeated = frame.index.repeat(frame[counts].astype(int))
        frame = frame.loc[repeated, frame.columns != counts].reset_index(drop=True)
        lines = [lines[row] for row in repeated] if len(lines) else ()
    return replace(table, frame=frame, lines=lines)
