"""What the saved model learnt: its scales and intervals, what it relies on, and which way."""

from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes

from nnlab import budgets
from nnlab.display import plots
from nnlab.display.equations import MOST_TERMS, network_equations, symbol_key
from nnlab.display.figure import Captioned, figure
from nnlab.display.text import Blocks, Prose, extra_digits, markup, names, number, prose
from nnlab.errors import count
from nnlab.evaluation.explanation import Curve
from nnlab.evaluation.standing import EXACT
from nnlab.evaluation.study import Study
from nnlab.models.examples import Array, Scaler
from nnlab.models.splits import sample_rows
from nnlab.sections import classes, effects, fitted
from nnlab.sections.data import MOST_ROWS, cut_levels, extremes
from nnlab.sections.direction import leader, which_way
from nnlab.sections.terms import METRICS, Quantity, loss_label, loss_unit

MOST_CLASSES = 6
LOCAL_EFFECTS = (
    "A curve adds up how the answers change when each row is moved a little along that feature, so the model is asked "
    "only about rows like those that it saw. The other features stay as they are, unlike in a plot of the data."
)
OWN_ROWS = (
    "A label's point is the mean answer for its own rows. They differ in other ways too, so it need not follow the "
    "table of effects."
)
AMONG_ROWS = (
    "A curve joins a class's mean probabilities in groups of rows with like values, each drawn at its median. "
    "The groups may differ in other ways too."
)


def section(study: Study) -> Blocks:
    problem = study.problem
    if study.saved.is_constant:
        lead = prose(_which(study), "It ignores the features.", _doubt(study))
        return Blocks(lead, effects.section(study))
    return Blocks(
        prose(_which(study), _doubt(study), _penalty(study), _bounds(study), _intervals(study)),
        len(study.reliance.order) > 1 and _importance(study),
        has_curves(study) and _curves(study),
        effects.section(study),
        _equation(study),
        len(problem.labels) > 2 and classes.by_class(study),
        problem.distinct.has_rare_class and study.saved.fit_.probabilistic and classes.cutoffs(study),
    )


def has_curves(study: Study) -> bool:
    """A line needs none, and the key figure already shows a number along its only input."""
    is_network = len(study.saved.fit_.layers) > 1
    return is_network and bool(study.problem.labels or not fitted.is_curve(study.problem))


def _which(study: Study) -> str:
    title = study.names[study.recommended]
    loss = METRICS[study.held_out.metric]
    why = {
        "lowest": f"No model has a better held-out {loss}.",
        "tie": f"No model is better by 1% or more in {loss}, and a tie goes to the simpler one.",
        "faultless": "It makes no mistake on held-out rows, so a less simple model is not worth its lower loss.",
        "signal": "The baseline scored better, but is not saved where a test finds a signal.",
        "unsaveable": "It is the best of the models that can be saved.",
    }[study.why_saved]
    return markup(
        t"The model to save is the {title}, fitted again on all {len(study.problem.distinct.X):,} rows. {why}"
    )


def _doubt(study: Study) -> str:
    if study.signal.found:
        return ""
    if study.standing.link == "none":
        cause = "trends, seasons or chance" if study.problem.time else "chance"
        return f"**The test found no signal, so what follows may come from {cause}.**"
    if study.problem.time:
        return "**The test found nothing beyond trends and seasons, so what follows may describe those.**"
    return "**The scores show a link, but the test for a signal does not confirm it.**"


def _penalty(study: Study) -> str:
    reason = "A penalty on the size of its weights guards against fitting those rows too closely."
    return reason if study.saved.fit_.decay else ""


def _beyond_bounds(study: Study) -> str:
    target = Quantity.of_target(study.problem)
    scales = study.scales
    ends = [("below", -np.inf if scales.log_target else scales.floor), ("above", scales.ceiling)]
    return " or ".join(f"{side} {target.value(bound)}" for side, bound in ends if np.isfinite(bound))


def _bounds(study: Study) -> str:
    bounds = _beyond_bounds(study)
    return bounds and markup(t"No row lies {bounds}, so no prediction does.")


