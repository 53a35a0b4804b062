"""Deciding what each column is for: target, feature, group, counts, or nothing."""

from typing import Any

from pandas.api.types import is_numeric_dtype

from nnlab import limits
from nnlab.errors import InputError, quoted
from nnlab.preparing import counts
from nnlab.preparing.choices import Choices
from nnlab.preparing.columns import MOST_LEVELS, could_be_target, holds_amounts, is_mostly_empty, why_unusable
from nnlab.preparing.decided import Column, Reason, Roles
from nnlab.reading.frame import Table

type Reasons = dict[str, Reason | None]


def assign_roles(table: Table, chosen: Choices) -> Roles:
    frame = table.frame
    reasons = _reasons(table, chosen)
    target = chosen.target or _last_usable(frame, reasons, chosen)
    _refuse_two_roles(target, chosen)
    reasons |= _reasons_where_known(table, target, reasons, chosen)
    group = chosen.group or _repeating_identifier(frame, reasons, [target, chosen.time, *chosen.features])
    candidates = {column: why for column, why in reasons.items() if column not in (target, group)}
    if chosen.features:
        features = _asked_for(chosen, target)
    else:
        reasons |= _too_wide(frame, _usable(frame, candidates), chosen)
        features = _usable(frame, {column: reasons[column] for column in candidates})
    _refuse_unfit(table, features, target, chosen.categories)

    counted, may_count = _counts(frame, features, target, chosen)
    used = [target, group, chosen.time, counted, *features]
    features = [column for column in features if column != counted]
    return Roles(target, features, group, counted, may_count, _left_out(frame, reasons, chosen, used))


def _why(column: str, values: Any, chosen: Choices) -> Reason | None:
    if column in (*chosen.categories, *chosen.as_is):
        return None
    why = why_unusable(column, values)
    # Where incomplete rows are dropped, such a column would take most rows with it.
    return Reason.MOSTLY_EMPTY if not why and not chosen.fills_gaps and is_mostly_empty(values) else why


def _reasons(table: Table, chosen: Choices) -> Reasons:
    """For each column that the settings leave free, why it is no feature, if it is none."""
    reasons: Reasons = {}
    for column in table.frame:
        if column not in (*chosen.exclude, chosen.group, chosen.counts):
            values = table.frame[column]
            why = _why(column, values, chosen)
            # Numbers with a fault among them look like free text, but must not be left out in silence.
            reasons[column] = None if why == Reason.FREE_TEXT and column in table.faults else why
    return reasons


def _reasons_where_known(table: Table, target: str, reasons: Reasons, chosen: Choices) -> Reasons:
    """Judge the columns again on the rows that have a target."""
    is_known = table.frame[target].notna()
    if is_known.all() or not is_known.any():
        return {}
    again: Reasons = {}
    for column, why in reasons.items():
        if why in (None, Reason.MOSTLY_EMPTY) and column not in table.faults:
            values = table.frame[column][is_known]
            again[column] = _why(column, values, chosen)
            if again[column] and not why and not values.count():
                again[column] = Reason.EMPTY_BESIDE_TARGET
    return again


def _last_usable(frame: Any, reasons: Reasons, chosen: Choices) -> str:
    for column in reversed(reasons):
        if column not in (*chosen.features, chosen.time) and could_be_target(frame[column], reasons[column]):
            return column
    raise InputError(f"None of the columns {quoted(frame.columns)} is left to be the target. Name it with target.")


def _refuse_two_roles(target: str, chosen: Choices) -> None:
    if target in (*chosen.features, chosen.group, chosen.time):
        raise InputError(f"{target!r} is the target, so it cannot also be a feature, the group or the time.")
    if chosen.counts and chosen.counts in (target, chosen.group, chosen.time):
        raise InputError(f"{chosen.counts!r} holds the counts, so it cannot also be the target, the group or the time.")


def _repeating_identifier(frame: Any, reasons: Reasons, taken: list[str | None]) -> str | None:
    identifiers = [column for column, why in reasons.items() if why == Reason.IDENTIFIER and column not in taken]
    repeating = [column for column in identifiers if not frame[column].dropna().is_unique]
    return max(repeating, key=lambda column: frame[column].nunique(), default=None)


