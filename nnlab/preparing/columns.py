"""Guesses about one column: whether it holds remarks, identifiers, row numbers, dates or free text."""

import re
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from nnlab.preparing.decided import Reason
from nnlab.reading.cells import DATE

CASE = (
    "subject|patient|participant|person|respondent|student|sample|case|record|customer|user|animal|obs|observation|row"
)
REMARKS = re.compile(r"(note|remark|comment)s?", re.IGNORECASE)
IDENTIFIER = re.compile(
    r"(?i:(.*[\W_])?(id|uuid)|id[\W_].*|(nr|n°|nº|#)\.?|no\.|rownames|\.\.\.1"
    rf"|({CASE}|serial|s|sr|sl)[\W_]*(id|no|nr|num|number|name|#)\.?)|.*[a-z]I[dD]"
)
# These can be other things too: a subject at school, a Reynolds number, nitric oxide. Their cells must tell.
CASE_WORD = re.compile(rf"{CASE}|((first|last|full)[\W_]?)?name", re.IGNORECASE)
SERIAL = re.compile(r"(.*[\W_])?(nr|n°|nº|no|num|number|#)\.?", re.IGNORECASE)
INDEX = re.compile(r"index|idx|unnamed: \d+", re.IGNORECASE)
STEPS = re.compile(r"(.*[\W_])?(age|time|year|quarter|month|week|day|hour|period|dose)s?([\W_].*)?|t|x\d*", re.I)
CLOCK = re.compile(r"(time|quarter|month|week|day|hour|period)s?|t", re.IGNORECASE)
QUANTITY = re.compile(
    r"(.*[\W_])?(load|force|mass|weight|length|height|width|depth|distance|size|area|volume|speed|pressure|voltage"
    r"|current|temp|temperature|concentration|angle|price|minute|second)s?([\W_].*)?"
    r"|.+[\W_]([kcmµu]?[mgl]|m?s|k?n|m?v|ma|k?w|k?hz|k?pa|sec|min|hrs?|ft|lbs?|°?[cf]|%|pct|eur|usd)[)\]]?",
    re.IGNORECASE,
)
CODE = re.compile(
    r"(.*[\W_])?(state|county|country|region|district|province|city|town|village|school|site|store|firm|plant|team"
    r"|race|ethnicity|religion|occupation|industry|sector|brand|status|type|category|colou?r|\w*code|zip|fips)"
    r"(id)?",
    re.IGNORECASE,
)
QUARTER = re.compile(r"\d{4}[ -]?Q[1-4]")
FEWEST_GROUPS = 5
FEWEST_FILLED = 8
MANY_NAMES = 20
MOST_LEVELS = 100


def why_unusable(column: str, values: Any) -> Reason | None:
    """Return why a column makes no sense as a feature, or None if it does."""
    present = values.dropna()
    if holds_remarks(column, values):
        return Reason.REMARKS
    if is_mostly_empty(values) and len(present) < FEWEST_FILLED:
        return Reason.MOSTLY_EMPTY
    if len(present) and (present == present.iloc[0]).all() and not is_ticked(values):
        return Reason.CONSTANT
    if is_identifier(column, present):
        return Reason.IDENTIFIER
    if counts_the_rows(column, values):
        return Reason.ROW_COUNT
    if holds_dates(column, present):
        return Reason.DATES
    if not is_numeric_dtype(values) and hardly_repeat(present):
        return Reason.FREE_TEXT
    return None


def is_mostly_empty(values: Any) -> bool:
    return bool(2 * values.count() < len(values))


def is_ticked(values: Any) -> bool:
    """Whether a column of one value tells something by its gaps, as a box does that is ticked or left empty."""
    return bool(len(values) - values.count() >= (FEWEST_FILLED if is_numeric_dtype(values) else 1))


def holds_remarks(column: str, values: Any) -> bool:
    if is_numeric_dtype(values) or not REMARKS.fullmatch(column):
        return False
    return is_mostly_empty(values) or not 2 <= values.nunique() <= values.count() / 4


def hardly_repeat(labels: Any) -> bool:
    """The share of rows whose label occurs once is the chance that a new row has a label never seen."""
    counts = labels.value_counts()
    counts = counts[counts > 0]
    return bool(2 * len(counts) > len(labels) or (len(counts) > MOST_LEVELS and 5 * np.sum(counts == 1) > len(labels)))


