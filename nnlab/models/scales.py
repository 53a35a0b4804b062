"""The scales that a model works on, and the way back to answers that are possible in the target's own unit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol, Self

import numpy as np

from nnlab.models.examples import Array, Examples


class Scorer(Protocol):
    def scores(self, X: Array) -> Array: ...


@dataclass(frozen=True, eq=False)
class Reach:
    """What training saw, on the model's scales."""

    lowest: Array  # Of each input.
    highest: Array
    largest_target: float

    @classmethod
    def of(cls, X: Array, Y: Array) -> Self:
        return cls(np.nan_to_num(np.fmin.reduce(X)), np.nan_to_num(np.fmax.reduce(X)), float(Y.max()))


@dataclass(frozen=True, eq=False)
class Scales:
    log_inputs: Array  # True for each input that is replaced by its logarithm.
    log_target: bool = False
    floor: float = -np.inf  # No answer lies beyond these, in the target's own unit.
    ceiling: float = np.inf

    @classmethod
    def plain(cls, inputs: int) -> Self:
        return cls(np.zeros(inputs, bool))

    @property
    def has_logs(self) -> bool:
        return self.log_target or bool(self.log_inputs.any())

    def names(self, inputs: Sequence[str], outputs: Sequence[str]) -> tuple[list[str], list[str]]:
        """Return what a fit on these scales takes and gives."""
        taken = [f"ln({name})" if is_log else name for name, is_log in zip(inputs, self.log_inputs, strict=True)]
        return taken, [f"ln({name})" if self.log_target else name for name in outputs]

    def apply(self, examples: Examples) -> Examples:
        if not self.has_logs:
            return examples
        return replace(examples, X=self.inputs(examples.X), Y=np.log(examples.Y) if self.log_target else examples.Y)

    def inputs(self, X: Array) -> Array:
        if not self.log_inputs.any():
            return X
        scaled = X.copy()
        with np.errstate(divide="ignore"):
            scaled[:, self.log_inputs] = np.log(np.maximum(X[:, self.log_inputs], 0))
        return scaled

    def scores(self, fit: Scorer, reach: Reach, X: Array) -> Array:
        """Return a fit's scores, held to what is possible. They and X are on these scales."""
        if not self.log_target:
            return np.clip(fit.scores(X), self.floor, self.ceiling)
        # A power law may extrapolate. What the unlogged inputs add is exponential, so they stay within their range.
        inside = np.clip(X, reach.lowest, reach.highest)
        within = fit.scores(inside)
        beyond = fit.scores(np.where(self.log_inputs, X, inside)) - within
        # Inputs in range can still add up to far more than any target. Past the largest, growth turns linear.
        excess = np.maximum(within - reach.largest_target, 0)
        scores: Array = within - excess + np.log1p(excess) + beyond
        return scores

    def undo(self, scores: Array) -> Array:
        """Return scores in the target's own unit."""
        return np.clip(np.exp(scores) if self.log_target else scores, self.floor, self.ceiling)


@dataclass(frozen=True, eq=False)
class Spread:
    """What to add to a score for the ends of its 90% interval, known at some scores and linear between them."""

    at: Array
    below: Array
    above: Array

    @classmethod
    def even(cls, below: float, above: float) -> Self:
        return cls(np.zeros(1), np.array([below]), np.array([above]))

    def ends(self, scores: Array) -> Array:
        offsets = [np.interp(scores, self.at, offset) for offset in (self.below, self.above)]
        return scores[:, None] + np.column_stack(offsets)


@dataclass(frozen=True, eq=False)
class Predictor:
    """A fit on its scales, as seen from the table: rows go in, and answers come out, in their own units."""

    fit: Scorer
    scales: Scales
    reach: Reach
    shift: float = 0.0  # From the mean of a logarithm to the logarithm of the mean.
    spread: Spread | None = None

    def _on_scale(self, X: Array) -> Array:
        scaled = self.scales.inputs(X)
        # 0 and less have no logarithm, and count as the least value that training saw.
        return self.scales.scores(self.fit, self.reach, np.where(np.isneginf(scaled), self.reach.lowest, scaled))

    def scores(self, X: Array) -> Array:
        return self.scales.undo(self._on_scale(X) + self.shift)

    def interval(self, X: Array) -> Array | None:
        return self.scales.undo(self.spread.ends(self._on_scale(X))) if self.spread else None
