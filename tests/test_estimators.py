import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.optimize import least_squares, linprog
from sklearn import datasets, linear_model
from sklearn.base import clone, is_classifier
from sklearn.model_selection import GridSearchCV, KFold, LeaveOneOut, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support import bundled, standardised

from nnlab import ConvergenceWarning, InputError, LogisticRegression, MLPClassifier, MLPRegressor, Perceptron
from nnlab.estimators.linear import Majority, Ridge
from nnlab.models.examples import with_ones
from nnlab.models.restarts import averaged
from nnlab.models.ridge import RidgePath
from nnlab.r import neuralnet

pytestmark = pytest.mark.filterwarnings("ignore::nnlab.errors.ConvergenceWarning")
ALL = [MLPRegressor, MLPClassifier, Perceptron, LogisticRegression]
KFOLD = KFold(3, shuffle=True, random_state=0)
GATES = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])


@pytest.fixture(scope="module")
def body():
    table = bundled("body")[::3]
    return table.iloc[:, :4], (table.sex == "M").astype(int)


def answers(model, X):
    return getattr(model, "predict_proba", getattr(model, "decision_function", model.predict))(X)


@pytest.mark.parametrize("kind", ALL)
def test_units_column_order_and_letter_case_change_nothing(kind, body):
    X, y = body
    before = X.copy()
    model = kind().fit(X, y)
    other_units = X * [1e6, 1e-6, 2.54, 1] + [0, 0, 0, 1000]
    assert_allclose(answers(kind().fit(other_units, y), other_units), answers(model, X), atol=1e-6)
    shuffled = X.iloc[:, ::-1].rename(columns=str.upper).assign(extra="unused")
    assert_array_equal(answers(model, shuffled), answers(model, X))
    pd.testing.assert_frame_equal(X, before)


def test_the_seed_decides_the_weights(body):
    first, again, other = (MLPClassifier(seed=seed).fit(*body).weights_[0] for seed in (1, 1, 2))
    assert_array_equal(first, again)
    assert not np.allclose(first, other)


@pytest.mark.parametrize(("kind", "grid"), list(zip(ALL, ["hidden", "hidden", "max_passes", "penalty"], strict=True)))
def test_inside_scikit_learn(kind, grid, body):
    assert is_classifier(kind()) == (kind is not MLPRegressor)
    assert getattr(clone(kind(**{grid: 3})), grid) == 3
    least = 0.5 if kind is MLPRegressor else 0.85
    assert cross_val_score(make_pipeline(StandardScaler(), kind()), *body, cv=KFOLD, error_score="raise").mean() > least
    scoring = None if kind is MLPRegressor else "roc_auc"
    search = GridSearchCV(kind(), {grid: [2, 20]}, cv=KFOLD, scoring=scoring, error_score="raise").fit(*body)
    assert search.best_score_ > least


def test_a_line_far_from_the_origin_is_fitted_not_flat():
    x = np.linspace(1000, 2000, 50)[:, None]
    assert_allclose(MLPRegressor().fit(x, 85 + 0.2 * x[:, 0]).predict(x + 5), 86 + 0.2 * x[:, 0], atol=0.2)


def test_averaged_networks_answer_with_the_mean_of_their_members(body):
    fits = [MLPRegressor(3, weight_decay=0.1, restarts=1, seed=seed).fit(*body).fit_ for seed in range(3)]
    X = body[0].to_numpy()
    assert_allclose(averaged(fits).scores(X), np.mean([fit.scores(X) for fit in fits], axis=0))


@pytest.mark.parametrize("seed", range(10))
def test_one_unit_recovers_a_tanh(seed):
    x = np.linspace(-2, 4, 30)[:, None]
    y = 2 * np.tanh(x[:, 0] - 1)
    assert_allclose(MLPRegressor(hidden=1, seed=seed).fit(x, y).predict(x), y, atol=1e-3)


@pytest.mark.parametrize("optimiser", ["lm", "lbfgs", "rprop+", "gd"])
@pytest.mark.parametrize("hidden", [4, (4, 3)])
def test_every_optimiser_fits_a_parabola(optimiser, hidden):
    x = np.linspace(-1, 1, 40)[:, None]
    assert MLPRegressor(hidden, optimiser=optimiser, weight_decay=1e-3).fit(x, x[:, 0] ** 2).score(x, x**2) > 0.95


