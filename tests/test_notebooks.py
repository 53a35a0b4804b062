"""What a student does to a notebook, in a live kernel."""

import ast
import base64
import re
from io import BytesIO

import nbformat
import numpy as np
import pandas as pd
import pytest
from live import QUICK, opened
from matplotlib.image import imread
from scripted import code_cells, own_fit, tags
from support import STEMS, nnlab_command, page, problem_of, results, words

from nnlab import catalogue, lab, r

FINDING = "report.conclude"


@pytest.fixture(scope="module")
def kernel():
    with opened("sex") as notebook:
        yield notebook, notebook.run_from()


@pytest.fixture
def sex(kernel):
    """The sex lab with its own cells back, in a kernel that has run them all before."""
    notebook, _ = kernel
    notebook.reset()
    notebook.set(**QUICK["sex"])
    return notebook


@pytest.fixture
def unchanged(kernel):
    return kernel[1]


def caution(soup):
    first = soup.select_one("main > :first-child")
    return first.text if "alarm" in first.get("class", []) else None


def figures(cell):
    return [output.data["image/svg+xml"] for output in cell.outputs if "image/svg+xml" in output.get("data", {})]


@pytest.mark.parametrize("name", STEMS)
def test_a_cell_computes_in_the_open_or_narrates_collapsed(name):
    assert len(code_cells(name)[0].source.splitlines()) <= 7
    for cell in code_cells(name):
        is_collapsed = cell.metadata.get("jupyter", {}).get("source_hidden", False)
        assert is_collapsed == ("hide-input" in tags(cell))
        assert cell.source.startswith("# ") or not is_collapsed  # JupyterLab shows a collapsed cell's first line.
        if not is_collapsed:
            assert len(cell.source.splitlines()) <= 20
            # A longer line would wrap on the page.
            assert "parameters" in tags(cell) or max(map(len, cell.source.splitlines()), default=0) <= 88
            assert not re.search(r"lab\.(prose|figure|table)", cell.source)
        elif "check" not in tags(cell):
            # A threshold would be a decision.
            comparisons = [node for node in ast.walk(ast.parse(cell.source)) if isinstance(node, ast.Compare)]
            numbers = [node for whole in comparisons for node in ast.walk(whole) if isinstance(node, ast.Constant)]
            assert not any(isinstance(node.value, float) for node in numbers)


def test_a_partly_rerun_notebook_is_never_exported_as_a_finished_page(sex, unchanged):
    assert sex.run_from() == unchanged and not caution(sex.exported())
    sex.edit("    delta = p - y", "    delta = p - y  # A comment changes nothing.")
    assert not caution(sex.exported())

    parameters = sex.set(data="rings")
    assert "data = 'rings'` had not run" in caution(sex.exported())
    sex.run(parameters)
    assert "from before the change to <code>data</code>" in sex.text and "All Below" in sex.text
    sex.run(sex.cell("report.load"), sex.cell(FINDING))
    assert sex.results["parameters"]["data"] == "body" and "not run since the change to data" in sex.results["finding"]
    assert "last ran before a cell above it" in caution(sex.exported())

    found = sex.run_from()
    assert found["parameters"]["data"] == "rings" and "Caution" not in found["finding"] and not caution(sex.exported())


def test_a_new_size_gets_a_word_at_once_and_the_new_fit(sex, unchanged):
    sex.run_from(until="y_test = ")
    sex.run(sex.set(hidden=2))
    assert "before the change to <code>hidden</code>" in sex.text
    sex.run(sex.cell("test_losses = "))
    sex.run("assert weights[0].shape == (4, 2)")


@pytest.mark.slow
def test_a_model_in_a_cell_of_its_own_is_never_paired_with_a_new_parameter(sex):
    sex.set(k=2)
    sex.edit("models = report.contenders(problem)", "pass")
    own = "import nnlab\nmodels = report.contenders(problem)\nmodels['own'] = nnlab.MLPClassifier(k)"
    sex.insert(own, before="report.compare")
    assert "Caution" not in sex.run_from()["finding"]
    found = sex.run(sex.set(k=3), sex.cell("lab.Report("), sex.cell("report.compare"), sex.cell(FINDING))
    assert (
        found["parameters"]["k"] == 2 and "Caution. Some cells have not run since the change to k" in found["finding"]
    )


