"""Optimisers that use the gradient alone: gradient descent and the Rprop family."""

from abc import ABC, abstractmethod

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


SMALLEST_STEP = np.array(1e-10)
LARGEST_STEP = np.array(0.1)
# Indexed by the agreement of two signs: 0, 1 or -1.
GROWTH = np.array([1.0, 1.2, 0.5])
REMEMBER = np.array([1.0, 1.0, 0.0])


class RpropMinus(FirstOrder):
    """Each weight has its own step size, and moves against the sign of its gradient.

    Riedmiller (1994), Computer Standards & Interfaces 16, 265-278.
    """

    def begin(self, stack: Stack) -> None:
        self.sizes = np.full(stack.weights.shape, LARGEST_STEP)
        self.signs = np.zeros(stack.weights.shape)

    def adapt(self, signs: Array) -> Array:
        """Grow a step whose sign holds, and halve one whose sign flips."""
        agreement: Array = (signs * self.signs).astype(np.intp)
        sizes = self.sizes * GROWTH.take(agreement, mode="wrap")
        self.sizes = np.maximum(np.minimum(sizes, LARGEST_STEP), SMALLEST_STEP)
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
        agreement = self.adapt(signs)
        # The larger size is the grown one, or else the one last used.
        weights -= signs * np.maximum(before, self.sizes)
        self.signs = signs * REMEMBER.take(agreement, mode="wrap")


class GlobalRprop(RpropMinus):
    """Resets one step size: that of the smallest absolute gradient (sag) or the smallest step (slr).

    Anastasiadis, Magoulas and Vrahatis (2005), Neurocomputing 64, 253-270.
    """

    def __init__(self, threshold: float, *, by_gradient: bool) -> None:
        super().__init__(threshold)
        self.by_gradient = by_gradient

    def correct(self) -> None:
        gradient = self.gradient
        measure = np.abs(gradient) if self.by_gradient else self.sizes
        chosen = np.arange(len(gradient)), np.where(gradient != 0, measure, np.inf).argmin(axis=1)
        others = self.sizes * gradient
        others[chosen] = 0
        self.sizes[chosen] = np.clip(-(1e-6 + others.sum(axis=1)) / gradient[chosen], SMALLEST_STEP, LARGEST_STEP)
