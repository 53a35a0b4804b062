"""The tests that the guesses share. None is random, and none depends on the order of the rows."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
lazy from scipy.special import bdtrc, ndtr

from nnlab.models.examples import Array

MOST_HELPERS = 5


def standardised(X: Array) -> Array:
    """Give each column a mean of 0 and a spread of 1. A gap, and a column that does not vary, become 0."""
    is_known = ~np.isnan(X)
    known = np.maximum(is_known.sum(axis=0), 1)
    centred = np.where(is_known, X - np.nansum(X, axis=0) / known, 0)
    spread = np.sqrt(np.square(centred).sum(axis=0) / known)
    scaled: Array = centred / np.where(spread > 1e-12 * np.abs(np.nan_to_num(X)).max(axis=0), spread, np.inf)
    return scaled


def ranked(X: Array) -> Array:
    """Return standardised ranks, in which no few values can outweigh the rest."""
    return standardised(pd.DataFrame(X).rank().to_numpy())


def association(x: Array, ranks: Array) -> float:
    """Return the p-value of the closest correlation of x with a column of standardised ranks."""
    closest = np.abs(ranked(x[:, None]).T @ ranks).max() / len(x)
    return float(2 * ranks.shape[1] * ndtr(-closest * np.sqrt(len(x) - 1)))


def helpers(Z: Array, Y: Array) -> Array:
    """Find the few standardised columns that go most closely with the target. A line in them takes out most noise."""
    return np.argsort(-np.linalg.norm(standardised(Y).T @ Z, axis=0).round(6), kind="stable")[:MOST_HELPERS]


class Line:
    """Least squares, for (rows, inputs) and (rows, targets)."""

    def __init__(self, X: Array, Y: Array) -> None:
        self.centre = X.mean(axis=0)
        spread = X.std(axis=0)
        self.spread = np.where(spread > 0, spread, 1)
        design = self.design(X)
        self.inverse = np.linalg.pinv(design.T @ design, hermitian=True)
        self.weights = self.inverse @ design.T @ Y
        self.residuals = Y - design @ self.weights
        self.noise = np.sqrt(np.square(self.residuals).sum(axis=0) / max(len(X) - design.shape[1], 1))

    def design(self, X: Array) -> Array:
        return np.column_stack([(X - self.centre) / self.spread, np.ones(len(X))])

    def misses(self, X: Array, Y: Array) -> Array:
        misses: Array = Y - self.design(X) @ self.weights
        return misses


class Witnesses:
    """Columns that can tell whether some rows are of a kind of their own. A slip falls on a row at random."""

    def __init__(self, numbers: dict[str, Array], labels: Any) -> None:
        self._numbers = numbers
        self._labels = labels

    @cached_property
    def _shares(self) -> dict[str, Array]:
        """For each cell, the share of its column that is as low, and the share that is as high."""
        shares = {}
        for column, numbers in self._numbers.items():
            ranks = [pd.Series(side).rank(method="max", pct=True).fillna(1) for side in (numbers, -numbers)]
            shares[column] = np.array(ranks, np.float32)
        return shares

    @cached_property
    def _codes(self) -> dict[str, tuple[Array, Array]]:
        """For each column of labels, every cell's number and every label's share."""
        codes = {column: pd.factorize(cells, use_na_sentinel=False)[0] for column, cells in self._labels.items()}
        return {column: (numbers, np.bincount(numbers) / len(numbers)) for column, numbers in codes.items()}

    def single_out(self, rows: Array, suspect: str) -> float:
        """Return the p-value of the rows' crowding into one end, or one label, of a column other than the suspect."""
        tests = []  # Of each: how many of the rows are in the place, and the place's share of all rows.
        for column, shares in self._shares.items():
            for side in shares[:, rows] if column != suspect else ():
                share = np.sort(side)[(len(rows) - 1) // 2]
                tests.append((np.count_nonzero(side <= share), share))
        for codes, shares in self._codes.values():
            tests += zip(np.bincount(codes[rows], minlength=len(shares)), shares, strict=True)
        crowded = [(hits, share) for hits, share in tests if hits >= max(1.5 * share, 0.5) * len(rows)]
        return len(tests) * min((float(bdtrc(hits - 1, len(rows), share)) for hits, share in crowded), default=1.0)
