"""Models that a lab trained by its own rule. They come from model files, and only predict."""

from collections.abc import Sequence
from dataclasses import dataclass

from nnlab.errors import InputError
from nnlab.estimators.base import Classifier, ProbabilityClassifier
from nnlab.models.examples import Array, Examples
from nnlab.models.fit import Fit


class TrainedInNotebook(Classifier):
    description = "a model trained in a lab"

    def fit_each(self, examples: Examples, trainings: Sequence[Array]) -> list[Fit]:
        raise InputError("A lab trained this model, and only the lab can train it again. Try MLPClassifier.")


@dataclass(eq=False)
class LabNetwork(TrainedInNotebook, ProbabilityClassifier):
    hidden: int
    learning_rate: float
    epochs: int
    seed: int


@dataclass(eq=False)
class LabPerceptron(TrainedInNotebook):
    learning_rate: float
    tolerance: float
    carry_output: bool
    seed: int
