"""The batch perceptron, with two ways to decide when it is done.

X is (rows, inputs) and includes a column of ones; y is -1 or +1.
Rosenblatt (1958), Psychological Review 65, 386-408.
"""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from nnlab.models.examples import Array

Passes = Iterator[tuple[float, Array, Array]]


def passes(X: Array, y: Array, weights: Array, learning_rate: float, carry_output: bool = False) -> Passes:
    """Yield each pass's error, with the weights before and after its update."""
    outputs = np.zeros(len(y))
    while True:
        outputs = np.sign(X @ weights + carry_output * outputs)
        updated = weights + learning_rate * (y - outputs) @ X
        yield np.count_nonzero(outputs != y) / len(y), weights, updated
        weights = updated


def until_no_gain(training: Passes, tolerance: float) -> tuple[Array, list[float]]:
    """The lab's rule: stop after the first pass that gains no more than `tolerance`."""
    errors = [1.0]
    while True:
        error, _, updated = next(training)
        errors.append(error)
        if errors[-2] - error <= tolerance:
            return updated, errors[1:]


def pocket(training: Passes, max_passes: int) -> tuple[Array, list[float]]:
    """Keep the best weights that were scored. Gallant (1990), IEEE Trans. Neural Networks 1, 179-191."""
    errors: list[float] = []
    lowest, best = np.inf, np.empty(0)
    for error, scored, _ in islice(training, max_passes):
        errors.append(error)
        if error < lowest:
            lowest, best = error, scored
        if error == 0:
            break
    return best, errors