def test_a_students_objects_are_left_alone_and_a_real_clash_is_named(sex, unchanged):
    sex.set(time=None)
    sex.edit("import numpy as np", "import time\nimport numpy as np")
    sex.insert("import pandas as pd\ndata = pd.DataFrame({'a': [1]})\ncounts = [1, 2]", before="split.judge")
    assert sex.run_from()["finding"] == unchanged["finding"] and "This cell changed" not in sex.text
    sex.run("assert time.time() and data.shape == (1, 1) and counts == [1, 2]")

    sex.run("for learning_rate in [0.1, 2.0]: pass")
    assert "This cell changed <code>learning&#95;rate</code>" in sex.text
    found = sex.run(sex.cell(FINDING))
    assert found["parameters"]["learning_rate"] == 0.5 and "overwritten the parameter learning_rate" in found["finding"]
    sex.run(sex.cell("lab.Report("), fails=True)
    assert sex.errors[0].startswith("InputError: data is a parameter of the lab, but now holds a DataFrame.")


@pytest.mark.slow
def test_a_deleted_or_corrected_parameter_goes(sex, unchanged):
    sex.set(momentum=0.9, exlude=["ankles_cm"])
    assert sex.run_from()["parameters"]["momentum"] == 0.9 and "-p momentum 0.9" in sex.text
    assert "no parameter <code>exlude</code>. Did you mean <code>exclude</code>?" in sex.text
    sex.edit("\nmomentum = 0.9\nexlude", "\nexclude")
    found = sex.run_from()
    assert found["parameters"] == unchanged["parameters"] | {"exclude": ["ankles_cm"]} and len(found["features"]) == 3
    assert "-p momentum" not in sex.text and "no parameter" not in sex.text


def test_a_bad_value_gets_one_sentence_and_a_comment_is_a_comment(sex):
    sex.set(hidden="five")
    sex.run(*sex.cells[:3], fails=True)
    assert sex.errors == ["InputError: hidden must be a whole number from 1 to 500, not 'five'."]
    sex.run(sex.set(hidden=5), "# Parameters\nscratch = 3", *sex.cells[1:3])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new", "function"),
    [
        ("1 / (1 + np.exp(-z))", "1 / (1 + np.exp(-3 * z))", "sigmoid"),
        ("- learning_rate * g[part]", "- 0.01 * g[part]", "update"),
    ],
)
def test_changed_maths_trains_the_sex_lab(sex, unchanged, old, new, function):
    sex.edit(old, new)
    found = sex.run_from()
    assert found["loss"] != unchanged["loss"] and found["repeated"] == unchanged["repeated"]
    assert [name for name, check in sex.checks.items() if check["status"] != "right"] == [function]
    assert f"The code of {function} differs" in found["finding"] and "The worked row is left out" in sex.text
    assert "The two disagree**, since our training" in sex.text
    assert f"The test made this call:\n\n```python\n{function}(\n" in sex.text
    assert ("the gradient is not that of the loss" in sex.text) == (function == "sigmoid")
    sex.run(sex.edit(new, old), sex.cell(FINDING))
    assert f"not run since the change to {function}" in sex.results["finding"]


