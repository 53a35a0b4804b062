"""Finding the header among titles, notes and units. `numeric` lists the positions of the columns of numbers."""

import re
from collections import Counter
from collections.abc import Sequence

from nnlab.errors import InputError
from nnlab.names import fold
from nnlab.tables.cells import UNITS, is_blank, is_number, is_word
from nnlab.tables.grid import SAMPLE_ROWS, Grid, Row, cells_at, column_at, filled

UNIT = re.compile(
    rf"[(\[].*[)\]]|units?|(in )?({UNITS}|(?-i:[kMmµ]?(V|A|W|J|N|K|Hz|Pa|mol|Ω))|ppm|\w+/\w+)", re.IGNORECASE
)
YEAR = re.compile(r"\s*(19|20)\d\d\s*")


def header_and_first_row(grid: Grid, numeric: list[int], name: str) -> tuple[int, int]:
    rows = grid.rows[:SAMPLE_ROWS]
    top = _header(grid, numeric)
    first = top + 1
    if _holds_values(rows[top], rows[first:], numeric):
        raise InputError(f"{name}, line {grid.lines[top]}: these are values, not a header. Add a row of column names.")
    if first < len(rows) and _is_units(rows[first], numeric):
        first += 1
    elif first < len(rows) and len(numeric) > 1 and all(map(is_word, cells_at(rows[first], numeric))):
        raise InputError(f"{name}: lines {grid.lines[top]} and {grid.lines[first]} both look like a header. Keep one.")
    return top, first


def _header(grid: Grid, numeric: list[int]) -> int:
    rows = grid.rows[:SAMPLE_ROWS]
    widths = Counter(map(filled, rows))
    usual = max(widths, key=lambda width: (widths[width] * (width > 1 or len(widths) == 1), width))

    def is_wide(row: Row) -> bool:
        first = row[0].strip()
        if first.endswith(":") and filled(row) <= 2 and not all(cell.strip()[-1:] in ":" for cell in row):
            return False  # A note such as "Exported:, Monday".
        r_header = usual == 2 and filled(row) == 1 and not first and len(row) == 2
        return r_header or filled(row) >= max(min(usual, 2), usual // 2 + 1)

    def is_wordy(row: Row) -> bool:
        cells = cells_at(row, numeric)
        return any(map(is_word, cells)) and not any(map(is_number, cells))

    wide = [position for position, row in enumerate(rows) if is_wide(row)]
    top = wide[0] if wide else 0
    for below in wide[1:]:
        # A header may leave its first cell empty, over the row names.
        is_short = filled(rows[top]) + (not rows[top][0].strip()) < filled(rows[below])
        apart = grid.lines[below] > grid.lines[below - 1] + 1 and not _recurring(rows[below], rows[below + 1 :])
        is_note = apart or is_short or rows[top][0].startswith("#")
        if is_note and is_wordy(rows[below]) and not _is_units(rows[below], numeric):
            top = below
        elif is_wordy(rows[top]) and not rows[below][0].startswith("#") and filled(rows[below]) >= usual:
            break
    return top


def _recurring(row: Row, below: Sequence[Row]) -> int:
    """Count the words of this row that come again as values of their own column."""
    others = [other for other in below if other != row]
    return sum(is_word(cell) and fold(cell) in map(fold, column_at(others, at)) for at, cell in enumerate(row))


def _holds_values(row: Row, below: Sequence[Row], numeric: list[int]) -> bool:
    if not numeric:
        return _recurring(row, below) >= 2  # One is common, as in a column `spam` of spam and ham.
    headings = {at: cell.strip() for at, cell in zip(numeric, cells_at(row, numeric), strict=True) if cell.strip()}
    if not headings or any(map(is_word, headings.values())) or not any(map(is_number, headings.values())):
        return False
    if not all(heading.isdecimal() and _unlike(int(heading), column_at(below, at)) for at, heading in headings.items()):
        return True
    # Whole numbers can name columns: years, wavelengths, or the positions that pandas writes.
    numbers, has_name = list(map(int, headings.values())), any(map(is_word, row))
    if all(map(YEAR.fullmatch, headings.values())):
        return not has_name or any(all(map(YEAR.fullmatch, column_at(below, at))) for at in headings)
    rising = len(numbers) >= 3 and numbers == sorted(set(numbers))
    return not (rising and (has_name or numbers == list(range(len(numbers)))))


def _unlike(number: int, cells: Sequence[str]) -> bool:
    present = [cell.strip() for cell in cells if not is_blank(cell)]
    if not present or not all(cell.isdecimal() for cell in present):
        return True
    return not min(map(int, present)) <= number <= max(map(int, present)) or bool(YEAR.fullmatch(str(number)))


def _is_units(row: Row, numeric: list[int]) -> bool:
    cells = [cell.strip() for cell in row if not is_blank(cell)]
    return any(map(is_word, cells_at(row, numeric))) and all(UNIT.fullmatch(cell) for cell in cells)


def fit_header(header: Row, rows: list[Row], lines: list[int], name: str, separator: str | None) -> Row:
    """Give the header a cell for each column of the rows."""
    if separator == " " and header[0] == "#" and filled(header) > max(map(filled, rows)):
        header = header[1:]  # NumPy writes its header as a comment.
    too_long = [at for at, row in enumerate(rows) if len(row) > len(header) and filled(row[len(header) :])]
    if not too_long:
        return header
    # R's write.table gives its column of row names no heading at all. Among commas, a decimal comma looks the same.
    if separator != "," and len(too_long) == len(rows) and max(map(len, rows)) == len(header) + 1:
        firsts = [row[0].strip() for row in rows]
        are_names = all(map(is_word, firsts)) and len(set(firsts)) == len(rows)
        if are_names or firsts == [str(n + 1) for n in range(len(rows))]:
            return ("", *header)
    raise InputError(
        f"{name}, line {lines[too_long[0]]}: {len(rows[too_long[0]])} cells under a header of {len(header)}. "
        "Is there a separator inside a number, or inside text without quotation marks?"
    )
