"""The words "better", "helps", "no link" and "typical", against the page's own numbers and against unseen rows.

Each check yields what it finds false. One that does not apply to a page returns at once.
"""

import re

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks.audit import peers
from benchmarks.audit.page import NUMBER, number, numbers, rounding
from benchmarks.audit.report import ROUNDING

MOST_WORDS = 100
# "No link" is false if a peer explains this share of the unseen rows' variance.
PLAIN_LINK = 0.2
SCORES = {
    "Typical factor": rf"typical miss of a factor of ({NUMBER}) .*?; guessing the mean .*?by a factor of ({NUMBER})",
    "Typical miss": rf"typical miss of ({NUMBER}) .*?; guessing the mean .*?by ({NUMBER})",
    "Error rate": rf"rightly in ({NUMBER}) of 100 .*?; guessing .*?gets ({NUMBER})",
    "AUC": rf" ({NUMBER}) (?:times in|of) 100.*?; guessing gets ({NUMBER})",
}
HELPS = r"network (?:probably )?(?:helps:|beats a linear model, but)"
LOSSES = ("RMSE in logs", "Log loss", "RMSE")


def _quoted(report):
    """Return the Finding's measure, and its scores for the saved model and for guessing."""
    for measure, pattern in SCORES.items():
        if found := re.search(pattern, report.page.finding):
            return measure, found[1], found[2]
    return None


def scores_are_the_tables(report):
    if not (quoted := _quoted(report)):
        if not report.finds_no_link:
            yield "The Finding quotes no score."
        return
    measure, *texts = quoted
    for model, text in zip([report.saved, "baseline"], texts, strict=True):
        if not (cell := report.page.score(model, measure)):
            continue
        scale, origin = {"Error rate": (-1, 100), "AUC": (100, 0)}.get(measure, (1, 0))
        slack = (2 if number(text) > 99 else 1) * rounding(text) + abs(scale) * rounding(
            cell
        )  # 100 is never rounded up to.
        if abs(origin + scale * number(cell) - number(text)) > slack:
            yield f"The Finding has {text} for the {model}, and the table has {cell}."


def better_follows_the_scores(report):
    if not (quoted := _quoted(report)):
        return
    measure, own, guess = quoted
    is_better = number(own) < number(guess) if measure.startswith("Typical") else number(own) > number(guess)
    if is_better == bool(
        re.search("That is no better than|It gains only by|no model that was tried", report.page.finding)
    ):
        yield f"The words on guessing do not follow from {own} against {guess}."


def verdicts_follow_their_intervals(report):
    for row in report.page.table("Comparison"):
        cell = row["Difference (95% interval)"]
        difference, low, high = numbers(cell)[-3:]
        outcome = "not distinguishable|a tie" if low <= 0 <= high else "better" if high < 0 else "worse"
        if not re.match(f"{outcome}|too little data|all but equal", row["Verdict"]) or not low <= difference <= high:
            yield f"{row['Comparison']} is “{row['Verdict']}” at {cell}."
        first, second = (_loss(report, model) for model in row["Comparison"].split(" against "))
        if abs(number(first) - number(second) - difference) > sum(map(rounding, [first, second, cell])):
            yield f"{row['Comparison']} differs by {cell}, but the scores are {first} and {second}."


def _loss(report, model):
    return next(filter(None, (report.page.score(model, heading) for heading in LOSSES)))


def helps_follows_the_losses(report):
    finding = report.page.finding
    network, line = (_loss(report, model) for model in ("tuned network", "linear model"))
    if re.search(HELPS, finding) and (report.saved != "tuned network" or number(network) > number(line)):
        yield f"A network is said to help at {network} against {line}, and the {report.saved} is saved."
    if re.search("network (does|did) (no better|worse|not lower)", finding) and number(network) < number(line):
        yield f"A network is said to do no better, at {network} against {line}."
    if (
        re.search("network (does (no better|worse|not lower)|gains little)", finding)
        and report.saved == "tuned network"
    ):
        yield "A network is said to gain nothing, and is saved."
    if gain := re.search(r"is ([\d.]+)% lower than a linear", finding):
        slack = 0.005 + (rounding(network) + rounding(line)) / (number(line) or 1)
        if number(line) and abs(1 - number(network) / number(line) - float(gain[1]) / 100) > slack:
            yield f"{network} is not {gain[1]}% lower than {line}."


