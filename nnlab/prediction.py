"""`nnlab predict`: the user's table, as it was, with the model's answers beside it."""

import math
import re
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator, Sequence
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

OUR_HEADER = re.compile(
    rb"""(?P<start> .* (?P<sep>[,;\t]) prediction ) (_\d+)?
    (?P<proof>
        (?P=sep) low(_\d+)? (?P=sep) high(_\d+)?
      | (?P=sep) probability(_\d+)?
        (( (?P=sep) ( probability_((?!(?P=sep)).)* | "probability_([^"\n]|"")*" ) ){3,})?  # One for each class.
    )? \r?\n""",
    re.VERBOSE,
)
PERCENTAGE_DIGITS = 10  # Beyond these, multiplying by 100 would show its rounding.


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


def predict_file(model_path: Path, table_path: Path, *, tabs: bool = False, cutoff: float | None = None) -> Prediction:
    """With a `cutoff`, a model of two classes answers the positive one where its probability is at least that."""
    model = load_model(model_path)
    assert isinstance(model, Classifier | Regressor)
    if cutoff is not None:
        _check_cutoff(model, cutoff)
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
    frame = pd.DataFrame(features)
    mark = _decimal_mark(columns)
    if isinstance(model, Regressor):
        answers = _amounts(model, frame, mark, notes)
    else:
        answers = _classes(model, frame, mark, notes, cutoff)
    for row in np.flatnonzero(unanswered).tolist():
        for cells in answers.values():
            cells[row] = ""
    return Prediction(_table_with(answers, columns, "\t" if tabs else _separator(columns)), notes)


def _check_cutoff(model: Classifier | Regressor, cutoff: float) -> None:
    if isinstance(model, Regressor):
        raise InputError(f"A cutoff chooses between two classes, but {model.target_name_!r} is a number.")
    if len(model.classes_) > 2:
        raise InputError(f"A cutoff chooses between two classes, but {model.target_name_!r} has {len(model.classes_)}.")
    if not isinstance(model, ProbabilityClassifier):
        raise InputError(f"A cutoff needs probabilities, and {model.description} gives none.")
    if not 0 <= cutoff <= 1:
        raise InputError(f"The cutoff must be a probability from 0 to 1, such as 0.2 for 20%, not {cutoff:g}.")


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


def _has_semicolons(columns: Columns) -> bool:
    """A file of one column has no separator to go by."""
    return columns.body.separator == ";" and len(columns.header) > 1


def _decimal_mark(columns: Columns) -> str:
    """The cells go out as they came in, so the new numbers follow the file. Semicolons go with decimal commas."""
    if columns.body.separator == ",":
        return "."
    return "," if _has_semicolons(columns) and not columns.marks else columns.mark


def _separator(columns: Columns) -> str:
    return ";" if _has_semicolons(columns) or _decimal_mark(columns) == "," else ","


def _table_with(answers: dict[str, list[str]], columns: Columns, separator: str) -> str:
    header = [columns.header[at] for at in columns.used]
    taken = {fold(columns.names[at]) for at in columns.used}
    for heading in answers:
        numbered = chain([heading], (f"{heading}_{n}" for n in count(2)))
        header.append(next(text for text in numbered if fold(text) not in taken and text not in header))
    padded = (columns.body.row(at) + [""] * len(columns.header) for at in range(len(columns.body.lines)))
    rows = ([*(row[at] for at in columns.used), *new] for row, *new in zip(padded, *answers.values(), strict=True))
    return csv_text(chain([header], rows), separator)


def guard_output(path: Path, new: str) -> None:
    """Only earlier predictions are replaced. Anybody's table may end in `prediction`, so that alone is no proof."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file, such as {path / 'predicted.csv'}.")
    if path.suffix.lower() in (".xlsx", ".xls", ".ipynb", ".json"):
        raise InputError(f"The predictions are CSV, so {path.name} needs another ending, such as .csv.")
    if path.is_file() and (content := path.read_bytes()):
        header = OUR_HEADER.match(content.removeprefix(BOM_UTF8))
        if not header or not (header["proof"] or new.encode().startswith(header["start"])):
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
    """A label that is a number may be typed as 01 or 1,5, and a spreadsheet turns the code 01002 into 1002."""
    values = labels(columns.cells(position)).astype(object)
    if (unseen := feature.codes(values) == -2).any():
        numbers = pd.Series(columns.numbers(position, lenient=True)[0])
        values = values.mask(unseen & numbers.notna() & (feature.codes(numbers) >= 0), numbers)
        codes = pd.Series([level for level in feature.levels or () if level.isdecimal()], dtype=object)
        codes.index = codes.map(float)
        padded = numbers.map(codes[~codes.index.duplicated(keep=False)])
        values = values.mask(unseen & padded.notna() & (numbers < 2**53), padded)
    return values


def _amounts(model: Regressor, frame: Any, mark: str, notes: list[str]) -> dict[str, list[str]]:
    answers = {"prediction": model.predict(frame)}
    if (ends := model.predict_interval(frame)) is not None:
        answers |= {"low": ends[:, 0], "high": ends[:, 1]}
        notes.append("Low and high are the ends of a 90% prediction interval.")
    spell = _percentage if model.target_unit_ == "%" else repr
    return {heading: _written(values, mark, spell) for heading, values in answers.items()}


def _classes(model: Classifier, frame: Any, mark: str, notes: list[str], cutoff: float | None) -> dict[str, list[str]]:
    chosen = model.predict(frame)
    probabilities = {}
    if isinstance(model, ProbabilityClassifier):
        by_class = dict(zip(model.classes_.tolist(), model.predict_proba(frame).T, strict=True))
        if len(by_class) > 2:
            probabilities["probability"] = np.max(list(by_class.values()), axis=0)
            probabilities |= {f"probability_{as_text(label)}": values for label, values in by_class.items()}
            notes.append("The probability is that of the predicted class. Each class's own follows it.")
        else:
            probabilities["probability"] = chances = by_class.pop(model.positive_)
            notes.append(f"The probability is that of {as_text(model.positive_)!r}.")
            if cutoff is not None:
                choices = np.array([*by_class, model.positive_, None], object)
                chosen = choices[np.where(np.isnan(chances), 2, chances >= cutoff)]
                notes.append(f"That class is predicted where its probability is at least {cutoff:g}.")
    answers = {"prediction": [_label(label, mark) for label in chosen.tolist()]}
    return answers | {heading: _written(values, mark) for heading, values in probabilities.items()}


def _label(label: object, mark: str) -> str:
    if isinstance(label, float):
        return as_text(label).replace(".", mark)
    return "" if label is None else as_text(label)


def _percentage(share: float) -> str:
    return f"{100 * share:.{PERCENTAGE_DIGITS}g}%"


def _written(values: Array, mark: str, spell: Callable[[float], str] = repr) -> list[str]:
    return ["" if math.isnan(value) else spell(value).replace(".", mark) for value in values.tolist()]