def test_a_long_table_is_trained_on_in_full():
    # The bump has about 16 rows in the 4,000 on which starts compete, and 120 in all.
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.normal(size=30_000), np.arange(30_000) % 250 == 0])
    y = X[:, 0] + 3 * X[:, 1] + rng.normal(size=30_000)
    optimum = least_squares(lambda w: w[0] + w[1] * np.tanh(w[2] + X @ w[3:]) - y, [0, 10, 0, 0.1, 0.1]).cost

    def excess(rows):
        model = MLPRegressor(hidden=1, weight_decay=1e-3).fit(X[:rows], y[:rows])
        return 0.5 * np.square(model.predict(X) - y).sum() - optimum

    # With unit noise, the true weights themselves lie about half a unit for each weight above the optimum.
    assert excess(30_000) < 5 / 2 < excess(4000)


@pytest.mark.parametrize("activation", ["relu", "tanh", "logistic"])
def test_three_classes_with_probabilities_that_sum_to_one(activation):
    X, y = datasets.load_iris(return_X_y=True)
    labels = np.array(["setosa", "Versicolor", "virginica"])[y]
    model = MLPClassifier(activation=activation).fit(X[::2], labels[::2])
    chances = model.predict_proba(np.vstack([X, 1e4 * X]))
    assert chances.min() >= 0 and np.allclose(chances.sum(axis=1), 1)
    assert model.classes_.tolist() == sorted(set(labels)) and model.score(X[1::2], labels[1::2]) > 0.9


def test_relu_probabilities_for_two_classes_stay_within_bounds(body):
    chances = MLPClassifier(activation="relu").fit(*body).predict_proba(pd.concat([body[0] * 1e6, body[0] * -1e6]))
    assert chances.min() >= 0 and chances.max() <= 1


@pytest.mark.parametrize("kind", ALL)
def test_constant_and_identical_columns_give_no_nan(kind, body):
    X = body[0].assign(flat=0.1, copy=body[0].height_cm)
    model = kind().fit(X, body[1])
    assert_array_equal(answers(model, X.assign(flat=99)), answers(model, X))
    assert np.isfinite(answers(model, X)).all()


def test_an_unfinished_fit_keeps_its_weights_and_says_so(body):
    with pytest.warns(ConvergenceWarning, match="did not converge in 2 steps.*max_steps"):
        model = MLPClassifier(max_steps=2, weight_decay=0.1).fit(*body)
    assert not model.converged_ and model.score(*body) > 0.7


def test_text_features_and_incomplete_rows():
    table = pd.DataFrame({"site": ["a", "b", "A ", "c"] * 10, "x": np.arange(40.0)})
    model = MLPRegressor().fit(table, table.site.map({"a": 0, "A ": 0, "b": 5, "c": 9}))
    predicted = model.predict(pd.DataFrame({"site": ["B", None, "c"], "x": [3, 3, np.nan]}))
    assert predicted[0] == pytest.approx(5, abs=0.05) and np.isnan(predicted[1:]).all()
    with pytest.raises(InputError, match="'site' has 'd'"):
        model.predict(pd.DataFrame({"site": ["d"], "x": [1]}))


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda X, y: MLPClassifier().fit(X, 0 * y), "only one class"),
        (lambda X, y: Perceptron().fit(X, np.arange(len(y)) % 3), "3 classes"),
        (lambda X, y: MLPClassifier().fit(X, X.height_cm), "MLPRegressor"),
        (lambda X, y: MLPRegressor().fit(X, y[:5]), "one value for each"),
        (lambda X, y: MLPRegressor().fit(X.mask(X > 180), y), "'height_cm' has missing"),
        (lambda X, y: MLPRegressor().fit(X.assign(a=np.inf), y), "infinite"),
        (lambda X, y: MLPRegressor(hidden=10**6).fit(X, y), "hidden must be"),
        (lambda X, y: MLPRegressor(restarts=10**6).fit(X, y), "restarts must be"),
        (lambda X, y: MLPRegressor().predict(X), "not fitted"),
        (lambda X, y: Perceptron().fit(X, y).predict(X.iloc[:, 1:]), "no column 'height_cm'"),
        (lambda X, y: Perceptron().fit(X, y).predict(np.ones((1, 3))), "3 columns"),
    ],
)
def test_bad_input_is_named(attempt, message, body):
    with pytest.raises(InputError, match=message):
        attempt(*body)


