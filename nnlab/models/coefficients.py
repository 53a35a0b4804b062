"""One linear or logistic fit without a penalty, as R's `lm` and `glm` give it, and intervals for its contrasts.

A contrast is a weighted sum of the coefficients: one input's own, or the gap between two labels or two classes.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
lazy from scipy.special import ndtri, stdtrit

from nnlab.models import logistic
from nnlab.models.examples import Array, Examples

# This penalty only keeps a logistic fit finite. Along a direction that it alone holds, the curvature is below FLAT.
TRACE = 1e-8
FLAT = 1e-4
ROUNDING = 1e-8
# A row with more leverage is all but fitted exactly, and HC4 would multiply what is left of its miss by over 10,000.
HIGHEST_LEVERAGE = 0.99


@dataclass(frozen=True, eq=False)
class Unpenalised:
    """Z is (1 + inputs, rows), standardised, and Y is (outputs, rows). Weights are flat, output by output."""

    Z: Array
    Y: Array
    is_classification: bool

    @classmethod
    def of(cls, examples: Examples) -> tuple[Unpenalised, Array]:
        """Return the fit, and what each input was divided by."""
        sample = examples.sample()
        return cls(sample.inputs(), examples.Y.T, examples.is_classification), sample.scale_x.divisor

    @cached_property
    def _design_axes(self) -> tuple[Array, Array]:
        return _axes(self.Z @ self.Z.T, 1e-11 * self.Z.shape[1])

    @cached_property
    def weights(self) -> Array:
        if self.is_classification:
            return logistic.newton(self.Z, self.Y, TRACE).weights
        whitening, _ = self._design_axes
        weights = np.zeros(len(self.Z))
        # Z Zᵀ loses twice the digits that nearly collinear inputs cost. A second pass, on the misses, wins them back.
        for _ in range(2):
            weights += whitening @ ((self.Y[0] - weights @ self.Z) @ self.Z.T @ whitening)
        return weights

    @cached_property
    def fitted(self) -> Array:
        sums = self.weights.reshape(len(self.Y), -1) @ self.Z
        return logistic.chances(sums) if self.is_classification else sums

    @cached_property
    def _axes(self) -> tuple[Array, Array]:
        if not self.is_classification:
            return self._design_axes
        return _axes(logistic.information(self.Z, self.fitted), FLAT)

    def is_collinear(self, contrasts: Array) -> Array:
        """Mark those of (contrasts, 1 + inputs) that other inputs can stand in for."""
        return _lean_on(contrasts, self._design_axes[1])

    def is_undetermined(self, contrasts: Array) -> Array:
        """Mark those of (contrasts, weights) that are collinear, or that separate the classes."""
        return _lean_on(contrasts, self._axes[1])

    def margins(self, contrasts: Array, blocks: Sequence[Array] | None) -> Array:
        """Return half the width of each 95% interval, or NaN where one row or block alone decides the contrast."""
        whitened = contrasts @ self._axes[0]
        if blocks is not None:
            return np.asarray(stdtrit(len(blocks) - 1, 0.975) * np.sqrt(self._jackknife(whitened, blocks)))
        if self.is_classification:
            return np.asarray(ndtri(0.975) * np.linalg.norm(whitened, axis=1))
        spare_rows = self.Z.shape[1] - whitened.shape[1]
        return np.asarray(stdtrit(max(spare_rows, 1), 0.975) * np.sqrt(self._hc4(whitened)))

    def _hc4(self, whitened: Array) -> Array:
        """Cribari-Neto's variance, which allows for an unequal spread and for rows that pull hard."""
        design = self.Z.T @ self._axes[0]
        leverage = np.vecdot(design, design)
        is_far = leverage > HIGHEST_LEVERAGE
        power = np.minimum(leverage / leverage.mean(), 4)
        squares = np.square(self.Y[0] - self.fitted[0]) / np.where(is_far, np.inf, 1 - leverage) ** power
        squares[is_far] = squares.sum() / max(np.sum(~is_far), 1)
        variances = np.vecdot(whitened @ (squares * design.T @ design), whitened)
        rests_on_one = _lean_on(whitened, design[leverage > 1 - ROUNDING].T) | _lean_on(whitened, design[is_far].T, 0.5)
        return np.asarray(np.where(rests_on_one, np.nan, np.maximum(variances, 0)))

    def _jackknife(self, whitened: Array, blocks: Sequence[Array]) -> Array:
        """Leave out each block in turn, by one Newton step. MacKinnon, Nielsen and Webb (2023), JAE 38, 671-694."""
        whitening, _ = self._axes
        variances = np.zeros(len(whitened))
        for rows in blocks:
            score = ((self.Y[:, rows] - self.fitted[:, rows]) @ self.Z[:, rows].T).ravel() @ whitening
            _, roots, axes = np.linalg.svd(self._root_of_curvature(rows) @ whitening, full_matrices=False)
            is_alone = roots**2 > 1 - 1e-6
            gain = np.where(is_alone, 0, roots**2) / np.where(is_alone, 1, 1 - roots**2)
            shift = whitened @ (score + gain * (axes @ score) @ axes)
            variances += np.where(_lean_on(whitened, axes[is_alone].T), np.nan, shift**2)
        return variances * (1 - 1 / len(blocks))

    def _root_of_curvature(self, rows: Array) -> Array:
        """Return D, such that DᵀD is these rows' share of the curvature."""
        Z = self.Z[:, rows]
        p = self.fitted[:, rows]
        if not self.is_classification:
            return Z.T
        if len(p) == 1:
            return np.asarray((np.sqrt(p * (1 - p)) * Z).T)
        by_class = np.sqrt(p)[:, None] * (np.eye(len(p))[:, :, None] - p)
        return np.asarray(np.einsum("kcr,ir->krci", by_class, Z).reshape(-1, len(self.weights)))


def _axes(curvature: Array, flat: float) -> tuple[Array, Array]:
    """Return W, such that W Wᵀ inverts the curvature where there is any, and the directions in which there is none."""
    sizes, axes = np.linalg.eigh(curvature)
    return axes[:, sizes > flat] / np.sqrt(sizes[sizes > flat]), axes[:, sizes <= flat]


def _lean_on(contrasts: Array, directions: Array, share: float = ROUNDING) -> Array:
    return np.asarray(np.square(contrasts @ directions).sum(axis=1) >= share * np.vecdot(contrasts, contrasts))
