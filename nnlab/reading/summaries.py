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
SUM, EXTREMES = "totals?|sum|summe", ("min|minimum", "max|maximum", "n|count")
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
    body, texts, rows = columns.body, columns.text.values(), np.arange(len(columns.body.records))
    numeric = sorted(numeric, key=lambda at: at in columns.text)  # Plain columns cost nothing to look at.
    column = cache(lambda at: columns.numbers(at, lenient=True)[0])

    def states(row: int, of: Any, kinds: Iterable[str], enough: Callable[[Iterable[bool]], bool] = all) -> bool:
        """Whether the numbers in a row are such statistics of the rows `of`, as far as they are rounded."""

        def holds(at: int, cell: str) -> bool:
            values = column(at)[of]
            values = values[~np.isnan(values)]
            known = [rule(values) for kind in kinds for rule in STATISTICS[kind] if len(values) > (kind != SUM)]
            decimals = re.search(r"[.,](\d+)\D*$", cell)
            rounding = 0.5 * 0.1 ** ((len(decimals[1]) if decimals else 0) + 2 * ("%" in cell))
            slack = np.sqrt(len(values)) if enough is any else 1  # The rows of an evident total may be rounded too.
            return bool(np.isclose(known, column(at)[row], rtol=1e-9, atol=rounding * slack).any())

        given = [(at, cell) for at, cell in enumerate(body.row(row)) if at in numeric and is_number(cell)]
        return bool(given) and enough(holds(at, cell) for at, cell in given)

    def dwarfs(row: int, of: Any) -> bool:
        # 0, 1, 2, 3 ends in its own sum too, but a real one is far larger than its rows.
        return any(abs(column(at)[row]) > 2 * np.nanmax(abs(column(at)[of]), initial=0) for at in numeric)

    def named(row: int, end: int) -> list[str]:
        """Return the statistics that a row names, in words that no row before `end` has."""
        words = [cells[row] for cells in texts if is_word(cells[row]) and cells.index(cells[row]) >= end]
        return [kind for kind in STATISTICS if any(re.search(rf"(?i)\b({kind})\b", word) for word in words)]

    labelled, found = set(), set()
    for cells in texts:
        # A "Total" that comes again and again is a category.
        labels = filter(TOTAL.fullmatch, set(cells))
        if totals := {label for label in labels if "sub" in label.lower() or cells.count(label) == 1}:
            labelled |= {row for row, cell in enumerate(cells) if cell in totals}
    cases, ends = np.delete(rows, list(labelled)), (min(labelled, default=0), max(labelled, default=0))
    for before, row in pairwise([-1, *sorted(labelled)]):
        parts = [rows[before + 1 : row], cases] if row in ends else [rows[before + 1 : row]]
        # Beside its sums, a total may give a rate or a mean.
        if any(states(row, of, [SUM], any if dwarfs(row, of) else all) for of in parts):
            found.add(row)
    rows = np.delete(rows, list(found))
    for end in range(max(len(rows) - LONGEST_BLOCK, 2), len(rows)):
        block, cases = rows[end:].tolist(), rows[:end]
        kinds = [named(row, block[0]) for row in block]
        # One Max may be a name, with the highest score by chance.
        is_named = all(kinds) and (len(kinds) > 1 or kinds[0][0] not in EXTREMES)
        if (is_named or (states(block[0], cases, [SUM]) and dwarfs(block[0], cases))) and all(
            states(row, cases, own or STATISTICS) for row, own in zip(block, kinds, strict=True)
        ):
            return found | set(block)
    return found
