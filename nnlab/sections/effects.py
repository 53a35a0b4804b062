"""The table of effects: what goes with each input, in units, percentages or odds."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from nnlab.display.text import Blocks, Prose, Safe, markup, measured, names, prose, table
from nnlab.evaluation.effects import Effect
from nnlab.evaluation.study import Study
from nnlab.sections.terms import Quantity, between, told_apart

MOST_FEATURES = 12
MOST_ROWS = 24
LACKS = {
    "collinear": "that others can stand in for, or that does not vary",
    "separates": "whose weight the rows leave open, because the classes can be separated",
    "alone": "whose weight, with the others held still, hangs on one row, group or stretch of rows",
}
ERRORS = {
    "HC4": "The intervals allow for some rows being harder to predict than others.",
    "Wald": "Each interval is about two standard errors either way, in log odds.",
    "groups": "The intervals come from leaving out each group in turn.",
    "time": "The intervals come from leaving out five stretches of time in turn. A shared trend can make an effect.",
}


@dataclass(frozen=True)
class Step:
    """The change in an input that its effect is told for."""

    size: float  # On the fitted scale.
    words: str  # Before the input's name, such as "10% more". Empty for one value against another.
    values: tuple[str, str] | None = None


def _step(study: Study, effect: Effect) -> Step:
    own = effect.input
    if own.label is not None and own.against is not None:
        return Step(1, "", (own.label, own.against))
    assert own.column is not None
    if own.column != study.problem.encoder.slices[own.feature].start:
        return Step(1, "", ("blank", "given"))
    if study.scales.log_inputs[own.column]:
        return Step(float(np.log(1.1)), "10% more")
    quantity = Quantity.of_feature(study.problem, own.feature)
    values = study.problem.distinct.X[:, own.column]
    values = values[~np.isnan(values)]
    low, high = values.min(), values.max()
    if np.isin(values, (low, high)).all():
        return Step(high - low, "", (quantity.value(high), quantity.value(low)))
    # A round step near the spread, so that the effect is neither tiny nor far beyond the rows.
    step = float(10.0 ** np.floor(np.log10(2 * quantity.factor * values.std())))
    step = max(step, 1) if np.all(values % 1 == 0) else step
    unit = quantity.gap_unit.removesuffix("s") if step == 1 and quantity.unit == "%" else quantity.gap_unit
    return Step(step / quantity.factor, " ".join(filter(None, [measured(step), unit, "more"])))


def _changes(study: Study, effect: Effect) -> list[float]:
    """Return the estimate and its ends for one step: as odds ratios, in percent, or in the target's shown unit."""
    changes = _step(study, effect).size * np.array([effect.estimate, effect.low, effect.high])
    with np.errstate(over="ignore"):
        if effect.classes:
            return list(np.exp(changes))
        if study.scales.log_target:
            return list(100 * np.expm1(changes))
    return list(Quantity.of_target(study.problem).factor * changes)


def _texts(study: Study, effect: Effect, changes: list[float]) -> list[str]:
    if effect.classes:
        # An end near 1 must show on which side of it it lies.
        return told_apart([*changes, 1.0], 3)[:-1]
    if study.scales.log_target:
        return [f"{text}%" for text in told_apart(changes, 2, signed=True)]
    return told_apart(changes, 3, signed=True)


def _kind(effect: Effect) -> str:
    assert effect.between is not None
    side = "between" if effect.between >= 0.5 else "within"
    return side if abs(effect.between - 0.5) > 0.49 else f"mostly {side}"


def in_words(study: Study, effect: Effect) -> Safe:
    """Word an effect on a number or on two classes, as in "each 10% more body goes with 7.4% more brain"."""
    problem = study.problem
    step = _step(study, effect)
    feature = problem.encoder.names[effect.input.feature]
    cause = markup(t"each {'extra unit of' if step.words == '1 more' else step.words} {feature:name}")
    if step.values:
        cause = markup(t"{feature:name} being {step.values[0]:name} rather than {step.values[1]:name}")
    size = _texts(study, effect, _changes(study, effect)[:1])[0].lstrip("+−")
    if effect.classes:
        result = markup(t"{size} times the odds that {problem.target:name} is {effect.classes[0]:name}")
    else:
        unit = "" if study.scales.log_target else Quantity.of_target(problem).gap_unit
        result = markup(t"{f'{size} {unit}'} {'more' if effect.estimate > 0 else 'less'} {problem.target:name}")
    where = markup(t", {_kind(effect)} values of {problem.group:name}") if problem.group else Safe("")
    return markup(t"{cause} goes with {result}{where}")


