"""Finding the table in a grid: its header, its rows, and the titles and notes around them."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

from nnlab import limits
from nnlab.errors import InputError, quoted
from nnlab.tables.cells import UNITS, is_blank, is_number, is_word
from nnlab.tables.grid import Grid, Row, read_grid

SAMPLE_ROWS = 200
UNIT = re.compile(rf"[(\[].*[)\]]|units?|{UNITS}|\w+/\w+", re.IGNORECASE)
TOTAL = re.compile(r"(grand |sub)?(totals?|sum|summe|mean|average|gesamt)\s*:?", re.IGNORECASE)


@dataclass(frozen=True)
class Sheet:
    """A table whose cells are still the text that the file holds."""

    name: str
    header: list[str]  # As typed: possibly blank.
    columns: list[tuple[str, ...]]
    lines: list[int]
    separator: str | None
    notes: list[str]

    @property
    def names(self) -> list[str]:
        return [" ".join(name.split()) or f"Unnamed: {position}" for position, name in enumerate(self.header)]


def read_sheet(path: Path, sheet: str | None = None) -> Sheet:
    grid = read_grid(path, sheet)
    if len(grid.rows) < 2:
        raise InputError(f"{path.name} is empty." if not grid.rows else f"{path.name} has a header but no rows.")
    limits.check(max(map(len, grid.rows[:SAMPLE_ROWS])), 20 * limits.COLUMNS, f"columns in {path.name}")
    numeric = _numeric_columns(grid.rows)
    top, first = _header_and_first_row(grid, numeric, path.name)
    header = grid.rows[top]
    last = len(grid.rows)
    while last > first + 1 and _is_footer(grid, last - 1, numeric):
        last -= 1
    kept = [row for row in range(first, last) if not _is_aside(grid.rows[row], header)]
    rows, lines = [grid.rows[row] for row in kept], [grid.lines[row] for row in kept]
    if not rows:
        raise InputError(f"{path.name} has a header but no rows.")
    header = _fit_header(header, rows, lines, path.name, grid.separator)
    limits.check_shape(len(rows), _filled(header), f"in {path.name}")
    limits.check(len(rows) * len(header), 2 * limits.CELLS, f"cells in {path.name}")
    pairs = zip(header, zip_longest(*rows, [""] * len(header), fillvalue=""), strict=False)
    used = [(name, cells[:-1]) for name, cells in pairs if name.strip() or any(map(str.strip, cells))]

    notes = [grid.note] if grid.note else []
    if len(kept) + 1 < len(grid.rows):
        skipped = [str(grid.lines[row]) for row in sorted(set(range(len(grid.rows))) - {top, *kept})]
        listed = ", ".join(skipped[:10]) + ", …" * (len(skipped) > 10)
        notes.append(f"Lines that hold a title, units, a total or a note were skipped: {listed}.")
    result = Sheet(path.name, [name for name, _ in used], [cells for _, cells in used], lines, grid.separator, notes)
    if repeated := [name for name, count in Counter(result.names).items() if count > 1]:
        raise InputError(f"{path.name}, line {grid.lines[top]}: more than one column is named {quoted(repeated)}.")
    return result


def _filled(row: Row) -> int:
    return sum(1 for cell in row if cell.strip())


def _numeric_columns(rows: list[Row]) -> list[int]:
    # The later rows say most, since titles and the header come first.
    sample = rows[:SAMPLE_ROWS][min(len(rows), 40) // 2 :][:40]
    columns = zip_longest(*sample, fillvalue="")
    return [at for at, cells in enumerate(columns) if sum(map(is_number, cells)) > sum(map(is_word, cells))]


def _at(row: Row, positions: list[int]) -> list[str]:
    return [row[position] if position < len(row) else "" for position in positions]


def _header_and_first_row(grid: Grid, numeric: list[int], name: str) -> tuple[int, int]:
    rows = grid.rows[:SAMPLE_ROWS]
    widths = Counter(map(_filled, rows))
    usual = max(widths, key=lambda width: (widths[width] * (width > 1 or len(widths) == 1), width))

    def is_wide(row: Row) -> bool:
        first = row[0].strip()
        if first.endswith(":") and _filled(row) <= 2 and not all(cell.strip()[-1:] in ":" for cell in row):
            return False  # A note such as "Exported:, Monday".
        r_header = usual == 2 and _filled(row) == 1 and not first and len(row) == 2
        return r_header or _filled(row) >= max(min(usual, 2), usual // 2 + 1)

    def is_wordy(row: Row) -> bool:
        cells = _at(row, numeric)
        return sum(map(is_word, cells)) > 0 and not any(map(is_number, cells))

    wide = [position for position, row in enumerate(rows) if is_wide(row)]
    top = wide[0] if wide else 0
    for below in wide[1:]:
        apart = grid.lines[below] > grid.lines[below - 1] + 1
        is_note = apart or rows[top][0].startswith("#") or _filled(rows[top]) < _filled(rows[below]) - 1
        if is_note and is_wordy(rows[below]) and not _is_units(rows[below], numeric):
            top = below
        elif is_wordy(rows[top]) and not rows[below][0].startswith("#"):
            break

    headings = _at(rows[top], numeric)
    years = all(re.fullmatch(r"(19|20)\d\d", cell.strip()) for cell in headings) and any(map(is_word, rows[top]))
    if numeric and not any(map(is_word, headings)) and any(map(is_number, headings)) and not years:
        raise InputError(f"{name}, line {grid.lines[top]}: these are values, not a header. Add a row of column names.")
    first = top + 1
    if first < len(rows) and _is_units(rows[first], numeric):
        first += 1
    elif first < len(rows) and len(numeric) > 1 and sum(map(is_word, _at(rows[first], numeric))) == len(numeric):
        raise InputError(f"{name}: lines {grid.lines[top]} and {grid.lines[first]} both look like a header. Keep one.")
    return top, first


def _is_units(row: Row, numeric: list[int]) -> bool:
    cells = [cell.strip() for cell in row if not is_blank(cell)]
    return any(map(is_word, _at(row, numeric))) and all(UNIT.fullmatch(cell) for cell in cells)


def _is_footer(grid: Grid, position: int, numeric: list[int]) -> bool:
    row = grid.rows[position]
    lead = next(cell.strip() for cell in row if cell.strip())
    if TOTAL.fullmatch(lead) and numeric:
        return not any(lead in other for other in grid.rows[: position - 1][:SAMPLE_ROWS])
    # One word alone may be a row with its numbers missing; a sentence, or words after a gap, is a note.
    after_gap = grid.lines[position] > grid.lines[position - 1] + 1
    alone = _filled(row) == 1 and len(grid.rows[position // 2]) > 1
    return alone and is_word(lead) and (" " in lead or after_gap or (0 in numeric and row[0].strip() == lead))


def _is_aside(row: Row, header: Row) -> bool:
    """A comment line, or the header again where files were joined."""
    return row == header or (row[0].startswith("# ") and _filled(row) < _filled(header))


def _fit_header(header: Row, rows: list[Row], lines: list[int], name: str, separator: str | None) -> Row:
    too_long = [at for at, row in enumerate(rows) if len(row) > len(header) and _filled(row[len(header) :])]
    if not too_long:
        return header
    # R's write.table gives its column of row names no heading at all. Among commas, a decimal comma looks the same.
    if separator != "," and len(too_long) == len(rows) and max(map(len, rows)) == len(header) + 1:
        firsts = [row[0].strip() for row in rows]
        if firsts == [str(n + 1) for n in range(len(rows))] or (
            all(map(is_word, firsts)) and len(set(firsts)) == len(rows)
        ):
            return ("", *header)
    raise InputError(
        f"{name}, line {lines[too_long[0]]}: {len(rows[too_long[0]])} cells under a header of {len(header)}. "
        "Is there a separator inside a number, or inside text without quotation marks?"
    )
