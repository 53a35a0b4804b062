"""How rows depend on each other: as copies, in groups, or along time."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from nnlab.models.examples import Array


def row_identities(X: Array) -> Array:
    """Give each row the position of the first row that is identical to it."""
    hashes = pd.util.hash_pandas_object(pd.DataFrame(X + 0.0), index=False, categorize=False)
    _, first, identity = np.unique(hashes.to_numpy(), return_index=True, return_inverse=True)
    positions: Array = first[identity]
    return positions


def _repeats(identities: Array) -> int:
    return int(np.count_nonzero(identities != np.arange(len(identities))))


def _is_fine(feature: Array) -> bool:
    """Whether a feature has many values, and room for many more between them."""
    steps = np.diff(np.unique(feature[~np.isnan(feature)]))
    return bool(len(steps) >= 12 and np.median(steps) > 3 * steps.min())


def originals(features: list[Array], y: Array) -> Array:
    """Give each row the position of the row that it is a copy of, or its own. Each feature is (rows, inputs)."""
    rows, own = row_identities(np.column_stack([*features, y])), np.arange(len(y))
    if not _repeats(rows):
        return own
    # Where identical features often have different targets, the rows are replicates, and all count.
    twins = row_identities(np.column_stack(features))
    if 10 * len(np.unique(twins[y != y[twins]])) > np.count_nonzero(np.bincount(twins) > 1):
        return own
    # Shuffling keeps a column's own ties, so it cannot show that those of a finely measured one are no chance.
    if 3 * np.count_nonzero(np.bincount(rows) > 1) > len(y) - _repeats(rows) and any(map(_is_fine, features)):
        return rows
    # Shuffling each column shows how many repeats come from the columns' coarseness alone.
    rng = np.random.default_rng(0)
    by_chance = _repeats(row_identities(np.column_stack([*map(rng.permutation, features), y])))
    return rows if _repeats(rows) > 3 * (by_chance + 1) else own


def leakproof_groups(X: Array, groups: Array | None = None) -> Array:
    """Join the given groups with the sets of identical rows, where most rows are distinct.

    In a table of a few yes/no columns, identical rows are different cases, and may be split.
    """
    twins = row_identities(X)
    if not 0 < 2 * _repeats(twins) < len(X):
        return np.arange(len(X)) if groups is None else groups
    if groups is None:
        return twins
    from scipy.sparse import coo_array, csgraph

    size = groups.max() + 1
    links = coo_array((np.ones(len(X)), (groups, groups[twins])), shape=(size, size))
    joined: Array = csgraph.connected_components(links, directed=False)[1][groups]
    # Where twins chain most groups together, they are coincidences, not copies.
    return joined if 2 * len(np.unique(joined)) >= size else groups


def runs(values: Any) -> int:
    """Count a column's values if each has one run of several rows, as individuals do. Otherwise return 0."""
    cells = values.dropna().to_numpy()
    count = 1 + int(np.count_nonzero(cells[1:] != cells[:-1]))
    if 2 * count > len(cells) or (cells.dtype.kind == "f" and np.any(cells % 1)):
        return 0
    return count if count == values.nunique() else 0


def time_ranks(values: Any) -> Array | None:
    """Rank numbers or dates from 0, or return None for other text. An empty cell goes with the row above it."""
    if values.isna().all():
        return None
    positions, moments = pd.factorize(values.ffill().bfill())
    if not pd.api.types.is_numeric_dtype(values):
        moments = _dates(moments.astype(str).str.replace(" Q", "Q"))
    if moments.isna().any():
        return None
    ranks: Array = pd.factorize(moments, sort=True)[0][positions]
    return ranks


def _dates(texts: Any) -> Any:
    """Where 03/04 could be either way round, take the reading in which time jumps least from row to row."""
    day_first = [False] if texts.str.match(r"\d{4}").all() else [False, True]
    with warnings.catch_warnings(action="ignore"):  # pandas remarks on each format that it guesses.
        for style in (None, "mixed"):
            readings = [pd.to_datetime(texts, "coerce", first, utc=True, format=style) for first in day_first]
            if whole := [dates for dates in readings if dates.notna().all()]:
                return min(whole, key=lambda dates: np.abs(np.diff(dates.argsort().argsort())).sum())
    return readings[0]


def neighbours_resemble(Y: Array, times: Array) -> bool:
    """Whether the target at one moment goes with the target at the next, by a rank test."""
    means = pd.DataFrame(Y).groupby(times).mean().rank().to_numpy()
    means = means - means.mean(axis=0)
    # Of moments in random order, the correlation has mean -1/n and variance 1/n.
    # The level is 1%, but 10% for a short series, where a random walk would otherwise often pass for noise.
    needed = max((2.33 if len(means) >= 30 else 1.28) / np.sqrt(len(means)) - 1 / len(means), 0.05)
    return bool(np.sum(means[1:] * means[:-1]) > needed * np.square(means).sum())
