"""Panels and figures. Each panel is its own picture, so that panels stack on a narrow screen."""

import base64
import html
import io
import os
import re
import sys
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import Formatter, MaxNLocator
from matplotlib.transforms import Bbox
lazy from IPython.display import display

from nnlab import rules
from nnlab.display.labels import told_apart
from nnlab.display.labels import wrapped as wrapped
from nnlab.display.text import MINUS, numbers, plain_text
from nnlab.files import publish
from nnlab.models.examples import Array

BLUE = "#0072B2"
RED = "#D55E00"
GREEN = "#009E73"
PINK = "#CC79A7"
GREY = "#999999"
INK = "#222222"
COLOURS = (BLUE, RED, GREEN, PINK, "#E69F00", "#56B4E9", "#6B4C9A", "#555555")
MARKERS = "o^sDvPX*"
DASHES = ("-", "--", "-.", ":")
MODEL_COLOURS = {"baseline": GREY, "linear model": GREEN, "tuned network": BLUE}
# Inches, for the plotting area alone. Any wider, and its text is too small on a phone.
HALF = 2.65
WIDE = 3.3
PIXELS_PER_INCH = 100
MARGIN = 5  # Inches on each side of a figure, beyond which matplotlib would cut the lines of a legend.
PADDING = 0.06
# Hinting would make the text of a PNG wider than it was measured.
FOREIGN_STYLE: Any = {"svg.hashsalt": "nnlab", "text.hinting": "none"}
MOST_POINTS = 500
POINTS = re.compile(r'<use [^>]*( style="[^"]*")/>(?:<use [^>]*\1/>)+')
SIZE = re.compile(r'width="[^"]*" height="[^"]*" viewBox="[^"]*"')
QUICK_PNG: Any = {"metadata": {"Software": None}, "pil_kwargs": {"compress_level": 3}}
FONTS = "Helvetica, Arial, 'Liberation Sans', 'DejaVu Sans', sans-serif"
STYLE: Any = mpl.rc_params_from_file(Path(__file__).with_name("style.mplstyle"), use_default_template=False)


@contextmanager
def _styling() -> Iterator[None]:
    with mpl.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The reader's browser supplies the glyphs.
        yield


# As a decorator, it applies the style sheet to one plot, and leaves the user's own settings alone.
styled = _styling()


class Panel(Figure):
    """A figure of ours, which is drawn in our style. A student's own keeps theirs."""


class PlainTicks(Formatter):
    """Labels that each say their whole value, so that no offset such as 1e7 is needed."""

    def format_ticks(self, values: list[float]) -> list[str]:
        largest = max(map(abs, values), default=0)
        if 1e5 <= largest < 1e15 and np.ptp(values) > largest / 100:
            thousands = int(np.log10(largest) // 3)
            texts = numbers([value / 1000**thousands for value in values], 8)
            return [text + " kMBT"[thousands] if value else "0" for text, value in zip(texts, values, strict=True)]
        if largest == 0 or 1e-5 <= largest < 1e15:
            return numbers(values, 8)
        # Written out, these would be longer than the space between two ticks.
        texts = [f"{value:.7e}" if abs(value) > 1e-12 * largest else "0" for value in values]
        return [re.sub(r"\.?0*e\+?(-?)0?", r"e\1", text).replace("-", MINUS) for text in texts]


def panel(width: float = HALF, height: float = 2.0, *, ax: Axes | None = None) -> Axes:
    """Return `ax`, or new axes. Labels fall outside the figure, and saving widens it to fit them."""
    if ax is None:
        ax = Panel((width, height), dpi=72).add_axes((0, 0, 1, 1))
        for axis in ax.xaxis, ax.yaxis:
            axis.set_major_locator(MaxNLocator(6 if axis is ax.yaxis else 5, steps=[1, 2, 5, 10]))
            axis.set_major_formatter(PlainTicks())
    return ax


def tick_whole_numbers(axis: Axis, values: Array) -> None:
    """A count or a code has no value between its whole numbers."""
    if not np.any(values % 1 > 0):
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], integer=True))


