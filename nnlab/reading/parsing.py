"""Handing a grid's rows to pandas' parser, which works on a long table's parts side by side."""

import io
import warnings
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import batched, chain, islice, repeat
from operator import contains
from typing import Any

import pandas as pd

from nnlab import limits
from nnlab.reading.cells import NO_NUMBER
from nnlab.reading.grid import Grid

GAPS = {spell(gap) for gap in NO_NUMBER for spell in (str.lower, str.upper, str.title)} | {"NaN"}
# No index column, and no gaps but ours.
AS_TYPED = {"header": 0, "index_col": False, "keep_default_na": False}
FEWEST_ROWS_IN_A_PART = 20_000


class _Lines(io.TextIOBase):
    """Records as a file. They are joined a few at a time, as a copy of the whole table costs a third of its parsing."""

    def __init__(self, header: str, records: Sequence[str], start: int, stop: int) -> None:
        self.batches = batched(chain([header], islice(records, start, stop)), 1000, strict=False)

    def read(self, size: int | None = -1) -> str:
        return "\n".join([*next(self.batches, ()), ""])


def parse(body: Grid, width: int, positions: Collection[int], numeric: Collection[int] = (), mark: str = ".") -> Any:
    """Read columns as they were typed, but those in `numeric` as numbers where they can be."""
    header = body.separator.join(map(str, range(width)))
    options = AS_TYPED | {
        "sep": body.separator,
        "skipinitialspace": any(map(contains, body.records, repeat(" "))),  # It slows the parser by a third.
        "names": range(width),
        "usecols": list(positions),
        "dtype": {at: object for at in positions if at not in numeric},
        "decimal": mark,
        "na_values": dict.fromkeys(numeric, GAPS),
    }
    length = max(FEWEST_ROWS_IN_A_PART, len(body.records) // limits.cores() + 1)
    parts = [_Lines(header, body.records, start, start + length) for start in range(0, len(body.records), length)]
    with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning), ThreadPoolExecutor() as pool:
        return pd.concat(pool.map(lambda part: pd.read_csv(part, **options), parts), ignore_index=True)
