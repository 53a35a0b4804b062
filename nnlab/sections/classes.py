"""Figures and tables of how models tell classes apart."""

import numpy as np

from nnlab.display import check_plots
from nnlab.display.figure import Captioned, figure
from nnlab.display.text import (
    Blocks,
    escape,
    names,
    percent,
    prose,
    table,
)
from nnlab.errors import InputError, quoted
from nnlab.evaluation import metrics
from nnlab.evaluation.study import Study
from nnlab.models.scales import Predictor
from nnlab.sections import fitted

CUTOFFS = (0.5, 0.3, 0.2, 0.1, 0.05, 0.02, 0.01, 0.005, 0.002, 0.001)


def boundary(study: Study, *models: str) -> Captioned:
    """Draw up to three models, as fitted on the first split, over the two most telling inputs."""
    inputs = study.problem.strongest_inputs[:2].tolist()
    held_out = study.held_out
    drawn = [model for model in models if model in study.models]
    fits = {study.names[key]: Predictor(held_out.fits[key][0], study.scales, held_out.reaches[0]) for key in drawn}
    if not 1 <= len(fits) <= 3:
        raise InputError(f"boundary draws one to three of the models {quoted(study.models)}.")
    ax, reading = fitted.boundary(study.problem, inputs, fits)
    point = f"How the models divide the classes by {names(study.problem.inputs[at] for at in inputs)}."
    return figure(ax, point=point, reading=reading)


def probabilities(study: Study) -> Captioned:
    """ROC and calibration, for two classes. ROC curves are averaged, as scores differ in scale by split."""
    false_rates = np.linspace(0, 1, 201)
    curves = {}
    bins = {}
    for model in list(study.models)[1:]:
        each = [np.interp(false_rates, *metrics.roc(y, scores)) for y, scores in study.held_out.by_split(model)]
        curves[study.names[model]] = np.append(0, false_rates), np.append(0, np.mean(each, axis=0))
        if study.held_out.fits[model][0].probabilistic:
            bins[study.names[model]] = metrics.calibration(*study.held_out.pooled(model))
    panels = [check_plots.plot_rates(curves, "False positive rate", "True positive rate")]
    point = ""
    if bins:
        shares = {title: own[:2] for title, own in bins.items()}
        panels.append(check_plots.plot_rates(shares, "Predicted probability", "Observed share", marker="o"))
        title, (said, seen, rows) = next(iter(bins.items()))
        miss = 100 * np.average(np.abs(said - seen), weights=rows)
        point = (
            f"In a group of rows with like probabilities, the {escape(title)} misses the observed share by "
            f"{miss:.1f} percentage points, on an average in which large groups count most."
        )
    return figure(
        *panels,
        point=point,
        reading="The first panel is the ROC curve: as a model's threshold falls, it finds more positive cases (up) "
        "and raises more false alarms (right). The area under the curve is the AUC, and guessing follows the "
        "diagonal. In the second, honest probabilities lie on the diagonal. A dot may stand for few rows.",
    )


def by_class(study: Study) -> Blocks:
    matrix = study.held_out.confusion(study.recommended)
    classes = study.problem.classes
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


def cutoffs(study: Study) -> Blocks:
    """A rare class is seldom the likelier one, so the user chooses how likely is likely enough."""
    y, chances = study.held_out.pooled(study.recommended)
    positive = study.problem.classes[1]
    shown = [cutoff for cutoff in CUTOFFS if y.mean() / 4 <= cutoff or cutoff == 0.5]
    if y.mean() > 0.5:
        shown = [0.5, *(round(1 - cutoff, 3) for cutoff in CUTOFFS[1:] if (1 - y.mean()) / 4 <= cutoff)]
    answers = [chances >= cutoff for cutoff in shown]
    columns = {
        "Cutoff": [f"{cutoff:g}" for cutoff in shown],
        "Rows flagged": [percent(own.mean()) for own in answers],
        "Cases found": [percent(own[y == 1].mean()) for own in answers],
        "False alarms": [percent(own[y == 0].mean()) for own in answers],
        "Flags that are right": [percent(y[own].mean()) if own.any() else "–" for own in answers],
    }
    caption = (
        f"What each cutoff finds and costs on held-out rows. A row is flagged as “{positive}” if its probability "
        "reaches the cutoff. False alarms are the share of the other rows that are flagged."
    )
    example = min(shown, key=lambda cutoff: abs(cutoff - y.mean()))
    advice = f"<code>nnlab predict</code> uses 0.5. For another, add <code>--cutoff {example:g}</code> or the like."
    return Blocks(table(columns, caption), prose(advice))
