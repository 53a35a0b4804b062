"""Deciding what each column is for: target, feature, group, time, or nothing."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from nnlab.errors import InputError, quoted
from nnlab.names import find, fold
from nnlab.reading.cells import DATE
from nnlab.reading.frame import Table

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
COUNTS = re.compile(r"freq(uency)?|counts?|n", re.IGNORECASE)
QUARTER = re.compile(r"\d{4}[ -]?Q[1-4]")
NAMES_ROWS, COUNTS_ROWS, FREE_TEXT = "an identifier or row number", "a count of the rows", "names or free text"
FEWEST_GROUPS = 5
MOST_LEVELS = 100


@dataclass(frozen=True)
class Roles:
    target: str
    features: list[str]
    categories: list[str]
    group: str | None
    time: str | None  # If one was named.
    dates: list[str]  # Columns of dates that are no features.
    counts: str | None  # In a table of counts, the column that says how many cases a row stands for.
    notes: list[str]


def holds_dates(column: str, present: Any) -> bool:
    if pd.api.types.is_numeric_dtype(present):
        return bool(re.search("date|day|datum", column, re.I) and present.between(1900_01_01, 2100_12_31).all())
    cells = [str(cell) for cell in present.iloc[:100]]
    return 2 * sum(bool(DATE.fullmatch(cell) or QUARTER.fullmatch(cell)) for cell in cells) > len(cells)


def holds_years(column: str, values: Any) -> bool:
    is_named = re.search("year|date|time", column, re.I) and pd.api.types.is_numeric_dtype(values)
    return bool(is_named and values.dropna().between(1700, 2100).all())


def why_unusable(column: str, values: Any) -> str | None:
    """Return why a column makes no sense as a feature, or None if it does."""
    present, is_text = values.dropna(), not pd.api.types.is_numeric_dtype(values)
    if is_text and REMARKS.fullmatch(column):
        return "remarks"
    if 2 * len(present) < len(values):
        return "mostly empty"
    distinct = present.nunique()
    if distinct == 1 and not (is_text and len(present) < len(values)):  # In text, a gap is a second label.
        return "the same in every row"
    if distinct >= FEWEST_GROUPS and is_identifier(column, present):
        return NAMES_ROWS
    if not is_text and not STEPS.fullmatch(column) and np.array_equal(present, np.arange(len(values)) + 1):
        return COUNTS_ROWS
    if holds_dates(column, present):
        return "dates or times"
    if is_text and (2 * distinct > len(present) or distinct > MOST_LEVELS):
        return FREE_TEXT
    return None


def could_be_target(values: Any, reason: str | None) -> bool:
    """A last column that is constant or half filled is still taken, so that the user hears what is wrong with it."""
    if reason == "mostly empty":
        distinct = int(values.nunique())
        return distinct >= 2 and bool(pd.api.types.is_numeric_dtype(values) or values.count() > 4 * distinct)
    return reason in (None, "the same in every row")


def is_identifier(column: str, present: Any) -> bool:
    if column.lower() == "no":  # Also nitric oxide.
        return bool(present.is_unique and present.is_monotonic_increasing)
    is_named = IDENTIFIER.fullmatch(column) or (SERIAL.fullmatch(column) and present.is_unique)
    return bool(is_named and (not pd.api.types.is_float_dtype(present) or (present % 1 == 0).all()))


def column_of_counts(frame: Any, features: list[str], target: str, labelled: list[str]) -> str | None:
    """Find the counts of a cross-table, which has one row for each combination of values, the target's among them."""
    counts = next((c for c in features if COUNTS.fullmatch(c) and frame[c].dtype.kind in "iuf"), None)
    others = [column for column in features if column != counts]
    if not counts or counts in labelled or not others or not ((frame[counts] >= 0) & (frame[counts] % 1 == 0)).all():
        return None
    cells = frame[[*others, target]]
    if cells.duplicated().any() or cells.duplicated(others).mean() < 1 / 4:
        return None
    # Measurements never repeat a combination either, so with numbers every combination must be there.
    sizes = {column: cells[column].nunique() for column in cells}
    has_numbers = any(cells[c].dtype.kind in "iuf" and c not in labelled and size > 2 for c, size in sizes.items())
    return None if has_numbers and math.prod(sizes.values()) != len(cells) else counts


