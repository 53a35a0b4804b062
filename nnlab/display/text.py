"""Escaped text, rounded numbers and tables, as notebook outputs."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from string.templatelib import Template
from typing import Any

from markupsafe import Markup
lazy from IPython.display import display

from nnlab.errors import listed

MINUS = "−"
SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
TRAILING_ZEROS = re.compile(r"\.0+(?= |$)")


def escape(text: object) -> str:
    """Make text inert in both HTML and Markdown, by writing its punctuation as character references."""
    return re.sub(r"[!-+:-@\[-`{-~]", lambda match: f"&#{ord(match[0])};", " ".join(str(text).split()))


class Safe(str):
    """Markup in which all of the user's text is escaped already."""


def name(text: object) -> Safe:
    """Set a column name or a label in a sentence. JupyterLab looks for no maths inside <code>."""
    return Safe(f"<code>{escape(text)}</code>")


def names(items: Iterable[object], most: int = 8) -> Safe:
    return Safe(listed(map(name, items), most))


def markup(template: Template) -> Safe:
    """Fill in a t-string, escaping every value that is not `Safe`. `{column:name}` sets it as a name."""
    parts = []
    for part in template:
        if isinstance(part, str):
            parts.append(part)
        elif part.format_spec == "name":
            parts.append(name(part.value))
        else:
            parts.append(part.value if isinstance(part.value, Safe) else escape(format(part.value, part.format_spec)))
    return Safe("".join(parts))


def number(value: float, digits: int = 3, *, signed: bool = False) -> str:
    """Round to significant digits, but never into the whole part of an ordinary number."""
    if not math.isfinite(value):
        return "–"
    if value == 0:
        return "0"
    sign = MINUS if value < 0 else "+" if signed else ""
    mantissa, _, exponent = f"{abs(value):.{digits - 1}e}".partition("e")
    if -8 < int(exponent) < 13:
        return f"{sign}{abs(value):,.{max(digits - 1 - int(exponent), 0)}f}"
    return f"{sign}{mantissa} × 10{str(int(exponent)).translate(SUPERSCRIPTS)}"


def numbers(values: Sequence[Any], digits: int = 4) -> list[str]:
    """Write values in one format: the largest to `digits` significant digits, and the smallest to two or more."""
    sizes = [abs(value) for value in values if math.isfinite(value)]
    decimals = _decimals(sizes, digits)
    if decimals > 7 or max(sizes, default=0) >= 10 ** (13 - decimals):  # No one format suits them all.
        return [TRAILING_ZEROS.sub("", number(value, digits)) for value in values]
    comma = "" if len(sizes) > 1 and all(1800 <= value <= 2100 for value in values) else ","  # Years take none.
    texts = [f"{float(value):z{comma}.{decimals}f}" if math.isfinite(value) else "–" for value in values]
    return [text.replace("-", MINUS) for text in texts]


def _decimals(sizes: Sequence[float], digits: int) -> int:
    largest = max(sizes, default=0) or 1
    smallest = min((size for size in sizes if size > 1e-14 * largest), default=1)  # The rest are rounding errors.
    decimals = max(digits - 1 - math.floor(math.log10(largest)), 1 - math.floor(math.log10(smallest)), 0)
    while decimals and all(round(size, decimals) == round(size, decimals - 1) for size in sizes):
        decimals -= 1
    return decimals


def extra_digits(size: float, spread: float) -> int:
    """Count the leading digits that values of this size share when they vary by only so much, as years do."""
    return min(max(int(math.log10(abs(size) / spread)), 0), 9) if size and spread else 0


def measured(value: float) -> str:
    """Write a value from the table itself, with no more decimals than it has."""
    return numbers([value])[0]


def percent(share: float) -> str:
    return f"{share:.1%}"


def plain_text(markup: str) -> str:
    return Markup(markup.replace("**", "")).striptags()


@dataclass(frozen=True, repr=False)
class Html:
    html: str

    def _repr_html_(self) -> str:
        return self.html

    def __repr__(self) -> str:
        return plain_text(self.html.replace("<", " <"))


@dataclass(frozen=True, repr=False)
class Prose:
    markdown: str

    def _repr_markdown_(self) -> str:
        return self.markdown

    def __repr__(self) -> str:
        return plain_text(self.markdown)


class Blocks:
    """Several outputs as one value of a cell. Empty ones are skipped."""

    def __init__(self, *items: Any) -> None:
        self.items = [item for item in items if item]

    def _ipython_display_(self) -> None:
        display(*self.items)


def prose(*sentences: str | None) -> Prose:
    return Prose(" ".join(filter(None, sentences)))


def bullets(items: Iterable[str]) -> Prose | None:
    lines = "\n".join(f"- {item}" for item in items)
    return Prose(lines) if lines else None


def _cells(values: Iterable[Any]) -> list[str]:
    """Write a column: its numbers in one format, and everything else as it is."""
    cells: list[Any] = ["–" if value is None else value for value in values]
    places = [at for at, value in enumerate(cells) if isinstance(value, Real) and not isinstance(value, bool)]
    for at, text in zip(places, numbers([cells[at] for at in places]), strict=True):
        cells[at] = text
    return list(map(escape, cells))


def table(
    columns: Mapping[str, Iterable[Any]], caption: str | None = None, *, words: Iterable[str] = (), most: int = 1000
) -> Html:
    """Lay out columns, escaping every cell. The first column heads the rows; it and `words` align left.

    The page numbers each table that has a caption. Past `most` rows it is cut, and the caption says so.
    """
    cells = [list(values) for values in columns.values()]
    if (rows := len(cells[0])) > most:
        caption = f"{caption or ''} These are the first {most} of {rows:,}."
    left = {next(iter(columns)), *words}
    aligns = ["" if heading in left else ' class="number"' for heading in columns]
    head = "".join(f'<th{align} scope="col">{escape(text)}</th>' for align, text in zip(aligns, columns, strict=True))
    body = ""
    for first, *others in zip(*(_cells(values[:most]) for values in cells), strict=True):
        row = "".join(f"<td{align}>{text}</td>" for align, text in zip(aligns[1:], others, strict=True))
        body += f'<tr><th scope="row">{first}</th>{row}</tr>'
    title = f"<caption>{escape(caption)}</caption>" if caption else ""
    return Html(
        '<div class="table tex2jax_ignore mathjax_ignore" tabindex="0">'
        f"<table>{title}<thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>"
    )
