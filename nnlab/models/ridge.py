"""Least squares under many ridge penalties, from one decomposition.

Hoerl and Kennard (1970), Technometrics 12, 55-67.
"""

import numpy as np

from nnlab.models.examples import Array


def principal_axes(X: Array) -> tuple[Array, Array]:
    """Return the sums of squares along the axes that the rows of X span, and the axes as columns."""
    is_wide = X.shape[1] > len(X)
    sizes, axes = np.linalg.eigh(X @ X.T if is_wide else X.T @ X)
    spanned = sizes > 1e-13 * sizes[-1]
    sizes = sizes[spanned]
    axes = axes[:, spanned]
    return sizes, X.T @ axes / np.sqrt(sizes) if is_wide else axes


class RidgePath:
    """Z is (1 + inputs, rows), with the ones first. The penalty is ½ penalty Σ w², less the intercept."""

    def __init__(self, Z: Array, y: Array) -> None:
        self.centre = Z[1:].mean(axis=1)
        self.mean = y.mean()
        self.X = Z[1:].T - self.centre
        self.y = y - self.mean
        self.sizes, self.axes = principal_axes(self.X)
        self.pull = self.y @ self.X @ self.axes

    def weights(self, penalties: Array) -> Array:
        """Return (penalties, 1 + inputs)."""
        slopes = self.pull / (self.sizes + penalties[:, None]) @ self.axes.T
        return np.column_stack([self.mean - slopes @ self.centre, slopes])

    def left_out(self, penalties: Array) -> Array:
        """Return each penalty's sum of squares when every row is predicted by a fit without it.

        Allen (1974), Technometrics 16, 125-127.
        """
        rotated = self.axes.T @ self.X.T
        inverse = 1 / (self.sizes + penalties[:, None])
        misses = self.y - (self.pull * inverse) @ rotated
        leverages = 1 / len(self.y) + inverse @ np.square(rotated)
        squares: Array = np.square(misses / np.maximum(1 - leverages, 1e-12)).sum(axis=1)
        return squares
