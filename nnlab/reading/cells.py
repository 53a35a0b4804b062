"""What a cell holds: a gap, a word, a date, or a number with any marks for decimals and thousands."""

import math
import re
from collections.abc import Collection, Iterable, Sequence

from nnlab.files import from_cell

MISSING = {"", "na", "n/a", "n.a.", "nan", "null", "<na>", "#n/a", "#na", "\\n", "?", "missing", "nat"}
MISSING |= {"#div/0!", "#value!", "#null!", "#num!", "#ref!", "#name?"}
# These can be real labels, so they mean "missing" among numbers only.
NO_NUMBER = MISSING | {"-", "--", "–", "—", ".", "..", "none", "nil", "nd", "n.d."}
# So can these spellings, which no program writes for a gap: sodium, a party, a name, a genotype.
LOOK_MISSING = {"Na", "Nat", "NAT", "nat", "Nan", "Null"}

UNITS = r"[kcmµdn]?[mgls][23²³]?|°[CF]?|%|in|ft|lbs?|h|min|y|d|years?|yrs?|days?|EUR|USD|GBP"
NUMBER = re.compile(
    r"(?P<open>\()?(?P<sign>[-+−–]?)\s?(?P<currency>[$€£¥]?)\s?(?P<late_sign>-?)"
    r"(?P<digits>[.,]?[0-9]+(?:[.,][0-9]+|['’ \u00a0\u202f\u2009][0-9]{3})*\.?)(?P<exponent>[eE][-+]?[0-9]+)?"
    rf"(?P<last_sign>-?)\s?(?P<unit>[$€£¥]|{UNITS}|)(?(open)\))"
)
CURRENCY_ZERO = re.compile(r"([$€£¥])\s*-|-\s*([$€£¥])")
MOST_PADDED_LABELS = 12
_MONTH = (
    r"(?:jan(?:uary?)?|feb(?:ruary?)?|mar(?:ch)?|apr(?:il)?|may|jun[ei]?|jul[yi]?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_TIME = r"\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?\s?(?:[ap]m|z|utc|[-+]\d\d:?\d\d)?"
DATE = re.compile(
    rf"(?:\d{{1,4}}([-/.])\d{{1,2}}\1\d{{1,4}}|\d{{4}}-\d\d|"
    rf"\d{{1,2}}[- ]{_MONTH}[a-z]*\.?[- ]\d{{1,4}}|"  # Between a day and a year, it may be in another language.
    rf"{_MONTH}\.?[- ]\d{{1,4}}(?:,? \d{{4}})?)"
    rf"(?:[T ]{_TIME})?|{_TIME}",
    re.IGNORECASE,
)
OTHER = {".": ",", ",": "."}
GROUPED = {mark: re.compile(rf"[1-9]\d{{0,2}}(?:[{mark}]\d{{2,3}})*[{mark}]\d{{3}}") for mark in ".,"}
SPELLINGS = {"lbs": "lb", "EUR": "€", "USD": "$", "GBP": "£", "days": "day", "d": "day"}
SPELLINGS |= dict.fromkeys(["y", "yr", "yrs", "years"], "year")


def is_blank(cell: str) -> bool:
    return cell.strip().lower() in NO_NUMBER


def is_missing_label(text: str) -> bool:
    return text.lower() in MISSING and text not in LOOK_MISSING


def _as_number(cell: str) -> re.Match[str] | None:
    """Excel's accounting format writes $ - for zero, and $ (1.50) for a negative amount."""
    text = from_cell(cell.strip())
    if zero := CURRENCY_ZERO.fullmatch(text):
        text = f"0 {zero[1] or zero[2]}"
    return NUMBER.fullmatch(re.sub(r"^([$€£¥])\s*(\(?)", r"\2\1", text) if text.startswith(tuple("$€£¥")) else text)


def is_number(cell: str) -> bool:
    return bool(_as_number(cell)) and not DATE.fullmatch(cell.strip())


def is_word(cell: str) -> bool:
    return not is_blank(cell) and not is_number(cell)


def are_codes(cells: Sequence[str]) -> bool:
    """Whether a column's leading zeros show it to hold labels, such as the postcode 01002."""
    distinct = {cell.strip() for cell in set(cells)}
    digits = set(filter(str.isdecimal, distinct))
    padded = [text for text in digits if len(text) > 1 and text[0] == "0"]
    if not padded or any(map(is_number, distinct - digits)):
        return False
    if len(set(map(len, digits))) > 1:
        return 2 * len(padded) > len(digits)  # Dialling codes, and not one 07 among other numbers.
    are_few = len(digits) <= min(MOST_PADDED_LABELS, len(cells) / 2)
    return are_few or not _are_padded_counts(digits)


def _are_padded_counts(digits: Collection[str]) -> bool:
    """Days, minutes and counters are padded too: they have two digits, or run from 001 with few gaps."""
    return len(min(digits)) == 2 or (float(min(digits)) <= 1 and float(max(digits)) <= 2 * len(digits))


def proven_marks(cells: Iterable[str]) -> set[str]:
    """Return the decimal marks that some cell proves: 1,5 and 1.234,5 do, but 1,234 does not."""
    marks = set()
    for match in filter(None, map(_as_number, cells)):
        signs = re.findall("[.,]", match["digits"])
        if signs and (match["exponent"] or not GROUPED[signs[-1]].fullmatch(match["digits"])):
            marks |= {signs[-1]} - set(signs[:-1])
        elif len(signs) > 1:
            marks.add(OTHER[signs[0]])
    return marks


def read_number(cell: str, mark: str) -> tuple[float, str] | None:
    """Return the value, NaN for a gap, and its unit in one spelling; or None for what is no number. 12% is 0.12."""
    if not (match := _as_number(cell)):
        return (math.nan, "") if is_blank(cell) else None
    whole, _, fraction = re.sub(r"['’\s]", "", match["digits"]).partition(mark)
    if re.search("[.,]", fraction) or (OTHER[mark] in whole and not GROUPED[OTHER[mark]].fullmatch(whole)):
        return None
    exponent = int((match["exponent"] or "e0")[1:9]) - 2 * (match["unit"] == "%")
    value = float(f"{whole.replace(OTHER[mark], '')}.{fraction}e{exponent}")
    negative = match["open"] or match["late_sign"] or match["last_sign"] or match["sign"] in ("-", "−", "–")
    unit = match["currency"] or match["unit"]
    return None if math.isinf(value) else (-value if negative else value, SPELLINGS.get(unit, unit))
