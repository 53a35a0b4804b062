"""The figure of how a network's answers go with the features that it relies on most."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes

from nnlab.display import plots
from nnlab.display.figure import Captioned, figure, tick_whole_numbers
from nnlab.display.text import Blocks, markup, names, prose
from nnlab.evaluation.explanation import Curve
from nnlab.evaluation.study import Study
from nnlab.models.examples import Array
from nnlab.sections import fitted
from nnlab.sections.data import cut_levels, extremes
from nnlab.sections.direction import which_way
from nnlab.sections.terms import Quantity

MOST_CLASSES = 6
LOCAL_EFFECTS = (
    "A curve adds up how the answers change as each row is moved between neighbouring values of that feature. "
    "The other features stay as they are, unlike in a plot of the data, so read a curve's shape and not its height."
)
OWN_ROWS = (
    "A label's point is the mean answer for its own rows. They differ in other ways too, so a gap between two points "
    "need not be the labels' own effect."
)
AMONG_ROWS = (
    "A curve joins a class's mean probabilities in groups of rows with like values, each drawn at its median. "
    "The groups may differ in other ways too."
)


def are_shown(study: Study) -> bool:
    """A line needs none, and the key figure already shows a number along its only input."""
    is_network = len(study.saved.fit_.layers) > 1
    return is_network and bool(study.problem.labels or not fitted.is_curve(study.problem))


def drawable(study: Study) -> dict[int, Curve]:
    return {at: curve for at, curve in study.reliance.curves.items() if not curve.is_overblown}


def section(study: Study) -> Blocks:
    drawn = drawable(study)
    others = names(study.problem.encoder.names[at] for at in study.reliance.curves if at not in drawn)
    why = "Such a curve would leave the target's range, since in real rows other columns cancel part of it."
    return Blocks(drawn and _figure_of(study, drawn), others and prose(f"No curve is drawn for {others}.", why))


def _figure_of(study: Study, curves: dict[int, Curve]) -> Captioned:
    problem = study.problem
    reliance = study.reliance
    leading = problem.encoder.names[reliance.order[0]]
    point = markup(t"How the answers go with {names(problem.encoder.names[at] for at in curves)}.")
    if reliance.order[0] in curves and (direction := reliance.direction):
        point = markup(t"Along {leading:name}: {which_way(study, replace(direction, effect=None))}.")
    everything = np.concatenate([curve.answers for curve in curves.values()])
    panels = [_panel(study, at, curve, everything) for at, curve in curves.items()]
    reading = [
        *_how_to_read(len(problem.labels), [curve.shape == "labels" for curve in curves.values()]),
        *(cut_levels(problem, at) for at in curves),
        fitted.about_logs(fitted.has_log_axis(panels)),
    ]
    return figure(*panels, point=point, reading=" ".join(text.strip() for text in reading if text))


def _how_to_read(classes: int, are_labels: list[bool]) -> Iterator[str]:
    if not all(are_labels):
        yield AMONG_ROWS if classes > 2 else LOCAL_EFFECTS
        if classes > MOST_CLASSES:
            yield f"A panel of curves has the {MOST_CLASSES} classes that change most in it."
    if any(are_labels):
        yield OWN_ROWS
        if classes > 2:
            yield "A panel of labels shows one class, which its axis names."
    yield "This describes the model, not cause and effect."


def _outputs(study: Study, position: int, answers: Array) -> Array:
    """Choose the outputs that change most. Those that the caption names come first."""
    changes = np.ptp(answers, axis=0)
    direction = study.reliance.direction
    if position == study.reliance.order[0] and direction and direction.ends and len(changes) > 1:
        named = direction.ends if direction.shape == "classes" else direction.ends[1:]
        changes[list(map(study.problem.classes.index, named))] = np.inf
    return np.argsort(-changes, kind="stable")[:MOST_CLASSES]


def _panel(study: Study, position: int, curve: Curve, everything: Array) -> Axes:
    """`everything` holds the answers of all panels, which share their scale."""
    problem = study.problem
    feature = Quantity.of_feature(problem, position)
    target = Quantity.of_target(problem)
    answers = target.factor * curve.answers
    outputs = _outputs(study, position, answers)
    titles = problem.classes if len(outputs) > 1 else problem.classes[-1:] or [study.names[study.recommended]]
    label = f"P({titles[outputs[0]]})" if problem.labels else target.label
    extent = np.array(
        [0, 1] if problem.labels else [target.factor * everything.min(), target.factor * everything.max()]
    )
    if levels := problem.encoder.features[position].levels:
        means = answers[:, outputs[0]]
        label = label if problem.labels else f"predicted {label}"
        drawn = extremes(means)
        ax = plots.plot_levels([levels[curve.at[at]] for at in drawn], list(means[drawn]), feature.name, label)
        ax.update_datalim(np.column_stack([extent, [0, 0]]), updatey=False)
        return plots.on_log_axes(ax, study.scales.log_target, False)
    curves = {titles[at]: answers[:, at] for at in sorted(outputs)}
    ax = plots.plot_curves(
        feature.factor * curve.at, curves, feature.label, "Probability" if len(curves) > 1 else label
    )
    tick_whole_numbers(ax.xaxis, feature.factor * curve.at)
    ax.update_datalim(np.column_stack([feature.factor * curve.at[[0, -1]], extent]))
    return plots.on_log_axes(
        ax, study.scales.log_inputs[problem.encoder.slices[position].start], study.scales.log_target
    )
