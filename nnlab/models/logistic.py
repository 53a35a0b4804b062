"""Logistic regression by Newton's method with step control, and its least-squares counterpart.

Z is (1 + inputs, rows), with the ones first. The ridge penalty is ½ penalty Σ w², less the intercept.
Le Cessie and van Houwelingen (1992), Applied Statistics 41, 191-201.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from nnlab.models.examples import Array

PENALTIES = (100.0, 10.0, 1.0, 0.1, 0.01, 1e-3, 1e-4, 1e-6)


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

    def loss_along(length: float) -> float:
        moved = margins + length * shift
        losses = np.log1p(np.exp(-np.abs(moved))) - np.minimum(moved, 0)
        return float(losses.sum() + 0.5 * ridge @ (weights + length * step) ** 2)

    # The curvature only steers, so single precision will do until the end is near, or with a penalty throughout.
    steering, is_stiff = Z.astype(np.float32), penalty > 1e-5 * len(y)
    weights, margins = np.zeros(len(Z)), np.zeros(len(y))
    loss = float(len(y) * np.log(2))
    for iteration in range(1, max_iterations + 1):
        misfit = 1 / (1 + np.exp(np.minimum(margins, 60)))
        gradient = ridge * weights - Z @ (signs * misfit)
        curvature = information(steering, misfit).astype(float)
        # The small extra keeps constant and repeated columns solvable.
        extra = 1e-13 if is_stiff or steering is Z else 1e-6
        curvature += np.diag(ridge + extra * curvature.diagonal() + 1e-13)
        step = -np.linalg.solve(curvature, gradient)
        promised = -gradient @ step
        if promised < 1e-8 and (is_stiff or steering is Z):
            return Solution(weights + step, misfit, iteration, True)
        shift = signs * (step @ Z)
        length, loss = step_length(loss_along, loss)
        if not length and steering is Z:
            break
        if not length or (promised < 1e-3 and not is_stiff):
            steering = Z
        weights, margins = weights + length * step, margins + length * shift
    return Solution(weights, misfit, iteration, False)


def step_length(loss_along: Callable[[float], float], start: float) -> tuple[float, float]:
    """Halve a step until it lowers the loss, or double it while that pays. Return the length and the loss.

    Doubling matters on skewed or separable data, where Newton's steps are much too short.
    """
    for halvings in range(50):
        length = 0.5**halvings
        if (loss := loss_along(length)) <= start:
            break
    else:
        return 0.0, start
    while 1 <= length < 8 and (further := loss_along(2 * length)) < loss - 1e-9:
        length, loss = 2 * length, further
    return length, loss


def least_squares(Z: Array, y: Array, penalty: float) -> Array:
    """Ridge regression. Hoerl and Kennard (1970), Technometrics 12, 55-67."""
    weights: Array = np.linalg.lstsq(Z @ Z.T + np.diag(penalties(Z, penalty)), Z @ y)[0]
    return weights


def leverages(Z: Array, curvature: Array, penalty: float) -> Array:
    """Return zᵀ H⁻¹ z for each row, where H is the penalised curvature."""
    values: Array = np.vecdot(Z.T, np.linalg.solve(curvature + np.diag(penalties(Z, penalty) + 1e-13), Z).T)
    return values


def least_squares_left_out(Z: Array, y: Array, penalty: float) -> float:
    """Return the sum of squares when each row is predicted by a fit without it. Allen (1974), Technometrics 16."""
    misses = y - least_squares(Z, y, penalty) @ Z
    return float(np.square(misses / np.maximum(1 - leverages(Z, Z @ Z.T, penalty), 1e-12)).sum())


def logistic_left_out(Z: Array, y: Array, penalty: float) -> float:
    """The same for cross-entropy, each fit being one Newton step away. Rad and Maleki (2020), JRSS B 82."""
    solution = newton(Z, y, penalty)
    misfit = solution.misfit
    leverage = leverages(Z, information(Z, misfit), penalty)
    lost = misfit * leverage / np.maximum(1 - misfit * (1 - misfit) * leverage, 1e-12)
    return float(np.logaddexp(0, lost - (2 * y - 1) * (solution.weights @ Z)).sum())


def best_penalty(left_out: Callable[[Array, Array, float], float], Z: Array, y: Array) -> float:
    """Weaken the penalty for as long as that helps the left-out rows."""
    chosen, lowest = PENALTIES[0], np.inf
    for penalty in PENALTIES:
        if (loss := left_out(Z, y, penalty)) < lowest:
            chosen, lowest = penalty, loss
        elif penalty < 1:
            break
    return chosen
