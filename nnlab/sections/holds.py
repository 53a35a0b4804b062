"""The section "Does it hold?": the scores of all models, the verdicts between them, and the two tests."""

import numpy as np

from nnlab.display import check_plots
from nnlab.display.figure import Captioned, figure
from nnlab.display.text import Blocks, Html, Prose, bullets, markup, number, percent, prose, table
from nnlab.errors import listed
from nnlab.evaluation.randomisation import LEVEL, Evidence
from nnlab.evaluation.standing import hard_rows
from nnlab.evaluation.study import Study
from nnlab.evaluation.verdicts import FEWEST_CASES, MARGIN, Verdict
from nnlab.sections.data import closest_features
from nnlab.sections.terms import (
    METRICS,
    Quantity,
    between,
    factor,
    independent_cases,
    loss_label,
    loss_unit,
    told_apart,
)

EQUATION = r"$$\bar d \pm t_{J-1}\, s \sqrt{\frac{1}{J} + \frac{n_\text{test}}{n_\text{train}}}$$"

ADJUSTMENTS = {
    "ratio": "the table narrows an end that would hide a wide gap: it applies the equation to the logarithm of the "
    "two errors' ratio",
    "unseen gain": "the table widens an end, since a larger gain could hide in so few rows",
    "pooled": "the table widens an end, so as to hold the difference over all rows",
}


def section(study: Study) -> Blocks:
    scores = _class_scores(study) if study.problem.labels else _number_scores(study)
    return Blocks(scores, _remarks(study), _verdicts(study), _method(study), _differences(study), _tests(study))


def _scored(study: Study) -> str:
    held_out = study.held_out
    times = len(held_out.pooled_rows) / held_out.tested_rows
    again = f", on average {times:.2g} times each" if times > 1 else ""
    return f"Scores over all {len(held_out.splits)} splits, which hold out {held_out.tested_rows:,} rows{again}"


def _number_scores(study: Study) -> Html:
    held_out = study.held_out
    target = Quantity.of_target(study.problem)
    summary = held_out.summary().values()

    def column(*keys: str) -> list[list[str]]:
        return [[number(target.factor * own[key]) for key in keys] for own in summary]

    columns = {
        "Model": list(study.names.values()),
        "Typical miss": [miss for (miss,) in column("typical_miss")],
        "RMSE": [error for (error,) in column("mean_error")],
        "95% interval": [between(*ends) for ends in column("low", "high")],
    }
    unit = target.gap_unit or "the unit of the target"
    caption = [
        f"{_scored(study)}. Misses are in {unit}.",
        "Half of the rows are missed by less than the typical miss.",
        "RMSE is the root of the mean squared miss, in which large misses count most.",
    ]
    if study.scales.log_target:
        columns["Typical factor"] = [factor(own["typical_factor"]) for own in summary]
        columns["RMSE in logs"] = [number(own["log_rmse"]) for own in summary]
        caption.append("The typical factor is the typical miss as a ratio.")
        caption.append("The models are compared by the RMSE of their logarithms, before those are turned into means.")
    return table(columns, " ".join(caption))


def _class_scores(study: Study) -> Html:
    summary = study.held_out.summary().values()
    columns = {
        "Model": list(study.names.values()),
        "Error rate": [percent(own["mean_error"]) for own in summary],
        "95% interval": [between(percent(own["low"]), percent(own["high"])) for own in summary],
        "Log loss": [f"{own['log_loss']:.3f}" if "log_loss" in own else "–" for own in summary],
        "AUC": [f"{own['mean_auc']:.3f}" for own in summary],
    }
    caption = (
        f"{_scored(study)}. "
        "The error rate is the share of wrong answers. "
        "The baseline answers the commonest class of each split's training rows. "
        "Log loss also judges the probabilities, and punishes confident mistakes most; lower is better. "
        "AUC is the chance that a case of a class is ranked above a case outside it, a tie counting half; "
        "guessing scores 0.5."
    )
    if study.held_out.examples.has_rare_class:
        matrices = [study.held_out.confusion(model) for model in study.models]
        for heading, axis in ("Precision", 0), ("Recall", 1):
            columns[heading] = [percent(m[1, 1] / m.sum(axis)[1]) if m.sum(axis)[1] else "–" for m in matrices]
        label = study.problem.classes[1]
        caption += (
            f" Precision is the share of answers “{label}” that are right; recall, the share of such cases found."
        )
    return table(columns, caption)


