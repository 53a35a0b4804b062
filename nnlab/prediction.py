"""`nnlab predict`: the user's table, as it was, with the model's answers beside it."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from nnlab.errors import InputError, listed, quoted
from nnlab.estimators.base import Classifier, ProbabilityClassifier, Regressor
from nnlab.estimators.loading import load_model
from nnlab.files import csv_text
from nnlab.models.examples import Array
from nnlab.names import as_text, find, fold
from nnlab.preparing.encoding import Feature
from nnlab.reading.columns import Columns
from nnlab.reading.frame import labels
from nnlab.reading.grid import read_grid
from nnlab.reading.layout import find_table

OUR_HEADER = re.compile(rb"(.*[,;\t]prediction)(?:_\d+)?([,;\t](probability|low(_\d+)?[,;\t]high)(_\d+)?)?\r?\n")


@dataclass(frozen=True)
class Prediction:
    csv: str
    notes: list[str]


@dataclass(frozen=True)
class _Reading:
    """One feature's column, as the model gets it."""

    values: Any
    remarks: dict[str, Any]  # Each with a mask of the rows that it is about.
    unanswered: Array | bool = False


def predict_file(model_path: Path, table_path: Path, *, tabs: bool = False) -> Prediction:
    model = load_model(model_path)
    assert isinstance(model, Classifier | Regressor)
    columns, notes = find_table(read_grid(table_path))
    notes.insert(0, f"The predictions of {model.target_name_!r} come from {model.description}.")
    if model.is_constant:
        notes.insert(1, "Warning: this model ignores the features, so every row gets the same answer.")
    names = [columns.names[at] for at in columns.used]
    features = {}
    unanswered = np.zeros(len(columns.body.lines), bool)
    unnamed = not model.encoder_.by_name and len(names) == model.n_features_in_
    for at, feature in enumerate(model.encoder_.features):
        position = columns.used[at if unnamed else find(feature.name, names)]
        read = _read_numbers if feature.levels is None else _read_labels
        reading = read(model, columns, position, feature)
        features[feature.name] = reading.values
        unanswered |= reading.unanswered
        notes += _line_notes(reading.remarks, columns.body.lines)
    answers = _answers(model, pd.DataFrame(features), notes)
    return Prediction(_table_with(answers, unanswered, columns, tabs), notes)


def _read_numbers(model: Classifier | Regressor, columns: Columns, position: int, feature: Feature) -> _Reading:
    values = _numbers(columns, position, feature)
    name = feature.name
    seen = f"the training range, {feature.low:g} to {feature.high:g}"
    odd = feature.implausible(values.to_numpy()) & model.encoder_.screens
    remarks = {
        f"{name!r} is so far from {seen}, that it counts as missing": odd,
        f"{name!r} is outside {seen}": ((values < feature.low) | (values > feature.high)) & ~odd,
        _gap_remark(model, name): values.isna() | odd,
    }
    return _Reading(values.mask(odd), remarks)


def _read_labels(model: Classifier | Regressor, columns: Columns, position: int, feature: Feature) -> _Reading:
    values = _labels(columns, position, feature)
    codes = feature.codes(values)
    unseen = codes == -2
    remarks = {
        f"no prediction, as training never saw {quoted(values[unseen].unique())} in {feature.name!r}": unseen,
        _gap_remark(model, feature.name): codes == -1,
    }
    return _Reading(values.mask(unseen), remarks, unanswered=unseen)


def _gap_remark(model: Classifier | Regressor, name: str) -> str:
    if model.fills_gaps:
        return f"{name!r} is missing, and was filled in from the other features"
    return f"no prediction, as {name!r} is missing"


def _line_notes(remarks: dict[str, Any], lines: Sequence[int]) -> Iterator[str]:
    for remark, marked in remarks.items():
        if own := [lines[row] for row in np.flatnonzero(marked).tolist()]:
            yield f"{'Lines' if len(own) > 1 else 'Line'} {listed(own, 10)}: {remark}."


