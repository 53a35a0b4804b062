"""Optimisers that use the gradient alone: gradient descent and the Rprop family."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nnlab.models.examples import Array
from nnlab.models.stack import Stack


class Optimiser(ABC):
    """A rule for moving a stack's weights. Every array that it holds has members on its first axis."""

    @abstractmethod
    def begin(self, stack: Stack) -> None:
        """Set up the state for a new stack."""

    @abstractmethod
    def settled(self, stack: Stack) -> Array:
        """Evaluate the stack at its weights, and mark the members that have converged."""

    @abstractmethod
    def update(self, weights: Array) -> None:
        """Move the weights, in place."""

    def reached(self, stack: Stack) -> Array:
        """Return the objective at the weights that `settled` left."""
        return stack.objective()

    def keep(self, members: Array) -> None:
        for name, value in vars(self).items():
            if isinstance(value, np.ndarray):
                setattr(self, name, value[members])

    def cost(self, n_weights: int, rows: int) -> int:
        """Return how many numbers one member needs here, beyond the stack's own."""
        return 4 * n_weights


class FirstOrder(Optimiser):
    """Stops once no partial derivative is larger than `threshold`."""

    def __init__(self, threshold: float) -> None:
        self.threshold = threshold

    def begin(self, stack: Stack) -> None:
        self.gradient = stack.gradient

    def settled(self, stack: Stack) -> Array:
        self.gradient = stack.backpropagate()
        done: Array = np.maximum.reduce(np.abs(self.gradient), 1) <= self.threshold
        return done


class GradientDescent(FirstOrder):
    def __init__(self, learning_rate: float, threshold: float = -1.0) -> None:
        super().__init__(threshold)
        self.learning_rate = learning_rate

    def update(self, weights: Array) -> None:
        """w ← w − η ∂L/∂w."""
        weights -= self.learning_rate * self.gradient


FIRST_STEP = 0.1
# Indexed by the agreement of two signs: 0, 1 or -1.
REMEMBER = np.array([1.0, 1.0, 0.0])


@dataclass(frozen=True)
class StepRule:
    """How Rprop's step sizes change. A growing one stops at `largest`, and a shrinking one at `smallest`."""

    smallest: float = 1e-10
    largest: float = 0.1
    shrink: float = 0.5
    grow: float = 1.2

    @cached_property
    def by_agreement(self) -> tuple[Array, Array, Array]:
        """The factor, the floor and the ceiling where two signs' product is 0, 1 or -1."""
        return (
            np.array([1, self.grow, self.shrink]),
            np.array([0, 0, self.smallest]),
            np.array([np.inf, self.largest, np.inf]),
        )


USUAL_STEPS = StepRule()


class RpropMinus(FirstOrder):
    """Each weight has its own step size, and moves against the sign of its gradient.

    Riedmiller (1994), Computer Standards & Interfaces 16, 265-278.
    """

    def __init__(self, threshold: float, steps: StepRule = USUAL_STEPS) -> None:
        super().__init__(threshold)
        self.steps = steps

    def begin(self, stack: Stack) -> None:
        self.sizes = np.full(stack.weights.shape, FIRST_STEP)
        self.signs = np.zeros(stack.weights.shape)

    def adapt(self, signs: Array) -> Array:
        """Grow a step whose sign holds, and shrink one whose sign flips."""
        agreement: Array = (signs * self.signs).astype(np.intp)
        factor, floor, ceiling = self.steps.by_agreement
        self.sizes = np.maximum(np.minimum(self.sizes * factor[agreement], ceiling[agreement]), floor[agreement])
        return agreement

    def update(self, weights: Array) -> None:
        signs = np.sign(self.gradient)
        self.adapt(signs)
        self.correct()
        self.signs = signs
        weights -= signs * self.sizes

    def correct(self) -> None:
        """Let a variant change the step sizes before the move."""


class RpropPlus(RpropMinus):
    """Rprop with backtracking. Riedmiller and Braun (1993), IEEE Conference on Neural Networks, 586-591."""

    def update(self, weights: Array) -> None:
        """Step against the sign. After a flip, that undoes the last move."""
        signs = np.sign(self.gradient)
        before = self.sizes
        remember = REMEMBER[self.adapt(signs)]
        weights -= signs * np.where(remember, self.sizes, before)
        self.signs = signs * remember


class GlobalRprop(RpropMinus):
    """Resets one step size: that of the smallest absolute gradient (sag) or the smallest step (slr).

    Anastasiadis, Magoulas and Vrahatis (2005), Neurocomputing 64, 253-270.
    """

    def __init__(self, threshold: float, steps: StepRule = USUAL_STEPS, *, by_gradient: bool) -> None:
        super().__init__(threshold, steps)
        self.by_gradient = by_gradient

    def correct(self) -> None:
        gradient = self.gradient
        measure = np.abs(gradient) if self.by_gradient else self.sizes
        chosen = np.arange(len(gradient)), np.where(gradient != 0, measure, np.inf).argmin(axis=1)
        others = self.sizes * gradient
        others[chosen] = 0
        descending = -(1e-6 + others.sum(axis=1)) / gradient[chosen]
        self.sizes[chosen] = np.clip(descending, self.steps.smallest, self.steps.largest)
