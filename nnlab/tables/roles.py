"""Deciding what each column is for: target, feature, group, or nothing."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from nnlab.display.text import name, names
from nnlab.errors import InputError, quoted
from nnlab.names import find
from nnlab.tables.cells import DATE
from nnlab.tables.frame import Table

CASE = (
    "subject|patient|participant|person|respondent|student|sample|case|record|customer|user|animal|obs|observation|row"
)
REMARKS = re.compile(r"(note|remark|comment)s?", re.IGNORECASE)
IDENTIFIER = re.compile(
    rf"(?i:(.*[\W_])?(id|uuid)|id[\W_].*|(no|nr|n°|nº|#)\.?|rownames|\.\.\.1"
    rf"|((first|last|full)[\W_]?)?name|({CASE}|serial|s|sr|sl)[\W_]*(id|no|nr|num|number|name|#)\.?|{CASE})|.*[a-z]I[dD]"
)
# These also name counts and measures, so they are identifiers only if no value repeats.
SERIAL = re.compile(r"(.*[\W_])?(no|nr|n°|nº|num|number|#)\.?|index|idx|unnamed: \d+", re.IGNORECASE)
FEWEST_GROUPS = 5
MOST_LEVELS = 100


@dataclass(frozen=True)
class Roles:
    target: str
    features: list[str]
    group: str | None
    notes: list[str]


def why_unusable(column: str, values: Any) -> str | None:
    """Return why a column makes no sense as a feature, or None if it does."""
    present, is_text = values.dropna(), not pd.api.types.is_numeric_dtype(values)
    if is_text and REMARKS.fullmatch(column):
        return "remarks"
    if 2 * len(present) < len(values):
        return "mostly empty"
    distinct = present.nunique()
    if distinct == 1:
        return "the same in every row"
    if is_identifier(column, present) and distinct >= FEWEST_GROUPS:
        return "an identifier or row number"
    if is_text and 2 * sum(bool(DATE.fullmatch(cell)) for cell in present[:100]) > len(present[:100]):
        return "dates or times"
    if not is_text and present.between(1900_01_01, 2100_12_31).all() and re.search("date|day|datum", column, re.I):
        return "dates or times"
    if is_text and (2 * distinct > len(present) or distinct > MOST_LEVELS):
        return "names or free text"
    return None


def could_be_target(column: str, values: Any, reason: str | None) -> bool:
    """A last column that is constant or half filled is still taken, so that the user hears what is wrong with it."""
    if reason == "mostly empty":
        return int(values.nunique()) >= 2 and bool(
            pd.api.types.is_numeric_dtype(values) or values.count() > 4 * values.nunique()
        )
    return reason in (None, "the same in every row")


def is_identifier(column: str, present: Any) -> bool:
    is_whole_or_text = not pd.api.types.is_float_dtype(present) or (present % 1 == 0).all()
    return bool(is_whole_or_text and (IDENTIFIER.fullmatch(column) or (SERIAL.fullmatch(column) and present.is_unique)))


def assign_roles(
    table: Table,
    target: str | None,
    features: Sequence[str] | None,
    exclude: Sequence[str] | None,
    group: str | None,
) -> Roles:
    frame, notes = table.frame, []
    columns = list(frame.columns)

    def resolve(typed: Sequence[str] | None) -> list[str]:
        return list(dict.fromkeys(columns[find(text, columns)] for text in typed or []))

    asked, excluded = resolve(features), resolve(exclude)
    group = resolve([group])[0] if group else None
    free = [column for column in columns if column not in excluded and column != group]
    reasons = {column: why_unusable(column, frame[column]) for column in free if column not in table.faults}
    if target:
        target = resolve([target])[0]
    else:
        last = [c for c in free if c not in asked and could_be_target(c, frame[c], reasons.get(c))]
        if not last:
            raise InputError(f"None of the columns {quoted(columns)} is left to be the target. Name it with target.")
        target = last[-1]
    if target in asked or target == group:
        raise InputError(f"{target!r} is the target, so it cannot also be a feature or the group.")

    if group is None:
        for column, reason in reasons.items():
            values = frame[column].dropna()
            repeats = reason == "an identifier or row number" and not values.is_unique
            if (
                repeats
                and column not in (target, *asked)
                and (group is None or values.nunique() > frame[group].nunique())
            ):
                group = column
    candidates = [column for column in free if column not in (target, group)]
    if asked:
        chosen = [column for column in asked if column not in excluded]
    else:
        # A sole feature stays even if it counts the rows, as days and ages do.
        sole = len(candidates) == 1 and pd.api.types.is_numeric_dtype(frame[candidates[0]])
        chosen = candidates if sole else [column for column in candidates if not reasons.get(column)]
    left_out = {column: reasons.get(column) for column in candidates if column not in chosen and not asked}
    for reason in dict.fromkeys(left_out.values()):
        notes.append(f"Left out as {reason}: {names(column for column in left_out if left_out[column] == reason)}.")
    if unasked := [column for column in columns if column not in (target, group, *chosen, *left_out)]:
        notes.append(f"Left out by the settings: {names(unasked)}.")
    if not chosen:
        raise InputError(f"No column is left to predict {target!r} from. The columns are {quoted(columns)}.")
    for column in (*chosen, target):
        if column in table.faults:
            raise InputError(table.faults[column])
    if group:
        notes.append(f"{name(group)} is the group: rows that share a value stay on one side of every split.")
    return Roles(target, chosen, group, notes)
