"""Network diagrams."""

from collections.abc import Sequence
from itertools import compress

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from nnlab.display.figure import BLUE, HALF, RED, WIDE, panel, styled
from nnlab.display.labels import told_apart
from nnlab.display.text import number
from nnlab.models.examples import Array

MOST_NODES = 10
MOST_NUMBERS = 10
NODE = {"boxstyle": "round,pad=0.3,rounding_size=0.7", "facecolor": "white", "edgecolor": "#555555", "lw": 0.8}
BACKING = {"facecolor": "white", "edgecolor": "none", "pad": 0.8}


def shown_nodes(layers: Sequence[Array]) -> list[Array]:
    """Choose the nodes to draw in each column: those with the largest outgoing weights."""
    strengths = [np.nansum(np.abs(layer[:, 1:]), axis=0) for layer in layers] + [np.ones(len(layers[-1]))]
    return [np.sort(np.argsort(-strength, kind="stable")[:MOST_NODES]) for strength in strengths]


@styled
def plot_network(
    layers: Sequence[Array],
    inputs: Sequence[str],
    outputs: Sequence[str],
    *,
    title: str = "",
    width: float = HALF,
    ax: Axes | None = None,
) -> Axes:
    """Edges are as thick as their weight: solid blue if positive, dashed orange if negative. Nodes show biases.

    A weight that is NaN is absent.
    """
    nodes = shown_nodes(layers)
    sizes = [len(inputs), *map(len, layers)]
    labels = told_apart([inputs[node] for node in nodes[0]], 16)
    names = told_apart([outputs[node] for node in nodes[-1]], 12)
    ax = panel(*_size(nodes, labels, names, width), ax=ax)
    heights = [(np.arange(len(column)) + 0.5) / len(column) for column in nodes]
    largest = max(np.nanmax(np.abs(layer[:, 1:]), initial=0) for layer in layers) or 1.0
    for column, layer in enumerate(layers):
        weights = layer[np.ix_(nodes[column + 1], 1 + nodes[column])].ravel()
        _draw_edges(ax, column, weights, heights, largest)
        for node, height in zip(nodes[column + 1], heights[column + 1], strict=True):
            bias = "   " if np.isnan(layer[node, 0]) else number(layer[node, 0])
            ax.text(column + 1, height, bias, size=9, ha="center", va="center", bbox=NODE)

    ax.plot(np.zeros(len(labels)), heights[0], "o", color="#555555", markersize=6, clip_on=False)
    for label, height in zip(labels, heights[0], strict=True):
        ax.annotate(label, (0, height), (-8, 0), textcoords="offset points", ha="right", va="center", size=9)
    for label, height in zip(names, heights[-1], strict=True):
        ax.annotate(label, (len(layers), height), (25, 0), textcoords="offset points", va="center", size=9)
    for column, (shown, size) in enumerate(zip(nodes, sizes, strict=True)):
        if len(shown) < size:
            ax.text(column, 1.0, f"{len(shown)} of {size} shown", size=9, color="#555555", ha="center", va="top")
    ax.set(xlim=(0, len(layers)), ylim=(1, 0), title=title)
    ax.set_label(f"Diagram of a network with layers of {', '.join(map(str, sizes))} nodes, its edges drawn by weight")
    ax.set_axis_off()
    return ax


def _size(nodes: Sequence[Array], labels: list[str], names: list[str], width: float) -> tuple[float, float]:
    """Return a width that leaves room for the names on both sides, and a height that fits the inputs' labels."""
    tallest = max(map(len, nodes))
    pitch = max(0.42, 0.17 * max(label.count("\n") + 1 for label in labels) * len(labels) / tallest)
    letters = sum(max(map(len, "\n".join(side).split("\n"))) for side in (labels, names))
    room = WIDE + 0.1 - 0.07 * letters  # What the names leave of a phone's width.
    return max(min(width, room), 1.1 * (len(nodes) - 1)), max(pitch * tallest, 0.8)


def _draw_edges(ax: Axes, column: int, weights: Array, heights: Sequence[Array], largest: float) -> None:
    """Join a column of nodes to the next."""
    sources, targets = heights[column : column + 2]
    is_present = ~np.isnan(weights)
    ends = list(compress((((column, low), (column + 1, high)) for high in targets for low in sources), is_present))
    weights = weights[is_present]
    if not ends:
        return
    edges = LineCollection(
        ends,
        linewidths=0.4 + 2.8 * np.abs(weights) / largest,
        colors=[BLUE if weight >= 0 else RED for weight in weights],
        linestyles=["solid" if weight >= 0 else (0, (3, 1)) for weight in weights],
        alpha=0.75,
    )
    ax.add_collection(edges)
    # Numbers fit only on a fan, where no edges cross.
    if len(weights) <= MOST_NUMBERS and 1 in (len(sources), len(targets)):
        along = 0.5 if len(is_present) == 1 else 0.55 if len(sources) == 1 else 0.45
        for weight, ((_, low), (_, high)) in zip(weights, ends, strict=True):
            height = low + along * (high - low)
            ax.text(column + along, height, number(weight), size=9, ha="center", va="center", bbox=BACKING)
