"""Forward and backward passes through many networks of one shape at once.

Signals are (members, units, rows). Every layer's input has a row of ones on top, so that one matrix
product serves weights and biases alike.
"""

from typing import Self

import numpy as np

from nnlab.models.examples import Array
from nnlab.models.network import Network


class Stack:
    """Networks with their data. Optimisers change `weights` in place.

    `weights` is (members, n_weights), X is (members, 1 + inputs, rows), Y is (members, outputs, rows),
    `row_weights` is (members, 1, rows), and `decay` is (members, n_weights). Data that all members
    share may have a first axis of 1.
    """

    def __init__(
        self,
        network: Network,
        weights: Array,
        X: Array,
        Y: Array,
        row_weights: Array | None = None,
        decay: Array | None = None,
    ) -> None:
        self.network = network
        self.weights = weights
        self.X = X
        self.Y = Y
        self.row_weights = row_weights
        self.decay = decay
        members = len(weights)
        rows = X.shape[-1]

        def signals(units: int) -> Array:
            # With units outermost in memory, a layer less its ones is still one contiguous run.
            return np.empty((units, members, rows), X.dtype).swapaxes(0, 1)

        hidden = [signals(1 + units) for units in network.sizes[1:-1]]
        for layer in hidden:
            layer[:, 0] = 1
        self.output = signals(network.sizes[-1])
        self.inputs = [X, *hidden]
        self.values = [*(layer[:, 1:] for layer in hidden), self.output]
        self.deltas = [signals(units) for units in network.sizes[1:]]
        self.gradient = np.empty_like(weights)
        self.activations = network.activations()

        # Views are made once: for a small network, making them costs as much as the arithmetic.
        W = network.layers(weights)
        self.upward = list(zip(W, self.inputs, [each.apply for each in self.activations], self.values, strict=True))
        # From a single unit the matrix product is an outer product, which broadcasting does faster.
        below = zip(W[1:], self.deltas[1:], self.activations, self.values, self.deltas, strict=False)
        self.downward = [
            (np.matmul if above.shape[1] > 1 else np.multiply, above[..., 1:].mT, delta_above, f.slope, a, delta)
            for above, delta_above, f, a, delta in below
        ][::-1]
        transposed = [inputs.mT for inputs in self.inputs]
        self.across = list(zip(self.deltas, transposed, network.layers(self.gradient), strict=True))

    def forward(self) -> None:
        """Layer by layer: a = f(W [1; inputs])."""
        for W, inputs, activation, a in self.upward:
            activation(np.matmul(W, inputs, out=a))

    def hidden_deltas(self) -> None:
        """From the top down: δ = (Wᵀ δ_above) ⊙ f′."""
        for product, W_transposed, delta_above, slope, a, delta in self.downward:
            product(W_transposed, delta_above, out=delta)
            delta *= slope(a)

    def backpropagate(self) -> Array:
        """Return the gradient of `objective`, as (members, n_weights)."""
        self.forward()
        delta = self.deltas[-1]
        self.network.output_deltas(self.activations[-1], self.output, self.Y, delta)
        if self.row_weights is not None:
            delta *= self.row_weights
        self.hidden_deltas()
        for delta, inputs_transposed, gradient in self.across:
            np.matmul(delta, inputs_transposed, out=gradient)
        if self.decay is not None:
            self.gradient += self.decay * self.weights
        self.network.hold(self.gradient)
        return self.gradient

    def input_slopes(self, output: int) -> Array:
        """Return the derivative of one output's sum by each input, as of the last forward pass."""
        self.deltas[-1][...] = 0
        self.deltas[-1][:, output] = 1
        self.hidden_deltas()
        slopes: Array = self.network.layers(self.weights)[0][..., 1:].mT @ self.deltas[0]
        return slopes

    def loss(self, row_weights: Array | None = None) -> Array:
        """Return each member's loss, summed over its rows, as of the last forward pass."""
        losses = self.network.losses(self.output, self.Y)
        if row_weights is not None:
            losses *= row_weights
        total: Array = losses.sum(axis=(1, 2), dtype=np.float64)
        return total

    def objective(self) -> Array:
        """Return the loss plus ½ Σ decay w²."""
        total = self.loss(self.row_weights)
        if self.decay is not None:
            total += 0.5 * np.vecdot(self.decay * self.weights, self.weights)
        return total

    def keep(self, members: Array) -> Self:
        """Return the stack of the members marked True."""
        parts = (self.X, self.Y, self.row_weights, self.decay)
        X, Y, row_weights, decay = (p if p is None or len(p) == 1 else p[members] for p in parts)
        assert X is not None and Y is not None
        return type(self)(self.network, self.weights[members], X, Y, row_weights, decay)
