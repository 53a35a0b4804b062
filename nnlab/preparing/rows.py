"""Rows that are alike: the guess that they are copies, and the twins that a split must not part."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
lazy from scipy.sparse import coo_array, csgraph

from nnlab.errors import InputError, count
from nnlab.models.examples import Array, Examples
from nnlab.preparing.decided import Repeats

FEWEST_ROWS = 8
FEWEST_PARTS = 4  # Groups or moments.
FEWEST_ORIGINALS = 10
ENOUGH_SETS = 30  # With fewer sets of twins, keeping each set together would leave no link to be found.


def row_identities(X: Array) -> Array:
    """Give each row the position of the first row that is identical to it."""
    cells = np.add(X, 0.0, order="C")  # Adding 0 gives -0 the bytes of 0.
    rows: list[bytes] = cells.view(f"V{cells.itemsize * cells.shape[1]}").ravel().tolist()
    first: dict[bytes, int] = {}
    return np.fromiter(map(first.setdefault, rows, range(len(rows)), strict=True), int)


def _repeats(identities: Array) -> int:
    return int(np.count_nonzero(identities != np.arange(len(identities))))


def originals(frame: Any, examples: Examples, named: Array | None, copies: str) -> tuple[Array, int]:
    """Give each row the position of the row that it is a copy of, or its own. Also count the rows that might be."""
    own = np.arange(len(frame))
    # Rows of different groups or moments are no copies, however alike.
    marks = [mark for mark in (named, examples.times) if mark is not None]
    twins = row_identities(np.column_stack([examples.X, *marks]))
    if not _repeats(twins):
        return own, 0
    alike = row_identities(np.column_stack([twins, examples.y]))
    if copies == "keep" or not _repeats(alike):
        return own, 0
    cells = np.column_stack([pd.factorize(frame[column])[0] for column in frame])
    if copies == "once":  # Whatever numbers the rows would hide every copy.
        return row_identities(np.column_stack([alike, cells[:, cells.max(axis=0) < len(cells) - 1]])), 0

    whole = row_identities(np.column_stack([alike, cells]))
    # Where the same features often have different targets, and these are coarse, the rows are replicates.
    do_agree = 10 * len(np.unique(twins[alike != alike[twins]])) <= np.count_nonzero(np.bincount(twins) > 1)
    are_odd = do_agree or _is_fine(examples.y[np.unique(alike)])
    if _are_many(whole):
        # No two cases agree by chance in two finely measured columns.
        if are_odd and sum(map(_is_fine, cells[np.unique(whole)].T)) >= 2:
            return whole, 0
        if (times := int(np.gcd.reduce(np.bincount(whole)))) > 1:
            return _one_paste(whole, times), 0
    return own, _repeats(alike) if are_odd and _are_many(alike) else 0


def _are_many(identities: Array) -> bool:
    repeats = _repeats(identities)
    return 5 * repeats >= len(identities) and len(identities) - repeats >= FEWEST_ORIGINALS


def _is_fine(column: Array) -> bool:
    """Whether a column tells most of the different rows apart."""
    return len(np.unique(column)) >= 0.8 * len(column)


def _one_paste(identities: Array, times: int) -> Array:
    """Of a table that was pasted several times, keep one paste, with any rows that repeat within it."""
    earlier = pd.Series(identities).groupby(identities).cumcount().to_numpy()
    return np.where(earlier < np.bincount(identities)[identities] // times, np.arange(len(identities)), identities)


def leakproof_groups(X: Array, groups: Array | None = None, *, may_be_copies: bool = False) -> Array:
    """Join the given groups with the sets of identical rows, where most rows are distinct or the rest may be copies.

    In a table of a few yes/no columns, identical rows are different cases, and may be split.
    """
    twins = row_identities(X)
    repeats = _repeats(twins)
    if not repeats or (2 * repeats >= len(X) and not (may_be_copies and len(X) - repeats >= ENOUGH_SETS)):
        return np.arange(len(X)) if groups is None else groups
    if groups is None:
        return twins
    size = groups.max() + 1
    links = coo_array((np.ones(len(X)), (groups, groups[twins])), shape=(size, size))
    joined: Array = csgraph.connected_components(links, directed=False)[1][groups]
    # Where twins chain most groups together, they are coincidences, not copies.
    return joined if 2 * len(np.unique(joined)) >= size else groups


def count_copies_once(
    examples: Examples, firsts: Array, doubted: int, named: Array | None, group: str | None
) -> tuple[Examples, Examples, Repeats]:
    """Return all rows and the distinct ones, both with the groups that splits must respect."""
    kept, positions = np.unique(firsts, return_inverse=True)
    copies = len(firsts) - len(kept)
    distinct = examples.take(kept) if copies else examples
    groups = leakproof_groups(distinct.X, None if named is None else named[kept], may_be_copies=doubted > 0)
    parts = len(np.unique(groups))
    _refuse_too_few(len(kept), parts, group)
    distinct = replace(distinct, groups=groups)
    every = replace(examples, groups=groups[positions]) if copies else distinct
    return every, distinct, Repeats(copies, doubted, twins=len(kept) - parts if named is None else 0)


def _refuse_too_few(rows: int, parts: int, group: str | None) -> None:
    if parts < FEWEST_PARTS:
        by = f" by {group!r}" if group else ""
        raise InputError(f"The rows form only {count(parts, 'group')}{by}. Holding some out needs {FEWEST_PARTS}.")
    if rows < FEWEST_ROWS:
        raise InputError(f"At least {FEWEST_ROWS} different rows are needed. All are copies of {rows}.")
