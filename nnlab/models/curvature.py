"""Optimisers that use curvature: Levenberg-Marquardt and L-BFGS."""

from abc import abstractmethod

import numpy as np

from nnlab.models.examples import Array
from nnlab.models.optimisers import Optimiser
from nnlab.models.stack import Stack


class TrialAndError(Optimiser):
    """Tries a step, and takes it back unless the objective fell.

    A member has converged after `patience` tries in a row that gained less than `tolerance` of it.
    """

    patience: int

    def __init__(self, tolerance: float) -> None:
        self.tolerance = tolerance

    def begin(self, stack: Stack) -> None:
        self.best = stack.weights.copy()
        self.gradient = np.zeros_like(self.best)
        self.objective = np.full(len(self.best), np.inf)
        self.stalls = np.zeros(len(self.best), int)

    def settled(self, stack: Stack) -> Array:
        gradient = stack.backpropagate()
        objective = stack.objective()
        gain = self.objective - objective
        better = gain > 0
        self.learn(stack, gain)
        gained = gain > self.tolerance * (objective + 1e-6)
        self.stalls = np.where(gained, 0, self.stalls + 1)
        np.copyto(self.objective, objective, where=better)
        np.copyto(self.gradient, gradient, where=better[:, None])
        np.copyto(self.best, stack.weights, where=better[:, None])
        stack.weights[:] = self.best
        return self.stalls >= self.patience

    def reached(self, stack: Stack) -> Array:
        return self.objective

    @abstractmethod
    def learn(self, stack: Stack, gain: Array) -> None:
        """Update the picture of the curvature from the step just tried, and by how much the objective fell."""


class LevenbergMarquardt(TrialAndError):
    """Solves (JᵀJ + decay + damping I) step = gradient. For networks with one output.

    Marquardt (1963), SIAM Journal on Applied Mathematics 11, 431-441.
    """

    patience = 4

    def begin(self, stack: Stack) -> None:
        super().begin(stack)
        members, n_weights = stack.weights.shape
        self.curvature = np.zeros((members, n_weights, n_weights))
        rows = stack.X.shape[-1] if stack.row_weights is None else stack.row_weights.sum(axis=(1, 2))
        self.damping = np.full(members, 0.02) * rows
        self.caution, self.promised = np.full(members, 2.0), np.ones(members)

    def learn(self, stack: Stack, gain: Array) -> None:
        # Nielsen's rule: damp less as far as the promised gain came true, and more with each failure in a row.
        better = gain > 0
        trust = np.maximum(1 / 4, 1 - (2 * gain / self.promised - 1) ** 3)
        self.damping = (self.damping * np.where(better, trust, self.caution)).clip(1e-9, 1e12)
        self.caution = np.where(better, 2.0, 2 * self.caution)
        J = jacobian(stack)
        curvature = J @ J.mT
        if stack.decay is not None:
            diagonal(curvature)[:] += stack.decay
        np.copyto(self.curvature, curvature, where=better[:, None, None])

    def update(self, weights: Array) -> None:
        damped = self.curvature.copy()
        # The relative part keeps the matrix regular when two units are copies of each other.
        diagonal(damped)[:] += self.damping[:, None] + 1e-12 * diagonal(damped)
        step = np.linalg.solve(damped, self.gradient[..., None])[..., 0]
        self.promised = 0.5 * np.vecdot(step, self.gradient + self.damping[:, None] * step)
        weights -= step

    def cost(self, n_weights: int, rows: int) -> int:
        return n_weights * (rows + 3 * n_weights)


def diagonal(matrices: Array) -> Array:
    """Return a writable view of each matrix's diagonal."""
    view: Array = np.einsum("mii->mi", matrices)
    return view


def jacobian(stack: Stack) -> Array:
    """Return J, (members, n_weights, rows), such that J Jᵀ is the Gauss-Newton matrix of the loss."""
    p = stack.output
    sharpness = p * (1 - p) if stack.network.loss == "ce" else np.ones_like(p)
    if stack.row_weights is not None:
        sharpness *= stack.row_weights
    np.sqrt(sharpness, out=stack.deltas[-1])
    stack.hidden_deltas()
    J = np.empty((*stack.weights.shape, p.shape[-1]), p.dtype)
    blocks = stack.network.layers(J.mT)  # Each is (members, rows, units, 1 + inputs).
    for block, delta, inputs in zip(blocks, stack.deltas, stack.inputs, strict=True):
        np.multiply(delta[:, :, None], inputs[:, None], out=block.transpose(0, 2, 3, 1))
    return J


class LBFGS(TrialAndError):
    """Limited-memory BFGS, for a whole stack at once, which SciPy's cannot do.

    Nocedal (1980), Mathematics of Computation 35, 773-782.
    """

    patience = 10
    memory = 8

    def begin(self, stack: Stack) -> None:
        super().begin(stack)
        members, n_weights = stack.weights.shape
        dtype = stack.weights.dtype
        self.moves = np.zeros((members, self.memory, n_weights), dtype)
        self.changes = np.zeros_like(self.moves)
        self.rho = np.zeros((members, self.memory), dtype)
        self.scale = np.full(members, 1 / stack.X.shape[-1], dtype)
        self.length = np.ones(members, dtype)
        self.tries = 0

    def learn(self, stack: Stack, gain: Array) -> None:
        move, change = stack.weights - self.best, stack.gradient - self.gradient
        bend, size = np.vecdot(move, change), np.vecdot(change, change)
        # A pair that does not curve upwards would spoil the matrix, so it gets no weight.
        usable = (bend > 1e-20) & (size > 1e-20) & np.isfinite(size)
        slot = self.tries % self.memory
        self.moves[:, slot] = move
        self.changes[:, slot] = np.where(usable[:, None], change, 0)
        self.rho[:, slot] = np.where(usable, 1 / bend, 0)
        self.scale = np.where(usable, bend / size, self.scale)
        self.length = np.where(gain > 0, np.where(usable, 1, 2 * self.length), self.length / 3)
        self.tries += 1

    def update(self, weights: Array) -> None:
        newest_first = [(self.tries - 1 - age) % self.memory for age in range(self.memory)]
        step, alphas = self.gradient.copy(), {}
        for slot in newest_first:
            alphas[slot] = self.rho[:, slot] * np.vecdot(self.moves[:, slot], step)
            step -= alphas[slot][:, None] * self.changes[:, slot]
        step *= self.scale[:, None]
        for slot in reversed(newest_first):
            beta = self.rho[:, slot] * np.vecdot(self.changes[:, slot], step)
            step += (alphas[slot] - beta)[:, None] * self.moves[:, slot]
        weights -= self.length[:, None] * step

    def cost(self, n_weights: int, rows: int) -> int:
        return 2 * self.memory * n_weights
