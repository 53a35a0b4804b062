import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import metrics as theirs
from support import examples_of, problem_of

from nnlab import LogisticRegression, MLPClassifier, MLPRegressor
from nnlab.estimators.classroom import LabNetwork, LabPerceptron
from nnlab.estimators.linear import Majority, Mean, Ridge
from nnlab.evaluation import explanation, intervals, metrics
from nnlab.evaluation.splits import leakproof_groups, random_folds, stratified_splits
from nnlab.evaluation.study import compare
from nnlab.evaluation.tuning import NestedSize, one_standard_error
from nnlab.models.restarts import Recipe

NETWORK = NestedSize(Recipe((), restarts=5, max_steps=300), [1, 2, 4, 5], 0.01)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def classify(examples):
    models = {"majority": Majority(), "ridge": LogisticRegression(1), "mlp": MLPClassifier()}
    return compare(models, examples, stratified_splits(examples, 0.8, 30, 0))


def regress(X, y):
    examples = examples_of(X, y, classify=False)
    return compare({"mean": Mean(), "ridge": Ridge(), "mlp": NETWORK}, examples, random_folds(examples, 10, 0))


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
        *(
            (m, True)
            for m in (Majority(), LogisticRegression(1), MLPClassifier(), LabNetwork(epochs=50), LabPerceptron())
        ),
        *((m, False) for m in (Mean(), Ridge(), MLPRegressor(), NETWORK)),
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
    assert one_standard_error([5, 1, 2], np.array([[0.9, 1.1], [1.2, 1.2], [1.05, 1.05]])) == 2


def test_xor_of_two_yes_no_features_needs_a_network(rng, tmp_path):
    a, b = rng.integers(2, size=(2, 200))
    words = np.array(["no", "yes"])
    study = classify(problem_of(pd.DataFrame({"a": words[a], "b": words[b], "y": words[a ^ b]}), tmp_path).examples)
    assert study.verdict("mlp", "ridge").outcome == "better" and study.recommended == "mlp"
    assert study.verdict("ridge", "mlp").outcome == "worse"


def test_a_label_that_depends_on_the_person_alone_is_not_learnt(rng, tmp_path):
    person = np.repeat(np.arange(40), 5)
    table = pd.DataFrame(rng.normal(size=(40, 4))[person] + 0.05 * rng.normal(size=(200, 4))).add_prefix("x")
    table = table.assign(subject_id=person + 100, label=rng.permutation(40)[person] % 2)
    assert all(v.outcome != "better" for v in classify(problem_of(table, tmp_path).examples).verdicts())
    # Without the group the network recognises the people, so the check above can fail.
    leaky = classify(problem_of(table, tmp_path, exclude=["subject_id"]).examples)
    assert leaky.verdict("mlp", "majority").outcome == "better"


def test_a_network_adds_nothing_to_a_line_and_much_to_a_product(rng):
    X, noise = rng.normal(size=(150, 2)), rng.normal(size=150)
    line = regress(X, 2 * X[:, 0] + noise)
    assert line.verdict("mlp", "ridge").outcome != "better" and line.recommended == "ridge"
    assert regress(X, 2 * X[:, 0] * X[:, 1] + noise).verdict("mlp", "ridge").outcome == "better"


def test_noise_is_rarely_called_better_than_the_baseline(rng):
    called = 0
    for _ in range(100):
        examples = examples_of(rng.normal(size=(60, 3)), np.arange(60) % 2)
        study = compare(
            {"majority": Majority(), "ridge": LogisticRegression(1)}, examples, stratified_splits(examples, 0.8, 30, 0)
        )
        called += study.verdict("ridge", "majority").outcome == "better"
    assert called <= 5


def test_importance_and_effects_recover_a_known_model(rng):
    X = rng.normal(size=(2000, 2))
    examples = examples_of(X, 3 * X[:, 0], classify=False)
    study = compare({"ridge": Ridge(0)}, examples, random_folds(examples, 4, 0))
    losses = explanation.permutation_importance(study, "ridge", [slice(0, 1), slice(1, 2)], 0).mean(axis=0)
    assert_allclose(losses, [3 * np.sqrt(2), 0], atol=0.2)  # The difference of two independent draws.
    assert_allclose(explanation.effect(study.fits["ridge"][0], X, slice(0, 1), np.array([[0], [2]])), [0, 6], atol=1e-9)


def test_the_units_add_up_to_the_curve():
    x = np.linspace(0, 6, 40)[:, None]
    fit = MLPRegressor(3, weight_decay=0.01).fit(x, 50 * np.sin(x[:, 0])).fit_
    assert np.ptp(fit.scores(x) - explanation.unit_contributions(fit, x).sum(axis=0)) < 1e-9


def test_thinning_keeps_a_rare_class_whole_and_each_class_its_weight():
    y = np.arange(2000) % 100 == 0
    examples, rows = examples_of(np.arange(2000)[:, None], y), np.arange(1000)
    sample = examples.thinned(rows, 90, np.random.default_rng(0))
    assert np.bincount(y[sample.rows]).tolist() == [90, 10] and sample.rows.max() < 1000
    assert np.bincount(y[sample.rows], sample.row_weights).tolist() == [990, 10]
    assert sample.scale_x.centre == 499.5
