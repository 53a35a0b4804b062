"""From a user's columns to a matrix of numbers, the same way at fitting and at prediction."""

import re
import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any, Self

import numpy as np
import pandas as pd

from nnlab import limits
from nnlab.errors import InputError, quoted
from nnlab.models.examples import Array
from nnlab.names import as_text, find, fold
from nnlab.preparing import far

TIMES = ("date", "datetime", "datetime64", "time", "timedelta", "timedelta64", "period")
# Up to this many whole numbers that are stored as text are taken for codes, and any number with a leading 0.
MOST_CODES = 10
LEADING_ZERO = re.compile(r"0\d")
GAP = "(missing)"
GENOTYPE = re.compile(r"(([a-z])\2){1,3}", re.IGNORECASE)


@dataclass(frozen=True)
class Feature:
    """Numbers, with the range seen in training, or text, with its levels.

    Each level after the first gets a column of 0 and 1.
    """

    name: str
    levels: list[str] | None = None
    low: float = 0.0
    high: float = 1.0
    unit: str = ""  # If the table's cells stated one.
    gap_level: bool = False  # Whether a gap counts as the last level.
    marks_gaps: bool = False  # Whether a number has a second input, which is 1 where it is blank.
    screens: bool = True  # Whether a far number in new rows counts as a gap. Not if training kept such numbers.
    gap_codes: list[float] | None = None  # Numbers that always count as gaps.

    @classmethod
    def of_labels(cls, name: str, values: Any) -> Self:
        levels = [as_text(label) for label in labels_of(values.dropna())]
        if values.isna().any():
            return cls(name, [*(level for level in levels if level != GAP), GAP], gap_level=True)
        return cls(name, levels)

    @classmethod
    def learn(cls, name: str, values: Any) -> Self:
        if values.isna().any():
            raise InputError(f"The column {name!r} has missing values. Drop those rows or fill them in.")
        if pd.api.types.infer_dtype(values) in TIMES:
            raise InputError(
                f"The column {name!r} holds dates or times. Leave it out, or turn it into a number of days."
            )
        if isinstance(values.dtype, pd.CategoricalDtype):
            return cls(name, spellings(pd.Series(values.cat.categories)))
        if pd.api.types.is_bool_dtype(values) or not pd.api.types.is_numeric_dtype(values):
            levels = spellings(values)
            numbers = pd.to_numeric(pd.Series(levels), errors="coerce")
            are_codes = len(levels) <= MOST_CODES or any(map(LEADING_ZERO.match, levels))
            if numbers.isna().any() or (are_codes and (numbers % 1 == 0).all()):
                return cls(name, levels)
            values = numbers
        return cls(name, None, float(values.min()), float(values.max()))

    @property
    def input_names(self) -> list[str]:
        if self.levels is None:
            return [self.name, f"{self.name} is blank"] if self.marks_gaps else [self.name]
        return [f"{self.name} = {level}" for level in self.levels[1:]]

    def codes(self, values: Any) -> Array:
        """Return each value's level: -1 for a gap that is no level, and -2 where it was not seen in training."""
        assert self.levels is not None
        known = {fold(level): at for at, level in enumerate(self.levels)}
        known |= {level: at for at, level in enumerate(self.levels)}
        known = {digit: known[word] for digit, word in (("0", "false"), ("1", "true")) if word in known} | known
        positions, distinct = pd.factorize(values)
        found = [known.get(text, known.get(fold(text), -2)) for text in map(as_text, distinct)]
        codes: Array = np.array([*found, len(self.levels) - 1 if self.gap_level else -1])[positions]
        return codes

    def implausible(self, numbers: Array) -> Array:
        """Mark numbers that, beside the range seen in training, are wild or are codes such as -999."""
        is_far = far.beyond(numbers, self.low, self.high, 1) & (self.screens and self.low < self.high)
        outer = numbers[is_far]
        is_far[is_far] = np.isin(outer, far.MISSING_CODES) | far.beyond(outer, self.low, self.high, far.WILD)
        return is_far | np.isin(numbers, self.gap_codes or [])

    def encode(self, values: Any) -> Array:
        """Return (rows, inputs), with NaN where the value is missing."""
        if self.levels is None:
            try:
                numbers: Array = values.to_numpy(float, na_value=np.nan)
            except (ValueError, TypeError) as error:
                raise InputError(f"The column {self.name!r} must hold numbers: {error}.") from None
            if np.any(np.abs(numbers) > 1e150):
                raise InputError(f"The column {self.name!r} has infinite values, or values beyond 1e150.")
            return np.column_stack([numbers, np.isnan(numbers)]) if self.marks_gaps else numbers[:, None]
        codes = self.codes(values)[:, None]
        if np.any(codes == -2):
            unseen = quoted(values[codes[:, 0] == -2].unique())
            raise InputError(f"The column {self.name!r} has {unseen}; training saw only {quoted(self.levels)}.")
        return np.where(codes == -1, np.nan, codes == np.arange(1, len(self.levels)))


