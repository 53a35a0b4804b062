"""Learning how each feature of a table becomes inputs."""

from dataclasses import replace
from typing import Any

import numpy as np

from nnlab.errors import InputError, quoted
from nnlab.models.examples import Array
from nnlab.names import as_text
from nnlab.preparing import evidence
from nnlab.preparing.choices import Choices
from nnlab.preparing.columns import FEWEST_FILLED, holds_amounts, is_mostly_empty, is_ticked
from nnlab.preparing.decided import FarValues, Labels
from nnlab.preparing.encoding import Encoder, Feature
from nnlab.preparing.far import NEGATIVE_CODES


def learn_encoder(frame: Any, Y: Array, chosen: Choices, far: FarValues, units: dict[str, str]) -> Encoder:
    """`frame` holds the features alone."""
    marked = _telling_gaps(frame, Y)
    features = []
    for column, values in frame.items():
        if values.isna().all():
            raise InputError(f"{column!r} is empty in every row that has a target. List it in exclude.")
        if holds_amounts(values, chosen.categories) and not (is_ticked(values) and values.nunique() == 1):
            feature = Feature.learn(column, values.dropna())
            feature = replace(feature, unit=units.get(column, ""), marks_gaps=column in marked)
            features.append(replace(feature, screens=False) if column in chosen.as_is else _screened(feature, far))
        else:
            features.append(Feature.of_labels(column, values))
    encoder = Encoder(features, by_name=True, screens=True)
    if all(feature.low == feature.high or len(feature.levels or []) == 1 for feature in features):
        raise InputError(f"Nothing varies in {quoted(encoder.names)}, so there is nothing to learn from.")
    encoder.check_size(len(frame))
    return encoder


def _telling_gaps(frame: Any, Y: Array) -> list[str]:
    """Find the columns in which a blank means something: it is the rule, or it clearly goes with the target."""
    gaps = frame.isna()
    gappy = [column for column in frame if gaps[column].sum() >= FEWEST_FILLED]
    if not gappy:
        return []
    ranks = evidence.ranked(Y)
    level = 0.001 / len(gappy)
    return [
        c for c in gappy if is_mostly_empty(frame[c]) or evidence.association(gaps[c].to_numpy(float), ranks) < level
    ]


def _screened(feature: Feature, far: FarValues) -> Feature:
    """Make a feature treat far numbers in new rows as they were treated in training."""
    codes = [code for s in far.blanked if s.is_code and s.column == feature.name for code in s.values]
    if feature.name not in far.kept_in:
        return replace(feature, gap_codes=codes or None)
    codes += NEGATIVE_CODES if feature.low >= 0 else []
    return replace(feature, screens=False, gap_codes=np.unique(codes).tolist())


def labels_used(frame: Any, encoder: Encoder) -> list[Labels]:
    used = []
    for feature in encoder.features:
        if feature.levels:
            values = frame[feature.name]
            merged = set(map(as_text, values.dropna().unique())) - set(feature.levels)
            used.append(Labels(feature.name, feature.levels, int(values.isna().sum()), sorted(merged)))
    return used
