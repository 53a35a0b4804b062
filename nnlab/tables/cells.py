"""What a single cell looks like."""

import re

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


def is_blank(cell: str) -> bool:
    return cell.strip().lower() in NO_NUMBER


def is_number(cell: str) -> bool:
    return bool(NUMBER.fullmatch(cell.strip())) and not DATE.fullmatch(cell.strip())


def is_word(cell: str) -> bool:
    return not is_blank(cell) and not is_number(cell)
