"""The three notebooks, through papermill and nbconvert, against R."""

import re
from urllib.parse import unquote

import nbformat
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit
from support import BIN, ROOT, STEMS, assert_clean, bundled, module, nnlab_command, page, results, words

import nnlab
from nnlab.runner.outputs import payload

SECTIONS = ["Finding", "Data", "Method", "The lab", "Does it hold?", "What the model learnt", "Reproduce"]


@pytest.mark.parametrize("lab", STEMS)
def test_the_page_is_whole(default_reports, lab):
    soup = page(default_reports, lab)
    assert_clean(soup)
    assert [heading.text for heading in soup.select("h2")] == [*SECTIONS, "Things to try", "Discussion"]
    assert all(soup.find(id=unquote(link["href"][1:])) for link in soup.select("nav a"))
    assert results(default_reports, lab)["finding"] in words(soup.select_one(".finding"))
    assert "differs from" not in words(soup) and "disagree" not in words(soup)
    captions = [caption.text.partition(".")[0] for caption in soup.select("caption")]
    assert captions == [f"Table {n + 1}" for n in range(len(soup.select("table")) - 1)]  # All but the settings.
    figures = [label.text for label in soup.select("figcaption .label")]
    assert len(figures) >= 7 and figures == [f"Figure {n + 1}." for n in range(len(figures))]
    assert len(soup.select(".equation math")) >= 6 and not soup.select("code:empty")
    assert (default_reports / f"{STEMS[lab]}.html").stat().st_size < 1_500_000
    assert "widget" not in (default_reports / f"{STEMS[lab]}.ipynb").read_text("utf-8")


@pytest.mark.parametrize(("lab", "subject"), [("sex", "body"), ("spam", "spam"), ("mortality", "death")])
def test_the_first_screen_names_the_subject_and_the_saved_model_in_80_words(default_reports, lab, subject):
    found = results(default_reports, lab)
    assert subject in page(default_reports, lab).h1.text and subject in found["headline"]
    assert len(found["finding"].split()) <= 80 and "was saved" in found["finding"]
    assert "No target was named" not in found["finding"] and found["signal"]["found"]


def test_the_index_shows_each_headline_and_key_figure(default_reports):
    sections = page(default_reports, "index").select("section")
    for section, (lab, stem) in zip(sections, STEMS.items(), strict=True):
        assert section.a["href"] == f"./{stem}.html" and results(default_reports, lab)["headline"] in section.text
        assert section.img


def test_the_worked_row_follows_from_the_page(default_reports):
    soup = page(default_reports, "sex")
    inputs, units = (
        np.array(
            [[cell.text.replace("−", "-") for cell in row.select("td")] for row in table.select("tbody tr")], float
        )
        for table in soup.select("table:-soup-contains('Weight to')")
    )
    raw, mean, sd, x, weights = inputs.T
    assert_allclose((raw - mean) / sd, x, atol=2e-4)
    assert weights @ x == pytest.approx(units[0, 0], abs=2e-4)
    p = expit(expit(units[:, 0]) @ units[:, 2])
    slope = units[0, 2] * p * units[0, 1] * (1 - units[0, 1]) * x[0]  # The row's y is 0.
    printed = re.findall(r"−?\d\.\d+", soup.select(".equation:-soup-contains('←') math")[-1].text)[-1]
    assert "so y=0" in words(soup).replace("𝑦", "y")
    assert float(printed.replace("−", "-")) == pytest.approx(weights[0] - 0.05 * slope, abs=1e-4)


def test_the_mortality_lab_has_one_kind_of_rmse_and_a_network_helps(default_reports):
    found = results(default_reports, "mortality")
    assert found["answer"] == "helps" and found["recommended"] == "mlp"
    assert f"typical miss of {found['repeated']['mlp']['mean_error']:.3f}" in found["finding"]
    assert all(size["cv_rmse"] > np.sqrt(2 * size["best_half_sse"] / 120) for size in found["search"])
    assert "equation is too long" in words(page(default_reports, "mortality"))


def test_sex_defaults_match_r(default_reports, r_answers):
    found, expected = results(default_reports, "sex"), r_answers["sex_lab"]
    assert list(found["loss"]) == [str(epoch) for epoch in range(500, 5001, 500)]
    assert_allclose(list(found["loss"].values()), expected["loss"], atol=1e-9, rtol=0)
    assert found["confusion"] == expected["confusion"] and (found["n_train"], found["n_test"]) == (406, 101)
    assert found["train_accuracy"] == pytest.approx(expected["train_accuracy"])
    assert "the two agree" in words(page(default_reports, "sex"))


def test_spam_defaults_match_r(default_reports, r_answers):
    found, expected = results(default_reports, "spam"), r_answers["spam_lab"]
    for ours, theirs in zip(found["perceptrons"], expected["perceptrons"], strict=True):
        assert ours["confusion"] == theirs["confusion"]
        assert_allclose(ours["train_errors"], theirs["train_errors"])
    assert found["logistic"]["confusion"] == expected["confusion"] and not found["logistic"]["diverged"]
    assert found["logistic"]["deviance"] == pytest.approx(expected["deviance"], rel=1e-6)


def test_mortality_defaults_match_r(default_reports, r_answers):
    variance = bundled("us_mortality").log_death_probability.var()
    for ours, theirs in zip(results(default_reports, "mortality")["fits"], r_answers["mortality_lab"], strict=True):
        assert [ours["steps"]] == theirs["steps"]
        assert ours["half_sse"] == pytest.approx(theirs["error"][0] * variance, rel=1e-9)
        assert_allclose(ours["weights"], theirs["weights"][0], atol=1e-9)


