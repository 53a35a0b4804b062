"""How rows depend on each other: as copies, or in groups."""

from dataclasses import replace

import numpy as np
import pandas as pd
lazy from scipy.sparse import coo_array, csgraph

from nnlab.errors import InputError, count
from nnlab.models.examples import Array, Examples
from nnlab.preparing.decided import Repeats, Roles

FEWEST_ROWS = 8
FEWEST_PARTS = 4  # Groups or moments.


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
    rows = row_identities(np.column_stack([*features, y]))
    own = np.arange(len(y))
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
    size = groups.max() + 1
    links = coo_array((np.ones(len(X)), (groups, groups[twins])), shape=(size, size))
    joined: Array = csgraph.connected_components(links, directed=False)[1][groups]
    # Where twins chain most groups together, they are coincidences, not copies.
    return joined if 2 * len(np.unique(joined)) >= size else groups


def count_copies_once(
    examples: Examples, slices: list[slice], named: Array | None, roles: Roles
) -> tuple[Examples, Examples, Repeats]:
    """Return all rows and the distinct ones, both with the groups that splits must respect."""
    # Rows of different groups or moments are no copies, however alike.
    marks = [mark[:, None] for mark in (named, examples.times) if mark is not None]
    features = [*(examples.X[:, columns] for columns in slices), *marks]
    firsts = np.arange(len(examples.X)) if roles.counts else originals(features, examples.y)
    kept, positions = np.unique(firsts, return_inverse=True)
    copies = len(firsts) - len(kept)
    distinct = examples.take(kept) if copies else examples
    groups = leakproof_groups(distinct.X, None if named is None else named[kept])
    parts = len(np.unique(groups))
    _refuse_too_few(len(kept), parts, roles.group)
    distinct = replace(distinct, groups=groups)
    every = replace(examples, groups=groups[positions]) if copies else distinct
    return every, distinct, Repeats(copies, twins=len(kept) - parts if named is None else 0)


def _refuse_too_few(rows: int, parts: int, group: str | None) -> None:
    if parts < FEWEST_PARTS:
        by = f" by {group!r}" if group else ""
        raise InputError(f"The rows form only {count(parts, 'group')}{by}. Holding some out needs {FEWEST_PARTS}.")
    if rows < FEWEST_ROWS:
        raise InputError(f"At least {FEWEST_ROWS} different rows are needed. All are copies of {rows}.")
