"""Scores of predictions. Classes count from 0. Scores are one number a row, or past two classes a column each."""

import numpy as np

from nnlab.models.examples import Array


def confusion(y: Array, predicted: Array, classes: int = 2) -> Array:
    """Count the rows by actual class (down) and predicted class (across). For two: [[TN, FP], [FN, TP]]."""
    return np.bincount((classes * y + predicted).astype(int), minlength=classes**2).reshape(classes, classes)


def error_rate(matrix: Array) -> float:
    return float((matrix.sum() - matrix.trace()) / matrix.sum())


def predicted_classes(scores: Array, cutoff: float) -> Array:
    return scores > cutoff if scores.ndim == 1 else scores.argmax(axis=1)


def log_loss(y: Array, probabilities: Array) -> float:
    """The mean of −log(the probability given to the true class). A flat denial counts as one in a million."""
    if probabilities.ndim == 1:
        probabilities = np.column_stack([1 - probabilities, probabilities])
    return float(-np.log(np.clip(probabilities[np.arange(len(y)), y.astype(int)], 1e-6, 1)).mean())


def rmse(y: Array, predicted: Array) -> float:
    return float(np.sqrt(np.mean(np.square(y - predicted))))


def auc(y: Array, scores: Array) -> float:
    """The chance that a positive row outscores a negative one, ties counting half; ½ with one class.

    Past two classes, the mean for each against the rest. Hanley and McNeil (1982), Radiology 143, 29-36.
    """
    if scores.ndim > 1:
        return float(np.mean([auc(y == label, scores[:, int(label)]) for label in np.unique(y)]))
    scores = _tied(scores)
    negatives, positives = np.sort(scores[y == 0]), scores[y == 1]
    if not len(negatives) or not len(positives):
        return 0.5
    beaten = np.searchsorted(negatives, positives, "left") + np.searchsorted(negatives, positives, "right")
    return float(beaten.mean() / (2 * len(negatives)))


def _tied(scores: Array) -> Array:
    """A matrix product rounds equal rows differently by their position. Twelve digits keep them tied."""
    mantissas, exponents = np.frexp(scores)
    return np.asarray(np.ldexp(mantissas.round(12), exponents))


def roc(y: Array, scores: Array) -> tuple[Array, Array]:
    """Return the false and true positive rates at each threshold, from (0, 0) to (1, 1)."""
    _, rank = np.unique(-_tied(scores), return_inverse=True)
    false, true = (np.append(0, np.bincount(rank, y == label).cumsum()) for label in (0, 1))
    return false / max(false[-1], 1), true / max(true[-1], 1)


def calibration(y: Array, probabilities: Array, bins: int = 8) -> tuple[Array, Array, Array]:
    """Return the mean probability, the share of positives and the rows in each bin that has any.

    DeGroot and Fienberg (1983), The Statistician 32, 12-22.
    """
    position = np.minimum(probabilities * bins / max(probabilities.max(), 1e-12), bins - 1).astype(int)
    rows = np.bincount(position)
    used = rows > 0
    return (
        np.bincount(position, probabilities)[used] / rows[used],
        np.bincount(position, y)[used] / rows[used],
        rows[used],
    )
