"""The options that neuralnet's paper is known for, against R's recorded answers."""

import re

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import public_table

from nnlab import InputError, r
from nnlab.display.diagram import plot_network
from nnlab.display.equations import network_equations

CURVE = "log_death_probability ~ age"
PEOPLE = "male ~ height_cm + wrists_cm"
# As in scripts/record_r_answers.R.
SHOWN_ROWS = [0, 39, 119]
FUNCTIONS = {
    "softplus": lambda x: np.log(1 + np.exp(x)),
    "steep": lambda x: 1 / (1 + np.exp(-2 * x)),
    "linex": lambda x, y: np.exp(x - y) - x + y - 1,
    "deviance": lambda x, y: -(y * np.log(x) + (1 - y) * np.log(1 - x)),
}


def train_like(case, r_tables):
    arguments = {name.replace(".", "_"): FUNCTIONS.get(str(value), value) for name, value in case["arguments"].items()}
    return r.neuralnet(case["formula"], r_tables[case["table"]], seed=case["seed"], likelihood=True, **arguments)


@pytest.mark.parametrize("position", range(38))
def test_an_option_takes_rs_steps_to_rs_values(r_answers, r_tables, position):
    assert len(r_answers["paper_options"]) == 38
    case = r_answers["paper_options"][position]
    net = train_like(case, r_tables)
    assert net.repetitions_.steps.tolist() == case["steps"], case["arguments"]
    assert_allclose(net.repetitions_.error, case["error"], rtol=1e-6)
    weights = np.array(case["weights"][net.best_repetition_ - 1], float)
    assert_allclose(np.concatenate([layer.ravel("F") for layer in net.weights_]), weights, atol=1e-6, rtol=0)
    outputs = np.array(case["outputs"])
    assert_allclose(net.predict(r_tables[case["table"]], rep=1)[SHOWN_ROWS].reshape(outputs.shape), outputs, atol=1e-6)

    # R charges for constants as if they had been estimated.
    constants = np.size(case["arguments"].get("constant.weights", []))
    assert_allclose(net.repetitions_.aic + 2 * constants, case["aic"], rtol=1e-6)
    assert_allclose(net.repetitions_.bic + np.log(len(r_tables[case["table"]])) * constants, case["bic"], rtol=1e-6)

    # R takes even a linear output for a probability, and so divides its slope by p (1 - p).
    undone = outputs * (1 - outputs) if case["arguments"].get("linear.output", True) else 1
    assert_allclose(net.generalized_weights(1)[SHOWN_ROWS], undone * np.array(case["generalized_weights"]), atol=1e-6)


def test_constants_go_to_the_rows_of_exclude_in_order_unlike_in_r(r_answers, r_tables):
    case = r_answers["unsorted_constants"]
    hidden, output = train_like(case, r_tables).weights_
    assert (output[2, 0], hidden[1, 0]) == (10, 20)
    assert (case["weights"][0][6], case["weights"][0][1]) == (20, 10)


def test_without_hidden_nodes_the_criteria_and_generalized_weights_are_those_of_glm(r_tables):
    body = r_tables["body"]
    net = r.neuralnet(PEOPLE, body, 0, 1e-6, err_fct="ce", linear_output=False, likelihood=True, seed=1)
    fit = r.glm(PEOPLE, body, family="binomial")
    assert [net.aic_, net.bic_] == pytest.approx([fit.deviance_ + 6, fit.deviance_ + 3 * np.log(len(body))])
    assert_allclose(net.generalized_weights_, np.tile(fit.coefficients_[1:], (len(body), 1)), atol=1e-5)
    with pytest.raises(AttributeError, match="likelihood=True"):
        _ = r.neuralnet(PEOPLE, body, threshold=1e9, seed=1).aic_


def test_a_linear_outputs_generalized_weight_is_its_slope(r_tables):
    table = r_tables["mortality"]
    net = r.neuralnet(CURVE, table, [3, 2], 0.5, act_fct=np.sin, seed=1)
    slope = (net.predict(table + 1e-5) - net.predict(table - 1e-5)) / 2e-5
    assert_allclose(net.generalized_weights_[:, 0], slope, atol=1e-7)


def test_excluded_weights_are_absent_from_the_diagram_and_the_equations_and_constants_are_not(r_tables):
    exclude = [[1, 2, 1], [1, 1, 2], [1, 3, 1], [2, 1, 1]]
    net = r.neuralnet(PEOPLE, r_tables["body"], 2, 1, exclude=exclude, constant_weights=[2.5], seed=1)
    sums = [re.sub(r"[-+]? ?\d+\.\d+(\\,)?", "w", line) for line in network_equations(net.fit_).splitlines()[1:4]]
    assert [re.findall(r"w([xh]_\{\d\})?", line) for line in sums] == [
        ["", "x_{1}"],
        ["x_{1}", "x_{2}"],
        ["h_{1}", "h_{2}"],
    ]
    assert r"2.500\,x_{1}" in network_equations(net.fit_)
    ax = plot_network([layer.T for layer in net.weights_], "ab", "y")
    assert [len(edges.get_segments()) for edges in ax.collections] == [3, 2]
    assert not re.search("nan|–", " ".join(text.get_text() for text in ax.texts) + net._repr_markdown_().split(">")[1])


def test_weights_with_absent_ones_go_back_in_as_startweights(r_tables):
    options = {"hidden": 2, "threshold": 1, "exclude": [2, 7], "constant_weights": [1.5]}
    net = r.neuralnet(PEOPLE, r_tables["body"], seed=1, **options)
    assert r.neuralnet(PEOPLE, r_tables["body"], startweights=net.weights_, **options).steps_ == 1


