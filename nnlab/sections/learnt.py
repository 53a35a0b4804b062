"""What the saved model learnt: its scales and intervals, what it relies on, and which way."""

from dataclasses import replace

import numpy as np

from nnlab import budgets
from nnlab.display import plots
from nnlab.display.equations import MOST_TERMS, network_equations, symbol_key
from nnlab.display.figure import Captioned, figure
from nnlab.display.text import Blocks, Prose, extra_digits, markup, names, number, prose
from nnlab.errors import count
from nnlab.evaluation.standing import EXACT
from nnlab.evaluation.study import Study
from nnlab.models.examples import Array, Scaler
from nnlab.models.splits import sample_rows
from nnlab.sections import classes, curves, effects, fitted
from nnlab.sections.data import MOST_ROWS
from nnlab.sections.direction import leader
from nnlab.sections.terms import METRICS, Quantity, loss_label, loss_unit


def section(study: Study) -> Blocks:
    problem = study.problem
    if study.saved.is_constant:
        lead = prose(_which(study), "The baseline ignores the features.", _doubt(study))
        return Blocks(lead, effects.section(study))
    return Blocks(
        prose(_which(study), _doubt(study), _penalty(study), _bounds(study), _intervals(study)),
        len(study.reliance.order) > 1 and _importance(study),
        curves.are_shown(study) and curves.section(study),
        effects.section(study),
        _equation(study),
        len(problem.labels) > 2 and classes.by_class(study),
        problem.distinct.has_rare_class and study.saved.fit_.probabilistic and classes.cutoffs(study),
    )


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
        return f"**The test found no signal, so any pattern on this page may come from {cause}.**"
    if study.problem.time:
        return "**The test found nothing beyond trends and seasons, so what follows may describe those.**"
    return "**The scores show a link, but the test for a signal does not confirm it.**"


def _penalty(study: Study) -> str:
    reason = "A penalty on the size of its weights guards against fitting the table too closely."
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
    if problem.distinct.has_gaps:
        remarks.append("A blank number is first filled in from the other features.")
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
        "Features that stand in for each other can share the credit, or lengthen each other's bars."
    )
    means = scale * reliance.losses.mean(axis=0)
    if means[top].min() < 0:
        reading += " A bar below zero means that shuffling did no harm."
    if len(top) < len(reliance.order):
        reading += f" These are the top {len(top)} of {len(reliance.order)}."
    label = "Fall in AUC" if metric == "auc" else f"Rise in {loss_label(study, metric)}"
    bars = plots.plot_bars([features[at] for at in top], means[top], label, errors=scale * reliance.errors[top])
    return figure(bars, point=point, reading=reading)
