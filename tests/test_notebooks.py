"""What a student does to a notebook, in a live kernel."""

import nbformat
import numpy as np
import pandas as pd
import pytest
from live import opened
from support import QUICK, nnlab_command, page, problem_of, results, words

from nnlab import catalogue, lab, r


@pytest.fixture(scope="module")
def kernel():
    with opened("sex") as notebook:
        notebook.set(epochs=300, repeats=4, learning_rate=0.5)
        yield notebook, list(notebook.cells), notebook.run_from()


@pytest.fixture
def sex(kernel):
    """The sex lab with its own cells back, in a kernel that has run them all before."""
    notebook, cells, _ = kernel
    notebook.cells = list(cells)
    return notebook


@pytest.fixture
def unchanged(kernel):
    return kernel[2]


def test_a_changed_parameter_trains_and_is_never_paired_with_old_results(sex, unchanged):
    assert sex.run_from() == unchanged
    sex.set(epochs=100)
    sex.run(sex.cells[0], sex.cells[sex.at("report.conclude")])
    assert sex.results["parameters"]["epochs"] == 300 and "since the change to epochs" in sex.results["finding"]
    sex.run_from()
    assert sex.results["parameters"]["epochs"] == 100 and list(sex.results["loss"]) == ["100"]
    assert "Caution" not in sex.results["finding"]


@pytest.mark.parametrize(
    ("old", "new", "function"),
    [("1 / (1 + np.exp(-z))", "1 / (1 + np.exp(-3 * z))", "sigmoid"), ("w - learning_rate *", "w - 0.01 *", "update")],
)
def test_changed_maths_trains_in_the_lab_and_in_its_checks(sex, unchanged, old, new, function):
    sex.edit(old, new)
    found = sex.run_from()
    assert found["loss"] != unchanged["loss"] and found["repeated"]["lab_mlp"] != unchanged["repeated"]["lab_mlp"]
    assert found["repeated"]["mlp"] == unchanged["repeated"]["mlp"]
    assert [name for name, check in sex.checks.items() if check["status"] != "right"] == [function]
    assert f"The code of {function} differs" in found["finding"] and "The worked row is left out" in sex.text
    assert ("The two disagree" in sex.text) == (function == "sigmoid")


@pytest.mark.parametrize(
    ("old", "new"),
    [("delta1 @ X.mT / n", 'np.einsum("hr,ir->hi", delta1, X) / n'), ("n = X.shape[-1]", "n = X.size // X.shape[-2]")],
    ids=["fails on many splits", "is silently wrong on many splits"],
)
def test_code_that_is_right_for_one_split_gives_the_same_scores(sex, unchanged, old, new):
    sex.edit(old, new)
    assert sex.run_from()["repeated"]["lab_mlp"] == pytest.approx(unchanged["repeated"]["lab_mlp"], abs=1e-4)
    assert sex.checks["gradients"]["status"] == "right"


@pytest.mark.parametrize(
    ("function", "old", "new", "message"),
    [
        ("loss", "return -(y", "return (y", "wrong sign"),
        ("loss", ".mean()", "", "is a sum or a mean missing?"),
        ("loss", ".mean()", ".sum()", "is 3 times what it should be: look at its sums, means"),
        ("gradients", "X.mT / n", "X.mT", "the gradient of W1 is 4 times what it should be"),
        ("gradients", "return dW1,", "return dW1.T,", "shape (3, 2), not (2, 3)"),
        ("forward", "return a, p", "a, p", "is there a return?"),
        ("forward", "W1 @ X", "X @ W1", "fails with ValueError"),
        ("standardise", "return (U - mean) / s", "U -= mean; return U / s", "changes its arguments"),
        ("sigmoid", "return 1 / (1 + np.exp(-z))", "raise NotImplementedError", "not written yet"),
    ],
)
def test_a_check_says_what_is_off_and_never_stops_the_notebook(sex, function, old, new, message):
    position = sex.at(f"def {function}(")
    assert old in sex.cells[position]
    sex.run(sex.cells[position].replace(old, new), sex.cells[position + 1])
    assert message in sex.checks[function]["message"]
    sex.run(*sex.cells[position : position + 2])
    assert sex.checks[function]["status"] == "right"


