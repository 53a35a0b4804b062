"""`nnlab predict`: the user's table, as it was, with the model's answers beside it."""

import re
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd

from nnlab.errors import InputError, quoted
from nnlab.estimators.base import Classifier, ProbabilityClassifier, Regressor
from nnlab.estimators.loading import load_model
from nnlab.files import csv_text
from nnlab.models.examples import Array
from nnlab.names import as_text, find, fold
from nnlab.tables.frame import Typist, labels
from nnlab.tables.layout import Sheet, read_sheet

OUR_HEADER = re.compile(rb".*[,;\t]prediction(_\d+)?([,;\t]probability(_\d+)?)?\r?\n")


@dataclass(frozen=True)
class Prediction:
    csv: str
    notes: list[str]


def predict_file(model_path: Path, table_path: Path, *, tabs: bool = False) -> Prediction:
    model, sheet = load_model(model_path), read_sheet(table_path)
    assert isinstance(model, Classifier | Regressor)
    typist, notes, columns = Typist(sheet), list(sheet.notes), {}
    unnamed = not model.encoder_.by_name and len(sheet.names) == model.n_features_in_
    for at, feature in enumerate(model.encoder_.features):
        position = at if unnamed else find(feature.name, sheet.names)
        if feature.levels is None:
            values = pd.Series(typist.numbers(position))
            if feature.unit and (unit := typist.units.get(sheet.names[position], feature.unit)) != feature.unit:
                raise InputError(
                    f"{sheet.name}: {feature.name!r} is in {unit}, but the model learnt it in {feature.unit}."
                )
            outside = ((values < feature.low) | (values > feature.high)).to_numpy()
            what = f"{feature.name!r} is outside the training range, {feature.low:g} to {feature.high:g}"
            notes += _note(sheet, outside, what)
        else:
            values = labels(sheet.columns[position])
            unseen = feature.codes(values) == -2
            notes += _note(
                sheet,
                unseen,
                f"no prediction, as training never saw {quoted(values[unseen].unique())} in {feature.name!r}",
            )
        notes += _note(sheet, values.isna().to_numpy(), f"no prediction, as {feature.name!r} is missing")
        columns[feature.name] = values.mask(unseen) if feature.levels else values

    frame = pd.DataFrame(columns)
    # The cells go out as they came in, so the new numbers follow the file's own conventions.
    decimal_comma = sheet.separator != "," and typist.file_marks == {","}
    semicolons = decimal_comma or (sheet.separator == ";" and len(sheet.columns) > 1)
    separator = "\t" if tabs else ";" if semicolons else ","

    def written(values: Array) -> list[str]:
        texts = ["" if value != value else repr(value) for value in values.tolist()]
        return [text.replace(".", ",") for text in texts] if decimal_comma else texts

    if isinstance(model, Regressor):
        added = {"prediction": written(model.predict(frame))}
    else:
        added = {"prediction": ["" if label is None else as_text(label) for label in model.predict(frame).tolist()]}
    if isinstance(model, ProbabilityClassifier):
        chances, two = model.predict_proba(frame), len(model.classes_) == 2
        added["probability"] = written(
            chances[:, model.classes_.tolist().index(model.positive_)] if two else chances.max(axis=1)
        )
        notes.append(f"The probability is that of {repr(as_text(model.positive_)) if two else 'the predicted class'}.")
    header = [*sheet.header, *(_unused(heading, sheet.names) for heading in added)]
    return Prediction(csv_text([header, *zip(*sheet.columns, *added.values(), strict=True)], separator), notes)


def guard_output(path: Path) -> None:
    """Only earlier predictions are replaced."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file, such as {path / 'predicted.csv'}.")
    if path.suffix.lower() in (".xlsx", ".xls", ".ipynb", ".json"):
        raise InputError(f"The predictions are CSV, so {path.name} needs another ending, such as .csv.")
    if path.is_file() and (content := path.read_bytes()) and not OUR_HEADER.match(content):
        raise InputError(f"{path} holds something other than predictions, so it stays. Choose another --out.")


def _note(sheet: Sheet, marked: Array, what: str) -> list[str]:
    rows = np.flatnonzero(marked)
    lines = ", ".join(str(sheet.lines[row]) for row in rows[:10]) + f" and {len(rows) - 10:,} more" * (len(rows) > 10)
    return [f"Line{'s' * (len(rows) > 1)} {lines}: {what}."] if len(rows) else []


def _unused(heading: str, taken: list[str]) -> str:
    folded = set(map(fold, taken))
    return next(text for n in count(1) if (text := heading if n == 1 else f"{heading}_{n}") not in folded)
