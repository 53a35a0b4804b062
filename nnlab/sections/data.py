"""The Data section: what is predicted from what, on which rows."""

import numpy as np
from matplotlib.axes import Axes

from nnlab.display import plots
from nnlab.display.figure import HALF, WIDE, Captioned, figure, thinning_note
from nnlab.display.text import Blocks, Html, bullets, escape, measured, name, names, numbers, prose, table
from nnlab.errors import count, listed
from nnlab.models.examples import Array
from nnlab.preparing.problem import Problem
from nnlab.sections import decisions

MOST_PANELS, MOST_ROWS = 4, 12


def strongest_features(problem: Problem) -> list[int]:
    """Positions of the features, from the most to the least correlated with the target."""
    owners = [at for at, feature in enumerate(problem.encoder.features) for _ in feature.input_names]
    return list(dict.fromkeys(owners[at] for at in problem.strongest_inputs))


def describe(problem: Problem, origin: str) -> Blocks:
    y = problem.examples.y
    features = problem.encoder.features
    if problem.labels:
        counts = np.bincount(y.astype(int))
        shares = [f"{name(problem.classes[at])} in {counts[at]:,}" for at in np.argsort(-counts, kind="stable")]
        about = f"It is {listed(shares)}."
        if len(counts) == 2:
            about += f" The positive class is {name(problem.classes[1])}."
    else:
        about = f"It runs from {measured(y.min())} to {measured(y.max())}, with a mean of {measured(y.mean())}."
    lead = prose(
        f"The table is {origin}.",
        f"From {count(len(features), 'feature')}, {names(problem.encoder.names)}, we predict the *target*",
        f"{name(problem.target)} in {count(len(y), 'row')}. {about}",
    )

    notes = bullets(map(escape, decisions.notes(problem)))
    return Blocks(lead, notes, _summary(problem), _panels(problem))


def _summary(problem: Problem) -> Html | None:
    X = problem.examples.X
    features = problem.encoder.features
    order = strongest_features(problem)
    numeric = [at for at in order if not features[at].levels]
    columns = {features[at].name: X[:, problem.encoder.slices[at].start] for at in sorted(numeric[:MOST_ROWS])}
    # Each feature has its own unit, so it is a row that shares one format.
    statistics = [numbers([np.nanmean(x), np.nanstd(x, ddof=1), np.nanmin(x), np.nanmax(x)]) for x in columns.values()]
    which = f"The {len(columns)} of {len(numeric)} numeric features that go most closely with the target"
    if not columns:
        return None
    return table(
        {"Feature": columns}
        | dict(zip(["Mean", "SD", "Least", "Greatest"], zip(*statistics, strict=True), strict=True)),
        f"{which if len(columns) < len(numeric) else 'The numeric features'}. SD is the standard deviation.",
    )


def _panels(problem: Problem) -> Captioned:
    y = problem.examples.y
    features = problem.encoder.features
    order = strongest_features(problem)
    shown = order[:MOST_PANELS]
    panels = [_panel(problem, at, WIDE if len(shown) == 1 else HALF) for at in shown]
    closest = name(features[order[0]].name)
    point = f"How {name(problem.target)} varies with {closest}."
    if len(order) > 1:
        point = f"Taken one at a time, {closest} goes most closely with {name(problem.target)}."
    reading = [] if problem.labels else [f"Each point is a row.{thinning_note(len(y))}"]
    if problem.labels and not all(features[at].levels for at in shown):
        reading.append("Each outline is one class. Its outermost bars take in the most extreme values.")
    if len(shown) < len(order):
        reading.append(f"These are the top {len(shown)} of {len(order)} features.")
    reading += filter(None, (cut_levels(problem, at) for at in shown))
    return figure(*panels, point=point, reading=" ".join(reading))


def cut_levels(problem: Problem, position: int) -> str:
    feature = problem.encoder.features[position]
    if len(feature.levels or []) <= plots.MOST_LEVELS:
        return ""
    return f"Of the {len(feature.levels or [])} values of {name(feature.name)}, the lowest and highest six are drawn."


def extremes(means: Array) -> Array:
    """Choose the levels to draw: all of a few, or else those at both ends."""
    if len(means) <= plots.MOST_LEVELS:
        return np.arange(len(means))
    return np.delete(np.argsort(-means, kind="stable"), slice(plots.MOST_LEVELS // 2, -plots.MOST_LEVELS // 2))


def _panel(problem: Problem, position: int, width: float) -> Axes:
    feature, y = problem.encoder.features[position], problem.examples.y
    inputs = problem.examples.X[:, problem.encoder.slices[position]]
    if not feature.levels:
        if problem.labels:
            return plots.plot_classes(inputs[:, 0], y, feature.name, problem.classes)
        return plots.plot_points(inputs[:, 0], y, feature.name, problem.target, width=width)
    codes = inputs @ np.arange(1, len(feature.levels))
    values = y == len(problem.classes) - 1 if problem.labels else y
    by_level = [values[codes == code] for code in range(len(feature.levels))]
    means = np.array([own.mean() if len(own) else 0 for own in by_level])
    drawn = extremes(means)
    levels = [feature.levels[at] for at in drawn]
    if problem.labels:
        return plots.plot_bars(levels, 100 * means[drawn], f"% {problem.classes[-1]}, by {feature.name}")
    return plots.plot_levels(levels, [by_level[at] for at in drawn], feature.name, problem.target)
