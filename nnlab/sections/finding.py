"""The first screen: what is predicted and how well, what matters most, whether a network helps, and what to do next."""

import os
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from nnlab.catalogue import Named
from nnlab.display.text import Safe, escape, markup, name, names, percent, plain_text
from nnlab.evaluation.choice import TIE
from nnlab.evaluation.standing import quoted_score, shortfall
from nnlab.evaluation.study import Study
from nnlab.evaluation.verdicts import FEWEST_CASES, MARGIN, Verdict
from nnlab.sections import decisions
from nnlab.sections.direction import taken_alone, what_matters
from nnlab.sections.terms import METRICS, Quantity, factor, independent_cases, whom

MOST_WORDS = 100  # Besides cautions.
NUMBER_WORDS = ["No", "One", "Two", "Three", "Four", "Five", "Six", "Seven", "Eight", "Nine"]


@dataclass(frozen=True)
class Finding:
    markdown: str
    text: str  # The same without the command, which depends on where the reader stands.
    headline: str


def section(
    study: Study, known: Named | None, answer: str | None, own_alarms: Sequence[str], own_cautions: Sequence[str]
) -> Finding:
    """`answer` takes the place of the sentence on whether a network helps. It and the others are Markdown."""
    model_file = os.environ.get("NNLAB_MODEL")  # The runner's word that it will write one.
    headline, *reservations = _how_well(study, known)
    closing = [does_a_network_help(study) if answer is None else answer, _which_is_saved(study, model_file)]
    leading = what_matters(study) if study.standing.link != "none" else ""
    if leading and len(plain_text(" ".join([headline, *reservations, leading, *closing])).split()) > MOST_WORDS:
        leading = what_matters(study, briefly=True)
    details = [*reservations, leading, *closing]
    alarms = [*map(escape, decisions.alarms(study.problem)), *own_alarms]
    paragraphs = [f'<p class="alarm"><strong>Caution.</strong> {alarm}</p>' for alarm in alarms]
    paragraphs.append(" ".join(filter(None, [f"**{headline}**", *details])))
    if cautions := [*own_cautions, *_cautions(study)]:
        paragraphs.append(f"<em>Note.</em> {' '.join(cautions)}")
    text = plain_text("\n\n".join(paragraphs))
    return Finding("\n\n".join([*paragraphs, *_next_step(study, model_file)]), text, plain_text(headline))


def _sources(study: Study, known: Named | None) -> Safe:
    features = study.problem.encoder.names
    if known and len(features) == 1:
        return Safe(escape(features[0].capitalize()))
    amount = NUMBER_WORDS[len(features)] if len(features) < 10 else f"{len(features):,}"
    if known:
        return Safe(f"{amount} {known.features}")
    return names(features) if len(features) <= 3 else Safe(f"{amount} columns")


def _score(study: Study, score: float) -> str:
    """Write a score of the standing's measure."""
    match study.standing.measure:
        case "typical_miss":
            return Quantity.of_target(study.problem).gap(score)
        case "typical_factor":
            return f"a factor of {factor(score)}"
    return f"{score:g}"


def _rare_and_common(study: Study) -> list[str]:
    return [study.problem.classes[at] for at in np.argsort(np.bincount(study.problem.distinct.y.astype(int)))]


def _scores(study: Study, known: Named | None) -> tuple[str, Safe]:
    """Return a verb, and the rest of a sentence that sets the saved model's score beside a plain guess."""
    problem = study.problem
    standing = study.standing
    target = Safe(known.target) if known else name(problem.target)
    own = _score(study, standing.model)
    guess = _score(study, standing.guessing)
    if standing.measure == "ranked_in_100":
        rare, common = _rare_and_common(study)
        order = markup(t"a case whose {problem.target:name} is {rare:name} above one that is {common:name}")
        return "rank", markup(
            t"{order} in {own} of 100 pairs of {whom(study)}, a tie being half; guessing gets {guess}."
        )
    if standing.measure == "right_in_100" and known:
        return "tell", markup(t"{target} in {own} of 100 {whom(study)}; guessing gets {guess}.")
    if standing.measure == "right_in_100":
        guessing = markup(t"guessing the commonest class gets {guess}")
        return "predict", markup(t"{target} rightly in {own} of 100 {whom(study)}; {guessing}.")
    miss = markup(t"a typical miss of {own} on {whom(study)}")
    return "predict", markup(t"{target} with {miss}; guessing the mean typically misses by {guess}.")


