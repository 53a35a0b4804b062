"""Restarts and cross-validation for each size of network."""

from collections.abc import Sequence
from dataclasses import replace
from types import SimpleNamespace

import numpy as np

from nnlab.evaluation import tuning
from nnlab.evaluation.splits import random_folds
from nnlab.models.examples import Examples
from nnlab.models.restarts import Recipe


def search_sizes(
    examples: Examples,
    sizes: Sequence[int],
    *,
    activation: str,
    restarts: int,
    folds: int,
    weight_decay: float,
    seed: int,
) -> SimpleNamespace:
    recipe = Recipe((), activation, restarts=min(restarts, 5), max_steps=300, seed=seed)
    starts = [tuning.restart_errors(replace(recipe, hidden=(size,), restarts=restarts), examples) for size in sizes]
    errors = tuning.fold_errors(recipe, sizes, weight_decay, examples, random_folds(examples, folds, seed))
    return SimpleNamespace(
        restart_errors=starts,
        cv_rmse=np.sqrt(np.square(errors).mean(axis=1)),
        cv_se=tuning.standard_errors(errors),
        training_rmse=np.sqrt([2 * own[0] / len(examples.X) for own in starts]),
        chosen=tuning.one_standard_error(sizes, errors),
        starts=restarts,
        rows=len(examples.X),
    )
