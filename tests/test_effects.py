"""Effects against R's lm, glm and sandwich, and where R gives numbers that mean nothing."""

import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from support import ROOT, table_study

from nnlab.evaluation.effects import find_effects
from nnlab.evaluation.scaling import choose_scales
from nnlab.preparing.problem import prepare
from nnlab.reading.frame import Table, load_table

R = json.loads((ROOT / "tests/fixtures/r_effects.json").read_text())  # From scripts/record_r_effects.R.
ROWS = pd.read_csv(ROOT / "tests/cases/effects.csv")
FEATURES = ["size", "age", "kind"]


def effects_of(table, log="off", **choices):
    problem = prepare(Table(table, {}, []) if isinstance(table, pd.DataFrame) else load_table(table), **choices)
    return find_effects(problem, choose_scales(problem, log)).each


def by_name(effects):
    return {effect.input.name: effect for effect in effects}


@pytest.mark.parametrize(
    ("case", "choices"),
    [
        ("plain", {"target": "score"}),
        ("logs", {"target": "price", "log": ["price", "size"]}),
        ("groups", {"target": "score", "group": "site"}),
        ("time", {"target": "score", "time": "day"}),
        ("classes", {"target": "passed"}),
        ("classes_in_groups", {"target": "passed", "group": "site"}),
    ],
)
def test_estimates_and_intervals_are_those_of_r(case, choices):
    effects = effects_of(ROWS, features=FEATURES, **choices)
    assert [effect.input.name for effect in effects] == ["size", "age", "kind = elm", "kind = yew"]
    assert_allclose([[effect.estimate, effect.low, effect.high] for effect in effects], list(R[case].values()), 1e-6)


def test_several_classes_are_each_set_against_the_commonest_as_in_r():
    effects = effects_of(ROWS, target="grade", features=["size", "age"])
    found = {f"`{own.input.name} {own.classes[0]}`": [own.estimate, own.low, own.high] for own in effects}
    assert found.keys() == R["several_classes"].keys()
    assert {effect.classes[1] for effect in effects} == {ROWS.grade.mode()[0]}
    assert_allclose(list(found.values()), [R["several_classes"][key] for key in found], 1e-6)


def test_with_two_classes_left_the_jackknife_of_several_classes_is_that_of_two():
    """A third class that the features separate leaves the odds of the other two as they are."""
    apart = ROWS[:30].assign(passed="never", age=ROWS.age[:30] + 100)
    effects = effects_of(pd.concat([ROWS, apart]), target="passed", features=FEATURES, group="site")
    kept = [effect for effect in effects if not effect.lack]
    sign = 1 if kept[0].classes == ("yes", "no") else -1
    found = [[sign * effect.estimate, *sorted([sign * effect.low, sign * effect.high])] for effect in kept]
    assert_allclose(found, list(R["classes_in_groups"].values()), 1e-4)


def test_a_collinear_set_and_a_label_of_one_row_get_no_effect_and_the_others_keep_theirs():
    table = ROWS.assign(months=12 * ROWS.age, kind=ROWS.kind.mask(ROWS.index == 0, "ash"))
    effects = by_name(effects_of(table, target="score", features=[*FEATURES, "months"]))
    lacks = {name: effect.lack for name, effect in effects.items() if effect.lack}
    assert lacks == {"age": "collinear", "months": "collinear", "kind = ash": "alone"}
    assert np.isnan(effects["age"].estimate) and np.isfinite(effects["kind = yew"].low)
    assert effects["size"].estimate == pytest.approx(smf.ols("score ~ size + age + kind", table).fit().params["size"])


def test_an_input_that_separates_the_classes_gets_no_effect():
    table = ROWS.assign(prize=((ROWS.passed == "yes") & (ROWS.index < 20)) * 1)
    effects = by_name(effects_of(table, target="passed", features=["size", "prize"]))
    rest = smf.logit("won ~ size", table[table.prize == 0].assign(won=(table.passed == "yes") * 1)).fit(disp=False)
    assert effects["prize"].lack == "separates" and effects["size"].estimate == pytest.approx(rest.params["size"], 1e-5)


def test_the_odds_of_a_low_birth_weight_are_those_of_glm(shared):
    effects = by_name(effects_of(shared / "data/public/low_birth_weight.csv", target="low", exclude=[]))
    assert np.exp([effects["ht"].estimate, effects["smoke"].estimate]) == pytest.approx([6.24, 2.55], abs=0.005)


def test_a_tax_has_its_effect_within_states_and_a_group_says_which_kind_it_gives(shared):
    path = shared / "data/public/road_deaths.csv"
    assert by_name(effects_of(path))["beertax"].estimate == pytest.approx(-0.603, abs=5e-4)
    across = by_name(effects_of(path, group="state"))
    assert across["beertax"].between > 0.9 and across["year"].between == pytest.approx(0, abs=1e-9)


def test_labels_are_compared_with_the_commonest():
    table = ROWS.assign(kind=ROWS.kind.mask(ROWS.index < 3, "Armed Forces"))
    assert {own.input.against for own in effects_of(table, target="score", features=["kind"])} == {"oak"}


def test_beside_an_exact_law_the_other_effects_are_zero_and_not_rounding_errors():
    effects = by_name(effects_of(ROWS.assign(score=ROWS.age / 3 + 1e6), target="score", features=FEATURES))
    assert effects.pop("age").estimate == pytest.approx(1 / 3)
    assert {(effect.estimate, effect.low, effect.high) for effect in effects.values()} == {(0, 0, 0)}


def test_nearly_collinear_inputs_keep_the_digits_of_an_svd():
    a, b, slip, noise = np.random.default_rng(0).normal(size=(4, 60))
    table = pd.DataFrame({"a": a, "b": b, "total": a + b + 2e-5 * slip, "y": a + noise})
    expected = np.linalg.lstsq(np.column_stack([np.ones(60), table[["a", "b", "total"]]]), table.y)[0][1:]
    assert [effect.estimate for effect in table_study(table, "off").effects.each] == pytest.approx(expected, rel=1e-8)