def rows_panel(labels: Sequence[str], width: float, *, ax: Axes | None = None) -> Axes:
    """Return axes with a named row for each label, from the top down."""
    texts = told_apart(labels, 20)
    ax = panel(width, 0.3 + len(texts) * (0.09 + 0.14 * max(text.count("\n") + 1 for text in texts)), ax=ax)
    ax.tick_params(axis="y", length=0)
    ax.set_yticks(range(len(texts)), texts)
    ax.set_ylim(len(texts) - 0.4, -0.6)
    ax.spines["left"].set_visible(False)
    return ax


def colours(models: Iterable[str]) -> list[str]:
    """A known model keeps its colour from figure to figure. Any other takes one that is free."""
    known = [MODEL_COLOURS.get(model) for model in models]
    free = cycle([colour for colour in COLOURS if colour not in known])
    return [colour or next(free) for colour in known]


def legend(ax: Axes, handles: Sequence[Artist], labels: Sequence[object], columns: int = 3) -> None:
    """Put the key above the plot, where it hides no data."""
    texts = told_apart(labels, 30)
    fitting = int(13 * ax.figure.bbox.width / ax.figure.dpi * 1.15) // (max(map(len, texts)) + 4)
    ax.legend(handles, texts, loc="lower left", bbox_to_anchor=(0, 1), ncols=max(min(columns, fitting), 1))


def thinned(rows: int) -> Array:
    """Choose the rows that a scatter plot shows."""
    return np.sort(np.random.default_rng(0).permutation(rows)[:MOST_POINTS])


def thinning_note(rows: int) -> str:
    return f" A panel shows at most a random {MOST_POINTS} of the {rows:,} rows." if rows > MOST_POINTS else ""


def description(drawing: Figure) -> str:
    """A plot function leaves its description as the label of its axes. Other axes are known by their titles."""
    texts = [
        ax.get_label() or ", ".join(filter(None, [ax.get_title(), ax.get_ylabel(), ax.get_xlabel()]))
        for ax in drawing.axes
    ]
    return "; ".join(filter(None, map(str, texts))) or "A plot made by this notebook"


def _compact(markup: str) -> str:
    markup = markup[markup.index("<svg") :].replace("'DejaVu Sans', sans-serif", FONTS)
    # Hundredths of a point are enough, and make the file a third smaller.
    markup = re.sub(
        r' (?:d|x|y)="[^"]*"',
        lambda part: re.sub(r"(\.\d\d)\d+", r"\1", part[0]),
        re.sub(r">\s+<", "><", markup),
    )
    # The points of a scatter plot need their style only once.
    return POINTS.sub(lambda run: f"<g{run[1]}>{run[0].replace(run[1], '')}</g>", markup)


def _own_style(drawing: Figure) -> AbstractContextManager[None]:
    return _styling() if isinstance(drawing, Panel) else mpl.rc_context(FOREIGN_STYLE)


def _pin_labels(ax: Axes) -> None:
    """Keep the axes' labels where they were drawn, so that no later pass measures every tick to place them."""
    for axis in ax.xaxis, ax.yaxis:
        to_axes = axis.label.get_transform() + ax.transAxes.inverted()
        axis.set_label_coords(*to_axes.transform(axis.label.get_position()))


def _svg(drawing: Figure) -> tuple[str, Bbox]:
    """Return a drawing as SVG, and the box that holds it with all its labels, in inches.

    It is measured as it is drawn, and cut to size afterwards. That saves the pass that matplotlib would make first.
    """
    svg = io.StringIO()
    sheet = Bbox.from_bounds(0, 0, *drawing.get_size_inches()).padded(MARGIN)
    boxes = []

    def measure(event: Any) -> None:
        if isinstance(drawing, Panel):
            _pin_labels(drawing.axes[0])
        boxes.append(drawing.get_tightbbox(event.renderer).padded(PADDING))

    listener = drawing.canvas.mpl_connect("draw_event", measure)
    unsigned = dict.fromkeys(["Date", "Creator", "Format", "Type"])
    with _own_style(drawing):
        drawing.savefig(svg, format="svg", bbox_inches=sheet, dpi=144, metadata=unsigned)
    drawing.canvas.mpl_disconnect(listener)
    box = Bbox.intersection(boxes[-1], sheet.padded(MARGIN)) or sheet  # A stray text may lie miles off.
    left, top, width, height = (f"{72 * inches:.2f}" for inches in (box.x0, sheet.height - box.y1, *box.size))
    size = f'width="{width}pt" height="{height}pt" viewBox="{left} {top} {width} {height}"'
    return SIZE.sub(size, _compact(svg.getvalue()), count=1), box.translated(-MARGIN, -MARGIN)


