"""The figure under the Finding."""

import numpy as np

from nnlab.display import plots
from nnlab.display.figure import WIDE, Captioned, figure, thinning_note
from nnlab.display.text import Safe, markup
from nnlab.evaluation.study import Study
from nnlab.sections import fitted
from nnlab.sections.terms import Quantity


def key_figure(study: Study) -> Captioned:
    if study.problem.labels:
        return _scores(study)
    return _curve(study) if fitted.is_curve(study.problem) else _predictions(study)


def _scores(study: Study) -> Captioned:
    by_rank = study.standing.measure == "ranked_in_100"
    scores = np.array([study.held_out.interval(model, "auc" if by_rank else "error") for model in study.models]).T
    value, low, high = 100 * scores if by_rank else 100 * (1 - scores[[0, 2, 1]])
    label = "Pairs ranked rightly, of 100" if by_rank else "Right answers, of 100"
    point = markup(t"How often each model is right about {study.problem.target:name}")
    if by_rank:
        point = markup(t"How often each model ranks a pair of cases, one of each class, the right way round")
    return figure(
        plots.plot_bars(list(study.names.values()), value, label, errors=np.array([value - low, high - value])),
        point=f"{point}, on cases that it did not learn from.",
        reading="The baseline is plain guessing. Black lines give the likely range (95% intervals). "
        "Other scores follow further down.",
        key=True,
    )


def _curve(study: Study) -> Captioned:
    problem = study.problem
    title = study.names[study.recommended]
    logs = bool(study.scales.log_inputs[0]), study.scales.log_target
    return figure(
        fitted.plot_curve(problem, {title: study.predictor}, WIDE, logs),
        point=markup(t"What the {title} predicts for each value of {problem.inputs[0]:name}."),
        reading=fitted.about_fit(problem) + fitted.about_logs(any(logs)),
        key=True,
    )


def _predictions(study: Study) -> Captioned:
    target = Quantity.of_target(study.problem)
    observed, predicted = (target.factor * values for values in study.held_out.once(study.recommended))
    in_logs = study.scales.log_target
    ax = plots.plot_points(
        predicted, observed, f"Predicted {target.label}", f"Observed {target.label}", slope=1, width=WIDE
    )
    title = study.names[study.recommended]
    reading = markup(
        t"Each point is a row, predicted by the {title} in the first split that held it out from training."
    )
    if study.saved.is_constant:
        reading = Safe(f"{reading} Its answers differ only because each split has its own mean.")
    return figure(
        plots.on_log_axes(ax, in_logs, in_logs),
        point="On the grey line, predicted equals observed. The nearer a point is to it, the better it was predicted.",
        reading=reading + thinning_note(len(observed)) + fitted.about_logs(in_logs),
        key=True,
    )