def _how_well(study: Study, known: Named | None) -> list[str]:
    """The first sentence is the headline."""
    problem = study.problem
    sources = _sources(study, known)
    verb, scores = _scores(study, known)
    if study.standing.link != "none":
        return [f"{sources} {verb}{'s' if len(problem.encoder.names) == 1 else ''} {scores}", *_reservations(study)]
    beyond = ", beyond trends and seasons" if problem.time else ""
    sentences = [f"No link was found from {sources[0].lower()}{sources[1:]} to {name(problem.target)}{beyond}."]
    if series := problem.decided.series:
        sentences.append(markup(t"But a season or other fast cycle along {series[0]:name} would be missed."))
    if study.held_out.cases < FEWEST_CASES:
        sentences.append(f"With only {independent_cases(study)}, even a strong link could be missed.")
    if not study.saved.is_constant:
        gain = "That gain"
        if study.standing.gain == "no better":
            gain = f"That is no better than guessing. Its gain by {METRICS[study.against_baseline.metric]}"
        sentences.append(f"The best model {verb}s {scores} {gain} may be chance.")
    return sentences


def _reservations(study: Study) -> list[str]:
    """Say where the quoted scores, the loss that chose the model and the test for a signal fall short or disagree."""
    standing = study.standing
    loss = METRICS[study.against_baseline.metric]
    sentences = []
    if standing.gain != "better":
        though = {
            "clearly lower": f"by another measure, {loss}, it clearly gains",
            "lower": f"its {loss} is better, and a test finds a link",
            "not lower": f"a test finds a link. It gains nothing by {loss}",
        }[standing.loss]
        sentences.append(f"That is {standing.gain} than guessing, though {though}.")
    elif standing.loss == "not lower":
        sentences.append(f"A test finds a link, but by its {loss} the model is no better than guessing.")
    elif study.held_out.cases < FEWEST_CASES:
        sentences.append(f"With only {independent_cases(study)}, the gain is uncertain.")
    elif standing.loss == "lower":
        sentences.append(f"By {loss}, though, the gain may be chance.")
    if standing.link == "unconfirmed" and study.problem.time:
        sentences.append("Trends or seasons, such as a weekly cycle, could explain all of it.")
    elif standing.link == "unconfirmed":
        sentences.append("The test for a signal does not confirm it.")
    return sentences


def does_a_network_help(study: Study) -> str:
    if not (pair := study.roles.network_and_line):
        return ""
    verdict = study.verdict(*pair)
    loss = METRICS[verdict.metric]
    if verdict.outcome == "too little data":
        return "There is too little data to say whether a neural network helps."
    if study.standing.link == "none":
        return "" if study.recommended == study.roles.network else "A neural network does not change that."
    if study.is_faultless(pair[1]):
        lower = f", though its {loss} is lower" if verdict.difference < 0 else ""
        return f"A linear model makes no mistake here, so a neural network is not needed{lower}."
    return _gain_of_network(study, verdict) if study.winner(*pair) == verdict.model else _no_gain(study, verdict)


def _gain_of_network(study: Study, verdict: Verdict) -> str:
    lower = f"its {METRICS[verdict.metric]} is {_share(-verdict.relative[0])} lower than a linear model's"
    gain = lower + _dissent(study, verdict.model, verdict.against)
    return {
        "helps": f"A neural network helps: {gain}.",
        "probably helps": f"A neural network probably helps: {gain}. That may be chance, but a test finds a curve.",
    }.get(study.answer or "", f"Whether a neural network helps is uncertain, although {gain}.")


def _no_gain(study: Study, verdict: Verdict) -> str:
    loss = METRICS[verdict.metric]
    if study.answer == "no better" and verdict.difference >= 0:
        how = "worse" if verdict.outcome == "worse" else "no better"
        return f"A neural network does {how} than a linear model, by {loss}."
    if study.answer == "no better" or -verdict.relative[1] < MARGIN:
        return f"By {loss}, a neural network gains little or nothing over a linear model."
    if verdict.difference > 0:
        return f"A neural network does not lower the {loss} here, but these rows cannot rule out a gain."
    return "These rows cannot tell whether a neural network helps."


