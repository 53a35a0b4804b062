"""Rows that sum up other rows. Total is a company and Max a name, so a row goes only if its arithmetic holds."""

import re
from collections.abc import Callable, Iterable
from functools import cache, partial
from itertools import pairwise
from typing import Any

import numpy as np

from nnlab.reading.cells import is_number, is_word
from nnlab.reading.columns import Columns

TOTAL = re.compile(r"\s*(grand |sub-?)?(totals?|sum|summe|gesamt)\s*(\(.*\))?\s*:?\s*", re.IGNORECASE)
SUM = "totals?|sum|summe"
EXTREMES = ("min|minimum", "max|maximum", "n|count")
STATISTICS: dict[str, list[Callable[[Any], Any]]] = {
    SUM: [np.sum],
    "mean|average|avg|mittelwert|durchschnitt|moyenne|media|promedio": [np.mean],
    "median": [np.median],
    "sd|std|stdev|deviation": [np.std, partial(np.std, ddof=1)],
    "var|variance": [np.var, partial(np.var, ddof=1)],
    "se|sem|error": [lambda values: values.std(ddof=1) / np.sqrt(len(values))],
    **dict(zip(EXTREMES, ([np.min], [np.max], [len]), strict=True)),
}
LONGEST_BLOCK = 8


@np.errstate(all="ignore")
def summary_rows(columns: Columns, numeric: list[int]) -> set[int]:
    """Return the totals and subtotals, and a closing block of sums, means and the like."""
    search = _Search(columns, numeric)
    totals = search.labelled_totals()
    return totals | search.closing_block(np.delete(search.rows, list(totals)))


class _Search:
    def __init__(self, columns: Columns, numeric: list[int]) -> None:
        self.body = columns.body
        self.texts = columns.text.values()
        self.rows = np.arange(len(columns.body.records))
        self.numeric = sorted(numeric, key=lambda at: at in columns.text)  # Plain columns cost nothing to look at.
        self.column = cache(lambda at: columns.numbers(at, lenient=True)[0])

    def labelled_totals(self) -> set[int]:
        """Return the rows that are called a total, and add up the rows since the last one, or all."""
        labelled = sorted(set().union(*map(_called_total, self.texts)))
        cases = np.delete(self.rows, labelled)
        found = set()
        for before, row in pairwise([-1, *labelled]):
            parts = [self.rows[before + 1 : row]]
            if row in (labelled[0], labelled[-1]):
                parts.append(cases)
            # Beside its sums, a total may give a rate or a mean.
            if any(self.states(row, of, [SUM], any if self.dwarfs(row, of) else all) for of in parts):
                found.add(row)
        return found

    def closing_block(self, rows: Any) -> set[int]:
        """Return the last rows, if each states a statistic of all the rows before them."""
        for end in range(max(len(rows) - LONGEST_BLOCK, 2), len(rows)):
            block = rows[end:].tolist()
            cases = rows[:end]
            kinds = [self.named(row, block[0]) for row in block]
            # One Max may be a name, with the highest score by chance.
            is_named = all(kinds) and (len(kinds) > 1 or kinds[0][0] not in EXTREMES)
            if not is_named and not (self.states(block[0], cases, [SUM]) and self.dwarfs(block[0], cases)):
                continue
            if all(self.states(row, cases, own or STATISTICS) for row, own in zip(block, kinds, strict=True)):
                return set(block)
        return set()

    def states(self, row: int, of: Any, kinds: Iterable[str], enough: Callable[[Iterable[bool]], bool] = all) -> bool:
        """Whether the numbers in a row are such statistics of the rows `of`, as far as they are rounded."""

        def holds(at: int, cell: str) -> bool:
            values = self.column(at)[of]
            values = values[~np.isnan(values)]
            known = [rule(values) for kind in kinds for rule in STATISTICS[kind] if len(values) > (kind != SUM)]
            decimals = re.search(r"[.,](\d+)\D*$", cell)
            rounding = 0.5 * 0.1 ** ((len(decimals[1]) if decimals else 0) + 2 * ("%" in cell))
            slack = np.sqrt(len(values)) if enough is any else 1  # The rows of an evident total may be rounded too.
            return bool(np.isclose(known, self.column(at)[row], rtol=1e-9, atol=rounding * slack).any())

        given = [(at, cell) for at, cell in enumerate(self.body.row(row)) if at in self.numeric and is_number(cell)]
        return bool(given) and enough(holds(at, cell) for at, cell in given)

    def dwarfs(self, row: int, of: Any) -> bool:
        """0, 1, 2, 3 ends in its own sum too, but a real one is far larger than its rows."""
        columns = map(self.column, self.numeric)
        return any(abs(values[row]) > 2 * np.nanmax(abs(values[of]), initial=0) for values in columns)

    def named(self, row: int, end: int) -> list[str]:
        """Return the statistics that a row names, in words that no row before `end` has."""
        words = [cells[row] for cells in self.texts if is_word(cells[row]) and cells.index(cells[row]) >= end]
        return [kind for kind in STATISTICS if any(re.search(rf"(?i)\b({kind})\b", word) for word in words)]


def _called_total(cells: list[str]) -> set[int]:
    """A "Total" that comes again and again is a category."""
    labels = filter(TOTAL.fullmatch, set(cells))
    totals = {label for label in labels if "sub" in label.lower() or cells.count(label) == 1}
    return {row for row, cell in enumerate(cells) if cell in totals} if totals else set()
