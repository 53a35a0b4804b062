"""Plots of data and fits. Each takes computed values and returns the axes. Those that notebooks call take an `ax`."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator, PercentFormatter

from nnlab.display import figure as look
from nnlab.display.figure import BLUE, GREY, HALF, INK, RED, legend, panel, rows_panel, styled, thinned, wrapped
from nnlab.display.text import measured, number
from nnlab.errors import listed
from nnlab.models.examples import Array

LONGEST_LINE = 500
MOST_LEVELS = 12


def named_lines(ax: Axes, curves: Mapping[str, tuple[Array, Array]], **style: Any) -> list[Line2D]:
    """Draw each curve in its own dash. A model keeps its colour from figure to figure."""
    return [
        ax.plot(*curve, linestyle=dash, color=colour, **style)[0]
        for curve, colour, dash in zip(curves.values(), look.colours(curves), cycle(look.DASHES))
    ]


def _merged(y: Array, classes: Sequence[str]) -> tuple[Array, list[str]]:
    """Give each class a colour's number, and each colour a name. If colours run out, the rarest share the last."""
    most = len(look.COLOURS)
    if len(classes) <= most:
        return np.arange(len(classes)), list(classes)
    kept = np.sort(np.argsort(-np.bincount(y, minlength=len(classes)), kind="stable")[: most - 1])
    codes = np.full(len(classes), most - 1)
    codes[kept] = range(most - 1)
    return codes, [*(classes[at] for at in kept.tolist()), f"{len(classes) - len(kept)} other classes"]


def logarithmic(ax: Axes, values: Array) -> None:
    """Use a logarithmic y axis where the values span more than a factor of 30."""
    values = values[np.isfinite(values)]
    if len(values) and values.min() > 0 and values.max() > 30 * values.min():
        ax.set_yscale("log")
        if values.max() < 300 * values.min():  # Powers of ten alone could leave a single tick.
            ax.yaxis.set_major_locator(LogLocator(subs=(1, 3)))
        ax.yaxis.set_major_formatter(FuncFormatter(lambda value, _: number(value, 1)))
        ax.yaxis.set_minor_locator(NullLocator())


@styled
def on_log_axes(ax: Axes, across: bool, up: bool) -> Axes:
    """Give a finished plot logarithmic axes, ticked at round numbers."""
    for axis, set_scale, is_log in (ax.xaxis, ax.set_xscale, across), (ax.yaxis, ax.set_yscale, up):
        if not is_log:
            continue
        set_scale("log")
        low, high = axis.get_data_interval()
        if high < 4 * low:
            axis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        else:
            steps = (1, 2, 3, 5) if high < 12 * low else (1, 3) if high < 300 * low else (1,)
            axis.set_major_locator(LogLocator(subs=steps, numticks=6))
        axis.set_major_formatter(FuncFormatter(lambda value, _: _short(value)))
        axis.set_minor_locator(NullLocator())
    ax.autoscale_view()
    return ax