def is_identifier(column: str, present: Any) -> bool:
    """A name that can mean something else needs cells that look like identifiers."""
    is_serial = SERIAL.fullmatch(column) or INDEX.fullmatch(column)
    if not (is_serial or IDENTIFIER.fullmatch(column) or CASE_WORD.fullmatch(column)):
        return False
    if present.nunique() < FEWEST_GROUPS or (is_numeric_dtype(present) and not (present % 1 == 0).all()):
        return False
    if IDENTIFIER.fullmatch(column):
        return True
    if is_serial:
        return bool(present.is_unique and (not is_numeric_dtype(present) or _are_dense(present)))
    return _name_cases(present)


def _are_dense(numbers: Any) -> bool:
    """Whether whole numbers fill much of their range, as those do that were handed out in turn."""
    return bool(4 * numbers.nunique() > numbers.max() - numbers.min())


def _name_cases(present: Any) -> bool:
    distinct = pd.Series(present.unique())
    if not is_numeric_dtype(present):
        return len(distinct) >= MANY_NAMES or bool(distinct.astype(str).str.contains(r"\d").all())
    are_as_long = distinct.min() >= 100 and len(str(int(distinct.min()))) == len(str(int(distinct.max())))
    return bool(_are_dense(distinct) or are_as_long or present.duplicated(keep=False).mean() > 0.8)


def counts_the_rows(column: str, values: Any) -> bool:
    """Whether a column runs 1, 2, 3 down the table, and its name has no unit or quantity."""
    if not is_numeric_dtype(values) or STEPS.fullmatch(column) or QUANTITY.fullmatch(column):
        return False
    return np.array_equal(values.dropna(), np.arange(len(values)) + 1)


def may_measure(column: str, reason: Reason) -> bool:
    """Whether a column that was left out for numbering the rows could be an amount, such as an atomic number."""
    is_unclear = (SERIAL.fullmatch(column) or CASE_WORD.fullmatch(column)) and not IDENTIFIER.fullmatch(column)
    return reason == Reason.ROW_COUNT or (reason == Reason.IDENTIFIER and bool(is_unclear))


def may_be_codes(column: str, values: Any) -> bool:
    """Whether whole numbers that repeat have a name that suits labels better than amounts."""
    present = values.dropna()
    return bool(CODE.fullmatch(column) and (present % 1 == 0).all() and 2 < present.nunique() <= len(present) / 2)


def holds_dates(column: str, present: Any) -> bool:
    if is_numeric_dtype(present):
        return _are_packed_dates(column, present) or are_workbook_days(column, present)
    distinct = present.drop_duplicates()
    cells = np.sort(distinct.astype(str).to_numpy(object))[:: 1 + len(distinct) // 100]
    return 2 * sum(bool(DATE.fullmatch(cell) or QUARTER.fullmatch(cell)) for cell in cells) > len(cells)


def _are_packed_dates(column: str, numbers: Any) -> bool:
    return bool(re.search("date|day|datum", column, re.I) and numbers.between(1900_01_01, 2100_12_31).all())


def are_workbook_days(column: str, numbers: Any) -> bool:
    """Excel counts days from 1900. These are the years 1954 to 2064."""
    is_named = re.search(r"(?i:(?<![a-z])date(?![a-z])|datum$)|Date", column)
    return bool(is_named and numbers.between(20_000, 60_000).all())


def holds_years(column: str, values: Any) -> bool:
    is_named = re.search("year|date|time", column, re.I) and is_numeric_dtype(values)
    return bool(is_named and values.dropna().between(1700, 2100).all())


def keeps_time(column: str, values: Any) -> bool:
    """A time can be a duration too, as of survival, but then the rows are seldom in its order."""
    is_clock = CLOCK.fullmatch(column) and is_numeric_dtype(values) and values.is_monotonic_increasing
    return bool(is_clock or holds_years(column, values))


def holds_amounts(values: Any, categories: list[str]) -> bool:
    """Whether a column is used as numbers, and not as labels."""
    return values.dtype.kind in "iuf" and values.name not in categories


def could_be_target(values: Any, reason: Reason | None) -> bool:
    """A last column that is constant or half filled is still taken, so that the user hears what is wrong with it."""
    if reason not in (None, Reason.CONSTANT, Reason.MOSTLY_EMPTY):
        return False
    distinct = int(values.nunique())
    if is_numeric_dtype(values):
        return distinct >= 2 or not is_mostly_empty(values)
    return distinct <= MOST_LEVELS and (not is_mostly_empty(values) or 2 <= distinct < values.count() / 4)