def _about(drawing: Figure, box: Bbox) -> dict[str, Any]:
    return {"alt": description(drawing), "width": int(box.width * PIXELS_PER_INCH)}


def pictures(drawing: Figure) -> tuple[dict[str, str], dict[str, Any]]:
    """Return a drawing by MIME type, and its alt text and width in pixels.

    JupyterLab shows no SVG in a notebook that was run elsewhere, so a PNG goes with it. An <img> that holds the SVG
    would show there, but JupyterLab's own export to HTML would print it as text.
    """
    svg, box = _svg(drawing)
    if os.environ.get("NNLAB_PAGE_ONLY"):  # These outputs are never saved in a notebook.
        return {"image/svg+xml": svg}, _about(drawing, box)
    png = io.BytesIO()
    if drawing.get_layout_engine():
        drawing.set_layout_engine("none")  # Or it would move things out of the box that was measured.
    with _own_style(drawing):
        drawing.savefig(png, format="png", bbox_inches=box, dpi=PIXELS_PER_INCH, **QUICK_PNG)
    return {"image/svg+xml": svg, "image/png": base64.b64encode(png.getvalue()).decode()}, _about(drawing, box)


def _drawing(part: Axes | Figure) -> Figure:
    drawing = part.get_figure(root=True)
    assert drawing is not None
    return drawing


def save(part: Axes | Figure, path: Path) -> None:
    """Write a picture in the format that the file's ending names."""
    content = io.BytesIO()
    with _styling():
        kind = rules.choice(["png", "svg", "pdf", "jpg"]).check("The ending of a picture's file", path.suffix[1:])
        _drawing(part).savefig(content, format=kind, bbox_inches="tight", dpi=2 * PIXELS_PER_INCH)
    publish({path: content.getvalue()})


def image(part: Axes | Figure) -> str:
    """Return an <img>."""
    drawing = _drawing(part)
    svg, box = _svg(drawing)
    about = _about(drawing, box)
    source = "data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode()
    return f'<img alt="{html.escape(about["alt"])}" width="{about["width"]}" src="{source}">'


@dataclass(frozen=True, repr=False)
class Captioned:
    """Shows as an image output for each panel, then a caption. The page joins them again."""

    panels: Sequence[Figure]
    point: str
    reading: str
    key: bool

    @property
    def caption(self) -> str:
        return f'<div class="caption"><strong>{self.point}</strong> {self.reading}</div>'

    def html(self) -> str:
        """The whole figure as one piece of HTML, for a widget."""
        return f'<div class="panels">{"".join(map(image, self.panels))}</div>{self.caption}'

    def _ipython_display_(self) -> None:
        for drawing in self.panels:
            data, about = pictures(drawing)
            metadata = dict.fromkeys(data, about) | {"nnlab": {"part": "panel"}}
            display(data | {"text/plain": about["alt"]}, metadata=metadata, raw=True)
        about = {"nnlab": {"part": "caption", "key": self.key}}
        display({"text/html": self.caption, "text/plain": repr(self)}, metadata=about, raw=True)

    def __repr__(self) -> str:
        return f"Figure: {plain_text(self.point)}"


def figure(*panels: Axes | Figure, point: str, reading: str = "", key: bool = False) -> Captioned:
    """Caption panels: first the point, then how to read them, both as HTML. The index shows the `key` figure.

    A panel is what a plot function returned, or any axes or figure of matplotlib's.
    """
    drawings = list(dict.fromkeys(map(_drawing, panels)))
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        for drawing in drawings:
            pyplot.close(drawing)  # Or the notebook shows it a second time, at the end of the cell.
    return Captioned(drawings, point, reading, key)