def _short(value: float) -> str:
    thousands = int(np.log10(value) // 3) if 1e4 <= value < 1e15 else 0
    return measured(value / 1000**thousands) + " kMBT"[thousands].strip()


@styled
def plot_classes(values: Array, y: Array, column: str, classes: Sequence[str], in_logs: bool = False) -> Axes:
    """Histograms of one column, for each class number in `y`. The outermost bars take in the most extreme 1%."""
    ax = panel(height=1.35)
    known = np.isfinite(values)
    codes, labels = _merged(y.astype(int), classes)
    values = values[known]
    y = codes[y[known].astype(int)]
    low, high = np.quantile(values, [0.005, 0.995])
    low, high = (values.min(), values.max()) if low == high else (low, high)
    edges = np.histogram_bin_edges(values, int(np.clip(np.sqrt(len(values)), 6, 20)), (low, high))
    if in_logs:
        edges = np.geomspace(low, high, len(edges))
    elif np.all(values % 1 == 0):  # Each bar takes as many whole numbers, or some would be empty by their width alone.
        step = np.ceil(edges[1] - edges[0])
        edges = np.arange(np.floor(low) - 0.5, high + step, step)
    outlines = []
    for code, colour, dash in zip(range(len(labels)), look.COLOURS, cycle(look.DASHES)):
        share = np.histogram(values[y == code].clip(low, high), edges)[0] / max(np.sum(y == code), 1)
        steps = np.repeat(edges, 2), np.pad(np.repeat(share, 2), 1)
        ax.fill_between(*steps, color=colour, alpha=0.3 / len(labels), linewidth=0)
        outlines += ax.plot(*steps, color=colour, linestyle=dash, linewidth=1.4)
    ax.yaxis.set_major_formatter(PercentFormatter(1, 0))
    look.tick_whole_numbers(ax.xaxis, values)
    description = f"Histograms of {column} for {listed(labels)}"
    ax.set(xlabel=wrapped(column), ylabel="Share of class", ylim=(0, None), label=description)
    legend(ax, outlines, labels)
    return on_log_axes(ax, in_logs, False)


@styled
def plot_levels(levels: Sequence[str], values_by_level: Sequence[Array], xlabel: str, ylabel: str) -> Axes:
    """A number (`ylabel`) at each level of a text column (`xlabel`): points and their mean, for the first 12 levels.

    The levels run down the side, where long names can be read. A level may hold one value, such as a prediction.
    """
    levels = levels[:MOST_LEVELS]
    ax = rows_panel(levels, 2.3)
    rng = np.random.default_rng(0)
    groups = [values[np.isfinite(values)] for values in map(np.atleast_1d, values_by_level[:MOST_LEVELS])]
    means = [values.mean() if len(values) else np.nan for values in groups]
    marks = ax.plot(means, range(len(means)), "D", color=INK, markersize=6, markeredgecolor="white", zorder=3)
    ax.grid(axis="y", color="#E6E6E6")
    if max(map(len, groups)) > 1:
        rows = np.repeat(range(len(groups)), list(map(len, groups)))
        points = np.array([np.concatenate(groups), rows + rng.uniform(-0.25, 0.25, len(rows))])
        ax.plot(*points[:, thinned(len(rows))], "o", color=BLUE, alpha=0.4, markeredgewidth=0)
        legend(ax, marks, ["mean"])
    summary = ", ".join(f"{level} {number(mean)}" for level, mean in zip(levels, means, strict=True))
    ax.set(xlabel=wrapped(ylabel), ylabel=wrapped(xlabel, 22), label=f"Mean {ylabel} by {xlabel}: {summary}")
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
) -> Axes:
    """A scatter plot, with named curves or a reference line through the origin."""
    known = np.flatnonzero(np.isfinite(x) & np.isfinite(y))
    ax = panel(width, 2.0 if width == HALF else 2.3)
    shown = known[thinned(len(known))]
    ax.plot(x[shown], y[shown], "o", color="#666666" if curves else BLUE, alpha=0.5, markeredgewidth=0)
    if slope is not None and len(shown):
        ends = np.array([x[shown].min(), x[shown].max()])
        ax.plot(ends, slope * ends, color=GREY, linewidth=1, zorder=0)
    if curves:
        lines = named_lines(ax, curves)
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
    ax = panel(look.WIDE, ax=ax)
    lines = []
    labels = list(series)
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
        ax.yaxis.set_major_formatter(FuncFormatter(lambda share, _: f"{100 * share:g}%"))
    else:
        logarithmic(ax, np.concatenate([np.asarray(values) for values in series.values()]))
    if ax.get_yscale() == "linear":
        ax.set_ylim(0, 1.03 * ax.get_ylim()[1])
    ax.set(xlabel=xlabel, ylabel=ylabel, label=f"{ylabel} by {xlabel.lower()}: {', '.join(labels)}")
    return ax


