"""`nnlab.r` against R: recorded answers on the bundled tables, and the reference on the course's."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import bundled, standardised

import nnlab
from nnlab import ConvergenceWarning, InputError, r
from nnlab.r._formula import levels


def train_like(case, formula, table):
    arguments = {name.replace(".", "_"): value for name, value in dict(case["arguments"]).items()}
    net = r.neuralnet(formula, table, seed=case["seed"], **arguments)
    assert net.repetitions_.steps.tolist() == np.ravel(case["steps"]).tolist(), case["arguments"]
    assert_allclose(net.repetitions_.error, case["error"], rtol=1e-9)
    assert_allclose([fit.weights for fit in net.fits], np.atleast_2d(case["weights"]), atol=1e-9, rtol=0)


@pytest.mark.parametrize("sampler", ["rejection", "rounding"])
def test_one_stream_of_mixed_draws(r_answers, sampler):
    for case in r_answers["random"]:
        random, expected = r.Random(case["seed"], sampler), case[sampler]
        assert_allclose(random.runif(3), expected["runif"], rtol=1e-13)
        assert_allclose(random.rnorm(3), expected["rnorm"], rtol=1e-13)
        assert random.sample(9).tolist() == expected["shuffle"]
        assert random.sample(70000, 4).tolist() == expected["few"]
        assert random.runif(1)[0] == pytest.approx(expected["after"], rel=1e-13)


def test_reference_draws(reference):
    for case in reference["random"]:
        assert_allclose(r.Random(case["seed"]).runif(3), case["runif"], rtol=1e-13)
        assert_allclose(r.Random(case["seed"]).rnorm(3), case["rnorm"], rtol=1e-13)
        for sampler, expected in case["sample_5_of_100000"].items():
            assert r.Random(case["seed"], sampler).sample(100_000, 5).tolist() == expected


@pytest.mark.parametrize("position", range(13))
def test_neuralnet_options_step_for_step(r_answers, r_tables, position):
    case = r_answers["neuralnet"][position]
    train_like(case, case["formula"], r_tables[case["table"]])


def test_neuralnet_on_the_course_tables(reference, shared):
    flies = nnlab.read_table(shared / "data/course/mortality.csv")
    for case in reference["mortality_published"] + reference["mortality_variants"]:
        train_like(case, "LMR ~ Day", flies.assign(Day=standardised(flies.Day)))
    people = nnlab.read_table(shared / "data/ansur2_sample74.csv")
    for case in reference["classifier_on_scaled_ansur2_sample74"]:
        train_like(case, "male ~ .", standardised(people.iloc[:, :4]).assign(male=people.MF == "M"))


def test_a_random_continues_its_stream_as_repetitions_do(r_tables):
    stream, formula = r.Random(6), "log_death_probability ~ age"
    one_by_one = [r.neuralnet(formula, r_tables["mortality"], 2, 0.1, seed=stream).steps_ for _ in range(3)]
    assert one_by_one == r.neuralnet(formula, r_tables["mortality"], 2, 0.1, rep=3, seed=6).repetitions_.steps.tolist()


def test_all_repetitions_are_listed_and_the_best_is_used_and_named(r_tables):
    table = r_tables["mortality"]
    with pytest.warns(ConvergenceWarning, match="of 5 repetitions reached stepmax"):
        net = r.neuralnet("log_death_probability ~ age", table, 2, 0.1, stepmax=290, rep=5, seed=6)
    listing = net.repetitions_
    # R's first three repetitions take 295, 267 and 281 steps.
    assert listing.converged.tolist()[:3] == [False, True, True]
    assert len(listing) == 5 and net.best_repetition_ == listing[listing.converged].error.idxmin()
    assert f"repetition {net.best_repetition_} of 5" in repr(net)
    assert 0.5 * np.square(net.predict(table) - table.log_death_probability).sum() == pytest.approx(net.error_)


@pytest.mark.filterwarnings("error")
def test_a_threshold_of_zero_takes_all_steps_without_a_warning(r_tables):
    assert r.neuralnet("log_death_probability ~ age", r_tables["mortality"], 1, 0, stepmax=5, seed=1).steps_ == 5


def test_weights_go_back_in_as_startweights_and_columns_match_by_name(r_tables):
    body = r_tables["body"]
    net = r.neuralnet("male ~ height_cm + wrists_cm", body, 3, threshold=1, seed=1)
    assert [layer.shape for layer in net.weights_] == [(3, 3), (4, 1)]
    assert r.neuralnet("male ~ height_cm + wrists_cm", body, 3, threshold=1, startweights=net.weights_).steps_ == 1
    assert_array_equal(net.predict(body[["wrists_cm", "height_cm"]]), net.predict(body))


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("male ~ height_cm", {"learning_rate": 0.1}, "no option 'learning_rate'"),
        ("male ~ height_cm", {"algorithm": "backprop"}, "learningrate must be"),
        ("male ~ height_cm", {"algorithm": "backprop", "learningrate": 5, "stepmax": 999}, "overflowed"),
        ("male ~ height_cm", {"startweights": [1, 2]}, "must be 4 finite numbers"),
        ("male ~ height_cm", {"err_fct": "ce"}, "linear_output=False"),
        ("male ~ height_cm", {"rep": 10**6}, "rep must be"),
        ("male ~ log(height_cm)", {}, "plain column names"),
        ("male ~ hieght_cm", {}, "Did you mean 'height_cm'"),
        ("male ~ .", {}, "'sex' is not numeric"),
    ],
)
def test_neuralnet_refuses_by_name(r_tables, formula, options, message):
    with pytest.raises(InputError, match=message):
        r.neuralnet(formula, r_tables["body"], seed=1, **options)


@pytest.mark.parametrize("case", ["glm", "glm_aliased"])
def test_glm(r_answers, case):
    body, expected = bundled("body"), r_answers[case]
    if case == "glm_aliased":
        body.insert(2, "twice", 2 * body.height_cm)
        body.insert(3, "flat", 3.0)
    fit = r.glm("sex ~ .", body, family="binomial")
    assert_allclose(fit.coefficients_, np.array(expected["coefficients"], float), rtol=1e-9)
    assert_allclose([fit.deviance_, fit.null_deviance_], [expected["deviance"], expected["null_deviance"]], rtol=1e-11)
    assert fit.iterations_ == expected["iterations"] and fit.converged_ and not fit.diverged_
    assert fit.predict(body, "response").mean() == pytest.approx(247 / 507)


@pytest.mark.parametrize("options", [{}, {"family": "gaussian"}])
def test_glm_needs_the_binomial_family(options):
    with pytest.raises(InputError, match="family must be one of binomial"):
        r.glm("sex ~ .", bundled("body"), **options)


def test_labels_take_the_order_that_r_gives_them(r_answers):
    edges = r_answers["edges"]
    assert levels(edges["sorted"]) == edges["sorted"]
    trial = pd.DataFrame(edges["trial"])
    assert_allclose(r.glm("y ~ x", trial, family="binomial").coefficients_, edges["trial_glm"], rtol=1e-9)
    train_like(edges["trial_net"], "y ~ x", trial)
    factor = trial.assign(y=pd.Categorical(trial.y, ["Treated", "control"]))
    assert_allclose(-r.glm("y ~ x", factor, family="binomial").coefficients_, edges["trial_glm"], rtol=1e-9)


def test_glm_warns_of_separation_and_refuses_infinity_as_r_does(r_answers):
    edges, table = r_answers["edges"], pd.DataFrame({"x": range(1, 7), "y": [0, 0, 0, 1, 1, 1]})
    with pytest.warns(ConvergenceWarning, match="(?i)" + edges["separated_warning"].removeprefix("glm.fit: ")):
        assert r.glm("y ~ x", table, family="binomial").iterations_ == edges["separated_iterations"]
    assert "Inf" in edges["infinite_error"]
    with pytest.raises(InputError, match="infinite values in 'x'"):
        r.glm("y ~ x", table.assign(x=1 / (table.x - 1)), family="binomial")


def test_glm_blows_up_on_the_course_rows_as_r_does(reference, shared):
    spam = nnlab.read_table(shared / "data/course/spambaseshort.csv")
    training = spam.assign(Spam=spam.Spam > 0).iloc[r.Random(12345, "rounding").sample(460, 322) - 1]
    with pytest.warns(ConvergenceWarning, match="0 or 1"), pytest.warns(ConvergenceWarning, match="diverged"):
        fit = r.glm("Spam ~ .", training, family="binomial")
    expected = reference["spam_on_spambaseshort"][0]["glm"]
    assert fit.iterations_ == expected["iterations"] and fit.deviance_ == pytest.approx(expected["deviance"])
    with pytest.warns(ConvergenceWarning, match="quasi separation"):
        assert nnlab.LogisticRegression().fit(training.iloc[:, :-1], training.Spam).separated_rows_ == 291
