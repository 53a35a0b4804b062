"""Choosing a network's weight decay or size by cross-validation on its own training rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from nnlab.evaluation.metrics import rmse
from nnlab.evaluation.splits import Split, inner_folds
from nnlab.models import functions
from nnlab.models.examples import Array, Examples, Sample
from nnlab.models.fit import Fit
from nnlab.models.restarts import AUDITION_ROWS, Recipe, all_starts, best_fits
from nnlab.models.ridge import RidgePath

RIDGE_PENALTIES = np.logspace(6, -6, 49)
DECAYS = (10.0, 3.0, 1.0, 0.3, 0.1, 0.03, 0.01, 1e-3, 1e-4, 1e-6)
# Only a table with many useless inputs needs these.
STRONGER_DECAYS = (30.0, 100.0, 300.0)
# The held-out loss can stay level for several decays before it falls again, so only a clear rise ends the search.
CLEAR_RISE = 1.25
INNER_FOLDS = 4
# This many held-out rows rank the decays well enough, so a longer table uses fewer of its folds.
ENOUGH_HELD_OUT = 600


def choose_decays(recipe: Recipe, examples: Examples, trainings: Sequence[Array]) -> Array:
    """Return one decay for each training set.

    The decay is weakened until the held-out loss clearly rises. If the first did best, it is strengthened instead.
    """
    trial = replace(recipe, restarts=1, tolerance=10 * recipe.tolerance, max_steps=min(recipe.max_steps, 200))
    if recipe.optimiser == "auto" and examples.is_classification:
        trial = replace(trial, optimiser="lbfgs")  # Classes need no fine fit to rank the decays.
    folds = [_trial_folds(examples, rows, recipe) for rows in trainings]
    chosen, lowest = np.full(len(trainings), DECAYS[0]), np.full(len(trainings), np.inf)
    for decays, bearable_rise in (DECAYS, CLEAR_RISE), (STRONGER_DECAYS, 1):
        active = np.flatnonzero(chosen == DECAYS[0])
        for decay in decays:
            if not len(active):
                break
            owners, samples, tests = zip(*[(owner, *fold) for owner in active for fold in folds[owner]], strict=True)
            fits = best_fits(trial, examples, samples, decay)
            each = [_held_out_loss(fit, examples, rows) for fit, rows in zip(fits, tests, strict=True)]
            losses = np.bincount(owners, each)[active]
            better = losses < lowest[active]
            chosen[active[better]], lowest[active[better]] = decay, losses[better]
            active = active[losses <= bearable_rise * lowest[active]]
    return chosen


def choose_ridge_penalty(path: RidgePath, examples: Examples, rows: Array) -> float:
    """Leave each row out in turn, unless its group or its neighbours in time would give its target away."""
    if examples.times is None and len(np.unique(examples.groups[rows])) > 0.9 * len(rows):
        return float(RIDGE_PENALTIES[path.left_out(RIDGE_PENALTIES).argmin()])
    squares = np.zeros(len(RIDGE_PENALTIES))
    for sample, held_out in _trial_folds(examples, rows, Recipe(())):
        test = replace(sample, rows=held_out)
        weights = RidgePath(sample.inputs(), sample.targets()[0]).weights(RIDGE_PENALTIES)
        squares += np.square((weights @ test.inputs() - test.targets()) * sample.scale_y.spread).sum(axis=1)
    return float(RIDGE_PENALTIES[squares.argmin()])


def _trial_folds(examples: Examples, rows: Array, recipe: Recipe) -> list[tuple[Sample, Array]]:
    rows = np.sort(recipe.rng().permutation(rows)[:AUDITION_ROWS])
    needed = -(-ENOUGH_HELD_OUT * INNER_FOLDS // len(rows))
    folds = inner_folds(examples, rows, INNER_FOLDS, recipe.seed)[:needed]
    return [(examples.sample(fold.train), fold.test) for fold in folds]


def _held_out_loss(fit: Fit, examples: Examples, rows: Array) -> float:
    loss = functions.cross_entropy if examples.is_classification else functions.half_squared_error
    return float(loss(fit.outputs(examples.X[rows]), examples.Y[rows]).sum())


def fold_errors(
    recipe: Recipe, sizes: Sequence[int], decay: float, examples: Examples, folds: Sequence[Split]
) -> Array:
    """Return the test RMSE of a one-layer network, as (sizes, folds)."""
    samples = [examples.sample(fold.train) for fold in folds]
    errors = np.empty((len(sizes), len(folds)))
    for row, size in zip(errors, sizes, strict=True):
        fits = best_fits(replace(recipe, hidden=(size,)), examples, samples, decay)
        row[:] = [rmse(examples.y[f.test], fit.scores(examples.X[f.test])) for fit, f in zip(fits, folds, strict=True)]
    return errors


def standard_errors(errors: Array) -> Array:
    folds = errors.shape[1]
    spread: Array = errors.std(axis=1, ddof=min(1, folds - 1)) / np.sqrt(folds)
    return spread


def one_standard_error(sizes: Sequence[int], errors: Array) -> int:
    """Return the smallest size whose mean error is within one standard error of the lowest.

    Breiman, Friedman, Olshen and Stone (1984), Classification and Regression Trees, section 3.4.3.
    """
    means = errors.mean(axis=1)
    bar = means.min() + standard_errors(errors)[means.argmin()]
    return min(size for size, mean in zip(sizes, means, strict=True) if mean <= bar)


@dataclass(frozen=True)
class NestedSize:
    """A network whose size is chosen anew inside each training set, so that its test error is fair.

    Varma and Simon (2006), BMC Bioinformatics 7, 91.
    """

    recipe: Recipe
    sizes: Sequence[int]
    decay: float

    def fit_each(self, examples: Examples, trainings: Sequence[Array]) -> list[Fit]:
        folds = [inner_folds(examples, rows, INNER_FOLDS, self.recipe.seed) for rows in trainings]
        chosen = [self.sizes[0]] * len(trainings)
        if len(self.sizes) > 1:
            trial = replace(self.recipe, restarts=min(self.recipe.restarts, 2), tolerance=10 * self.recipe.tolerance)
            errors = fold_errors(trial, self.sizes, self.decay, examples, [fold for own in folds for fold in own])
            parts = np.split(errors, np.cumsum([len(own) for own in folds])[:-1], axis=1)
            chosen = [one_standard_error(self.sizes, part) for part in parts]
        fits: dict[int, Fit] = {}
        for size in set(chosen):
            owners = [owner for owner, choice in enumerate(chosen) if choice == size]
            samples = [examples.sample(trainings[owner]) for owner in owners]
            recipe = replace(self.recipe, hidden=(size,))
            fits.update(zip(owners, best_fits(recipe, examples, samples, self.decay), strict=True))
        return [fits[owner] for owner in range(len(trainings))]


def restart_errors(recipe: Recipe, examples: Examples) -> Array:
    """Return half the sum of squares that each start reaches without decay, on all rows, lowest first."""
    (fits,) = all_starts(recipe, recipe.network(examples), [examples.sample()], np.zeros(1))
    return np.sort([functions.half_squared_error(fit.scores(examples.X), examples.y).sum() for fit in fits])