def _intervals(study: Study) -> str:
    """Give the interval of a low and of a high prediction, which also shows how its width changes."""
    rows = study.problem.distinct
    X = rows.X[sample_rows(rows, budgets.CURVE_ROWS, seed=0)]
    if (intervals := study.predictor.interval(X)) is None:
        return ""
    target = Quantity.of_target(study.problem)
    predictions = study.predictor.scores(X)
    shown = np.argsort(predictions)[[len(X) // 10, -1 - len(X) // 10]]
    examples = []
    for prediction, ends in zip(predictions[shown], intervals[shown], strict=True):
        digits = 3 + max(extra_digits(prediction, np.ptp(ends)) - target.shared_digits, 0)
        own, low, high = (target.value(value, digits) for value in (prediction, *ends))
        examples.append(f"from {low} to {high} for a prediction of {own}")
    is_exact = np.ptp(intervals, axis=1).max() <= EXACT * np.ptp(rows.y)
    width = "has next to no width" if is_exact else f"runs {', and '.join(dict.fromkeys(examples))}"
    return markup(t"Each prediction has an interval, made to hold nine in ten of the held-out rows. It {width}.")


def _equation(study: Study) -> Blocks:
    problem = study.problem
    fit = study.saved.fit_
    if max(fit.network.sizes) > MOST_TERMS:
        return Blocks(prose("The saved model's equation is too long to print. The model file lists its weights."))
    digits = 4
    if len(fit.layers) == 1:  # A line can be written in the columns' own units.
        scale_x, scale_y = map(Scaler.identity, fit.network.sizes)
        fit = replace(fit, weights=fit.coefficients.ravel(), scale_x=scale_x, scale_y=scale_y)
        digits += _cancelling_digits(fit.coefficients, study.scales.apply(problem.distinct).filled())
    inputs, outputs = study.scales.names(problem.inputs, fitted.output_names(problem))
    remarks = [symbol_key(fit, inputs, outputs)]
    if len(problem.classes) > 2:
        remarks.append(markup(t"In order, those are {names(problem.classes)}."))
    if labelled := [feature for feature in problem.encoder.features if feature.levels and feature.input_names]:
        remarks.append(markup(t"An input such as {labelled[0].input_names[0]:name} is 1 where that holds, and else 0."))
    if study.scales.log_target:
        factor = number(float(np.exp(study.predictor.shift)))
        remarks.append(f"The prediction is {factor} times its exponential, which makes it a mean.")
        remarks.append("Beyond the ranges of the table, its growth is held back.")
    if bounds := _beyond_bounds(study):
        remarks.append(f"A prediction {bounds} is then moved to that bound.")
    units = {feature.name: feature.unit for feature in problem.encoder.features} | {problem.target: problem.unit}
    if shares := [column for column, unit in units.items() if unit == "%"]:
        remarks.append(markup(t"In the equation, 100% of {names(shares)} counts as 1."))
    return Blocks(prose("The saved model's own equation is:"), Prose(network_equations(fit, digits)), prose(*remarks))


def _cancelling_digits(coefficients: Array, X: Array) -> int:
    """Large terms that nearly cancel, as a year's does with the constant, need more digits to give the right sum."""
    rows = coefficients.reshape(-1, 1 + X.shape[1])
    terms = np.abs(rows) * np.append(1, np.abs(X).max(axis=0))
    return extra_digits(terms.max(), 2 * (X @ rows[:, 1:].T).std(axis=0).max())


def _importance(study: Study) -> Captioned:
    features = study.problem.encoder.names
    reliance = study.reliance
    metric = study.held_out.metric
    top = reliance.order[:MOST_ROWS]
    scale, _ = loss_unit(study, metric)
    point = "No single feature clearly matters most."
    if reliance.direction:
        point = markup(t"It relies {leader(study)}.")
    reading = (
        "A bar shows how much worse the held-out rows are predicted when one feature is shuffled: the mean of "
        f"{count(len(reliance.losses), 'split')}, with its standard error. "
        "Features that stand in for each other share the credit."
    )
    if len(top) < len(reliance.order):
        reading += f" These are the top {len(top)} of {len(reliance.order)}."
    label = "Fall in AUC" if metric == "auc" else f"Rise in {loss_label(study, metric)}"
    means = scale * reliance.losses.mean(axis=0)
    bars = plots.plot_bars([features[at] for at in top], means[top], label, errors=scale * reliance.errors[top])
    return figure(bars, point=point, reading=reading)


def _curves(study: Study) -> Blocks:
    curves = study.reliance.curves
    drawn = {at: curve for at, curve in curves.items() if not curve.is_overblown}
    others = names(study.problem.encoder.names[at] for at in curves if at not in drawn)
    why = "Other columns change with it and cancel part of its effect. Alone, it would leave the target's range."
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
    are_labels = {curve.shape == "labels" for curve in curves.values()}
    reading = [
        False in are_labels and (AMONG_ROWS if len(problem.labels) > 2 else LOCAL_EFFECTS),
        True in are_labels and OWN_ROWS,
        "It describes the model, not cause and effect.",
        *(cut_levels(problem, at) for at in curves),
        len(problem.labels) > MOST_CLASSES and f"Each panel has the {MOST_CLASSES} classes that change most in it.",
        fitted.about_logs(fitted.has_log_axis(panels)),
    ]
    return figure(*panels, point=point, reading=" ".join(text.strip() for text in reading if text))


def _panel(study: Study, position: int, curve: Curve, everything: Array) -> Axes:
    """`everything` holds the answers of all panels, which share their scale."""
    problem = study.problem
    feature = Quantity.of_feature(problem, position)
    target = Quantity.of_target(problem)
    answers = target.factor * curve.answers
    outputs = np.argsort(-np.ptp(answers, axis=0), kind="stable")[:MOST_CLASSES]
    titles = problem.classes if len(outputs) > 1 else problem.classes[-1:] or [study.names[study.recommended]]
    label = f"P({titles[outputs[0]]})" if problem.labels else target.label
    extent = np.array(
        [0, 1] if problem.labels else [target.factor * everything.min(), target.factor * everything.max()]
    )
    if levels := problem.encoder.features[position].levels:
        means = answers[:, outputs[0]]
        drawn = extremes(means)
        ax = plots.plot_levels([levels[curve.at[at]] for at in drawn], list(means[drawn]), feature.name, label)
        ax.update_datalim(np.column_stack([extent, [0, 0]]), updatey=False)
        return plots.on_log_axes(ax, study.scales.log_target, False)
    curves = {titles[at]: answers[:, at] for at in sorted(outputs)}
    ax = plots.plot_curves(
        feature.factor * curve.at, curves, feature.label, "Probability" if len(curves) > 1 else label
    )
    ax.update_datalim(np.column_stack([feature.factor * curve.at[[0, -1]], extent]))
    return plots.on_log_axes(
        ax, study.scales.log_inputs[problem.encoder.slices[position].start], study.scales.log_target
    )
