"""What a fitted model relies on, and which way. A feature is a slice of the inputs: one column, or its indicators."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nnlab import budgets
from nnlab.evaluation.held_out import HeldOut, score
from nnlab.models.examples import Array, Examples
from nnlab.models.scales import Predictor
from nnlab.models.splits import sample_rows

STEPS = 24
FEW_VALUES = 10  # Each of so few is a step of its own.
# The share of a curve's ups and downs that a shape must account for: one way or one turn throughout, and one main way.
ALL_OF_IT = 0.99
MAIN_WAY = 0.6
MOST_ROWS = 0.75  # That follow the main way.
FURTHEST_OUT = 0.2  # How far a curve may leave the target's range, as a share of that.


def permutation_importance(held_out: HeldOut, model: str, features: Sequence[slice], seed: int) -> Array:
    """Return, as (splits, features), how much the test score worsens when one feature is shuffled.

    Breiman (2001), Machine Learning 45, 5-32.
    """
    rng = np.random.default_rng(seed)
    examples = held_out.examples
    cells = len(features) * examples.X[held_out.splits[0].test[: budgets.IMPORTANCE_ROWS]].size
    count = min(max(budgets.IMPORTANCE_CELLS // cells, 2), budgets.IMPORTANCE_SPLITS)
    losses = []
    for number, split in enumerate(held_out.splits[:count]):
        rows = split.test[sample_rows(examples.take(split.test), budgets.IMPORTANCE_ROWS, seed)]
        X = examples.X[rows]
        predictions = [held_out.predict(model, number, X)]
        for columns in features:
            intact = X[:, columns].copy()
            # From the whole table, since a fold may be too small to shuffle.
            X[:, columns] = examples.X[rng.integers(len(examples.X), size=len(X)), columns]
            predictions.append(held_out.predict(model, number, X))
            X[:, columns] = intact
        fit = held_out.fits[model][number]
        scores = [score(held_out.metric, fit, examples.y[rows], own) for own in predictions]
        losses.append(np.subtract(scores[1:], scores[0]))
    return np.negative(losses) if held_out.metric == "auc" else np.array(losses)


@dataclass(frozen=True, eq=False)
class Curve:
    """A model's answers along one feature: at some of its values, or for each of its labels by number."""

    at: Array
    answers: Array  # (at, outputs), in the target's own unit or as probabilities.
    rows: Array  # How many lie in each step between two values, or stand behind each point.
    shape: str  # For one output, that of `shape_of`. Else "classes" or "labels".
    in_logs: bool = False  # Whether the shape is that of the answers' logarithms.
    is_overblown: bool = False  # It goes far beyond the target's range, as other features cancel it in real rows.


def along_number(predictor: Predictor, examples: Examples, column: int) -> Curve:
    """Move each row only to the ends of its own step of the feature, and add up the mean changes.

    So the model is asked only about rows like those that it saw. These are Apley and Zhu's accumulated local effects.
    """
    known = np.flatnonzero(~np.isnan(examples.X[:, column]))
    X = examples.X[np.random.default_rng(0).permutation(known)[: budgets.CURVE_ROWS]]
    at = np.unique(np.quantile(X[:, column], np.linspace(0, 1, STEPS + 1), method="nearest"))
    step = np.searchsorted(at, X[:, column]).clip(1, None) - 1
    in_logs = predictor.scales.log_target

    def answers(values: Array) -> Array:
        moved = X.copy()
        moved[:, column] = values
        scores = predictor.scores(moved).reshape(len(X), -1)
        return np.log(scores) if in_logs else scores

    changes = answers(at[np.minimum(step + 1, len(at) - 1)]) - answers(at[step])
    means = [changes[step == number].mean(axis=0) for number in range(len(at) - 1)]
    curve = np.cumsum([np.zeros(changes.shape[1]), *means], axis=0)
    curve += answers(X[:, column]).mean(axis=0) - [np.interp(X[:, column], at, own).mean() for own in curve.T]
    possible = curve.clip(0, 1) if examples.is_classification else predictor.scales.undo(curve)
    Y = np.log(examples.Y) if in_logs else examples.Y
    is_overblown = max(curve.max() - Y.max(), Y.min() - curve.min()) > FURTHEST_OUT * np.ptp(Y)
    rows = np.bincount(step, minlength=len(at))[:-1]
    shape = shape_of(np.log(possible[:, -1]) if in_logs else possible[:, -1], rows)
    return Curve(at, possible, rows, shape, in_logs, bool(is_overblown))


