"""Choosing penalties and sizes."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import linear_model
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV
from support import bundled

import nnlab
from nnlab import LogisticRegression, MLPClassifier, MLPRegressor
from nnlab.estimators.linear import Ridge
from nnlab.models import training
from nnlab.models.examples import Examples
from nnlab.models.sizes import search_sizes

GATES = [[0, 0], [0, 1], [1, 0], [1, 1]]
SEARCH = {"activation": "tanh", "restarts": 50, "folds": 10, "weight_decay": 0.01, "seed": 0}


def table(X, y, classify=False):
    return Examples(np.asarray(X, float), np.asarray(y, float).reshape(len(X), -1), classify, np.arange(len(X)))


@pytest.mark.parametrize("truth", [[0, 1, 1, 0], [0, 0, 0, 1], [0, 1, 1, 1]], ids=["xor", "and", "or"])
@pytest.mark.parametrize("seed", range(3))
def test_four_rows_give_their_truth_table(truth, seed):
    assert_allclose(MLPClassifier(seed=seed).fit(GATES, truth).predict_proba(GATES)[:, 1], truth, atol=0.1)
    assert_allclose(MLPRegressor(seed=seed).fit(GATES, truth).predict(GATES), truth, atol=0.1)


@pytest.mark.parametrize(
    "model", [MLPRegressor(), MLPClassifier(), MLPClassifier(3), LogisticRegression("auto")], ids=repr
)
def test_a_fit_learns_nothing_from_its_test_rows_through_the_fits_beside_it(model):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(90, 3)), rng.random(90) < 0.5
    X[:, 0] += 2 * y
    trainings = [np.arange(60), np.arange(30, 90), np.r_[:30, 60:90]]
    other_X, other_y = X.copy(), y.copy()
    other_X[60:], other_y[60:] = 5 * X[60:] + 1, ~y[60:]
    first, second = (
        model.fit_each(table(*rows, model.is_classifier), trainings) for rows in ((X, y), (other_X, other_y))
    )
    assert_array_equal(first[0].weights, second[0].weights)
    assert not np.allclose(first[1].scores(X), second[1].scores(X))


def test_results_do_not_depend_on_the_number_of_threads(monkeypatch):
    monkeypatch.setattr(training, "BLOCK_BYTES", 100_000)
    rng = np.random.default_rng(0)
    X = rng.normal(size=(100, 3))
    examples, trainings = table(X, X[:, 0] ** 2 + rng.normal(size=100)), [rng.permutation(100)[:80] for _ in range(6)]
    weights = []
    for threads in "1", "4":
        monkeypatch.setenv("NNLAB_THREADS", threads)
        weights.append([fit.weights for fit in MLPRegressor().fit_each(examples, trainings)])
    assert_array_equal(*weights)


def test_the_default_network_follows_the_bend_of_infant_mortality():
    age, risk = bundled("us_mortality").to_numpy().T
    model = MLPRegressor().fit(age[::2, None], risk[::2])
    # A smooth trend misses the ages from 3 to 30 by about 0.5.
    assert np.sqrt(np.square(model.predict(age[3:31:2, None]) - risk[3:31:2]).mean()) < 0.25


def test_chosen_penalties_do_as_well_as_scikit_learns():
    rng, ratios = np.random.default_rng(0), []
    for rows, inputs, strength in [(40, 4, 1), (60, 100, 0.2), (150, 10, 0.1), (300, 5, 1)] * 3:
        X = rng.normal(size=(rows + 2000, inputs))
        y = X @ rng.normal(0, strength, inputs) + rng.logistic(size=len(X))
        ridges = Ridge(), linear_model.RidgeCV(np.logspace(-3, 5, 30))
        squares = [np.square(m.fit(X[:rows], y[:rows]).predict(X[rows:]) - y[rows:]).mean() for m in ridges]
        search = GridSearchCV(
            linear_model.LogisticRegression(), {"alpha": np.logspace(3, -2, 6)}, scoring="neg_log_loss"
        )
        chances = [m.fit(X[:rows], y[:rows] > 0).predict_proba(X[rows:]) for m in (LogisticRegression("auto"), search)]
        ratios.append([np.divide(*squares), np.divide(*(log_loss(y[rows:] > 0, p) for p in chances))])
    assert np.all(np.mean(ratios, axis=0) < 1.02)


@pytest.mark.parametrize("model", [Ridge(), LogisticRegression("auto")], ids=repr)
@pytest.mark.parametrize("tie", ["groups", "times"])
def test_rows_that_give_each_other_away_do_not_weaken_the_penalty(model, tie):
    # Thirty cases of pure noise, each measured five times in a row.
    rng, case = np.random.default_rng(0), np.arange(150) // 5
    X, y = rng.normal(size=(30, 25))[case] + 0.05 * rng.normal(size=(150, 25)), rng.normal(size=30)[case]
    loose = table(X, y > 0 if model.is_classifier else y, model.is_classifier)
    tied = replace(loose, groups=case) if tie == "groups" else replace(loose, times=np.arange(150))
    fooled, wary = (model.fit_each(examples, [np.arange(150)])[0].decay for examples in (loose, tied))
    assert fooled < 1 and wary > 10


def test_a_larger_size_never_ends_worse_than_a_smaller():
    age, risk = bundled("us_mortality").to_numpy().T
    found = search_sizes(
        table(age[:, None], risk), [20, 1, 2, 4, 5, 10], **SEARCH | {"restarts": 10, "weight_decay": 0}
    )
    best = [errors[0] for _, errors in sorted(zip(found.sizes, found.restart_errors, strict=True))]
    assert np.all(np.diff(best) < 0) and best[-1] < 0.02
    assert np.all(found.training_rmse < found.cv_rmse)


def test_the_search_on_the_course_table(shared):
    flies = nnlab.read_table(shared / "data/course/mortality.csv")
    found = search_sizes(table(flies[["Day"]], flies.LMR), [1, 2, 4, 5], **SEARCH)
    assert np.all(np.array([errors[0] for errors in found.restart_errors]) <= [28.6, 11.5, 5.8, 5.7])
    assert found.chosen in (4, 5) and (found.starts, found.rows) == (50, 136)


def test_restart_errors_of_a_long_table_are_those_of_all_its_rows():
    rng = np.random.default_rng(0)
    X, noise = rng.normal(size=(20_000, 2)), rng.normal(size=20_000)
    found = search_sizes(table(X, 5 * np.tanh(X[:, 0]) + noise), [1], **SEARCH | {"restarts": 3})
    assert found.rows < 20_000 and found.restart_errors[0][0] == pytest.approx(0.5 * noise @ noise, rel=1e-3)
