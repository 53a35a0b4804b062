"""Logistic regression by Newton's method with step halving, and its least-squares counterpart.

Z is (1 + inputs, rows), with the ones first. The ridge penalty is ½ penalty Σ w², less the intercept.
Le Cessie and van Houwelingen (1992), Applied Statistics 41, 191-201.
"""

from dataclasses import dataclass

import numpy as np

from nnlab.models.examples import Array


@dataclass(frozen=True, eq=False)
class Solution:
    weights: Array
    misfit: Array  # Each row's probability of the class that it does not have.
    iterations: int
    converged: bool


def penalties(Z: Array, penalty: float) -> Array:
    return np.concatenate([[0.0], np.full(len(Z) - 1, penalty)])


def information(Z: Array, misfit: Array) -> Array:
    """Return Z diag(p (1 − p)) Zᵀ, in the precision of Z."""
    weighted = Z * np.sqrt(misfit * (1 - misfit)).astype(Z.dtype)
    matrix: Array = weighted @ weighted.T
    return matrix


def newton(Z: Array, y: Array, penalty: float, max_iterations: int = 100) -> Solution:
    """Minimise the penalised cross-entropy for y of 0 and 1. No step ever raises it."""
    signs, ridge = 2 * y - 1, penalties(Z, penalty)

    def evaluate(weights: Array) -> tuple[float, Array]:
        margins = signs * (weights @ Z)
        odds = np.exp(-np.abs(margins))
        loss = np.log1p(odds).sum() - np.minimum(margins, 0).sum()
        return loss + 0.5 * ridge @ weights**2, np.where(margins > 0, odds, 1) / (1 + odds)

    # The curvature only steers. A penalty keeps it well conditioned, and then single precision will do.
    steering = Z.astype(np.float32) if penalty > 1e-5 * len(y) else Z
    weights = np.zeros(len(Z))
    loss, misfit = evaluate(weights)
    for iteration in range(1, max_iterations + 1):
        gradient = ridge * weights - Z @ (signs * misfit)
        curvature = information(steering, misfit).astype(float)
        # The small extra keeps constant and repeated columns solvable.
        curvature += np.diag(ridge + 1e-13 * curvature.diagonal() + 1e-13)
        step = np.linalg.solve(curvature, gradient)
        if gradient @ step < 1e-8:
            return Solution(weights - step, misfit, iteration, True)
        for length in 0.5 ** np.arange(50):
            new_loss, new_misfit = evaluate(weights - length * step)
            if new_loss <= loss:
                weights, loss, misfit = weights - length * step, new_loss, new_misfit
                break
        else:
            break
    return Solution(weights, misfit, iteration, False)


def least_squares(Z: Array, y: Array, penalty: float) -> Array:
    """Ridge regression. Hoerl and Kennard (1970), Technometrics 12, 55-67."""
    return np.linalg.lstsq(Z @ Z.T + np.diag(penalties(Z, penalty)), Z @ y)[0]
