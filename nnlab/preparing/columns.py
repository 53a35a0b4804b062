"""Guesses about one column: whether it holds remarks, identifiers, row numbers, dates or free text."""

import re
from typing import Any

import numpy as np
from pandas.api.types import is_float_dtype, is_numeric_dtype

from nnlab.preparing.decided import Reason
from nnlab.reading.cells import DATE

CASE = (
    "subject|patient|participant|person|respondent|student|sample|case|record|customer|user|animal|obs|observation|row"
)
REMARKS = re.compile(r"(note|remark|comment)s?", re.IGNORECASE)
IDENTIFIER = re.compile(
    rf"(?i:(.*[\W_])?(id|uuid)|id[\W_].*|(nr|n°|nº|#)\.?|no\.|rownames|\.\.\.1"
    rf"|((first|last|full)[\W_]?)?name|({CASE}|serial|s|sr|sl)[\W_]*(id|no|nr|num|number|name|#)\.?|{CASE})|.*[a-z]I[dD]"
)
# These also name counts and measures, so they are identifiers only if no value repeats.
SERIAL = re.compile(r"(.*[\W_])?(nr|n°|nº|num|number|#)\.?|.*[\W_]no\.?|index|idx|unnamed: \d+", re.IGNORECASE)
# These measure something, even where they run 1, 2, 3 down the table.
STEPS = re.compile(r"(.*[\W_])?(age|time|year|quarter|month|week|day|hour|period|dose)s?([\W_].*)?|t|x\d*", re.I)
QUARTER = re.compile(r"\d{4}[ -]?Q[1-4]")
FEWEST_GROUPS = 5
MOST_LEVELS = 100


def why_unusable(column: str, values: Any) -> Reason | None:
    """Return why a column makes no sense as a feature, or None if it does."""
    present = values.dropna()
    distinct = present.nunique()
    is_text = not is_numeric_dtype(values)
    if is_text and REMARKS.fullmatch(column):
        return Reason.REMARKS
    if 2 * len(present) < len(values):
        return Reason.MOSTLY_EMPTY
    if distinct == 1 and not (is_text and len(present) < len(values)):  # In text, a gap is a second label.
        return Reason.CONSTANT
    if distinct >= FEWEST_GROUPS and is_identifier(column, present):
        return Reason.IDENTIFIER
    if counts_the_rows(column, values):
        return Reason.ROW_COUNT
    if holds_dates(column, present):
        return Reason.DATES
    if is_text and (2 * distinct > len(present) or distinct > MOST_LEVELS):
        return Reason.FREE_TEXT
    return None


def is_identifier(column: str, present: Any) -> bool:
    if column.lower() == "no":  # Also nitric oxide.
        return bool(present.is_unique and present.is_monotonic_increasing)
    is_named = IDENTIFIER.fullmatch(column) or (SERIAL.fullmatch(column) and present.is_unique)
    return bool(is_named and (not is_float_dtype(present) or (present % 1 == 0).all()))


def counts_the_rows(column: str, values: Any) -> bool:
    if not is_numeric_dtype(values) or STEPS.fullmatch(column):
        return False
    return np.array_equal(values.dropna(), np.arange(len(values)) + 1)


def holds_dates(column: str, present: Any) -> bool:
    if is_numeric_dtype(present):
        return bool(re.search("date|day|datum", column, re.I) and present.between(1900_01_01, 2100_12_31).all())
    cells = [str(cell) for cell in present.iloc[:100]]
    return 2 * sum(bool(DATE.fullmatch(cell) or QUARTER.fullmatch(cell)) for cell in cells) > len(cells)


def holds_years(column: str, values: Any) -> bool:
    is_named = re.search("year|date|time", column, re.I) and is_numeric_dtype(values)
    return bool(is_named and values.dropna().between(1700, 2100).all())


def holds_amounts(values: Any, categories: list[str]) -> bool:
    """Whether a column is used as numbers, and not as labels."""
    return values.dtype.kind in "iuf" and values.name not in categories


def could_be_target(values: Any, reason: Reason | None) -> bool:
    """A last column that is constant or half filled is still taken, so that the user hears what is wrong with it."""
    if reason == Reason.MOSTLY_EMPTY:
        distinct = int(values.nunique())
        return distinct >= 2 and bool(is_numeric_dtype(values) or values.count() > 4 * distinct)
    return reason in (None, Reason.CONSTANT)
