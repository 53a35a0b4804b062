"""What was decided about a table, as data. `sections/decisions.py` puts it into words."""

from dataclasses import dataclass
from enum import StrEnum


class Reason(StrEnum):
    """Why a column is no feature."""

    SETTINGS = "the settings"
    REMARKS = "remarks"
    MOSTLY_EMPTY = "mostly empty"
    CONSTANT = "the same in every row"
    IDENTIFIER = "an identifier or row number"
    ROW_COUNT = "a count of the rows"
    DATES = "dates or times"
    FREE_TEXT = "names or free text"


class Giveaway(StrEnum):
    """How one feature gives the target exactly."""

    THRESHOLD = "threshold"
    MONOTONIC = "monotonic"
    LOOKUP = "lookup"


@dataclass(frozen=True)
class Roles:
    target: str
    features: list[str]
    categories: list[str]
    group: str | None
    time: str | None  # If one was named.
    dates: list[str]  # Columns of dates that are no features, and may be the time.
    counts: str | None  # In a table of counts, the column that says how many cases a row stands for.
    left_out: dict[str, Reason]


@dataclass(frozen=True)
class Code:
    """Values such as -999 that were taken to stand for a gap."""

    column: str
    values: list[float]
    cells: int


@dataclass(frozen=True)
class Slip:
    """A wild value that was taken for a gap."""

    column: str
    value: float
    row: int  # Counted from 0.
    line: int | None  # In the file, if the table came from one.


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
    twins: int  # Rows that count, and stay with an earlier one that has their features.


@dataclass(frozen=True)
class Runs:
    """A column whose values each have one run of rows, as individuals do."""

    column: str
    count: int


@dataclass(frozen=True)
class Decided:
    reading: list[str]  # The reader's own notes.
    roles: Roles
    task: str | None
    guessed_target: bool
    target_is_last: bool
    guessed_group: bool
    cases: int  # The rows that the table stands for.
    codes: list[Code]
    slips: list[Slip]
    incomplete: Incomplete
    target: Target
    labels: list[Labels]
    filled: dict[str, int]  # The gaps in each feature of numbers.
    time_has_gaps: bool
    series: list[str]  # Features that could be the time.
    repeats: Repeats
    runs: Runs | None
    giveaways: dict[str, Giveaway]
