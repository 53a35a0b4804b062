"""Detecting separation, under which logistic regression has no finite estimate.

Albert and Anderson (1984), Biometrika 71, 1-10. The linear programme follows Konis (2007),
"Linear programming algorithms for detecting separated data in binary logistic regression models".
"""

from dataclasses import dataclass

import numpy as np
lazy from scipy import sparse
lazy from scipy.optimize import linprog

from nnlab.models.examples import Array
from nnlab.models.logistic import Solution

NEAREST_ROWS = 1500
# Past this many cells the search for a small set of columns takes far longer than the fit.
LARGEST_PROGRAMME = 250_000


@dataclass(frozen=True)
class Separation:
    kind: str  # "none", "quasi" or "complete"
    rows: int = 0  # How many a hyperplane puts strictly on their own side, with none on the wrong one.
    columns: tuple[int, ...] = ()  # Inputs that do it alone, or else a set that does it together.


def find_separation(Z: Array, y: Array, unpenalised: Solution) -> Separation:
    """Z is (1 + inputs, rows), standardised. The unpenalised fit narrows the search."""
    signed = (Z * (2 * y - 1)).T
    if np.all(signed @ unpenalised.weights > 0):
        strict = np.ones(len(y), bool)
    else:
        strict = _strict_rows(signed, unpenalised.misfit > (1e-5 if unpenalised.converged else 1))
    if not strict.any():
        return Separation("none")
    columns = _lone_columns(Z[1:], y) or _joint_columns(signed, strict, unpenalised.weights)
    return Separation("complete" if strict.all() else "quasi", int(strict.sum()), columns)


def _strict_rows(signed: Array, doubtful: Array) -> Array:
    """Rows that the fit is still unsure of must lie on any separating hyperplane, which leaves few."""
    overlap = signed[doubtful]
    sizes, axes = np.linalg.eigh(overlap.T @ overlap)
    heights = signed[~doubtful] @ axes[:, sizes <= 1e-12 * max(sizes[-1], 1)]
    heights[np.abs(heights) < 1e-7] = 0
    movable = heights.any(axis=1)
    strict = np.zeros(len(signed), bool)
    if not movable.any():
        return strict
    # Maximise Σ t over directions v, subject to 0 ≤ t ≤ 1 and t ≤ heights v.
    distinct, copies = np.unique(heights[movable], axis=0, return_inverse=True)
    rows, free = distinct.shape
    solution = linprog(
        np.repeat([0, -1], [free, rows]),
        A_ub=sparse.hstack([sparse.csr_array(-distinct), sparse.eye_array(rows)]),
        b_ub=np.zeros(rows),
        bounds=[(None, None)] * free + [(0, 1)] * rows,
    )
    # If the solver gives up, the fit's own word stands: it is certain of these rows.
    strict[np.flatnonzero(~doubtful)[movable]] = solution.x[free:][copies] > 0.5 if solution.success else True
    return strict


def _lone_columns(inputs: Array, y: Array) -> tuple[int, ...]:
    if y.min() == y.max():
        return ()
    no = inputs[:, y == 0]
    yes = inputs[:, y == 1]
    apart = (no.max(axis=1) <= yes.min(axis=1)) | (yes.max(axis=1) <= no.min(axis=1))
    return tuple(np.flatnonzero(apart & (np.ptp(inputs, axis=1) > 0)).tolist())


def _joint_columns(signed: Array, strict: Array, weights: Array) -> tuple[int, ...]:
    """Find the separating direction of least absolute size, on the rows nearest to the boundary.

    Failing that, the fit's own direction serves. The columns come largest first.
    """
    nearest = np.argsort(signed @ weights)
    rows = np.concatenate([nearest[side[nearest]][:NEAREST_ROWS] for side in (strict, ~strict)])
    cost = np.concatenate([[0], np.ones(signed.shape[1] - 1)])
    sizes = np.abs(weights[1:])
    if len(rows) * len(cost) <= LARGEST_PROGRAMME:
        solution = linprog(np.tile(cost, 2), A_ub=np.hstack([-signed[rows], signed[rows]]), b_ub=-1.0 * strict[rows])
        if solution.success:
            sizes = solution.x.reshape(2, -1).sum(axis=0)[1:]
    return tuple(int(column) for column in np.argsort(-sizes) if sizes[column] > 1e-8 * sizes.max())
