"""What the user chose, with columns spelt as the table spells them."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from nnlab.names import find, fold


@dataclass(frozen=True)
class Choices:
    features: list[str]
    exclude: list[str]
    categories: list[str]
    as_is: list[str]
    target: str | None
    group: str | None
    time: str | None
    counts: str | None
    is_timeless: bool
    fills_gaps: bool
    copies: str


def one_of(columns: list[str], typed: str | None) -> str | None:
    return columns[find(typed, columns)] if typed else None


def some_of(columns: list[str], typed: Sequence[str] | None) -> list[str]:
    """Find the columns that a list names. A list is split at commas, so the parts of `weight, kg` are joined again."""
    by_parts = {tuple(map(fold, column.split(","))): column for column in columns if "," in column}
    whole = set(map(fold, columns))
    rest = list(typed or [])
    found = []
    while rest:
        parts = next((parts for parts in by_parts if parts == tuple(map(fold, rest[: len(parts)]))), None)
        if parts and not whole.issuperset(parts):
            found.append(by_parts[parts])
            del rest[: len(parts)]
        else:
            found.append(columns[find(rest.pop(0), columns)])
    return list(dict.fromkeys(found))


def is_off(columns: list[str], typed: str | None) -> bool:
    return fold(typed or "") == "off" and "off" not in map(fold, columns)


def as_typed(columns: list[str]) -> str:
    """Write a list so that -p reads it back."""
    if any(sign in "".join(columns) for sign in ',"['):
        return json.dumps(columns, ensure_ascii=False)
    return ",".join(columns)
