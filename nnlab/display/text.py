"""Escaped text, rounded numbers, tables and source code, as notebook outputs."""

import inspect
import math
import re
import textwrap
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from markupsafe import Markup

MINUS = "−"


def escape(text: object) -> str:
    """Make text inert in both HTML and Markdown, by writing its punctuation as character references."""
    return re.sub(r"[!-+:-@\[-`{-~]", lambda match: f"&#{ord(match[0])};", " ".join(str(text).split()))


def name(text: object) -> str:
    """Set a column name or a label in a sentence. JupyterLab looks for no maths inside <code>."""
    return f"<code>{escape(text)}</code>"


def listed(items: Iterable[str], most: int = 8) -> str:
    shown = list(items)
    if len(shown) > most:
        shown = [*shown[:most], f"{len(shown) - most:,} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def names(items: Iterable[object], most: int = 8) -> str:
    return listed(map(name, items), most)


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def number(value: float, digits: int = 3, *, signed: bool = False) -> str:
    """Round to significant digits, but never into the whole part of an ordinary number."""
    if not math.isfinite(value):
        return "–"
    sign, size = MINUS if value < 0 else "+" * (signed and value > 0), abs(value)
    if size == 0:
        return "0"
    mantissa, _, exponent = f"{size:.{digits - 1}e}".partition("e")
    if -5 < int(exponent) < 7:
        return f"{sign}{size:,.{max(digits - 1 - int(exponent), 0)}f}"
    return f"{sign}{mantissa}e{int(exponent)}".replace("-", MINUS)


def measured(value: float) -> str:
    """Write a value from the table itself, with no more decimals than it has."""
    return re.sub(r"\.0+$|(\.\d*[1-9])0+$", r"\1", number(value, 4))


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
    is_source: bool = False  # A report without code leaves these out.

    def _repr_markdown_(self) -> tuple[str, dict[str, bool]]:
        return self.markdown, {"source": self.is_source}

    def __repr__(self) -> str:
        return plain_text(self.markdown)


class Blocks:
    """Several outputs as one value of a cell. Empty ones are skipped."""

    def __init__(self, *items: Any) -> None:
        self.items = [item for item in items if item]

    def _ipython_display_(self) -> None:
        from IPython.display import display

        display(*self.items)


def prose(*sentences: str | None) -> Prose:
    return Prose(" ".join(filter(None, sentences)))


def bullets(items: Iterable[str]) -> Prose | None:
    lines = "\n".join(f"- {item}" for item in items)
    return Prose(lines) if lines else None


def source(*functions: Callable[..., Any]) -> Prose:
    """Show the library's own code, so that the page cannot drift from what runs."""
    code = "\n".join(textwrap.dedent(inspect.getsource(function)) for function in functions)
    return Prose(f"```python\n{code}```", is_source=True)


def table(columns: Mapping[str, Iterable[Any]], caption: str | None = None, *, words: Iterable[str] = ()) -> Html:
    """Lay out columns, escaping every cell. The first column heads the rows; it and `words` align left."""
    left = {next(iter(columns)), *words}

    def cell(tag: str, heading: str, value: Any, scope: str = "") -> str:
        if isinstance(value, Real) and not isinstance(value, bool):
            value = f"{int(value):,}" if isinstance(value, Integral) else number(float(value), 4)
        attributes = ' class="number"' * (heading not in left) + f' scope="{scope}"' * bool(scope)
        return f"<{tag}{attributes}>{escape(value)}</{tag}>"

    head = "".join(cell("th", heading, heading, "col") for heading in columns)
    body = ""
    for row in zip(*columns.values(), strict=True):
        first, *others = zip(columns, row, strict=True)
        body += "<tr>" + cell("th", *first, "row") + "".join(cell("td", *pair) for pair in others) + "</tr>"
    title = f"<caption>{escape(caption)}</caption>" if caption else ""
    return Html(
        '<div class="table tex2jax_ignore mathjax_ignore" tabindex="0">'
        f"<table>{title}<thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>"
    )
