"""A fitted model over its table: curves, boundaries and equations."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes

from nnlab.display import plots
from nnlab.display.equations import network_equations, symbol_key
from nnlab.display.figure import HALF, thinning_note
from nnlab.display.text import Blocks, Prose, markup
from nnlab.models.examples import Array
from nnlab.models.fit import Fit
from nnlab.models.scales import Scorer
from nnlab.preparing.problem import Problem
from nnlab.sections.terms import Quantity

FEW_VALUES = 10


def span(values: Array, points: int = 50, margin: float = 0.0) -> Array:
    """Return an even grid over a column's values. In a long table, the extreme 1% are left out."""
    low, high = np.quantile(values, [0.005, 0.995] if len(values) > 1000 else [0, 1])
    low, high = (values.min(), values.max()) if low == high else (low, high)
    pad = margin * (high - low) if high > low else 1.0
    grid: Array = np.linspace(low - pad, high + pad, points)
    return grid


def is_curve(problem: Problem) -> bool:
    """Whether a model of this table is a curve over one number."""
    return len(problem.inputs) == 1 and not any(feature.levels for feature in problem.encoder.features)


def plot_fit(problem: Problem, fits: Mapping[str, Scorer], width: float = HALF) -> Axes:
    """Plot fits over their one input; with other inputs, the first fit's values against the observed ones."""
    if is_curve(problem):
        return plot_curve(problem, fits, width, (False, False))
    target = Quantity.of_target(problem)
    fitted = target.factor * next(iter(fits.values())).scores(problem.examples.X)
    observed = target.factor * problem.examples.y
    return plots.plot_points(
        fitted, observed, f"Fitted {target.label}", f"Observed {target.label}", slope=1, width=width
    )


def plot_curve(problem: Problem, fits: Mapping[str, Scorer], width: float, logs: tuple[bool, bool]) -> Axes:
    """`logs` says whether the input and the target get a logarithmic axis."""
    feature = Quantity.of_feature(problem, [bool(own.input_names) for own in problem.encoder.features].index(True))
    target = Quantity.of_target(problem)
    x = problem.examples.X[:, 0]
    ends = np.nanmin(x), np.nanmax(x)
    grid = np.geomspace(*ends, 240) if logs[0] else np.linspace(*ends, 240)
    curves = {title: (feature.factor * grid, target.factor * fit.scores(grid[:, None])) for title, fit in fits.items()}
    y = target.factor * problem.examples.y
    ax = plots.plot_points(feature.factor * x, y, feature.label, target.label, curves=curves, width=width)
    return plots.on_log_axes(ax, *logs)


def has_log_axis(panels: Sequence[Axes]) -> bool:
    return any("log" in (ax.get_xscale(), ax.get_yscale()) for ax in panels)


def about_logs(has_any: bool) -> str:
    return " Columns that are taken in logarithms have a logarithmic axis." if has_any else ""


def about_fit(problem: Problem) -> str:
    """Say how to read `plot_fit`."""
    line = "the line is the model" if is_curve(problem) else "a perfect fit would lie on the diagonal"
    return f"Each point is a row, and {line}.{thinning_note(len(problem.examples.X))}"


def output_names(problem: Problem) -> list[str]:
    return [f"{problem.target} = {problem.classes[-1]}" if problem.labels else problem.target]


def equations(problem: Problem, fit: Fit, *, key: bool = True) -> Blocks:
    return Blocks(Prose(network_equations(fit)), key and Prose(symbol_key(fit, problem.inputs, output_names(problem))))


def spread_out(values: Array, seed: int) -> Array:
    """Move the points of an input with few values apart, or they would hide behind each other."""
    distinct = np.unique(values[~np.isnan(values)])
    if not 1 < len(distinct) <= FEW_VALUES < len(values):
        return values
    moved: Array = values + np.diff(distinct).min() * np.random.default_rng(seed).uniform(-0.2, 0.2, len(values))
    return moved


def boundary(problem: Problem, inputs: Sequence[int], fits: Mapping[str, Scorer]) -> tuple[Axes, str]:
    """Plot up to three models over two inputs, or over the only one. Return the axes, and how to read them."""
    X = problem.examples.filled()
    y = problem.examples.y
    points = np.column_stack([spread_out(X[:, at], seed=at) for at in inputs])
    axes = [span(values, 60, 0.05) for values in points.T]
    mesh = np.meshgrid(*axes)
    rows = np.tile(X.mean(axis=0), (mesh[0].size, 1))
    rows[:, inputs] = np.column_stack([values.ravel() for values in mesh])
    scores = {title: fit.scores(rows) for title, fit in fits.items()}
    surfaces = {title: values.reshape(*mesh[0].shape, *values.shape[1:]) for title, values in scores.items()}
    columns = [problem.inputs[at] for at in inputs]
    if len(inputs) == 1:
        last = len(problem.classes) - 1
        curves = {title: (axes[0], values.reshape(len(rows), -1)[:, -1]) for title, values in scores.items()}
        ax = plots.plot_points(points[:, 0], y == last, columns[0], f"P({problem.classes[last]})", curves=curves)
        reading = "A curve is the predicted probability, and the rows lie at 1 and 0 by their class."
    else:
        ax = plots.plot_boundary(points, y, (axes[0], axes[1]), surfaces, columns, problem.classes)
        reading = "A line marks where a model's answer changes, and a model with no line answers one class throughout."
        reading += markup(t" The shading is the answer of the {list(fits)[-1]}.")
    if X.shape[1] > len(inputs):
        reading += " The other inputs are held at their means, so a point may lie on the wrong side and still be right."
    if not np.array_equal(points, X[:, inputs]):
        reading += " Points with equal values are spread out."
    return ax, reading + thinning_note(len(X))
