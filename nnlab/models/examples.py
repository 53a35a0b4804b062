"""The rows that models learn from, and their scaling."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]
Rows = Array | slice
ALL = slice(None)


@dataclass(frozen=True, eq=False)
class Scaler:
    """A centre and a spread for each column. A spread of 0 marks a column that did not vary."""

    centre: Array
    spread: Array

    @classmethod
    def fit(cls, X: Array) -> Self:
        """Take the mean and the sample standard deviation (n − 1) of each column."""
        offsets = X - X[0]  # Exactly 0 in a constant column, which X − mean need not be.
        shift = offsets.mean(axis=0)
        offsets -= shift
        squares = np.einsum("ij,ij->j", offsets, offsets)
        return cls(X[0] + shift, np.sqrt(squares / max(len(X) - 1, 1)))

    @classmethod
    def identity(cls, columns: int) -> Self:
        return cls(np.zeros(columns), np.ones(columns))

    def apply(self, X: Array) -> Array:
        """Standardise. A column that did not vary becomes 0."""
        scaled: Array = X - self.centre
        scaled /= np.where(self.spread > 0, self.spread, np.inf)
        return scaled

    def undo(self, scaled: Array) -> Array:
        original: Array = scaled * self.spread + self.centre
        return original


@dataclass(frozen=True, eq=False)
class Sample:
    """What one model trains on. It points into the table, so that many samples cost little memory."""

    X: Array  # (table rows, inputs)
    Y: Array  # (table rows, outputs)
    rows: Rows
    scale_x: Scaler
    scale_y: Scaler
    row_weights: Array | None = None  # One for each of `rows`.

    @classmethod
    def unscaled(cls, X: Array, Y: Array, row_weights: Array | None = None) -> Self:
        return cls(X, Y, ALL, Scaler.identity(X.shape[1]), Scaler.identity(Y.shape[1]), row_weights)

    def __len__(self) -> int:
        return len(self.X) if isinstance(self.rows, slice) else len(self.rows)

    def inputs(self, dtype: DTypeLike = np.float64) -> Array:
        """Return (1 + inputs, rows): a row of ones above the scaled inputs."""
        return with_ones(self.scale_x.apply(self.X[self.rows]), dtype)

    def targets(self) -> Array:
        """Return (outputs, rows)."""
        return self.scale_y.apply(self.Y[self.rows]).T

    def at_most(self, count: int, rng: np.random.Generator) -> Self:
        """Return a random part of an unweighted sample, with the same scaling."""
        if len(self) <= count:
            return self
        return replace(self, rows=np.sort(rng.choice(np.arange(len(self.X))[self.rows], count, replace=False)))


def with_ones(X: Array, dtype: DTypeLike = np.float64) -> Array:
    """Turn (rows, inputs) into (1 + inputs, rows), where the first row feeds the biases."""
    result = np.empty((1 + X.shape[1], len(X)), dtype)
    result[0], result[1:] = 1, X.T
    return result


@dataclass(frozen=True, eq=False)
class Examples:
    """A table in numbers. For two classes Y is one column of 0 and 1; for more, a column for each."""

    X: Array  # (rows, inputs)
    Y: Array  # (rows, outputs)
    is_classification: bool
    groups: Array  # Rows with the same number stay on one side of every split.
    times: Array | None = None  # Each row's rank in time, counted from 0. Rows of one moment share it.

    @property
    def y(self) -> Array:
        """The target as one number a row: its value, or the position of its class."""
        return self.Y[:, 0] if self.Y.shape[1] == 1 else self.Y.argmax(axis=1)

    def sample(self, rows: Rows = ALL) -> Sample:
        """Return these rows, standardised on themselves alone."""
        outputs = self.Y.shape[1]
        scale_y = Scaler.identity(outputs) if self.is_classification else Scaler.fit(self.Y[rows])
        return Sample(self.X, self.Y, rows, Scaler.fit(self.X[rows]), scale_y)

    def thinned(self, rows: Array, most: int, rng: np.random.Generator) -> Sample:
        """Return at most `most` rows of each class, each weighted by how many of `rows` it stands for."""
        labels, weights = self.y[rows], np.zeros(len(rows))
        for label in np.unique(labels):
            members = np.flatnonzero(labels == label)
            weights[rng.permutation(members)[:most]] = max(len(members) / most, 1)
        return replace(self.sample(rows), rows=rows[weights > 0], row_weights=weights[weights > 0])

    def take(self, rows: Array) -> Self:
        times = None if self.times is None else self.times[rows]
        return replace(self, X=self.X[rows], Y=self.Y[rows], groups=self.groups[rows], times=times)
