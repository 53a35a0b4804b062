"""A file's cells as text, with their line numbers."""

import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from nnlab import limits
from nnlab.errors import InputError
from nnlab.names import as_text

# In order of preference: a comma may also be a decimal mark, and a space part of a name.
SEPARATORS = "\t;|, "
SAMPLE_ROWS = 200
ZIP, OLE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"

# A tuple, because the garbage collector stops visiting those: with lists, a long file takes twice the time.
Row = tuple[str, ...]


@dataclass(frozen=True)
class Grid:
    """Empty rows are left out. A workbook has no separator."""

    rows: list[Row]
    lines: list[int]
    separator: str | None
    note: str | None = None


def filled(row: Row) -> int:
    return sum(1 for cell in row if cell.strip())


def cells_at(row: Row, positions: Sequence[int]) -> list[str]:
    return [row[at] if at < len(row) else "" for at in positions]


def column_at(rows: Sequence[Row], at: int) -> list[str]:
    return [row[at] if at < len(row) else "" for row in rows]


def read_grid(path: Path, sheet: str | None = None) -> Grid:
    try:
        limits.check(path.stat().st_size, limits.FILE_BYTES, f"bytes in {path.name}")
        raw = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    return _workbook(raw, path.name, sheet) if raw.startswith((ZIP, OLE)) else _delimited(decode(raw), path.name)


def decode(raw: bytes) -> str:
    from bs4.dammit import UnicodeDammit

    return (raw and UnicodeDammit(raw, user_encodings=["utf-8", "windows-1252"]).unicode_markup) or ""


def _delimited(text: str, name: str) -> Grid:
    if "\0" in text:
        raise InputError(f"{name} is not a text table or a workbook. Save it as CSV UTF-8 or as .xlsx.")
    text = text.rstrip("\x1a")
    if declared := re.match(r'"?sep=(.)"?(?=[\r\n])', text, re.IGNORECASE):
        separator, text = declared[1], text[declared.end() :]
    else:
        separator = _separator(text)
    # The limits are checked on counts first, so that a refusal costs no parsing.
    limits.check(max(text.count("\n"), text.count("\r")) - 1, 2 * limits.ROWS, f"lines in {name}")
    limits.check(text.count(separator) * (separator != " "), 2 * limits.CELLS, f"cells in {name}")
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    rows, lines, line = [], [], 1
    is_spaced = 2 * text.count(f"{separator} ", 0, 10_000) > text.count(separator, 0, 10_000)
    try:
        for row in reader:
            if row and (row[0].strip() or "".join(row).strip()):
                rows.append(tuple(row))
                lines.append(line)
            if reader.line_num > line:
                _check_quotes(row, separator, is_spaced, f"{name}, line {line}")
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{name}, line {line}: {error}. Is a quotation mark left open?") from None
    return Grid(rows, lines, separator)


def _check_quotes(row: list[str], separator: str, is_spaced: bool, where: str) -> None:
    """A cell may hold line breaks, but one that holds whole rows is a stray quotation mark at work."""
    if not any("\n" in cell or "\r" in cell for cell in row):
        return
    for cell in row:
        # The commas of prose have a space after them.
        inner = (cell if is_spaced else cell.replace(f"{separator} ", " ")).splitlines()[1:]
        if inner and all(line.count(separator) >= max(len(row) - 1, 1) for line in inner[:-1] or inner):
            raise InputError(f"{where}: a quotation mark is left open, and swallows the lines after it.")


def _separator(text: str) -> str:
    """Choose the separator that gives the most lines the same number of cells, two or more."""
    sample = [line for line in islice(io.StringIO(text[:2_000_000], newline=""), SAMPLE_ROWS) if line.strip()]
    if all(re.fullmatch(r"\s*[-+]?\d+(,\d+)?\s*", line) for line in sample[1:]) and "," not in "".join(sample[:1]):
        return ";"  # One column, perhaps with decimal commas.

    def widths(separator: str, lines: list[str]) -> Counter[int]:
        try:
            return Counter(map(len, csv.reader(lines, delimiter=separator, skipinitialspace=True)))
        except csv.Error:
            return Counter()

    def agreement(separator: str) -> int:
        return max((count for width, count in widths(separator, sample).items() if width > 1), default=0)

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
    # R's header has a cell too few, and NumPy's one too many.
    if 2 * agreement(best) < len(sample) < 1.25 * (agreement(" ") + (agreement(" ") > 1)):
        return " "
    return best


def _workbook(raw: bytes, name: str, sheet: str | None) -> Grid:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        if raw.startswith(ZIP):
            _check_unpacked(raw, name)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(raw))
        visible = [entry.name for entry in workbook.sheets_metadata if entry.visible == SheetVisibleEnum.Visible]
        sheets = [
            workbook.get_sheet_by_name(title, load_merged_cells=False) for title in ([sheet] if sheet else visible)
        ]
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"Cannot read {name} as a workbook: {error}.") from None
    if not sheets:
        raise InputError(f"{name} has no visible sheet.")
    # A cover sheet or a list of notes is not a table.
    tables = [each for each in sheets if each.width > 1 and each.height > 2]
    chosen = (tables or sheets)[0]
    limits.check_shape(chosen.height - 1, chosen.width, f"in {name}")
    if any(other.height > chosen.height for other in tables):
        raise InputError(
            f"{name} has tables on several sheets ({', '.join(each.name for each in tables)}), and the first "
            "is not the longest. Move the one that you mean to the front, or save it alone."
        )
    first_line = chosen.start[0] + 1 if chosen.start else 1
    cells = (tuple(map(as_text, row)) for row in chosen.to_python())
    numbered = [(line, row) for line, row in enumerate(cells, first_line) if any(row)]
    note = f"The workbook has several tables; this is the sheet “{chosen.name}”." if len(tables) > 1 else None
    return Grid([row for _, row in numbered], [line for line, _ in numbered], None, note)


def _check_unpacked(raw: bytes, name: str) -> None:
    with zipfile.ZipFile(io.BytesIO(raw)) as archive:
        members = archive.infolist()
        limits.check(sum(member.file_size for member in members), limits.UNPACKED_BYTES, f"unpacked bytes in {name}")
        # The reader fills the whole rectangle that a sheet's cells span, so one far-off cell can be costly.
        for member in members:
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", member.filename):
                filled = re.findall(rb'<c r="([A-Z]{1,3})(\d+)"[^>/]*>', archive.read(member))
                letters = max({column for column, _ in filled}, key=lambda column: (len(column), column), default=b"")
                width = sum(26**place * (letter - 64) for place, letter in enumerate(reversed(letters)))
                limits.check_shape(int(filled[-1][1]) - 1 if filled else 0, width, f"in {name}")