def _remarks(study: Study) -> Prose | None:
    held_out = study.held_out
    # Hard rows also explain a model that lost by far.
    hard = (_hard_rows(study, model) for model in dict.fromkeys([study.recommended, *study.ranking]))
    remarks = [next(filter(None, hard), ""), *_savings(study)]
    if held_out.cases < FEWEST_CASES:
        cases = independent_cases(study)
        remarks.append(f"With {cases}, fewer than {FEWEST_CASES}, the intervals cannot be trusted to name a winner.")
    for key, title in study.names.items():
        if unfinished := sum(not fit.converged for fit in held_out.fits[key]):
            remarks.append(
                markup(t"The {title} reached its step limit in {unfinished} of {len(held_out.splits)} fits.")
            )
    return prose(*remarks) if any(remarks) else None


def _savings(study: Study) -> list[str]:
    held_out = study.held_out
    rows = len(held_out.examples.X)
    all_rows = len(study.problem.distinct.X)
    remarks = []
    if rows < all_rows:
        remarks.append(f"Because the table is large, the checks use {rows:,} of its {all_rows:,} rows.")
    if len(held_out.splits) < study.asked_splits < all_rows and not (study.problem.time or study.problem.group):
        remarks.append(f"To save time, there are {len(held_out.splits)} splits instead of {study.asked_splits}.")
    for key, model in study.models.items():
        most = model.most_rows(held_out.examples) if hasattr(model, "most_rows") else rows
        if most < len(held_out.splits[0].train):
            remarks.append(
                markup(t"To save time, the {study.names[key]} trains on a random {most:,} rows of each split.")
            )
    return remarks


def _hard_rows(study: Study, model: str) -> str:
    problem = study.problem
    if problem.labels or not (hard := hard_rows(study.held_out, model)):
        return ""
    examples = study.held_out.examples
    target = Quantity.of_target(problem).value(float(study.scales.undo(examples.y[hard.worst])))
    where = markup(t"{problem.target:name} is {target}")
    closest = closest_features(problem, study.scales)[0]
    column = problem.encoder.slices[closest].start
    if not problem.encoder.features[closest].levels and np.isfinite(x := examples.X[hard.worst, column]):
        value = Quantity.of_feature(problem, closest).value(np.exp(x) if study.scales.log_inputs[column] else x)
        where = markup(t"{problem.encoder.names[closest]:name} is {value} and {where}")
    error = markup(t"{hard.share:.0%} of the squared error of the {study.names[model]}")
    if study.scales.log_target:
        error = markup(t"{error} in logs")
    if hard.count == 1:
        return markup(t"One row makes {error}. In that row, {where}.")
    return markup(t"Just {hard.count:,} rows make {error}. In the hardest, {where}.")


def _gaps(study: Study, verdict: Verdict, values: tuple[float, float, float]) -> list[str]:
    """Write a difference and its interval, so that each end shows on which side of zero it lies."""
    scale, _ = loss_unit(study, verdict.metric)
    return told_apart([scale * value for value in values], 3, signed=True)


def _verdicts(study: Study) -> Html:
    gaps = [_gaps(study, own, (own.difference, own.low, own.high)) for own in study.verdicts]
    columns = {
        "Comparison": [f"{study.names[own.model]} against {study.names[own.against]}" for own in study.verdicts],
        "Verdict": [_outcome(verdict) for verdict in study.verdicts],
        "By": [loss_label(study, verdict.metric) for verdict in study.verdicts],
        "Difference (95% interval)": [f"{gap} ({between(low, high)})" for gap, low, high in gaps],
    }
    caption = (
        "Each difference is the first model's score less the second's. A model is better or worse only if the "
        "interval excludes zero. “Not distinguishable” is no proof of a tie: the interval shows what could have "
        "been missed."
    )
    if any(verdict.equivalent for verdict in study.verdicts):
        caption += f" “Within {MARGIN:.0%}” means that all of it lies within that share of the simpler model's score."
    return table(columns, caption, words=columns)


