"""The sex lab: watching gradient descent, and one row worked by hand."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from nnlab.display import plots
from nnlab.display.diagram import plot_network
from nnlab.display.equations import aligned, tex, weighted_sum
from nnlab.display.figure import Captioned, figure, thinning_note
from nnlab.display.text import Blocks, Prose, count, listed, name, names, number, prose, table
from nnlab.estimators.classroom import LabNetwork, averaged, start_weights
from nnlab.evaluation.study import Study
from nnlab.lab import classes
from nnlab.lab.sections import DIAGRAM_KEY, MOST_ROWS, Reliance
from nnlab.models.examples import Array, Examples, Sample
from nnlab.models.fit import Fit
from nnlab.models.network import Network, olden_products
from nnlab.models.stack import Stack
from nnlab.models.training import build_stack
from nnlab.tables.problem import Problem

LISTED_EVERY = 500
CHECKED_WEIGHTS, CHECKED_ROWS = 100, 500
MOST_OF_A_CLASS = 5000


@dataclass(frozen=True, eq=False)
class Descent:
    fit: Fit
    losses: Array  # Each epoch's, before its update.
    snapshots: dict[int, Fit]  # By the number of updates.

    @property
    def listed_losses(self) -> dict[int, float]:
        epochs = len(self.losses)
        return {epoch: self.losses[epoch - 1] for epoch in [*range(LISTED_EVERY, epochs, LISTED_EVERY), epochs]}


def descend(network: LabNetwork, sample: Sample) -> Descent:
    """Train the lab's network, noting every loss and the weights at three moments."""
    moments = {max(network.epochs // 50, 1), max(network.epochs // 10, 1), network.epochs}
    losses, weights = [], {}

    def watch(updates: int, stack: Stack) -> None:
        losses.append(stack.loss()[0])
        if updates in moments:
            weights[updates] = stack.weights[0].copy()

    (fit,) = network.descend([sample], watch=watch)
    return Descent(fit, np.array(losses[:-1]), {epoch: replace(fit, weights=w) for epoch, w in weights.items()})


@dataclass(frozen=True)
class Thinned:
    """The lab's network for the checks. A rare class widens their sample, and each row costs thousands of epochs."""

    network: LabNetwork

    def fit_each(self, examples: Examples, trainings: Sequence[Array]) -> list[Fit]:
        rng = np.random.default_rng(0)
        return self.network.descend([examples.thinned(rows, MOST_OF_A_CLASS, rng) for rows in trainings], np.float32)


def thinning(study: Study) -> Blocks:
    commoner = max(np.bincount(study.examples.y[split.train].astype(int)).max() for split in study.splits)
    note = (
        f"To save time, `lab_mlp` trains on a random {MOST_OF_A_CLASS:,} rows of the commoner class in each split, "
        "weighted to stand for all of them."
    )
    return Blocks(commoner > MOST_OF_A_CLASS and prose(note))


def worked_row(problem: Problem, lab: LabNetwork, sample: Sample) -> Blocks:
    """Carry the first training row through the first epoch. Every number is read from the stack that trains."""
    network = lab.network(len(problem.inputs))
    row = np.arange(len(sample.X))[sample.rows][:1]
    stack = build_stack(network, start_weights(network, lab.seed)[None], [replace(sample, rows=row)])
    stack.backpropagate()
    (hidden, output), (hidden_gradient, output_gradient) = (
        network.layers(v[0]) for v in (stack.weights, stack.gradient)
    )
    x, a, p, y = stack.X[0, :, 0], stack.values[0][0, :, 0], stack.output.item(), stack.Y.item()
    deltas, delta = stack.deltas[0][0, :, 0], stack.deltas[1].item()
    sums = hidden @ x

    def bracketed(*values: float) -> list[str]:
        return [f"({tex(value, 3)})" for value in values]

    raw = listed(
        (f"{name(column)} = {value:g}" for column, value in zip(problem.inputs, sample.X[row[0]], strict=True)),
        7,
    )
    forward = [
        rf"z^{{(1)}}_1 &= {weighted_sum(hidden[0], bracketed(*x[1:]), 3, per_line=2)} \\ &= {tex(sums[0], 3)}",
        rf"a_1 &= \sigma({tex(sums[0], 3)}) = {tex(a[0], 3)}",
        rf"p &= \sigma({weighted_sum(output[0], bracketed(*a), 3, per_line=2)}) \\ &= {tex(p, 3)}",
        rf"\ell &= -\ln {tex(p if y else 1 - p, 3)} = {tex(stack.loss()[0], 3)}",
    ]
    backward = [
        rf"\delta^{{(2)}} &= {tex(p, 3)} - {y:.0f} = {tex(delta, 3)}",
        rf"\delta^{{(1)}}_1 &= {''.join(bracketed(output[0, 1], delta))} \\ &\qquad \cdot {tex(a[0], 3)}\,(1 - "
        rf"{tex(a[0], 3)})"
        rf" \\ &= {tex(deltas[0], 3)}",
        rf"\partial \ell / \partial W^{{(2)}}_1 &= {''.join(bracketed(delta, a[0]))} \\ &= "
        rf"{tex(output_gradient[0, 1], 3)}",
        rf"\partial \ell / \partial W^{{(1)}}_{{11}} &= {''.join(bracketed(deltas[0], x[1]))} \\ &= "
        rf"{tex(hidden_gradient[0, 1], 3)}",
    ]
    columns = {"Sum z": sums, "Value a": a, "Weight out": output[0, 1:], "Delta": deltas}
    units = min(len(a), MOST_ROWS)
    return Blocks(
        prose(
            f"The first training row has {raw}. Its class is {name(problem.classes[int(y)])}, so $y = {y:.0f}$.",
            f"Standardised, its inputs are {listed(map(number, x[1:]), 7)}.",
            r"With the start weights, the first hidden unit, the output and the row's loss $\ell$ are:",
        ),
        Prose(aligned(forward)),
        prose("Then the error flows back to one weight of each layer. A bias's gradient is its unit's delta."),
        Prose(aligned(backward)),
        table(
            {"Hidden unit": range(1, units + 1)}
            | {key: map(number, values[:units]) for key, values in columns.items()},
            f"The same row at {'every' if units == len(a) else f'each of the first {units}'} hidden "
            f"unit{'s' * (units < len(a))}.",
        ),
    )


def gradient_gap(network: Network, weights: Array, sample: Sample, step: float = 1e-5) -> float:
    """Return how far backpropagation is from central differences, relative to the largest derivative."""
    part = averaged(sample.at_most(CHECKED_ROWS, np.random.default_rng(0)))
    checked = np.unique(np.linspace(0, len(weights) - 1, CHECKED_WEIGHTS).astype(int))
    stack = build_stack(network, weights[None], [part])
    gradient = stack.backpropagate()[0, checked]

    def loss(position: int, shift: float) -> float:
        stack.weights[0] = weights
        stack.weights[0, position] += shift
        stack.forward()
        return float(stack.loss()[0])

    slopes = np.array([(loss(at, step) - loss(at, -step)) / (2 * step) for at in checked])
    return float(np.abs(slopes - gradient).max() / max(np.abs(gradient).max(), 1e-3))


def gradient_check(lab: LabNetwork, sample: Sample) -> Prose:
    network = lab.network(sample.X.shape[1])
    gap = gradient_gap(network, start_weights(network, lab.seed), sample)
    weights = (
        f"all {network.n_weights}"
        if network.n_weights <= CHECKED_WEIGHTS
        else f"{CHECKED_WEIGHTS} of the {network.n_weights:,}"
    )
    rows = f" and {CHECKED_ROWS} training rows" * (len(sample) > CHECKED_ROWS)
    outcome = "the two agree" if gap < 1e-6 else "**the two disagree, so the gradient is wrong**"
    return prose(
        f"At the start, over {weights} weights{rows}, {outcome}: they differ by at most ${tex(gap, 1)}$ of "
        "the largest derivative."
    )


def losses(descent: Descent, positive_share: float) -> Blocks:
    values, entries = descent.losses, list(descent.listed_losses.items())
    entries = entries[(len(entries) - 1) % (1 + len(entries) // 21) :: 1 + len(entries) // 21]
    share = np.clip(positive_share, 1e-8, 1 - 1e-8)
    blind = -(share * np.log(share) + (1 - share) * np.log(1 - share))
    point = f"The loss goes from {number(values[0])} to {number(values[-1])} in {count(len(values), 'epoch')}."
    reading = "The dotted line is the loss of a model that knows only the share of each class."
    if np.any(np.diff(values) > 1e-9):
        reading += " The loss rises in some epochs, which is the mark of too large a learning rate."
    elif values[-1] < 0.99 * values[-1 - len(values) // 10]:
        reading += " It is still falling at the end, so more epochs would lower it further."
    curve = plots.plot_progress(
        {"training rows": values}, "Epoch", "Mean cross-entropy", reference=("class shares alone", blind)
    )
    listing = table({"Epoch": [epoch for epoch, _ in entries], "Loss": [f"{loss:.5f}" for _, loss in entries]})
    return Blocks(figure(curve, point=point, reading=reading), listing)


def diagram(problem: Problem, fit: Fit) -> Blocks:
    products = olden_products(fit.layers)[0]
    top = np.argsort(-np.abs(products), kind="stable")[:MOST_ROWS]
    towards = problem.classes[int(products[top[0]] > 0)]
    network = figure(
        plot_network(fit.layers, problem.inputs, [f"P({problem.classes[1]})"], width=3.6),
        point=f"The lab's trained network has {count(fit.network.n_weights, 'weight')}, its biases included.",
        reading=DIAGRAM_KEY,
    )
    paths = figure(
        plots.plot_bars([problem.inputs[at] for at in top], products[top], "Sum of weight products"),
        point=f"Its strongest paths start at {name(problem.inputs[top[0]])}: larger values point to {name(towards)}.",
        reading="The bars are Olden's products: the weights along each path from an input to the output are "
        "multiplied, and the paths are added up.",
    )
    return Blocks(network, paths)


def boundaries(problem: Problem, descent: Descent, study: Study, reliance: Reliance) -> Captioned:
    inputs = reliance.telling_inputs()
    moving = {f"epoch {epoch:,}": fit for epoch, fit in sorted(descent.snapshots.items())}
    what = "a line marks where the probability is one half, and a model with no line answers one class throughout"
    what = what if len(inputs) == 2 else "a curve is the predicted probability"
    rest = (
        " The other inputs are held at their means, so a point may lie on the wrong side and still be "
        "classed correctly."
    )
    X = problem.examples.X
    spread = " Points with equal values are spread out." * any(classes.has_few_values(X[:, at]) for at in inputs)
    points = spread + thinning_note(len(X)) if len(inputs) == 2 else ""
    return figure(
        classes.boundary(problem, inputs, moving),
        classes.boundary(problem, inputs, {"ridge": study.fits["ridge"][0], "mlp": study.fits["mlp"][0]}),
        point=f"How the networks divide the classes by {names(problem.inputs[at] for at in inputs)}.",
        reading="The first panel follows the lab's network through training; the second shows the linear model and "
        f"the well-trained network. In each, {what}.{rest * (len(problem.inputs) > len(inputs))}{points}",
    )