def _share(share: float) -> str:
    """Near the 1% that makes a tie, a decimal shows on which side it lies."""
    return "over 99%" if share > 0.99 else percent(share) if share < 0.02 else f"{share:.0%}"


def _dissent(study: Study, network: str, linear: str) -> str:
    """The headline's measure may favour the line although the loss does not."""
    measure = study.standing.measure
    own, other = (shortfall(quoted_score(study.held_out, model, measure), measure) for model in (network, linear))
    if own <= other:
        return ""
    worse = {"right_in_100": "it is right less often", "ranked_in_100": "it ranks worse"}
    return f", while {worse.get(measure, 'its typical miss is larger')}"


def _which_is_saved(study: Study, model_file: str | None) -> str:
    title = study.names[study.recommended]
    where = markup(t"is saved as {model_file:name}") if model_file else Safe("is the one to save")
    if study.why_saved == "unsaveable":
        best = study.names[study.ranking[0]]
        return markup(t"The best scores are those of “{best}”, which cannot be saved, so the {title} {where}.")
    if study.saved.is_constant:
        return markup(t"The {title}, which gives every row the same answer, {where}.")
    if study.why_saved == "tie":
        return markup(
            t"The {title}, simpler and within {TIE:.0%} of the best {METRICS[study.held_out.metric]}, {where}."
        )
    return markup(t"The {title} {where}.")


def _next_step(study: Study, model_file: str | None) -> list[str]:
    if not model_file:
        return ['<p class="next">No file is written here. Run the notebook with <code>nnlab run</code> for that.</p>']
    if study.saved.is_constant:
        return []
    command = predict_command(model_file)
    return [markup(t'<p class="next">To predict for the rows of a file <code>new.csv</code>: {command:name}</p>')]


def predict_command(model_file: str) -> str:
    return shlex.join(["nnlab", "predict", f"./{model_file}" if model_file[0] == "-" else model_file, "new.csv"])


def _hidden_by_the_score(study: Study) -> Iterator[str]:
    """The headline's score flatters a model if most rows have one value or class, or if a few are far harder."""
    standing = study.standing
    target = Quantity.of_target(study.problem)
    if standing.closer_median is not None:
        median = target.value(standing.closer_median)
        yield markup(t"Always guessing the median, {median}, has a smaller typical miss than the model.")
    if standing.far_rmse is not None:
        own, guess = map(target.gap, [standing.far_rmse, study.held_out.overall(study.roles.baseline, "rmse")])
        yield markup(t"Some rows are missed by far more: the RMSE is {own}, against {guess} for guessing.")
    if standing.few_found is not None:
        few = f"only {percent(standing.few_found)}" if standing.few_found else "none"
        rare, _ = _rare_and_common(study)
        yield markup(t"By answering the likelier class, the model finds {few} of the cases that are {rare:name}.")


def _unlucky_baseline(study: Study) -> str:
    """With a tie between classes, or a drift in time, training rows point to the wrong class for the test rows."""
    if (commonest := study.standing.commonest_class) is None:
        return ""
    return f"The baseline guesses from training rows. With hindsight, one fixed answer would get {commonest:g} of 100."


def _cautions(study: Study) -> list[str]:
    problem = study.problem
    cautions = list(map(escape, decisions.cautions(problem, weak=study.standing.is_weak)))
    if study.is_formula and not problem.decided.giveaways:
        cautions.append(markup(t"The fit is all but exact, so {problem.target:name} may be computed from the others."))
    if study.standing.link != "none":
        cautions += [*_hidden_by_the_score(study), taken_alone(study)]
    cautions.append(_unlucky_baseline(study))
    if (
        not study.is_formula
        and (individuals := problem.individuals)
        and (score := study.on_new_individuals) is not None
    ):
        own = _score(study, score)
        result = f"the model gets {own} of 100" if problem.labels else f"the typical miss is {own}"
        advice = decisions.advice(problem, "group", individuals.column)
        known = markup(
            t"The scores are mostly for more rows of the same {individuals.count:,} values of {individuals.column:name}"
        )
        cautions.append(markup(t"{known}; for a new value, {result}. To build the model for those, {advice}."))
    return list(filter(None, cautions))
