"""The saved model's scales, bounds and intervals, on rows that it never saw."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import ROOT, public_table, table_study

from nnlab import InputError, load_model
from nnlab.evaluation.roles import contenders
from nnlab.evaluation.scaling import Line
from nnlab.evaluation.study import examine
from nnlab.preparing.problem import prepare
from nnlab.reading.frame import Table

CASES = ROOT / "tests/cases"


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("log", ["auto", "off"])
def test_each_quarter_of_skewed_prices_is_covered_and_no_interval_starts_below_zero(log):
    new = pd.read_csv(CASES / "skewed_price_new.csv")
    model = table_study(CASES / "skewed_price.csv", log).saved
    low, high = model.predict_interval(new).T
    covered = new.price.between(low, high).groupby(pd.qcut(model.predict(new), 4)).mean()
    assert covered.between(0.82, 0.97).all() and low.min() >= 0  # A quarter's 150 rows give 90% ± 5.


def test_no_count_is_negative():
    new = pd.read_csv(CASES / "counts_new.csv")
    model = table_study(CASES / "counts.csv").saved
    assert model.predict(new).min() >= 0 and model.predict_interval(new).min() == 0


def test_no_rate_is_over_100():
    plans = public_table("wooldridge::k401k")[["mrate", "age", "totemp", "prate"]]
    model = table_study(plans[::5]).saved
    assert model.predict(plans).max() <= 100 and model.predict_interval(plans).max() == 100


@pytest.mark.parametrize("noise", [0, 0.3])
def test_a_bound_that_the_rows_do_not_press_against_does_not_hold(noise, rng):
    fahrenheit = rng.uniform(55, 100, 80)
    model = table_study(pd.DataFrame({"f": fahrenheit, "c": (fahrenheit - 32) / 1.8 + rng.normal(0, noise, 80)})).saved
    assert model.predict(pd.DataFrame({"f": [14, 230]})) == pytest.approx([-10, 110], abs=1)


def test_brains_follow_a_power_of_the_body_even_beyond_the_training_range(shared):
    mammals = pd.read_csv(shared / "data/public/mammals.csv")
    study = table_study(mammals)
    assert study.effects.each[0].estimate == pytest.approx(0.752, abs=5e-4) and study.standing.loss == "clearly lower"
    predicted = study.saved.predict(mammals)
    assert np.corrcoef(np.log(predicted), np.log(mammals.brain))[0, 1] ** 2 == pytest.approx(0.92, abs=0.005)
    assert predicted[mammals.brain.argmin()] == pytest.approx(0.14, abs=0.1)
    elephant = mammals[mammals.brain == 5712]
    assert 0.5 < table_study(mammals[mammals.body < 1000]).saved.predict(elephant)[0] / 5712 < 2


def test_the_line_through_diamonds_is_in_logs(shared):
    diamonds = pd.read_csv(shared / "data/public/diamonds.csv")
    problem = prepare(Table(diamonds, {}, []))
    study = examine(problem, dict(list(contenders(problem.distinct).items())[:2]), log="auto")
    assert study.scales.log_target and study.scales.log_inputs[0]
    assert study.saved.predict_interval(diamonds).min() > 0 and study.saved.score(diamonds, diamonds.price) > 0.95


def test_a_far_row_does_not_explode_and_zero_has_an_answer(rng):
    table = pd.DataFrame({"x": rng.normal(size=150), "size": rng.lognormal(size=150)})
    table["y"] = np.exp(table.x + 0.2 * rng.normal(size=150)) * table["size"]
    study = table_study(table)
    far, zero, least = study.saved.predict(pd.DataFrame({"x": [40, 0, 0], "size": [1, 0, table["size"].min()]}))
    assert study.scales.log_target and far < table.y.max() and zero == pytest.approx(least)


def test_a_prediction_in_logs_is_still_the_mean(rng):
    x = rng.uniform(0, 3, 1000)
    model = table_study(pd.DataFrame({"x": x, "y": np.exp(x + rng.normal(size=1000))})).saved
    assert model.predict(pd.DataFrame({"x": [1.0]}))[0] == pytest.approx(np.exp(1.5), rel=0.15)  # The median is e.


def test_named_logs_are_taken_and_impossible_ones_refused():
    rows = pd.read_csv(CASES / "effects.csv")[["size", "age", "kind", "score", "price"]]
    scales = table_study(rows, ["AGE", "price"]).scales
    assert scales.log_target and scales.log_inputs.tolist() == [False, True, False, False, False]
    for column, cause in ("score", "which has no logarithm"), ("kind", "holds labels"), ("prise", "Did you mean"):
        with pytest.raises(InputError, match=cause):
            table_study(rows, [column])


def test_scales_bounds_and_intervals_survive_the_model_file(tmp_path):
    new = pd.read_csv(CASES / "skewed_price_new.csv")
    model = table_study(CASES / "skewed_price.csv").saved
    model.save(tmp_path / "m.json")
    loaded = load_model(tmp_path / "m.json")
    assert_array_equal(loaded.predict(new), model.predict(new))
    assert_array_equal(loaded.predict_interval(new), model.predict_interval(new))
    assert loaded.fit(new[["age"]], new.price).predict_interval(new) is None


def test_a_file_of_format_3_predicts_as_its_numbers_say():
    # The inputs standardise to ln(area) and, held to its range, 2. The fit is 1 + 0.5 ln(area) + 0.25 × 2.
    path = ROOT / "tests/fixtures/format-3.model.json"
    model = load_model(path)
    rows = pd.DataFrame({"area": [np.e**2], "age": [5]})
    assert_allclose(model.predict(rows), np.exp([2.5 + 0.1]))
    assert_allclose(model.predict_interval(rows), np.exp([[2.5 - 0.25, 2.5 + 0.45]]))
    assert model.to_dict() == json.loads(path.read_text())


def test_swapping_a_column_by_updates_gives_the_misses_of_refitting(rng):
    Z, others, y, weights = (
        rng.normal(size=(20, 3)),
        rng.normal(size=(20, 1)),
        rng.normal(size=20),
        rng.uniform(1, 2, 20),
    )
    design = np.sqrt(weights)[:, None] * np.column_stack([np.ones(20), Z[:, 0], others, Z[:, 2]])
    target = np.sqrt(weights) * y
    refitted = []
    for row in range(20):
        rest = np.delete(design, row, axis=0)
        slopes = np.linalg.solve(rest.T @ rest + np.diag([0, 2, 2, 2]), np.delete(target, row) @ rest)
        refitted.append(target[row] - design[row] @ slopes)
    assert_allclose(Line.fit(Z, y, weights, 2.0).left_out_with(np.array([1]), others)[:, 0], refitted, 1e-6)


def test_the_largest_rows_miss_does_not_lift_every_answer_of_an_exact_law(rng):
    """Held out, the largest row lies beyond the training range, where an unlogged input adds nothing."""
    years = np.append(rng.uniform(0, 5, 59), 7)
    table = pd.DataFrame({"years": years, "savings": 100 * np.exp(years)})
    saved = table_study(table, log=["savings"]).saved
    assert_allclose(saved.predict(table), table.savings, rtol=1e-3)


def test_a_drift_of_later_rows_does_not_lift_the_saved_models_answers(rng):
    size = np.exp(rng.normal(size=200))
    price = size * np.exp(np.linspace(0, 0.6, 200) + rng.normal(0, 0.05, 200))
    table = pd.DataFrame({"day": pd.date_range("2020-01-01", periods=200).astype(str), "size": size, "price": price})
    saved = table_study(table, log=["size", "price"], time="day").saved
    assert saved.predict(table).sum() == pytest.approx(price.sum(), rel=0.05)
