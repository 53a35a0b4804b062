from dataclasses import dataclass, replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import metrics as theirs
from support import examples_of, study_of

from nnlab import LogisticRegression, MLPClassifier, MLPRegressor, Perceptron
from nnlab.errors import InputError
from nnlab.estimators.linear import Majority, Mean, Ridge
from nnlab.evaluation import explanation, intervals, metrics
from nnlab.evaluation.plan import plan
from nnlab.evaluation.roles import contenders
from nnlab.models.examples import Examples
from nnlab.models.scales import Predictor
from nnlab.models.sizes import one_standard_error
from nnlab.models.splits import inner_folds, random_folds, stratified_splits
from nnlab.preparing.rows import leakproof_groups


@dataclass
class Given:
    """A model that predicts a fixed multiple of the first input."""

    slope: float

    def fit_each(self, examples, trainings):
        return [self] * len(trainings)

    def scores(self, X):
        return self.slope * X[:, 0]


def first_fit(study, model):
    return Predictor(study.held_out.fits[model][0], study.scales, study.held_out.reaches[0])


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_wilson_interval_agrees_with_r(r_answers):
    assert_allclose(intervals.wilson(13, 15), r_answers["wilson_13_of_15"])
    assert intervals.wilson(15, 15) == pytest.approx((0.796, 1), abs=1e-3)


def test_corrected_interval_by_hand():
    # s² = 2.5, the factor is 1/5 + 1/4, and a table gives t = 2.776 for 4 degrees of freedom.
    margin = 2.776 * np.sqrt(2.5 * 0.45)
    assert intervals.corrected(np.arange(1, 6), 0.25) == pytest.approx((3, 3 - margin, 3 + margin), abs=1e-3)


def test_auc_and_roc_with_ties_agree_with_scikit_learn(rng):
    y, scores = rng.integers(2, size=80), rng.integers(6, size=80) / 5
    assert metrics.auc(y, scores) == pytest.approx(theirs.roc_auc_score(y, scores))
    assert_allclose(metrics.roc(y, scores), theirs.roc_curve(y, scores, drop_intermediate=False)[:2])
    assert_array_equal(metrics.confusion(y, scores > 0.5), theirs.confusion_matrix(y, scores > 0.5))


def test_calibration_bins_by_hand():
    said, seen, rows = metrics.calibration(np.array([0, 1, 1, 1]), np.array([0.1, 0.3, 0.8, 1.0]), bins=2)
    assert_allclose([said, seen, rows], [[0.2, 0.9], [0.5, 1], [2, 2]])


def test_splits_are_stratified_and_folds_cover_each_row_once(rng):
    examples = examples_of(rng.normal(size=(100, 1)), np.arange(100) < 30)
    splits = stratified_splits(examples, 0.8, 10, 0)
    assert {(len(split.test), examples.y[split.test].sum()) for split in splits} == {(20, 6)}
    assert len({tuple(split.test) for split in splits}) == 10
    assert sorted(np.concatenate([fold.test for fold in random_folds(examples, 7, 0)])) == list(range(100))


def test_groups_and_identical_rows_stay_on_one_side(rng):
    X, people = rng.normal(size=(60, 2)), np.arange(60) // 3
    X[59] = X[0]
    examples = examples_of(X, np.arange(60) % 2, groups=leakproof_groups(X, people))
    for split in stratified_splits(examples, 0.7, 30, 0) + random_folds(examples, 5, 0):
        assert not set(people[split.train]) & set(people[split.test])
        assert (0 in split.test) == (59 in split.test)


@pytest.mark.parametrize(
    ("model", "classes"),
    [
        *((m, True) for m in (Majority(), LogisticRegression(1), MLPClassifier(), Perceptron())),
        *((m, False) for m in (Mean(), Ridge(), MLPRegressor())),
    ],
)
def test_no_model_sees_its_test_rows(model, classes, rng):
    X, rows = rng.normal(size=(60, 2)), np.arange(45)
    y = (X[:, 0] + rng.normal(size=60) > 0) * 1.0
    other_X, other_y = X.copy(), y.copy()
    other_X[45:], other_y[45:] = 100 * X[45:], 1 - y[45:]
    fit, other = (
        model.fit_each(examples_of(*data, classify=classes), [rows])[0] for data in ((X, y), (other_X, other_y))
    )
    assert_array_equal(fit.scores(X), other.scores(X))


def test_one_standard_error_rule():
    # The lowest mean is 1.0 with a standard error of 0.1, so 1.05 is close enough and 1.2 is not.
    assert one_standard_error([5, 1, 2], np.array([1.0, 1.2, 1.05]), np.array([0.1, 0, 0])) == 2


def test_importance_and_effects_recover_a_known_model(rng):
    X = rng.normal(size=(2000, 2))
    examples = examples_of(X, 3 * X[:, 0], classify=False)
    study = study_of({"ridge": Ridge(0)}, examples, folds=4)
    losses = explanation.permutation_importance(study.held_out, "ridge", [slice(0, 1), slice(1, 2)], 0).mean(axis=0)
    assert_allclose(losses, [3 * np.sqrt(2), 0], atol=0.2)  # The difference of two independent draws.
    curve = explanation.along_number(first_fit(study, "ridge"), examples, 0)
    assert_allclose(curve.answers[:, 0], 3 * curve.at, atol=1e-9)
    assert curve.shape == "rises"