def no_link_stands_alone(report):
    page = report.page
    if page.says(r"Is there a signal.*?\? No") and page.says(r"more than a straight.*?\? Yes"):
        yield "There is no signal, yet more than a line can hold."
    if not report.finds_no_link:
        return
    for row in page.table("Comparison"):
        if row["Comparison"].endswith("baseline") and row["Verdict"].startswith("better"):
            yield f"No link, yet {row['Comparison']} is “better”."


def finding_is_short(report):
    if (words := len(report.page.finding.split())) > MOST_WORDS:
        yield f"The Finding has {words} words."


def score_holds_on_unseen_rows(report):
    if not report.is_for_rows_like_these or not (quoted := _quoted(report)):
        return
    measure, text, _ = quoted
    y = report.unseen[report.target]
    predicted = report.predicted
    sizes = len(report.rows), len(y)
    if measure == "AUC":
        cases = [
            rows[report.target].value_counts().reindex(report.classes, fill_value=0).min()
            for rows in (report.rows, report.unseen)
        ]
        if min(cases) and peers.is_far(
            auc := roc_auc_score(y == report.classes[1], predicted.probability), number(text) / 100, *cases
        ):
            yield f"It ranks {text} of 100 by the Finding, and {100 * auc:.0f} of unseen pairs."
    elif measure == "Error rate":
        if peers.is_far(right := np.mean(report.as_classes(predicted.prediction) == y), number(text) / 100, *sizes):
            yield f"It is right in {text} of 100 by the Finding, and in {100 * right:.0f} of unseen rows."
    elif number(text) > ROUNDING * np.ptp(y):
        misses = np.abs(y - predicted.prediction)
        if measure == "Typical factor":
            misses = np.maximum(y / predicted.prediction, predicted.prediction / y)
        # Where many rows have one value, their misses tie, and a small change in the miss moves them all.
        least, most = np.mean(misses < number(text) / 1.25), np.mean(misses <= 1.25 * number(text))
        if peers.is_far(share := np.clip(0.5, least, most), 0.5, *sizes):
            yield f"The typical miss is {text}, but {share:.0%} of unseen rows are missed by about that or less."


def no_link_holds_on_unseen_rows(report):
    if not report.finds_no_link or "even a strong link could be missed" in report.page.finding:
        return
    if report.page.says("is the group:"):  # The unseen rows are of the same groups, which a peer would recognise.
        return
    for model in peers.line(), peers.forest():
        answers = peers.answers(report, model, report.results["features"])
        if (gain := peers.sure_gain(report, answers, peers.guesses(report))) > PLAIN_LINK:
            yield f"No link, yet a peer explains {gain:.0%} of the variance of unseen rows."
            return


def gains_hold_on_unseen_rows(report):
    if report.finds_no_link or not report.is_for_rows_like_these:
        return
    own = report.expected(report.predicted)
    if "than guessing" not in report.page.finding and peers.sure_gain(report, peers.guesses(report), own):
        yield "Guessing clearly beats the saved model on unseen rows."
    if re.search(HELPS, report.page.finding):
        line = peers.answers(report, peers.line(), report.results["features"])
        if peers.sure_gain(report, line, own):
            yield "A network is said to help, but a plain line clearly beats it on unseen rows."


def left_out_columns_are_named(report):
    own = report.expected(report.predicted)
    for column in report.rows.columns.drop([report.target, *report.results["features"]], errors="ignore"):
        if re.search(f"[`'\"]{re.escape(column)}[`'\"]", report.page.first_screen):
            continue
        if (gain := peers.sure_gain(report, peers.answers(report, peers.forest(), [column]), own)) > 0.1:
            yield f"{column!r} is left out unnamed, and alone explains {gain:.0%} more than the saved model."
