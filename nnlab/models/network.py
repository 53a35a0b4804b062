"""A feed-forward network's shape and functions, and where each weight lies in its flat vector."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from nnlab.models.examples import Array
from nnlab.models.functions import Activation, built_in, cross_entropy


@dataclass(frozen=True)
class Network:
    """With no hidden layer this is a linear model. The loss is "sse" or "ce" (cross-entropy)."""

    sizes: tuple[int, ...]  # Inputs, each hidden layer, outputs.
    activation: str = "tanh"
    output: str = "linear"
    loss: str = "sse"

    @cached_property
    def n_weights(self) -> int:
        return sum((1 + inputs) * units for inputs, units in pairwise(self.sizes))

    def layers(self, weights: Array) -> list[Array]:
        """View flat weights (..., n_weights) as one (..., units, 1 + inputs) block a layer, biases first."""
        blocks = []
        start = 0
        for inputs, units in pairwise(self.sizes):
            stop = start + (1 + inputs) * units
            blocks.append(weights[..., start:stop].reshape(*weights.shape[:-1], units, 1 + inputs))
            start = stop
        return blocks

    def present(self, weights: Array) -> list[Array]:
        """Return the layers as they are shown, with NaN for a weight that is no part of the network."""
        return self.layers(weights)

    @property
    def activation_names(self) -> list[str]:
        return [self.activation] * (len(self.sizes) - 2) + [self.output]

    def activations(self) -> list[Activation]:
        return list(map(built_in, self.activation_names))

    def losses(self, output: Array, Y: Array) -> Array:
        """Return the loss of each output in each row."""
        if self.loss == "sse":
            squares: Array = np.square(output - Y)
            return 0.5 * squares
        return -Y * np.log(output + 1e-30) if self.output == "softmax" else cross_entropy(output, Y)

    def output_deltas(self, top: Activation, output: Array, Y: Array, out: Array) -> None:
        """Write the loss's derivative by the last layer's sums. With cross-entropy, that layer's slope cancels."""
        np.subtract(output, Y, out=out)
        if self.loss == "sse" and self.output != "linear":
            out *= top.slope(output)

    def hold(self, gradient: Array) -> None:
        """Clear the gradient of any weights that must not move. Here all may."""

    @cached_property
    def penalised(self) -> Array:
        """How much of the weight decay falls on each weight.

        An output's bias is free. A hidden bias gets a little, which stops a saturated unit from drifting.
        """
        shares = np.ones(self.n_weights)
        *hidden, output = self.layers(shares)
        for layer in hidden:
            layer[:, 0] = 0.1
        output[:, 0] = 0
        return shares

    def random_weights(self, count: int, rng: np.random.Generator) -> Array:
        """Draw (count, n_weights) start weights that give each unit a sum of about unit variance."""
        weights = rng.standard_normal((count, self.n_weights))
        layers = self.layers(weights)
        for layer in layers:
            layer[..., 1:] /= np.sqrt(layer.shape[-1] - 1)
        layers[-1] *= 0.3
        if self.activation == "logistic":  # σ(2z) = (1 + tanh z) / 2, so the same curves need twice the weights.
            weights *= 2
        return weights