def test_scores_of_many_classes_agree_with_scikit_learn(rng):
    y, chances = rng.integers(3, size=60), rng.dirichlet([1, 1, 1], 60)
    assert metrics.log_loss(y, chances) == pytest.approx(theirs.log_loss(y, chances))
    assert metrics.log_loss(y == 0, chances[:, 0]) == pytest.approx(theirs.log_loss(y == 0, chances[:, 0]))
    assert metrics.auc(y, chances) == pytest.approx(theirs.roc_auc_score(y, chances, multi_class="ovr"))
    matrix = metrics.confusion(y, chances.argmax(axis=1), 3)
    assert_array_equal(matrix, theirs.confusion_matrix(y, chances.argmax(axis=1)))
    assert metrics.error_rate(matrix) == pytest.approx(theirs.zero_one_loss(y, chances.argmax(axis=1)))


def test_a_study_of_three_classes_with_gaps(rng):
    y = np.arange(90) % 3
    X = np.column_stack([3 * y + rng.normal(size=90), rng.normal(size=90)])
    X[::10, 1] = np.nan
    examples = Examples(X, np.eye(3)[y], True, np.arange(90))
    study = study_of(contenders(examples), examples, repeats=5)
    assert study.held_out.metric == "log_loss" and study.signal.found and study.ranking[-1] == "majority"
    assert study.held_out.interval("majority")[0] == pytest.approx(np.log(3), abs=1e-4)
    assert study.held_out.confusion("ridge").sum(axis=1).tolist() == [30, 30, 30]
    used, unused = explanation.permutation_importance(study.held_out, "ridge", [slice(0, 1), slice(1, 2)], 0).mean(
        axis=0
    )
    assert used > 1 > 5 * unused
    chances = explanation.among_rows(first_fit(study, "ridge"), examples, 0).answers
    assert chances.argmax(axis=1)[[0, -1]].tolist() == [0, 2]


def test_a_verdict_is_in_the_unit_of_the_rmse_over_all_rows(rng):
    x, noise = rng.normal(size=(2, 1000))
    models = {"mean": Given(0), "ridge": Given(0.95), "mlp": Given(1)}
    study = study_of(models, examples_of(x[:, None], x + noise, classify=False))
    exact, blind = (theirs.root_mean_squared_error(x + noise, slope * x) for slope in (1, 0))
    verdict = study.verdict("mlp", "mean")
    assert study.held_out.interval("mlp")[0] == pytest.approx(exact) and verdict.difference == pytest.approx(
        exact - blind
    )
    assert verdict.relative[0] == pytest.approx(exact / blind - 1) and not verdict.equivalent
    assert study.verdict("mlp", "ridge").equivalent and study.ranking == ["ridge", "mlp", "mean"]
    assert study.held_out.spread("mlp").ends(np.zeros(1))[0] == pytest.approx((-1.645, 1.645), abs=0.15)


@pytest.mark.parametrize("rows", [40, 400])
def test_two_models_that_agree_are_equivalent_only_on_enough_rows(rows, rng):
    examples = examples_of(rng.normal(size=(rows, 1)), rng.normal(size=rows), classify=False)
    study = study_of({"mean": Given(0), "ridge": Given(0)}, examples)
    verdict, mirrored = study.verdict("ridge", "mean"), study.verdict("mean", "ridge")
    assert verdict.relative[1] == pytest.approx(-2 * 1.645**2 / rows, rel=1e-3) and mirrored.high == -verdict.low
    assert verdict.outcome == "not distinguishable" and verdict.equivalent == (rows == 400)


def test_a_signal_never_saves_the_constant(rng):
    x = rng.normal(size=100)
    study = study_of({"mean": Mean(), "wrong": Given(-1)}, examples_of(x[:, None], x, classify=False))
    assert study.ranking[0] == "wrong" and study.verdict("wrong", "mean").outcome == "worse"


@pytest.mark.parametrize(("shift", "metric"), [(0, "error"), (-3, "auc")])
def test_a_model_without_probabilities_is_compared_without_them(shift, metric, rng):
    X = rng.normal(size=(200, 2))
    examples = examples_of(X, rng.logistic(size=200) < 2 * X[:, 0] + shift)
    models = {"majority": Majority(), "ridge": LogisticRegression(1), "perceptron": Perceptron(max_passes=50)}
    study = study_of(models, examples, repeats=30, train_fraction=0.7)
    assert [verdict.metric for verdict in study.verdicts] == ["log_loss", metric] and study.held_out.metric == metric
    assert len(study.held_out.splits) == 30 and len({len(split.train) for split in study.held_out.splits}) == 1


@pytest.mark.parametrize("groups", [np.arange(120), np.arange(120) % 10])
def test_rows_in_time_are_tested_on_later_rows_of_other_groups(groups, rng):
    times = rng.permutation(120) // 3
    examples = Examples(rng.normal(size=(120, 1)), rng.normal(size=(120, 1)), False, groups, times)
    outer = plan(examples, repeats=30, train_fraction=0.8).splits
    inner = inner_folds(examples, outer[0].train, 4, 0)
    assert len(outer) >= 5 and len(inner) == 4
    for split in [*outer, *inner]:
        assert times[split.train].max() < times[split.test].min()
        assert not set(groups[split.train]) & set(groups[split.test])
    with pytest.raises(InputError, match="Too few rows are later"):
        plan(replace(examples, times=np.arange(120) // 119))


def test_a_large_table_is_sampled_by_its_cost_and_keeps_a_rare_class(rng):
    def rows_used(width, share, effort=1):
        examples = examples_of(rng.normal(size=(20_000, width)), np.arange(20_000) < share * 20_000)
        planned = plan(examples, effort=effort)
        assert planned.examples.y.mean() == pytest.approx(share, rel=0.02)
        return len(planned.examples.X)

    assert rows_used(100, 0.5) < rows_used(2, 0.5) < rows_used(2, 0.5, effort=2) < 20_000
    assert rows_used(100, 0.01) == 10_000