def test_perceptron_learns_nand_and_gives_up_on_xor():
    nand = Perceptron().fit(GATES, [1, 1, 1, 0])
    assert nand.converged_ and nand.predict(GATES).tolist() == [1, 1, 1, 0]
    with pytest.warns(ConvergenceWarning, match="did not converge"):
        assert not Perceptron().fit(GATES, [0, 1, 1, 0]).converged_


def test_more_passes_never_make_the_perceptron_worse(body):
    scores = [Perceptron(max_passes=passes).fit(*body).score(*body) for passes in range(1, 40)]
    assert scores == sorted(scores) and scores[-1] > scores[0]


def test_logistic_regression_on_a_two_by_two_table():
    # The log odds are ln(1/3) and ln 3, and the slope's variance is the sum of the four counts' reciprocals.
    model = LogisticRegression().fit([[0]] * 4 + [[1]] * 4, [1, 0, 0, 0, 1, 1, 1, 0])
    assert_allclose(model.coefficients_, [-np.log(3), 2 * np.log(3)], atol=1e-7)
    assert model.standard_errors_[1] == pytest.approx(np.sqrt(2 + 2 / 3), abs=1e-4)
    assert model.separation_ == "none" and "penalty=0.0" in repr(model)


def test_logistic_regression_agrees_with_r(r_answers):
    body, expected = bundled("body"), r_answers["glm"]
    model = LogisticRegression().fit(body.iloc[:, :4], body.sex)
    assert_allclose(model.coefficients_, expected["coefficients"], rtol=1e-7)
    # R takes its standard errors from the weights before its last step.
    assert_allclose(model.standard_errors_, expected["standard_errors"], rtol=1e-4)
    assert_allclose(np.log(model.p_values_), np.log(expected["p_values"]), rtol=1e-3)


def test_ridge_models_agree_with_scikit_learn(body):
    X, y = standardised(body[0]), body[1]
    theirs = linear_model.LogisticRegression(alpha=3, tol=1e-12, solver="newton-cholesky").fit(X, y)
    ours = LogisticRegression(penalty=3).fit(X, y)
    assert_allclose(ours.coef_, theirs.coef_, atol=1e-6)
    assert np.isnan(ours.p_values_).all()
    assert_allclose(Ridge(3).fit(X, y).predict(X), linear_model.Ridge(3).fit(X, y).predict(X))


def test_identical_columns_get_no_standard_error(body):
    errors = LogisticRegression().fit(body[0].assign(copy=body[0].height_cm), body[1]).summary().standard_error
    assert errors.index[errors.isna()].tolist() == ["height_cm", "copy"]


def test_separation_is_traced_to_its_column():
    X = pd.DataFrame({"x": [0, 0, 0, 0, 1, 1], "other": [1, 1, 2, 2, 1, 2]})
    with pytest.warns(ConvergenceWarning, match="quasi separation, through 'x'"):
        model = LogisticRegression().fit(X, [0, 1, 0, 1, 1, 1])
    assert model.separating_columns_ == ["x"] and not model.converged_
    assert np.isfinite(model.coefficients_).all() and np.isnan(model.p_values_).all()


def test_a_class_that_is_separate_from_the_other_two_is_found():
    with pytest.warns(ConvergenceWarning, match="separation, through 'petal length"):
        LogisticRegression().fit(*datasets.load_iris(return_X_y=True, as_frame=True))


def test_separation_that_takes_two_columns():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 2)), columns=["a", "b"])
    model = LogisticRegression().fit(X, X.a > X.b)
    assert model.separation_ == "complete" and sorted(model.separating_columns_) == ["a", "b"]


@pytest.mark.parametrize("seed", range(60))
def test_separated_rows_agree_with_the_full_linear_programme(seed):
    rng = np.random.default_rng(seed)
    rows, columns = rng.integers(12, 60), rng.integers(2, 9)
    X = rng.exponential(size=(rows, columns)).round(1) * (rng.random((rows, columns)) < rng.uniform(0.1, 0.9))
    y = np.append([0, 1], rng.logistic(size=rows - 2) < X[2:] @ rng.normal(0, 2, columns))
    signed = np.column_stack([np.ones(rows), X]) * (2 * y - 1)[:, None]
    most = linprog(
        np.append(np.zeros(columns + 1), -np.ones(rows)),
        A_ub=np.hstack([-signed, np.eye(rows)]),
        b_ub=np.zeros(rows),
        bounds=[(None, None)] * (columns + 1) + [(0, 1)] * rows,
    )
    assert LogisticRegression().fit(X, y).separated_rows_ == round(-most.fun)


