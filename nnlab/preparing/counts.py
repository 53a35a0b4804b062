"""The guess that a column counts cases, as in a cross-table."""

import math
import re
from dataclasses import replace
from typing import Any

from nnlab import limits
from nnlab.errors import InputError
from nnlab.preparing.choices import Choices
from nnlab.preparing.columns import holds_amounts
from nnlab.reading.frame import Table

# R writes this name. The others are also nitrogen, a blood count and a pitch.
SURE = "Freq"
POSSIBLE = re.compile(r"freq(uency)?|counts?|n", re.IGNORECASE)


def could_count_cases(frame: Any, features: list[str], target: str, chosen: Choices) -> str | None:
    """Find a feature that is named like counts, beside columns that are laid out as a cross-table."""
    free = [column for column in features if column not in (*chosen.as_is, *chosen.features, chosen.time)]
    named = [c for c in free if POSSIBLE.fullmatch(c) and holds_amounts(frame[c], chosen.categories)]
    column = SURE if SURE in named else next(iter(named), None)
    if column is None or len(features) == 1 or not _are_counts(frame[column]):
        return None
    others = [feature for feature in features if feature != column]
    return column if _is_cross_table(frame, others, target, chosen.categories) else None


def _are_counts(values: Any) -> bool:
    return values.dtype.kind in "iuf" and bool(((values >= 0) & (values % 1 == 0)).all())


def _is_cross_table(frame: Any, features: list[str], target: str, categories: list[str]) -> bool:
    """Whether there is one row for each combination of values, the target's among them."""
    cells = frame[[*features, target]]
    if cells.duplicated().any() or cells.duplicated(features).mean() < 1 / 4:
        return False
    # Measurements never repeat a combination either, so with numbers every combination must be there.
    sizes = {column: cells[column].nunique() for column in cells}
    has_numbers = any(holds_amounts(cells[column], categories) and size > 2 for column, size in sizes.items())
    return not has_numbers or math.prod(sizes.values()) == len(cells)


def total(counts: Any) -> int:
    return int(counts.astype(float).sum())


def one_row_per_case(table: Table, counts: str | None) -> Table:
    frame = table.frame.reset_index(drop=True)
    lines = table.lines
    if counts:
        if not _are_counts(frame[counts]):
            raise InputError(f"counts needs a whole number, 0 or more, in every row of {counts!r}.")
        limits.check(total(frame[counts]), limits.ROWS, f"cases in {counts!r}")
        repeated = frame.index.repeat(frame[counts].astype(int))
        frame = frame.loc[repeated, frame.columns != counts].reset_index(drop=True)
        lines = [lines[row] for row in repeated] if len(lines) else ()
    return replace(table, frame=frame, lines=lines)
