"""The guess that one feature gives the target away."""

import numpy as np

from nnlab.models.examples import Array, Examples
from nnlab.preparing.decided import Giveaway
from nnlab.preparing.encoding import Encoder


def giveaways(examples: Examples, encoder: Encoder) -> dict[str, Giveaway]:
    y = examples.y
    return {
        name: how
        for name, columns in zip(encoder.names, encoder.slices, strict=True)
        if (how := determines(examples.X[:, columns], y, examples.is_classification))
    }


def determines(columns: Array, y: Array, is_classification: bool) -> Giveaway | None:
    """Say how one feature's inputs give the target exactly, if they do."""
    step = len(y) // 5000
    if len(y) > 10_000 and not determines(columns[::step], y[::step], is_classification):
        return None  # Part of a long table clears nearly every feature.
    x = columns @ np.arange(1, columns.shape[1] + 1)
    order = np.argsort(x)[: np.count_nonzero(~np.isnan(x))]
    tied = np.diff(x[order]) == 0
    rises = np.diff(y[order])
    # Equal features must have equal targets, up to the rounding of a saved file.
    if 2 * len(order) < len(y) or not rises.any() or np.any(np.abs(rises[tied]) > 1e-9 * np.ptp(y)):
        return None
    if columns.shape[1] == 1:
        if is_classification and np.count_nonzero(rises) < len(np.unique(y)):
            return Giveaway.THRESHOLD
        if not is_classification and (np.all(rises[~tied] >= 0) or np.all(rises[~tied] <= 0)):
            return Giveaway.MONOTONIC
    return Giveaway.LOOKUP if tied.mean() > 0.75 else None
