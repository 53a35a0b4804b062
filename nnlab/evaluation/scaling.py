"""Choosing the scales of a study: which columns go in logarithms, and which bounds the target keeps.

Each choice is judged by a linear model's misses on rows that are left out one at a time.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nnlab import budgets
from nnlab.errors import InputError
from nnlab.evaluation.bases import standardised
from nnlab.evaluation.randomisation import commonest_classes
from nnlab.models import logistic
from nnlab.models.examples import Array, Examples, with_ones
from nnlab.models.penalties import RIDGE_PENALTIES
from nnlab.models.ridge import RidgePath
from nnlab.models.scales import Scales
from nnlab.models.splits import sample_rows
from nnlab.names import find
from nnlab.preparing.problem import Problem

GAIN = 2  # In log likelihood, for a logarithm to be taken.
RELATIVE_GAIN = 1  # The same for a target, in relative misses as well.
FEW_VALUES = 10
# Over a narrower range, as of years, a logarithm is all but a straight line.
NARROWEST_RATIO = 1.5
# For a ceiling to hold, so many rows would have to cross it by the line's own misses, while none does.
EXPECTED_CROSSINGS = 2


def choose_scales(problem: Problem, log: str | Sequence[str] = "off") -> Scales:
    """`log` is "auto", "off", or the columns to take logarithms of."""
    whole = problem.distinct
    rows = min(budgets.TEST_ROWS, budgets.TEST_CELLS // whole.X.shape[1])
    sample = whole.take(sample_rows(whole, rows, seed=0))
    if log == "auto":
        logs = _logs_that_pay(whole, sample)
    elif log == "off":
        logs = Scales.plain(whole.X.shape[1])
    else:
        logs = _named_logs(problem, log)
    if whole.is_classification or whole.y.min() < 0:
        return logs
    return Scales(logs.log_inputs, logs.log_target, *_bounds(whole.y, logs, sample, problem.unit))


def _named_logs(problem: Problem, columns: Sequence[str]) -> Scales:
    names = [*problem.encoder.names, problem.target]
    starts = [part.start for part in problem.encoder.slices]
    values = np.column_stack([problem.examples.X, problem.examples.y])
    logged = np.zeros(values.shape[1], bool)
    for position in (find(typed, names, "feature or target") for typed in columns):
        is_target = position == len(starts)
        if problem.labels if is_target else problem.encoder.features[position].levels:
            raise InputError(f"{names[position]!r} holds labels, which have no logarithm. Take it out of log.")
        at = -1 if is_target else starts[position]
        if (least := np.nanmin(values[:, at])) <= 0:
            raise InputError(f"{names[position]!r} holds {least:g}, which has no logarithm. Take it out of log.")
        logged[at] = True
    return Scales(logged[:-1], bool(logged[-1]))


def _may_be_logged(values: Array) -> bool:
    least = np.fmin.reduce(values)
    if not 0 < NARROWEST_RATIO * least <= np.fmax.reduce(values):
        return False
    return len(np.unique(values[~np.isnan(values)])) > FEW_VALUES


def _logs_that_pay(whole: Examples, sample: Examples) -> Scales:
    candidates = np.array([_may_be_logged(values) for values in whole.X.T])
    plain = Scales(_inputs_to_log(sample, candidates))
    if whole.is_classification or not _may_be_logged(whole.y):
        return plain
    in_logs = Scales(np.zeros_like(candidates), log_target=True).apply(sample)
    logged = Scales(_inputs_to_log(in_logs, candidates), log_target=True)
    return logged if _log_target_pays(plain.apply(sample), logged.apply(sample)) else plain


def _inputs_to_log(sample: Examples, candidates: Array) -> Array:
    """Try each candidate on its own. One long tail can hide another, so those that fail are tried again after."""
    logged = np.zeros_like(candidates)
    for _ in range(3):
        if not (waiting := np.flatnonzero(candidates & ~logged)).size:
            break
        Z = standardised(Scales(logged).inputs(sample.X))
        gains = _gains(sample, Z, waiting, standardised(np.log(sample.X[:, waiting])))
        if not np.any(gains > GAIN):
            break
        logged[waiting[gains > GAIN]] = True
    return logged


def _gains(sample: Examples, Z: Array, positions: Array, logs: Array) -> Array:
    """Return the gain in held-out log likelihood as each of these columns is replaced by its logarithm."""
    if not sample.is_classification:
        line = Line.fit(Z, sample.y, np.ones(len(Z)))
        return _gain(line.left_out, line.left_out_with(positions, logs))
    gains = np.zeros(len(positions))
    classes = commonest_classes(sample)
    # Near its optimum, a logistic fit is weighted least squares. Each class is held against the rest.
    for y in (sample.y == label for label in (classes if len(classes) > 2 else classes[:1])):
        odds = logistic.newton(with_ones(Z), y.astype(float), 1.0).weights @ with_ones(Z)
        chance = logistic.chances(odds[None])[0].clip(1e-6, 1 - 1e-6)
        weights = chance * (1 - chance)
        line = Line.fit(Z, odds + (y - chance) / weights, weights, penalty=1.0)
        squares = np.square(line.left_out_with(positions, logs)).sum(axis=0)
        gains += (np.square(line.left_out).sum() - squares) / 2
    return gains


def _log_target_pays(plain: Examples, logged: Examples) -> bool:
    """The likelihood alone would log a true line whose spread grows, so relative misses must agree with it."""
    y = plain.y
    Z = standardised(plain.X)
    in_logs = Line.fit(standardised(logged.X), logged.y, np.ones(len(y))).left_out
    jacobian = logged.y.sum()
    if _gain(Line.fit(Z, y, np.ones(len(y))).left_out, in_logs) - jacobian <= GAIN:
        return False
    expected = np.exp(np.clip(logged.y - in_logs, logged.y.min(), logged.y.max()))
    weights = expected**-2 / np.mean(expected**-2)
    misses = np.sqrt(weights) * (y - np.mean(y / expected) * expected)
    return bool(_gain(Line.fit(Z, y, weights).left_out, misses) > RELATIVE_GAIN)


def _gain(before: Array, after: Array) -> Array:
    """Return the gain in Gaussian log likelihood from one set of misses to another, or to each column of them."""
    squares = [np.square(misses).sum(axis=0) + 1e-30 for misses in (before, after)]
    return np.asarray(len(before) / 2 * np.log(squares[0] / squares[1]))


def _bounds(y: Array, logs: Scales, sample: Examples, unit: str) -> tuple[float, float]:
    """A bound holds where the rows press against it: none crosses it, though the line's misses would take some over."""
    scaled = logs.apply(sample)
    misses = Line.fit(standardised(scaled.X), scaled.y, np.ones(len(scaled.y))).left_out
    fitted = scaled.y - misses
    reach = np.abs(misses).max()
    is_exact = reach < 0.01 * scaled.y.std()
    floor = 0.0 if logs.log_target or (min(fitted.min(), scaled.y.min()) < reach and not is_exact) else -np.inf
    ceiling = 1.0 if y.max() <= 1 else 100.0
    room = (np.log(ceiling) if logs.log_target else ceiling) - fitted
    crossings = np.sum(1 - np.searchsorted(np.sort(misses), room) / len(misses))
    is_share = ceiling == 1 or unit == "%" or np.count_nonzero(y == ceiling) > 1
    is_pressed = crossings > (0 if is_share else EXPECTED_CROSSINGS) and not is_exact
    return floor, ceiling if is_pressed and y.max() <= ceiling else np.inf


