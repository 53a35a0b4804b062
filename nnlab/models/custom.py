"""Networks with a user's own activation or error function, or with weights that training must leave alone."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from nnlab.models.examples import Array
from nnlab.models.functions import ACTIVATIONS, Activation, Function, built_in
from nnlab.models.network import Network

OWN = "f"  # Stands in place of a built-in function's name.
# The cube root of the machine epsilon balances a central difference's error against rounding.
RELATIVE_STEP = np.finfo(float).eps ** (1 / 3)


def derivative(function: Function, z: Array) -> Array:
    """f′(z) ≈ [f(z + h) − f(z − h)] / 2h, for a function that treats each element alone."""
    h = RELATIVE_STEP * np.maximum(np.abs(z), 1)
    slope: Array = (function(z + h) - function(z - h)) / (2 * h)
    return slope


class _Differenced:
    """One layer's activation. Its slope cannot be told from its value, so it remembers the sums."""

    def __init__(self, function: Function) -> None:
        self.function = function

    def apply(self, z: Array) -> Array:
        self.sums = z.copy()
        z[...] = self.function(z)
        return z

    def slope(self, a: Array) -> Array:
        return derivative(self.function, self.sums)


@dataclass(frozen=True)
class CustomNetwork(Network):
    function: Function | None = None  # The activation named OWN.
    error: Callable[[Array, Array], Array] | None = None  # Of each output and its target, for the loss named OWN.
    held: tuple[int, ...] = ()  # Positions in the flat weights.

    def activations(self) -> list[Activation]:
        *hidden, top = (self._activation(name) for name in self.activation_names)
        if self.error is not None and self.output != OWN:
            top = _Differenced(ACTIVATIONS[self.output])
        return [*hidden, top]

    def _activation(self, name: str) -> Activation:
        return _Differenced(self.function) if self.function and name == OWN else built_in(name)

    def losses(self, output: Array, Y: Array) -> Array:
        return super().losses(output, Y) if self.error is None else self.error(output, Y)

    def output_deltas(self, top: Activation, output: Array, Y: Array, out: Array) -> None:
        if (error := self.error) is None:
            super().output_deltas(top, output, Y, out)
        else:
            # A step in the sums, unlike one in the outputs, cannot take a probability past 0 or 1.
            assert isinstance(top, _Differenced)
            out[...] = derivative(lambda z: error(top.function(z), Y), top.sums)

    def hold(self, gradient: Array) -> None:
        gradient[:, self.held] = 0

    def present(self, weights: Array) -> list[Array]:
        is_absent = np.isin(np.arange(self.n_weights), self.held) & (weights == 0)
        return self.layers(np.where(is_absent, np.nan, weights))
