"""Columns that can draw a line or a curve through the features. A test asks how much of the target they hold."""

import numpy as np

from nnlab.models.examples import Array, Scaler

WAVES = 4
LANDMARKS = 150


def standardised(X: Array) -> Array:
    return Scaler.fit(X).apply(X)


def quantiles(X: Array) -> Array:
    """Replace each value by the share of its column that lies below it, ties counting half."""
    shares = np.empty(X.shape)
    for column, share in zip(X.T, shares.T, strict=True):
        _, position, counts = np.unique(column, return_inverse=True, return_counts=True)
        share[:] = (counts.cumsum() - counts / 2)[position] / len(X)
    return shares


def curves(X: Array, rng: np.random.Generator) -> list[Array]:
    """Return columns for bends in single features, and columns for any smooth surface. Ranks tame long tails."""
    ranks = quantiles(X)
    can_bend = np.any((X.min(axis=0) < X) & (X.max(axis=0) > X), axis=0)
    bends = np.hstack([np.cos(np.pi * wave * ranks[:, can_bend]) for wave in range(1, WAVES + 1)])
    return [bends, _surfaces(standardised(ranks), rng)]


def _surfaces(Z: Array, rng: np.random.Generator) -> Array:
    """Return columns whose inner products are close to a Gaussian kernel. Williams and Seeger (2001), NIPS 13."""
    chosen, lengths = rng.permutation(len(Z))[:LANDMARKS], np.square(Z).sum(axis=1)
    distances = lengths[:, None] + lengths[chosen] - 2 * Z @ Z[chosen].T
    kernel = np.exp(-2 * distances / max(distances.mean(), 1e-12))
    sizes, axes = np.linalg.eigh(kernel[chosen])
    kept = sizes > 1e-9 * sizes[-1]
    columns: Array = kernel @ (axes[:, kept] / np.sqrt(sizes[kept]))
    return columns


def smoother(columns: Array, penalty: float) -> Array:
    """Return S such that S Sᵀ y is the ridge regression of y on the columns. So ‖Sᵀ y‖² is what they explain."""
    if columns.shape[1] > len(columns):
        sizes, axes = np.linalg.eigh(columns @ columns.T)
        columns = axes * np.sqrt(np.maximum(sizes, 0))
    root = np.linalg.cholesky(columns.T @ columns + penalty * np.eye(columns.shape[1]))
    whitened: Array = columns @ np.linalg.inv(root).T
    return whitened
