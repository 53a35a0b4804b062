"""The model file: plain, versioned JSON. docs/library.md describes its formats."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np

from nnlab.models import functions
from nnlab.models.examples import Array, Scaler
from nnlab.models.filling import MOST_FACTORS
from nnlab.models.fit import Fit
from nnlab.models.network import Network
from nnlab.models.scales import Predictor, Reach, Scales, Spread
from nnlab.preparing.encoding import Encoder, Feature

FORMAT = 3


def plain(value: Any) -> Any:
    """Turn NumPy values into JSON's, and NaN and infinity, which JSON lacks, into None."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return None if isinstance(value, float) and not np.isfinite(value) else value


def label_array(labels: list[Any]) -> Array:
    return np.array(labels, object if isinstance(labels[0], str) else None)


def _scaling(scaler: Scaler) -> dict[str, Array]:
    return {"centre": scaler.centre, "spread": scaler.spread}


def pack(kind: str, settings: dict[str, Any], learnt: dict[str, Any]) -> dict[str, Any]:
    """`learnt` holds an estimator's attributes that end in an underscore."""
    details = dict(learnt)
    fit, encoder = details.pop("fit_"), details.pop("encoder_")
    target = {"name": details.pop("target_name_"), **_scaling(fit.scale_y), "unit": details.pop("target_unit_", "")}
    predictor = details.pop("predictor_", None)
    if "classes_" in details:
        target |= {"classes": details.pop("classes_"), "positive": details.pop("positive_")}
    document: dict[str, Any] = plain(
        {
            "format": FORMAT,
            "model": kind,
            "settings": settings,
            "features": [asdict(feature) for feature in encoder.features],
            "by_name": encoder.by_name,
            "screens": encoder.screens,
            "scaling": _scaling(fit.scale_x),
            "filling": fit.scale_x.loadings,
            "target": target,
            "network": asdict(fit.network) | {"weights": fit.weights},
            "training": {"converged": fit.converged, "steps": fit.steps, "decay": fit.decay},
            "answers": predictor and _answers(predictor),
            "details": details,
        }
    )
    return document


def _answers(predictor: Predictor) -> dict[str, Any]:
    spread = predictor.spread and asdict(predictor.spread)
    return asdict(predictor.scales) | asdict(predictor.reach) | {"shift": predictor.shift, "interval": spread}


def _predictor(document: dict[str, Any], fit: Fit) -> Predictor | None:
    inputs = fit.network.sizes[0]
    if (offsets := document["target"].get("interval")) is not None:  # Format 2 has one interval for all rows.
        reach = Reach(np.zeros(inputs), np.zeros(inputs), 0)
        return Predictor(fit, Scales.plain(inputs), reach, 0.0, Spread.even(*_numbers(offsets, 2)))
    if (part := document.get("answers")) is None:
        return None
    floor = -np.inf if part["floor"] is None else float(part["floor"])
    ceiling = np.inf if part["ceiling"] is None else float(part["ceiling"])
    scales = Scales(_numbers(part["log_inputs"], inputs).astype(bool), bool(part["log_target"]), floor, ceiling)
    reach = Reach(_numbers(part["lowest"], inputs), _numbers(part["highest"], inputs), float(part["largest_target"]))
    spread = None
    if (ends := part["interval"]) is not None:
        spread = Spread(*(_numbers(ends[key], max(len(ends["at"]), 1)) for key in ("at", "below", "above")))
    return Predictor(fit, scales, reach, float(part["shift"]), spread)


def unpack(document: dict[str, Any]) -> dict[str, Any]:
    """Undo `pack`. Earlier formats lack some keys. A damaged document raises KeyError, TypeError or ValueError."""
    shape, target = dict(document["network"]), document["target"]
    weights = shape.pop("weights")
    network = Network(tuple(map(int, shape.pop("sizes"))), **shape)
    features = [_feature(**feature) for feature in document["features"]]
    encoder = Encoder(features, bool(document["by_name"]), bool(document.get("screens")))
    if len(encoder.input_names) != network.sizes[0]:
        raise ValueError("the features do not match the network")
    if network.activation not in functions.SLOPES or network.output not in functions.ACTIVATIONS:
        raise ValueError("unknown activation")

    def scaler(part: dict[str, Any], size: int) -> Scaler:
        return Scaler(_numbers(part["centre"], size), _numbers(part["spread"], size))

    scale_x, scale_y = scaler(document["scaling"], network.sizes[0]), scaler(target, network.sizes[-1])
    if (loadings := document.get("filling")) is not None:
        factors = min(len(loadings[0]), MOST_FACTORS)
        scale_x = replace(scale_x, loadings=_numbers(loadings, network.sizes[0], factors))
    fit = Fit(network, _numbers(weights, network.n_weights), scale_x, scale_y, **document["training"])
    learnt = {name: value for name, value in document["details"].items() if name[-1:] == "_" and name[:1] != "_"}
    learnt |= {"fit_": fit, "encoder_": encoder, "target_name_": str(target["name"])}
    learnt |= {"predictor_": _predictor(document, fit), "target_unit_": str(target.get("unit", ""))}
    if "classes" in target:
        classes = target["classes"]
        if len(classes) != max(network.sizes[-1], 2) or target["positive"] not in classes:
            raise ValueError("the classes do not match the network")
        learnt |= {"classes_": label_array(classes), "positive_": target["positive"]}
    elif network.sizes[-1] != 1:
        raise ValueError("the target does not match the network")
    return learnt


def _feature(**fields: Any) -> Feature:
    feature = Feature(**fields)
    low, high = _numbers([feature.low, feature.high], 2).tolist()
    levels = [] if feature.levels is None else feature.levels
    if not isinstance(levels, list) or not all(isinstance(text, str) for text in (feature.name, feature.unit, *levels)):
        raise ValueError("a feature's name, unit and levels must be text")
    codes = feature.gap_codes and _numbers(feature.gap_codes, len(feature.gap_codes)).tolist()
    return replace(feature, low=low, high=high, gap_codes=codes)


def _numbers(values: Any, *shape: int) -> Array:
    numbers = np.array(values, float)
    if numbers.shape != shape or not np.isfinite(numbers).all():
        raise ValueError(f"expected {' × '.join(map(str, shape))} finite numbers")
    return numbers
