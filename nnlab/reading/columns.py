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
        self.body, self.header, self.decimal = body, header, decimal
        self.names = [" ".join(name.split()) or f"Unnamed: {at}" for at, name in enumerate(header)]
        sample = [body.row(at) for at in range(0, len(body.lines), 1 + len(body.lines) // 50)]
        samples = [{row[at] for row in sample if at < len(row)} - GAPS for at in range(len(header))]
        self.marks = proven_marks(set().union(*samples))
        self.mark = decimal or ("," if self.marks == {","} and not body.is_workbook else ".")
        likely = {at for at, cells in enumerate(samples) if all(map(PLAIN.fullmatch, cells))}
        is_settled = decimal or body.separator == "," or len(self.marks) == 1
        self.plain: dict[int, Any] = {}
        frame = self.parse(range(len(header)), likely)
        for at in likely:
            values = frame[at].to_numpy()
            if values.dtype.kind == "i" or (values.dtype.kind == "f" and is_settled and not np.isinf(values).any()):
                self.plain[at] = values  # Long identifiers would merge as floats.
        self.text = {at: frame[at].tolist() for at in range(len(header)) if at not in likely}
        self.text |= self.parse(odd).to_dict("list") if (odd := likely - self.plain.keys()) else {}
        empty = {at for at, values in self.plain.items() if np.isnan(values).all()}
        empty |= {at for at, cells in self.text.items() if not any(map(str.strip, cells))}
        self.used = [at for at, name in enumerate(header) if name.strip() or at not in empty]

    def parse(self, positions: Collection[int], numeric: Collection[int] = ()) -> Any:
        """Read columns as they were typed, but those in `numeric` as numbers where they can be."""
        body, names = self.body, range(len(self.header))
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

        def fault(cell: str, problem: str) -> InputError:
            where = f"{self.body.where(cells.index(cell))}, column {self.names[at]!r}"
            return InputError(f"{where}: {cell.strip()[:60]!r} {problem}")

        for cell, reading in readings.items():
            if not reading and cell.lstrip().startswith(tuple("<>≤≥")):
                raise fault(cell, "is a limit, not a measurement. Put a number in its place, such as the limit.")
            if not reading:
                remedy = "Use one decimal mark throughout." if is_number(cell) else "Correct it or empty the cell."
                raise fault(cell, f"is not a number like the others. {remedy}")
            if not mark and re.search("[.,]", cell) and is_number(cell):
                remedy = "Save the column without thousands separators, or with another number of decimals."
                raise fault(cell, f"could have a decimal mark or a thousands separator. {remedy}")
        # A bare number takes the unit of the others, except that 12 beside 12% could mean two things.
        units = {unit: cell for cell, (value, unit) in found.items() if abs(value) > 0}
        if len(units) > 1 and ("%" in units or len(units.keys() - {""}) > 1):
            first, *_, other = units.values()
            raise fault(other, f"is in another unit than {first.strip()!r}. Write all one way.")
        return values, max(units, default="")

    def _mark(self, cells: set[str]) -> str | None:
        """Return a column's decimal mark, or None if nothing in the file settles it."""
        own, signs, separator = proven_marks(cells), Counter("".join(cells)), self.body.separator
        # A workbook's own numbers come with a point, and nearly every file with commas means one.
        if own and separator == "," and any(re.fullmatch(r"\s*-?\d+\.\d+\s*", cell) for cell in cells):
            return "."
        if own:
            return max(own, key=lambda mark: (signs[mark], mark))
        # 1.200 could be twelve hundred beside 950, or where other numbers have decimal commas.
        beside_hundreds = separator != "," and any(re.fullmatch(r"\D*\d{3}\D*", cell) for cell in cells)
        may_group = not self.body.is_workbook and (separator == ";" or self.mark == "," or beside_hundreds)
        if not signs[","] and not (signs["."] and may_group):
            return "."
        # Among commas, a "1,2" in another column is too little to turn 1.234 into a thousand.
        is_settled = len(self.marks) == 1 and not self.body.is_workbook and not (separator == "," and signs["."])
        return self.mark if is_settled else None
