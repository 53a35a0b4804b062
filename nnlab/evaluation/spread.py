"""Prediction intervals from held-out misses. They are as wide as the misses of rows with a like prediction."""

import numpy as np
lazy from scipy.special import ndtri

from nnlab.evaluation.bases import quantiles
from nnlab.models.examples import Array
from nnlab.models.scales import Spread

TAIL = 0.05
POINTS = 21
# Ridge penalties on the level, slope and bend of the log width. Few rows leave it close to even.
PENALTIES = np.array([0, 3, 30])


def learn_spread(y: Array, scores: Array, rows: int, shift: float) -> Spread:
    """`rows` counts the different rows among the held-out ones. An interval always holds the score plus `shift`."""
    misses = y - scores
    place = ndtri(quantiles(scores[:, None])[:, 0]).clip(-2.5, 2.5)
    widths = _widths(np.abs(misses), np.vander(place, 3, increasing=True), rows)
    # A new row falls below the k-th lowest of n with chance k / (n + 1), and that one lies at (k − ½) / n.
    tail = max(TAIL * (rows + 1) - 0.5, 0) / rows
    below, above = np.quantile(misses / widths, [tail, 1 - tail])
    evenly = np.quantile(scores, [0.006, 0.02, *np.linspace(0.05, 0.95, POINTS - 4), 0.98, 0.994], method="nearest")
    at = np.unique(evenly)
    order = np.argsort(scores)
    width = np.interp(at, scores[order], widths[order])
    return Spread(at, np.minimum(below * width, shift), np.maximum(above * width, shift))


def _widths(sizes: Array, basis: Array, rows: int) -> Array:
    """Fit the mean size of a miss by gamma regression, up to a factor. One wild miss must not set the shape."""
    sizes = np.minimum(sizes, np.quantile(sizes, 0.99))
    if not sizes.any():
        return np.ones(len(sizes))
    sizes = sizes / sizes.mean()
    share = rows / len(sizes)
    curvature = share * basis.T @ basis + np.diag(PENALTIES)
    weights = np.zeros(basis.shape[1])
    for _ in range(30):
        slope = share * (sizes / np.exp(basis @ weights) - 1) @ basis - PENALTIES * weights
        weights += np.linalg.solve(curvature, slope).clip(-0.3, 0.3)
    widths: Array = np.exp(basis @ weights)
    return widths