@styled
def plot_curves(
    x: Array, curves: Mapping[str, Array], xlabel: str, ylabel: str, *, total: bool = False, ax: Axes | None = None
) -> Axes:
    """Named curves over one axis. With `total`, the last is drawn in black."""
    ax = panel(look.WIDE if total else HALF, 2.4 if total else 1.6, ax=ax)
    lines = named_lines(ax, {title: (x, y) for title, y in curves.items()})
    if total:
        lines[-1].set(color=INK, linestyle="-", linewidth=2.4)
    if len(lines) > 1:
        legend(ax, lines, list(curves), 4)
    description = f"Curves of {ylabel} against {xlabel}: {', '.join(curves)}"
    ax.set(xlabel=wrapped(xlabel), ylabel=wrapped(ylabel, 22), label=description)
    return ax


@styled
def plot_bars(
    labels: Sequence[str],
    values: Array,
    xlabel: str,
    *,
    errors: Array | None = None,
    width: float = 2.5,
    ax: Axes | None = None,
) -> Axes:
    """Horizontal bars from zero, coloured by sign. `errors` is ± for each bar, or (2, bars): below and above it."""
    ax = rows_panel(labels, width, ax=ax)
    positions = np.arange(len(labels))
    ax.barh(positions, values, 0.65, color=[BLUE if value >= 0 else RED for value in values], alpha=0.6)
    if errors is not None:
        below, above = np.broadcast_to(errors, (2, len(labels)))
        ax.hlines(positions, values - below, values + above, color=INK, linewidth=1)
    ax.axvline(0, color=GREY, linewidth=0.8)
    summary = ", ".join(f"{label} {number(value, 2)}" for label, value in zip(labels, values, strict=True))
    ax.set(xlabel=wrapped(xlabel), label=f"Bar chart of {xlabel}: {summary}")
    return ax


def _margins(surface: Array) -> Array:
    """By how much each class leads the best of the others, as (classes, rows, columns)."""
    surface = np.dstack([1 - surface, surface]) if surface.ndim == 2 else surface
    second, first = np.sort(surface, axis=-1)[..., -2:].transpose(2, 0, 1)
    shares = surface.transpose(2, 0, 1)
    return np.asarray(shares - np.where(shares == first, second, first))


@styled
def plot_boundary(
    points: Array,
    y: Array,
    grid: tuple[Array, Array],
    surfaces: Mapping[str, Array],
    columns: Sequence[str],
    classes: Sequence[str],
) -> Axes:
    """Two columns by class, under the boundaries of up to three surfaces. The last surface also shades the plot.

    A surface holds the probability of the second of two classes, or of each class along a last axis.
    """
    ax = panel(height=2.4)
    shown = thinned(len(y))
    codes, labels = _merged(y.astype(int), classes)
    extent = (grid[0][0], grid[0][-1], grid[1][0], grid[1][-1])
    margins = {title: _margins(surface) for title, surface in surfaces.items()}
    last = list(margins.values())[-1]
    shade = to_rgba_array(look.COLOURS)[codes[last.argmax(axis=0)]]
    shade[..., 3] = 0.26 * last.max(axis=0).clip(0, 1)
    ax.imshow(shade, extent=extent, origin="lower", aspect="auto", interpolation="none")
    handles: list[Any] = []
    for code, (colour, marker) in enumerate(zip(look.COLOURS[: len(labels)], look.MARKERS, strict=False)):
        own = points[shown][codes[y[shown].astype(int)] == code]
        handles += ax.plot(*own.T, marker, color=colour, alpha=0.6, markeredgewidth=0)
    for (title, leads), dash in zip(margins.items(), (":", "--", "-")[-len(margins) :], strict=True):
        crossing = [lead for lead in leads if lead.min() < 0 < lead.max()]
        for lead in crossing[1:]:  # The first class's edge is made of the others'.
            ax.contour(*grid, lead, [0], colors=INK, linestyles=[dash], linewidths=1.3)
        if crossing:
            handles += ax.plot([], [], color=INK, linestyle=dash, linewidth=1.3)
            labels.append(title)
    legend(ax, handles, labels, 2)
    description = f"The classes by {columns[0]} and {columns[1]}, with the decision boundary: {', '.join(surfaces)}"
    ax.set(
        xlim=extent[:2], ylim=extent[2:], xlabel=wrapped(columns[0]), ylabel=wrapped(columns[1], 28), label=description
    )
    return ax
