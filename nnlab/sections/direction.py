"""The sentence on which feature the saved model relies on most, and which way it goes."""

from dataclasses import replace

from nnlab.display.text import Safe, markup, name
from nnlab.evaluation.reliance import Direction
from nnlab.evaluation.study import Study
from nnlab.sections.effects import in_words
from nnlab.sections.terms import Quantity

SHAPES = {
    "rises": "rises with it",
    "falls": "falls as it rises",
    "mostly rises": "rises with it, for most rows",
    "mostly falls": "falls as it rises, for most rows",
    "valley": "falls{before} until {turn}, and then rises{after}",
    "peak": "rises{before} until {turn}, and then falls{after}",
    "varies": "both rises and falls along it",
}


def what_matters(study: Study, *, briefly: bool = False) -> str:
    """`briefly` gives the direction without its effect."""
    if study.saved.is_constant:
        return ""
    reliance = study.reliance
    is_alone = len(reliance.order) == 1
    if not reliance.direction:
        return "" if is_alone else "No single column clearly matters most."
    direction = replace(reliance.direction, effect=None) if briefly else reliance.direction
    way = which_way(study, direction)
    relies = markup(t"The model relies {leader(study)}")
    if not direction.effect:
        return markup(t"{relies}: {way}.")
    # The effect is not the saved model's own.
    if is_alone:
        return markup(t"In a plain linear fit, {way}.")
    return markup(t"{relies}. In a plain linear fit, with all else equal, {way}.")


def leader(study: Study) -> Safe:
    """Say how the model relies on its leading feature, as in "most on age"."""
    reliance = study.reliance
    on = "on" if len(reliance.order) == 1 else "most, by a little, on" if reliance.is_close else "most on"
    return markup(t"{on} {study.problem.encoder.names[reliance.order[0]]:name}")


def taken_alone(study: Study) -> str:
    """The figure of the data shows each feature alone, where it can go less far, or the other way."""
    if study.saved.is_constant or not (direction := study.reliance.direction) or not direction.offset:
        return ""
    leading = study.problem.encoder.names[study.reliance.order[0]]
    how = {"reversed": "so taken alone it goes the other way", "cancelled": "and cancel part of its effect"}
    return markup(t"Other columns change with {leading:name}, {how[direction.offset]}.")


def _roughly(feature: Quantity, turn: float) -> str:
    """A curve is known at a few values only, so its turn gets two digits."""
    return feature.value(float(f"{turn:.{2 + feature.shared_digits}g}"))


def which_way(study: Study, direction: Direction) -> Safe:
    problem = study.problem
    if direction.effect:
        return in_words(study, direction.effect)
    if direction.shape == "mixed":
        return Safe("which way is unclear, as a plain linear fit disagrees")
    answer = name(problem.target)
    if problem.labels:
        answer = markup(t"the chance that {answer} is {problem.classes[-1]:name}")
    feature = Quantity.of_feature(problem, study.reliance.order[0])
    if not direction.ends:
        turn = markup(t"{feature.name:name} is about {_roughly(feature, direction.turn or 0)}")
        sides = {side: " a little" if side == direction.slight else "" for side in ("before", "after")}
        return markup(t"{answer} {Safe(SHAPES[direction.shape].format(turn=turn, **sides))}")
    first, second = direction.ends
    if direction.shape == "classes":
        return markup(t"as it rises, {first:name} gains most in probability, and {second:name} loses most")
    if len(problem.classes) > 2:
        return markup(t"{second:name} is likelier than usual for {first:name}")
    return markup(t"on average, it puts {answer} higher where {feature.name:name} is {first:name} than {second:name}")
