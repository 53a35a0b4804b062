"""Gaps are filled from the other features, as learnt on the training rows."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from nnlab import load_model
from nnlab.estimators.linear import Mean, Ridge
from nnlab.models.examples import Examples, Scaler
from nnlab.models.scales import Spread
from nnlab.preparing.problem import prepare
from nnlab.reading.frame import Table


def correlated(rng, rows, columns, correlation=0.6):
    covariance = correlation ** np.abs(np.subtract.outer(range(columns), range(columns)))
    return rng.multivariate_normal(np.zeros(columns), covariance, rows), covariance


def with_gaps(rng, X):
    return np.where(rng.random(X.shape) < 0.2, np.nan, X)


def test_with_many_rows_a_gap_gets_the_normal_conditional_mean():
    rng = np.random.default_rng(0)
    X, covariance = correlated(rng, 40_000, 4)
    scaler, row = Scaler.fit(with_gaps(rng, 5 + 3 * X)), np.array([1.0, np.nan, np.nan, -2.0])
    expected = covariance[1:3, ::3] @ np.linalg.solve(covariance[::3, ::3], row[::3])
    assert_allclose(scaler.apply(5 + 3 * row[None])[0, 1:3], expected, atol=0.05)


def test_other_rows_have_no_say_and_a_table_without_gaps_learns_nothing():
    rng = np.random.default_rng(0)
    complete, _ = correlated(rng, 60, 3)
    X, training = with_gaps(rng, complete), np.arange(40)
    other = np.vstack([X[:40], 100 * X[40:]])
    first, second, third = (
        Examples(A, complete[:, :1], False, np.arange(60)).sample(training) for A in (X, other, complete)
    )
    assert_array_equal(first.scale_x.apply(X), second.scale_x.apply(X))
    assert third.scale_x.loadings is None


def test_empty_and_constant_columns_and_empty_rows_give_no_nan():
    X = np.array([[np.nan, 0.1, 1], [np.nan, 0.1, 2], [np.nan, np.nan, 3], [np.nan] * 3])
    assert_allclose(Scaler.fit(X).apply(X), [[0, 0, -1], [0, 0, 0], [0, 0, 1], [0, 0, 0]], atol=1e-12)


@pytest.mark.parametrize(("columns", "at_most"), [(4, 1.05), (10, 1.0)])
def test_filling_predicts_complete_rows_as_well_as_dropping_or_better(columns, at_most):
    rng, errors = np.random.default_rng(0), []
    for _ in range(20):
        X, _ = correlated(rng, 700, columns)
        signal = X @ rng.normal(size=columns)
        y = signal / signal.std() + rng.normal(0, 0.5, 700)
        X[:200] = with_gaps(rng, X[:200])
        trainings = np.arange(200), np.flatnonzero(~np.isnan(X[:200]).any(axis=1))
        fits = Ridge().fit_each(Examples(X, y[:, None], False, np.arange(700)), trainings)
        errors.append([np.sqrt(np.mean((fit.scores(X[200:]) - y[200:]) ** 2)) for fit in fits])
    filling, dropping = np.mean(errors, axis=0)
    assert filling < at_most * dropping


@pytest.mark.parametrize("kind", [Ridge, Mean])
@pytest.mark.parametrize("missing", ["fill", "drop"])
def test_a_saved_model_answers_for_gaps_that_training_never_had(kind, missing, tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(correlated(rng, 200, 2, 0.95)[0], columns=["a", "b"]).assign(site=["x", "z"] * 100)
    problem = prepare(Table(frame.assign(y=frame.a + frame.b), {}, []), missing=missing)
    kind().fit_problem(problem, spread=Spread.even(-1.0, 2.0)).save(tmp_path / "m.json")
    model, row = load_model(tmp_path / "m.json"), pd.DataFrame({"a": [2.0], "b": [np.nan], "site": [None]})
    expected = np.nan if missing == "drop" else problem.examples.y.mean() if kind is Mean else 2 + 0.95 * 2
    assert model.fills_gaps == (missing == "fill")
    assert_allclose(model.predict_interval(row), [[expected - 1, expected + 2]], atol=0.15)


def test_the_model_file_of_a_wide_table_stays_small(tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 301))).rename(columns=lambda at: f"c{at}")
    Ridge(1.0).fit_problem(prepare(Table(frame, {}, []))).save(tmp_path / "m.json")
    assert (tmp_path / "m.json").stat().st_size < 150_000  # A full covariance would take over a megabyte.
