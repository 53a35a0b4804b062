"""The largest inputs that nnlab accepts, which docs/reading.md lists for users, and the cores that it may use."""

import os

from nnlab.errors import InputError

FILE_BYTES = 200_000_000
UNPACKED_BYTES = 500_000_000
ROWS = 1_000_000
COLUMNS = 1_000
CELLS = 20_000_000
HIDDEN_UNITS = 500
ROWS_TIMES_UNITS = 100_000_000
RESTARTS = 10_000
JOBS = 2_000


def check(count: int, limit: int, what: str, slack: int = 1) -> None:
    """A rough count, which may take in titles and padding, is allowed `slack` times the limit."""
    if count > slack * limit:
        raise InputError(f"Too many {what}: {count:,} is over the limit of {limit:,}.")


def check_shape(rows: int, columns: int, where: str) -> None:
    check(rows, ROWS, f"rows {where}")
    check(columns, COLUMNS, f"columns {where}")
    check(rows * columns, CELLS, f"cells {where}")


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
