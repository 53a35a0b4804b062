"""The section "Limits of the result"."""

from nnlab.display.text import (
    Prose,
    measured,
    name,
    prose,
)
from nnlab.evaluation.study import Study
from nnlab.sections.data import MOST_PANELS, strongest_features


def section(study: Study) -> Prose:
    problem = study.problem
    features = [problem.encoder.features[at] for at in strongest_features(problem)]
    numeric = [feature for feature in features if not feature.levels][:MOST_PANELS]
    ranges = "; ".join(f"{name(f.name)} from {measured(f.low)} to {measured(f.high)}" for f in numeric)
    if problem.time:
        lead = f"All errors are for rows later by {name(problem.time)} than those that the model learnt from."
    else:
        lead = "All errors hold for interpolation: for new rows drawn like these, within the observed ranges"
        lead += f" (such as {ranges})." if numeric else "."
    return prose(
        lead,
        problem.group and f"They are for values of {name(problem.group)} that the model has not met.",
        "They say nothing of another population, or of what causes what.",
        "Only the models above were tried, and another kind might do better.",
    )