def _table_with(answers: dict[str, Array], unanswered: Array, columns: Columns, tabs: bool) -> str:
    """The cells go out as they came in, so the new numbers follow the file's own conventions."""
    body = columns.body
    names = [columns.names[at] for at in columns.used]
    mark = columns.mark if body.separator != "," else "."
    semicolons = mark == "," or (body.separator == ";" and len(names) > 1)
    added = (
        [_written(value, mark) for value in np.where(unanswered, np.array(None), values)] for values in answers.values()
    )
    padded = (body.row(at) + [""] * len(columns.header) for at in range(len(body.lines)))
    rows = ([*(row[at] for at in columns.used), *new] for row, *new in zip(padded, *added, strict=True))
    header = [*(columns.header[at] for at in columns.used), *(_unused(heading, names) for heading in answers)]
    return csv_text(chain([header], rows), "\t" if tabs else ";" if semicolons else ",")


def guard_output(path: Path, new: str) -> None:
    """Only earlier predictions are replaced. Anybody's table may end in `prediction`, so that alone is no proof."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file, such as {path / 'predicted.csv'}.")
    if path.suffix.lower() in (".xlsx", ".xls", ".ipynb", ".json"):
        raise InputError(f"The predictions are CSV, so {path.name} needs another ending, such as .csv.")
    if path.is_file() and (content := path.read_bytes()):
        header = OUR_HEADER.match(content.removeprefix(BOM_UTF8))
        if not header or not (header[2] or new.encode().startswith(header[1])):
            raise InputError(f"{path} holds something other than these predictions, so it stays. Choose another --out.")


def _numbers(columns: Columns, position: int, feature: Feature) -> Any:
    if position in columns.text and pd.api.types.is_bool_dtype(booleans := labels(columns.text[position])):
        return booleans.astype(float)
    values, unit = columns.numbers(position)
    # A bare number is taken to be in the other's unit, but 60 for 60% is a hundred times too much.
    lacks_signs = feature.unit == "%" and not unit and np.nan_to_num(values).any()
    gained_signs = unit == "%" and not feature.unit and np.nanmax(values) < feature.low and feature.high > 1
    if lacks_signs or gained_signs or (unit and feature.unit and unit != feature.unit):
        found = unit or "bare numbers"
        learnt = feature.unit or "bare numbers"
        raise InputError(f"{columns.body.name}: {feature.name!r} is in {found}, but the model learnt it in {learnt}.")
    return pd.Series(values)


def _labels(columns: Columns, position: int, feature: Feature) -> Any:
    """Labels that training read as numbers may be typed as 01 or 1,5."""
    values = labels(columns.text.get(position) or columns.parse([position])[position].tolist()).astype(object)
    if (unseen := feature.codes(values) == -2).any():
        numbers = pd.Series(columns.numbers(position, lenient=True)[0])
        values = values.mask(unseen & numbers.notna() & (feature.codes(numbers) >= 0), numbers)
    return values


def _answers(model: Classifier | Regressor, frame: Any, notes: list[str]) -> dict[str, Array]:
    if isinstance(model, Regressor):
        if (ends := model.predict_interval(frame)) is None:
            return {"prediction": model.predict(frame)}
        notes.append("Low and high are the ends of a 90% prediction interval.")
        return {"prediction": model.predict(frame), "low": ends[:, 0], "high": ends[:, 1]}
    answers = {"prediction": np.array([None if x is None else as_text(x) for x in model.predict(frame).tolist()])}
    if isinstance(model, ProbabilityClassifier):
        chances = model.predict_proba(frame)
        classes = model.classes_.tolist()
        two = len(classes) == 2
        answers["probability"] = chances[:, classes.index(model.positive_)] if two else chances.max(axis=1)
        notes.append(f"The probability is that of {repr(as_text(model.positive_)) if two else 'the predicted class'}.")
    return answers


def _written(value: str | float | None, mark: str) -> str:
    if isinstance(value, str):
        return value
    return "" if value is None or value != value else repr(value).replace(".", mark)


def _unused(heading: str, taken: list[str]) -> str:
    folded = set(map(fold, taken))
    return next(text for n in count(1) if (text := heading if n == 1 else f"{heading}_{n}") not in folded)
