"""What a study concludes about tables whose truth is known."""

import numpy as np
import pandas as pd
import pytest
from support import ROOT, examples_of, study_of

from nnlab.evaluation.randomisation import find_curvature, find_signal
from nnlab.evaluation.roles import contenders
from nnlab.evaluation.study import examine
from nnlab.models.examples import Examples
from nnlab.preparing.problem import prepare
from nnlab.reading.frame import Table, load_table

CASES = ROOT / "tests" / "cases"
HELPS = ("helps", "probably helps")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def public(shared):
    return lambda name, target: prepare(load_table(shared / "data" / "public" / f"{name}.csv"), target=target)


def frame_problem(frame, **choices):
    return prepare(Table(frame, {}, []), **choices)


def studied(problem, seed=0, **choices):
    return examine(problem, contenders(problem.distinct, seed), seed=seed, **choices)


def study_bare(examples, **choices):
    return study_of(contenders(examples), examples, **choices)


def regress(X, y):
    return study_bare(examples_of(X, y, classify=False))


def test_sleepstudy_saves_a_model_that_rises_ten_milliseconds_a_day(public):
    problem = public("sleepstudy", "Reaction")
    study = studied(problem)
    first, last = study.saved.predict(pd.DataFrame({"Days": [0, 9]}))
    assert study.signal.found
    assert (last - first) / 9 == pytest.approx(10.47, abs=1)  # lme4's fixed effect.


def test_quine_has_a_signal_and_does_not_save_the_mean(public):
    study = studied(public("quine", "Days"))
    assert study.signal.found and study.ranking[-1] == "mean"


@pytest.mark.parametrize(
    ("name", "target", "seed"),
    [("titanic", "survived", 0), ("grass_co2", "uptake", 0), *(("boston", "medv", seed) for seed in range(3))],
)
def test_a_network_helps(name, target, seed, public):
    study = studied(public(name, target), seed)
    assert (study.answer, study.recommended) == ("helps", "mlp")


def test_no_outcome_contradicts_its_interval(public):
    study = studied(public("lung", "time"), folds=10, questions=[("mlp", "ridge"), ("mean", "ridge")])
    for verdict in study.verdicts:
        assert verdict.low <= verdict.difference <= verdict.high
        assert verdict.outcome == (
            "worse" if verdict.low > 0 else "better" if verdict.high < 0 else "not distinguishable"
        )


def test_the_hard_first_year_does_not_hide_the_curve_of_mortality():
    study = studied(prepare(load_table(ROOT / "data" / "us_mortality.csv")))
    assert study.curvature.found and study.answer == "helps"


@pytest.mark.parametrize("wild", [9999, 7312])
def test_one_wild_cell_does_not_spoil_the_saved_model(wild):
    frame = pd.read_csv(CASES / "one_wild_cell.csv")
    clean, problem = frame[frame.x0 != 9999], frame_problem(frame.replace(9999, wild))
    model = studied(problem).saved
    assert np.sqrt(np.mean((model.predict(clean.drop(columns="y")) - clean.y) ** 2)) < 0.6


def test_copies_of_noise_are_no_signal():
    study = studied(prepare(load_table(CASES / "repeated_rows.csv")))
    assert not study.signal.found and study.answer not in HELPS
    assert study.held_out.interval("mlp", "error")[0] > 0.35


def test_replicates_all_count(rng):
    dose = np.repeat(np.arange(8), 40)
    frame = pd.DataFrame({"dose": dose, "cured": np.where(rng.random(320) < 0.2 + 0.08 * dose, "yes", "no")})
    study = studied(frame_problem(frame))
    assert len(study.held_out.examples.X) == 320 and study.signal.found and study.recommended != "majority"


def test_the_network_keeps_up_with_a_line_on_90_features(rng):
    X = rng.normal(size=(200, 90))
    verdict = regress(X, X[:, :5].sum(axis=1) + rng.normal(size=200)).verdict("mlp", "ridge")
    assert verdict.outcome != "worse"


def test_a_network_adds_nothing_to_a_line_and_much_to_a_product(rng):
    X, noise = rng.normal(size=(150, 2)), rng.normal(size=150)
    line = regress(X, X[:, 0] + noise)
    assert line.signal.found and line.answer not in HELPS and line.recommended == "ridge"
    assert regress(X, 2 * X[:, 0] * X[:, 1] + noise).answer == "helps"


