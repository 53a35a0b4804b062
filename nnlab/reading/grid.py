"""A file's rows as text, with their line numbers. A row is split into cells only when it is looked at."""

import codecs
import csv
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress, count, pairwise, repeat
from operator import not_
from pathlib import Path

lazy from bs4.dammit import UnicodeDammit

from nnlab import files, limits
from nnlab.errors import InputError
from nnlab.reading import workbook

# In order of preference: a comma may also be a decimal mark, and a space part of a name.
SEPARATORS = "\t;|, "
HEAD_ROWS = 200
# What many sites export under the name .xls.
MARKUP = re.compile(r"\s*(<(!doctype|\?xml|html)\b|mime-version:|<.{0,20000}?<(tr|td)\b)", re.IGNORECASE | re.DOTALL)
Row = list[str]


@dataclass(frozen=True)
class Grid:
    name: str
    records: list[str]  # Each row as CSV. Empty rows are left out.
    lines: Sequence[int]
    separator: str = ","
    is_workbook: bool = False
    notes: Sequence[str] = ()
    typed: Collection[int] = ()  # A workbook's columns in which a number such as 2.750 is stored as text.

    def row(self, at: int) -> Row:
        try:
            return next(csv.reader([self.records[at]], delimiter=self.separator, skipinitialspace=True))
        except csv.Error as error:
            raise InputError(f"{self.where(at)}: {error}.") from None

    @cached_property
    def rows(self) -> list[Row]:
        return list(map(self.row, range(len(self.records))))

    def where(self, at: int) -> str:
        return f"{self.name}, line {self.lines[at]}"

    def without(self, positions: Iterable[int]) -> Grid:
        """Few rows go, so the runs between them are copied whole."""
        records: list[str] = []
        lines: list[int] = []
        for before, after in pairwise([-1, *sorted(positions), len(self.records)]):
            records += self.records[before + 1 : after]
            lines += self.lines[before + 1 : after]
        return replace(self, records=records, lines=lines)


def read_grid(path: Path, sheet_name: str | None = None) -> Grid:
    raw = files.read(path)
    if raw.startswith((workbook.ZIP, workbook.OLE)):
        sheet = workbook.read_sheet(raw, path.name, sheet_name)
        grid = Grid(path.name, sheet.records, range(1, len(sheet.records) + 1), ",", True, sheet.notes, sheet.typed)
    else:
        records, separator = _read_records(_decode(raw, path.name), path.name)
        grid = Grid(path.name, records, range(1, len(records) + 1), separator)
    padding = f'{grid.separator} \t\xa0"'
    return grid.without(compress(count(), map(not_, map(str.lstrip, grid.records, repeat(padding)))))


def _decode(raw: bytes, name: str) -> str:
    if not raw.startswith(codecs.BOM_UTF8):
        return (raw and UnicodeDammit(raw, user_encodings=["utf-8", "windows-1252"]).unicode_markup) or ""
    try:
        return raw.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = len(error.object[: error.start + 1].splitlines())
        raise InputError(f"{name}, line {line}: a character is not UTF-8, as the file says it is. Retype it.") from None


def _read_records(text: str, name: str) -> tuple[list[str], str]:
    """Return a record for each line, and the separator."""
    if "\0" in text:
        raise InputError(f"{name} is not a text table or a workbook. Save it as CSV UTF-8 or as .xlsx.")
    if MARKUP.match(text):
        raise InputError(f"{name} is a web page or XML, not a table. Open it in a spreadsheet and save it as .xlsx.")
    text = text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
    # Titles and empty lines do not count, so only a file far past the limit is refused this early.
    lines = text.rstrip("\x1a").split("\n", 3 * limits.ROWS)
    limits.check(len(lines) + lines[-1].count("\n") - 2, limits.ROWS, f"rows in {name}", slack=2)
    if declared := re.fullmatch(r'"?sep=([^"])"?', lines[0], re.IGNORECASE):
        separator = declared[1]
        lines[0] = ""
    else:
        separator = _separator(lines)
    if '"' in text:
        _join_quoted(lines, separator, name)
    return lines, separator


def _join_quoted(lines: list[str], separator: str, name: str) -> None:
    """Move the rest of a cell with line breaks up to its first line."""
    for at, line in enumerate(lines):
        before, mark, _ = line.replace('""', "").rpartition('"')
        if not mark or before[-1:] not in f"{separator} ":
            continue  # Its last quotation mark opens no cell.
        rest = (lines[below] + "\n" for below in range(at, len(lines)))
        reader = csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True)
        row = []
        with suppress(csv.Error):
            row = next(reader)
        # A cell that holds whole rows is a stray mark at work. The commas of prose have a space after them.
        inner = (cell.replace(", ", " ").splitlines()[1:] for cell in row if "\n" in cell.rstrip())
        signs = (min(each.count(separator) for each in swallowed[:-1] or swallowed) for swallowed in inner)
        if not row or max(signs, default=0) >= max(len(row) - 1, 1):
            raise InputError(f"{name}, line {at + 1}: a quotation mark is left open, and swallows the lines after it.")
        end = at + reader.line_num
        lines[at:end] = ["\n".join(lines[at:end])] + [""] * (end - at - 1)


def _separator(lines: list[str]) -> str:
    """Choose the separator that gives the most lines the same number of cells, two or more."""
    sample = [line for line in lines[:HEAD_ROWS] if line.strip()]
    if all(re.fullmatch(r"\s*[-+]?\d+(,\d+)?\s*", line) for line in sample[1:]) and "," not in "".join(sample[:1]):
        return ";"  # One column, perhaps with decimal commas.

    def widths(separator: str, lines: list[str]) -> Counter[int]:
        with suppress(csv.Error):
            return Counter(map(len, csv.reader(lines, delimiter=separator, skipinitialspace=True)))
        return Counter()

    def agreement(separator: str) -> int:
        return max((rows for width, rows in widths(separator, sample).items() if width > 1), default=0)

    def heads(sign: str) -> bool:
        """Whether the first line with this sign is a header: all words, and not just a further row under `best`."""
        first = next(at for at, line in enumerate(sample) if sign in line)
        usual = widths(best, sample).most_common(1)[0][0]
        continues = first > 0 and usual > 1 and widths(best, sample[first - 1 : first + 1]) == {usual: 2}
        cells = re.split(f"[{sign},]", sample[first])
        return not continues and not any(re.fullmatch(r"\s*[-+]?[\d.,]+\s*", cell) for cell in cells)

    best = max(SEPARATORS[:-1], key=agreement)
    # Titles with commas and commas as decimal marks must not outvote a rarer sign that most lines have.
    best = next((sign for sign in "\t;" if agreement(sign) > 0.7 * agreement(best) and heads(sign)), best)
    if 2 * agreement(best) >= len(sample):
        return best
    spaced = agreement(" ")
    if spaced > 1:
        spaced += 1  # The header counts too, although R's has a cell too few, and NumPy's one too many.
    return " " if 5 * spaced > 4 * len(sample) else best
