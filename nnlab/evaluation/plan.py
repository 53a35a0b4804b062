"""Which rows a study uses, and how it splits them."""

from dataclasses import dataclass

import numpy as np

from nnlab import budgets
from nnlab.errors import InputError
from nnlab.models.examples import Examples
from nnlab.models.splits import FOLDS, Split, later_folds, random_folds, sample_rows, stratified_splits

SPLITS = 15
FEWEST_SPLITS = 5
FEWEST_ROWS = 1000


@dataclass(frozen=True, eq=False)
class Plan:
    examples: Examples  # The table's rows, or a sample of them.
    splits: list[Split]
    asked_splits: int  # A large table gets fewer.


def plan(
    examples: Examples,
    *,
    seed: int = 0,
    repeats: int | None = None,
    train_fraction: float | None = None,
    folds: int | None = None,
    effort: float = 1,
) -> Plan:
    """The splits are repeated folds, or `repeats` random ones if `train_fraction` is given, or follow time.

    A large table gets fewer splits, and then a sample of its rows. `effort` multiplies what may be spent.
    """
    affordable = effort * budgets.STUDY_ROWS / (1 + examples.X.shape[1] / budgets.STUDY_WIDTH)
    folds = folds or FOLDS
    asked = repeats or folds * -(-SPLITS // folds)
    if examples.spans_time:
        asked = min(asked, max(len(examples.X) // 30, FEWEST_SPLITS))  # Neighbours err alike in a short stretch.
    fewest = min(asked, FEWEST_SPLITS if train_fraction else folds)
    used = examples.take(sample_rows(examples, max(int(affordable / fewest), FEWEST_ROWS), seed))
    count = int(np.clip(affordable // len(used.X), fewest, asked))
    if examples.spans_time:
        splits = later_folds(used, count, seed)
        if len(splits) < 2:
            raise InputError("Too few rows are later than others to test on. Name another column with time.")
    elif train_fraction:
        splits = stratified_splits(used, train_fraction, count, seed)
    else:
        asked -= asked % fewest  # Folds come in whole rounds.
        seeds = np.random.default_rng(seed).integers(2**32, size=count // fewest)
        splits = [split for own in seeds for split in random_folds(used, folds, int(own))]
    return Plan(used, splits, asked)
