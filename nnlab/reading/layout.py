"""Finding the table in a grid: its header, its rows, and the titles and notes around them."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import compress, repeat

import numpy as np

from nnlab import limits
from nnlab.errors import InputError, listed, quoted
from nnlab.names import fold
from nnlab.reading.cells import UNITS, is_blank, is_number, is_word
from nnlab.reading.columns import Columns
from nnlab.reading.grid import HEAD_ROWS, Grid, Row
from nnlab.reading.summaries import TOTAL, summary_rows

UNIT = re.compile(
    rf"-+|[(\[].*[)\]]|units?|(in )?({UNITS}|(?-i:[kMmµ]?(V|A|W|J|N|K|Hz|Pa|mol|Ω))|[$€£¥]|ppm|\w+/\w+)", re.IGNORECASE
)
YEAR = re.compile(r"\s*(19|20)\d\d\s*")
WHOLE = re.compile(r"\s*\d*\s*")


def find_table(grid: Grid, decimal: str | None = None) -> tuple[Columns, list[str]]:
    """Return the table's columns, and notes on what was skipped."""
    if not grid.records:
        raise InputError(f"{grid.name} is empty.")
    head = _head(grid)
    numeric = _numeric_positions(head)
    top, first = _header_and_first_row(grid, head, numeric) if len(head) > 1 else (0, 1)
    header = grid.row(top)
    end = len(grid.records)
    while end > first + 1 and _is_footnote(grid, end - 1, head[first:end], numeric):
        end -= 1
    is_case = np.repeat([False, True, False], [first, end - first, len(grid.records) - end])
    is_case[_interruptions(grid, top)] = False
    columns = _columns(grid.without(np.flatnonzero(~is_case).tolist()), header, decimal)
    if repeated := [heading for heading, count in Counter(columns.names).items() if count > 1]:
        raise InputError(f"{grid.where(top)}: more than one column is named {quoted(repeated)}.")
    if summaries := summary_rows(columns, [at for at in numeric if at < len(columns.header)]):
        is_case[np.flatnonzero(is_case)[list(summaries)]] = False
        columns = Columns(columns.body.without(summaries), columns.header, decimal)
    skipped = [grid.lines[at] for at in np.flatnonzero(~is_case).tolist() if at != top]
    return columns, _notes(columns.body, skipped)


def _head(grid: Grid) -> list[Row]:
    """Return the first rows, all of one width."""
    rows = [grid.row(at) for at in range(min(len(grid.records), HEAD_ROWS))]
    width = max(map(len, rows))
    limits.check(width, limits.COLUMNS, f"columns in {grid.name}", slack=20)
    return [row + [""] * (width - len(row)) for row in rows]


