"""Finding the table in a grid: its header, its rows, and the titles and notes around them."""

import re
from collections import Counter
from itertools import zip_longest

import numpy as np

from nnlab import limits
from nnlab.errors import InputError, quoted
from nnlab.names import fold
from nnlab.tables.cells import UNITS, is_blank, is_number, is_word
from nnlab.tables.columns import Columns
from nnlab.tables.grid import HEAD_ROWS, Grid, Row, listed
from nnlab.tables.summaries import summary_rows

UNIT = re.compile(
    rf"[(\[].*[)\]]|units?|(in )?({UNITS}|(?-i:[kMmµ]?(V|A|W|J|N|K|Hz|Pa|mol|Ω))|ppm|\w+/\w+)", re.IGNORECASE
)
YEAR, WHOLE = re.compile(r"\s*(19|20)\d\d\s*"), re.compile(r"\s*\d*\s*")


def find_table(grid: Grid, decimal: str | None = None) -> tuple[Columns, list[str]]:
    """Return the table's columns, and notes on what was skipped."""
    name, records = grid.name, grid.records
    if not records:
        raise InputError(f"{name} is empty.")
    head = grid[:HEAD_ROWS]
    limits.check(max(map(len, head.rows)), limits.COLUMNS, f"columns in {name}", slack=20)
    # The later rows say most, since titles and the header come first.
    sample = zip_longest(*head.rows[min(len(records), 40) // 2 :][:40], fillvalue="")
    numeric = [at for at, cells in enumerate(sample) if sum(map(is_number, cells)) > sum(map(is_word, cells))]
    top, first = _header_and_first_row(head, numeric) if len(records) > 1 else (0, 1)
    header, end = head.rows[top], len(records)
    while end > first + 1 and _is_footnote(grid, end - 1, head.rows[first:end], numeric):
        end -= 1
    # Comments are left out, and the header where it comes again in files that were joined.
    is_case = np.repeat([False, True, False], [first, end - first, len(records) - end])
    for at in [at for at, text in enumerate(records) if text[0] == "#" or text == records[top]]:
        row = grid.row(at)
        is_case[at] &= row != header and not (row[0].startswith("# ") and filled(row) < filled(header))
    body = grid.only(is_case.tolist())
    if not body.records:
        raise InputError(f"{name} has a header but no rows.")
    limits.check_shape(len(body.records), filled(header), f"in {name}")
    limits.check(len(body.records) * len(header), limits.CELLS, f"cells in {name}", slack=2)
    columns = Columns(body, _fit_header(header, body), decimal)
    if repeated := [heading for heading, count in Counter(columns.names).items() if count > 1]:
        raise InputError(f"{grid.where(top)}: more than one column is named {quoted(repeated)}.")
    if summaries := summary_rows(columns, [at for at in numeric if at < len(columns.header)]):
        is_case[np.flatnonzero(is_case)[list(summaries)]] = False
        columns = Columns(grid.only(is_case.tolist()), columns.header, decimal)
    skipped = [grid.lines[at] for at in np.flatnonzero(~is_case).tolist() if at != top]
    note = f"Lines that hold a title, units, a summary or a note were skipped: {listed(skipped)}."
    return columns, [*grid.notes, note] if skipped else list(grid.notes)


def _header_and_first_row(head: Grid, numeric: list[int]) -> tuple[int, int]:
    top = _header(head, numeric)
    header, below = head.rows[top], head.rows[top + 1 :]
    if _holds_values(header, below, numeric):
        raise InputError(f"{head.where(top)}: these are values, not a header. Add a row of column names.")
    if below and _is_units(below[0], numeric):
        return top, top + 2
    if below and _heads_too(below[0], below[1:], numeric):
        lines = f"lines {head.lines[top]} and {head.lines[top + 1]}"
        raise InputError(f"{head.name}: {lines} both look like a header. Keep one line above the first case.")
    return top, top + 1


def _header(grid: Grid, numeric: list[int]) -> int:
    rows = grid.rows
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


def _recurring(row: Row, below: list[Row]) -> int:
    """Count the words of this row that come again as values of their own column."""
    others = [other for other in below if other != row]
    return sum(is_word(cell) and fold(cell) in map(fold, column_at(others, at)) for at, cell in enumerate(row))


def _holds_values(row: Row, below: list[Row], numeric: list[int]) -> bool:
    if not numeric:
        return _recurring(row, below) >= 2  # One is common, as in a column `spam` of spam and ham.
    headings = {at: cell.strip() for at, cell in enumerate(row) if at in numeric and not is_blank(cell)}
    if not headings or any(map(is_word, headings.values())):
        return False
    # Rising whole numbers can name columns that hold other things: years, wavelengths, or pandas' positions.
    numbers = [int(cell) for cell in headings.values() if cell.isdecimal()]
    are_years = all(map(YEAR.fullmatch, headings.values()))
    is_series = len(numbers) == len(headings) and numbers == sorted(set(numbers)) and (are_years or len(numbers) > 2)
    if not is_series or not (any(map(is_word, row)) or numbers == list(range(len(numbers)))):
        return True
    cells = [column_at(below, at) for at in headings]
    return any(all(map((YEAR if are_years else WHOLE).fullmatch, column)) for column in cells)


def _is_units(row: Row, numeric: list[int]) -> bool:
    """Over a column of text there may be any word, such as "name"."""
    cells = [cell.strip() for cell in cells_at(row, numeric) if not is_blank(cell)]
    return bool(cells) and all(map(UNIT.fullmatch, cells))


def _heads_too(row: Row, below: list[Row], numeric: list[int]) -> bool:
    """Whether a row has words of its own over every column of numbers or of a few labels, as a survey's questions."""
    columns = {at: column_at(below, at) for at in range(len(row)) if at not in numeric}
    labels = [at for at, cells in columns.items() if 0 < 5 * len(set(cells)) <= len(cells) and row[at].strip()]
    are_new = all(fold(row[at]) not in map(fold, columns[at]) for at in labels)
    return all(map(is_word, cells_at(row, numeric + labels))) and len(numeric) + (len(labels) if are_new else 0) > 1


def _is_footnote(grid: Grid, position: int, cases: list[Row], numeric: list[int]) -> bool:
    """Words alone on a line are a note, unless they could be a case whose numbers are missing."""
    row = grid.row(position)
    at, text = next(((at, cell) for at, cell in enumerate(row) if cell.strip()), (0, ""))
    if filled(row) > 1 or len(grid.row(position // 2)) == 1 or not is_word(text):
        return False
    above = column_at([case for case in cases if filled(case) > 1], at)
    longest = max((len(cell.split()) for cell in above), default=1)
    after_gap = grid.lines[position] > grid.lines[position - 1] + 1 + grid.records[position - 1].count("\n")
    return after_gap or (at == 0 and at in numeric) or ":" in text or len(text.split()) > longest + 1


def _fit_header(header: Row, body: Grid) -> Row:
    """Give the header a cell for each column of the rows."""
    if body.separator == " " and header[0] == "#" and filled(header) > filled(body.row(0)):
        header = header[1:]  # NumPy writes its header as a comment.
    width, separator = len(header), body.separator
    suspects = (at for at, record in enumerate(body.records) if record.count(separator) >= width)
    too_long = next((at for at in suspects if filled(body.row(at)[width:])), None)
    if too_long is None:
        return header
    # R's write.table gives its column of row names no heading at all. Among commas, a decimal comma looks the same.
    if separator != "," and all(len(row) == width + 1 for row in body.rows):
        firsts = [row[0].strip() for row in body.rows]
        are_names = all(map(is_word, firsts)) and len(set(firsts)) == len(firsts)
        if are_names or firsts == [str(n + 1) for n in range(len(firsts))]:
            return ["", *header]
    raise InputError(
        f"{body.where(too_long)}: {len(body.row(too_long))} cells under a header of {width}. "
        "Is there a separator inside a number, or inside text without quotation marks?"
    )


def filled(row: Row) -> int:
    return sum(1 for cell in row if cell.strip())


def cells_at(row: Row, positions: list[int]) -> list[str]:
    return [row[at] if at < len(row) else "" for at in positions]


def column_at(rows: list[Row], at: int) -> list[str]:
    return [row[at] if at < len(row) else "" for row in rows]
