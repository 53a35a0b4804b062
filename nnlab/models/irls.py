"""Logistic regression by plain iteratively reweighted least squares, with the conventions of R's glm.

It has no step control, so it can blow up. `logistic.newton` is the safe way to the same estimate.
"""

import numpy as np

from nnlab.models.examples import Array

EPSILON = float(np.finfo(float).eps)
RANK_TOLERANCE = 1e-11


def is_well_conditioned(products: Array) -> bool:
    """Whether XᵀX may stand in for the QR decomposition of X, which takes ten times as long."""
    try:
        return bool(np.all(np.linalg.cholesky(products).diagonal() ** 2 > 1e-4 * products.diagonal()))
    except np.linalg.LinAlgError:
        return False


def independent_columns(X: Array) -> Array:
    """Mark the columns that are not linear combinations of earlier ones."""
    if is_well_conditioned(X.T @ X):
        return np.ones(X.shape[1], bool)
    R = np.asarray(np.linalg.qr(X, mode="r"))  # The same geometry in fewer rows.
    basis = np.zeros((X.shape[1], len(R)))
    kept = np.zeros(X.shape[1], bool)
    for position, column in enumerate(R.T):
        rest = column
        for _ in range(2):  # The second projection removes the rounding error of the first.
            rest = rest - (basis @ rest) @ basis
        if np.linalg.norm(rest) > RANK_TOLERANCE * np.linalg.norm(column):
            basis[position] = rest / np.linalg.norm(rest)
            kept[position] = True
    return kept


def probability(eta: Array) -> tuple[Array, Array]:
    """Return μ and dμ/dη. Like R, hold both at machine precision beyond |η| = 30."""
    odds = np.where(eta < -30, EPSILON, np.where(eta > 30, 1 / EPSILON, np.exp(eta.clip(-30, 30))))
    return odds / (1 + odds), np.where(np.abs(eta) > 30, EPSILON, odds / (1 + odds) ** 2)


def deviance(y: Array, mu: Array) -> float:
    return float(-2 * np.log(np.where(y == 1, mu, 1 - mu)).sum())


def reweighted_step(X: Array, y: Array, eta: Array) -> tuple[Array, Array]:
    """Solve one weighted least-squares problem. Return β and the new η."""
    mu, slope = probability(eta)
    z = eta + (y - mu) / slope
    root = np.sqrt(slope**2 / (mu * (1 - mu)))
    weighted = root[:, None] * X
    if is_well_conditioned(products := weighted.T @ weighted):
        beta = np.linalg.solve(products, (root * z) @ weighted)
        return beta, X @ beta
    Q, R = np.linalg.qr(weighted)
    c = Q.T @ (root * z)
    # Q c / root is X β, less the rounding error that would steer a diverging fit.
    return np.linalg.solve(R, c), Q @ c / root


def irls(X: Array, y: Array, max_iterations: int = 25) -> tuple[Array, list[float], bool]:
    """Return the coefficients (NaN for a dependent column), each deviance, and whether it settled."""
    kept = independent_columns(X)
    design = X[:, kept]
    mu = (y + 0.5) / 2
    eta = np.log(mu / (1 - mu))
    coefficients = np.full(X.shape[1], np.nan)
    deviances = [deviance(y, mu)]
    settled = False
    while not settled and len(deviances) <= max_iterations:
        coefficients[kept], eta = reweighted_step(design, y, eta)
        deviances.append(deviance(y, probability(eta)[0]))
        settled = abs(deviances[-1] - deviances[-2]) / (abs(deviances[-1]) + 0.1) < 1e-8
    return coefficients, deviances[1:], settled