def assign_roles(
    table: Table,
    target: str | None,
    features: Sequence[str] | None,
    exclude: Sequence[str] | None,
    categories: Sequence[str] | None,
    group: str | None,
    time: str | None,
) -> Roles:
    frame, columns = table.frame, list(table.frame.columns)

    def resolve(typed: Sequence[str] | None) -> list[str]:
        return list(dict.fromkeys(columns[find(text, columns)] for text in typed or []))

    asked, excluded, labelled = resolve(features), resolve(exclude), resolve(categories)
    is_timeless = fold(time or "") == "off" and "off" not in map(fold, columns)
    time = None if is_timeless else time
    target, group, time = (columns[find(text, columns)] if text else None for text in (target, group, time))
    free = [column for column in columns if column not in excluded and column != group]
    reasons = {column: why_unusable(column, frame[column]) for column in free if column not in labelled}
    # Numbers with a fault among them look like free text, but must not be left out in silence.
    reasons |= {column: None for column in table.faults if reasons.get(column) == FREE_TEXT}
    if target is None:
        last = [c for c in free if c not in (*asked, time) and could_be_target(frame[c], reasons.get(c))]
        if not last:
            raise InputError(f"None of the columns {quoted(columns)} is left to be the target. Name it with target.")
        target = last[-1]
    if target in (*asked, group, time):
        raise InputError(f"{target!r} is the target, so it cannot also be a feature, the group or the time.")

    if not (has_target := frame[target].notna()).all():
        unsure = [column for column in free if column not in (*labelled, *table.faults)]
        unsure = [column for column in unsure if reasons[column] in (None, "mostly empty") and has_target.any()]
        reasons |= {column: why_unusable(column, frame[column][has_target]) for column in unsure}
    if group is None:
        identifiers = [c for c in free if reasons.get(c) == NAMES_ROWS and c not in (target, time, *asked)]
        repeating = [column for column in identifiers if not frame[column].dropna().is_unique]
        group = max(repeating, key=lambda column: frame[column].nunique(), default=None)
    candidates = [column for column in free if column not in (target, group)]
    if asked:
        chosen = [column for column in asked if column not in excluded]
    elif len(candidates) == 1 and pd.api.types.is_numeric_dtype(frame[candidates[0]]):
        # A sole feature stays, whatever its name. An identifier that the settings have left alone is no feature.
        chosen = [column for column in candidates if len(columns) == 2 or reasons.get(column) != NAMES_ROWS]
    else:
        chosen = [column for column in candidates if not reasons.get(column)]
        chosen = chosen or [column for column in candidates if reasons[column] == COUNTS_ROWS]
    if not chosen:
        raise InputError(f"No column is left to predict {target!r} from. The columns are {quoted(columns)}.")
    if faulty := [column for column in (*chosen, target) if column in table.faults and column not in labelled]:
        remedy = f"Or list {quoted(faulty)} in categories, to read the cells as labels"
        remedy += "." if target in faulty else ", or in exclude."
        raise InputError(f"{table.faults[faulty[0]]} {remedy}")

    unused = [column for column in columns if column not in (target, group, time, *chosen)]
    counts = None if asked else column_of_counts(frame, chosen, target, labelled)
    chosen = [column for column in chosen if column != counts]
    left_out: dict[str, list[str]] = {}
    for column in unused:
        why = "by the settings" if asked or column in excluded else f"as {reasons[column]}"
        left_out.setdefault(why, []).append(column)
    notes = [f"Left out {why}: {quoted(names)}." for why, names in left_out.items()]
    dates = [c for c in unused if holds_dates(c, frame[c].dropna()) or holds_years(c, frame[c])]
    return Roles(target, chosen, labelled, group, time, [] if is_timeless else dates, counts, notes)