def test_xor_of_two_yes_no_features_needs_a_network(rng):
    a, b = rng.integers(2, size=(2, 200))
    words = np.array(["no", "yes"])
    study = studied(frame_problem(pd.DataFrame({"a": words[a], "b": words[b], "y": words[a ^ b]})))
    assert (study.answer, study.recommended) == ("helps", "mlp")
    assert study.verdict("ridge", "mlp").outcome == "worse"


def test_a_label_that_depends_on_the_person_alone_is_not_learnt(rng):
    person = np.repeat(np.arange(40), 5)
    frame = pd.DataFrame(rng.normal(size=(40, 4))[person] + 0.05 * rng.normal(size=(200, 4))).add_prefix("x")
    frame = frame.assign(subject_id=person + 100, label=rng.permutation(40)[person] % 2)
    study = studied(frame_problem(frame))
    assert not study.signal.found and all(verdict.outcome != "better" for verdict in study.verdicts)
    # Without the group the network recognises the people, so the check above can fail.
    leaky = studied(frame_problem(frame, exclude=["subject_id"]))
    assert leaky.verdict("mlp", "majority").outcome == "better"


def test_noise_is_rarely_a_signal_and_no_model_is_often_called_better(rng):
    alarms = []
    for _ in range(30):
        study = study_bare(examples_of(rng.normal(size=(40, 3)), np.arange(40) % 2), repeats=5)
        better = [verdict.outcome == "better" for verdict in study.verdicts]
        alarms.append([study.signal.found, study.answer in HELPS, *better])
    assert np.sum(alarms, axis=0).max() <= 4  # At a true 5%, five of 30 has a chance of 1.6%.


def test_the_signal_of_a_line_agrees_with_the_f_test(rng):
    from scipy import stats

    x = rng.normal(size=80)
    y = 0.2 * x + rng.normal(size=80)
    found = find_signal(examples_of(x[:, None], y, classify=False))
    assert 0.8 * found.p_value == pytest.approx(stats.linregress(x, y).pvalue, abs=0.03)  # The line's share.


def test_an_effect_between_groups_is_found_and_the_groups_own_levels_are_none(rng):
    person = np.repeat(np.arange(30), 6)

    def found(effect):
        x, level = rng.normal(size=(2, 30))[:, person]
        y = effect * x + level + 0.3 * rng.normal(size=180)
        return find_signal(examples_of(x[:, None], y, classify=False, groups=person)).found

    assert found(1.5) and sum(found(0) for _ in range(30)) <= 4


def test_drifting_walks_are_no_signal_but_an_effect_on_them_is(rng):
    def found(effect, times):
        x, y = (0.5 + rng.normal(size=(2, 100, 1))).cumsum(axis=1)
        return find_signal(Examples(x, y + effect * x, False, np.arange(100), times)).found

    assert sum(found(0, np.arange(100)) for _ in range(30)) <= 5
    assert found(1, np.arange(100)) and found(0, None)  # Without their order, the walks do mislead.


def test_a_shared_season_of_any_shape_is_no_signal(rng):
    def found():
        x, y = rng.normal(size=(2, 160, 1)).cumsum(axis=1) + np.resize(3 * rng.normal(size=52), (160, 1))
        return find_signal(Examples(x, y, False, np.arange(160), np.arange(160))).found

    assert sum(found() for _ in range(15)) <= 4


def test_a_line_too_faint_for_a_sample_is_found_in_a_long_table(rng):
    X = rng.normal(size=(100_000, 2))
    assert find_signal(examples_of(X, 0.02 * X[:, 0] + rng.normal(size=100_000), classify=False)).found  # t is 6.


def test_curvature_among_three_classes(rng):
    X, luck = rng.normal(size=(300, 2)), rng.gumbel(size=(300, 3))

    def found(third):
        y = (np.column_stack([X[:, 0], -X[:, 0], third]) + luck).argmax(axis=1)
        return find_curvature(Examples(X, np.eye(3)[y], True, np.arange(300))).found

    assert found(2 * X[:, 0] * X[:, 1]) and not found(2 * X[:, 1])


def test_repeats_come_in_whole_rounds_of_folds_and_each_verdict_stands_once(rng):
    study = study_bare(
        examples_of(rng.normal(size=(40, 2)), rng.normal(size=40), classify=False),
        repeats=7,
        questions=[("mlp", "mean")],
    )
    assert len(study.held_out.splits) == study.asked_splits == 5
    assert [verdict.model for verdict in study.verdicts] == ["mlp", "ridge"]
