"""Activations, their slopes, and the cross-entropy. Arrays are (members, units, rows).

An activation overwrites its argument. A slope is written in terms of the activation's value.
"""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from nnlab.models.examples import Array


def logistic(z: Array) -> Array:
    """σ(z) = 1 / (1 + exp(−z))."""
    np.exp(np.negative(z, z), z)
    z += 1
    np.reciprocal(z, z)
    return z


def logistic_slope(a: Array) -> Array:
    """σ′ = a (1 − a), where a = σ(z)."""
    slope: Array = 1 - a
    slope *= a
    return slope


def tanh(z: Array) -> Array:
    if z.size < 1000 and z.dtype == np.float64:  # In single precision, a network must not depend on its stack's size.
        np.tanh(z, z)
        return z
    # On many numbers, 1 − 2 / (1 + exp(2z)) takes half to two thirds of the time of np.tanh.
    z += z
    np.exp(z, z)
    z += 1
    np.subtract(1, np.divide(2, z, z), z)
    return z


def tanh_slope(a: Array) -> Array:
    slope: Array = np.square(a)
    np.subtract(1.0, slope, slope)
    return slope


def relu(z: Array) -> Array:
    z *= z > 0
    return z


def relu_slope(a: Array) -> Array:
    return a > 0


def linear(z: Array) -> Array:
    return z


def softmax(z: Array) -> Array:
    z -= z.max(axis=1, keepdims=True)
    np.exp(z, z)
    z /= z.sum(axis=1, keepdims=True)
    return z


def cross_entropy(p: Array, y: Array, floor: float = 1e-8) -> Array:
    """−[y ln p + (1 − y) ln(1 − p)], for each row."""
    yes = p.clip(floor, 1 - floor)
    no = (1 - p).clip(floor, 1 - floor)
    losses: Array = -(y * np.log(yes) + (1 - y) * np.log(no))
    return losses


Function = Callable[[Array], Array]
ACTIVATIONS: dict[str, Function] = {f.__name__: f for f in (logistic, tanh, relu, linear, softmax)}
SLOPES: dict[str, Function] = {"logistic": logistic_slope, "tanh": tanh_slope, "relu": relu_slope}


class Activation(Protocol):
    """A layer's function. `slope` is given the values of the last `apply`."""

    @property
    def apply(self) -> Function: ...

    @property
    def slope(self) -> Function: ...


class _BuiltIn(NamedTuple):
    apply: Function
    slope: Function


def built_in(name: str) -> Activation:
    """A linear output has a slope of 1, and a softmax's cancels against its cross-entropy."""
    return _BuiltIn(ACTIVATIONS[name], SLOPES.get(name, np.ones_like))
