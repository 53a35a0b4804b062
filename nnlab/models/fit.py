"""A fitted model. Linear models and baselines are networks with no hidden layer."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from nnlab.models.examples import Array, Sample, Scaler, with_ones
from nnlab.models.network import Network
from nnlab.models.stack import Stack

ROWS_AT_ONCE = 8192


@dataclass(frozen=True, eq=False)
class Fit:
    network: Network
    weights: Array
    scale_x: Scaler
    scale_y: Scaler
    converged: bool = True
    steps: int = 0
    decay: float = 0.0

    @classmethod
    def linear(cls, sample: Sample, weights: Array, output: str, converged: bool = True, steps: int = 0) -> Self:
        """Wrap the weights of a linear model with one output, bias first."""
        network = Network((len(weights) - 1, 1), output=output, loss="ce" if output == "logistic" else "sse")
        return cls(network, weights, sample.scale_x, sample.scale_y, converged, steps)

    @property
    def probabilistic(self) -> bool:
        return self.network.output in ("logistic", "softmax")

    @property
    def layers(self) -> list[Array]:
        """One (units, 1 + inputs) matrix a layer, biases first."""
        return self.network.layers(self.weights)

    @property
    def cutoff(self) -> float:
        """The score above which a two-class model answers with the positive class."""
        return 0.5 if self.network.output == "logistic" else 0.0

    def forward(self, X: Array) -> Stack:
        """Return a stack of one, after a forward pass over raw rows."""
        stack = Stack(self.network, self.weights[None], with_ones(self.scale_x.apply(X))[None], np.empty(0))
        with np.errstate(over="ignore", invalid="ignore"):
            stack.forward()
        return stack

    def outputs(self, X: Array) -> Array:
        """Return (rows, outputs) for raw rows, in the target's own unit."""
        starts = range(0, max(len(X), 1), ROWS_AT_ONCE)
        parts = [self.forward(X[start : start + ROWS_AT_ONCE]).output[0].T for start in starts]
        return self.scale_y.undo(np.concatenate(parts))

    def scores(self, X: Array) -> Array:
        """Return the one output of each row: a value, a probability or a perceptron's sum."""
        return self.outputs(X)[:, 0]
