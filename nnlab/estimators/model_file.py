"""The model file: plain, versioned JSON. docs/library.md describes format 1."""

import json
import os
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from nnlab.files import publish
from nnlab.models import functions
from nnlab.models.examples import Array, Scaler
from nnlab.models.fit import Fit
from nnlab.models.network import Network
from nnlab.tables.encoding import Encoder, Feature

FORMAT = 1


def plain(value: Any) -> Any:
    """Turn NumPy values into JSON's, and NaN and infinity, which JSON lacks, into None."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return None if isinstance(value, float) and not np.isfinite(value) else value


def pack(kind: str, settings: dict[str, Any], learnt: dict[str, Any]) -> dict[str, Any]:
    """`learnt` holds an estimator's attributes that end in an underscore."""
    details = dict(learnt)
    fit, encoder = details.pop("fit_"), details.pop("encoder_")
    target = {"name": details.pop("target_name_"), **asdict(fit.scale_y)}
    if "classes_" in details:
        target |= {"classes": details.pop("classes_"), "positive": details.pop("positive_")}
    document: dict[str, Any] = plain(
        {
            "format": FORMAT,
            "model": kind,
            "settings": settings,
            "features": [asdict(feature) for feature in encoder.features],
            "by_name": encoder.by_name,
            "scaling": asdict(fit.scale_x),
            "target": target,
            "network": asdict(fit.network) | {"weights": fit.weights},
            "training": {"converged": fit.converged, "steps": fit.steps, "decay": fit.decay},
            "details": details,
        }
    )
    return document


def unpack(document: dict[str, Any]) -> dict[str, Any]:
    """Undo `pack`. A damaged document raises KeyError, TypeError or ValueError."""
    shape, target = dict(document["network"]), document["target"]
    weights = shape.pop("weights")
    network = Network(tuple(map(int, shape.pop("sizes"))), **shape)
    features = [Feature(**feature) for feature in document["features"]]
    encoder = Encoder(features, bool(document["by_name"]))
    if len(encoder.input_names) != network.sizes[0]:
        raise ValueError("the features do not match the network")
    if network.activation not in functions.SLOPES or network.output not in functions.ACTIVATIONS:
        raise ValueError("unknown activation")

    def scaler(part: dict[str, Any], size: int) -> Scaler:
        return Scaler(_numbers(part["centre"], size), _numbers(part["spread"], size))

    scalers = scaler(document["scaling"], network.sizes[0]), scaler(target, network.sizes[-1])
    fit = Fit(network, _numbers(weights, network.n_weights), *scalers, **document["training"])
    learnt = {name: value for name, value in document["details"].items() if name[-1:] == "_" and name[:1] != "_"}
    learnt |= {"fit_": fit, "encoder_": encoder, "target_name_": str(target["name"])}
    if "classes" in target:
        classes = target["classes"]
        if len(classes) != max(network.sizes[-1], 2) or target["positive"] not in classes:
            raise ValueError("the classes do not match the network")
        learnt["classes_"] = np.array(classes, object if isinstance(classes[0], str) else None)
        learnt["positive_"] = target["positive"]
    return learnt


def _numbers(values: Any, size: int) -> Array:
    numbers = np.array(values, float)
    if numbers.shape != (size,) or not np.isfinite(numbers).all():
        raise ValueError(f"expected {size} finite numbers")
    return numbers


def write(document: dict[str, Any], path: str | os.PathLike[str]) -> None:
    publish({Path(path).expanduser(): json.dumps(document, indent=1, ensure_ascii=False).encode()})
