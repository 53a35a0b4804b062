"""A slip of the original R programs, which `--course` repeats and which no exercise should have to carry."""

from collections.abc import Callable

import numpy as np

from nnlab.models.examples import Array

Pass = Callable[[Array, Array, Array, float], tuple[Array, Array]]


def carrying(one_pass: Pass) -> Pass:
    """Make a perceptron's pass add the last pass's outputs to its sums. Use a new one for each training."""
    last: Array | float = 0.0

    def carried(X: Array, y: Array, w: Array, learning_rate: float) -> tuple[Array, Array]:
        nonlocal last
        # The old outputs are one more input, whose weight is always 1.
        wider = np.column_stack([X, np.broadcast_to(last, len(X))])
        w, last = one_pass(wider, y, np.append(w, 1), learning_rate)
        return w[:-1], last

    return carried
