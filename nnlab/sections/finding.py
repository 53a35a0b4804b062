"""The first screen: a few sentences for a newcomer, and the figure that shows them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nnlab.catalogue import Named
from nnlab.display import plots
from nnlab.display.figure import WIDE, Captioned, figure, thinning_note
from nnlab.display.text import escape, name, names, number, plain_text
from nnlab.evaluation.choice import TIE, beats
from nnlab.evaluation.study import Study
from nnlab.evaluation.verdicts import FEWEST_CASES, MARGIN
from nnlab.sections import decisions, fitted
from nnlab.sections.data import strongest_features
from nnlab.sections.terms import whom

NUMBER_WORDS = ["No", "One", "Two", "Three", "Four", "Five", "Six", "Seven", "Eight", "Nine"]


@dataclass(frozen=True)
class Finding:
    markdown: str
    headline: str  # As plain text.

    @property
    def text(self) -> str:
        return plain_text(self.markdown.replace("*Note.*", "Note."))


def section(
    study: Study, known: Named | None, answer: str | None, own_alarms: Sequence[str], own_cautions: Sequence[str]
) -> Finding:
    """`answer` takes the place of the sentence on whether a network helps. It and the others are Markdown."""
    headline, *details = how_well(study, known)
    details += [does_a_network_help(study) if answer is None else answer, which_was_saved(study)]
    alarms = [*map(escape, decisions.alarms(study.problem)), *own_alarms]
    cautions = [*own_cautions, *map(escape, decisions.cautions(study.problem))]
    paragraphs = [f'<p class="alarm"><strong>Caution.</strong> {alarm}</p>' for alarm in alarms]
    paragraphs.append(" ".join(filter(None, [f"**{headline}**", *details])))
    if cautions:
        paragraphs.append(f"*Note.* {' '.join(cautions)}")
    return Finding("\n\n".join(paragraphs), plain_text(headline))


def _in_100(share: float) -> str:
    return f"{100 * share:.{1 if 0.99 < share < 0.9995 else 0}f}"


def _sources(study: Study, known: Named | None) -> str:
    """Say what is predicted from."""
    features = study.problem.encoder.names
    if known and len(features) == 1:
        return escape(features[0].capitalize())
    if known:
        return f"{NUMBER_WORDS[len(features)] if len(features) < 10 else len(features)} {known.features}"
    if len(features) <= 4:
        return names(features)
    first, second, *_ = (name(features[at]) for at in [*strongest_features(study.problem), 0])
    return f"{first}, {second} and {len(features) - 2:,} more columns"


def _scores(study: Study, known: Named | None) -> tuple[str, str]:
    """Return a verb, and the rest of a sentence that sets the saved model's score beside a plain guess."""
    problem, target, pair = study.problem, name(study.problem.target), (study.recommended, study.roles.baseline)
    if not problem.labels:
        # A column of percentages is read as shares.
        factor, unit = (100, "percentage points") if problem.unit == "%" else (1, escape(problem.unit))
        own, guess = (number(factor * study.held_out.interval(model, "rmse")[0]) for model in pair)
        miss = f"a typical miss of {own} {unit}".rstrip()
        if known and known.is_logarithm:
            miss += f" (a factor of {np.exp(study.held_out.interval(study.recommended, 'rmse')[0]):.2f})"
        target = known.target if known else target
        return "predict", f"{target} with {miss} on {whom(study)}; guessing the mean misses by {guess}."
    if study.held_out.examples.has_rare_class:
        rare, common = (name(problem.classes[at]) for at in np.argsort(np.bincount(problem.examples.y.astype(int))))
        ranked = _in_100(study.held_out.interval(study.recommended, "auc")[0])
        order = f"a case whose {target} is {rare} above one that is {common}"
        return "rank", f"{order} {ranked} times in 100; guessing gets 50."
    own, guess = (_in_100(1 - study.held_out.interval(model, "error")[0]) for model in pair)
    if known:
        return "tell", f"{known.target} in {own} of 100 {whom(study)}; guessing gets {guess}."
    return "predict", f"{target} rightly in {own} of 100 {whom(study)}; guessing the commonest class gets {guess}."


