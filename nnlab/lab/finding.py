"""The first screen: a few sentences for a newcomer, and the figure that shows them."""

import numpy as np

from nnlab.catalogue import Named
from nnlab.display import plots
from nnlab.display.figure import WIDE, Captioned, figure, thinning_note
from nnlab.display.text import escape, name, names, number
from nnlab.evaluation.study import FEWEST_CASES, MARGIN, TIE
from nnlab.lab import fitted
from nnlab.lab.contest import Contest
from nnlab.lab.description import strongest_features

NUMBER_WORDS = ["No", "One", "Two", "Three", "Four", "Five", "Six", "Seven", "Eight", "Nine"]


def _in_100(share: float) -> str:
    return f"{100 * share:.{1 if 0.99 < share < 0.9995 else 0}f}"


def _sources(contest: Contest, known: Named | None) -> str:
    """Say what is predicted from."""
    features = contest.problem.encoder.names
    if known and len(features) == 1:
        return escape(features[0].capitalize())
    if known:
        return f"{NUMBER_WORDS[len(features)] if len(features) < 10 else len(features)} {known.features}"
    if len(features) <= 4:
        return names(features)
    first, second, *_ = (name(features[at]) for at in [*strongest_features(contest.problem), 0])
    return f"{first}, {second} and {len(features) - 2:,} more columns"


def _scores(contest: Contest, known: Named | None) -> tuple[str, str]:
    """Return a verb, and the rest of a sentence that sets the saved model's score beside a plain guess."""
    problem, target, pair = contest.problem, name(contest.problem.target), (contest.recommended, contest.baseline)
    if not problem.labels:
        # A column of percentages is read as shares.
        factor, unit = (100, "percentage points") if problem.unit == "%" else (1, escape(problem.unit))
        own, guess = (number(factor * contest.study.interval(model, "rmse")[0]) for model in pair)
        miss = f"a typical miss of {own} {unit}".rstrip()
        if known and known.is_logarithm:
            miss += f" (a factor of {np.exp(contest.study.interval(contest.recommended, 'rmse')[0]):.2f})"
        target = known.target if known else target
        return "predict", f"{target} with {miss} on {contest.whom}; guessing the mean misses by {guess}."
    if contest.study.examples.has_rare_class:
        rare, common = (name(problem.classes[at]) for at in np.argsort(np.bincount(problem.examples.y.astype(int))))
        ranked = _in_100(contest.study.interval(contest.recommended, "auc")[0])
        order = f"a case whose {target} is {rare} above one that is {common}"
        return "rank", f"{order} {ranked} times in 100; guessing gets 50."
    own, guess = (_in_100(1 - contest.study.interval(model, "error")[0]) for model in pair)
    if known:
        return "tell", f"{known.target} in {own} of 100 {contest.whom}; guessing gets {guess}."
    return "predict", f"{target} rightly in {own} of 100 {contest.whom}; guessing the commonest class gets {guess}."


def how_well(contest: Contest, known: Named | None) -> list[str]:
    """Say what is predicted from what, beside a plain guess. The first sentence is the headline."""
    problem, study, sources = contest.problem, contest.study, _sources(contest, known)
    verb, scores = _scores(contest, known)
    link = f"from {sources[0].lower()}{sources[1:]} to {name(problem.target)}"
    if not study.signal.found:
        beyond, cause = (", beyond trends and seasons", "both drifting over time") if problem.time else ("", "chance")
        sentences = [f"No link was found {link}{beyond}."]
        if study.cases < FEWEST_CASES:
            sentences.append("With so few cases, even a strong link could be missed.")
        elif contest.recommended != contest.baseline:
            sentences.append(f"The best model {verb}s {scores} Any gain may come from {cause}.")
        return sentences
    headline = f"{sources} {verb}{'s' if len(problem.encoder.names) == 1 else ''} {scores}"
    gain = study.verdict(contest.recommended, contest.baseline)
    share = gain.relative[0] if gain.metric == "auc" else -gain.relative[0]
    quoted = "error" if problem.labels else "rmse"
    own, guess = (study.interval(model, quoted)[0] for model in (contest.recommended, contest.baseline))
    if share > 0 and own > (1 - MARGIN) * guess and not study.examples.has_rare_class:
        return [headline, "That is barely better than guessing."]
    if share > 0:
        return [headline] if gain.outcome == "better" else [headline, "The link is real, but the gain is uncertain."]
    if problem.labels and study.interval(contest.recommended, "auc")[1] > 0.5:
        return [headline, "But the model is so overconfident that its probabilities are worse than guessing."]
    headline = f"There is a link {link}, but no model that was tried predicts better than guessing."
    return [headline, f"The best one {verb}s {scores}"]