@pytest.mark.slow
def test_a_changed_activation_or_rule_trains_the_mortality_lab():
    with opened("mortality") as notebook:
        shown = notebook.cell("lab.plot_fit")
        first = notebook.run_from()
        assert "On every fit, the two agree" in notebook.text and r"\tanh" in notebook.text
        curves = figures(shown)

        notebook.edit("1.2 * step, 0.1)", "1.2 * step, 1)")
        found = notebook.run_from("def rprop_step")
        assert all(a["weights"] != b["weights"] for a, b in zip(found["fits"], first["fits"], strict=True))
        assert not set(figures(shown)) & set(curves) and "The two disagree" in notebook.text

        notebook.edit("1.2 * step, 1)", "1.2 * step, 0.1)")
        notebook.edit('np.tanh(z) if activation == "tanh" else sigmoid(z)', "np.maximum(z, 0)")
        assert "wrong slope" in notebook.run_from("def f(z)")["finding"] and "not the slope of" in notebook.text
        notebook.edit('1 - h**2 if activation == "tanh" else h * (1 - h)', "h > 0")
        found = notebook.run_from("def f(z)")
        assert "&= f(" in notebook.text and r"\tanh" not in notebook.text and "wrong slope" not in found["finding"]
        assert not any(size["poor_minimum"] for size in found["search"]) and "cannot judge" in notebook.text
        # What the figures draw is a ReLU network with the reported weights and error, and it rises with age.
        b1, w1, b2, w2, c, v1, v2 = found["fits"][1]["weights"]
        notebook.run(
            f"by_hand = {c} + {v1} * np.maximum({b1} + {w1} * X, 0) + {v2} * np.maximum({b2} + {w2} * X, 0)",
            "drawn, observed = fits[2].scores(problem.examples.X), problem.examples.y",
            "assert np.allclose(drawn, observed.mean() + observed.std(ddof=1) * by_hand[:, 0])",
            "assert drawn[-1] > drawn[20]",
            f"assert np.isclose(np.sum((drawn - observed) ** 2) / 2, {found['fits'][1]['half_sse']})",
        )

        notebook.set(algorithm="rprop-")
        notebook.run_from(until="lab.plot_fit")
        assert "neuralnet trains these fits" in notebook.text and r"\tanh" in notebook.text

        notebook.set(algorithm="rprop+")
        notebook.edit("w = w - sign * step", "w = w - 1e6 * g")
        notebook.run_from()
        assert "This fit blew up" in notebook.text


@pytest.mark.slow
def test_a_changed_step_trains_the_spam_lab():
    with opened("spam") as notebook:
        first = notebook.run_from()
        assert "the two agree" in notebook.text and "**Yes.**" in notebook.text
        curve = figures(notebook.cell('"ours": deviances'))
        notebook.edit("(y - p) / q", "(y - p) / (100 * q)")
        found = notebook.run_from("def reweighted_step")
        assert found["logistic"]["deviance"] > 1.1 * first["logistic"]["deviance"]
        assert figures(notebook.cell('"ours": deviances')) != curve
        assert "the two disagree" in notebook.text and "**No.**" in notebook.text


@pytest.mark.slow
def test_any_model_can_join_and_only_ours_are_saved(sex):
    sex.set(data="rings")
    sex.edit('comparison.boundary("ridge", "mlp")', 'comparison.boundary("ridge", "deep")')
    sex.edit(
        "\ncomparison = report.compare",
        "\nimport nnlab, sklearn.ensemble\n"
        'del models["mlp"]\n'
        'models["deep"] = nnlab.MLPClassifier([4, 4], weight_decay=100)\n'
        'models["<b>forest"] = sklearn.ensemble.RandomForestClassifier(30, min_samples_leaf=3, random_state=0)\n'
        "comparison = report.compare",
    )
    found = sex.run_from()
    assert found["repeated"]["<b>forest"]["mean_error"] < 0.15 < found["repeated"]["deep"]["mean_error"]
    assert "<b>forest" in found["finding"] and "cannot be saved" in found["finding"]
    assert found["recommended"] in ("ridge", "deep")
    sex.run('comparison.boundary("typo")', fails=True)
    assert "one to three of the models" in sex.errors[0]


@pytest.mark.slow
def test_no_answer_and_no_convergence_are_said():
    with opened("mortality") as notebook:
        notebook.edit(
            "\ncomparison = report.compare",
            "\nimport nnlab, sklearn.neural_network\n"
            'models["silent"] = lambda X, y: lambda new: np.full(len(new), np.nan)\n'
            'models["hasty"] = sklearn.neural_network.MLPRegressor(max_iter=2, random_state=0)\n'
            "comparison = report.compare",
        )
        notebook.insert("mine = nnlab.MLPRegressor(5, max_steps=2).fit(X, y)", before="comparison.limits")
        found = notebook.run_from()
        rows, answers = re.search(r"“silent” gave no number in (\d+) of its (\d+) held-out", found["finding"]).groups()
        assert rows == answers and found["repeated"]["silent"] == pytest.approx(found["repeated"]["mean"])
        assert re.search(r"“hasty” warned in (\d+) of \1 fits: .*converged", found["finding"])
        (warned,) = notebook.exported().select(".warned")
        assert warned.text.startswith("This fit warned. MLPRegressor did not converge") and "/" not in warned.text


