"""Figures of how models tell classes apart."""

import numpy as np

from nnlab.display import check_plots
from nnlab.display.figure import Captioned, figure
from nnlab.display.text import (
    escape,
    names,
)
from nnlab.errors import InputError, quoted
from nnlab.evaluation import metrics
from nnlab.evaluation.study import Study
from nnlab.sections import fitted


def boundary(study: Study, *models: str) -> Captioned:
    """Draw up to three models, as fitted on the first split, over the two most telling inputs."""
    inputs = study.problem.strongest_inputs[:2].tolist()
    fits = {study.names[model]: study.held_out.fits[model][0] for model in models if model in study.models}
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
    panels, point = [check_plots.plot_rates(curves, "False positive rate", "True positive rate")], ""
    if bins:
        shares = {title: own[:2] for title, own in bins.items()}
        panels.append(check_plots.plot_rates(shares, "Predicted probability", "Observed share", marker="o"))
        title, (said, seen, rows) = next(iter(bins.items()))
        miss = 100 * np.average(np.abs(said - seen), weights=rows)
        point = f"The probabilities of the {escape(title)} are off by {miss:.1f} percentage points on average."
    return figure(
        *panels,
        point=point,
        reading="The first panel is the ROC curve: as a model's threshold falls, it finds more positive cases (up) "
        "and raises more false alarms (right). The area under the curve is the AUC, and guessing follows the "
        "diagonal. In the second, honest probabilities lie on the diagonal.",
    )
