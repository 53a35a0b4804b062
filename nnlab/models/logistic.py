"""Logistic regression for two or more classes, by Newton's method with step control.

Z is (1 + inputs, rows), with the ones first. Y holds 0 and 1: one row for two classes, else a row for each class.
The ridge penalty is ½ penalty Σ w², less the intercepts.
Le Cessie and van Houwelingen (1992), Applied Statistics 41, 191-201.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from nnlab.models import functions
from nnlab.models.examples import Array


@dataclass(frozen=True, eq=False)
class Solution:
    weights: Array  # Flat, class by class.
    misfit: Array  # Each row's probability of a class that it does not have.
    iterations: int
    converged: bool


def chances(sums: Array) -> Array:
    if len(sums) == 1:
        return functions.logistic(np.maximum(sums, -60))
    probabilities: Array = functions.softmax(sums[None].copy())[0]
    return probabilities


def cross_entropy(sums: Array, Y: Array) -> float:
    if len(sums) == 1:
        return float((np.log1p(np.exp(-np.abs(sums))) + np.maximum(sums, 0) - Y * sums).sum())
    sums = sums - sums.max(axis=0)
    return float(np.log(np.exp(sums).sum(axis=0)).sum() - (Y * sums).sum())


def information(Z: Array, p: Array) -> Array:
    """Return the second derivatives of the cross-entropy, in the precision of Z."""
    shared = (p.astype(Z.dtype)[:, None] * Z).reshape(-1, Z.shape[1]) if len(p) > 1 else Z[:, :0]
    matrix: Array = -(shared @ shared.T)
    for label, root in enumerate(np.sqrt(p * (1 - p)).astype(Z.dtype)):
        weighted = Z * root
        own = slice(label * len(Z), (label + 1) * len(Z))
        matrix[own, own] = weighted @ weighted.T
    return matrix


def common_shift(outputs: int, size: int) -> Array | float:
    """Adding the same to every class's weights changes no probability. This curvature keeps their sum at 0."""
    return np.tile(np.eye(size), (outputs, outputs)) if outputs > 1 else 0.0


def newton(Z: Array, Y: Array, penalty: float, max_iterations: int = 100) -> Solution:
    """Minimise the penalised cross-entropy. No step ever raises it."""
    Y = np.atleast_2d(Y)
    ridge = np.tile(np.append(0.0, np.full(len(Z) - 1, penalty)), len(Y))

    def loss_along(length: float) -> float:
        return cross_entropy(sums + length * shift, Y) + float(0.5 * ridge @ (weights + length * step) ** 2)

    # The curvature only steers, so single precision will do until the end is near, or with a penalty throughout.
    steering = Z.astype(np.float32)
    is_stiff = penalty > 1e-5 * Z.shape[1]
    weights = np.zeros(len(ridge))
    sums = np.zeros(Y.shape)
    loss = cross_entropy(sums, Y)
    for iteration in range(1, max_iterations + 1):
        p = chances(sums)
        misfit = np.abs(p - Y).max(axis=0)
        gradient = ridge * weights + ((p - Y) @ Z.T).ravel()
        curvature = information(steering, p).astype(float) + common_shift(len(Y), len(Z))
        # The small extra keeps constant and repeated columns solvable.
        extra = 1e-13 if is_stiff or steering is Z else 1e-6
        curvature += np.diag(ridge + extra * curvature.diagonal() + 1e-13)
        step = -np.linalg.solve(curvature, gradient)
        promised = -gradient @ step
        if promised < 1e-8 and (is_stiff or steering is Z):
            return Solution(weights + step, misfit, iteration, True)
        shift = step.reshape(len(Y), -1) @ Z
        length, loss = step_length(loss_along, loss)
        if not length and steering is Z:
            break
        if not length or (promised < 1e-3 and not is_stiff):
            steering = Z
        weights = weights + length * step
        sums = sums + length * shift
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
        length = 2 * length
        loss = further
    return length, loss
