"""Plots of data and fits. Each takes computed values and an optional `ax`, and returns the axes."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullLocator, PercentFormatter

from nnlab.display import figure as look
from nnlab.display.figure import BLUE, GREY, HALF, INK, RED, legend, panel, styled, thinned, wrapped
from nnlab.display.text import number
from nnlab.models.examples import Array

LEANING = LinearSegmentedColormap.from_list("leaning", ["#B5D6EA", "white", "#F5CDB0"])
LONGEST_LINE = 500


def _lines(ax: Axes, curves: Mapping[str, tuple[Array, Array]]) -> list[Line2D]:
    """Draw each curve in its own dash. A model keeps its colour from figure to figure."""
    return [
        ax.plot(*curve, linestyle=dash, color=look.MODEL_COLOURS.get(title))[0]
        for (title, curve), dash in zip(curves.items(), cycle(look.DASHES))
    ]


def logarithmic(ax: Axes, values: Array) -> None:
    """Use a logarithmic y axis where the values span more than a factor of 30."""
    if values.min() > 0 and values.max() > 30 * values.min():
        ax.set_yscale("log")
        ax.yaxis.set_major_formatter(FuncFormatter(lambda value, _: number(value, 1)))
        ax.yaxis.set_minor_locator(NullLocator())


@styled
def plot_classes(values: Array, y: Array, column: str, classes: Sequence[str], ax: Axes | None = None) -> Axes:
    """Histograms of one column, a class each. The outermost bars take in the most extreme 1%."""
    ax = panel(ax, height=1.35)
    low, high = np.quantile(values, [0.005, 0.995])
    low, high = (values.min(), values.max()) if low == high else (low, high)
    edges = np.histogram_bin_edges(values, int(np.clip(np.sqrt(len(values)), 6, 20)), (low, high))
    shares = np.array(
        [np.histogram(values[y == label].clip(low, high), edges)[0] / np.sum(y == label) for label in (0, 1)]
    )
    outlines = []
    for share, colour, dash in zip(shares, look.CLASS_COLOURS, look.DASHES, strict=False):
        ax.stairs(share, edges, fill=True, color=colour, alpha=0.15)
        outlines.append(ax.stairs(share, edges, color=colour, linestyle=dash, linewidth=1.4))
    ax.yaxis.set_major_formatter(PercentFormatter(1, 0))
    ax.set(
        xlabel=wrapped(column),
        ylabel="Share of class",
        label=f"Histograms of {column} for {' and '.join(classes)}",
    )
    legend(ax, outlines, classes)
    return ax


@styled
def plot_points(
    x: Array,
    y: Array,
    xlabel: str,
    ylabel: str,
    *,
    curves: Mapping[str, tuple[Array, Array]] | None = None,
    slope: float | None = None,
    width: float = HALF,
    ax: Axes | None = None,
) -> Axes:
    """A scatter plot, with named curves or a reference line through the origin."""
    ax, shown = panel(ax, width, 2.0 if width == HALF else 2.5), thinned(len(x))
    ax.plot(x[shown], y[shown], "o", color="#666666" if curves else BLUE, alpha=0.5, markeredgewidth=0)
    if slope is not None:
        ends = np.array([x[shown].min(), x[shown].max()])
        ax.plot(ends, slope * ends, color=GREY, linewidth=1, zorder=0)
    if curves:
        lines = _lines(ax, curves)
        if len(curves) > 1:
            legend(ax, lines, list(curves))
    extra = f", with {' and '.join(curves)}" if curves else ""
    ax.set(
        xlabel=wrapped(xlabel), ylabel=wrapped(ylabel, 26), label=f"Scatter plot of {ylabel} against {xlabel}{extra}"
    )
    return ax


@styled
def plot_progress(
    series: Mapping[str, Sequence[float] | Array],
    xlabel: str,
    ylabel: str,
    *,
    reference: tuple[str, float] | None = None,
    percentages: bool = False,
    ax: Axes | None = None,
) -> Axes:
    """Values by epoch, pass or iteration, counted from 1."""
    ax, lines, labels = panel(ax, look.WIDE), [], list(series)
    for values, dash in zip(map(np.asarray, series.values()), cycle(look.DASHES)):
        steps = np.unique(np.linspace(0, len(values) - 1, LONGEST_LINE).astype(int))
        lines += ax.plot(steps + 1, values[steps], linestyle=dash, marker="o" if len(values) < 40 else "")
    if reference:
        lines.append(ax.axhline(reference[1], color=GREY, linestyle=":", linewidth=1.2))
        labels.append(reference[0])
    if len(lines) > 1:
        legend(ax, lines, labels)
    ax.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10], integer=True, min_n_ticks=1))
    if percentages:
        ax.yaxis.set_major_formatter(PercentFormatter(1))
    else:
        logarithmic(ax, np.concatenate([np.asarray(values) for values in series.values()]))
    if ax.get_yscale() == "linear":
        ax.set_ylim(0, 1.03 * ax.get_ylim()[1])
    ax.set(xlabel=xlabel, ylabel=ylabel, label=f"{ylabel} by {xlabel.lower()}: {', '.join(labels)}")
    return ax


@styled
def plot_curves(
    x: Array,
    curves: Mapping[str, Array],
    xlabel: str,
    ylabel: str,
    *,
    total: bool = False,
    ax: Axes | None = None,
) -> Axes:
    """Named curves over one axis. With `total`, the last is drawn in black."""
    ax = panel(ax, look.WIDE if total else HALF, 2.4 if total else 1.6)
    lines = _lines(ax, {title: (x, y) for title, y in curves.items()})
    if total:
        lines[-1].set(color=INK, linestyle="-", linewidth=2.4)
    if len(lines) > 1:
        legend(ax, lines, list(curves), 4)
    ax.set(
        xlabel=wrapped(xlabel),
        ylabel=wrapped(ylabel, 22),
        label=f"Curves of {ylabel} against {xlabel}: {', '.join(curves)}",
    )
    return ax


@styled
def plot_bars(
    labels: Sequence[str],
    values: Array,
    xlabel: str,
    *,
    errors: Array | None = None,
    width: float = 3.4,
    ax: Axes | None = None,
) -> Axes:
    """Horizontal bars from zero, coloured by sign."""
    texts = [wrapped(label, 24) for label in labels]
    ax = panel(ax, width, 0.2 + len(texts) * (0.1 + 0.14 * max(text.count("\n") + 1 for text in texts)))
    positions = np.arange(len(texts))
    colours = [BLUE if value >= 0 else RED for value in values]
    ax.barh(positions, values, 0.65, xerr=errors, color=colours, error_kw={"ecolor": INK, "elinewidth": 1})
    ax.axvline(0, color=GREY, linewidth=0.8)
    ax.set_yticks(positions, texts)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    summary = ", ".join(f"{label} {number(value, 2)}" for label, value in zip(labels, values, strict=True))
    ax.set(xlabel=wrapped(xlabel, 44), ylim=(len(texts) - 0.4, -0.6), label=f"Bar chart of {xlabel}: {summary}")
    return ax


@styled
def plot_boundary(
    points: Array,
    y: Array,
    grid: tuple[Array, Array],
    surfaces: Mapping[str, Array],
    columns: Sequence[str],
    classes: Sequence[str],
    ax: Axes | None = None,
) -> Axes:
    """Two columns by class, under the line p = ½ of each surface. The last surface also shades the plot."""
    ax, shown = panel(ax, height=2.4), thinned(len(y))
    extent = (grid[0][0], grid[0][-1], grid[1][0], grid[1][-1])
    last = list(surfaces.values())[-1]
    ax.imshow(last, LEANING, vmin=0, vmax=1, extent=extent, origin="lower", aspect="auto", interpolation="none")
    handles: list[Any] = []
    for label, (colour, marker) in enumerate(zip(look.CLASS_COLOURS, look.CLASS_MARKERS, strict=True)):
        own = points[shown][y[shown] == label]
        handles += ax.plot(*own.T, marker, color=colour, alpha=0.6, markeredgewidth=0)
    labels = list(classes)
    for (title, surface), dash in zip(surfaces.items(), (":", "--", "-")[-len(surfaces) :], strict=True):
        if surface.min() < 0.5 < surface.max():
            ax.contour(*grid, surface, [0.5], colors=INK, linestyles=[dash], linewidths=1.3)
            handles += ax.plot([], [], color=INK, linestyle=dash, linewidth=1.3)
            labels.append(title)
    legend(ax, handles, labels, 2)
    description = f"The classes by {columns[0]} and {columns[1]}, with the decision boundary: {', '.join(surfaces)}"
    ax.set(
        xlim=extent[:2],
        ylim=extent[2:],
        xlabel=wrapped(columns[0]),
        ylabel=wrapped(columns[1], 28),
        label=description,
    )
    return ax
