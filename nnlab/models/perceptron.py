"""The batch perceptron. Rosenblatt (1958), Psychological Review 65, 386-408."""

import numpy as np

from nnlab.models.examples import Array


def pocket(Z: Array, y: Array, weights: Array, learning_rate: float, max_passes: int) -> tuple[Array, int, int]:
    """Return the weights that made the fewest mistakes, how many that was, and the number of passes.

    Z is (1 + inputs, rows), and y is -1 or +1. Gallant (1990), IEEE Transactions on Neural Networks 1, 179-191.
    """
    best = weights
    fewest = len(y) + 1
    passes = 0
    while fewest and passes < max_passes:
        misses = y - np.sign(weights @ Z)
        if (mistakes := int(np.count_nonzero(misses))) < fewest:
            best = weights
            fewest = mistakes
        weights = weights + learning_rate * (Z @ misses)
        passes = passes + 1
    return best, fewest, passes
