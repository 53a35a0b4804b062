"""What the saved model learnt: coefficients if it is linear, and importance and effect curves if it is not."""

from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes

from nnlab.display import plots
from nnlab.display.equations import MOST_TERMS
from nnlab.display.figure import Captioned, figure
from nnlab.display.text import Blocks, escape, name, number, prose, table
from nnlab.errors import count
from nnlab.estimators.linear import coefficient_intervals
from nnlab.evaluation import explanation
from nnlab.evaluation.study import Study
from nnlab.models.examples import Array, Scaler
from nnlab.sections import fitted
from nnlab.sections.data import MOST_PANELS, MOST_ROWS, cut_levels, extremes
from nnlab.sections.terms import METRICS, whom

MOST_COEFFICIENTS, MOST_CLASSES = 16, 6


def section(study: Study) -> Blocks:
    problem, model, title = study.problem, study.saved, escape(study.names[study.recommended])
    lead = [f"The saved model is the {title}, fitted again on all {len(problem.distinct.X):,} rows."]
    if model.is_constant:
        return Blocks(prose(*lead, "It ignores the features, so it has learnt nothing from them."))
    if not study.signal.found:
        lead.append("**No signal was found, so what follows may describe noise.**")
    if model.fit_.decay:
        lead.append("Its penalty makes it fit those rows less closely than it could, so that it does better on others.")
    if not problem.labels:
        below, above = (number(end, 2, signed=True) for end in study.held_out.prediction_offsets(study.recommended))
        lead.append(f"Nine in ten {whom(study)} should lie within {below} to {above} of its prediction.")

    losses = explanation.permutation_importance(study.held_out, study.recommended, problem.encoder.slices, study.seed)
    order = [at for at in np.argsort(-losses.mean(axis=0), kind="stable") if problem.encoder.features[at].input_names]
    is_linear = len(model.fit_.layers) == 1
    return Blocks(
        prose(*lead),
        is_linear and _coefficients(study),
        _equation(study),
        len(order) > 1 and _importance(study, losses, order),
        not is_linear and (problem.labels or not fitted.is_curve(problem)) and _effects(study, order[:MOST_PANELS]),
        len(problem.labels) > 2 and _by_class(study),
    )


def _equation(study: Study) -> Blocks:
    fit = study.saved.fit_
    if max(fit.network.sizes) > MOST_TERMS:
        return Blocks(prose("Its equation is too long to print. The model file lists its weights."))
    if len(fit.layers) == 1:  # A line can be written in the columns' own units.
        scale_x, scale_y = map(Scaler.identity, fit.network.sizes)
        fit = replace(fit, weights=fit.coefficients.ravel(), scale_x=scale_x, scale_y=scale_y)
    return fitted.equations(study.problem, fit)


def _coefficients(study: Study) -> Blocks:
    problem, (layer,) = study.problem, study.saved.fit_.layers
    values = coefficient_intervals(study.saved, problem.distinct, study.seed)
    largest = np.argsort(-np.abs(layer[:, 1:]), axis=None, kind="stable")[:MOST_COEFFICIENTS]
    outputs, inputs = np.unravel_index(np.sort(largest), values.shape[1:])
    values, heading = values[:, outputs, inputs], "Coefficient"
    caption = f"The change in {problem.target} for one more unit of an input, while the others stay as they are."
    columns: dict[str, list[str]] = {"Input": [problem.inputs[at] for at in inputs]}
    if problem.labels:
        values, heading = np.exp(values.clip(-700, 700)), "Odds ratio"
        odds = f"“{problem.classes[1]}”" if len(layer) == 1 else "a class, against the average class,"
        caption = f"The factor on the odds of {odds} for one more unit of an input, while the others stay as they are."
    if len(layer) > 1:
        columns["Class"] = [problem.classes[at] for at in outputs]
    # A ratio near 1 needs more digits to show its effect.
    digits = np.clip(2 - np.floor(np.log10(abs(values[0] - 1) + 1e-9)), 3, 7) if problem.labels else [3] * len(inputs)
    texts = [[number(value, int(own)) for value in row] for row, own in zip(values.T, digits, strict=True)]
    columns[heading] = [value for value, _, _ in texts]
    columns["95% interval"] = ["–" if "–" in (low, high) else f"{low} to {high}" for _, low, high in texts]
    caption += _about_intervals(study, columns["95% interval"])
    if len(largest) < layer[:, 1:].size:
        caption += f" These are the {len(largest)} of {layer[:, 1:].size:,} with the largest effect for their spread."
    return Blocks(table(columns, caption, words=["Class"]))


