"""The Data section: what is predicted from what, on which rows."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes

from nnlab.display import plots
from nnlab.display.figure import HALF, WIDE, Captioned, figure, thinning_note, tick_whole_numbers
from nnlab.display.text import Blocks, Html, Safe, bullets, escape, markup, name, names, prose, table
from nnlab.errors import count, listed
from nnlab.evaluation.explanation import closeness
from nnlab.models.examples import Array
from nnlab.models.scales import Scales
from nnlab.preparing.encoding import Feature
from nnlab.preparing.problem import Problem
from nnlab.sections import decisions, fitted
from nnlab.sections.terms import Quantity

MOST_PANELS = 4
MOST_ROWS = 12


def closest_features(problem: Problem, scales: Scales) -> list[int]:
    """Positions of the features, by how much of the target each explains alone."""
    shares = closeness(scales.apply(problem.examples), problem.encoder.slices)
    return [at for at in np.argsort(-shares, kind="stable").tolist() if problem.encoder.features[at].input_names]


def logged_columns(problem: Problem, scales: Scales) -> Safe:
    inputs = [problem.inputs[at] for at in np.flatnonzero(scales.log_inputs)]
    return names([problem.target, *inputs] if scales.log_target else inputs)


def describe(problem: Problem, origin: str, scales: Scales) -> Blocks:
    lead = prose(
        f"The table is {origin}.",
        f"From {count(len(problem.encoder.names), 'feature')}, {names(problem.encoder.names)}, we predict the *target*",
        f"{name(problem.target)} in {count(len(problem.examples.y), 'row')}. {_about_target(problem)}",
    )
    notes = list(map(escape, decisions.notes(problem)))
    if logs := logged_columns(problem, scales):
        advice = escape(decisions.advice(problem, "log", "off"))
        unit = " Predictions come in the table's own unit." if scales.log_target else ""
        notes.append(
            f"The models work on the logarithms of {logs}, in which equal ratios are equal steps.{unit} "
            f"For no logarithms, {advice}."
        )
    order = closest_features(problem, scales)
    return Blocks(lead, bullets(notes), _summary(problem, order), _panels(problem, order, scales))


def _about_target(problem: Problem) -> str:
    y = problem.examples.y
    if not problem.labels:
        least, greatest, mean = map(Quantity.of_target(problem).value, (y.min(), y.max(), y.mean()))
        return markup(t"It runs from {least} to {greatest}, with a mean of {mean}.")
    counts = np.bincount(y.astype(int))
    shares = [f"{name(problem.classes[at])} in {counts[at]:,}" for at in np.argsort(-counts, kind="stable")]
    shares[0] += " rows"
    positive = f" The positive class is {name(problem.classes[1])}." if len(counts) == 2 else ""
    return f"It is {listed(shares)}.{positive}"


def _summary(problem: Problem, order: list[int]) -> Html | None:
    numeric = [at for at in order if not problem.encoder.features[at].levels]
    rows = {}
    for at in sorted(numeric[:MOST_ROWS]):
        x = problem.examples.X[:, problem.encoder.slices[at].start]
        x = x[~np.isnan(x)]
        quantity = Quantity.of_feature(problem, at)
        spread = quantity.value(x.std(ddof=len(x) > 1), 4 - quantity.shared_digits)
        rows[quantity.name] = [quantity.value(x.mean()), spread, quantity.value(x.min()), quantity.value(x.max())]
    if not rows:
        return None
    which = f"The {len(rows)} of {len(numeric)} numeric features that explain most by a straight line"
    columns = dict(zip(["Mean", "SD", "Least", "Greatest"], zip(*rows.values(), strict=True), strict=True))
    caption = f"{which if len(rows) < len(numeric) else 'The numeric features'}. SD is the standard deviation."
    return table({"Feature": rows} | columns, caption)


def _panels(problem: Problem, order: list[int], scales: Scales) -> Captioned:
    features = problem.encoder.features
    shown = order[:MOST_PANELS]
    panels = [_panel(problem, at, scales, WIDE if len(shown) == 1 else HALF) for at in shown]
    alone = ", one at a time" if len(shown) > 1 else ""
    point = markup(t"How {problem.target:name} varies with {names(features[at].name for at in shown)}") + f"{alone}."
    reading = list(_how_to_read(problem, [features[at] for at in shown]))
    if len(shown) < len(order):
        reading.append(
            f"Of the {len(order)} features, these {len(shown)} explain most by a straight line or by labels."
        )
    reading += filter(None, (cut_levels(problem, at) for at in shown))
    return figure(*panels, point=point, reading=" ".join(reading) + fitted.about_logs(fitted.has_log_axis(panels)))


def _how_to_read(problem: Problem, shown: list[Feature]) -> Iterator[str]:
    if not problem.labels:
        yield f"Each point is a row.{thinning_note(len(problem.examples.y))}"
        yield f"On an axis with at most {fitted.FEW_VALUES} values, the points may be spread out a little."
    if problem.labels and not all(feature.levels for feature in shown):
        yield "In a histogram each outline is one class, and its outermost bars take in the extreme values."
    if len(problem.labels) > 2 and any(feature.levels for feature in shown):
        yield "A bar chart shows the one class that differs most between the labels."
    if any(feature.name in problem.decided.filled for feature in shown):
        yield "A panel leaves out the rows in which its number is blank."


def cut_levels(problem: Problem, position: int) -> str:
    feature = problem.encoder.features[position]
    if len(feature.levels or []) <= plots.MOST_LEVELS:
        return ""
    return f"Of the {len(feature.levels or []):,} values of {name(feature.name)}, the lowest and highest six are drawn."


def extremes(means: Array) -> Array:
    """Choose the levels to draw: all of a few, or else those at both ends."""
    if len(means) <= plots.MOST_LEVELS:
        return np.arange(len(means))
    return np.delete(np.argsort(-means, kind="stable"), slice(plots.MOST_LEVELS // 2, -plots.MOST_LEVELS // 2))


def _panel(problem: Problem, position: int, scales: Scales, width: float) -> Axes:
    if problem.encoder.features[position].levels:
        return _panel_of_labels(problem, position, scales)
    column = problem.encoder.slices[position].start
    feature = Quantity.of_feature(problem, position)
    target = Quantity.of_target(problem)
    x = feature.factor * problem.examples.X[:, column]
    if problem.labels:
        return plots.plot_classes(x, problem.examples.y, feature.label, problem.classes, scales.log_inputs[column])
    y = target.factor * problem.examples.y
    ax = plots.plot_points(
        _apart(x, scales.log_inputs[column], 0),
        _apart(y, scales.log_target, 1),
        feature.label,
        target.label,
        width=width,
    )
    tick_whole_numbers(ax.xaxis, x)
    tick_whole_numbers(ax.yaxis, y)
    return plots.on_log_axes(ax, scales.log_inputs[column], scales.log_target)


def _apart(values: Array, in_logs: bool, seed: int) -> Array:
    return np.exp(fitted.spread_out(np.log(values), seed)) if in_logs else fitted.spread_out(values, seed)


def _panel_of_labels(problem: Problem, position: int, scales: Scales) -> Axes:
    feature = problem.encoder.features[position]
    assert feature.levels
    target = Quantity.of_target(problem)
    y = problem.examples.y
    codes = (problem.examples.X[:, problem.encoder.slices[position]] @ np.arange(1, len(feature.levels))).astype(int)
    rows = np.bincount(codes, minlength=len(feature.levels)).clip(1)
    if not problem.labels:
        drawn = extremes(np.bincount(codes, y, len(rows)) / rows)
        by_level = [target.factor * y[codes == code] for code in drawn]
        ax = plots.plot_levels([feature.levels[at] for at in drawn], by_level, feature.name, target.label)
        return plots.on_log_axes(ax, scales.log_target, False)
    shares = np.array([np.bincount(codes, own, len(rows)) / rows for own in problem.examples.Y.T])
    # Of several classes, the one that differs most between the labels.
    output = int(np.argmax(np.square(shares - problem.examples.Y.mean(axis=0)[:, None]) @ rows))
    label = problem.classes[output if len(shares) > 1 else 1]
    drawn = extremes(shares[output])
    return plots.plot_bars(
        [feature.levels[at] for at in drawn],
        100 * shares[output, drawn],
        f"% with {problem.target} = {label}, by {feature.name}",
    )
