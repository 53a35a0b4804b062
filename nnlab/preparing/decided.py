"""What was decided about a table, as data. `sections/decisions.py` puts it into words."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from nnlab.models.examples import Array
from nnlab.preparing.choices import Choices


class Reason(StrEnum):
    """Why a column is no feature."""

    SETTINGS = "the settings"
    REMARKS = "remarks"
    MOSTLY_EMPTY = "mostly empty"
    EMPTY_BESIDE_TARGET = "empty in the rows that have a target"
    CONSTANT = "the same in every row"
    IDENTIFIER = "an identifier or row number"
    ROW_COUNT = "a count of the rows"
    DATES = "dates or times"
    FREE_TEXT = "names or free text"
    TOO_MANY_LABELS = "more labels than the limits allow"


class Giveaway(StrEnum):
    """How one feature gives the target exactly."""

    THRESHOLD = "threshold"
    MONOTONIC = "monotonic"
    LOOKUP = "lookup"


@dataclass(frozen=True)
class Column:
    """What became of one column of the table, for the results file."""

    name: str
    role: str  # target, feature, group, time, counts or left out
    reason: str


@dataclass(frozen=True)
class Roles:
    target: str
    features: list[str]
    group: str | None
    counts: str | None  # In a table of counts, the column that says how many cases a row stands for.
    may_count: str | None  # A feature that could be such a column.
    left_out: dict[str, Reason]


@dataclass(frozen=True, eq=False)
class Suspect:
    """Cells of one column that lie far from the rest."""

    column: str
    values: list[float]  # The different ones.
    rows: Array  # Counted from 0.
    is_code: bool  # Such as -999.


@dataclass(frozen=True)
class FarValues:
    blanked: list[Suspect]
    doubted: list[Suspect]  # Kept, with nothing to show that they are real.
    kept_in: list[str]  # The columns that are left with a code or a wild value, doubted or not.


@dataclass(frozen=True)
class Incomplete:
    """The rows that were left out for a gap."""

    dropped: int
    rows: int
    gaps: dict[str, int]


@dataclass(frozen=True)
class Target:
    is_numeric: bool  # Whether its cells are numbers, be they amounts or the names of classes.
    whole_values: int  # Of a number that could as well name classes, how many values it has. Otherwise 0.
    small_classes: list[str]  # Left out, as too small to learn and test.
    small_rows: int


@dataclass(frozen=True)
class Labels:
    """What became of a feature that holds labels."""

    column: str
    levels: list[str]
    gaps: int
    merged: list[str]  # Spellings that count as one of the levels.


@dataclass(frozen=True)
class Repeats:
    copies: int  # Rows that count for nothing, as copies of an earlier one.
    doubted: int  # Rows that count, and could be copies.
    twins: int  # Rows that count, and stay with an earlier one that has their features.


@dataclass(frozen=True, eq=False)
class Individuals:
    """A column of many labels, the rows of each of which resemble each other."""

    column: str
    count: int
    labels: Array  # For each distinct row, its label's number from 0.


@dataclass(frozen=True)
class Decided:
    chosen: Choices
    task: str | None
    reading: list[str]  # The reader's own notes.
    lines: Sequence[int]  # Each row's line in its file, if it came from one.
    roles: Roles
    guessed_target: bool
    cases: int  # The rows that the table stands for.
    far: FarValues
    incomplete: Incomplete
    target: Target
    labels: list[Labels]
    filled: dict[str, int]  # The gaps in each feature of numbers.
    time_has_gaps: bool
    series: list[str]  # Features that could be the time.
    tracking: list[str]  # Columns that were left out as numbering the rows, and go with the target.
    codes: list[str]  # Features that are used as amounts, and could be labels.
    repeats: Repeats
    giveaways: dict[str, Giveaway]