def test_an_own_activation_is_named_in_the_equations_and_lets_gaps_through(r_tables):
    net = r.neuralnet(CURVE, r_tables["mortality"], 2, 1, act_fct=lambda x: np.maximum(x, 0), seed=1)
    assert "&= f(" in net._repr_markdown_() and "$f$ is your own activation" in net._repr_markdown_()
    assert np.isnan(net.predict(r_tables["mortality"][:2].assign(age=[np.nan, 1]))).tolist() == [True, False]


def test_gwplot_draws_the_selected_weights_against_their_covariate(r_tables, tmp_path):
    body = r_tables["body"][:300]
    net = r.neuralnet("sex ~ height_cm + wrists_cm", body, 2, 1, linear_output=False, rep=2, seed=1)
    shown = r.gwplot(net, 2, 5, -2.5, tmp_path / "gw.png", selected_covariate="wrists_cm", selected_response=2)
    (ax,) = shown.panels[0].axes
    assert_array_equal(ax.lines[0].get_xydata().T, [body.wrists_cm, net.generalized_weights(2)[:, 3]])
    assert ax.get_ylim() == (-2.5, 5) and "log odds of M changes with wrists_cm" in repr(shown)
    assert (tmp_path / "gw.png").read_bytes().startswith(b"\x89PNG")
    assert_array_equal(r.gwplot(net).panels[0].axes[0].lines[0].get_ydata(), net.generalized_weights_[:, 0])
    for options, message in [({"selected_covariate": 3}, "from 1 to 2"), ({"col": "red"}, "no option 'col'")]:
        with pytest.raises(InputError, match=message):
            r.gwplot(net, **options)


@pytest.mark.parametrize("lifesign", ["none", "minimal", "full"])
def test_lifesign_counts_every_step_and_changes_nothing(r_tables, capsys, lifesign):
    net = r.neuralnet(CURVE, r_tables["mortality"], 2, 0.1, rep=3, seed=6, lifesign=lifesign, lifesign_step=50)
    assert net.repetitions_.steps.tolist() == [295, 267, 281]  # R's.
    bar = capsys.readouterr().err
    assert ("843/843" in bar) == bool(bar) == (lifesign != "none")
    assert ("largest derivative" in bar) == (lifesign == "full")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"act_fct": lambda x: x if x > 0 else 0}, "act_fct failed on a NumPy array, with ValueError"),
        ({"act_fct": lambda x: "text"}, "act_fct failed"),
        ({"act_fct": np.log}, "act_fct gave nan at -"),
        ({"act_fct": "relu"}, "a function or one of logistic, tanh"),
        ({"act_fct": np.sinh, "err_fct": "ce", "linear_output": False}, "outside 0 to 1"),
        ({"err_fct": lambda x: x}, "err_fct failed .* TypeError"),
        ({"err_fct": lambda x, y: np.sum((x - y) ** 2)}, "one value for each element"),
        ({"err_fct": lambda x, y: x / y}, "err_fct gave -?inf"),
        ({"exclude": [0]}, "position in exclude must be a whole number from 1 to 5, not 0"),
        ({"exclude": 6}, "from 1 to 5, not 6"),
        ({"exclude": [1.5]}, "not 1.5"),
        ({"exclude": [[3, 1, 1]]}, "layer in exclude must be a whole number from 1 to 2"),
        ({"exclude": [[1, 4, 1]]}, "input of layer 1 in exclude must be a whole number from 1 to 3"),
        ({"exclude": [[2, 1, 2]]}, "output of layer 2"),
        ({"exclude": [[1, 2]]}, "three numbers"),
        ({"exclude": [[1, 2, 1], [1]]}, "rows of one length"),
        ({"exclude": [2, 2]}, "twice"),
        ({"exclude": range(1, 6)}, "no weight to train"),
        ({"constant_weights": [1]}, "exclude names 0"),
        ({"exclude": [1], "constant_weights": [np.nan]}, "finite numbers"),
        ({"exclude": [1], "startweights": [1, 2, 3, 4, 5]}, "must be 4 finite numbers"),
        ({"learningrate_limit": {"low": 0}}, "keys 'min' and 'max'"),
        ({"learningrate_limit": {"min": 0.5}}, "not 0.5 to 0.1"),
        ({"learningrate_factor": {"minus": 1.2, "plus": 0.5}}, "minus ≤ 1 ≤ plus"),
        ({"lifesign": "loud"}, "one of none, minimal, full"),
    ],
)
def test_a_faulty_option_gets_one_line(r_tables, options, message):
    with pytest.raises(InputError, match=message) as refusal:
        r.neuralnet(PEOPLE, r_tables["body"], seed=1, **options)
    assert "\n" not in str(refusal.value)


def test_the_papers_example_on_infert_runs(tmp_path):
    infert = public_table("datasets::infert")
    formula = "case ~ age + parity + induced + spontaneous"
    settings = {"hidden": 2, "err_fct": "ce", "linear_output": False}
    net = r.neuralnet(formula, infert, likelihood=True, seed=2, **settings)
    descended = r.neuralnet(formula, infert, algorithm="backprop", learningrate=0.01, seed=3, **settings)
    r.gwplot(net, selected_covariate="age", min=-2.5, max=5, file=tmp_path / "age.png")

    # From neuralnet 1.44.2. The first run takes 5,741 steps, over which rounding can tell processors apart.
    assert_allclose([net.error_, net.aic_, net.bic_], [122.3820927, 270.7641855, 316.4387592], rtol=1e-3)
    assert (descended.steps_, descended.error_) == (351, pytest.approx(158.0862811, rel=1e-9))
    assert net.generalized_weights_.shape == (248, 4)
    assert (tmp_path / "age.png").read_bytes().startswith(b"\x89PNG")