@dataclass(frozen=True, eq=False)
class Line:
    """A ridge fit. Each row is multiplied by the root of its weight, and so are its misses."""

    root: Array
    design: Array  # (rows, 1 + inputs)
    y: Array
    inverse: Array
    penalty: float

    @classmethod
    def fit(cls, Z: Array, y: Array, weights: Array, penalty: float | None = None) -> Line:
        if penalty is None:
            misses = RidgePath(with_ones(Z), y).left_out(RIDGE_PENALTIES)
            # Weights of very different sizes leave the penalty that suits equal ones too strong.
            penalty = float(RIDGE_PENALTIES[misses.argmin()]) * np.median(weights)
        root = np.sqrt(weights)
        design = root[:, None] * with_ones(Z).T
        inverse = np.linalg.inv(design.T @ design + np.diag(np.append(0, np.full(Z.shape[1], penalty + 1e-9))))
        return cls(root, design, root * y, inverse, penalty)

    def _parts(self) -> tuple[Array, Array, Array]:
        pull = self.design @ self.inverse
        return pull, self.y - self.design @ (self.y @ pull), np.vecdot(pull, self.design)

    @property
    def left_out(self) -> Array:
        _, misses, leverage = self._parts()
        return np.asarray(misses / np.maximum(1 - leverage, 1e-12))

    def left_out_with(self, positions: Array, columns: Array) -> Array:
        """Return (rows, positions): the misses when one input at a time is replaced, by two updates of rank one."""
        pull, misses, leverage = self._parts()
        columns = self.root[:, None] * columns
        removed = pull[:, 1 + positions] / np.sqrt(self.inverse.diagonal()[1 + positions])
        misses = misses[:, None] + removed * (self.y @ removed)
        added = columns - self.design @ (pull.T @ columns) + removed * np.vecdot(removed, columns, axis=0)
        size = np.maximum(np.vecdot(columns, added, axis=0) + self.penalty, 1e-12)
        misses -= added * np.vecdot(columns, misses, axis=0) / size
        leverage = leverage[:, None] - removed**2 + added**2 / size
        return np.asarray(misses / np.maximum(1 - leverage, 1e-12))