def test_a_mini_batch_as_suggested_is_not_blamed_on_overshooting(sex):
    sex.edit("    losses = []\n", "    losses, rng, all_X, all_y = [], np.random.default_rng(0), X, y\n")
    draw = "batch = rng.choice(all_X.shape[-1], 32); X, y = all_X[..., batch], all_y[..., batch]"
    sex.edit("        W1, b1, W2, b2 = weights\n", f"        W1, b1, W2, b2 = weights\n        {draw}\n")
    sex.run_from()
    assert "On all training rows, it ends at" in sex.html and "overshoot" not in sex.html
    assert sex.checks["train"]["status"] == "wrong" and "fails with" not in sex.checks["train"]["message"]
    sex.run('comparison.boundary("typo")', fails=True)
    assert "one to three of the models" in sex.errors[0]


def test_any_model_can_join_and_only_ours_are_saved(sex):
    sex.set(data="rings")
    sex.edit(
        'models["lab_mlp"] =',
        "import nnlab, sklearn.ensemble\n"
        'del models["mlp"]\n'
        'models["deep"] = nnlab.MLPClassifier([4, 4], weight_decay=100)\n'
        'models["<b>forest"] = sklearn.ensemble.RandomForestClassifier(30, min_samples_leaf=3, random_state=0)\n'
        'models["lab_mlp"] =',
    )
    found = sex.run_from()
    assert found["repeated"]["<b>forest"]["mean_error"] < 0.15 < found["repeated"]["deep"]["mean_error"]
    assert "“<b>forest”, which cannot be saved" in found["finding"] and found["recommended"] in ("ridge", "deep")
    assert "Bar chart of Right answers in 100 new cases: baseline 50, linear model" in sex.text and "deep" in sex.text


def test_on_the_rings_the_labs_network_wins_with_the_suggested_rate(sex):
    sex.set(data="rings", learning_rate=1, epochs=5000)
    found = sex.run_from()
    assert found["answer"] == "helps" and found["test_accuracy"] > 0.9
    assert found["repeated"]["lab_mlp"]["mean_error"] < 0.1 < 0.35 < found["repeated"]["ridge"]["mean_error"]


def test_a_bad_value_gets_one_sentence_and_a_comment_is_a_comment(sex):
    sex.set(hidden="five")
    sex.run(*sex.cells[:2], fails=True)
    assert sex.errors == ["InputError: hidden must be a whole number from 1 to 500, not 'five'."]
    sex.set(hidden=5)
    sex.run(sex.cells[0], "# Parameters\nscratch = 3", sex.cells[1])


def test_a_new_parameter_is_one_like_any_other():
    with opened("mortality") as notebook:
        notebook.set(hidden=[1, 2], stepmax=300, restarts=3, folds=3)
        first = notebook.run_from()
        assert notebook.run_from(1) == first
        notebook.cells[0] += "\nmomentum = 0.9"
        assert notebook.run_from()["parameters"] == first["parameters"] | {"momentum": 0.9}
        assert "-p hidden 1,2" in notebook.text and "-p momentum 0.9" in notebook.text


def test_momentum_as_suggested_in_a_renamed_copy_on_the_command_line(tmp_path):
    notebook = nbformat.read(catalogue.lab_notebook("sex"), 4)
    for cell in notebook.cells:
        cell.source = (
            cell.source.replace("\nepochs: int", "\nmomentum = 0.9  # How much of the last step is kept.\nepochs: int")
            .replace("    losses = []\n", "    losses, velocity = [], [0, 0, 0, 0]\n")
            .replace(
                "weights = update(weights, gradients(X, a, delta1, delta2), learning_rate)",
                "velocity = [momentum * v + g for v, g in zip(velocity, gradients(X, a, delta1, delta2))]\n"
                "        weights = update(weights, velocity, learning_rate)",
            )
        )
    nbformat.write(notebook, tmp_path / "my lab.ipynb")
    losses = {}
    for momentum in "0", "0.8":
        nnlab_command("run", "my lab.ipynb", *QUICK["sex"], "-p", "momentum", momentum, cwd=tmp_path)
        found = results(tmp_path / "out", "my lab")
        losses[momentum] = found["loss"]["200"]
        assert ("The code of train differs" in found["finding"]) == (momentum != "0")
    assert losses["0.8"] < losses["0"] / 2 and "-p momentum 0.8" in words(page(tmp_path / "out", "my lab"))


def test_the_labs_split_keeps_a_group_on_one_side(tmp_path):
    people = np.arange(40) // 5
    table = pd.DataFrame({"x": np.arange(40) / 7, "subject_id": people, "y": ["no", "yes"] * 20})
    split = lab.split(problem_of(table, tmp_path), r.Random(1), 0.75)
    trained_on, tested = ({round(7 * x) // 5 for x in X[:, 0]} for X in (split.X_train, split.X_test))
    assert len(split.X_test) == 10 and not trained_on & tested
