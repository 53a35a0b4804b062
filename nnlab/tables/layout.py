"""Finding the table in a grid: its header, its rows, and the titles and notes around them."""

from collections import Counter
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

from nnlab import limits
from nnlab.errors import InputError, quoted
from nnlab.tables import summaries
from nnlab.tables.cells import is_number, is_word
from nnlab.tables.grid import SAMPLE_ROWS, Grid, Row, column_at, filled, read_grid
from nnlab.tables.header import fit_header, header_and_first_row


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
    top, first = header_and_first_row(grid, numeric, path.name)
    header = grid.rows[top]
    kept = _data_rows(grid, header, first, numeric)
    rows, lines = [grid.rows[row] for row in kept], [grid.lines[row] for row in kept]
    if not rows:
        raise InputError(f"{path.name} has a header but no rows.")
    header = fit_header(header, rows, lines, path.name, grid.separator)
    limits.check_shape(len(rows), filled(header), f"in {path.name}")
    limits.check(len(rows) * len(header), 2 * limits.CELLS, f"cells in {path.name}")
    pairs = zip(header, zip_longest(*rows, [""] * len(header), fillvalue=""), strict=False)
    used = [(name, cells[:-1]) for name, cells in pairs if name.strip() or any(map(str.strip, cells))]

    notes = [grid.note] if grid.note else []
    if len(kept) + 1 < len(grid.rows):
        skipped = [str(grid.lines[row]) for row in sorted(set(range(len(grid.rows))) - {top, *kept})]
        listed = ", ".join(skipped[:10]) + ", …" * (len(skipped) > 10)
        notes.append(f"Lines that hold a title, units, a summary or a note were skipped: {listed}.")
    result = Sheet(path.name, [name for name, _ in used], [cells for _, cells in used], lines, grid.separator, notes)
    if repeated := [name for name, count in Counter(result.names).items() if count > 1]:
        raise InputError(f"{path.name}, line {grid.lines[top]}: more than one column is named {quoted(repeated)}.")
    return result


def _numeric_columns(rows: list[Row]) -> list[int]:
    # The later rows say most, since titles and the header come first.
    sample = rows[:SAMPLE_ROWS][min(len(rows), 40) // 2 :][:40]
    columns = zip_longest(*sample, fillvalue="")
    return [at for at, cells in enumerate(columns) if sum(map(is_number, cells)) > sum(map(is_word, cells))]


def _data_rows(grid: Grid, header: Row, first: int, numeric: list[int]) -> list[int]:
    last = len(grid.rows)
    while last > first + 1 and _is_footnote(grid, first, last - 1, numeric):
        last -= 1
    kept = [row for row in range(first, last) if not _is_aside(grid.rows[row], header)]
    if len(kept) > 1 and (totals := summaries.totals([grid.rows[row] for row in kept], numeric)):
        kept = [row for position, row in enumerate(kept) if position not in totals]
    return kept[: summaries.data_before_statistics([grid.rows[row] for row in kept], numeric)]


def _is_footnote(grid: Grid, first: int, position: int, numeric: list[int]) -> bool:
    """Words alone on a line are a note, unless they could be a case whose numbers are missing."""
    row = grid.rows[position]
    at, text = next((at, cell) for at, cell in enumerate(row) if cell.strip())
    if filled(row) > 1 or len(grid.rows[position // 2]) == 1 or not is_word(text):
        return False
    above = [other for other in grid.rows[first : min(position, first + SAMPLE_ROWS)] if filled(other) > 1]
    longest = max((len(cell.split()) for cell in column_at(above, at)), default=1)
    after_gap = grid.lines[position] > grid.lines[position - 1] + 1
    return after_gap or (at == 0 and at in numeric) or ":" in text or len(text.split()) > longest + 1


def _is_aside(row: Row, header: Row) -> bool:
    """A comment line, or the header again where files were joined."""
    return row == header or (row[0].startswith("# ") and filled(row) < filled(header))