def _without_signal(study: Study, link: str, scores: str) -> list[str]:
    beyond, cause = (", beyond trends and seasons", "both drifting over time") if study.problem.time else ("", "chance")
    sentences = [f"No link was found {link}{beyond}."]
    if study.held_out.cases < FEWEST_CASES:
        sentences.append("With so few cases, even a strong link could be missed.")
    elif study.recommended != study.roles.baseline:
        sentences.append(f"The best model {scores} Any gain may come from {cause}.")
    return sentences


def how_well(study: Study, known: Named | None) -> list[str]:
    """Say what is predicted from what, beside a plain guess. The first sentence is the headline."""
    problem = study.problem
    sources = _sources(study, known)
    verb, scores = _scores(study, known)
    link = f"from {sources[0].lower()}{sources[1:]} to {name(problem.target)}"
    if not study.signal.found:
        return _without_signal(study, link, f"{verb}s {scores}")
    headline = f"{sources} {verb}{'s' if len(problem.encoder.names) == 1 else ''} {scores}"
    gain = study.verdict(study.recommended, study.roles.baseline)
    share = gain.relative[0] if gain.metric == "auc" else -gain.relative[0]
    quoted = "error" if problem.labels else "rmse"
    own, guess = (study.held_out.interval(model, quoted)[0] for model in (study.recommended, study.roles.baseline))
    if share > 0 and own > (1 - MARGIN) * guess and not study.held_out.examples.has_rare_class:
        return [headline, "That is barely better than guessing."]
    if share > 0:
        return [headline] if gain.outcome == "better" else [headline, "The link is real, but the gain is uncertain."]
    if problem.labels and study.held_out.interval(study.recommended, "auc")[1] > 0.5:
        return [headline, "But the model is so overconfident that its probabilities are worse than guessing."]
    headline = f"There is a link {link}, but no model that was tried predicts better than guessing."
    return [headline, f"The best one {verb}s {scores}"]


def does_a_network_help(study: Study) -> str:
    if not (pair := study.roles.network_and_line) or not study.answer:
        return ""
    verdict = study.verdict(*pair)
    if verdict.outcome == "too little data":
        return "There is too little data to say whether a neural network helps."
    if not study.signal.found:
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
    }[study.answer]


def which_was_saved(study: Study) -> str:
    saved, best = (escape(study.names[model]) for model in (study.recommended, study.ranking[0]))
    if saved != best:
        return f"The best scores are those of “{best}”, which cannot be saved, so the {saved} was saved."
    if study.saved.is_constant:
        return f"The saved model is the {saved}, which gives every row the same answer."
    if study.is_saved_on_a_tie:
        return f"The {saved} is simpler and scored within {TIE:.0%} of the best, so it was saved."
    if not study.signal.found:
        return f"The {saved} scored best, and was saved."
    if not beats(study.held_out, study.recommended, study.roles.baseline, by=0):
        return f"The {saved} was saved, as the best model that uses the features."
    why = "its probabilities were" if study.held_out.metric == "log_loss" else "it scored"
    return f"The {saved} is recommended, and was saved: {why} best."


def key_figure(study: Study) -> Captioned:
    problem = study.problem
    saved = study.names[study.recommended]
    if problem.labels:
        by_rank = study.held_out.examples.has_rare_class
        scores = np.array([study.held_out.interval(model, "auc" if by_rank else "error") for model in study.models]).T
        value, low, high = 100 * scores if by_rank else 100 - 100 * scores[[0, 2, 1]]
        label = "Pairs ranked rightly, of 100" if by_rank else f"Right answers in 100 {whom(study)}"
        titles = [study.names[model] for model in study.models]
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
            fitted.plot_fit(problem, {saved: study.saved.fit_}, WIDE),
            point=f"What the {escape(saved)} predicts for each value of {name(problem.inputs[0])}.",
            reading=fitted.about_fit(problem),
            key=True,
        )
    y, predicted = study.held_out.once(study.recommended)
    return figure(
        plots.plot_points(
            predicted, y, f"Predicted {problem.target}", f"Observed {problem.target}", slope=1, width=WIDE
        ),
        point="The nearer a point is to the grey line, the better it was predicted.",
        reading=f"Each point is a row, predicted by the {escape(saved)} without having learnt from it."
        + thinning_note(len(y)),
        key=True,
    )
