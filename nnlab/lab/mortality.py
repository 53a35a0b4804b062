"""The mortality lab: its fits in R's manner, and how they are shown."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from nnlab import r
from nnlab.display import plots
from nnlab.display.diagram import plot_network
from nnlab.display.equations import MOST_TERMS, network_equations, symbol_key
from nnlab.display.figure import HALF, WIDE, Captioned, figure, thinning_note
from nnlab.display.text import Blocks, Prose, count, name, number, percent, prose, source, table
from nnlab.evaluation.explanation import unit_contributions
from nnlab.evaluation.study import Study
from nnlab.lab.sections import DIAGRAM_KEY, span
from nnlab.models.examples import Sample
from nnlab.models.fit import Fit
from nnlab.models.optimisers import GlobalRprop, RpropMinus, RpropPlus
from nnlab.tables.problem import Problem

# Beyond this many rows × (inputs + 20), the step limit falls in proportion.
FULL_STEPS_UP_TO = 25_000
MOST_UNITS = 6


@dataclass(frozen=True, eq=False)
class LabFit:
    """`fit` takes raw rows; `half_sse` is in the target's own unit."""

    fit: Fit
    half_sse: float
    gradient: float

    @classmethod
    def of(cls, net: r.Neuralnet, sample: Sample) -> "LabFit":
        fit = replace(net.fit_, scale_x=sample.scale_x, scale_y=sample.scale_y)
        return cls(fit, net.error_ * float(sample.scale_y.spread[0]) ** 2, net.reached_threshold_)

    @property
    def hidden(self) -> int:
        return self.fit.network.sizes[1]

    def results(self) -> dict[str, Any]:
        fit = self.fit
        return {
            "hidden": self.hidden,
            "half_sse": self.half_sse,
            "steps": fit.steps,
            "converged": fit.converged,
            "weights": fit.weights,
        }


def r_table(sample: Sample) -> Any:
    """Return the scaled rows under plain names, so that no name of the user's has to pass through a formula."""
    return pd.DataFrame(sample.inputs()[1:].T).add_prefix("x").assign(y=sample.targets()[0])


