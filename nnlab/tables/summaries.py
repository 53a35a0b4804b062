"""Rows that sum up other rows. Words such as "average" or "Max" can be data, so the arithmetic is checked too."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from typing import Any

import numpy as np

from nnlab.tables import numbers
from nnlab.tables.cells import is_number, is_word
from nnlab.tables.grid import SAMPLE_ROWS, Row, cells_at, column_at

TOTAL = re.compile(r"\s*(grand |sub-?)?(totals?|sum|summe|gesamt)\s*(\(.*\))?\s*:?\s*", re.IGNORECASE)
Statistic = Callable[[numbers.Values], Any]
SUM, EXTREMES = "totals?|sum|summe", ("min|minimum", "max|maximum", "n|count")
STATISTICS: dict[str, list[Statistic]] = {
    SUM: [np.sum],
    "mean|average|avg|mittelwert|durchschnitt|moyenne|media|promedio": [np.mean],
    "median": [np.median],
    "sd|std|stdev|deviation": [np.std, partial(np.std, ddof=1)],
    "var|variance": [np.var, partial(np.var, ddof=1)],
    "se|sem|error": [lambda values: values.std(ddof=1) / np.sqrt(len(values))],
    **dict(zip(EXTREMES, ([np.min], [np.max], [len]), strict=True)),
}
LONGEST_BLOCK = 8


def totals(rows: Sequence[Row], numeric: list[int]) -> set[int]:
    """Return the rows labelled as a total or subtotal. A "Total" that comes again and again is a category."""
    # The label stands in a text column, or else in the first.
    places = [at for at in range(max(map(len, rows[:SAMPLE_ROWS]))) if at == 0 or at not in numeric] if numeric else []
    found = set()
    for at in places:
        cells = column_at(rows, at)
        for label in filter(TOTAL.fullmatch, set(cells)):
            if cells.count(label) == 1 or "sub" in label.lower():
                found |= {position for position, cell in enumerate(cells) if cell == label}
    return found


def data_before_statistics(rows: Sequence[Row], numeric: list[int]) -> int:
    """Return how many rows are left without a closing block of sums, means and the like."""

    @cache
    def column(at: int) -> numbers.Values:
        cells = column_at(rows, at)
        return numbers.leniently(cells, max(numbers.proven_marks([*cells[:SAMPLE_ROWS], cells[-1]]), default="."))

    def states(position: int, end: int, kinds: Iterable[str]) -> bool:
        """Whether each number in this row is such a statistic of the rows before `end`, as far as it is rounded."""
        cells = dict(zip(numeric, cells_at(rows[position], numeric), strict=True))
        given = [at for at in numeric if is_number(cells[at])]
        for at in given:
            values = column(at)[:end]
            values = values[~np.isnan(values)]
            known = [statistic(values) for kind in kinds for statistic in STATISTICS[kind] if len(values) > 1]
            if not np.isclose(known, column(at)[position], rtol=1e-9, atol=numbers.rounding(cells[at])).any():
                return False
        return bool(given)

    def named(position: int, end: int) -> list[str]:
        """Return the statistics that this row names, in words that no earlier row has."""
        words = [cell for cell in rows[position] if is_word(cell)]
        matches = [(kind, word) for kind in STATISTICS for word in words if re.search(rf"(?i)\b({kind})\b", word)]
        return [kind for kind, word in matches if not any(word in row for row in rows[: min(end, SAMPLE_ROWS)])]

    def is_bare_sum(end: int) -> bool:
        # 0, 1, 2, 3 ends in its own sum too, but a real one dwarfs its rows.
        sizes = (np.nan_to_num(np.abs(column(at))) for at in numeric)
        return states(end, end, [SUM]) and any(size[end] > 2 * size[:end].max() for size in sizes)

    for end in range(max(len(rows) - LONGEST_BLOCK, 2), len(rows)):
        kinds = [named(position, end) for position in range(end, len(rows))]
        # One Max may be a name, with the highest score by chance.
        is_named = kinds[0] and (len(kinds) > 1 or kinds[0][0] not in EXTREMES) and all(kinds)
        if (is_named or is_bare_sum(end)) and all(
            states(end + n, end, own or STATISTICS) for n, own in enumerate(kinds)
        ):
            return end
    return len(rows)
