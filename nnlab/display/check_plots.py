"""Plots of the checks: repeated splits, restarts, cross-validation, ROC and calibration."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes

from nnlab.display.figure import BLUE, GREY, INK, RED, legend, panel, rows_panel, styled, wrapped
from nnlab.display.plots import logarithmic, named_lines
from nnlab.models.examples import Array


@styled
def plot_differences(gaps: Array, overall: Sequence[float], label: str) -> Axes:
    """Each split's difference against a line at zero. `overall` is the low end, the difference and the high end."""
    ax = rows_panel(["All splits"], 3.0)
    gaps = gaps[:100]
    ax.axvline(0, color=GREY, linewidth=1)
    ax.plot(gaps, np.linspace(-0.5, 0.05, len(gaps)), "o", color="#666666", alpha=0.5, markeredgewidth=0)
    ax.plot(overall, [0.3] * 3, color=INK, marker="D", markevery=[1], linewidth=1.3)
    ax.set(xlabel=wrapped(label), label=f"{label} on each split, and over all splits with its interval")
    return ax


@styled
def plot_restarts(sizes: Sequence[int], errors: Sequence[Array], own: Sequence[float], ax: Axes | None = None) -> Axes:
    """The training error of every restart by size, with the lab's own fit marked."""
    ax = panel(height=2.2, ax=ax)
    shown = [values[:: 1 + len(values) // 200] for values in errors]
    rng = np.random.default_rng(0)
    x = np.concatenate([position + rng.uniform(-0.22, 0.22, len(values)) for position, values in enumerate(shown)])
    dots = ax.plot(x, np.concatenate(shown), "o", color=BLUE, alpha=0.4, markeredgewidth=0)
    marks = ax.plot(range(len(sizes)), own, "x", color=RED, markersize=8, markeredgewidth=2)
    logarithmic(ax, np.concatenate([*shown, own]))
    if ax.get_yscale() == "linear":
        ax.set_ylim(0, 1.05 * ax.get_ylim()[1])
    ax.set_xticks(range(len(sizes)), map(str, sizes))
    legend(ax, [*dots, *marks], ["restarts", "the lab's fit"])
    description = "Training error of every restart and of the lab's own fit, by number of hidden nodes"
    ax.set(xlim=(-0.5, len(sizes) - 0.5), xlabel="Hidden nodes", ylabel="Half the sum of squares", label=description)
    return ax


@styled
def plot_sizes(
    sizes: Sequence[int], training: Array, held_out: Array, errors: Array, ylabel: str, ax: Axes | None = None
) -> Axes:
    """Training against cross-validated error by size, with the bar of the one-standard-error rule."""
    ax = panel(height=2.2, ax=ax)
    positions = np.arange(len(sizes))
    ax.vlines(positions, held_out - errors, held_out + errors, color=RED, linewidth=1.2)
    lines = [*ax.plot(positions, held_out, "o-", color=RED), *ax.plot(positions, training, "s--", color=BLUE)]
    ax.axhline((held_out + errors)[np.nanargmin(held_out)], color=GREY, linestyle=":", linewidth=1.2)
    ax.set_xticks(positions, map(str, sizes))
    legend(ax, lines, ["held out", "training"])
    description = "Training and cross-validated error by number of hidden nodes"
    ax.set(xlim=(-0.5, len(sizes) - 0.5), xlabel="Hidden nodes", ylabel=wrapped(ylabel, 28), label=description)
    ax.set_ylim(0, 1.05 * ax.get_ylim()[1])
    return ax


@styled
def plot_rates(curves: Mapping[str, tuple[Array, Array]], xlabel: str, ylabel: str, *, marker: str = "") -> Axes:
    """One curve a model in the unit square, over its diagonal: ROC or calibration."""
    ax = panel(height=2.4)
    top = min(1.0, 1.1 * max(np.nanmax(curve, initial=0) for curve in curves.values())) or 1.0
    ax.plot([0, top], [0, top], color=GREY, linewidth=0.8)
    legend(ax, named_lines(ax, curves, marker=marker, linewidth=1.4), list(curves))
    ax.set(xlabel=xlabel, ylabel=ylabel, label=f"{ylabel} against {xlabel.lower()} for {', '.join(curves)}")
    return ax
