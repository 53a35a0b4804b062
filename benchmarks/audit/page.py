"""What a reader finds on a page. Nothing here imports nnlab, so it reads the pages of any commit."""

import re
from base64 import b64decode
from dataclasses import dataclass
from urllib.parse import unquote

from bs4 import BeautifulSoup

NUMBER = r"[−+-]?\d[\d,]*(?:\.\d+)?(?:e[−+-]?\d+| ?× ?10[⁻⁰¹²³⁴⁵⁶⁷⁸⁹]+)?"
DIGITS = str.maketrans("−⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "--0123456789", ", ")


def number(text):
    return float(re.search(NUMBER, text)[0].translate(DIGITS).replace("×10", "e"))


def numbers(text):
    return list(map(number, re.findall(NUMBER, text)))


def rounding(text):
    """Return how far a printed number can be from the value that it stands for."""
    digits, _, power = re.search(NUMBER, text)[0].translate(DIGITS).replace("×10", "e").partition("e")
    whole, _, decimals = digits.partition(".")
    place = -len(decimals) if decimals else min(len(whole) - len(whole.rstrip("0")), max(len(whole) - 2, 0))
    return 0.5001 * 10.0 ** (place + int(power or 0))


def _words(tag):
    return " ".join(tag.get_text().split())


@dataclass(frozen=True)
class Figure:
    caption: str
    descriptions: list[str]  # One for each panel.
    drawings: list[str]  # The same panels as SVG.


class Page:
    """Names of columns and labels stand in backticks."""

    def __init__(self, path):
        self._main = BeautifulSoup(path.read_text("utf-8"), "html.parser").main
        for hidden in self._main.select("details, math"):
            hidden.decompose()
        for name in self._main.select("code"):
            name.replace_with(f"`{name.get_text()}`")
        paragraphs = self._main.select(".finding > p")
        self.first_screen = " ".join(map(_words, paragraphs))
        self.finding = next(_words(own) for own in paragraphs if own.contents[0].name == "strong" and not own.attrs)
        self.sentences = [_words(own) for own in self._main.select("p, li, caption, .caption")]
        self.cells = [_words(own) for own in self._main.select("td.number")]
        self.reproduce = self._main.select_one("pre.command").get_text()

    def says(self, pattern):
        return next(filter(None, (re.search(pattern, sentence) for sentence in self.sentences)), None)

    def table(self, first_heading):
        """Return the rows of the table whose first column has this heading, each as a dictionary of its cells."""
        for table in self._main.select("table"):
            headings, *rows = ([_words(cell) for cell in row.select("th, td")] for row in table.select("tr"))
            if headings[0] == first_heading:
                return [dict(zip(headings, row, strict=True)) for row in rows]
        return []

    def score(self, model, heading):
        return next(row.get(heading) for row in self.table("Model") if row["Model"] == model)

    @property
    def figures(self):
        return [
            Figure(
                _words(figure.figcaption),
                [image["alt"] for image in figure.select("img")],
                [_drawing(image["src"]) for image in figure.select("img")],
            )
            for figure in self._main.select("figure")
        ]


def _drawing(address):
    kind, _, content = address.partition(",")
    return b64decode(content).decode(errors="replace") if kind.endswith("base64") else unquote(content)
