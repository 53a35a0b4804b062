"""Panels and figures. Each panel is its own picture, so that panels stack on a narrow screen."""

import base64
import html
import io
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, wraps
from pathlib import Path
from typing import Any, ParamSpec

import matplotlib as mpl
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from nnlab.display.text import plain_text
from nnlab.models.examples import Array

BLUE, RED, GREEN, PINK, GREY, INK = "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#999999", "#222222"
CLASS_COLOURS, CLASS_MARKERS = (BLUE, RED), ("o", "^")
DASHES = ("-", "--", "-.", ":")
MODEL_COLOURS = {"ridge": GREEN, "mlp": BLUE, "lab_mlp": RED, "perceptron": RED, "logistic": PINK}
HALF, WIDE = 2.65, 4.3  # Inches, for the plotting area alone.
PIXELS_PER_INCH = 100
MOST_POINTS = 500
WIDEST_HALF = 420  # Pixels. A panel up to this wide shrinks to stand beside another.
WORD_BREAKS = re.compile(r"(?<=[ _/-])|(?<=[a-z])(?=[A-Z][a-z])")
POINTS = re.compile(r'<use [^>]*( style="[^"]*")/>(?:<use [^>]*\1/>)+')
FONTS = "Helvetica, Arial, 'Liberation Sans', 'DejaVu Sans', sans-serif"

P = ParamSpec("P")


@cache
def _style() -> Any:
    return mpl.rc_params_from_file(Path(__file__).with_name("style.mplstyle"), use_default_template=False)


@contextmanager
def _styling() -> Iterator[None]:
    with mpl.rc_context(_style()), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The reader's browser supplies the glyphs.
        yield


def styled(plot: Callable[P, Axes]) -> Callable[P, Axes]:
    """Apply the style sheet to one plot, and leave the user's own settings alone."""

    @wraps(plot)
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> Axes:
        with _styling():
            return plot(*args, **kwargs)

    return wrapper


def panel(ax: Axes | None, width: float = HALF, height: float = 2.0) -> Axes:
    """Return `ax`, or new axes. Labels fall outside the figure, and saving widens it to fit them."""
    if ax is None:
        ax = Figure((width, height), dpi=72).add_axes((0, 0, 1, 1))
        FigureCanvasSVG(ax.figure)  # type: ignore[arg-type]
        for axis in ax.xaxis, ax.yaxis:
            axis.set_major_locator(MaxNLocator(6 if axis is ax.yaxis else 5, steps=[1, 2, 5, 10]))
    return ax


def wrapped(label: object, width: int = 34) -> str:
    """Break a long name into at most three lines, dropping its middle if it must."""
    text = "".join(char if char.isprintable() else " " for char in str(label))
    lines = [""]
    for word in WORD_BREAKS.split(text):
        for start in range(0, len(word), width + 1):
            piece = word[start : start + width + 1]
            if len((lines[-1] + piece).rstrip()) > width and lines[-1]:
                lines.append("")
            lines[-1] += piece
    if len(lines) > 3:
        lines = [lines[0], f"{lines[1]}…", lines[-1]]
    return "\n".join(map(str.strip, lines))


def legend(ax: Axes, handles: Sequence[Artist], labels: Sequence[object], columns: int = 3) -> None:
    """Put the key above the plot, where it hides no data."""
    texts = [wrapped(label, 30) for label in labels]
    fitting = int(13 * ax.figure.bbox.width / ax.figure.dpi * 1.15) // (max(map(len, texts)) + 4)
    key = ax.legend(
        handles,
        ["-"] * len(texts),
        loc="lower left",
        bbox_to_anchor=(0, 1),
        ncols=max(min(columns, fitting), 1),
    )
    # Set afterwards, since some versions of matplotlib drop a label that starts with an underscore.
    for entry, text in zip(key.get_texts(), texts, strict=True):
        entry.set_text(text)


def thinned(rows: int) -> Array:
    """Choose the rows that a scatter plot shows."""
    return np.sort(np.random.default_rng(0).permutation(rows)[:MOST_POINTS])


def thinning_note(rows: int) -> str:
    return f" The points are a random {MOST_POINTS} of the {rows:,} rows." if rows > MOST_POINTS else ""


def svg(ax: Axes) -> tuple[str, int]:
    """Draw once. Return the SVG, and its width in pixels."""
    drawing, buffer = ax.get_figure(root=True), io.StringIO()
    assert drawing is not None
    with _styling():
        box = drawing.get_tightbbox().padded(0.05)
        unsigned = dict.fromkeys(["Date", "Creator", "Format", "Type"])
        drawing.savefig(buffer, format="svg", bbox_inches=box, dpi=144, metadata=unsigned)
    markup = buffer.getvalue()
    markup = markup[markup.index("<svg") :].replace("'DejaVu Sans', sans-serif", FONTS)
    # Hundredths of a point are enough, and make the file a third smaller.
    markup = re.sub(
        r' (?:d|x|y)="[^"]*"',
        lambda part: re.sub(r"(\.\d\d)\d+", r"\1", part[0]),
        re.sub(r">\s+<", "><", markup),
    )
    # The points of a scatter plot need their style only once.
    markup = POINTS.sub(lambda run: f"<g{run[1]}>{run[0].replace(run[1], '')}</g>", markup)
    return markup, round(box.width * PIXELS_PER_INCH)


def image(ax: Axes) -> str:
    """Return an <img>. A plot function leaves its description as the label of its axes."""
    markup, width = svg(ax)
    data = base64.b64encode(markup.encode()).decode()
    size = f'width="{width}"' + ' class="half"' * (width <= WIDEST_HALF)
    return f'<img alt="{html.escape(str(ax.get_label()))}" {size} src="data:image/svg+xml;base64,{data}">'


@dataclass(frozen=True, repr=False)
class Captioned:
    panels: Sequence[Axes]
    point: str
    reading: str
    key: bool

    def _repr_html_(self) -> tuple[str, dict[str, bool]]:
        images = "".join(map(image, self.panels))
        caption = f"<figcaption><strong>{self.point}</strong> {self.reading}</figcaption>"
        return f'<figure><div class="panels">{images}</div>{caption}</figure>', {"key": self.key}

    def __repr__(self) -> str:
        return f"Figure: {plain_text(self.point)}"


def figure(*panels: Axes, point: str, reading: str = "", key: bool = False) -> Captioned:
    """Caption panels: first the point, then how to read them, both as HTML. The index shows the `key` figure."""
    return Captioned(panels, point, reading, key)
