"""Deciding what each column is for: target, feature, group, time, or nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from pandas.api.types import is_numeric_dtype

from nnlab.errors import InputError, quoted
from nnlab.names import find, fold
from nnlab.preparing.columns import could_be_target, holds_dates, holds_years, why_unusable
from nnlab.preparing.counts import column_of_counts
from nnlab.preparing.decided import Reason, Roles
from nnlab.reading.frame import Table

type Reasons = dict[str, Reason | None]


@dataclass(frozen=True)
class Choices:
    """The columns that the user named, spelt as the table spells them."""

    features: list[str]
    exclude: list[str]
    categories: list[str]
    target: str | None
    group: str | None
    time: str | None
    is_timeless: bool

    @classmethod
    def resolve(
        cls,
        columns: list[str],
        *,
        target: str | None,
        features: Sequence[str] | None,
        exclude: Sequence[str] | None,
        categories: Sequence[str] | None,
        group: str | None,
        time: str | None,
    ) -> Self:
        def one(typed: str | None) -> str | None:
            return columns[find(typed, columns)] if typed else None

        def many(typed: Sequence[str] | None) -> list[str]:
            return list(dict.fromkeys(columns[find(text, columns)] for text in typed or []))

        is_timeless = fold(time or "") == "off" and "off" not in map(fold, columns)
        return cls(
            features=many(features),
            exclude=many(exclude),
            categories=many(categories),
            target=one(target),
            group=one(group),
            time=None if is_timeless else one(time),
            is_timeless=is_timeless,
        )


def assign_roles(table: Table, chosen: Choices) -> Roles:
    frame = table.frame
    reasons = _reasons(table, chosen)
    target = chosen.target or _last_usable(frame, reasons, chosen)
    if target in (*chosen.features, chosen.group, chosen.time):
        raise InputError(f"{target!r} is the target, so it cannot also be a feature, the group or the time.")
    reasons |= _reasons_where_known(table, target, reasons, chosen)
    group = chosen.group or _repeating_identifier(frame, reasons, [target, chosen.time, *chosen.features])
    if chosen.features:
        features = [column for column in chosen.features if column not in chosen.exclude]
    else:
        features = _usable(frame, {column: why for column, why in reasons.items() if column not in (target, group)})
    _refuse_unfit(table, features, target, chosen.categories)

    left_out = _left_out(frame, reasons, chosen, [target, group, chosen.time, *features])
    counts = None if chosen.features else column_of_counts(frame, features, target, chosen.categories)
    return Roles(
        target=target,
        features=[column for column in features if column != counts],
        categories=chosen.categories,
        group=group,
        time=chosen.time,
        dates=[] if chosen.is_timeless else _dated(frame, list(left_out)),
        counts=counts,
        left_out=left_out,
    )


def _reasons(table: Table, chosen: Choices) -> Reasons:
    """For each column that the settings leave free, why it is no feature, if it is none."""
    reasons: Reasons = {}
    for column in table.frame:
        if column not in (*chosen.exclude, chosen.group):
            why = None if column in chosen.categories else why_unusable(column, table.frame[column])
            # Numbers with a fault among them look like free text, but must not be left out in silence.
            reasons[column] = None if why == Reason.FREE_TEXT and column in table.faults else why
    return reasons


def _reasons_where_known(table: Table, target: str, reasons: Reasons, chosen: Choices) -> Reasons:
    """Judge the columns again on the rows that have a target."""
    is_known = table.frame[target].notna()
    if is_known.all() or not is_known.any():
        return {}
    return {
        column: why_unusable(column, table.frame[column][is_known])
        for column, why in reasons.items()
        if why in (None, Reason.MOSTLY_EMPTY) and column not in (*chosen.categories, *table.faults)
    }


def _last_usable(frame: Any, reasons: Reasons, chosen: Choices) -> str:
    for column in reversed(reasons):
        if column not in (*chosen.features, chosen.time) and could_be_target(frame[column], reasons[column]):
            return column
    raise InputError(f"None of the columns {quoted(frame.columns)} is left to be the target. Name it with target.")


def _repeating_identifier(frame: Any, reasons: Reasons, taken: list[str | None]) -> str | None:
    identifiers = [column for column, why in reasons.items() if why == Reason.IDENTIFIER and column not in taken]
    repeating = [column for column in identifiers if not frame[column].dropna().is_unique]
    return max(repeating, key=lambda column: frame[column].nunique(), default=None)


def _usable(frame: Any, candidates: Reasons) -> list[str]:
    if len(candidates) == 1:
        [(column, why)] = candidates.items()
        if is_numeric_dtype(frame[column]):
            # A sole feature stays, whatever its name. An identifier that the settings have left alone is no feature.
            return [column] if len(frame.columns) == 2 or why != Reason.IDENTIFIER else []
    usable = [column for column, why in candidates.items() if not why]
    return usable or [column for column, why in candidates.items() if why == Reason.ROW_COUNT]


def _refuse_unfit(table: Table, features: list[str], target: str, categories: list[str]) -> None:
    if not features:
        columns = quoted(table.frame.columns)
        raise InputError(f"No column is left to predict {target!r} from. The columns are {columns}.")
    if faulty := [column for column in (*features, target) if column in table.faults and column not in categories]:
        remedy = f"Or list {quoted(faulty)} in categories, to read the cells as labels"
        remedy += "." if target in faulty else ", or in exclude."
        raise InputError(f"{table.faults[faulty[0]]} {remedy}")


def _left_out(frame: Any, reasons: Reasons, chosen: Choices, used: list[str | None]) -> dict[str, Reason]:
    guessed = {} if chosen.features else reasons
    return {column: guessed.get(column) or Reason.SETTINGS for column in frame if column not in used}


def _dated(frame: Any, columns: list[str]) -> list[str]:
    return [c for c in columns if holds_dates(c, frame[c].dropna()) or holds_years(c, frame[c])]
