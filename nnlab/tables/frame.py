"""Giving a sheet's columns their types."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from nnlab import rules
from nnlab.errors import InputError
from nnlab.names import fold
from nnlab.tables import numbers
from nnlab.tables.cells import MISSING, is_blank, is_number
from nnlab.tables.layout import Sheet, read_sheet

# The decimal mark is looked for in this many cells of a column before all of them are searched.
GLANCE = 50
POINTED = re.compile(r"\s*-?\d+\.\d+\s*")


@dataclass(frozen=True)
class Table:
    frame: Any
    faults: dict[str, str]  # Why a column cannot be read. It only matters if the column is used.
    notes: list[str]
    units: dict[str, str] = field(default_factory=dict)  # Of the columns whose cells state one.
    lines: Sequence[int] = ()  # Each row's line in its file, if it came from one.


def load_table(path: Path) -> Table:
    return Typist(read_sheet(path)).table()


def read_table(path: str | os.PathLike[str], *, decimal: str | None = None, sheet: str | None = None) -> Any:
    """Read a CSV, TSV, .xlsx or .xls file into a DataFrame, or raise InputError with the cause.

    `decimal` ("." or ",") settles a file in which 1,234 could mean two things.
    """
    decimal = rules.optional(rules.choice(".,")).check("decimal", decimal)
    table = Typist(read_sheet(Path(path).expanduser(), sheet), decimal).table()
    for fault in table.faults.values():
        raise InputError(fault)
    return table.frame


class Typist:
    def __init__(self, sheet: Sheet, decimal: str | None = None) -> None:
        self.sheet, self.decimal = sheet, decimal
        self.units: dict[str, str] = {}

    def table(self) -> Table:
        columns, faults = {}, {}
        for position, name in enumerate(self.sheet.names):
            cells = self.sheet.columns[position]
            try:
                columns[name] = self.numbers(position) if holds_numbers(cells) else labels(cells)
            except InputError as error:
                columns[name], faults[name] = labels(cells), str(error)
        return Table(pd.DataFrame(columns), faults, self.sheet.notes, self.units, self.sheet.lines)

    @cached_property
    def file_marks(self) -> set[str]:
        return {mark for cells in self.sheet.columns for mark in _proven(cells)}

    def numbers(self, position: int) -> Any:
        cells = self.sheet.columns[position]
        mark = self.decimal or self._mark(position)
        values = numbers.plain(cells, mark)
        if values is None:
            readings = {cell: numbers.read_number(cell, mark) for cell in dict.fromkeys(cells)}
            for cell, value in readings.items():
                if value is None:
                    remedy = "Use one decimal mark throughout." if is_number(cell) else "Correct it or empty the cell."
                    raise self._fault(position, cell, f"is not a number like the others. {remedy}")
            # A bare number takes the unit of the others, except that 12 beside 12% could mean two things.
            units = {numbers.unit(cell): cell for cell, value in readings.items() if abs(value or 0) > 0}
            if len(units) > 1 and ("%" in units or len(units.keys() - {""}) > 1):
                first, *_, other = units.values()
                raise self._fault(position, other, f"is in another unit than {first.strip()!r}. Write all one way.")
            if stated := max(units, default=""):
                self.units[self.sheet.names[position]] = stated
            values = np.fromiter(map(readings.__getitem__, cells), float, len(cells))
        whole = np.all(np.abs(values) < 2**53) and np.all(values % 1 == 0)
        return values.astype(np.int64) if whole else values

    def _mark(self, position: int) -> str:
        cells = self.sheet.columns[position]
        own, separator = _proven(cells), self.sheet.separator
        if own == {"."}:
            return "."
        text = "".join(cells)
        # A workbook's own numbers come with a point, and nearly every file with commas means one.
        if separator in (None, ",") and own and any(map(POINTED.fullmatch, cells)):
            return "."
        if own:
            return max(own, key=lambda mark: (text.count(mark), mark))
        if "," not in text and ("." not in text or separator is None or not self._may_group_by_points(cells)):
            return "."
        # Among commas, a "1,2" in another column is too little to turn 1.234 into a thousand.
        if len(self.file_marks) == 1 and separator is not None and not (separator == "," and "." in text):
            return next(iter(self.file_marks))
        for cell in cells:
            if ("," in cell or "." in cell) and is_number(cell):
                remedy = "Save the column without thousands separators, or with another number of decimals."
                raise self._fault(position, cell, f"could have a decimal mark or a thousands separator. {remedy}")
        return "."

    def _may_group_by_points(self, cells: Sequence[str]) -> bool:
        """Whether 1.200 could be twelve hundred here, as it could beside 950."""
        if self.sheet.separator == ";" or self.file_marks == {","}:
            return True
        return self.sheet.separator != "," and any(re.fullmatch(r"\D*\d{3}\D*", cell) for cell in cells)

    def _fault(self, position: int, cell: str, problem: str) -> InputError:
        line = self.sheet.lines[self.sheet.columns[position].index(cell)]
        where = f"{self.sheet.name}, line {line}, column {self.sheet.names[position]!r}"
        return InputError(f"{where}: {cell.strip()[:60]!r} {problem}")


def _proven(cells: Sequence[str]) -> set[str]:
    if marks := numbers.proven_marks(cells[:GLANCE]):
        return marks
    text = "".join(cells)
    return numbers.proven_marks(set(cells)) if "." in text or "," in text else set()


def holds_numbers(cells: Sequence[str]) -> bool:
    """Whether numbers outnumber words, in cells from all over the column."""
    spread = cells[:: 1 + len(cells) // 100]
    counts = Counter(cell.strip() for cell in (spread if not all(map(is_blank, spread)) else cells))
    found = {cell: is_number(cell) for cell in counts if not is_blank(cell)}
    if len(found) == 2 and sum(found.values()) == 1 and min(counts[cell] for cell in found) > 1:
        return False  # Two labels, such as 0 and "1+".
    return sum(counts[cell] if number else -counts[cell] for cell, number in found.items()) >= 0 and (
        bool(found) or len(counts.keys() - {""}) < 2 or all(cell.lower() in MISSING for cell in counts)
    )


def labels(cells: Sequence[str]) -> Any:
    """Tidy a column of text. A dash means "missing", unless it is the opposite of a plus."""
    tidy = {cell: " ".join(unicodedata.normalize("NFC", cell).split()) for cell in set(cells)}
    missing = MISSING if "+" in tidy.values() else MISSING | {"-", "--", "–", "—", "."}
    values = {cell: None if fold(text) in missing else text for cell, text in tidy.items()}
    return pd.Series(list(map(values.__getitem__, cells)))
