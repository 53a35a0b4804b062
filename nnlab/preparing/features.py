"""Learning how each feature of a table becomes inputs."""

from dataclasses import replace
from typing import Any

from nnlab.errors import InputError, quoted
from nnlab.names import as_text
from nnlab.preparing.columns import holds_amounts
from nnlab.preparing.decided import Labels, Roles
from nnlab.preparing.encoding import Encoder, Feature


def learn_encoder(frame: Any, roles: Roles, units: dict[str, str]) -> Encoder:
    features = [_feature(frame[column], roles, units.get(column, "")) for column in roles.features]
    encoder = Encoder(features, by_name=True, screens=True)
    if all(feature.low == feature.high or len(feature.levels or []) == 1 for feature in features):
        raise InputError(f"Nothing varies in {quoted(encoder.names)}, so there is nothing to learn from.")
    encoder.check_size(len(frame))
    return encoder


def _feature(values: Any, roles: Roles, unit: str) -> Feature:
    if values.isna().all():
        raise InputError(f"{values.name!r} is empty in every row that has a target. List it in exclude.")
    if holds_amounts(values, roles.categories):
        return replace(Feature.learn(values.name, values.dropna()), unit=unit)
    return Feature.of_labels(values.name, values)


def labels_used(frame: Any, encoder: Encoder) -> list[Labels]:
    used = []
    for feature in encoder.features:
        if feature.levels:
            values = frame[feature.name]
            merged = set(map(as_text, values.dropna().unique())) - set(feature.levels)
            used.append(Labels(feature.name, feature.levels, int(values.isna().sum()), sorted(merged)))
    return used
