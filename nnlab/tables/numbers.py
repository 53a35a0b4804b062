"""Reading a column of numbers, whichever marks it uses for decimals and thousands."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from nnlab.tables.cells import NUMBER, is_blank

Values = NDArray[np.float64]
OTHER = {".": ",", ",": "."}
GROUPED = {mark: re.compile(rf"[1-9]\d{{0,2}}(?:[{mark}]\d{{2,3}})*[{mark}]\d{{3}}") for mark in ".,"}
SPELLINGS = {"lbs": "lb", "EUR": "€", "USD": "$", "GBP": "£", "days": "day", "d": "day"}
SPELLINGS |= dict.fromkeys(["y", "yr", "yrs", "years"], "year")
SPACERS = re.compile(r"['’\s]")


def plain(cells: Sequence[str], mark: str) -> Values | None:
    """Read a column that needs no cleaning in one call, or return None."""
    text = "\n".join(cells)
    if not text.isascii() or "_" in text or OTHER[mark] in text:
        return None
    parts = text.replace(",", ".").split("\n") if "," in text else cells
    try:
        values = np.array(parts, dtype=float)
    except ValueError:
        return None
    return values if len(values) == len(cells) and not np.isinf(values).any() else None


def leniently(cells: Sequence[str], mark: str) -> Values:
    """Read a column, with NaN for whatever is no number."""
    values = plain(cells, mark)
    if values is not None:
        return values
    readings = {cell: read_number(cell, mark) for cell in set(cells)}
    return np.array(list(map(readings.__getitem__, cells)), float)


def rounding(cell: str) -> float:
    """Return half a unit of the last digit that a cell shows."""
    decimals = re.search(r"[.,](\d+)\D*$", cell)
    return 0.5 * 0.1 ** ((len(decimals[1]) if decimals else 0) + 2 * ("%" in cell))


def proven_marks(cells: Iterable[str]) -> set[str]:
    """Return the decimal marks that some cell proves: 1,5 and 1.234,5 do, but 1,234 does not."""
    marks = set()
    for match in filter(None, map(NUMBER.fullmatch, map(str.strip, cells))):
        digits = match["digits"]
        found = re.findall("[.,]", digits)
        if len(found) > 1 and len(set(found)) == 1:
            if GROUPED[found[0]].fullmatch(digits):
                marks.add(OTHER[found[0]])
        elif found and (match["exponent"] or not GROUPED[found[-1]].fullmatch(digits)):
            marks.add(found[-1])
    return marks


def unit(cell: str) -> str:
    """Return a number's unit or currency, if it has one, in one spelling."""
    match = NUMBER.fullmatch(cell.strip())
    text = match["currency"] or match["unit"] if match else ""
    return SPELLINGS.get(text, text)


def read_number(cell: str, mark: str) -> float | None:
    """Return the value, NaN for a missing one, or None for a cell that is no number. 12% is 0.12."""
    if is_blank(cell):
        return np.nan
    match = NUMBER.fullmatch(cell.strip())
    if not match:
        return None
    whole, _, fraction = SPACERS.sub("", match["digits"]).partition(mark)
    if OTHER[mark] in whole and not GROUPED[OTHER[mark]].fullmatch(whole):
        return None
    exponent = int((match["exponent"] or "e0")[1:9]) - 2 * (match["unit"] == "%")
    try:
        value = float(f"{whole.replace(OTHER[mark], '')}.{fraction}e{exponent}")
    except ValueError:
        return None
    negative = match["open"] or match["late_sign"] or match["last_sign"] or match["sign"] in ("-", "−", "–")
    return None if np.isinf(value) else -value if negative else value