def step_limit(problem: Problem, stepmax: int) -> int:
    rows, inputs = problem.examples.X.shape
    return min(stepmax, max(1000, stepmax * FULL_STEPS_UP_TO // (rows * (inputs + 20))))


def about_method(activation: str, scale_target: bool) -> Prose:
    function = r"\tanh z" if activation == "tanh" else r"\sigma(z) = 1 / (1 + e^{-z})"
    target = (
        "is standardised too, but errors are reported in its own unit" if scale_target else "is left in its own unit"
    )
    return prose(f"In this run $f(z) = {function}$. The target $y$ {target}.")


def about_algorithm(algorithm: str) -> Blocks:
    reset = "one step size is reset in each update, that of the weight with the smallest {}, to keep the move downhill"
    variants: dict[str, tuple[str, list[Any]]] = {
        "rprop+": (
            "after a flip the last move is undone, and the smaller step is first used in the next update",
            [RpropPlus.update],
        ),
        "rprop-": ("the rule is used just as it stands", [RpropMinus.update]),
        "sag": (reset.format("gradient"), [RpropMinus.update, GlobalRprop.correct]),
        "slr": (reset.format("step size"), [RpropMinus.update, GlobalRprop.correct]),
    }
    variant, methods = variants[algorithm]
    return Blocks(
        prose(f"This run uses the variant `{algorithm}`, in which {variant}."),
        source(RpropMinus.adapt, *methods),
    )


def nodes(size: int) -> str:
    return count(size, "node")


def fitted_curve(problem: Problem, fits: dict[str, Fit], width: float = HALF) -> Axes:
    """Plot the fit over its one input; with several inputs, observed against fitted values."""
    X, y = problem.examples.X, problem.examples.y
    if X.shape[1] > 1:
        fitted = next(iter(fits.values())).scores(X)
        return plots.plot_points(
            fitted, y, f"Fitted {problem.target}", f"Observed {problem.target}", slope=1, width=width
        )
    grid = np.linspace(X.min(), X.max(), 240)
    curves = {title: (grid, fit.scores(grid[:, None])) for title, fit in fits.items()}
    return plots.plot_points(X[:, 0], y, problem.inputs[0], problem.target, curves=curves, width=width)


def show_fit(problem: Problem, lab_fit: LabFit, threshold: float, *, first: bool) -> Blocks:
    fit = lab_fit.fit
    outcome = f"an error of {number(lab_fit.half_sse, 7)} after {count(fit.steps, 'step')}"
    second = (
        "The second panel shows the fitted curve."
        if len(problem.inputs) == 1
        else "In the second panel a perfect fit lies on the diagonal."
    )
    picture = figure(
        plot_network(fit.layers, ["x"] if len(problem.inputs) == 1 else problem.inputs, ["o"], width=2.5),
        fitted_curve(problem, {"the fitted curve": fit}),
        point=f"With {nodes(lab_fit.hidden)}, the fit "
        f"{'reaches' if fit.converged else 'has not converged, at'} {outcome}.",
        reading=f"{DIAGRAM_KEY} {second}{thinning_note(len(problem.examples.X))}" if first else "",
    )
    unfinished = not fit.converged and prose(
        f"This fit is **not converged**: its largest partial derivative is {number(lab_fit.gradient)}, above "
        "the threshold of",
        f"{threshold:g}. It keeps the weights that it reached. Raise `stepmax` or `threshold`.",
    )
    cut = max(fit.network.sizes) > MOST_TERMS and "The results file lists all the weights."
    key = first and prose(symbol_key(fit, problem.inputs, [problem.target]), cut or None)
    return Blocks(Prose(f"### {nodes(lab_fit.hidden)}"), picture, unfinished, Prose(network_equations(fit)), key)


def show_fits(problem: Problem, fits: Sequence[LabFit], threshold: float) -> Blocks:
    return Blocks(*(show_fit(problem, fit, threshold, first=fit is fits[0]) for fit in fits))


def baseline_error(problem: Problem) -> float:
    """Return half the sum of squares of always answering the mean."""
    y = problem.examples.y
    return float(0.5 * np.square(y - y.mean()).sum())


def fits_table(problem: Problem, fits: Sequence[LabFit]) -> Blocks:
    y = problem.examples.y
    columns: dict[str, Iterable[Any]] = {
        "Nodes": [fit.hidden for fit in fits],
        "Error": [number(fit.half_sse, 7) for fit in fits],
        "RMSE": [number(np.sqrt(2 * fit.half_sse / len(y))) for fit in fits],
        "Steps": [fit.fit.steps for fit in fits],
        "Converged": ["yes" if fit.fit.converged else "no" for fit in fits],
    }
    best = min(fits, key=lambda fit: fit.half_sse)
    return Blocks(
        table(columns, "The lab's fits, on their own training rows. The error is half the sum of squares."),
        prose(
            f"The fit with {nodes(best.hidden)} has the lowest error." if len(fits) > 1 else None,
            f"For scale, always answering the mean has an error of {number(baseline_error(problem), 4)}.",
        ),
    )


def chosen_curve(problem: Problem, study: Study, fit: Fit) -> Captioned:
    size = nodes(fit.network.sizes[1])
    one_input = len(problem.inputs) == 1
    explained = 1 - np.var(problem.examples.y - fit.scores(problem.examples.X)) / np.var(problem.examples.y)
    fits = {"mlp": fit, "ridge": study.fits["ridge"][0]}
    return figure(
        fitted_curve(problem, fits, WIDE),
        point=f"The chosen network, with {size}, accounts for {percent(explained)} of the variance in "
        f"{name(problem.target)}.",
        reading=(
            "It is refitted on all rows, with weight decay." + " A perfect fit lies on the diagonal." * (not one_input)
        )
        + thinning_note(len(problem.examples.X)),
        key=True,
    )


def units(problem: Problem, fit: Fit, position: int) -> Captioned:
    """Show the curve along one input as the sum of its hidden units."""
    X = problem.examples.X
    grid = span(X[:, position], 200)
    rows = np.tile(X.mean(axis=0), (len(grid), 1))
    rows[:, position] = grid
    parts = unit_contributions(fit, rows)
    parts -= parts.mean(axis=1, keepdims=True)
    swings = np.ptp(parts, axis=1)
    order = np.argsort(-swings, kind="stable")
    shares = swings / (swings.sum() or 1)
    curves = {f"unit {unit + 1} ({shares[unit]:.0%})": parts[unit] for unit in np.sort(order[:MOST_UNITS])}
    if len(order) > MOST_UNITS:
        curves["the others"] = parts[order[MOST_UNITS:]].sum(axis=0)
    curves["their sum"] = parts.sum(axis=0)
    return figure(
        plots.plot_curves(grid, curves, problem.inputs[position], f"Contribution to {problem.target}", total=True),
        point=f"Unit {order[0] + 1} has the largest share of the curve, {shares[order[0]]:.0%}."
        if len(order) > 1
        else "One unit makes the whole curve.",
        reading="Each line is one hidden unit times its output weight, less its mean; the black line, their "
        "sum, is the "
        "fitted curve less its mean. A unit's share is how far it swings, as a part of all the swings."
        + " The other inputs are held at their means."
        * (X.shape[1] > 1),
    )


def residuals(problem: Problem, study: Study, position: int) -> Captioned:
    y, predicted = study.pooled("mlp")
    rows = np.concatenate([split.test for split in study.splits])
    x, missed = study.examples.X[rows, position], y - predicted
    worst = np.abs(missed).argmax()
    return figure(
        plots.plot_points(x, missed, problem.inputs[position], "Observed − predicted", slope=0),
        plots.plot_points(predicted, missed, f"Predicted {problem.target}", "Observed − predicted", slope=0),
        point=f"Half of the held-out rows are predicted to within {number(np.median(np.abs(missed)), 2)}; the "
        "largest miss is "
        f"{number(abs(missed[worst]), 2)}, at {name(problem.inputs[position])} = {x[worst]:g}.",
        reading="Each row is predicted by a network that did not train on it. A pattern around the grey line is "
        f"something that the network has missed.{thinning_note(len(y))}",
    )
