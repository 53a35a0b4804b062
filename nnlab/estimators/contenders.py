"""The three models that answer whether a network helps."""

from nnlab.estimators.base import Estimator
from nnlab.estimators.linear import LogisticRegression, Majority, Mean, Ridge
from nnlab.estimators.mlp import MLPClassifier, MLPRegressor
from nnlab.models.examples import Examples


def contenders(examples: Examples, seed: int = 0) -> dict[str, Estimator]:
    """Return the baseline, a tuned linear model and a tuned network, the simplest first."""
    if examples.is_classification:
        return {"majority": Majority(), "ridge": LogisticRegression(penalty="auto"), "mlp": MLPClassifier(seed=seed)}
    return {"mean": Mean(), "ridge": Ridge(), "mlp": MLPRegressor(seed=seed)}
