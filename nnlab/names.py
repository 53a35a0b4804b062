"""Matching column names and labels as people type them."""

import unicodedata
from collections.abc import Sequence

from nnlab.errors import InputError, quoted, suggestion


def fold(text: str) -> str:
    """Reduce a name to what is left without letter case and stray spaces."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


def as_text(value: object) -> str:
    """Spell a label or cell, so that 1 and 1.0 are the same."""
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return str(int(value))
    return str(value).strip()


def find(typed: str, known: Sequence[str], what: str = "column") -> int:
    """Return the position of the name that was meant. An exact match wins."""
    if typed in known:
        return known.index(typed)
    matches = [position for position, name in enumerate(known) if fold(name) == fold(typed)]
    if not matches:
        raise InputError(f"There is no {what} {typed!r}. {suggestion(typed, known)}")
    if len(matches) > 1:
        raise InputError(f"The {what} {typed!r} could be any of {quoted(known[m] for m in matches)}.")
    return matches[0]
