"""What a fitted model relies on. A feature is a slice of the inputs: one column, or its indicators."""

from collections.abc import Sequence

import numpy as np

from nnlab import budgets
from nnlab.evaluation.held_out import HeldOut, score
from nnlab.models.examples import Array
from nnlab.models.fit import Fit
from nnlab.models.splits import sample_rows


def permutation_importance(held_out: HeldOut, model: str, features: Sequence[slice], seed: int) -> Array:
    """Return, as (splits, features), how much the test score worsens when one feature is shuffled.

    Breiman (2001), Machine Learning 45, 5-32.
    """
    rng = np.random.default_rng(seed)
    cells = len(features) * held_out.examples.X[held_out.splits[0].test[: budgets.IMPORTANCE_ROWS]].size
    count, losses = min(max(budgets.IMPORTANCE_CELLS // cells, 2), budgets.IMPORTANCE_SPLITS), []
    for fit, split in list(zip(held_out.fits[model], held_out.splits, strict=True))[:count]:
        rows = split.test[sample_rows(held_out.examples.take(split.test), budgets.IMPORTANCE_ROWS, seed)]
        X, y = held_out.examples.X[rows], held_out.examples.y[rows]
        scores = [score(held_out.metric, fit, y, fit.scores(X))]
        for columns in features:
            intact = X[:, columns].copy()
            # From the whole table, since a fold may be too small to shuffle.
            X[:, columns] = held_out.examples.X[rng.integers(len(held_out.examples.X), size=len(X)), columns]
            scores.append(score(held_out.metric, fit, y, fit.scores(X)))
            X[:, columns] = intact
        losses.append(np.subtract(scores[1:], scores[0]))
    return np.negative(losses) if held_out.metric == "auc" else np.array(losses)


def effect(fit: Fit, X: Array, columns: slice, settings: Array) -> Array:
    """Return the mean output with the feature set to each row of `settings` and the others as observed.

    Past two classes there is a column for each.
    This is the partial dependence of Friedman (2001), Annals of Statistics 29, 1189-1232.
    """
    rows = X[:: 1 + len(X) // 200]
    varied = np.repeat(rows[None], len(settings), axis=0)
    varied[:, :, columns] = settings[:, None]
    scores = fit.scores(varied.reshape(-1, X.shape[1]))
    means: Array = scores.reshape(len(settings), len(rows), *scores.shape[1:]).mean(axis=1)
    return means
