"""Reading a file into a DataFrame of numbers, booleans and labels."""

import os
import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from nnlab import rules
from nnlab.errors import InputError
from nnlab.files import from_cell
from nnlab.reading.cells import are_codes, is_blank, is_missing_label, is_number
from nnlab.reading.grid import read_grid
from nnlab.reading.layout import find_table


@dataclass(frozen=True)
class Table:
    frame: Any
    faults: dict[str, str]  # Why a column cannot be read. It only matters if the column is used.
    notes: list[str]
    units: dict[str, str] = field(default_factory=dict)  # Of the columns whose cells state one.
    lines: Sequence[int] = ()  # Each row's line in its file, if it came from one.


def read_table(path: str | os.PathLike[str], *, decimal: str | None = None, sheet: str | None = None) -> Any:
    """Read a CSV, TSV, .xlsx or .xls file into a DataFrame, or raise InputError with the cause.

    It warns of the lines that it skips. `decimal` ("." or ",") settles a file in which 1,234 could mean two things.
    """
    table = load_table(Path(path).expanduser(), rules.optional(rules.choice(".,")).check("decimal", decimal), sheet)
    for fault in table.faults.values():
        raise InputError(fault)
    for note in table.notes:
        warnings.warn(f"{Path(path).name}: {note}", stacklevel=2)
    return table.frame


def load_table(path: Path, decimal: str | None = None, sheet: str | None = None) -> Table:
    columns, notes = find_table(read_grid(path, sheet), decimal)
    typed = {}
    faults = {}
    units = {}
    for at in columns.used:
        name = columns.names[at]
        if at in columns.text and (not _holds_numbers(columns.text[at]) or are_codes(columns.text[at])):
            typed[name] = labels(columns.text[at])
            continue
        try:
            values, unit = columns.numbers(at)
        except InputError as error:
            typed[name] = labels(columns.text[at])
            faults[name] = str(error)
            continue
        typed[name] = _whole_if_possible(values)
        if unit:
            units[name] = unit
    return Table(pd.DataFrame(typed), faults, notes, units, columns.body.lines)


def _whole_if_possible(values: Any) -> Any:
    starts_whole = values.dtype.kind == "f" and values[0].is_integer()
    is_whole = starts_whole and np.all(values == np.rint(values)) and np.abs(values).max() < 2**53
    return values.astype(np.int64) if is_whole else values


def _holds_numbers(cells: Sequence[str]) -> bool:
    """Whether numbers outnumber words, in cells from all over the column."""
    blanks = set(filter(is_blank, set(cells)))
    present = [cell for cell in cells if cell not in blanks]
    if not present:
        return bool(labels(list(blanks)).isna().all())
    counts = Counter(cell.strip() for cell in present[:: 1 + len(present) // 200])
    numbers = [count for cell, count in counts.items() if is_number(cell)]
    if len(counts) == 2 and len(numbers) == 1 and min(counts.values()) > 1:
        return False  # Two labels, such as 0 and "1+".
    # Many numbers beside one phrase, however frequent, are measurements: it is "<0.1" or "not detected".
    phrases = {re.sub(r"^([<>≤≥]).*", r"\1", cell) for cell in counts if not is_number(cell)}
    return 2 * sum(numbers) >= counts.total() or len(numbers) > 5 * len(phrases)


def labels(cells: Sequence[str]) -> Any:
    """Tidy a column of text. A dash means "missing", unless it is the opposite of a plus."""
    tidy = {cell: " ".join(unicodedata.normalize("NFC", from_cell(cell)).split()) for cell in set(cells)}
    dashes = set() if "+" in tidy.values() else {"-", "--", "–", "—", "."}
    values: dict[str, Any] = {
        cell: text for cell, text in tidy.items() if text not in dashes and not is_missing_label(text)
    }
    if values and all(text.lower() in ("true", "false") for text in values.values()):
        values = {cell: text.lower() == "true" for cell, text in values.items()}
        return pd.Series(list(map(values.get, cells)), dtype=bool if len(values) == len(tidy) else "boolean")
    return pd.Series(list(map(values.get, cells)))
