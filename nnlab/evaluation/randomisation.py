"""Two tests that need no trained network: is there a signal, and is there more than a line can hold?

Each sets what the features explain beside what they explain once chance has broken the link.
Ojala and Garriga (2010), JMLR 11, 1833-1863.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
lazy from scipy.special import ndtri

from nnlab import budgets
from nnlab.evaluation.bases import curves, quantiles, smoother, standardised
from nnlab.evaluation.exchanges import exchangeable
from nnlab.models import logistic
from nnlab.models.examples import Array, Examples, with_ones
from nnlab.models.splits import has_groups

LEVEL = 0.05
DRAWS = 2000  # The table as it is, and 1,999 random ones.
# How the level is shared between a line, bends in single features, and a surface. Most real effects show in a line.
SHARES = (0.8, 0.1, 0.1)
MOST_CLASSES = 6


@dataclass(frozen=True)
class Evidence:
    p_value: float

    @property
    def found(self) -> bool:
        return self.p_value <= LEVEL


def find_signal(examples: Examples) -> Evidence:
    """Test whether the features tell anything about the target, by permuting it."""
    rng = np.random.default_rng(0)  # A table has one p-value, whatever seeds its splits.
    tables = [_affordable(examples, rng)]
    if examples.times is None and len(np.unique(examples.groups)) >= 2 * len(tables[0].X):
        tables.append(_condensed(examples, len(tables[0].X), rng))
    p_values = [
        _permutation_test(target, columns, strata, examples.is_classification, rng)
        for table in tables
        for (target, *columns), strata in exchangeable(table, _blocks(table, rng))
        if len(target) > 3 and target.std(axis=0).max() > 1e-9 and columns[-1].std(axis=0).max() > 1e-9
    ]
    return Evidence(min(len(p_values) * min(p_values), 1.0) if p_values else 1.0)


def _affordable(examples: Examples, rng: np.random.Generator) -> Examples:
    """Return the latest rows, or a sample. Neither test needs the classes' true shares, so a rare one stays whole."""
    most, y = min(budgets.TEST_ROWS, budgets.TEST_CELLS // examples.X.shape[1]), examples.y
    if len(y) <= most:
        return examples
    if examples.times is not None:
        return examples.take(np.argsort(examples.times, kind="stable")[-most:])
    members = (
        [np.flatnonzero(y == label) for label in commonest_classes(examples)]
        if examples.is_classification
        else [len(y)]
    )
    return examples.take(np.concatenate([rng.permutation(rows)[: most // len(members)] for rows in members]))


def _condensed(examples: Examples, count: int, rng: np.random.Generator) -> Examples:
    """Average the features of rows with like targets, one from each group. A line too faint for a sample survives."""
    rows = rng.permutation(np.unique(examples.groups, return_index=True)[1])
    rows = rows[len(rows) % count :]
    batches = rows[np.argsort(examples.y[rows], kind="stable")].reshape(count, -1)
    X, Y = examples.filled()[batches].mean(axis=1), examples.Y[batches[:, batches.shape[1] // 2]]
    return Examples(X, Y, examples.is_classification, np.arange(count))


def commonest_classes(examples: Examples) -> Array:
    labels, counts = np.unique(examples.y, return_counts=True)
    return labels[np.argsort(-counts, kind="stable")[:MOST_CLASSES]]


def _blocks(examples: Examples, rng: np.random.Generator) -> list[Array]:
    """Return the columns of the target, of a line, of bends and of surfaces."""
    X, targets = (
        examples.filled(),
        examples.Y if examples.Y.shape[1] == 1 else examples.Y[:, commonest_classes(examples)],
    )
    return [standardised(targets), standardised(X), *curves(X, rng)]


def _permutation_test(
    target: Array, columns: list[Array], strata: Array, is_classification: bool, rng: np.random.Generator
) -> float:
    if not is_classification:
        target = ndtri(quantiles(target.round(9)))  # Normal scores, so that a few large values hide nothing.
    target, straight, *curved = (block - block.mean(axis=0) for block in (target, *columns))
    # The penalty is slight while rows are plenty, which makes this the F test, and grows with the width.
    line = smoother(straight, max(np.square(straight).mean() * straight.shape[1] ** 2 / len(straight), 1e-9))
    bends, surfaces = (block - line @ (line.T @ block) for block in curved)
    # Sorted by stratum, rows are shuffled within strata by sorting them again on a random fraction.
    order = np.argsort(strata, kind="stable")
    keys = np.unique(strata, return_inverse=True)[1][order] + rng.random((DRAWS, len(order)))
    shuffles = order[np.argsort(keys, axis=1)]
    shuffles[0] = order
    smoothers = [block[order].astype(np.float32) for block in (line, bends, smoother(surfaces, 1.0))]
    explained = np.zeros((len(smoothers), DRAWS))
    for column in target.T.astype(np.float32):
        shuffled = column[shuffles]
        explained += [np.square(shuffled @ block).sum(axis=1) for block in smoothers]
    return float(np.min(_share_as_large(explained) / SHARES))


def _share_as_large(statistics: Array) -> Array:
    """Return a p-value for each row of (statistics, draws). The first draw is the table as it is."""
    shares: Array = np.mean(statistics >= (1 - 1e-5) * statistics[:, :1], axis=1)  # Ties, up to rounding, count.
    return shares


def find_curvature(examples: Examples) -> Evidence:
    """Test whether curves explain a linear model's residuals, by flipping their signs, a group at a time.

    Hemerik, Goeman and Finos (2020), JRSS B 82, 841-864.
    """
    rng = np.random.default_rng(0)
    examples = _affordable(examples, rng)
    X, y, units = examples.filled(), examples.y, examples.groups
    if examples.times is not None and not has_groups(examples):
        units = quantiles(examples.times[:, None])[:, 0] * np.sqrt(4 * len(y)) // 1  # Neighbours err alike.
    unit = np.unique(units, return_inverse=True)[1]
    signs = rng.choice(np.array([-1, 1], np.float32), (DRAWS, unit.max() + 1))
    # Where many classes have a linear model, so has each pair of them.
    pairs = combinations(commonest_classes(examples), 2) if examples.is_classification else [y]
    Z, (bends, surfaces) = with_ones(standardised(X)), curves(X, rng)
    explained = np.zeros((2, DRAWS))
    for rows in (np.flatnonzero(np.isin(y, pair)) for pair in pairs):
        if len(rows) < len(Z) + 5:
            continue  # A line passes through nearly all of these rows.
        residuals, spread, line = _linear_fit(Z[:, rows], y[rows], examples.is_classification)
        beyond = [spread * block[rows] - line @ (line.T @ (spread * block[rows])) for block in (bends, surfaces)]
        # A fit draws its residuals in, a whole group's more than one row's. The flipped ones get their size back.
        pull = np.square(line).sum(axis=1)
        pull = (pull + np.clip(np.bincount(unit[rows], pull)[unit[rows]], pull, np.maximum(pull, 0.5))) / 2
        flipped = signs[:, unit[rows]] * (residuals / np.sqrt(np.maximum(1 - pull, 1e-6)))
        flipped[0] = residuals
        for total, block in zip(explained, (beyond[0], smoother(beyond[1], 1.0)), strict=True):
            total += np.square(flipped.astype(np.float32) @ block.astype(np.float32)).sum(axis=1)
    return Evidence(min(2 * float(_share_as_large(explained).min()), 1.0))


def _linear_fit(Z: Array, y: Array, is_classification: bool) -> tuple[Array, Array, Array]:
    """Return the standardised residuals, each row's spread as a column, and the smoother of the weighted fit."""
    if not is_classification:
        line, y = smoother(Z.T, 1e-6), standardised(y[:, None])[:, 0]
        residuals = y - line @ (line.T @ y)
        limit = 4 * np.median(np.abs(residuals))  # Or one hard row would swamp the others.
        return np.clip(residuals, -limit, limit), np.ones((len(y), 1)), line
    is_second, penalty = y == y.max(), 0.1  # Just enough to keep the weights finite where the classes separate.
    misfit = np.clip(logistic.newton(Z, is_second.astype(float), penalty).misfit, 1e-9, 1 - 1e-9)
    spread = np.sqrt(misfit * (1 - misfit))
    return np.where(is_second, misfit, -misfit) / spread, spread[:, None], smoother((Z * spread).T, penalty)