def does_a_network_help(contest: Contest) -> str:
    verdict = contest.study.verdict("mlp", "ridge")
    if verdict.outcome == "too little data":
        return "There is too little data to say whether a neural network helps."
    if not contest.study.signal.found:
        return "A neural network does not change that."
    gain, most = (f"{-share:.0%}" if share < -TIE else f"under {TIE:.0%}" for share in verdict.relative[:2])
    what = "error" if verdict.metric == "rmse" else "error in probabilities"
    bound = f"at best its {what} is {most} lower" if verdict.relative[1] > -0.9 else "its gain could be of any size"
    unsure = f"These rows cannot tell whether a neural network beats a linear model; {bound}."
    if -verdict.relative[1] < MARGIN:
        unsure = f"A neural network gains little or nothing over a linear model: {bound}."
    return {
        "helps": f"A tuned neural network helps: its {what} is {gain} lower than a linear model's.",
        "probably helps": "A tuned neural network probably beats a linear model, but by how much is unclear.",
        "no better": "A tuned neural network did no better than a linear model here.",
        "cannot tell": unsure,
    }[contest.study.answer]


def which_was_saved(contest: Contest) -> str:
    saved, best = (escape(contest.names[model]) for model in (contest.recommended, contest.study.ranking[0]))
    if saved != best:
        return f"The best scores are those of “{best}”, which cannot be saved, so the {saved} was saved."
    if contest.saved.is_constant:
        return f"The saved model is the {saved}, which gives every row the same answer."
    if contest.is_saved_on_a_tie:
        return f"The {saved} is simpler and scored within {TIE:.0%} of the best, so it was saved."
    if not contest.study.signal.found:
        return f"The {saved} scored best, and was saved."
    if not contest.study.beats(contest.recommended, contest.baseline, by=0):
        return f"The {saved} was saved, as the best model that uses the features."
    why = "its probabilities were" if contest.study.metric == "log_loss" else "it scored"
    return f"The {saved} is recommended, and was saved: {why} best."


def key_figure(contest: Contest) -> Captioned:
    problem, study, saved = contest.problem, contest.study, contest.names[contest.recommended]
    if problem.labels:
        by_rank = study.examples.has_rare_class
        scores = np.array([study.interval(model, "auc" if by_rank else "error") for model in contest.models]).T
        value, low, high = 100 * scores if by_rank else 100 - 100 * scores[[0, 2, 1]]
        label = "Pairs ranked rightly, of 100" if by_rank else f"Right answers in 100 {contest.whom}"
        titles = [contest.names[model] for model in contest.models]
        point = f"How often each model is right about {name(problem.target)}"
        if by_rank:
            point = "How often each model ranks a pair of cases, one of each class, the right way round"
        return figure(
            plots.plot_bars(titles, value, label, errors=np.array([value - low, high - value])),
            point=f"{point}, on cases that it did not learn from.",
            reading="The baseline is plain guessing. Black lines give the likely range (95% intervals).",
            key=True,
        )
    if fitted.is_curve(problem):
        return figure(
            fitted.plot_fit(problem, {saved: contest.saved.fit_}, WIDE),
            point=f"What the {escape(saved)} predicts for each value of {name(problem.inputs[0])}.",
            reading=fitted.about_fit(problem),
            key=True,
        )
    y, predicted = contest.held_out_once(contest.recommended)
    return figure(
        plots.plot_points(
            predicted, y, f"Predicted {problem.target}", f"Observed {problem.target}", slope=1, width=WIDE
        ),
        point="The nearer a point is to the grey line, the better it was predicted.",
        reading=f"Each point is a row, predicted by the {escape(saved)} without having learnt from it."
        + thinning_note(len(y)),
        key=True,
    )
