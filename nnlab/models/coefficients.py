"""Intervals for the true coefficients of a linear model.

A penalty biases a coefficient by an unknown amount, so they come from a fit without one. Their width comes from
leaving out blocks of rows in turn: MacKinnon, Nielsen and Webb (2023), Journal of Applied Econometrics 38, 671-694.
"""

import numpy as np
lazy from scipy.special import stdtrit

from nnlab.models import logistic
from nnlab.models.examples import Array, Examples

# This penalty only keeps the fit finite. A coefficient that it holds in place is one that the rows do not determine.
TRACE = 1e-7
MOST_WEIGHTS = 1000
FEWEST_BLOCKS = 4


def unpenalised_intervals(examples: Examples, block_of_row: Array) -> Array:
    """Return the 95% limits as (2, outputs, inputs), in the columns' own units, with NaN where there are none."""
    sample = examples.sample()
    Z = sample.inputs()
    Y = sample.targets()
    size = len(Y) * len(Z)
    blocks = [np.flatnonzero(block_of_row == number) for number in np.unique(block_of_row)]
    if size > MOST_WEIGHTS or len(blocks) < FEWEST_BLOCKS or len(Z) >= len(sample):
        return np.full((2, len(Y), len(Z) - 1), np.nan)
    if examples.is_classification:
        weights = logistic.newton(Z, Y, TRACE).weights.reshape(len(Y), -1)
        fitted = logistic.chances(weights @ Z)
    else:
        weights = np.linalg.solve(Z @ Z.T + TRACE * np.eye(len(Z)), Z @ Y.T).T
        fitted = weights @ Z

    def curvature(rows: Array | slice) -> Array:
        part = Z[:, rows]
        return logistic.information(part, fitted[:, rows]) if examples.is_classification else part @ part.T

    whole = curvature(slice(None)) + TRACE * np.eye(size) + logistic.common_shift(len(Y), len(Z))
    variance = np.zeros(size)
    for rows in blocks:
        inverse = np.linalg.inv(whole - curvature(rows))
        shift = inverse @ ((Y - fitted)[:, rows] @ Z[:, rows].T).ravel()
        variance += np.where(TRACE * np.abs(inverse.diagonal()) < 1e-4, np.square(shift), np.nan)
    margin = stdtrit(len(blocks) - 1, 0.975) * np.sqrt(variance * (1 - 1 / len(blocks))).reshape(weights.shape)
    limits: Array = np.array([weights - margin, weights + margin])[..., 1:] * sample.scale_y.spread[:, None]
    limits /= np.where(sample.scale_x.spread > 0, sample.scale_x.spread, np.nan)
    return limits
