"""A methods paragraph to paste into a paper, with its references."""

from importlib.metadata import version

import numpy as np

from nnlab.display.text import Blocks, bullets, name, prose
from nnlab.errors import count
from nnlab.evaluation.study import Study

BREIMAN = "Breiman, L. (2001). Random forests. *Machine Learning* 45, 5-32."
REFERENCES = [
    "Hoerl, A. E. and Kennard, R. W. (1970). Ridge regression: biased estimation for nonorthogonal problems. "
    "*Technometrics* 12, 55-67.",
    "Nadeau, C. and Bengio, Y. (2003). Inference for the generalization error. *Machine Learning* 52, 239-281.",
    "Ojala, M. and Garriga, G. C. (2010). Permutation tests for studying classifier performance. "
    "*Journal of Machine Learning Research* 11, 1833-1863.",
]


def section(study: Study) -> Blocks:
    problem = study.problem
    rows, splits = len(study.held_out.examples.X), len(study.held_out.splits)
    kind = "least squares" if not problem.labels else "multinomial logistic regression"
    if len(problem.labels) == 2:
        kind = "logistic regression"
    scheme = f"{splits} cross-validation splits"
    if problem.time:
        scheme = f"{splits} splits that each tested on rows later by {name(problem.time)} than their training rows"
    ranks_features = len(problem.encoder.names) > 1 and not study.saved.is_constant
    paragraph = prose(
        f"We predicted {name(problem.target)} from {count(len(problem.encoder.names), 'feature')} in",
        f"{count(len(problem.distinct.X), 'row')}, using nnlab {version('nnlab')}.",
        f"We compared a constant baseline, {kind} with a ridge penalty (Hoerl and Kennard 1970), and a neural network",
        f"with one hidden layer of tanh units and weight decay, on {scheme}",
        f"of a sample of {rows:,} rows." if rows < len(problem.distinct.X) else "of all rows.",
        problem.group and f"Rows that share a value of {name(problem.group)} stayed on one side of each split.",
        "Scaling and both penalties were learnt from each split's training rows alone.",
        "So was the filling of missing values from the other features."
        if np.isnan(study.held_out.examples.X).any()
        else "",
        f"Differences in held-out {'log loss' if problem.labels else 'RMSE'} have 95% intervals corrected for the",
        "overlap of the splits (Nadeau and Bengio 2003). Any association between features and target, and any beyond",
        "a linear one, were tested by randomisation at the 5% level (Ojala and Garriga 2010).",
        "The model with the lowest held-out loss, or a simpler one that all but equalled it, was refitted on all rows.",
        "The importance of features was measured by permutation (Breiman 2001)." if ranks_features else "",
    )
    return Blocks(paragraph, bullets([BREIMAN, *REFERENCES] if ranks_features else REFERENCES))
