"""Rows that belong together: the group, and the guess that a column names individuals."""

from typing import Any

import numpy as np
import pandas as pd

from nnlab.models.examples import Array
from nnlab.preparing.columns import FEWEST_GROUPS, STEPS
from nnlab.preparing.decided import Roles, Runs
from nnlab.preparing.encoding import Feature


def numbered(values: Any) -> Array:
    """Number the labels from 0. A row with no label has a number of its own."""
    codes = Feature.of_labels(values.name, values.dropna()).codes(values)
    numbers: Array = pd.factorize(np.where(codes < 0, -1 - np.arange(len(codes)), codes))[0]
    return numbers


def find_runs(frame: Any, roles: Roles, time: str | None) -> Runs | None:
    only_feature = roles.features if len(roles.features) == 1 else []
    others = frame.columns.difference([roles.target, time, *roles.dates, *only_feature], sort=False)
    found = [Runs(column, _runs(frame[column])) for column in others if not STEPS.fullmatch(column)]
    return max((runs for runs in found if runs.count >= FEWEST_GROUPS), key=lambda runs: runs.count, default=None)


def _runs(values: Any) -> int:
    """Count a column's values if each has one run of several rows, as individuals do. Otherwise return 0."""
    cells = values.dropna().to_numpy()
    count = 1 + int(np.count_nonzero(cells[1:] != cells[:-1]))
    if 2 * count > len(cells) or (cells.dtype.kind == "f" and np.any(cells % 1)):
        return 0
    return count if count == values.nunique() else 0
