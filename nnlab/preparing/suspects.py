"""Guesses about numbers that are no measurements: codes for a gap, and slips."""

import numpy as np

from nnlab.models.examples import Array

NINES = [10.0**digits - 1 for digits in range(2, 10)] + [999.9, 999.99, 9999.9]
MISSING_CODES = [*NINES, *(-code for code in NINES), -9, -99.9, -99.99]
# A wild value lies this many ranges beyond the rest of its column. Lognormal tails stay well inside that.
WILD = 20
FEW_VALUES = 10


def beyond(numbers: Array, low: float, high: float, ranges: float | Array) -> Array:
    margin = ranges * (high - low)
    return (numbers < low - margin) | (numbers > high + margin)


def missing_codes(numbers: Array) -> Array:
    """Mark codes such as -999 that repeat, and lie beyond the rest of the column by more than their range."""
    is_code = np.isin(numbers, MISSING_CODES)
    rest = numbers[~is_code & ~np.isnan(numbers)]
    if not len(rest) or rest.min() == rest.max():
        return np.zeros(len(numbers), bool)
    codes, counts = np.unique(numbers[is_code & beyond(numbers, rest.min(), rest.max(), 1)], return_counts=True)
    return np.isin(numbers, codes[counts > 1])


def wild_cells(columns: list[Array]) -> Array:
    """Mark slips in (columns, rows). A case that is truly large also stands out, within reason, in another column."""
    wild = np.array([_far(numbers, WILD) for numbers in columns], bool)
    if wild.any():
        wild &= ~np.any(np.array([_far(numbers, 1) for numbers in columns]) & ~wild, axis=0)
    return wild


def _far(numbers: Array, ranges: float) -> Array:
    """Mark the few cells that a gap of so many times the others' range parts from them."""
    values = np.unique(numbers[~np.isnan(numbers)])
    if len(values) <= FEW_VALUES:
        return np.zeros(len(numbers), bool)
    few = max(len(values) // 20, 2)

    def last_tame(rising: Array) -> float:
        ends = rising[-few - 1 :]
        breaks = np.flatnonzero(np.diff(ends) > ranges * (ends[:-1] - rising[few]))
        return float(ends[breaks[0] if len(breaks) else -1])

    far = beyond(numbers, -last_tame(-values[::-1]), last_tame(values), ranges)
    return far if far.sum() <= max(len(numbers) // 20, 2) else np.zeros_like(far)