@pytest.mark.parametrize(
    ("lab", "table", "least"), [("sex", "body", 0.9), ("spam", "spambase", 0.9), ("mortality", "us_mortality", 0.99)]
)
def test_the_saved_model_predicts_raw_rows(default_reports, lab, table, least):
    rows = bundled(table)
    assert nnlab.load_model(default_reports / f"{STEMS[lab]}.model.json").score(rows, rows.iloc[:, -1]) > least


def test_the_same_inputs_give_the_same_bytes(default_reports, tmp_path):
    nnlab_command("run", "--out", tmp_path, "--jobs", "2")
    for stem in [*STEMS.values(), "index"]:
        assert (tmp_path / f"{stem}.html").read_bytes() == (default_reports / f"{stem}.html").read_bytes()


@pytest.mark.parametrize(
    ("lab", "override", "key", "expected"),
    [
        ("sex", ["-p", "train_fraction", "0.5", "-p", "epochs", "300", "-p", "repeats", "3"], "n_train", 254),
        ("spam", ["-p", "train_fraction", "0.5", "-p", "carry_output", "false", "-p", "repeats", "3"], "n_train", 2300),
        ("mortality", ["-p", "hidden", "[3]", "-p", "threshold", "0.1"], "chosen_hidden", 3),
    ],
)
def test_plain_papermill_and_nbconvert_with_an_override(default_reports, tmp_path, lab, override, key, expected):
    module("papermill", ROOT / "notebooks" / f"{STEMS[lab]}.ipynb", tmp_path / "own.ipynb", *override)
    module("jupyter", "nbconvert", "--to", "nnlab", tmp_path / "own.ipynb", env={"PATH": BIN})
    found = payload(nbformat.read(tmp_path / "own.ipynb", 4))["results"]
    assert found[key] == expected != results(default_reports, lab)[key]
    assert_clean(page(tmp_path, "own"))
    assert found["finding"] in words(page(tmp_path, "own"))


@pytest.mark.parametrize(
    ("name", "value", "message"), [("hidden", "2.5", "hidden must be"), ("hiden", "4", "Did you mean 'hidden'")]
)
def test_plain_papermill_checks_too_and_its_remains_do_not_render(tmp_path, name, value, message):
    notebook = ROOT / "notebooks/sex_classification.ipynb"
    assert message in module("papermill", notebook, tmp_path / "own.ipynb", "-p", name, value, status=1).stderr
    assert "not run to its end" in module("nbconvert", "--to", "nnlab", tmp_path / "own.ipynb", status=1).stderr
    assert not (tmp_path / "own.html").exists()


@pytest.fixture(scope="module")
def course(shared, tmp_path_factory):
    folder = tmp_path_factory.mktemp("course")
    nnlab_command("run", "spam", "mortality", "--course", "--out", folder, env={"NNLAB_DATA": shared / "data/course"})
    nnlab_command("run", "sex", "--course", "-p", "data", shared / "data/ansur2_sample74.csv", "--out", folder)
    return folder


def test_course_sex(course, reference):
    found, expected = results(course, "sex"), reference["sex_on_ansur2_sample74"]
    assert found["loss"] == pytest.approx(expected["loss"], abs=1e-9, rel=0)
    assert found["confusion"] == expected["confusion"]
    for key in "train_accuracy", "test_accuracy":
        assert found[key] == pytest.approx(expected[key])
    assert "15 test rows" in words(page(course, "sex")) and "proves little" in words(page(course, "sex"))
    assert (found["verdicts"][0]["model"], found["verdicts"][0]["against"]) == ("mlp", "ridge")


def test_course_spam(course, reference):
    found, expected = results(course, "spam"), reference["spam_on_spambaseshort"][0]
    for ours, theirs in zip(found["perceptrons"], expected["perceptrons"], strict=True):
        assert ours["confusion"] == theirs["confusion"]
        assert_allclose(ours["train_errors"], theirs["train_errors"])
    assert found["logistic"]["confusion"] == expected["glm"]["confusion"]
    assert found["logistic"]["diverged"] and found["logistic"]["separation"] == "quasi"
    assert min(found["repeated"], key=lambda model: found["repeated"][model]["mean_error"]) == "ridge"
    assert found["verdicts"][0]["outcome"] != "better"
    for verdict in found["verdicts"]:
        assert (verdict["outcome"] == "not distinguishable") == (verdict["low"] <= 0 <= verdict["high"])
    assert "diverged" in found["finding"] and "does not beat" in found["finding"]
    assert "291 of 322" in words(page(course, "spam"))


def test_course_mortality(course, reference):
    found = results(course, "mortality")
    assert [fit["steps"] for fit in found["fits"]] == [607, 1859, 2355, 8201]
    assert_allclose(
        [fit["half_sse"] for fit in found["fits"]], [c["error"] for c in reference["mortality_published"]], rtol=1e-6
    )
    for size, most in zip(found["search"], [28.6, 11.5, 5.8, 5.7], strict=True):
        assert size["best_half_sse"] <= most
    assert (
        found["chosen_hidden"] in (4, 5) and found["search"][3]["poor_minimum"] and not found["search"][3]["overfits"]
    )
    text = words(page(course, "mortality"))
    assert "got stuck" in found["finding"] and "not overfitting" in text and "interpolation" in text


def test_with_logistic_nodes_a_network_still_helps(tmp_path):
    nnlab_command("run", "mortality", "-p", "activation", "logistic", "-p", "stepmax", "2000", "--out", tmp_path)
    assert results(tmp_path, "mortality")["answer"] == "helps"


def test_the_mail_that_spambase_holds_35_times_counts_once_in_the_checks(default_reports):
    table = bundled("spambase")
    assert 35 in table.value_counts().to_numpy()
    assert f"fitted again on all {len(table.drop_duplicates()):,} rows" in words(page(default_reports, "spam"))