@pytest.mark.slow
def test_a_long_label_of_ones_own_is_whole(sex):
    sex.run_from(until="lab.Report(")
    cell = sex.insert(
        "import matplotlib.pyplot as plt\n"
        "_, ax = plt.subplots(figsize=(3, 2))\n"
        "ax.barh(['a very long label, ' * 6 + 'and its end'], [1])\n"
        "lab.figure(ax, point='Long.')",
        before="report.load",
    )
    sex.run(cell)
    picture = imread(BytesIO(base64.b64decode(cell.outputs[0].data["image/png"])))
    edges = np.concatenate([picture[:, 0], picture[:, -1], picture[0], picture[-1]])
    assert picture.shape[1] > 4 * picture.shape[0] and (edges == edges[0]).all()


def test_a_parameter_of_ones_own_and_an_option_on_the_command_line(tmp_path):
    notebook = nbformat.read(catalogue.lab_notebook("sex"), 4)
    for cell in notebook.cells:
        cell.source = cell.source.replace("\nepochs: int", "\nshrink = 1.0  # What is kept of a weight.\nepochs: int")
        cell.source = cell.source.replace("[weights[part] - learning", "[shrink * weights[part] - learning")
    nbformat.write(notebook, tmp_path / "my lab.ipynb")
    typed = ["-p", "epochs", "200", "-p", "repeats", "4", "-p", "shrink", "0.5", "-p", "exclude", "ankles_cm"]
    nnlab_command("run", "my lab.ipynb", *typed, "--hide-code", cwd=tmp_path)
    found = results(tmp_path / "out", "my lab")
    assert found["loss"]["200"] > 0.69 and "The code of update differs" in found["finding"]
    assert len(found["features"]) == 3
    soup = page(tmp_path / "out", "my lab")
    assert "-p shrink 0.5" in words(soup) and "-p exclude ankles_cm" in words(soup)
    assert not re.search(r"np\.|[Tt]he code handles|equation says|Things to try|\bcell\b", words(soup))


@pytest.mark.parametrize("name", STEMS)
def test_text_that_stays_without_the_code_does_not_speak_of_it(name):
    for cell in nbformat.read(catalogue.lab_notebook(name), 4).cells:
        if cell.cell_type == "markdown" and not {"code-note", "experiment", "remove-cell"} & set(tags(cell)):
            assert not re.search(r"\b(code|cells?|NumPy|functions above)\b|np\.", cell.source), cell.source


def test_stacked_splits_score_as_single_ones_even_if_the_code_is_written_for_one():
    def line(X, y):
        centre = X.mean(axis=-2, keepdims=True)
        weights = (X - centre).mT @ y[..., np.newaxis] / X.shape[-2]
        return lambda new: (new - centre) @ weights

    def fails_on_many(X, y):
        rows, _ = X.shape
        return line(X[:rows], y)

    def is_wrong_on_many(X, y):
        return line(X, y / (X.size // X.shape[-1]) * X.shape[-2])

    own = own_fit("sex", epochs=1)
    stacked = {train.__name__: lab.stacked(train) for train in (line, fails_on_many, is_wrong_on_many)}
    models = {"majority": own["report"].contenders(own["problem"])["majority"], "alone": line, **stacked}
    held_out = own["report"].compare(own["problem"], models, repeats=4, train_fraction=0.8).study.held_out
    for key in stacked:
        assert held_out.pooled(key)[1] == pytest.approx(held_out.pooled("alone")[1], abs=0.01)  # Single precision.


def test_the_labs_split_keeps_a_group_on_one_side(tmp_path):
    people = np.arange(40) // 5
    table = pd.DataFrame({"x": np.arange(40) / 7, "subject_id": people, "y": ["no", "yes"] * 20})
    split = lab.split(problem_of(table, tmp_path), r.Random(1), 0.75)
    trained_on, tested = ({round(7 * x) // 5 for x in X[:, 0]} for X in (split.X_train, split.X_test))
    assert len(split.X_test) == 10 and not trained_on & tested
