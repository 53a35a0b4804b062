"""The guess that one feature gives the target away."""

import math

import numpy as np

from nnlab.models.examples import Array, Examples
from nnlab.preparing.decided import Giveaway
from nnlab.preparing.encoding import Encoder


def giveaways(examples: Examples, encoder: Encoder) -> dict[str, Giveaway]:
    y = examples.y
    found = {}
    for feature, columns in zip(encoder.features, encoder.slices, strict=True):
        inputs = examples.X[:, columns]
        x = inputs @ np.arange(1, inputs.shape[1] + 1) if feature.levels else inputs[:, 0]
        is_ordered = len(feature.levels or []) <= 2
        if how := determines(x, y, is_ordered, examples.is_classification):
            found[feature.name] = how
    return found


def determines(x: Array, y: Array, is_ordered: bool, is_classification: bool) -> Giveaway | None:
    """Say how one feature gives the target exactly, if it does."""
    step = len(y) // 5000
    if step > 1 and _is_cleared(*_sorted(x[::step], y[::step]), is_classification):
        return None  # Part of a long table clears nearly every feature.
    rows = len(y)
    x, y = _sorted(x, y)
    if 2 * len(y) < rows or not np.ptp(y) or _ties_differ(x, y):
        return None
    if is_ordered and _is_in_order(x, y, is_classification):
        if is_classification:
            return Giveaway.THRESHOLD if _is_beyond_chance(y) else None
        return Giveaway.MONOTONIC if _leaves_no_room_for_noise(x, y) else None
    return Giveaway.LOOKUP if np.mean(np.diff(x) == 0) > 0.75 else None


def _sorted(x: Array, y: Array) -> tuple[Array, Array]:
    order = np.argsort(x)[: np.count_nonzero(~np.isnan(x))]
    return x[order], y[order]


def _is_cleared(x: Array, y: Array, is_classification: bool) -> bool:
    has_ties = np.any(np.diff(x) == 0)
    return len(y) > 1 and (_ties_differ(x, y) or not (has_ties or _is_in_order(x, y, is_classification)))


def _ties_differ(x: Array, y: Array) -> bool:
    """Equal features must have equal targets, up to the rounding of a saved file."""
    return bool(np.any(np.abs(np.diff(y)[np.diff(x) == 0]) > 1e-9 * np.ptp(y)))


def _is_in_order(x: Array, y: Array, is_classification: bool) -> bool:
    rises = np.diff(y)[np.diff(x) != 0]
    if is_classification:
        return bool(np.count_nonzero(rises) < len(np.unique(y)))
    return bool(np.all(rises >= 0) or np.all(rises <= 0))


def _is_beyond_chance(y: Array) -> bool:
    """Whether the classes have so many orders that no ordinary feature puts them in one run each."""
    counts = np.unique(y, return_counts=True)[1]
    return math.lgamma(len(y) + 1) - sum(math.lgamma(count + 1) for count in counts) > math.log(10_000)


def _leaves_no_room_for_noise(x: Array, y: Array) -> bool:
    """A few rows far apart keep their order in spite of noise. Close neighbours do not, nor does an exact line."""
    close = np.count_nonzero(np.diff(x) < np.ptp(x) / 200)
    return bool(close >= 5 or 1 - np.corrcoef(x, y)[0, 1] ** 2 < 1e-6)
