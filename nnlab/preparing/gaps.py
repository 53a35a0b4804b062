"""Turning doubtful numbers into gaps, and leaving out the rows whose gaps cannot be filled."""

from typing import Any

import numpy as np

from nnlab.errors import InputError, listed
from nnlab.preparing import suspects
from nnlab.preparing.columns import holds_amounts
from nnlab.preparing.decided import Code, Incomplete, Roles, Slip
from nnlab.preparing.encoding import Feature
from nnlab.preparing.rows import FEWEST_ROWS
from nnlab.reading.frame import Table


def blank_suspects(table: Table, roles: Roles) -> tuple[Any, list[Code], list[Slip]]:
    """Return the rows with gaps for missing codes and wild values, and what those were."""
    frame = table.frame.copy(deep=False)
    columns = {
        column: Feature(column).encode(frame[column])[:, 0]
        for column in (*roles.features, roles.target)
        if holds_amounts(frame[column], roles.categories)
    }
    codes = []
    for column, numbers in columns.items():
        if (is_code := suspects.missing_codes(numbers)).any():
            codes.append(Code(column, np.unique(numbers[is_code]).tolist(), int(is_code.sum())))
            frame[column] = columns[column] = np.where(is_code, np.nan, numbers)
    slips = []
    for (column, numbers), is_wild in zip(columns.items(), suspects.wild_cells([*columns.values()]), strict=True):
        if marked := np.flatnonzero(is_wild).tolist():
            slips += [Slip(column, numbers[row], row, table.lines[row] if len(table.lines) else None) for row in marked]
            frame[column] = np.where(is_wild, np.nan, numbers)
    return frame, codes, slips


def drop_incomplete(frame: Any, needed: list[str]) -> tuple[Any, Incomplete]:
    complete = frame[needed].notna().all(axis=1)
    gaps = gaps_by_column(frame[needed])
    if complete.sum() < FEWEST_ROWS:
        cause = f" Values are missing in {tally(gaps)}." if gaps else ""
        raise InputError(f"At least {FEWEST_ROWS} usable rows are needed, and there are {complete.sum()}.{cause}")
    dropped = int((~complete).sum())
    return frame[complete] if dropped else frame, Incomplete(dropped, len(frame), gaps)


def gaps_by_column(frame: Any) -> dict[str, int]:
    """Count the gaps of the columns that have any, most first."""
    counts = frame.isna().sum().sort_values(ascending=False, kind="stable")
    return {column: gaps for column, gaps in counts.items() if gaps}


def tally(gaps: dict[str, int]) -> str:
    return listed((f"{column!r} ({cells:,})" for column, cells in gaps.items()), 20)
