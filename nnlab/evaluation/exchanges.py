"""Which rows may trade places if the features tell nothing. Groups and time forbid most trades.

A block is a matrix with a row for each row of the table. The first block is the target.
"""

from collections.abc import Iterator

import numpy as np

from nnlab.evaluation.bases import standardised
from nnlab.models.examples import Array, Examples
from nnlab.models.splits import has_groups

MOST_LAGS, LONGEST_SEASON, CLEAR_SEASON = 24, 366, 3
# The spread of a series may change, so its rows trade places only within a stretch of so many rows, or seasons.
STRETCH, SEASONS = 20, 8


def exchangeable(examples: Examples, blocks: list[Array]) -> Iterator[tuple[list[Array], Array]]:
    """Yield the blocks as the means of units, then as departures from them, each with its rows' strata.

    A unit is a group, or else a moment in time. Rows may trade places within a stratum.
    """
    times = examples.times
    by_moment = times is not None and not has_groups(examples)
    _, unit, sizes = np.unique(
        np.asarray(times) if by_moment else examples.groups, return_inverse=True, return_counts=True
    )
    means = [_means(block, unit) for block in blocks]
    # The mean of a small group varies more, so it trades places only with groups of about its size.
    yield _one_series(means) if by_moment else (means, np.log(sizes).round())
    shared = sizes[unit] > 1
    if np.count_nonzero(shared) >= 10:
        departures = [(block - mean[unit])[shared] for block, mean in zip(blocks, means, strict=True)]
        if times is None or by_moment:
            yield departures, unit[shared]
        else:
            surprises, series, age = _surprises(departures, unit[shared], times[shared])
            yield surprises, series * len(unit) + age // STRETCH


def _means(block: Array, unit: Array) -> Array:
    sizes = np.bincount(unit)
    means: Array = np.add.reduceat(block[np.argsort(unit)], sizes.cumsum() - sizes) / sizes[:, None]
    return means


def _one_series(blocks: list[Array]) -> tuple[list[Array], Array]:
    """Take out the season that best fits the steps of the first columns. Rows trade places at the same point of it."""
    steps = [np.diff(block, axis=0, prepend=block[:1]) for block in blocks]
    leading, moments = standardised(np.hstack([step[:, :2] for step in steps[:2]])), np.arange(len(steps[0]))

    def fit_of(length: int) -> float:
        """How far the F statistic of a season this long lies above chance, in its own standard errors."""
        share = np.square(_means(leading, moments % length)[moments % length]).mean(axis=0)
        ratio = share / (length - 1) / (np.maximum(1 - share, 1e-9) / (len(moments) - length))
        return float(np.sum(ratio - 1) * np.sqrt((length - 1) / (2 * len(ratio))))

    fits = {length: fit_of(length) for length in range(2, min(len(moments) // 3, LONGEST_SEASON) + 1)}
    season = max((length for length in fits if fits[length] > CLEAR_SEASON), key=fits.__getitem__, default=1)
    adjusted = [(step - _means(step, moments % season)[moments % season]).cumsum(axis=0) for step in steps]
    surprises, _, age = _surprises(adjusted, np.zeros_like(moments), moments)
    return surprises, age // max(STRETCH, SEASONS * season) * season + age % season


def _surprises(blocks: list[Array], series: Array, times: Array) -> tuple[list[Array], Array, Array]:
    """Keep of each column what neither a trend nor its own past foretells. Haugh (1976), JASA 71, 378-385.

    Return that for the rows that have a past, with each one's series and its place in it.
    """
    order = np.lexsort((times, series))
    series, times = series[order], times[order]
    age = np.arange(len(series)) - np.searchsorted(series, series)
    lags = int(np.clip(np.median(age) // 5, 1, MOST_LAGS))
    rows = np.flatnonzero(age >= lags)
    earlier, trend = rows[:, None] - np.arange(1, lags + 1), np.vander(times[rows] / max(times.max(), 1), 2)
    surprises = [block[order] for block in blocks]
    for column in (column for block in surprises for column in block.T):
        past = np.hstack([trend, column[earlier]])
        column[rows] -= past @ np.linalg.solve(past.T @ past + 1e-9 * np.eye(lags + 2), column[rows] @ past)
    return [block[rows] for block in surprises], series[rows], age[rows] - lags
