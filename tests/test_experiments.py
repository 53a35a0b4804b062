"""Each of "Things to try" shows what it promises."""

import re

import nbformat
import numpy as np
import pytest
from live import opened
from scripted import own_fit, solutions, tags

from nnlab import catalogue

pytestmark = pytest.mark.slow
OVERFITS = """
(small, large), (small_held_out, large_held_out) = scores["Training RMSE"], scores["Held-out RMSE"]
assert large < small and large_held_out > small_held_out, scores
"""


def experiments(lab):
    """Return the text of each experiment, by its heading."""
    cells = nbformat.read(catalogue.lab_notebook(lab), 4).cells
    text = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown" and tags(cell) == ["experiment"])
    return dict(re.findall(r"(?ms)^### (.+?)\n(.*?)(?=^### |\Z)", text))


def suggested(lab, heading, **values):
    """Return parameter values, having made sure that the experiment names them."""
    text = experiments(lab)[heading].replace('"', "'").replace("`", "")
    assert all(re.search(rf"{name} to [^.]*{re.escape(repr(value))}", text) for name, value in values.items())
    return values


def tried(lab, heading, **values):
    return own_fit(lab, **suggested(lab, heading, **values))


def code(lab, heading):
    return re.search(r"(?s)```python\n(.*?)```", experiments(lab)[heading])[1]


def test_every_experiment_is_named_in_this_file(request):
    source = request.path.read_text("utf-8")
    assert all(f'"{lab}", "{heading}"' in source for lab in catalogue.LABS for heading in experiments(lab))


def test_the_sex_labs_parameters():
    first, second = (tried("sex", "Luck", seed=seed)["sheet"]["test_accuracy"] for seed in (1, 2))
    assert 0.02 < abs(first - second) < 0.06
    stuck = tried("sex", "Stuck", data="rings")
    assert stuck["is_stuck"] and not stuck["is_overfitted"] and stuck["test_losses"][5000] > 0.95 * stuck["blind"]
    freed = tried("sex", "Stuck", data="rings", learning_rate=1)
    assert max(freed["losses"][-1], freed["test_losses"][5000]) < 0.2 * freed["blind"]
    assert tried("sex", "Too long a stride", learning_rate=20)["has_risen"]


@pytest.mark.parametrize("seed", [123, *range(1, 8)])
def test_the_sex_lab_overfits(seed):
    own = own_fit("sex", seed=seed, **suggested("sex", "Overfit", train_fraction=0.1, learning_rate=1))
    assert own["is_overfitted"] and not own["is_stuck"] and not own["has_risen"]
    assert own["test_losses"][5000] > 2 * min(own["test_losses"].values())


def test_the_sex_labs_code():
    with opened("sex", quick=False) as notebook:
        notebook.run_from(until="models = ")
        assert "does not clearly overfit" in notebook.html
        notebook.run(code("sex", "Momentum"), "assert abs(curve[-1] - losses[-1]) < 0.002 < losses[499] - curve[-1]")
        notebook.run(
            code("sex", "A mini-batch"),
            "assert np.std(curve[-500:]) > 0.03 and abs(np.mean(curve[-500:]) - losses[-1]) < 0.02",
        )
        notebook.run(code("sex", "A deeper network"), "assert _.verdicts[0].outcome != 'better'")
        assert "deep network against linear model" in notebook.html

        own = solutions("sex")
        forward = own["forward"].replace("h = sigmoid", "h = np.tanh")
        deltas = own["deltas"].replace("h * (1 - h)", "(1 - h * h)")
        notebook.run(forward, code("sex", "Another activation"), "assert not np.allclose(*_, rtol=0.1)")
        notebook.run(deltas, code("sex", "Another activation"), "assert np.allclose(*_)")

        notebook.set(**suggested("sex", "Overfit", train_fraction=0.1, learning_rate=1))
        notebook.run_from(until="lab.plot_progress")
        assert "The network overfits" in notebook.html


def test_the_spam_labs_parameters():
    seeds = [1, 2, 3, 4, 5]
    for rate, least, most in ({}, 0, 0.02), ({"learning_rate": 0.0001}, 0.05, 1):
        own = tried("spam", "The luck of the start", seeds=seeds, **rate)
        assert np.ptp([errors[0] for errors in own["errors"].values()]) > 0.2
        assert least < np.ptp([tested.error for tested in own["perceptrons"].values()]) < most


def test_the_spam_labs_code():
    with opened("spam", quick=False) as notebook:
        notebook.run_from(until="report.record")
        notebook.run(
            code("spam", "Patience"),
            "assert len(curve) == 1000 and min(curve) < errors[seeds[0]][-1] < np.median(curve)",
            "assert np.ptp(curve[-200:]) > 0.01",
        )
        notebook.run(
            code("spam", "Half steps"),
            "assert len(curve) > len(deviances) and curve[5] > deviances[5] and curve[-1] < 1.001 * deviances[-1]",
        )
        notebook.set(**suggested("spam", "Few rows", train_fraction=0.05))
        scores = notebook.run_from()["repeated"]
        assert scores["logistic"]["mean_error"] > 1.5 * scores["ridge"]["mean_error"]
        assert "The training rows are separated" in notebook.text


def test_the_mortality_labs_parameters():
    first = own_fit("mortality")
    stuck = []
    for seed in 3, 4:
        errors = tried("mortality", "The luck of the start", seed=seed)["errors"]
        stuck.append({nodes for nodes in errors if errors[nodes] > 1.5 * first["errors"][nodes]})
    assert all(stuck) and not stuck[0] & stuck[1]
    patient = tried("mortality", "A flat stretch", threshold=0.003)["errors"]
    assert patient[5] < patient[4] < 0.8 * first["errors"][4] < 0.8 * first["errors"][5]
    logistic = tried("mortality", "Another S", activation="logistic")
    assert all(logistic["fits"][nodes].steps != fit.steps for nodes, fit in first["fits"].items())


def test_the_mortality_labs_code():
    with opened("mortality") as notebook:
        notebook.run_from(until="report.record")
        notebook.run(
            code("mortality", "Corners"),
            "bends = np.abs(np.diff(cornered.scores(problem.examples.X), 2)) > 1e-9",
            "assert 0 < bends.sum() <= 16",
        )
        plain = code("mortality", "Plain gradient descent")
        notebook.run(plain, "assert reached['plain'] > 2 * reached['Rprop+']")
        notebook.run(plain.replace("0.001", "0.007"), "assert reached['plain'] > 1.5 * reached['Rprop+']")
        notebook.run(plain.replace("0.001", "0.01"), "assert np.isnan(reached['plain'])")
        for seed in 7235, 1, 2:
            notebook.run(notebook.set(seed=seed), code("mortality", "Overfit"), OVERFITS)
