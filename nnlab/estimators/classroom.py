"""The original labs' own training rules, with R's start weights, as estimators."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import DTypeLike

from nnlab.estimators.base import ProbabilityClassifier
from nnlab.estimators.linear import LinearClassifier
from nnlab.models import perceptron
from nnlab.models.examples import Array, Examples, Sample
from nnlab.models.fit import Fit
from nnlab.models.network import Network
from nnlab.models.optimisers import GradientDescent
from nnlab.models.training import Watcher, train
from nnlab.r import Random


def start_weights(network: Network, seed: int) -> Array:
    """Draw weights from N(0, 0.1²), input by input. Biases are 0."""
    random = Random(seed)
    weights = np.zeros(network.n_weights)
    for layer in network.layers(weights):
        W = layer[:, 1:].T
        W[:] = random.rnorm(W.size, sd=0.1).reshape(W.shape)
    return weights


def averaged(sample: Sample) -> Sample:
    """Make the rows' weights add up to 1, so that the loss is a mean."""
    weights = np.ones(len(sample)) if sample.row_weights is None else sample.row_weights
    return replace(sample, row_weights=weights / weights.sum())


@dataclass(eq=False)
class LabNetwork(ProbabilityClassifier):
    """One layer of logistic units, trained by full-batch gradient descent for a fixed number of epochs."""

    hidden: int = 5
    learning_rate: float = 0.05
    epochs: int = 5000
    seed: int = 123

    def network(self, inputs: int) -> Network:
        return Network((inputs, self.hidden, 1), "logistic", "logistic", "ce")

    def descend(
        self, samples: Sequence[Sample], dtype: DTypeLike = np.float64, watch: Watcher | None = None
    ) -> list[Fit]:
        network = self.network(samples[0].X.shape[1])
        starts = np.tile(start_weights(network, self.seed), (len(samples), 1))
        optimiser = GradientDescent(self.learning_rate)
        trained = train(network, starts, list(map(averaged, samples)), optimiser, self.epochs, dtype=dtype, watch=watch)
        return [
            Fit(network, weights, sample.scale_x, sample.scale_y, steps=self.epochs)
            for weights, sample in zip(trained.weights, samples, strict=True)
        ]

    def fit_each(self, examples: Examples, trainings: Sequence[Array]) -> list[Fit]:
        # Only predictions are wanted here, and single precision gives them in under half the time.
        return self.descend([examples.sample(rows) for rows in trainings], np.float32)


@dataclass(eq=False)
class LabPerceptron(LinearClassifier):
    """The batch perceptron that stops at the first pass without gain, and keeps an update it never scored."""

    learning_rate: float = 0.1
    tolerance: float = 0.01
    carry_output: bool = False
    seed: int = 7235

    def run(self, sample: Sample) -> tuple[Fit, list[float]]:
        """Return the fit, and the training error of each pass."""
        X, y = sample.inputs().T, 2 * sample.targets()[0] - 1
        start = np.roll(Random(self.seed).rnorm(X.shape[1]), 1)  # The lab draws the bias last.
        training = perceptron.passes(X, y, start, self.learning_rate, self.carry_output)
        weights, errors = perceptron.until_no_gain(training, self.tolerance)
        return Fit.linear(sample, weights, "linear", steps=len(errors)), errors

    def fit_each(self, examples: Examples, trainings: Sequence[Array]) -> list[Fit]:
        return [self.run(examples.sample(rows))[0] for rows in trainings]