def among_rows(predictor: Predictor, examples: Examples, column: int) -> Curve:
    """Average the answers of the rows in each step of a feature. It shows which classes its values go with."""
    known = np.flatnonzero(~np.isnan(examples.X[:, column]))
    X = examples.X[np.random.default_rng(0).permutation(known)[: budgets.CURVE_ROWS]]
    edges = np.quantile(X[:, column], np.linspace(0, 1, int(np.clip(len(X) // 15, 4, 10)) + 1)[1:-1])
    # Where most rows share the greatest value, the others still form a step of their own.
    step = np.searchsorted(edges, X[:, column], "right" if edges[0] == X[:, column].max() else "left")
    if len(np.unique(X[:, column])) <= FEW_VALUES:
        step = X[:, column]
    scores = predictor.scores(X)
    steps = [step == number for number in np.unique(step)]
    at = np.array([np.median(X[rows, column]) for rows in steps])
    answers = np.array([scores[rows].mean(axis=0) for rows in steps])
    return Curve(at, answers, np.sum(steps, axis=1), "classes" if np.ptp(answers, axis=0).any() else "flat")


def along_labels(predictor: Predictor, examples: Examples, columns: slice) -> Curve:
    """Average the answers for the rows that have each label. No row is given a label that it does not have."""
    codes = examples.X[:, columns] @ np.arange(1, columns.stop - columns.start + 1)
    order = np.random.default_rng(0).permutation(len(codes))
    at, rows = np.unique(codes.astype(int), return_counts=True)
    most = max(10 * budgets.CURVE_ROWS // len(at), 20)
    members = [order[codes[order] == code][:most] for code in at]
    scores = predictor.scores(examples.X[np.concatenate(members)])
    parts = np.split(scores.reshape(len(scores), -1), np.cumsum(list(map(len, members)))[:-1])
    return Curve(at, np.array([part.mean(axis=0) for part in parts]), rows, "labels")


def shape_of(values: Array, rows: Array) -> str:
    """Return "flat", "rises", "falls", "mostly rises", "mostly falls", "valley", "peak" or "varies"."""
    changes = np.diff(values)
    travelled = np.abs(changes).sum()
    if travelled <= 1e-9 * np.abs(values).max():
        return "flat"
    first, last = values[[0, -1]]
    way = "rises" if last > first else "falls"
    if abs(last - first) >= ALL_OF_IT * travelled:
        return way
    rows_that_follow = rows[changes * (last - first) > 0].sum()
    if abs(last - first) >= MAIN_WAY * travelled and rows_that_follow >= MOST_ROWS * rows.sum():
        return f"mostly {way}"
    turns = {"valley": first + last - 2 * values.min(), "peak": 2 * values.max() - first - last}
    return next((shape for shape, part in turns.items() if part >= ALL_OF_IT * travelled), "varies")


def closeness(examples: Examples, features: Sequence[slice]) -> Array:
    """Return the share of the target's variance that each feature explains alone, by a line or by its labels."""
    X = examples.filled()
    Y = examples.Y - examples.Y.mean(axis=0)
    explained = []
    for columns in features:
        if columns.stop - columns.start > 1 and np.isin(X[:, columns.start], (0, 1)).all():
            codes = (X[:, columns] @ np.arange(1, columns.stop - columns.start + 1)).astype(int)
            rows = np.bincount(codes).clip(1)
            explained.append(sum((np.bincount(codes, y) ** 2 / rows).sum() for y in Y.T))
        else:
            x = X[:, columns][:, :1] - X[:, columns][:, :1].mean(axis=0)
            explained.append(np.square(x.T @ Y).sum() / (np.square(x).sum() or 1))
    # Each label explains one row's worth by chance alone.
    widths = np.array([columns.stop - columns.start for columns in features])
    left = 1 - np.array(explained) / np.square(Y).sum()
    shares: Array = 1 - left * (len(Y) - 1) / np.maximum(len(Y) - 1 - widths, 1)
    return shares
