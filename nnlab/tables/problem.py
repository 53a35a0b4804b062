"""A table made ready for a lab, with a note of every decision taken on the way."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from nnlab.display.text import count, escape, name, names, percent
from nnlab.errors import InputError, quoted
from nnlab.estimators.base import Estimator
from nnlab.evaluation.splits import Split, leakproof_groups, sample_rows
from nnlab.evaluation.study import RARE
from nnlab.models.examples import Array, Examples, Sample, Scaler
from nnlab.names import as_text, find
from nnlab.r import Random
from nnlab.tables.encoding import Encoder, Feature, spellings
from nnlab.tables.frame import Table
from nnlab.tables.roles import assign_roles

FEWEST_ROWS = 8
# A sample of the rows for the checks is widened until it holds this many of the rarer class.
ENOUGH_OF_RARER = 200


@dataclass(frozen=True, eq=False)
class Problem:
    examples: Examples
    encoder: Encoder
    target: str
    labels: list[Any]  # Negative, then positive, as the table holds them. Empty for a numeric target.
    named_groups: Array | None
    notes: list[str]  # For the Data section.
    cautions: list[str]  # For the Finding.

    @property
    def classes(self) -> list[str]:
        return [as_text(label) for label in self.labels]

    @property
    def inputs(self) -> list[str]:
        return self.encoder.input_names

    @cached_property
    def strongest_inputs(self) -> Array:
        """Positions of the inputs, from the most to the least correlated with the target."""
        X, y = self.examples.X, self.examples.y
        return np.argsort(-np.abs((y - y.mean()) @ Scaler.fit(X).apply(X)), kind="stable")

    def r_split(self, random: Random, fraction: float, rounded: Any) -> Split:
        """Split as `sample(n, rounded(fraction * n))` does in R. With a group, whole groups are drawn."""
        units = np.arange(len(self.examples.X)) if self.named_groups is None else self.named_groups
        size = int(units.max()) + 1
        drawn = random.sample(size, int(rounded(fraction * size))) - 1
        is_train = np.isin(units, drawn)
        if is_train.sum() < 2 or is_train.all():
            raise InputError(f"train_fraction={fraction} leaves {is_train.sum()} of {len(units)} rows to train on.")
        return Split(drawn if self.named_groups is None else np.flatnonzero(is_train), np.flatnonzero(~is_train))

    def scaled(self, rows: Array, scale_on: str) -> Sample:
        """Return training rows, standardised on themselves ("train") or on the whole table ("all")."""
        sample = self.examples.sample(rows)
        return sample if scale_on == "train" else Sample(sample.X, sample.Y, rows, Scaler.fit(sample.X), sample.scale_y)

    def for_checks(self, most_rows: int, seed: int) -> Examples:
        """Return the rows that the checks use: all, or a random sample of a long table."""
        examples = self.examples
        if examples.is_classification:
            most_rows = max(most_rows, int(ENOUGH_OF_RARER / min(examples.y.mean(), 1 - examples.y.mean())))
        return examples if len(examples.X) <= most_rows else examples.take(sample_rows(examples, most_rows, seed))

    def refit(self, model: Estimator) -> Estimator:
        """Fit a model on all rows, with the names and labels that it needs to leave the notebook."""
        if self.labels:
            model.classes_ = np.array(sorted(self.labels), object if isinstance(self.labels[0], str) else None)
            model.positive_ = self.labels[1]
        model.adopt(self.examples, self.encoder, self.target)
        return model


def prepare(
    table: Table,
    *,
    classify: bool | None,
    target: str | None = None,
    features: Sequence[str] | None = None,
    exclude: Sequence[str] | None = None,
    group: str | None = None,
    positive: str | None = None,
) -> Problem:
    """With `classify=None`, a target of text or of two values means classes."""
    roles = assign_roles(table, target, features, exclude, group)
    notes, cautions = [*map(escape, table.notes), *roles.notes], []
    if not target:
        where = "the last column" if roles.target == table.frame.columns[-1] else "the last usable column"
        cautions.append(f"No target was named, so it is {where}, {name(roles.target)}.")
    if roles.group and not group:
        cautions.append(
            f"{name(roles.group)} was taken for an identifier, and the scores are for new values of it. "
            "If it is a feature, list it in <code>features</code>."
        )
    used = table.frame[[*roles.features, roles.target]]
    complete = used.notna().all(axis=1)
    if dropped := int((~complete).sum()):
        gaps = names(used.columns[used.isna().any()])
        share = f"{count(dropped, 'row')} of {len(used):,} ({percent(dropped / len(used))})"
        notes.append(f"Left out for a missing value in {gaps}: {share}.")
        if 10 * dropped > len(used):
            cautions.append(f"{share} were left out as incomplete, which can bias the result.")
    frame = table.frame[complete]
    if len(frame) < FEWEST_ROWS:
        cause = f" Values are missing in {quoted(used.columns[used.isna().any()])}." * bool(dropped)
        raise InputError(f"A lab needs {FEWEST_ROWS} complete rows, and the table has {len(frame)}.{cause}")

    observed = frame[roles.target]
    if classify is None:
        classify = observed.nunique() <= 2 or not pd.api.types.is_numeric_dtype(observed)
    labels, y = _classes(observed, positive) if classify else ([], _numbers(observed))
    encoder = Encoder.learn(frame[roles.features])
    encoder = replace(encoder, features=[replace(f, unit=table.units.get(f.name, "")) for f in encoder.features])
    X = encoder.encode(frame)
    if not np.ptp(X, axis=0).any():
        raise InputError(f"Nothing varies in {quoted(roles.features)}, so there is nothing to learn from.")
    for feature in encoder.features:
        if feature.levels:
            first, *others = feature.levels
            indicators = f"{count(len(others), 'indicator column')}, for {names(others)}" if others else "no column"
            notes.append(f"{name(feature.name)} is text. It became {indicators}; the reference level is {name(first)}.")
            if merged := sorted(set(map(as_text, frame[feature.name].unique())) - set(feature.levels)):
                notes[-1] += f" Spellings that differ in letter case count as one: {names(merged)}."

    named = _group_numbers(frame[roles.group]) if roles.group else None
    groups = leakproof_groups(X, named)
    units = len(np.unique(groups))
    if units < 4:
        by = f" by {roles.group!r}" if roles.group else ""
        raise InputError(f"The rows form only {count(units, 'group')}{by}. At least 4 are needed to hold some out.")
    if named is None and units < len(X):
        repeats = count(len(X) - units, "row repeats", "rows repeat")
        notes.append(f"{repeats} an earlier row's features. The checks keep such rows on one side of each split.")
    for feature, columns in zip(encoder.features, encoder.slices, strict=True):
        if how := determines(X[:, columns], y, bool(classify)):
            notes.append(f"{name(roles.target)} is {how} {name(feature.name)}.")
            if len(encoder.features) > 1:
                cautions.append(f"{notes[-1]} If that gives the answer away, exclude it.")
    examples = Examples(X, y[:, None], bool(classify), groups)
    return Problem(examples, encoder, roles.target, labels, named, notes, cautions)


def _classes(observed: Any, positive: str | None) -> tuple[list[Any], Array]:
    is_text = not pd.api.types.is_numeric_dtype(observed)
    labels = spellings(observed) if is_text else sorted(observed.convert_dtypes().unique().tolist())
    texts = [as_text(label) for label in labels]
    if len(labels) == 1:
        raise InputError(f"The target {observed.name!r} has only one class, {texts[0]!r}. This lab needs two.")
    if len(labels) > 2:
        raise InputError(
            f"The target {observed.name!r} has {len(labels):,} values ({quoted(texts, 5)}), and this lab needs two. "
            "Name another column with target, or use the mortality lab for numbers."
        )
    y = Feature(observed.name, texts).codes(observed).astype(float)
    chosen = find(positive, texts, "label") if positive else int(1 - y.mean() >= RARE)
    return (labels, y) if chosen == 1 else (labels[::-1], 1 - y)


def _numbers(observed: Any) -> Array:
    if not pd.api.types.is_numeric_dtype(observed):
        raise InputError(
            f"The target {observed.name!r} holds text such as {observed.iloc[0]!r}, and this lab needs numbers. "
            "Name another column with target, or use the sex lab for two classes."
        )
    if observed.nunique() == 1:
        raise InputError(f"The target {observed.name!r} is the same in every row.")
    return Feature(observed.name).encode(observed)[:, 0]


def _group_numbers(values: Any) -> Array:
    """Number the groups from 0. A row with no group is a group of its own."""
    codes = Feature(values.name, spellings(values.dropna())).codes(values)
    numbers: Array = pd.factorize(np.where(codes < 0, -1 - np.arange(len(codes)), codes))[0]
    return numbers


def determines(columns: Array, y: Array, is_classification: bool) -> str | None:
    """Say how one feature's inputs give the target exactly, if they do."""
    x = columns @ np.arange(1, columns.shape[1] + 1)
    order = np.argsort(x)
    tied, rises = np.diff(x[order]) == 0, np.diff(y[order])
    # Equal features must have equal targets, up to the rounding of a saved file.
    if np.any(np.abs(rises[tied]) > 1e-9 * np.ptp(y)):
        return None
    if columns.shape[1] == 1 and (np.all(rises[~tied] >= 0) or np.all(rises[~tied] <= 0)):
        return "split perfectly by a threshold on" if is_classification else "a monotone function of"
    return "fixed by the value of" if tied.mean() > 0.75 and np.count_nonzero(rises) else None