def _asked_for(chosen: Choices, target: str) -> list[str]:
    as_is = [column for column in chosen.as_is if column not in (target, chosen.group, *chosen.features)]
    return [column for column in (*chosen.features, *as_is) if column not in (*chosen.exclude, chosen.counts)]


def _usable(frame: Any, candidates: Reasons) -> list[str]:
    if len(candidates) == 1:
        [(column, why)] = candidates.items()
        if is_numeric_dtype(frame[column]):
            # A sole feature stays, whatever its name. An identifier that the settings have left alone is no feature.
            return [column] if len(frame.columns) == 2 or why != Reason.IDENTIFIER else []
    usable = [column for column, why in candidates.items() if not why]
    return usable or [column for column, why in candidates.items() if why == Reason.ROW_COUNT]


def _too_wide(frame: Any, features: list[str], chosen: Choices) -> Reasons:
    """Each label is an input. Give up the columns with most labels, until the inputs are within the limits."""
    widths = {column: _most_inputs(frame[column], chosen.categories) for column in features}
    excess = sum(widths.values()) - min(limits.COLUMNS, limits.CELLS // max(len(frame), 1))
    given_up: Reasons = {}
    for column in sorted(features, key=widths.__getitem__, reverse=True):
        if excess > 0 and widths[column] > MOST_LEVELS and column not in (*chosen.as_is, *chosen.categories):
            given_up[column] = Reason.TOO_MANY_LABELS
            excess -= widths[column]
    return given_up


def _most_inputs(values: Any, categories: list[str]) -> int:
    return 1 + int(values.hasnans) if holds_amounts(values, categories) else int(values.nunique())


def _refuse_unfit(table: Table, features: list[str], target: str, categories: list[str]) -> None:
    if not features:
        columns = quoted(table.frame.columns)
        raise InputError(f"No column is left to predict {target!r} from. The columns are {columns}.")
    if faulty := [column for column in (*features, target) if column in table.faults and column not in categories]:
        remedy = f"Or list {quoted(faulty)} in categories, to read the cells as labels"
        remedy += "." if target in faulty else ", or in exclude."
        raise InputError(f"{table.faults[faulty[0]]} {remedy}")


def _counts(frame: Any, features: list[str], target: str, chosen: Choices) -> tuple[str | None, str | None]:
    """Return the column that counts cases, and one that only might."""
    if chosen.counts:
        return chosen.counts, None
    column = counts.could_count_cases(frame, features, target, chosen)
    if column == counts.SURE:
        return column, None
    return None, column if column and len(frame) < counts.total(frame[column]) <= limits.ROWS else None


def _left_out(frame: Any, reasons: Reasons, chosen: Choices, used: list[str | None]) -> dict[str, Reason]:
    guessed = {} if chosen.features else reasons
    return {column: guessed.get(column) or Reason.SETTINGS for column in frame if column not in used}


def describe(names: list[str], roles: Roles, chosen: Choices, time: str | None) -> list[Column]:
    """Give each column of the table its one role. A time or a group that is also a feature says so in its reason."""
    special = {
        roles.target: ("target", chosen.target, "the last usable column"),
        roles.group: ("group", chosen.group, "an identifier that repeats"),
        time: ("time", chosen.time, "the target drifts along it"),
        roles.counts: ("counts", chosen.counts, "named Freq, in a cross-table"),
    }
    features = set(roles.features)

    def column(name: str) -> Column:
        if name in special:
            role, named, guess = special[name]
            reason = str(Reason.SETTINGS) if named else guess
            return Column(name, role, f"{reason}; also a feature" if name in features else reason)
        if name in features:
            is_named = name in (*chosen.features, *chosen.as_is)
            return Column(name, "feature", str(Reason.SETTINGS) if is_named else "a usable column")
        return Column(name, "left out", str(roles.left_out[name]))

    return list(map(column, names))
