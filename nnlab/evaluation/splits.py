"""Dividing rows into training and test rows. A group of rows always stays on one side."""

from dataclasses import dataclass

import numpy as np

from nnlab.models.examples import Array, Examples


@dataclass(frozen=True, eq=False)
class Split:
    train: Array
    test: Array

    @classmethod
    def holding_out(cls, is_test: Array) -> "Split":
        return cls(np.flatnonzero(~is_test), np.flatnonzero(is_test))


def row_identities(X: Array) -> Array:
    """Number the rows so that identical ones share a number."""
    rows = np.ascontiguousarray(X + 0.0).view(np.dtype((np.void, X.shape[1] * X.itemsize)))
    _, first, identity = np.unique(rows.ravel(), return_index=True, return_inverse=True)
    numbers: Array = first[identity]  # By position, so that no split depends on the columns' units.
    return numbers


def leakproof_groups(X: Array, groups: Array | None = None) -> Array:
    """Join the given groups with the sets of identical rows, where most rows are distinct.

    In a table of a few yes/no columns, identical rows are different cases, and may be split.
    """
    twins = row_identities(X)
    distinct = np.count_nonzero(twins == np.arange(len(X)))
    if groups is None:
        return twins if 2 * distinct > len(X) else np.arange(len(X))
    if 2 * distinct <= len(X) or distinct == len(X):
        return groups
    from scipy.sparse import coo_array, csgraph

    size = groups.max() + 1
    links = coo_array((np.ones(len(X)), (groups, groups[twins])), shape=(size, size))
    joined: Array = csgraph.connected_components(links, directed=False)[1][groups]
    # Where twins chain most groups together, they are coincidences, not copies.
    return joined if 2 * len(np.unique(joined)) >= size else groups


def strata(examples: Examples) -> tuple[Array, list[Array]]:
    """Return each row's group, counted from 0, and the groups of each stratum.

    A group belongs to the stratum of the rarest class among its rows.
    """
    _, group_of_row = np.unique(examples.groups, return_inverse=True)
    stratum = np.zeros(group_of_row.max() + 1, int)
    if examples.is_classification:
        classes = examples.y.astype(int)
        for label in np.argsort(-np.bincount(classes), kind="stable"):
            stratum[group_of_row[classes == label]] = label
    return group_of_row, [np.flatnonzero(stratum == label) for label in np.unique(stratum)]


def stratified_splits(examples: Examples, train_fraction: float, repeats: int, seed: int) -> list[Split]:
    """Draw random splits that keep each class's share. Kohavi (1995), IJCAI 14, 1137-1143."""
    rng = np.random.default_rng(seed)
    group_of_row, layers = strata(examples)
    splits = []
    for _ in range(repeats):
        held_out = np.zeros(group_of_row.max() + 1, bool)
        for groups in layers:
            count = min(max(round((1 - train_fraction) * len(groups)), 1), len(groups) - 1)
            held_out[rng.choice(groups, count, replace=False)] = True
        splits.append(Split.holding_out(held_out[group_of_row]))
    return splits


def random_folds(examples: Examples, folds: int, seed: int) -> list[Split]:
    """Deal shuffled groups into folds, class by class. Stone (1974), JRSS B 36, 111-147."""
    rng = np.random.default_rng(seed % 2**32)
    group_of_row, layers = strata(examples)
    order = np.concatenate([rng.permutation(groups) for groups in layers])
    if len(order) == 1:  # One group cannot be held out, so its rows are dealt instead.
        group_of_row, order = np.arange(len(group_of_row)), rng.permutation(len(group_of_row))
    fold_of_row = (np.argsort(order) % folds)[group_of_row]
    return [Split.holding_out(fold_of_row == fold) for fold in range(min(folds, len(order)))]


def inner_folds(examples: Examples, rows: Array, folds: int, seed: int) -> list[Split]:
    """Fold these rows alone, for choices that must not see the others. One row is its own test."""
    if len(rows) < 2:
        return [Split(rows, rows)]
    return [Split(rows[fold.train], rows[fold.test]) for fold in random_folds(examples.take(rows), folds, seed)]


def sample_rows(examples: Examples, count: int, seed: int) -> Array:
    """Draw about `count` rows at random, class by class. Groups are thinned, but stay groups."""
    rng = np.random.default_rng(seed)
    classes = examples.y if examples.is_classification else np.zeros(len(examples.X))
    share = min(count / len(classes), 1)
    members = [np.flatnonzero(classes == label) for label in np.unique(classes)]
    return np.sort(np.concatenate([rng.permutation(rows)[: int(np.ceil(share * len(rows)))] for rows in members]))
