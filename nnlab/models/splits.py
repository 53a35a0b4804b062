"""Dividing rows into training and test rows. A group of rows always stays on one side."""

from dataclasses import dataclass

import numpy as np

from nnlab.models.examples import Array, Examples

FOLDS = 5
# A sample is widened until its second commonest class has the first number of rows. No class falls below the second.
ENOUGH_OF_RARER = 100
FEWEST_OF_A_CLASS = 10


@dataclass(frozen=True, eq=False)
class Split:
    train: Array
    test: Array

    @classmethod
    def holding_out(cls, is_test: Array) -> Split:
        return cls(np.flatnonzero(~is_test), np.flatnonzero(is_test))


def has_groups(examples: Examples) -> bool:
    """Whether groups shape the table, as people measured several times do, and a few identical rows do not."""
    return 2 * len(np.unique(examples.groups)) <= len(examples.groups)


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
        group_of_row = np.arange(len(group_of_row))
        order = rng.permutation(len(group_of_row))
    fold_of_row = (np.argsort(order) % folds)[group_of_row]
    return [Split.holding_out(fold_of_row == fold) for fold in range(min(folds, len(order)))]


def later_folds(examples: Examples, folds: int, seed: int) -> list[Split]:
    """Test on stretches of the later half, the latest first, each after training on the rows before it.

    Tashman (2000), International Journal of Forecasting 16, 437-450.
    """
    times = np.asarray(examples.times)
    later = np.argsort(times, kind="stable")[max(len(times) // 2, np.count_nonzero(times == times.min())) :]
    # Groups that last through time are held out in turn, or none would be left to train on.
    turns = random_folds(examples, min(folds, FOLDS), seed) if has_groups(examples) else []
    splits = []
    for stretch in np.array_split(later, max(folds // max(len(turns), 1), 1))[::-1]:
        for test in [np.intersect1d(stretch, turn.test) for turn in turns] or [np.sort(stretch)]:
            is_earlier = times < times[test].min(initial=times.max())
            train = np.flatnonzero(is_earlier & ~np.isin(examples.groups, examples.groups[test]))
            if len(test) and len(train) > 1:
                splits.append(Split(train, test))
    return splits


def inner_folds(examples: Examples, rows: Array, folds: int, seed: int) -> list[Split]:
    """Fold these rows alone, for choices that must not see the others. Too few to fold are their own test."""
    own = examples.take(rows)
    if len(rows) < 2:
        splits = []
    elif not own.spans_time:
        splits = random_folds(own, folds, seed)
    else:
        splits = later_folds(own, folds, seed)
    return [Split(rows[split.train], rows[split.test]) for split in splits] or [Split(rows, rows)]


def independent_blocks(examples: Examples, count: int, seed: int) -> Array:
    """Number each row's block. Groups stay whole, as do stretches of time, which must be long to be independent."""
    if examples.times is not None and examples.spans_time and not has_groups(examples):
        moments, rank = np.unique(examples.times, return_inverse=True)
        return rank * min(count, 8) // len(moments)
    numbers = np.zeros(len(examples.X), int)
    for number, fold in enumerate(random_folds(examples, count, seed)):
        numbers[fold.test] = number
    return numbers


def sample_rows(examples: Examples, count: int, seed: int) -> Array:
    """Draw about `count` rows, class by class, or more for a rare class. Of rows in time, take the latest."""
    classes = examples.y if examples.is_classification else np.zeros(len(examples.X))
    members = [np.flatnonzero(classes == label) for label in np.unique(classes)]
    share = min(max(count / len(classes), ENOUGH_OF_RARER / min(sorted(map(len, members))[-2:])), 1)
    if examples.times is not None:
        return np.sort(np.argsort(-examples.times, kind="stable")[: round(share * len(classes))])
    rng = np.random.default_rng(seed)
    drawn = [rng.permutation(rows)[: max(round(share * len(rows)), FEWEST_OF_A_CLASS)] for rows in members]
    return np.sort(np.concatenate(drawn))