def _about_intervals(study: Study, intervals: list[str]) -> str:
    caption = ""
    if any(feature.levels for feature in study.problem.encoder.features):
        caption += " A label is compared with its column's reference level."
    caption += " The penalty pulls estimates towards no effect, so the intervals come from a fit without it."
    if "–" in intervals:
        caption += " A dash means that these rows give no valid interval."
    return caption


def _importance(study: Study, losses: Array, order: list[int]) -> Captioned:
    features, metric, top = study.problem.encoder.names, study.held_out.metric, order[:MOST_ROWS]
    means, spreads = losses[:, top].mean(axis=0), losses[:, top].std(axis=0)
    point = (
        f"It relies most on {name(features[top[0]])}."
        if means[0] > spreads[0] / 2
        else "No single feature clearly matters."
    )
    reading = (
        "A bar shows how much worse the held-out rows are predicted when one feature is shuffled: the mean of "
        f"{count(len(losses), 'split')}, with its standard deviation. "
        "Features that stand in for each other share the credit."
    )
    if len(top) < len(order):
        reading += f" These are the top {len(top)} of {len(order)}."
    label = "Fall in AUC" if metric == "auc" else f"Rise in {METRICS[metric]}"
    return figure(
        plots.plot_bars([features[at] for at in top], means, label, errors=spreads), point=point, reading=reading
    )


def _effects(study: Study, positions: list[int]) -> Captioned:
    problem, X = study.problem, study.held_out.examples.filled()
    panels, spans = zip(*(_effect(study, X, at) for at in positions), strict=True)
    low, high = (0, 1) if problem.labels else (np.concatenate(spans).min(), np.concatenate(spans).max())
    margin = 0.05 * float(high - low) or 1
    for ax in panels:  # Levels run down the side, so their predictions run across.
        (ax.set_ylim if ax.get_label().startswith("Curves") else ax.set_xlim)(low - margin, high + margin)
    what = f"probability of {name(problem.classes[-1])}" if problem.labels else name(problem.target)
    reading = [
        "Each panel sets one feature to a value in every row, leaves the others as observed, and averages the "
        "predictions. It describes the model, not cause and effect.",
        *(cut_levels(problem, at) for at in positions),
        f"The last {MOST_CLASSES} of {len(problem.labels)} classes are drawn."
        if len(problem.labels) > MOST_CLASSES
        else "",
    ]
    return figure(
        *panels,
        point=f"Across {name(problem.encoder.names[positions[0]])}, the predicted {what} spans "
        f"{number(spans[0].min())} to {number(spans[0].max())}.",
        reading=" ".join(filter(None, reading)),
    )


def _effect(study: Study, X: Array, position: int) -> tuple[Axes, Array]:
    """Return a feature's panel, and the mean predictions along it: of the number, or of the last class."""
    problem = study.problem
    feature, columns = problem.encoder.features[position], problem.encoder.slices[position]
    label = f"P({problem.classes[-1]})" if problem.labels else problem.target
    values, levels = np.unique(X[:, columns.start]), feature.levels
    if levels:
        settings = np.eye(len(levels))[:, 1:]
    elif len(values) == 2:
        levels, settings = [f"{value:g}" for value in values], values[:, None]
    else:
        settings = fitted.span(X[:, columns.start])[:, None]
    means = explanation.effect(study.saved.fit_, X, columns, settings).reshape(len(settings), -1)
    last = means[:, -1]
    if levels:
        drawn = extremes(last)
        return plots.plot_levels([levels[at] for at in drawn], list(last[drawn]), feature.name, label), last
    titles = problem.classes if means.shape[1] > 1 else [study.names[study.recommended]]
    curves = dict(list(zip(titles, means.T, strict=True))[-MOST_CLASSES:])
    return plots.plot_curves(settings[:, 0], curves, feature.name, "Probability" if len(curves) > 1 else label), last


def _by_class(study: Study) -> Blocks:
    matrix, classes = study.held_out.confusion(study.recommended), study.problem.classes
    mistakes = matrix - np.diag(matrix.diagonal())
    rows = np.bincount(study.problem.distinct.y.astype(int), minlength=len(classes))
    shown = [at for at in np.argsort(-rows, kind="stable") if matrix[at].any()]
    columns = {
        "Class": [classes[at] for at in shown],
        "Rows": [f"{rows[at]:,}" for at in shown],
        "Found": [f"{matrix[at, at] / matrix[at].sum():.0%}" for at in shown],
        "Most often taken for": [classes[mistakes[at].argmax()] if mistakes[at].any() else "–" for at in shown],
    }
    caption = "How often held-out cases of each class are recognised, the commonest class first."
    return Blocks(table(columns, caption, words=["Most often taken for"], most=20))
