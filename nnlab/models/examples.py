"""The rows that models learn from, their scaling, and the filling of their gaps."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from nnlab.models.filling import fill, learn_loadings

Array = NDArray[Any]
Rows = Array | slice
ALL = slice(None)
RARE = 0.2  # Of two classes, one with a smaller share of the rows.


@dataclass(frozen=True, eq=False)
class Scaler:
    """A centre and a spread for each column. A spread of 0 marks a column that did not vary."""

    centre: Array
    spread: Array
    loadings: Array | None = None  # What fills gaps. Without them a gap stays NaN.

    @classmethod
    def fit(cls, X: Array) -> Self:
        """Take the mean and the sample standard deviation (n − 1) of each column."""
        if np.isnan(X).any():
            return cls._fit_around_gaps(X).filling(X)
        offsets = X - X[0]  # Exactly 0 in a constant column, which X − mean need not be.
        shift = offsets.mean(axis=0)
        offsets -= shift
        squares = np.einsum("ij,ij->j", offsets, offsets)
        return cls(X[0] + shift, np.sqrt(squares / max(len(X) - 1, 1)))

    @classmethod
    def _fit_around_gaps(cls, X: Array) -> Self:
        counts = (~np.isnan(X)).sum(axis=0)
        least = np.nan_to_num(np.fmin.reduce(X))
        shift = np.nansum(X - least, axis=0) / np.maximum(counts, 1)
        squares = np.nansum(np.square(X - least - shift), axis=0)
        return cls(least + shift, np.sqrt(squares / np.maximum(counts - 1, 1)))

    def filling(self, X: Array) -> Self:
        """Return this scaler, able to fill gaps by what these rows show."""
        return self if self.loadings is not None else replace(self, loadings=learn_loadings(self.apply(X)))

    @classmethod
    def identity(cls, columns: int) -> Self:
        return cls(np.zeros(columns), np.ones(columns))

    @property
    def divisor(self) -> Array:
        """The spread, or infinity where a column did not vary."""
        return np.where(self.spread > 0, self.spread, np.inf)

    @property
    def unscaling(self) -> Array:
        """The matrix that turns a bias and weights for standardised inputs into those for raw ones."""
        matrix = np.diag(np.append(1.0, 1 / self.divisor))
        matrix[0, 1:] = -self.centre / self.divisor
        return matrix

    def apply(self, X: Array) -> Array:
        """Standardise, and fill gaps. A column that did not vary becomes 0."""
        scaled: Array = X - self.centre
        scaled /= self.divisor
        if self.loadings is not None:
            fill(scaled, self.loadings)
        return scaled

    def undo(self, scaled: Array) -> Array:
        original: Array = scaled * self.spread + self.centre
        return original

    def filled(self, X: Array) -> Array:
        """Return rows in their own units, with gaps filled as this scaler's rows suggest."""
        gaps = np.isnan(X)
        return np.where(gaps, self.undo(self.apply(X)), X) if gaps.any() else X


@dataclass(frozen=True, eq=False)
class Sample:
    """What one model trains on. It points into the table, so that many samples cost little memory."""

    X: Array  # (table rows, inputs)
    Y: Array  # (table rows, outputs)
    rows: Rows
    scale_x: Scaler
    scale_y: Scaler

    @classmethod
    def unscaled(cls, X: Array, Y: Array) -> Self:
        scale_x = Scaler.identity(X.shape[1])
        if np.isnan(X).any():  # With no factors, a gap becomes 0.
            scale_x = replace(scale_x, loadings=np.zeros((X.shape[1], 0)))
        return cls(X, Y, ALL, scale_x, Scaler.identity(Y.shape[1]))

    def __len__(self) -> int:
        return len(self.X) if isinstance(self.rows, slice) else len(self.rows)

    def inputs(self, dtype: DTypeLike = np.float64) -> Array:
        """Return (1 + inputs, rows): a row of ones above the scaled inputs."""
        return with_ones(self.scale_x.apply(self.X[self.rows]), dtype)

    def targets(self) -> Array:
        """Return (outputs, rows)."""
        return self.scale_y.apply(self.Y[self.rows]).T

    def at_most(self, count: int, rng: np.random.Generator) -> Self:
        """Return a random part of this sample, with the same scaling."""
        if len(self) <= count:
            return self
        return replace(self, rows=np.sort(rng.choice(np.arange(len(self.X))[self.rows], count, replace=False)))


def with_ones(X: Array, dtype: DTypeLike = np.float64) -> Array:
    """Turn (rows, inputs) into (1 + inputs, rows), where the first row feeds the biases."""
    result = np.empty((1 + X.shape[1], len(X)), dtype)
    result[0] = 1
    result[1:] = X.T
    return result


@dataclass(frozen=True, eq=False)
class Examples:
    """A table in numbers. For two classes Y is one column of 0 and 1; for more, a column for each."""

    X: Array  # (rows, inputs), with NaN for gaps.
    Y: Array  # (rows, outputs)
    is_classification: bool
    groups: Array  # Rows with the same number stay on one side of every split.
    times: Array | None = None  # Each row's rank in time, counted from 0. Rows of one moment share it.

    @property
    def y(self) -> Array:
        """The target as one number a row: its value, or the position of its class."""
        return self.Y[:, 0] if self.Y.shape[1] == 1 else self.Y.argmax(axis=1)

    @property
    def has_rare_class(self) -> bool:
        """Never answering a rare class is right nearly as often as any model, so ranking is judged instead."""
        return self.is_classification and self.Y.shape[1] == 1 and not RARE <= self.y.mean() <= 1 - RARE

    @property
    def spans_time(self) -> bool:
        return self.times is not None and bool(np.ptp(self.times))

    @cached_property
    def has_gaps(self) -> bool:
        return bool(np.isnan(self.X).any())

    def filled(self) -> Array:
        """Return X with its gaps filled from the features of all rows."""
        return Scaler.fit(self.X).filled(self.X) if self.has_gaps else self.X

    def sample(self, rows: Rows = ALL) -> Sample:
        """Return these rows, standardised on themselves alone."""
        outputs = self.Y.shape[1]
        scale_y = Scaler.identity(outputs) if self.is_classification else Scaler.fit(self.Y[rows])
        scale_x = Scaler.fit(self.X[rows])
        if self.has_gaps:  # Perhaps only in the rows that will be predicted.
            scale_x = scale_x.filling(self.X[rows])
        return Sample(self.X, self.Y, rows, scale_x, scale_y)

    def take(self, rows: Array) -> Self:
        times = None if self.times is None else self.times[rows]
        return replace(self, X=self.X[rows], Y=self.Y[rows], groups=self.groups[rows], times=times)