def _numeric_positions(head: list[Row]) -> list[int]:
    # The later rows say most, since titles and the header come first.
    sample = zip(*head[min(len(head), 40) // 2 :][:40], strict=True)
    return [at for at, cells in enumerate(sample) if sum(map(is_number, cells)) > sum(map(is_word, cells))]


def _interruptions(grid: Grid, top: int) -> list[int]:
    """Find the comments, and the header where it comes again in files that were joined."""
    header = grid.row(top)
    are_suspect = map(str.startswith, grid.records, repeat(("#", grid.records[top])))
    suspects = {at: grid.row(at) for at in compress(range(len(grid.records)), are_suspect)}
    comments = [at for at, row in suspects.items() if row[0].startswith("# ") and filled(row) < filled(header)]
    return comments + [at for at, row in suspects.items() if row == header]


def _columns(body: Grid, header: Row, decimal: str | None) -> Columns:
    if not body.records:
        raise InputError(f"{body.name} has a header but no rows.")
    limits.check_shape(len(body.records), filled(header), f"in {body.name}")
    limits.check(len(body.records) * len(header), limits.CELLS, f"cells in {body.name}", slack=2)
    return Columns(body, _fit_header(header, body), decimal)


def _notes(body: Grid, skipped: list[int]) -> list[str]:
    notes = list(body.notes)
    if skipped:
        notes.append(f"Lines that hold a title, units, a summary or a note were skipped: {listed(skipped, 10)}.")
    if any(map(TOTAL.fullmatch, body.row(-1))):
        notes.append(f"Line {body.lines[-1]} is labelled as a total, but was kept as a case.")
    return notes


def _header_and_first_row(grid: Grid, head: list[Row], numeric: list[int]) -> tuple[int, int]:
    top = _header(head, grid.lines, numeric)
    if _holds_values(head[top], below := head[top + 1 :], numeric):
        raise InputError(f"{grid.where(top)}: these are values, not a header. Add a row of column names.")
    has_units = bool(below) and _is_units(below[0], numeric)
    if below and not has_units and _heads_too(below[0], below[1:], numeric):
        lines = f"lines {grid.lines[top]} and {grid.lines[top + 1]}"
        raise InputError(f"{grid.name}: {lines} both look like a header. Keep one line above the first case.")
    return top, top + 1 + has_units


def _header(rows: list[Row], lines: Sequence[int], numeric: list[int]) -> int:
    widths = Counter(map(filled, rows))
    usual = max(widths, key=lambda width: (widths[width] * (width > 1 or len(widths) == 1), width))

    def is_wide(row: Row) -> bool:
        first = row[0].strip()
        if first.endswith(":") and filled(row) <= 2 and not all(cell.strip()[-1:] in ":" for cell in row):
            return False  # A note such as "Exported:, Monday".
        r_header = usual == 2 and filled(row) == 1 and not first and len(row) == 2
        return r_header or filled(row) >= max(min(usual, 2), usual // 2 + 1)

    def is_wordy(row: Row) -> bool:
        return any(is_word(row[at]) for at in numeric) and not any(is_number(row[at]) for at in numeric)

    wide = [position for position, row in enumerate(rows) if is_wide(row)]
    top = wide[0] if wide else 0
    for below in wide[1:]:
        # A header may leave its first cell empty, over the row names.
        is_short = filled(rows[top]) + (not rows[top][0].strip()) < filled(rows[below])
        apart = lines[below] > lines[below - 1] + 1 and not _recurring(rows[below], rows[below + 1 :])
        is_note = apart or is_short or rows[top][0].startswith("#")
        if is_note and is_wordy(rows[below]) and not _is_units(rows[below], numeric):
            top = below
        elif is_wordy(rows[top]) and not rows[below][0].startswith("#") and filled(rows[below]) >= usual:
            break
    return top


def _recurring(row: Row, below: list[Row]) -> int:
    """Count the words of this row that come again as values of their own column."""
    columns = zip(row, *(other for other in below if other != row), strict=True)
    return sum(is_word(cell) and fold(cell) in map(fold, cells) for cell, *cells in columns)


def _holds_values(row: Row, below: list[Row], numeric: list[int]) -> bool:
    if not numeric:
        return _recurring(row, below) >= 2  # One is common, as in a column `spam` of spam and ham.
    headings = {at: row[at].strip() for at in numeric if not is_blank(row[at])}
    if not headings or any(map(is_word, headings.values())):
        return False
    return not _numbers_name_columns(headings, row, below)


def _numbers_name_columns(headings: dict[int, str], row: Row, below: list[Row]) -> bool:
    """Rising whole numbers can name columns that hold other things: years, wavelengths, or pandas' positions."""
    numbers = [int(cell) for cell in headings.values() if cell.isdecimal()]
    are_years = all(map(YEAR.fullmatch, headings.values()))
    is_series = len(numbers) == len(headings) and numbers == sorted(set(numbers)) and (are_years or len(numbers) > 2)
    is_alike = any(all((YEAR if are_years else WHOLE).fullmatch(case[at]) for case in below) for at in headings)
    return is_series and not is_alike and (any(map(is_word, row)) or numbers == list(range(len(numbers))))


def _is_units(row: Row, numeric: list[int]) -> bool:
    """A dash stands for no unit. Beside several units, a column of text may have any word, such as "name"."""
    stated = [row[at].strip() for at in numeric if row[at].strip()]
    cells = stated if len(set(stated) - {"-"}) > 1 else [cell.strip() for cell in row if cell.strip()]
    return bool(stated) and all(map(UNIT.fullmatch, cells))


def _heads_too(row: Row, below: list[Row], numeric: list[int]) -> bool:
    """Whether a row has words of its own over every column of numbers or of a few labels, as a survey's questions."""
    levels = {
        at: {fold(case[at]) for case in below} for at in range(len(row)) if at not in numeric and is_word(row[at])
    }
    are_new = [fold(row[at]) not in seen for at, seen in levels.items() if 0 < 5 * len(seen) <= len(below)]
    return all(is_word(row[at]) for at in numeric) and len(numeric) + (len(are_new) if all(are_new) else 0) > 1


def _is_footnote(grid: Grid, position: int, cases: list[Row], numeric: list[int]) -> bool:
    """Words alone on a line are a note, unless they could be a case whose numbers are missing."""
    row = grid.row(position)
    at, text = next(((at, cell) for at, cell in enumerate(row) if cell.strip()), (0, ""))
    if filled(row) > 1 or len(grid.row(position // 2)) == 1 or not is_word(text):
        return False
    longest = max((len(cell.split()) for case in cases if filled(case) > 1 for cell in case[at : at + 1]), default=1)
    after_gap = grid.lines[position] > grid.lines[position - 1] + 1 + grid.records[position - 1].count("\n")
    return (
        after_gap or (at == 0 and at in numeric) or bool(re.search(r":|^\W+$", text)) or len(text.split()) > longest + 1
    )


def _fit_header(header: Row, body: Grid) -> Row:
    """Give the header a cell for each column of the rows."""
    if body.separator == " " and header[0] == "#" and filled(header) > filled(body.row(0)):
        header = header[1:]  # NumPy writes its header as a comment.
    width = len(header)
    separators = np.fromiter(map(str.count, body.records, repeat(body.separator)), int)
    suspects = np.flatnonzero(separators >= width).tolist()
    too_long = next((at for at in suspects if filled(body.row(at)[width:])), None)
    if too_long is None:
        return header
    if _has_row_names(body, width):
        return ["", *header]
    raise InputError(
        f"{body.where(too_long)}: {len(body.row(too_long))} cells under a header of {width}. "
        "Is there a separator inside a number, or inside text without quotation marks?"
    )


def _has_row_names(body: Grid, width: int) -> bool:
    """R's write.table gives its column of row names no heading at all. Among commas, a decimal comma looks the same."""
    if body.separator == ",":
        return False
    names = {row[0] for row in body.rows if len(row) == width + 1}
    are_numbers = names == {str(n + 1) for n in range(len(names))}
    return len(names) == len(body.rows) and (are_numbers or all(map(is_word, names)))


def filled(row: Row) -> int:
    return sum(1 for cell in row if cell.strip())
