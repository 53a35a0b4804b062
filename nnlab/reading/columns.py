"""A table's columns. pandas parses the rows in one call, and only what is not plain numbers gets a closer look."""

import io
import re
import warnings
from collections import Counter
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from nnlab.errors import InputError
from nnlab.reading.cells import NO_NUMBER, is_number, proven_marks, read_number
from nnlab.reading.grid import Grid

GAPS = {spell(gap) for gap in NO_NUMBER for spell in (str.lower, str.upper, str.title)} | {"NaN"}
# No index column, and no gaps but ours.
AS_TYPED = {"header": 0, "index_col": False, "keep_default_na": False, "skipinitialspace": True}
PLAIN = re.compile(r"[-+\d.,eE ]*")


class Columns:
    """Each position is either in `plain`, as numbers, or in `text`, as cells."""

    def __init__(self, body: Grid, header: list[str], decimal: str | None) -> None:
        self.body = body
        self.header = header
        self.decimal = decimal
        self.names = [" ".join(name.split()) or f"Unnamed: {at}" for at, name in enumerate(header)]
        samples = self._samples()
        self.marks = proven_marks(set().union(*samples))
        self.mark = decimal or ("," if self.marks == {","} and not body.is_workbook else ".")
        self.plain: dict[int, Any] = {}
        self.text: dict[int, list[str]] = {}
        self._fill({at for at, cells in enumerate(samples) if all(map(PLAIN.fullmatch, cells))})
        self.used = [at for at, name in enumerate(header) if name.strip() or not self._is_empty(at)]

    def _samples(self) -> list[set[str]]:
        """Return some cells from all over each column, without its gaps."""
        count = len(self.body.lines)
        rows = [self.body.row(at) for at in range(0, count, 1 + count // 50)]
        return [{row[at] for row in rows if at < len(row)} - GAPS for at in range(len(self.header))]

    def _fill(self, likely: set[int]) -> None:
        """Parse every column. Those that were `likely` to be plain numbers, but are not, are read again as text."""
        positions = range(len(self.header))
        frame = self.parse(positions, likely)
        is_settled = self.decimal or self.body.separator == "," or len(self.marks) == 1
        for at in likely:
            values = frame[at].to_numpy()
            if values.dtype.kind == "i" or (values.dtype.kind == "f" and is_settled and not np.isinf(values).any()):
                self.plain[at] = values  # Long identifiers would merge as floats.
        self.text |= {at: frame[at].tolist() for at in positions if at not in likely}
        if odd := likely - self.plain.keys():
            self.text |= self.parse(odd).to_dict("list")

    def _is_empty(self, at: int) -> bool:
        return bool(np.isnan(self.plain[at]).all()) if at in self.plain else not any(map(str.strip, self.text[at]))

    def parse(self, positions: Collection[int], numeric: Collection[int] = ()) -> Any:
        """Read columns as they were typed, but those in `numeric` as numbers where they can be."""
        body = self.body
        names = range(len(self.header))
        content = io.BytesIO("\n".join([body.separator.join(map(str, names)), *body.records]).encode())
        types = {at: object for at in positions if at not in numeric}
        options = {"sep": body.separator, "decimal": self.mark, "na_values": dict.fromkeys(numeric, GAPS)}
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            return pd.read_csv(content, names=names, usecols=list(positions), dtype=types, **options, **AS_TYPED)

    def numbers(self, at: int, *, lenient: bool = False) -> tuple[Any, str]:
        """Return a column's values and unit. If lenient, what cannot be read is NaN."""
        if at in self.plain:
            return self.plain[at], ""
        cells = self.text[at]
        mark = self.decimal or self._mark(set(cells))
        readings = {cell: read_number(cell, mark or self.mark) for cell in dict.fromkeys(cells)}
        found = {cell: reading or (np.nan, "") for cell, reading in readings.items()}
        values = np.array([found[cell][0] for cell in cells])
        if lenient:
            return values, ""
        for cell, reading in readings.items():
            if not reading:
                raise self._fault(at, cell, _why_unreadable(cell))
            if not mark and re.search("[.,]", cell) and is_number(cell):
                remedy = "Save the column without thousands separators, or with another number of decimals."
                raise self._fault(at, cell, f"could have a decimal mark or a thousands separator. {remedy}")
        return values, self._unit(at, found)

    def _unit(self, at: int, readings: dict[str, tuple[float, str]]) -> str:
        """A bare number takes the unit of the others, except that 12 beside 12% could mean two things."""
        units = {unit: cell for cell, (value, unit) in readings.items() if abs(value) > 0}
        if len(units) > 1 and ("%" in units or len(units.keys() - {""}) > 1):
            first, *_, other = units.values()
            raise self._fault(at, other, f"is in another unit than {first.strip()!r}. Write all one way.")
        return max(units, default="")

    def _fault(self, at: int, cell: str, problem: str) -> InputError:
        where = self.body.where(self.text[at].index(cell))
        return InputError(f"{where}, column {self.names[at]!r}: {cell.strip()[:60]!r} {problem}")

    def _mark(self, cells: set[str]) -> str | None:
        """Return a column's decimal mark, or None if nothing in the file settles it."""
        signs = Counter("".join(cells))
        has_commas_between = self.body.separator == ","
        if own := proven_marks(cells):
            # A workbook's own numbers come with a point, and nearly every file with commas means one.
            if has_commas_between and any(re.fullmatch(r"\s*-?\d+\.\d+\s*", cell) for cell in cells):
                return "."
            return max(own, key=lambda mark: (signs[mark], mark))
        if not signs[","] and not (signs["."] and self._points_may_group(cells)):
            return "."
        # Among commas, a "1,2" in another column is too little to turn 1.234 into a thousand.
        if self.body.is_workbook or (has_commas_between and signs["."]):
            return None
        return self.mark if len(self.marks) == 1 else None

    def _points_may_group(self, cells: set[str]) -> bool:
        """1.200 could be twelve hundred beside 950, or where other numbers have decimal commas."""
        if self.body.is_workbook:
            return False
        separator = self.body.separator
        beside_hundreds = separator != "," and any(re.fullmatch(r"\D*\d{3}\D*", cell) for cell in cells)
        return separator == ";" or self.mark == "," or beside_hundreds


def _why_unreadable(cell: str) -> str:
    if cell.lstrip().startswith(tuple("<>≤≥")):
        return "is a limit, not a measurement. Put a number in its place, such as the limit."
    remedy = "Use one decimal mark throughout." if is_number(cell) else "Correct it or empty the cell."
    return f"is not a number like the others. {remedy}"