def _outcome(verdict: Verdict) -> str:
    if verdict.outcome != "too little data" and verdict.low == verdict.high == 0:
        return "a tie"
    return f"{verdict.outcome}, within {MARGIN:.0%}" if verdict.equivalent else verdict.outcome


def _method(study: Study) -> Prose:
    """Give the equation with what it yields, and say where the table departs from that."""
    verdict = study.verdicts[0]
    printed = _gaps(study, verdict, (verdict.difference, verdict.low, verdict.high))
    mean, low, high = _gaps(study, verdict, verdict.by_splits)
    sentences = [
        "Each interval shows how far a difference could move on another sample of rows. This is how it is found.",
        rf"The $J$ = {len(study.held_out.splits)} splits share rows, so with $\bar d$ and $s$ the mean and the",
        f"standard deviation of their differences, the interval starts from Nadeau and Bengio's:\n\n{EQUATION}\n\n",
        "Here $t$ is Student's factor for 95%, which is a little over 2 unless the splits are very few.",
        f"The ratio of test rows to training rows is {study.held_out.test_to_train:.2f}.",
        "For the AUC, the ratio of rows counts 1.5 times." if verdict.metric == "auc" else "",
        f"For the first comparison that gives {mean} ({between(low, high)}).",
    ]
    if mean != printed[0]:
        sentences.append("The table's difference is that over all held-out rows together, rather than that mean.")
    for rule, words in ADJUSTMENTS.items():
        if places := [place for place, own in enumerate(study.verdicts, 1) if rule in own.adjusted]:
            sentences.append(f"In comparison{'s' if len(places) > 1 else ''} {listed(places)}, {words}.")
    return prose(*sentences)


def _differences(study: Study) -> Captioned | None:
    if not study.questions:
        return None
    verdict = study.verdicts[0]
    metric = verdict.metric
    model = study.names[verdict.model]
    against = study.names[verdict.against]
    scale, _ = loss_unit(study, metric)
    gaps = scale * (study.held_out.scores(verdict.model, metric) - study.held_out.scores(verdict.against, metric))
    wins = int(np.sum(gaps > 0 if metric == "auc" else gaps < 0))
    point: str = markup(t"By {METRICS[metric]}, the {model} beats the {against} in {wins} of {len(gaps)} splits.")
    if verdict.is_ahead != (2 * wins > len(gaps)) and verdict.difference:
        side = "ahead" if verdict.is_ahead else "behind"
        point += f" Over all rows it is {side}, as the size of each gap counts too."
    overall = [scale * value for value in (verdict.low, verdict.difference, verdict.high)]
    return figure(
        check_plots.plot_differences(gaps, overall, f"Difference in {loss_label(study, metric)}"),
        point=point if gaps.any() else "The two models tie in every split.",
        reading=markup(t"Each dot is one split: the score of the {model} less that of the {against}. ")
        + "Black marks the difference over all splits, with its interval.",
    )


def _tests(study: Study) -> Prose | None:
    shuffled = "when the target is shuffled"
    if study.problem.time:
        shuffled = "once trends and seasons are taken out, and the rest is shuffled"
    question = "Is there a signal beyond trends and seasons?" if study.problem.time else "Is there a signal?"
    tests = [
        f"**{question}** {_result(study.signal)} The *p-value* is how often the features explain as much {shuffled}, "
        "which breaks any real link. It is raised, at most to 1, to allow for trying several shapes of link."
    ]
    if study.may_be_curved:
        line = "boundary" if study.problem.labels else "line"
        tests.append(
            f"**Is there more than a straight {line} can hold{', in logs' if study.scales.has_logs else ''}?** "
            f"{_result(study.curvature)} This is a similar test, on what a linear model leaves unexplained."
        )
    return bullets(tests)


def _result(evidence: Evidence) -> str:
    p_value = "p ≤ 0.002" if evidence.p_value <= 0.002 else f"p = {told_apart([evidence.p_value, LEVEL])[0]}"
    return f"{'Yes' if evidence.found else 'Not found'} ({p_value})."
