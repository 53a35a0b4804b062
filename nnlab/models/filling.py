"""Filling a gap with its expected value, given the row's other inputs.

Standardised inputs are taken to be normal, with a covariance proportional to I + L Lᵀ. A few columns of loadings L
keep this quick, and the model file small, on wide tables. Tipping and Bishop (1999), JRSS B 61, 611-622.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

MOST_FACTORS = 12
ROWS_AT_ONCE = 8192


def learn_loadings(Z: NDArray[Any]) -> NDArray[Any]:
    """Return L, (inputs, factors), from standardised rows with NaN for gaps."""
    gaps = np.isnan(Z)
    known = np.where(gaps, 0, Z)
    present = (~gaps).astype(float)
    # Each pair of inputs is correlated on the rows that have both.
    squares = np.square(known).T @ present
    correlations = known.T @ known / np.maximum(np.sqrt(squares * squares.T), 1e-12)
    sizes, axes = np.linalg.eigh(correlations)
    spare = max(len(sizes) - MOST_FACTORS, 1)
    noise = max(sizes[:spare].mean(), 0)
    # The fewer rows there are for each input, the less the correlations are trusted.
    shrinkage = 0.01 + len(sizes) / len(Z)
    loadings: NDArray[Any] = axes[:, spare:] * np.sqrt(np.maximum(sizes[spare:] - noise, 0) / (noise + shrinkage))
    return loadings.round(5)


def fill(Z: NDArray[Any], loadings: NDArray[Any]) -> None:
    """Replace each NaN by L (I + LₒᵀLₒ)⁻¹ Lₒᵀ zₒ, where o picks the inputs that its row has."""
    factors = loadings.shape[1]
    incomplete = np.flatnonzero(np.isnan(Z).any(axis=1))
    products = (loadings[:, :, None] * loadings[:, None, :]).reshape(len(loadings), factors**2)
    for start in range(0, len(incomplete), ROWS_AT_ONCE):
        rows = incomplete[start : start + ROWS_AT_ONCE]
        gaps = np.isnan(Z[rows])
        known = np.where(gaps, 0, Z[rows])
        precision = np.eye(factors) + (~gaps @ products).reshape(len(rows), factors, factors)
        scores = np.linalg.solve(precision, (known @ loadings)[..., None])[..., 0]
        Z[rows] = np.where(gaps, scores @ loadings.T, known)