def indicators(codes: Array, classes: int) -> Array:
    """Return Y for classes numbered from 0: one column for two classes, and a column each for more."""
    marks: Array = codes[:, None] == (np.arange(classes) if classes > 2 else 1)
    return marks.astype(float)


def labels_of(values: Any) -> list[Any]:
    """Return the sorted labels of a column without gaps. Numbers stay numbers."""
    if pd.api.types.is_numeric_dtype(values):
        return sorted(values.drop_duplicates().convert_dtypes().tolist())
    return spellings(values.astype(object))  # A Categorical would also count labels that no row has.


def spellings(values: Any) -> list[str]:
    """Return the sorted labels. Those that differ in case or spacing alone take their commonest spelling."""
    counts: Counter[str] = Counter()
    for value, count in values.value_counts(sort=False).items():
        counts[as_text(value)] += count
    commonest = {fold(text): text for text in sorted(counts, key=lambda text: (counts[text], text))}
    # Case is meant if it is all that tells the labels apart, and in genotypes such as AA, Aa and aa.
    meant = {text for text in counts if len(commonest) == 1 or GENOTYPE.fullmatch(text)}
    return sorted({*meant, *commonest.values()}, key=lambda text: (fold(text), text))


def as_frame(X: Any) -> Any:
    if hasattr(X, "toarray"):  # A sparse matrix.
        limits.check_shape(X.shape[0], X.shape[-1], "in X")
        X = X.toarray()
    if not isinstance(X, pd.DataFrame | pd.Series | list | tuple):
        X = np.asanyarray(X)
    if np.ndim(X) not in (1, 2):
        raise InputError("X must be a DataFrame, or an array with a row for each case.")
    frame = pd.DataFrame(X).infer_objects()
    if any(dtype.kind == "c" for dtype in frame.dtypes):
        raise InputError("Complex data not supported.")
    return frame


@dataclass(frozen=True)
class Encoder:
    features: Sequence[Feature]
    by_name: bool  # Whether the training columns had names.
    screens: bool = False  # Whether an implausible number counts as a gap, as it did in training.

    @classmethod
    def learn(cls, frame: Any) -> Self:
        if frame.empty:
            raise InputError(f"X has no rows or 0 feature(s) (shape={frame.shape}) while a minimum of 1 is required.")
        by_name = not isinstance(frame.columns, pd.RangeIndex)
        names = [str(name) if by_name else f"x{name + 1}" for name in frame.columns]
        if len(set(names)) < len(names):
            raise InputError("Two columns of X have the same name.")
        encoder = cls([Feature.learn(name, frame.iloc[:, at]) for at, name in enumerate(names)], by_name)
        encoder.check_size(len(frame))
        return encoder

    def check_size(self, rows: int) -> None:
        if not self.input_names:
            raise InputError(f"Nothing varies in {quoted(self.names)}, so there is nothing to learn from.")
        limits.check_shape(rows, len(self.input_names), "once text is encoded")

    @property
    def names(self) -> list[str]:
        return [feature.name for feature in self.features]

    @cached_property
    def input_names(self) -> list[str]:
        return [name for feature in self.features for name in feature.input_names]

    @property
    def slices(self) -> list[slice]:
        """Where each feature's inputs lie."""
        widths = (len(feature.input_names) for feature in self.features)
        return [slice(*ends) for ends in pairwise(accumulate(widths, initial=0))]

    def encode(self, frame: Any) -> Array:
        positions: Sequence[int] = range(len(self.features))
        if self.by_name and not isinstance(frame.columns, pd.RangeIndex):
            present = [str(name) for name in frame.columns]
            positions = [find(name, present) for name in self.names]
        elif frame.shape[1] != len(self.features):
            given = frame.shape[1]
            fitted = len(self.features)
            raise InputError(  # In the words that scikit-learn's users know.
                f"X has {given} features, but nnlab is expecting {fitted} features as input. "
                f"Reshape your data from {given} columns to the {fitted} that the model was fitted on."
            )
        X = np.empty((len(frame), len(self.input_names)))
        for feature, position, columns in zip(self.features, positions, self.slices, strict=True):
            X[:, columns] = feature.encode(frame.iloc[:, position])
            if self.screens and feature.levels is None and (odd := feature.implausible(X[:, columns.start])).any():
                cells = quoted(map(as_text, np.unique(X[odd, columns.start])), 3)
                message = f"{feature.name!r} has {cells}, far from all that training saw. That counts as missing."
                warnings.warn(message, stacklevel=4)
                X[odd, columns] = feature.encode(pd.Series([np.nan]))
        return X
