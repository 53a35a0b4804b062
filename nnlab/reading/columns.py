"""A table's columns. pandas parses the rows, and only what is not plain numbers gets a closer look."""

import re
from collections import Counter
from collections.abc import Collection
from typing import Any

import numpy as np

from nnlab.errors import InputError
from nnlab.files import from_cell
from nnlab.reading.cells import is_number, proven_marks, read_number
from nnlab.reading.grid import Grid
from nnlab.reading.parsing import GAPS, parse

PLAIN = re.compile(r"[-+\d.,eE ]*")
PADDED_DASH = re.compile(r" *- +")
TRAILING_CURRENCY = re.compile(r".*\d\s?([$€£¥]|EUR)\s*")
HINTS_OF_THOUSANDS = re.compile(rf"\D*\d{{3}}\D*|.*€.*|{TRAILING_CURRENCY.pattern}")


class Columns:
    """Each position is either in `plain`, as numbers, or in `text`, as cells."""

    def __init__(self, body: Grid, header: list[str], decimal: str | None) -> None:
        self.body = body
        self.header = header
        self.decimal = decimal
        self.names = [" ".join(from_cell(name).split()) or f"Unnamed: {at}" for at, name in enumerate(header)]
        samples = self._samples()
        self.marks = proven_marks(set().union(*samples))
        self.mark = decimal or ("," if self.marks == {","} and not body.is_workbook else ".")
        self.plain: dict[int, Any] = {}
        self.text: dict[int, list[str]] = {}
        self._fill(samples)
        self.used = [at for at, name in enumerate(header) if name.strip() or not self._is_empty(at)]

    def _samples(self) -> list[set[str]]:
        """Return some cells from all over each column, without its gaps."""
        count = len(self.body.lines)
        rows = [self.body.row(at) for at in range(0, count, 1 + count // 50)]
        return [{row[at] for row in rows if at < len(row)} - GAPS for at in range(len(self.header))]

    def _fill(self, samples: list[set[str]]) -> None:
        """Parse every column. Those that were likely to be plain numbers, but are not, are read again as text."""
        positions = range(len(self.header))
        likely = {at for at, cells in enumerate(samples) if cells and all(map(PLAIN.fullmatch, cells))}
        likely.difference_update(self.body.typed)
        frame = parse(self.body, len(positions), positions, likely, self.mark)
        self.plain |= {at: frame[at].to_numpy() for at in likely if self._is_plain(frame[at].to_numpy(), samples[at])}
        self.text |= {at: frame[at].tolist() for at in positions if at not in likely}
        if odd := likely - self.plain.keys():
            self.text |= parse(self.body, len(positions), odd).to_dict("list")

    def _is_plain(self, values: Any, sample: set[str]) -> bool:
        """Whether pandas' numbers say all that the cells do. Long identifiers would merge as floats."""
        is_settled = self.decimal or self.body.separator == "," or len(self.marks) == 1
        are_sure = values.dtype.kind == "i" or (values.dtype.kind == "f" and is_settled and not np.isinf(values).any())
        return bool(are_sure) and not _may_have_lost_zeros(values, sample)

    def _is_empty(self, at: int) -> bool:
        return bool(np.isnan(self.plain[at]).all()) if at in self.plain else not any(map(str.strip, self.text[at]))

    def cells(self, at: int) -> list[str]:
        """Return a column as it was typed."""
        return self.text.get(at) or parse(self.body, len(self.header), [at])[at].tolist()

    def numbers(self, at: int, *, lenient: bool = False) -> tuple[Any, str]:
        """Return a column's values and unit. If lenient, what cannot be read is NaN."""
        if at in self.plain:
            return self.plain[at], ""
        cells = self.text[at]
        mark = self.decimal or self._mark(at, set(cells))
        readings = {cell: read_number(cell, mark or self.mark) for cell in dict.fromkeys(cells)}
        readings |= dict.fromkeys(self._accounting_zeros(at, readings, lenient), (0.0, ""))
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

    def _accounting_zeros(self, at: int, cells: Collection[str], lenient: bool) -> list[str]:
        """Excel's accounting format writes 0 as a dash and three spaces, or without decimals as a dash and one."""
        dashes = _accounting_dashes(cells)
        for dash in dashes:
            # A dash that was typed into such a column gets one space too.
            if not dash.endswith("  ") and not lenient and not self._is_spaced(at, dash):
                raise self._fault(at, dash, "could be an accountant's zero or a gap. Write 0, or empty the cell.")
        return [dash for dash in dashes if dash.endswith("  ")]

    def _is_spaced(self, at: int, cell: str) -> bool:
        """Whether a cell's row has a space before every separator, as in `a | - | b`."""
        before_separators = self.body.row(self.text[at].index(cell))[:-1]
        return at < len(before_separators) and all(other.endswith(" ") for other in before_separators if other)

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

    def _mark(self, at: int, cells: set[str]) -> str | None:
        """Return a column's decimal mark, or None if nothing in the file settles it."""
        signs = Counter("".join(cells))
        has_commas_between = self.body.separator == ","
        if own := proven_marks(cells):
            # A workbook's own numbers come with a point, and nearly every file with commas means one.
            if has_commas_between and any(re.fullmatch(r"\s*-?\d+\.\d+\s*", cell) for cell in cells):
                return "."
            return max(own, key=lambda mark: (signs[mark], mark))
        if not signs[","] and not (signs["."] and self._points_may_group(at, cells)):
            return "."
        # Among commas, a "1,2" in another column is too little to turn 1.234 into a thousand.
        if self.body.is_workbook or (has_commas_between and signs["."] and "," in self.marks):
            return None
        return self.mark if len(self.marks) == 1 else None

    def _points_may_group(self, at: int, cells: set[str]) -> bool:
        """1.200 could be twelve hundred beside 950, before a currency, or where other numbers have decimal commas."""
        body = self.body
        if body.is_workbook and at not in body.typed:
            return False
        is_european = body.separator == ";" or ("," in self.marks if body.is_workbook else self.mark == ",")
        # Whoever puts commas between cells writes decimal points, at least in bare numbers.
        hints = TRAILING_CURRENCY if body.separator == "," and not body.is_workbook else HINTS_OF_THOUSANDS
        return is_european or any(map(hints.fullmatch, cells))


def _accounting_dashes(cells: Collection[str]) -> list[str]:
    """Return the padded dashes, if one space follows each number, and not just so that all cells have one width."""
    dashes = list(filter(PADDED_DASH.fullmatch, cells))
    numbers = list(filter(is_number, cells)) if dashes else []
    is_aligned = numbers and len(set(map(len, numbers + dashes))) == 1
    return dashes if not is_aligned and all(re.search(r"\S $|\)$", cell) for cell in numbers) else []


def _may_have_lost_zeros(values: Any, sample: set[str]) -> bool:
    """Whether a column of whole numbers shows a leading zero, or has a value that is short for its cells' width."""
    cells = [cell.strip() for cell in sample]
    if not all(map(str.isdecimal, cells)):
        return False
    width = min(map(len, cells))
    is_short = width > 1 and width == max(map(len, cells)) and len(str(int(np.nanmin(values)))) < width
    return is_short or any(len(cell) > 1 and cell[0] == "0" for cell in cells)


def _why_unreadable(cell: str) -> str:
    if cell.lstrip().startswith(tuple("<>≤≥")):
        return "is a limit, not a measurement. Put a number in its place, such as the limit."
    remedy = "Use one decimal mark throughout." if is_number(cell) else "Correct it or empty the cell."
    return f"is not a number like the others. {remedy}"