def section(study: Study) -> Blocks:
    effects = study.effects
    if not effects.each:
        return Blocks(prose("With so many inputs and classes, the effect of each is not estimated."))
    known = [effect for effect in effects.each if not effect.lack]
    shown = _that_matter(study, known)
    return Blocks(shown and table(_columns(study, shown), _caption(study, shown, known), words=TEXT), _lacks(study))


TEXT = ("Odds of", "Compares")


def _that_matter(study: Study, known: list[Effect]) -> list[Effect]:
    """Give each leading feature a row, and share the other rows out, so that many labels crowd nothing out."""
    by_feature = defaultdict[int, list[Effect]](list)
    for effect in sorted(known, key=lambda effect: -abs(effect.estimate) / (effect.high - effect.low or 1e-300)):
        by_feature[effect.input.feature].append(effect)
    features = (
        sorted(by_feature) if study.saved.is_constant else [at for at in study.reliance.order if at in by_feature]
    )
    ranked = [by_feature[at] for at in features[:MOST_FEATURES]]
    depth = max((n for n in range(1, 9) if sum(len(own[:n]) for own in ranked) <= MOST_ROWS), default=1)
    return [effect for own in ranked for effect in own[:depth]]


def _columns(study: Study, shown: list[Effect]) -> dict[str, list[str]]:
    problem = study.problem
    columns = defaultdict[str, list[str]](list)
    heading = "Odds ratio" if problem.labels else f"Change in {problem.target}"
    if not problem.labels and not study.scales.log_target and problem.unit:
        heading += f" ({Quantity.of_target(problem).gap_unit})"
    for effect in shown:
        step = _step(study, effect)
        feature = problem.encoder.names[effect.input.feature]
        columns["Input"].append(f"{feature}: {' against '.join(step.values) if step.values else step.words}")
        if effect.classes and len(problem.classes) > 2:
            columns["Odds of"].append(" to ".join(effect.classes))
        estimate, low, high = _texts(study, effect, _changes(study, effect))
        columns[heading].append(estimate)
        columns["95% interval"].append(between(low, high))
        if problem.group:
            columns["Compares"].append(f"{_kind(effect)} groups")
    return columns


def _caption(study: Study, shown: list[Effect], known: list[Effect]) -> str:
    problem = study.problem
    effects = study.effects
    what = f"{problem.target} changes"
    if problem.labels:
        what = "the odds multiply"
    if len(problem.classes) == 2:
        what = f"the odds of “{problem.classes[1]}” against “{problem.classes[0]}” multiply"
    inputs = "each input, while the others stay as they are" if len(problem.encoder.features) > 1 else "the input"
    sentences = [
        f"How {what} with {inputs}.",
        *(["Odds are one chance over another: 75% against 25% is odds of 3."] if problem.labels else []),
        f"All come from one {'logistic' if problem.labels else 'least-squares'} fit without a penalty,",
        "which is not the saved model, and which draws a straight line through any curve.",
        ERRORS[effects.errors],
    ]
    if len(problem.encoder.features) > 1:
        sentences.append("Inputs that nearly fix each other cannot change alone, and can get huge effects.")
    if any((effect.between or 0) >= 0.5 for effect in shown):
        sentences.append(
            f"An input that varies between values of {problem.group} compares different ones, which may differ in "
            f"other ways too. To compare within them, make {problem.group} a feature and not the group."
        )
    if effects.rows < len(problem.distinct.X):
        sentences.append(f"To save time, the fit uses {effects.rows:,} rows.")
    if problem.distinct.has_gaps:
        sentences.append("Filled gaps count as if they were measured.")
    if len(shown) < len(known):
        sentences.append(f"These are {len(shown)} of {len(known):,} effects; the results file has all.")
        sentences.append("The leading features come first and, within a feature, its clearest effects.")
    return " ".join(sentences)


def _lacks(study: Study) -> Prose | None:
    lead = "For some or all pairs of classes, no effect" if len(study.problem.classes) > 2 else "No effect"
    sentences = []
    for lack, reason in LACKS.items():
        lacking = [effect for effect in study.effects.each if effect.lack == lack]
        if not lacking:
            continue
        inputs = names(dict.fromkeys(effect.input.name for effect in lacking))
        sentences.append(markup(t"{lead} is given for an input {reason}: {inputs}."))
    return prose(*sentences) if sentences else None
