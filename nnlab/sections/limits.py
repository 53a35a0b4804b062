"""The section "Limits of the result"."""

import numpy as np

from nnlab.display.text import Prose, markup, prose
from nnlab.evaluation.study import Study
from nnlab.preparing.problem import Problem
from nnlab.sections.data import MOST_PANELS, closest_features
from nnlab.sections.terms import Quantity


def section(study: Study) -> Prose:
    problem = study.problem
    features = problem.encoder.features
    ranges = []
    amounts = [at for at in closest_features(problem, study.scales) if not features[at].levels]
    for at in [at for at in amounts if not _is_switch(problem, at)][:MOST_PANELS]:
        quantity = Quantity.of_feature(problem, at)
        low, high = map(quantity.value, (features[at].low, features[at].high))
        ranges.append(markup(t"{quantity.name:name} from {low} to {high}"))
    if problem.time:
        lead: str = markup(t"The held-out scores are for rows later by {problem.time:name} than the training rows.")
    else:
        lead = "The held-out scores are for new rows drawn like these."
        if ranges:
            lead += f" Beyond the observed ranges (such as {'; '.join(ranges)}), errors can be far larger."
    return prose(
        lead,
        problem.group and markup(t"The scores are for values of {problem.group:name} that the model has not met."),
        "The scores say nothing of another population, or of what causes what.",
        "Only the models above were tried, and another kind might do better.",
    )


def _is_switch(problem: Problem, position: int) -> bool:
    """A column of two values has nothing beyond its range."""
    values = problem.examples.X[:, problem.encoder.slices[position].start]
    return len(np.unique(values[~np.isnan(values)])) <= 2
