"""Comparing sizes of network: what each can reach on its training rows, and how it does on others."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from nnlab import budgets
from nnlab.models.examples import Array, Examples
from nnlab.models.fit import Fit
from nnlab.models.network import Network
from nnlab.models.restarts import Recipe
from nnlab.models.splits import inner_folds, sample_rows


@dataclass(frozen=True, eq=False)
class SizeSearch:
    """Everything is in the order of `sizes`, and in the target's unit."""

    sizes: list[int]
    restart_errors: list[Array]  # Half the sum of squares of each start on all rows, without decay, lowest first.
    cv_rmse: Array  # Over all held-out rows together.
    cv_se: Array
    training_rmse: Array  # Of the same fits, on their own training rows.
    starts: int
    rows: int  # How many were cross-validated.

    @property
    def chosen(self) -> int:
        return one_standard_error(self.sizes, self.cv_rmse, self.cv_se)


def one_standard_error(sizes: Sequence[int], errors: Array, standard_errors: Array) -> int:
    """Return the smallest size whose error is within one standard error of the lowest.

    Breiman, Friedman, Olshen and Stone (1984), Classification and Regression Trees, section 3.4.3.
    """
    bar = errors.min() + standard_errors[errors.argmin()]
    return min(size for size, error in zip(sizes, errors, strict=True) if error <= bar)


def search_sizes(
    examples: Examples,
    sizes: Sequence[int],
    *,
    activation: str,
    restarts: int,
    folds: int,
    weight_decay: float,
    seed: int,
) -> SizeSearch:
    """Train networks of one hidden layer from many starts, and cross-validate them. A large table gets fewer starts."""
    length, inputs = examples.X.shape
    whole = examples.sample()
    starts = min(restarts, max(budgets.SEARCH_STARTS // (length * (inputs + 2) * sum(sizes)), 2))
    rows = sample_rows(examples, int(np.clip(budgets.SEARCH_FOLDS // inputs, 500, 3000)), seed)
    splits = inner_folds(examples, rows, folds, seed)
    recipe = Recipe((), activation, seed=seed, tolerance=1e-3)
    # One team of starts trains on the whole table, and beside it a smaller one on each fold.
    samples = [whole.at_most(budgets.AUDITION_ROWS, recipe.rng()), *(examples.sample(split.train) for split in splits)]
    team = np.repeat(np.arange(len(samples)), [starts] + [min(max(starts // 10, 2), 4)] * len(splits))
    decays = np.where(team == 0, 0, weight_decay)
    errors = {}
    squares = {}
    best: list[Fit] = []
    for size in sorted(sizes):
        recipe = replace(recipe, hidden=(size,), max_steps=int(np.clip(20 * size, 100, 300)))
        network = recipe.network(examples)
        weights = network.random_weights(len(team), recipe.rng())
        for smaller, first in zip(best, np.flatnonzero(np.diff(team, prepend=-1)), strict=False):
            _grow(smaller, network, weights[first])
        trained = recipe.train(network, weights, [samples[number] for number in team], decays)
        weights = trained.weights
        losses = trained.objectives
        if samples[0] is not whole:
            further = replace(recipe, max_steps=30).train(network, weights[:starts], [whole] * starts, decays[:starts])
            weights[:starts] = further.weights
            losses[:starts] = further.objectives
        errors[size] = np.sort(losses[:starts]) * whole.scale_y.spread[0] ** 2
        best = [
            Fit(network, weights[team == number][losses[team == number].argmin()], sample.scale_x, sample.scale_y)
            for number, sample in enumerate(samples)
        ]
        squares[size] = [
            [np.square(fit.scores(examples.X[part]) - examples.y[part]).sum() for part in (split.test, split.train)]
            for fit, split in zip(best[1:], splits, strict=True)
        ]
    held_out, training = np.transpose([squares[size] for size in sizes], (2, 0, 1))
    tested, trained_on = np.transpose([(len(split.test), len(split.train)) for split in splits])
    cv_rmse = np.sqrt(held_out.sum(axis=1) / tested.sum())
    cv_se = np.sqrt(held_out / tested).std(axis=1) / np.sqrt(max(len(splits) - 1, 1))
    training_rmse = np.sqrt(training.sum(axis=1) / trained_on.sum())
    return SizeSearch(list(sizes), [errors[size] for size in sizes], cv_rmse, cv_se, training_rmse, starts, len(rows))


def _grow(smaller: Fit, network: Network, weights: Array) -> None:
    """Let a start begin as a smaller network with silent units added, so that it cannot end worse than that one."""
    hidden, output = network.layers(weights)
    old_hidden, old_output = smaller.layers
    output[:] = 0
    hidden[: len(old_hidden)] = old_hidden
    output[:, : old_output.shape[1]] = old_output
