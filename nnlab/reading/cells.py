"""What a cell holds: a gap, a word, a date, or a number with any marks for decimals and thousands."""

import math
import re
from collections.abc import Iterable

MISSING = {"", "na", "n/a", "n.a.", "nan", "null", "<na>", "#n/a", "#na", "\\n", "?", "missing", "nat"}
MISSING |= {"#div/0!", "#value!", "#null!", "#num!", "#ref!", "#name?"}
# These can be real labels, so they mean "missing" among numbers only.
NO_NUMBER = MISSING | {"-", "--", "–", "—", ".", "..", "none", "nil", "nd", "n.d."}

UNITS = r"[kcmµdn]?[mgls][23²³]?|°[CF]?|%|in|ft|lbs?|h|min|y|d|years?|yrs?|days?|EUR|USD|GBP"
NUMBER = re.compile(
    r"(?P<open>\()?(?P<sign>[-+−–]?)\s?(?P<currency>[$€£¥]?)\s?(?P<late_sign>-?)"
    r"(?P<digits>[.,]?[0-9]+(?:[.,][0-9]+|['’ \u00a0\u202f\u2009][0-9]{3})*\.?)(?P<exponent>[eE][-+]?[0-9]+)?"
    rf"(?P<last_sign>-?)\s?(?P<unit>[$€£¥]|{UNITS}|)(?(open)\))"
)
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_TIME = r"\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?\s?(?:[ap]m|z|utc|[-+]\d\d:?\d\d)?"
DATE = re.compile(
    rf"(?:\d{{1,4}}([-/.])\d{{1,2}}\1\d{{1,4}}|\d{{4}}-\d\d|"
    rf"(?:\d{{1,2}}[- ])?{_MONTH}[- ]\d{{1,4}}(?:,? \d{{4}})?)"
    rf"(?:[T ]{_TIME})?|{_TIME}",
    re.IGNORECASE,
)
OTHER = {".": ",", ",": "."}
GROUPED = {mark: re.compile(rf"[1-9]\d{{0,2}}(?:[{mark}]\d{{2,3}})*[{mark}]\d{{3}}") for mark in ".,"}
SPELLINGS = {"lbs": "lb", "EUR": "€", "USD": "$", "GBP": "£", "days": "day", "d": "day"}
SPELLINGS |= dict.fromkeys(["y", "yr", "yrs", "years"], "year")


def is_blank(cell: str) -> bool:
    return cell.strip().lower() in NO_NUMBER


def is_number(cell: str) -> bool:
    return bool(NUMBER.fullmatch(cell.strip())) and not DATE.fullmatch(cell.strip())


def is_word(cell: str) -> bool:
    return not is_blank(cell) and not is_number(cell)


def proven_marks(cells: Iterable[str]) -> set[str]:
    """Return the decimal marks that some cell proves: 1,5 and 1.234,5 do, but 1,234 does not."""
    marks = set()
    for match in filter(None, map(NUMBER.fullmatch, map(str.strip, cells))):
        signs = re.findall("[.,]", match["digits"])
        if signs and (match["exponent"] or not GROUPED[signs[-1]].fullmatch(match["digits"])):
            marks |= {signs[-1]} - set(signs[:-1])
        elif len(signs) > 1:
            marks.add(OTHER[signs[0]])
    return marks


def read_number(cell: str, mark: str) -> tuple[float, str] | None:
    """Return the value, NaN for a gap, and its unit in one spelling; or None for what is no number. 12% is 0.12."""
    if not (match := NUMBER.fullmatch(cell.strip())):
        return (math.nan, "") if is_blank(cell) else None
    whole, _, fraction = re.sub(r"['’\s]", "", match["digits"]).partition(mark)
    if re.search("[.,]", fraction) or (OTHER[mark] in whole and not GROUPED[OTHER[mark]].fullmatch(whole)):
        return None
    exponent = int((match["exponent"] or "e0")[1:9]) - 2 * (match["unit"] == "%")
    value = float(f"{whole.replace(OTHER[mark], '')}.{fraction}e{exponent}")
    negative = match["open"] or match["late_sign"] or match["last_sign"] or match["sign"] in ("-", "−", "–")
    unit = match["currency"] or match["unit"]
    return None if math.isinf(value) else (-value if negative else value, SPELLINGS.get(unit, unit))
