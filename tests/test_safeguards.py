"""Each safeguard of the statistics, on the kind of table that misleads without it."""

from dataclasses import dataclass

import numpy as np
import pytest
from support import examples_of, study_of

from nnlab.estimators.linear import Majority
from nnlab.evaluation.randomisation import find_curvature, find_signal


@dataclass
class Covariances:
    """A quick model without probabilities: it weighs each input by its covariance with the class."""

    weights: np.ndarray | None = None
    probabilistic = False

    def fit_each(self, examples, trainings):
        return [Covariances((examples.y[rows] - examples.y[rows].mean()) @ examples.X[rows]) for rows in trainings]

    def scores(self, X):
        return X @ self.weights


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_normal_scores_keep_a_few_huge_targets_from_hiding_a_signal(rng):
    def found():
        x = rng.normal(size=100)
        return find_signal(examples_of(x[:, None], x + rng.standard_cauchy(100), classify=False)).found

    assert sum(found() for _ in range(20)) >= 16  # A rank test has a power of about 99% here.


def test_strata_by_size_keep_a_few_small_groups_from_making_a_signal(rng):
    person = np.repeat(np.arange(24), [1] * 4 + [15] * 20)

    def found():
        X = rng.normal(size=(len(person), 4))
        return find_signal(examples_of(X, rng.normal(size=len(person)), classify=False, groups=person)).found

    assert sum(found() for _ in range(30)) <= 4  # At a true 5%, five of 30 has a chance of 1.6%.


def test_the_correction_for_leverage_keeps_a_line_in_many_features_straight(rng):
    def found():
        X = rng.normal(size=(60, 20))
        return find_curvature(examples_of(X, X[:, 0] + rng.normal(size=60), classify=False)).found

    assert sum(found() for _ in range(30)) <= 4


def test_the_wider_interval_of_an_auc_keeps_noise_from_beating_the_baseline(rng):
    def is_better():
        examples = examples_of(rng.normal(size=(200, 4)), np.arange(200) < 20)
        models = {"majority": Majority(), "linear": Covariances()}
        return study_of(models, examples, repeats=30, train_fraction=0.8).verdicts[0].outcome == "better"

    assert sum(is_better() for _ in range(300)) <= 13  # One end of a 95% interval is 2.5%, and 14 has a chance of 2%.
