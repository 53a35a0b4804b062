"""The parts that models play in a study, and the three that answer whether a network helps."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

from nnlab.estimators.base import Estimator
from nnlab.estimators.linear import LogisticRegression, Majority, Mean, Ridge
from nnlab.estimators.mlp import MLPClassifier, MLPRegressor
from nnlab.models.examples import Examples

# Notebooks and results files know the linear model and the network by these keys.
LINEAR = "ridge"
NETWORK = "mlp"
NAMES = {"majority": "baseline", "mean": "baseline", LINEAR: "linear model", NETWORK: "tuned network"}


@dataclass(frozen=True)
class Roles:
    """The keys of the models that play each part."""

    baseline: str
    linear: str | None
    network: str | None

    @classmethod
    def among(cls, models: Collection[str]) -> Self:
        """The first model is the baseline."""
        return cls(next(iter(models)), LINEAR if LINEAR in models else None, NETWORK if NETWORK in models else None)

    @property
    def network_and_line(self) -> tuple[str, str] | None:
        """The pair that answers whether a network helps, if both take part."""
        return (self.network, self.linear) if self.network and self.linear else None


def contenders(examples: Examples, seed: int = 0) -> dict[str, Estimator]:
    """Return the baseline, a tuned linear model and a tuned network, the simplest first."""
    if examples.is_classification:
        return {"majority": Majority(), LINEAR: LogisticRegression(penalty="auto"), NETWORK: MLPClassifier(seed=seed)}
    return {"mean": Mean(), LINEAR: Ridge(), NETWORK: MLPRegressor(seed=seed)}
