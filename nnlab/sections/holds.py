"""The section "Does it hold?": the scores of all models, the verdicts between them, and the two tests."""

import numpy as np

from nnlab.display import check_plots
from nnlab.display.figure import Captioned, figure
from nnlab.display.text import (
    Blocks,
    Prose,
    bullets,
    escape,
    number,
    numbers,
    percent,
    prose,
    table,
)
from nnlab.errors import count
from nnlab.evaluation.randomisation import Evidence
from nnlab.evaluation.study import Study
from nnlab.evaluation.verdicts import FEWEST_CASES, MARGIN, Verdict
from nnlab.sections.terms import METRICS

MEANINGS = {
    "rmse": "RMSE is the root of the mean squared miss, in the target's own unit.",
    "error": "The error rate is the share of wrong answers.",
    "log_loss": "Log loss also judges the probabilities, and punishes confident mistakes most; lower is better.",
    "auc": "AUC is the chance that a case of a class is ranked above a case outside it; guessing scores 0.5.",
}


def section(study: Study) -> Blocks:
    return Blocks(_scores(study), _remarks(study), _verdicts(study), _differences(study), _tests(study))


def _scores(study: Study) -> Blocks:
    main = "error" if study.problem.labels else "rmse"
    scores = [value for model in study.models for value in study.held_out.interval(model, main)]
    texts = np.array(list(map(percent, scores)) if main == "error" else numbers(scores, 3)).reshape(-1, 3)
    columns: dict[str, list[str]] = {
        "Model": [study.names[model] for model in study.models],
        METRICS[main] if main == "rmse" else "Error rate": list(texts[:, 0]),
        "95% interval": [_between(low, high) for _, low, high in texts],
    }
    explained = [main]
    if study.problem.labels:
        summary, explained = study.held_out.summary().values(), ["error", "log_loss", "auc"]
        columns["Log loss"] = [f"{own['log_loss']:.3f}" if "log_loss" in own else "–" for own in summary]
        columns["AUC"] = [f"{own['mean_auc']:.3f}" for own in summary]
    if study.held_out.examples.has_rare_class:
        columns |= _precision_and_recall(study)
    caption = [f"Scores over all held-out rows of {len(study.held_out.splits)} splits.", *map(MEANINGS.get, explained)]
    if "Recall" in columns:
        label = study.problem.classes[1]
        caption.append(
            f"Precision is the share of answers “{label}” that are right; recall, the share of such cases found."
        )
    return Blocks(table(columns, " ".join(filter(None, caption))))


def _precision_and_recall(study: Study) -> dict[str, list[str]]:
    columns = {}
    matrices = [study.held_out.confusion(model) for model in study.models]
    for heading, axis in ("Precision", 0), ("Recall", 1):
        columns[heading] = [percent(m[1, 1] / m.sum(axis)[1]) if m.sum(axis)[1] else "–" for m in matrices]
    return columns


def _remarks(study: Study) -> Prose | None:
    remarks = []
    rows, all_rows = len(study.held_out.examples.X), len(study.problem.distinct.X)
    if rows < all_rows:
        remarks.append(f"Because the table is large, the checks use {rows:,} of its {all_rows:,} rows.")
    if len(study.held_out.splits) < study.asked_splits and not study.problem.time and all_rows > study.asked_splits:
        remarks.append(f"To save time, there are {len(study.held_out.splits)} splits instead of {study.asked_splits}.")
    if study.held_out.cases < FEWEST_CASES:
        cases = count(study.held_out.cases, "independent case") + (
            " of the rarer class" if study.problem.labels else ""
        )
        remarks.append(f"With {cases}, fewer than {FEWEST_CASES}, the intervals cannot be trusted to name a winner.")
    for key, model in study.models.items():
        title = escape(study.names[key])
        if hasattr(model, "most_rows") and (most := model.most_rows(study.held_out.examples)) < len(
            study.held_out.splits[0].train
        ):
            remarks.append(f"To save time, the {title} trains on a random {most:,} rows of each split.")
        if unfinished := sum(not fit.converged for fit in study.held_out.fits[key]):
            remarks.append(f"The {title} reached its step limit in {unfinished} of {len(study.held_out.splits)} fits.")
    return prose(*remarks) if remarks else None


def _verdicts(study: Study) -> Blocks:
    gaps = [_gaps(verdict) for verdict in study.verdicts]
    columns = {
        "Comparison": [f"{study.names[v.model]} against {study.names[v.against]}" for v in study.verdicts],
        "Verdict": [_outcome(verdict) for verdict in study.verdicts],
        "Difference (95% interval)": [
            f"{METRICS[v.metric]} {gap} ({_between(low, high)})"
            for v, (gap, low, high) in zip(study.verdicts, gaps, strict=True)
        ],
    }
    caption = (
        "Each difference is the first model's score less the second's. A model is better or worse only if the "
        "interval excludes zero. “Not distinguishable” is no proof of a tie: the interval shows what could have "
        f"been missed. “All but equal” means that all of it lies within {MARGIN:.0%} of the simpler model's score."
    )
    return Blocks(table(columns, caption, words=columns))


def _differences(study: Study) -> Captioned | None:
    if not study.questions:
        return None
    verdict = study.verdicts[0]
    metric, model, against = verdict.metric, study.names[verdict.model], study.names[verdict.against]
    gaps = study.held_out.scores(verdict.model, metric) - study.held_out.scores(verdict.against, metric)
    wins = int(np.sum(gaps > 0 if metric == "auc" else gaps < 0))
    point = f"The {escape(model)} beats the {escape(against)} in {wins} of {len(gaps)} splits."
    overall = verdict.low, verdict.difference, verdict.high
    return figure(
        check_plots.plot_differences(gaps, overall, f"Difference in {METRICS[metric]}"),
        point=point if gaps.any() else "The two models tie in every split.",
        reading=f"Each dot is one split: the score of the {escape(model)} less that of the {escape(against)}. "
        "Black marks the difference over all splits, with its interval.",
    )


def _tests(study: Study) -> Prose | None:
    signal, curvature = study.signal, study.curvature
    shuffled = "once trends and seasons are taken out, and the rest" if study.problem.time else "when"
    return bullets(
        [
            f"**Is there a signal?** {'Yes' if signal.found else 'Not found'} ({_p_value(signal)}). "
            f"The *p-value* is how often the features explain as much {shuffled} "
            f"{'' if study.problem.time else 'the target '}is shuffled, which breaks any real link.",
            "**Is there more than a straight line or boundary can hold?** "
            f"{'Yes' if curvature.found else 'Not found'} ({_p_value(curvature)}). "
            "This is the same kind of test, on what a linear model leaves unexplained.",
        ]
    )


def _p_value(evidence: Evidence) -> str:
    return "p ≤ 0.002" if evidence.p_value <= 0.002 else f"p = {evidence.p_value:.2g}"


def _between(low: str, high: str) -> str:
    return f"about {low}" if low == high else f"{low} to {high}"


def _outcome(verdict: Verdict) -> str:
    if verdict.outcome != "too little data" and verdict.low == verdict.high == 0:
        return "a tie"
    if verdict.equivalent:
        return "all but equal" if verdict.outcome == "not distinguishable" else f"{verdict.outcome}, but all but equal"
    return verdict.outcome


def _gaps(verdict: Verdict) -> list[str]:
    """Write a difference and its interval, so that each end shows on which side of zero it lies."""
    factor, unit = (100, " points") if verdict.metric == "error" else (1, "")
    gap, low, high = (number(factor * end, 2, signed=True) for end in (verdict.difference, verdict.low, verdict.high))
    return [gap + unit, low, high]
