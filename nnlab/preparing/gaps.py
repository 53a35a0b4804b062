"""Counting gaps, and leaving out the rows whose gaps cannot be filled."""

from typing import Any

from nnlab.errors import InputError, listed
from nnlab.preparing.decided import Incomplete
from nnlab.preparing.rows import FEWEST_ROWS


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
