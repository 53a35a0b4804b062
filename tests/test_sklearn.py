"""The estimators keep scikit-learn's conventions."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import accuracy_score
from sklearn.utils.estimator_checks import check_estimator

from nnlab import InputError, LogisticRegression, MLPClassifier, MLPRegressor, Perceptron

pytestmark = pytest.mark.filterwarnings("ignore::nnlab.errors.ConvergenceWarning")
SMALL = {"hidden": 3, "weight_decay": 0.1, "restarts": 1, "max_steps": 30}
DEPARTURES = {
    "check_estimators_unfitted": "it wants scikit-learn's own exception, and nnlab does not depend on scikit-learn",
    "check_supervised_y_2d": "a y of one column is taken without scikit-learn's own warning",
    "check_fit1d": "a one-dimensional X is one feature",
    "check_estimators_nan_inf": "predict leaves a row with a gap unanswered, and does not refuse the others",
    "check_dtype_object": "a column of objects is read as labels, so a dict in it fails in other words",
}


@pytest.mark.parametrize(
    "model",
    [MLPRegressor(**SMALL), MLPClassifier(**SMALL), Perceptron(max_passes=50), LogisticRegression(1.0)],
    ids=type,
)
@pytest.mark.filterwarnings("ignore:Estimator .* does not inherit", "ignore::sklearn.exceptions.SkipTestWarning")
def test_all_of_scikit_learns_checks_pass_but_those_listed(model):
    results = check_estimator(model, on_fail=None)
    failed = {result["check_name"]: result["exception"] for result in results if result["status"] == "failed"}
    assert len(results) > 45 and {name: why for name, why in failed.items() if name not in DEPARTURES} == {}


@pytest.mark.parametrize("labels", [["A", "a", "B", "b"], [" F", " M"], ["1", "2", "10"], [True, False], [3, 1, 2]])
@pytest.mark.parametrize("kind", [np.array, pd.Series, pd.Categorical])
def test_classes_are_the_labels_as_given(labels, kind):
    y = kind(labels * 10)
    X = np.tile(np.eye(len(labels)), (10, 1))
    model = LogisticRegression(0.1).fit(X, y)
    assert model.classes_.tolist() == sorted(labels)
    assert model.score(X, y) == accuracy_score(y, model.predict(X)) == 1


def test_labels_of_mixed_types_are_refused():
    with pytest.raises(InputError, match="mixes text"):
        Perceptron().fit(np.eye(4), pd.Series(["a", 1, "a", 1]))


def test_a_third_argument_is_not_taken_for_groups():
    with pytest.raises(TypeError):
        MLPRegressor().fit(np.eye(4), np.arange(4), np.ones(4))
