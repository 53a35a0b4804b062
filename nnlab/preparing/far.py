"""What one column shows of its far values, whatever the other columns hold."""

import numpy as np

from nnlab.models.examples import Array

NINES = [10.0**digits - 1 for digits in range(2, 10)] + [999.9, 999.99, 9999.9]
NEGATIVE_CODES = [*(-code for code in NINES), -9.0, -99.9, -99.99]
MISSING_CODES = [*NINES, *NEGATIVE_CODES]
# A wild value lies this many ranges beyond the rest of its column.
WILD = 20
FEW_VALUES = 10


def beyond(numbers: Array, low: float, high: float, ranges: float) -> Array:
    margin = ranges * (high - low)
    return (numbers < low - margin) | (numbers > high + margin)


def _are_among(numbers: Array, codes: list[float]) -> Array:
    """Each code costs a pass over the column, and few columns reach any."""
    low = np.nanmin(numbers, initial=np.inf)
    high = np.nanmax(numbers, initial=-np.inf)
    return np.isin(numbers, [code for code in codes if low <= code <= high])


def sure_codes(numbers: Array) -> Array:
    """Mark codes such as -999 in a column that is otherwise never negative, if they repeat or lie far out."""
    is_code = _are_among(numbers, NEGATIVE_CODES)
    rest = numbers[~is_code & ~np.isnan(numbers)]
    if not is_code.any() or not len(rest) or rest.min() < 0 or rest.min() == rest.max():
        return np.zeros(len(numbers), bool)
    return is_code & (_repeats(numbers, is_code) | beyond(numbers, rest.min(), rest.max(), 1))


def likely_codes(numbers: Array) -> Array:
    """Mark codes that repeat, and lie beyond the rest of the column by more than their range and half their size."""
    is_code = _are_among(numbers, MISSING_CODES)
    rest = numbers[~is_code & ~np.isnan(numbers)]
    if not is_code.any() or not len(rest) or rest.min() == rest.max():
        return np.zeros(len(numbers), bool)
    is_far = beyond(numbers, rest.min(), rest.max(), 1) & (np.abs(numbers) > 1.5 * np.abs(rest).max())
    return _repeats(numbers, is_code & is_far)


def possible_codes(numbers: Array) -> Array:
    """Mark codes that repeat, and lie beyond the rest of the column at all, as 99 does among ages up to 70."""
    is_code = _are_among(numbers, MISSING_CODES)
    rest = numbers[~is_code & ~np.isnan(numbers)]
    return _repeats(numbers, is_code & beyond(numbers, rest.min(), rest.max(), 0)) if len(rest) else is_code & False


def _repeats(numbers: Array, marked: Array) -> Array:
    values, counts = np.unique(numbers[marked], return_counts=True)
    return np.isin(numbers, values[counts > 1])


def end_in_nine(numbers: Array) -> bool:
    """Whether most values end in 9, as prices do. Among those, 99 is one more."""
    values = np.unique(numbers[~np.isnan(numbers)])
    nines = np.count_nonzero((values % 10 == 9) | np.isclose(values % 1, 0.99) | np.isclose(values % 10, 9.9))
    return bool(nines >= 2 and 2 * nines > len(values))


def is_one_of_few(rest: Array, value: float, cells: int) -> bool:
    """Whether a value is about as common as the column's few others and not far from them, like the dearest plan."""
    values, counts = np.unique(rest[~np.isnan(rest)], return_counts=True)
    is_near = not beyond(np.array(value), values[0], values[-1], 5)
    return bool(len(values) <= FEW_VALUES and is_near and 3 * cells >= counts.mean())


def few_of(cells: int) -> int:
    return max(cells // 20, 3)


def far_and_wild(numbers: Array) -> tuple[Array, Array]:
    """Mark the far cells, and the wild ones. Each result has a row for the high side and one for the low."""
    values, counts = np.unique(numbers[~np.isnan(numbers)], return_counts=True)

    def beyond_gap(ranges: float, most: int) -> Array:
        high = _last_before_gap(values, counts, ranges, most)
        low = -_last_before_gap(-values[::-1], counts[::-1], ranges, most)
        return np.array([numbers > high, numbers < low])

    third = int(counts.sum()) // 3  # With more on each side, no cells might be left to be far from.
    return beyond_gap(1, min(few_of(len(numbers)), third)), beyond_gap(WILD, third)


def _last_before_gap(values: Array, counts: Array, ranges: float, most: int) -> float:
    """Look among the few highest values for a gap of so many times the others' range, below at most `most` cells."""
    if len(values) < 3:
        return np.inf
    few = min(few_of(len(values)), len(values) - 2)
    ends = values[-few - 1 :]
    floor = values[min(few, len(values) // 10)]  # The lowest may be wild too.
    cells_above = np.cumsum(counts[-few:][::-1])[::-1]
    breaks = np.flatnonzero((np.diff(ends) > ranges * (ends[:-1] - floor)) & (cells_above <= most))
    return float(ends[breaks[0]]) if len(breaks) else np.inf


def chance_of_gap(numbers: Array, marked: Array) -> float:
    """How often a tail as heavy as that of the other values leaves so wide a gap below the marked ones.

    In a Pareto tail, the k-th step from the top, in logarithms and times k, is exponential with one mean for all k.
    A lognormal tail is lighter, so this errs towards "often".
    """
    rest = np.sort(numbers[~marked & ~np.isnan(numbers)])
    heights = rest - rest[len(rest) // 20]
    top = np.log(heights[heights > 0][-max(len(rest) // 5, 8) :])
    if len(top) < 4:
        return 1.0
    gap = np.log(numbers[marked].min() - rest[len(rest) // 20]) - top[-1]
    steps = np.sum(top - top[0])
    return float((steps / (steps + gap)) ** (len(top) - 1))
