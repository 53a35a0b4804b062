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
    "valley": "falls until {}, and then rises",
    "peak": "rises until {}, and then falls",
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
    leading = study.problem.encoder.names[reliance.order[0]]
    direction = replace(reliance.direction, effect=None) if briefly else reliance.direction
    way = which_way(study, direction)
    relies = markup(t"The model relies {Safe('' if is_alone else 'most ')}on {leading:name}")
    if not direction.effect:
        return markup(t"{relies}: {way}.")
    # The effect is not the saved model's own.
    if is_alone:
        return markup(t"In a plain linear fit, {way}.")
    return markup(t"{relies}. In a plain linear fit, with all else equal, {way}.")


def which_way(study: Study, direction: Direction) -> Safe:
    problem = study.problem
    if direction.effect:
        return in_words(study, direction.effect)
    if direction.shape == "mixed":
        return Safe("which way depends on the other columns")
    answer = name(problem.target)
    if problem.labels:
        answer = markup(t"the chance that {answer} is {problem.classes[-1]:name}")
    if not direction.ends:
        feature = Quantity.of_feature(problem, study.reliance.order[0])
        turn = markup(t"{feature.name:name} is about {feature.value(direction.turn or 0, 3)}")
        return markup(t"{answer} {Safe(SHAPES[direction.shape].format(turn))}")
    first, second = direction.ends
    if direction.shape == "classes":
        return markup(t"as it rises, {first:name} gains most in probability, and {second:name} loses most")
    if len(problem.classes) > 2:
        return markup(t"{second:name} is likelier than usual for {first:name}")
    return markup(t"on average, it puts {answer} highest for {first:name} and lowest for {second:name}")
