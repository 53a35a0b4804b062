"""R's formulas, as far as plain column names go."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from nnlab.errors import InputError, quoted
from nnlab.models.examples import Array
from nnlab.names import find

# Splits at a sign that is not inside `backticks`.
OUTSIDE_BACKTICKS = r"(?=(?:[^`]*`[^`]*`)*[^`]*$)"
SIGNS_IN_ORDER = " _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$"


def parse(formula: str, data: Any) -> tuple[list[str], list[str]]:
    """Return the names of the responses and of the inputs."""
    if not isinstance(data, pd.DataFrame):
        raise InputError(f"data must be a DataFrame, not {type(data).__name__}.")
    columns = [str(name) for name in data.columns]
    sides = re.split("~" + OUTSIDE_BACKTICKS, formula)
    if len(sides) != 2:
        raise InputError(f"A formula looks like 'y ~ a + b' or 'y ~ .', not {formula!r}.")

    def names(side: str, rest: Sequence[str]) -> list[str]:
        found: list[str] = []
        for term in map(str.strip, re.split(r"\+" + OUTSIDE_BACKTICKS, side)):
            if term not in columns and re.fullmatch(r"[^`]*[-*:^(|/][^`]*|[01]", term):
                raise InputError(f"A formula takes plain column names joined by +, so not {term!r}.")
            found += rest if term == "." else [columns[find(term.strip("`"), columns)]]
        return list(dict.fromkeys(found))

    responses = names(sides[0], [])
    inputs = names(sides[1], [name for name in columns if name not in responses])
    if not responses or not inputs or set(responses) & set(inputs):
        raise InputError(f"The formula {formula!r} needs a response, and other columns as inputs.")
    return responses, inputs


def column(data: Any, name: str) -> Any:
    return data.iloc[:, find(name, [str(label) for label in data.columns])]


def matrix(data: Any, names: Sequence[str], *, complete: bool = False) -> Array:
    """Return the named columns as numbers, whatever their order in `data`."""
    if not isinstance(data, pd.DataFrame):
        raise InputError(f"Pass a DataFrame with the columns {quoted(names)}.")
    columns = []
    for name in names:
        values = column(data, name)
        if not pd.api.types.is_numeric_dtype(values):
            raise InputError(f"The column {name!r} is not numeric. Encode it first, e.g. with pandas.get_dummies.")
        columns.append(values.to_numpy(float, na_value=np.nan))
        if complete and not (len(values) and np.isfinite(columns[-1]).all()):
            raise InputError(f"The column {name!r} is empty, or has missing or infinite values.")
    return np.column_stack(columns)


def levels(labels: Any) -> list[str]:
    """Sort as R does in an English locale: signs, digits, letters. Accents and then capitals only break ties."""

    def key(label: str) -> tuple[list[int], str, str]:
        folded = unicodedata.normalize("NFD", label.casefold())
        plain = [sign for sign in folded if not unicodedata.combining(sign)]
        return [SIGNS_IN_ORDER.index(s) if s in SIGNS_IN_ORDER else ord(s) for s in plain], folded, label.swapcase()

    return sorted(set(labels), key=key)


def refuse(function: str, options: Mapping[str, Any]) -> None:
    if options:
        raise InputError(f"nnlab.r.{function} has no option {quoted(options)}.")
