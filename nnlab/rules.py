"""Kinds of setting: how each is read from text, and which values it allows. Standard library only."""

import ast
import csv
import math
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from numbers import Number
from os import PathLike
from typing import Any

from nnlab.errors import InputError


@dataclass(frozen=True)
class Rule:
    """`read` returns the clean value, or raises ValueError, TypeError or KeyError."""

    meaning: str
    read: Callable[[Any], Any]

    def check(self, name: str, value: Any) -> Any:
        try:
            return self.read(value)
        except ValueError, TypeError, KeyError, OverflowError:
            raise InputError(f"{name} must be {self.meaning}, not {value!r}.") from None


def _require(condition: bool) -> None:
    if not condition:
        raise ValueError


def _number(value: Any) -> float:
    _require(not isinstance(value, bool))
    # A decimal comma is fine, unless it could be a thousands separator.
    if isinstance(value, str) and not re.fullmatch(r"\s*-?[1-9]\d{0,2},\d{3}\s*", value):
        value = value.replace(",", ".")
    result = float(value)
    _require(math.isfinite(result))
    return result


def whole(low: int, high: int) -> Rule:
    def read(value: Any) -> int:
        result = _number(value)
        _require(result.is_integer() and low <= result <= high)
        return int(result)

    return Rule(f"a whole number from {low:,} to {high:,}", read)


def number(meaning: str, allowed: Callable[[float], bool]) -> Rule:
    def read(value: Any) -> float:
        result = _number(value)
        _require(allowed(result))
        return result

    return Rule(meaning, read)


def between(low: float, high: float) -> Rule:
    return number(f"a number from {low:,} to {high:,}", lambda value: low <= value <= high)


def above_zero(most: float) -> Rule:
    return number(f"a number above 0, and at most {most:,}", lambda value: 0 < value <= most)


def yes_or_no() -> Rule:
    return SWITCH


def choice(options: Iterable[object]) -> Rule:
    known = {str(option): option for option in options}
    folded = {text.lower(): text for text in known}

    def read(value: Any) -> Any:
        text = str(value).strip()
        return known[text if text in known else folded[text.lower()]]

    return Rule("one of " + ", ".join(known), read)


def optional(rule: Rule) -> Rule:
    def read(value: Any) -> Any:
        blank = value is None or (isinstance(value, str | list) and not value)
        return None if blank else rule.read(value)

    return Rule(rule.meaning, read)


def either(first: Rule, second: Rule) -> Rule:
    def read(value: Any) -> Any:
        with suppress(ValueError, TypeError, KeyError):
            return first.read(value)
        return second.read(value)

    return Rule(f"{first.meaning}, or {second.meaning}", read)


def _items(value: Any) -> list[Any]:
    if not isinstance(value, str):
        return list(value) if isinstance(value, Iterable) else [value]
    text = value.strip()
    if text.startswith("[") and text.endswith("]"):
        with suppress(ValueError, SyntaxError):
            if all(isinstance(item, str) for item in ast.literal_eval(text)):
                return list(ast.literal_eval(text))
        text = text[1:-1]
    try:
        return next(csv.reader([text], skipinitialspace=True), [])
    except csv.Error:
        raise ValueError from None


def several(rule: Rule, most: int, *, distinct: bool = True) -> Rule:
    def read(value: Any) -> list[Any]:
        items = [rule.read(item) for item in _items(value)]
        _require(0 < len(items) <= most and (not distinct or len(set(items)) == len(items)))
        return items

    values = "different values" if distinct else "values"
    return Rule(f"a list of 1 to {most:,} {values}, each {rule.meaning}", read)


def _text(value: Any) -> str:
    _require(isinstance(value, str | Number | PathLike) and str(value).strip() != "")
    return str(value).strip()


def _switch(value: Any) -> bool:
    word = str(value).strip().lower()
    _require(word in ("true", "yes", "on", "1", "false", "no", "off", "0"))
    return word in ("true", "yes", "on", "1")


def _literal(value: Any) -> Any:
    with suppress(ValueError, SyntaxError):
        if isinstance(value, str):
            parsed = ast.literal_eval(value)
            return list(parsed) if isinstance(parsed, tuple) else parsed
    return value


def _list(value: Any) -> Any:
    parsed = _literal(value)
    return parsed if isinstance(parsed, list | None) else list(map(_literal, _items(value)))


TEXT = Rule("text", _text)
LIST = Rule("a list", _list)
SWITCH = Rule("true or false", _switch)
LITERAL = Rule("a Python literal or text", _literal)
SEED = whole(-(2**31) + 1, 2**32 - 1)
NUMBER = number("a number", lambda value: True)
POSITIVE = number("a number above 0", lambda value: value > 0)
NON_NEGATIVE = number("a number, 0 or more", lambda value: value >= 0)
FRACTION = number("a number between 0 and 1", lambda value: 0 < value < 1)
