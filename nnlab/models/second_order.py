"""Optimisers that use curvature: Levenberg-Marquardt and L-BFGS."""

from abc import abstractmethod

import numpy as np

from nnlab.models.examples import Array
from nnlab.models.optimisers import Optimiser
from nnlab.models.stack import Stack


class TrialAndError(Optimiser):
    """Tries a step, and takes it back unless the objective fell.

    A member has converged after `patience` tries in a row that gained, and promised, less than `tolerance` of it.
    """

    def __init__(self, tolerance: float, patience: int) -> None:
        self.tolerance = tolerance
        self.patience = patience

    def begin(self, stack: Stack) -> None:
        self.best = stack.weights.copy()
        self.gradient = np.zeros_like(self.best)
        self.objective = np.full(len(self.best), np.inf)
        self.stalls = np.zeros(len(self.best), int)
        self.promised = np.zeros(len(self.best))

    def settled(self, stack: Stack) -> Array:
        gradient = stack.backpropagate()
        objective = stack.objective()
        gain = self.objective - objective
        better = gain > 0
        self.learn(stack, gain)
        gained = np.fmax(gain, self.promised) > self.tolerance * (objective + 1e-6)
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

    def begin(self, stack: Stack) -> None:
        super().begin(stack)
        members, n_weights = stack.weights.shape
        self.curvature = np.zeros((members, n_weights, n_weights))
        rows = stack.X.shape[-1] if stack.row_weights is None else stack.row_weights.sum(axis=(1, 2))
        self.damping = np.full(members, 0.1) * rows
        self.caution = np.full(members, 2.0)

    def learn(self, stack: Stack, gain: Array) -> None:
        # Nielsen's rule: damp less as far as the promised gain came true, and more with each failure in a row.
        better = gain > 0
        trust = np.maximum(1 / 3, 1 - (2 * gain / self.promised - 1) ** 3)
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

    The compact form of Byrd, Nocedal and Schnabel (1994), Mathematical Programming 63, 129-156.
    """

    memory = 8

    def begin(self, stack: Stack) -> None:
        super().begin(stack)
        members, n_weights = stack.weights.shape
        dtype = stack.weights.dtype
        self.moves = np.zeros((members, self.memory, n_weights), dtype)
        self.changes = np.zeros_like(self.moves)
        self.bends = np.zeros((members, self.memory), dtype)
        # The inverse of the triangle that holds each move times each later change of the gradient.
        self.inverse = np.zeros((members, self.memory, self.memory), dtype)
        self.scale = np.full(members, 1 / stack.X.shape[-1], dtype)
        self.length = np.ones(members, dtype)
        self.tries = 0
        self.units = stack.network.sizes[1]
        self.whitener = None
        # Correlated inputs slow the first layer down, so its steps start from the inverse of their products.
        _, inputs, rows = stack.X.shape
        if inputs <= 150:
            decay = np.zeros(members) if stack.decay is None else stack.decay.mean(axis=1)
            ridge = (1e-4 + 10 * decay / rows)[:, None, None]
            products = stack.X @ stack.X.mT / rows + ridge * np.eye(inputs)
            self.whitener = ((1 + ridge) * np.linalg.inv(products)).astype(dtype)

    def whiten(self, vectors: Array) -> Array:
        if self.whitener is not None:
            first = vectors[:, : self.units * self.whitener.shape[-1]].reshape(len(vectors), self.units, -1)
            first[:] = first @ self.whitener
        return vectors

    def learn(self, stack: Stack, gain: Array) -> None:
        move = stack.weights - self.best
        change = stack.gradient - self.gradient
        bend = np.vecdot(move, change)
        size = np.vecdot(change, self.whiten(change.copy()))
        # A pair that does not curve upwards would spoil the matrix, so it gets no weight.
        usable = (bend > 1e-20) & (size > 1e-20) & np.isfinite(size)
        change[~usable] = 0
        slot = self.tries % self.memory
        rho = np.where(usable, 1 / bend, 0)
        self.moves[:, slot] = move
        self.changes[:, slot] = change
        self.bends[:, slot] = np.where(usable, bend, 0)
        self.inverse[:, slot] = 0
        self.inverse[:, :, slot] = -rho[:, None] * np.matvec(self.inverse, np.matvec(self.moves, change))
        self.inverse[:, slot, slot] = rho
        self.scale = np.where(usable, bend / size, self.scale)
        self.length = np.where(gain > 0, np.where(usable, 1, 2 * self.length), self.length / 3)
        self.tries += 1

    def update(self, weights: Array) -> None:
        alphas = np.matvec(self.inverse, np.matvec(self.moves, self.gradient))
        step = self.whiten(self.gradient - (alphas[:, None] @ self.changes)[:, 0])
        step *= self.scale[:, None]
        betas = (self.bends * alphas - np.matvec(self.changes, step))[:, None] @ self.inverse
        step += (betas @ self.moves)[:, 0]
        weights -= self.length[:, None] * step

    def cost(self, n_weights: int, rows: int) -> int:
        return 2 * self.memory * n_weights
