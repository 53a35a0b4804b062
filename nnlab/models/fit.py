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

    def outputs(self, X: Array) -> Array:
        """Return (rows, outputs) for raw rows, in the target's own unit."""
        parts = []
        for start in range(0, max(len(X), 1), ROWS_AT_ONCE):
            inputs = with_ones(self.scale_x.apply(X[start : start + ROWS_AT_ONCE]))
            stack = Stack(self.network, self.weights[None], inputs[None], np.empty(0))
            with np.errstate(over="ignore", invalid="ignore"):
                stack.forward()
            parts.append(stack.output[0].T)
        return self.scale_y.undo(np.concatenate(parts))

    def scores(self, X: Array) -> Array:
        """Return one number a row (a value, a probability or a perceptron's sum), or a column for each output."""
        outputs = self.outputs(X)
        return outputs[:, 0] if outputs.shape[1] == 1 else outputs

    @property
    def coefficients(self) -> Array:
        """A linear model's weights in the columns' own units: (outputs, 1 + inputs), the intercept first."""
        (layer,) = self.layers
        raw: Array = self.scale_y.spread[:, None] * layer @ self.scale_x.unscaling.T
        raw[:, 0] += self.scale_y.centre
        return raw
