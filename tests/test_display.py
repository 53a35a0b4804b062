import ast
import re
from graphlib import TopologicalSorter

import matplotlib as mpl
import numpy as np
import pytest
from IPython.core.formatters import DisplayFormatter
from matplotlib.colors import to_hex
from numpy.testing import assert_allclose, assert_array_equal
from support import ROOT, bundled, standardised

import nnlab
from nnlab.display import plots, verdicts
from nnlab.display.diagram import plot_network
from nnlab.display.equations import network_equations
from nnlab.display.figure import BLUE, RED, pictures
from nnlab.display.text import measured, number
from nnlab.evaluation.study import Verdict
from nnlab.lab.sex import gradient_gap
from nnlab.models import functions
from nnlab.models.examples import Sample
from nnlab.models.network import Network


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0, "0"),
        (0.012345, "0.0123"),
        (-9.996, "−10.0"),
        (12345.6, "12,346"),
        (1.5e-9, "1.50e−9"),
        (2e16, "2.00e16"),
        (np.nan, "–"),
    ],
)
def test_rounding(value, text):
    assert number(value) == text


def test_a_tables_own_values_gain_no_zeros():
    assert [measured(value) for value in (1, 8.1, 1000, 0, 1.5e10)] == ["1", "8.1", "1000", "0", "15,000,000,000"]


def test_a_verdict_gives_size_direction_and_interval():
    assert verdicts.sentence(Verdict("mlp", "majority", "error", -0.021, -0.04, -0.0002, "better")) == (
        "The well-trained network is better than the majority baseline: its mean test error is 2.1 points lower "
        "(95% interval of the difference: −4.0 to −0.02)."
    )


def test_the_typeset_equations_compute_the_fitted_curve():
    table = standardised(bundled("us_mortality"))
    net = nnlab.r.neuralnet("log_death_probability ~ age", table, 4, 0.5, act_fct="tanh", seed=1)
    code = re.sub(r" \\\\ &\\qquad", "", network_equations(net.fit_)).replace(r"\,", "*").replace(r"\tanh", "np.tanh")
    values = {"x": table.age, "np": np}
    exec("\n".join(re.sub(r"[_{}&\\]", "", line) for line in code.splitlines()[1:-1]), values)
    assert_allclose(values["o"], net.predict(table), atol=0.01)  # The weights are shown to four digits.


def test_edges_are_coloured_by_sign_and_a_large_network_is_cut_down():
    edges = plot_network([np.array([[0, 2, -1.0]])], ["a", "b"], ["y"]).collections[0]
    assert [to_hex(colour).upper() for colour in edges.get_edgecolor()] == [BLUE, RED]
    assert edges.get_linewidth()[0] > edges.get_linewidth()[1]
    ax = plot_network([np.ones((50, 58)), np.ones((1, 51))], [f"x{n}" for n in range(57)], ["y"])
    assert {"10 of 57 shown", "10 of 50 shown"} <= {text.get_text() for text in ax.texts}


def test_a_plot_draws_its_data_and_leaves_the_users_style_alone():
    before = dict(mpl.rcParams)
    ax = plots.plot_progress({"loss": [3, 2, 1]}, "Epoch", "身長")
    assert_array_equal(ax.lines[0].get_xydata(), [[1, 3], [2, 2], [3, 1]])
    assert "身長" in pictures(ax.figure)[0]["image/svg+xml"] and dict(mpl.rcParams) == before


def test_the_reports_gradient_check_can_fail(monkeypatch):
    rng, network = np.random.default_rng(0), Network((2, 3, 1), "logistic", "logistic", "ce")
    arguments = network, rng.normal(size=13), Sample.unscaled(rng.normal(size=(9, 2)), np.ones((9, 1)))
    assert gradient_gap(*arguments) < 1e-8
    monkeypatch.setitem(functions.SLOPES, "logistic", lambda a: a)
    assert gradient_gap(*arguments) > 1e-2


def test_models_show_themselves():
    body = bundled("body")
    X, shown = body.iloc[:, :4], lambda model: DisplayFormatter().format(model)[0]
    for model in (
        nnlab.MLPClassifier((3, 2)).fit(X, body.sex),
        nnlab.MLPRegressor(2).fit(X, body.height_cm**2),
        nnlab.LogisticRegression().fit(X, body.sex),
        nnlab.r.neuralnet("sex ~ wrists_cm", body, threshold=5, seed=1),
    ):
        assert all(part in shown(model)["text/markdown"] for part in ("<img", "\\begin{aligned}", "wrists"))
    assert list(shown(nnlab.MLPRegressor())) == ["text/plain"]
    assert "Intercept" in shown(nnlab.r.glm("sex ~ .", body, family="binomial"))["text/html"]


@pytest.mark.parametrize(("table", "target"), [("body", "sex"), ("body", "height_cm"), ("us_mortality", None)])
def test_every_control_of_explore_redraws(table, target):
    explorer = nnlab.explore(bundled(table), target=target)
    pictures = [explorer.picture.value]
    for setting, value in {
        "hidden": 2,
        "activation": "relu",
        "optimiser": "rprop+",
        "weight_decay": 1,
        "seed": 5,
    }.items():
        explorer.controls[setting].value = value
        pictures.append(explorer.picture.value)
    assert len(set(pictures)) == 6 and all(picture.count("<img") == 2 for picture in pictures)


def test_imports_run_one_way():
    graph = {}
    for path in (ROOT / "nnlab").rglob("*.py"):
        own = path.relative_to(ROOT / "nnlab").parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("nnlab"):
                used = node.module.split(".")[1:2] or [alias.name for alias in node.names]
                graph.setdefault(own, set()).update(set(used) - {own})
    assert len(list(TopologicalSorter(graph).static_order())) > 10  # It raises on a cycle.
    assert graph["models"] <= {"errors", "limits"}
