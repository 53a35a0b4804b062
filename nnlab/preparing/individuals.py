"""Rows that belong together: the group, and the guess that a column names individuals."""

from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype
lazy from scipy.special import fdtrc

from nnlab.models.examples import Array, Examples
from nnlab.preparing import evidence
from nnlab.preparing.choices import Choices
from nnlab.preparing.columns import QUANTITY, STEPS, holds_dates
from nnlab.preparing.decided import Individuals, Roles
from nnlab.preparing.encoding import Encoder, Feature

FEWEST_INDIVIDUALS = 10
LEAST_RESEMBLANCE = 0.1


def numbered(values: Any) -> Array:
    """Number the labels from 0. A row with no label has a number of its own."""
    codes = Feature.of_labels(values.name, values.dropna()).codes(values)
    numbers: Array = pd.factorize(np.where(codes < 0, -1 - np.arange(len(codes)), codes))[0]
    return numbers


def find_individuals(
    frame: Any, examples: Examples, encoder: Encoder, roles: Roles, chosen: Choices, time: str | None
) -> Individuals | None:
    """Find the column whose labels' rows resemble each other most, beyond what the numbers explain."""
    if roles.group or roles.counts:
        return None
    only_feature = roles.features if len(roles.features) == 1 else []
    skipped = {roles.target, time, *only_feature, *chosen.as_is}
    candidates = [c for c in frame if c not in skipped and _could_name_individuals(frame[c], c in chosen.categories)]
    if not candidates:
        return None
    Y = evidence.ranked(examples.Y)
    Z = _strongest_numbers(examples.X, encoder, Y)
    found = {}
    for column in candidates:
        labels = numbered(frame[column])
        # Numbers that the target merely rises with are a scale.
        own = Feature(column).encode(frame[column]) if is_numeric_dtype(frame[column]) else Z[:, :0]
        residuals = evidence.Line(np.hstack([Z, evidence.standardised(own)]), Y).residuals
        if (resemblance := _resemblance(residuals, labels)) > LEAST_RESEMBLANCE:
            found[round(resemblance, 6)] = Individuals(column, int(frame[column].nunique()), labels)
    return found[max(found)] if found else None


def _strongest_numbers(X: Array, encoder: Encoder, Y: Array) -> Array:
    starts = [at.start for feature, at in zip(encoder.features, encoder.slices, strict=True) if not feature.levels]
    numbers = X[:, starts]
    return evidence.ranked(numbers[:, evidence.helpers(evidence.standardised(numbers), Y)]) if starts else numbers


def _could_name_individuals(values: Any, is_labels: bool) -> bool:
    """Whether there are many labels that repeat. Numbers must run 1 to k about equally often."""
    if STEPS.fullmatch(values.name) or (is_numeric_dtype(values) and not is_labels and not _run_from_one(values)):
        return False
    counts = values.value_counts()
    counts = counts[counts > 0]
    if not FEWEST_INDIVIDUALS <= len(counts) <= counts.sum() / 1.5 or 2 * counts.sum() < len(values):
        return False
    if is_numeric_dtype(values) and not is_labels:
        return bool(len(counts) > 0.9 * values.max() and counts.std() < counts.mean() / 2)
    return not holds_dates(values.name, counts.index.to_series())


def _run_from_one(numbers: Any) -> bool:
    if QUANTITY.fullmatch(numbers.name) or not numbers.count():
        return False
    return bool(numbers.min() in (0, 1) and (numbers.dropna().astype(float) % 1 == 0).all())


def _resemblance(residuals: Array, labels: Array) -> float:
    """Return the correlation between rows of one label, by analysis of variance, or 0 if it could be chance."""
    sizes = np.bincount(labels)
    freedom = len(labels) - len(sizes)
    sums = np.array([np.bincount(labels, column) for column in residuals.T])
    explained = np.sum(np.square(sums) / sizes)
    between = explained / (len(sizes) - 1)
    within = max(np.square(residuals).sum() - explained, 1e-9 * len(labels)) / freedom
    if fdtrc(len(sizes) - 1, freedom, between / within) > 0.001:
        return 0.0
    return float((between - within) / (between + (sizes.mean() - 1) * within))