def test_many_useless_inputs_do_not_make_the_default_network_worse_than_the_mean():
    rng = np.random.default_rng(1)
    X = rng.normal(size=(11_000, 30))
    y = X[:, 0] + np.abs(X[:, 1]) + 3 * rng.normal(size=len(X))
    # The signal is 13% of the variance, and a straight line would find 10%.
    assert MLPRegressor().fit(X[:8000], y[:8000]).score(X[8000:], y[8000:]) > 0.05


def test_more_rows_times_units_than_the_limit_is_refused():
    with pytest.raises(InputError, match="rows × hidden units: 150,000,000 is over the limit"):
        neuralnet("y ~ x", pd.DataFrame({"x": np.arange(300_000), "y": 0}), hidden=500)


def test_every_one_of_a_full_set_of_dummies_lacks_a_standard_error():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.normal(size=300), "site": rng.choice(list("abc"), 300)})
    y = rng.logistic(size=300) < X.x + (X.site == "b")
    full, reduced = LogisticRegression().fit(pd.get_dummies(X), y), LogisticRegression().fit(X, y)
    assert np.isnan(full.standard_errors_).tolist() == [True, False, True, True, True]
    assert full.standard_errors_[1] == pytest.approx(reduced.standard_errors_[1], rel=1e-5)
    assert_array_equal(full.predict(pd.get_dummies(X, dtype=int)), full.predict(pd.get_dummies(X)))


def test_left_out_losses_agree_with_refitting_without_each_row():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(150, 3))
    y, Z = X[:, 0] + rng.normal(size=150), with_ones(X)
    predicted = cross_val_predict(linear_model.Ridge(2), X, y, cv=LeaveOneOut())
    assert RidgePath(Z, y).left_out(np.array([2.0]))[0] == pytest.approx(np.square(predicted - y).sum())


@pytest.mark.parametrize(("rows", "columns", "tolerance"), [(150, 4, 1e-6), (60, 200, 2e-3)])
def test_three_classes_agree_with_scikit_learn(rows, columns, tolerance):
    rng = np.random.default_rng(0)
    X = standardised(pd.DataFrame(rng.normal(size=(rows, columns)))).to_numpy()
    y = (X[:, :3] + rng.gumbel(size=(rows, 3))).argmax(axis=1)
    theirs = linear_model.LogisticRegression(alpha=3, tol=1e-12, max_iter=10**4).fit(X, y)
    ours = LogisticRegression(penalty=3).fit(X, y)
    assert_allclose(ours.coef_, theirs.coef_, atol=tolerance)
    assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=tolerance)
    assert ours.summary().shape == (1 + columns, 3)
    assert_allclose(Majority().fit(X, y).predict_proba(X[:1])[0], np.bincount(y) / rows)
    assert_allclose(Ridge(3).fit(X, y).predict(X), linear_model.Ridge(3).fit(X, y).predict(X))


def test_genotypes_keep_their_case_beside_other_labels():
    X = pd.DataFrame({"gene": ["AA", "Aa", "aa", "unknown", "Unknown"] * 8})
    assert_allclose(Ridge().fit(X, [0, 1, 2, 5, 5] * 8).predict(X[:5]), [0, 1, 2, 5, 5], atol=1e-3)


def test_other_shapes_of_the_same_numbers(body):
    X, y = body
    model = LogisticRegression().fit(X, y)
    for same in X.astype(str), sparse.csr_matrix(X.to_numpy()):
        assert_allclose(LogisticRegression().fit(same, y).predict_proba(same), model.predict_proba(X))
    assert_allclose(model.predict_proba(X.iloc[3]), model.predict_proba(X[3:4]))
    with pytest.raises(InputError, match=f"one value for each of the {len(X)} rows"):
        model.score(X, y[:1])
    with pytest.raises(InputError, match="dates or times"):
        model.fit(X.assign(wait=pd.to_timedelta(range(len(X)), "s")), y)
