"""The three notebooks, through papermill and nbconvert, against R."""

import base64
import re
from urllib.parse import unquote

import nbformat
import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from numpy.testing import assert_allclose
from scipy.special import expit
from support import BIN, ROOT, STEMS, assert_clean, bundled, module, nnlab_command, page, results, run_lab, words

import nnlab
from nnlab.runner.exporter import render
from nnlab.runner.outputs import payload

SECTIONS = ["Finding", "Question", "Data", "Method", "The lab", "Does it hold?", "What the model learnt", "Reproduce"]
AFTERWORD = ["Things to try", "Where this lab comes from", "Discussion"]


def figures_in(text):
    return [float(found.replace("−", "-").replace(",", "")) for found in re.findall(r"−?\d[\d,]*(?:\.\d+)?", text)]


def columns(soup, heading):
    """Return the table that has this heading, as the text of each column."""
    table = soup.select_one(f"table:has(thead th:-soup-contains('{heading}'))")
    rows = [[cell.text for cell in row.select("th, td")] for row in table.select("tr")]
    return {name: cells for name, *cells in zip(*rows, strict=True)}


def numbers(soup, heading):
    return np.array(figures_in(" ".join(columns(soup, heading)[heading])))


@pytest.mark.parametrize("lab", STEMS)
def test_the_page_is_whole(default_reports, lab):
    soup = page(default_reports, lab)
    assert_clean(soup)
    assert [heading.text for heading in soup.select("h2")] == SECTIONS + AFTERWORD
    assert all(soup.find(id=unquote(link["href"][1:])) for link in soup.select("nav a"))
    assert results(default_reports, lab)["finding"] in words(soup.select_one(".finding"))
    assert "differs from" not in words(soup) and "two disagree" not in words(soup)
    captions = [caption.text.partition(".")[0] for caption in soup.select("caption")]
    assert captions == [f"Table {n + 1}" for n in range(len(soup.select("table")) - 1)]  # All but the settings.
    figures = [label.text for label in soup.select("figcaption .label")]
    assert len(figures) >= 7 and figures == [f"Figure {n + 1}." for n in range(len(figures))]
    assert len(soup.select(".equation math")) >= 6 and not soup.select("code:empty")
    assert (default_reports / f"{STEMS[lab]}.html").stat().st_size < 1_500_000
    assert "widget" not in (default_reports / f"{STEMS[lab]}.ipynb").read_text("utf-8")


@pytest.mark.parametrize(("lab", "subject"), [("sex", "body"), ("spam", "spam"), ("mortality", "death")])
def test_the_first_screen_names_the_subject_and_the_saved_model_in_100_words(default_reports, lab, subject):
    found = results(default_reports, lab)
    assert subject in page(default_reports, lab).h1.text and subject in found["headline"]
    assert len(found["finding"].split()) <= 100 and f"is saved as {STEMS[lab]}.model.json" in found["finding"]
    assert "No target was named" not in found["finding"] and found["signal"]["found"]


def test_the_index_shows_each_headline_and_key_figure(default_reports):
    sections = page(default_reports, "index").select("section")
    for section, (lab, stem) in zip(sections, STEMS.items(), strict=True):
        assert section.a["href"] == f"./{stem}.html" and results(default_reports, lab)["headline"] in section.text
        assert section.img


def test_the_worked_row_follows_from_the_page(default_reports):
    soup = page(default_reports, "sex")
    raw, mean, sd = (np.array(columns(soup, "Value u")[key], float) for key in ("Value u", "Mean", "SD s"))
    x = np.array(figures_in(" ".join(columns(soup, "Weight to node 1")["x"])))
    weights, z, h, v = (numbers(soup, key) for key in ("Weight to node 1", "Sum z", "Value h", "Weight to output"))
    assert_allclose((raw - mean) / sd, x, atol=2e-4)
    assert weights @ x == pytest.approx(z[0], abs=2e-4)
    p = expit(expit(z) @ v)
    slope = v[0] * p * h[0] * (1 - h[0]) * x[0]  # The row's y is 0.
    printed = re.findall(r"−?\d\.\d+", soup.select(".equation:-soup-contains('←') math")[-1].text)[-1]
    assert "so y=0" in words(soup).replace("𝑦", "y")
    assert float(printed.replace("−", "-")) == pytest.approx(weights[0] - 0.05 * slope, abs=1e-4)


def test_the_mortality_lab_has_one_kind_of_rmse_and_a_network_helps(default_reports):
    found = results(default_reports, "mortality")
    assert found["answer"] == "helps" and found["recommended"] == "mlp"
    assert all(size["cv_rmse"] > np.sqrt(2 * size["best_half_sse"] / 120) for size in found["search"])
    assert "equation is too long" in words(page(default_reports, "mortality"))


def test_the_mortality_labs_typical_miss_is_typical_and_age_0_is_pointed_out(default_reports):
    found, soup = results(default_reports, "mortality"), page(default_reports, "mortality")
    (typical,) = figures_in(re.search(r"typical miss of (\S+)", found["finding"])[1])
    assert typical == numbers(soup, "Typical miss")[-1]
    rows = bundled("us_mortality")
    model = nnlab.load_model(default_reports / f"{STEMS['mortality']}.model.json")
    misses = np.abs(model.predict(rows) - rows.log_death_probability)
    assert 0.25 < np.mean(misses < typical) < 0.85  # These rows are not held out, so more than half may be.
    assert re.search(r"One row makes 9\d% of the squared error .{0,60}age is 0 ", words(soup))


def test_every_error_of_the_mortality_labs_fits_is_in_the_targets_unit(default_reports):
    found, soup = results(default_reports, "mortality"), page(default_reports, "mortality")
    age, target = bundled("us_mortality").to_numpy().T
    x = (age - age.mean()) / age.std(ddof=1)
    by_hand = []
    for fit in found["fits"]:
        first, (c, *v) = np.split(fit["weights"], [2 * fit["hidden"]])
        o = c + np.tanh(first[::2] + np.outer(x, first[1::2])) @ v
        by_hand.append(np.sum((target.mean() + target.std(ddof=1) * o - target) ** 2) / 2)
    assert figures_in(" ".join(re.findall(r"the error is (\S+) after", words(soup)))) == pytest.approx(by_hand)
    assert_allclose(figures_in(" ".join(columns(soup, "Converged")["Error"])), by_hand, atol=0.005)
    assert_allclose(numbers(soup, "Best start"), [size["best_half_sse"] for size in found["search"]], atol=0.005)
    assert_allclose(figures_in(" ".join(columns(soup, "Best start")["Lab's error"])), by_hand, atol=0.005)


def test_the_mortality_labs_finding_keeps_two_networks_apart_and_says_how_the_risk_changes(default_reports):
    said = results(default_reports, "mortality")["finding"]
    assert "small networks, none of which is saved, cross-validation picks 4 nodes" in said
    assert "The tuned network is saved" in said
    table = bundled("us_mortality")
    turn = re.search(r"falls until \D*(\d+)\D*then rises", said)
    assert abs(int(turn[1]) - table.age[table.log_death_probability.idxmin()]) <= 2


@pytest.mark.parametrize("lab", STEMS)
def test_a_verdict_is_what_its_equation_gives_or_the_page_says_what_was_adjusted(default_reports, lab):
    soup = page(default_reports, lab)
    gap, *ends = figures_in(columns(soup, "Verdict")["Difference (95% interval)"][0])
    mean, low, high = figures_in(re.search(r"that gives (.*?\))", words(soup))[1])
    assert mean == pytest.approx((low + high) / 2, abs=0.01 * (high - low))
    assert (mean != gap) == ("The table's difference is that over all held-out rows" in words(soup))
    adjusted = [verdict["adjusted"] for verdict in results(default_reports, lab)["verdicts"]]
    assert [low, high] == ends or adjusted[0]
    assert any(adjusted) == bool(re.search("table (widens|narrows) an end", words(soup)))


def test_the_spam_lab_is_plain_answers_its_question_and_has_one_unit(default_reports):
    found, soup = results(default_reports, "spam"), page(default_reports, "spam")
    first_screen = soup.select_one(".finding")
    assert not re.search(r"(?i)penal|ridge", first_screen.text + first_screen.img["alt"])
    assert re.search(r"be trusted\? .*? No\. The training rows are separated, through the input cs", words(soup))
    table = bundled("spambase")
    assert np.mean(table.type[table.cs > 0] == "nonspam") > 0.99

    gap = figures_in(columns(soup, "Verdict")["Difference (95% interval)"][0])[0]
    rates = {model: 100 * own["mean_error"] for model, own in found["repeated"].items()}
    assert gap == pytest.approx(rates["perceptron"] - rates["ridge"], abs=0.01)
    drawn = soup.select_one("figure:-soup-contains('Each dot is one split') img")["src"]
    labels = " ".join(re.findall(r">([^<]+)</text>", base64.b64decode(drawn.partition(",")[2]).decode()))
    assert "percentage points" in labels and "percentage points" in columns(soup, "Verdict")["By"][0]
    assert max(figures_in(labels)) > gap


@pytest.mark.slow
def test_on_mtcars_the_mortality_lab_saves_the_model_that_it_calls_the_winner(shared, tmp_path):
    cars = pd.read_csv(shared / "data/public/mtcars.csv")
    found, _ = run_lab("mortality", cars, tmp_path, "-p", "target", "mpg")
    line, network = (found["repeated"][model]["mean_error"] for model in ("ridge", "mlp"))
    said = found["finding"]
    assert ("lower than a linear model's" in said) == ("The tuned network is saved" in said) == (network < 0.99 * line)
    assert len(said.partition("Note.")[0].split()) <= 100


@pytest.mark.slow
def test_on_a_tie_the_spam_lab_names_no_winner(tmp_path):
    apart = pd.DataFrame({"x": [*np.linspace(-3, -2, 60), *np.linspace(2, 3, 60)], "y": ["no"] * 60 + ["yes"] * 60})
    found, soup = run_lab("spam", apart, tmp_path)
    assert [found["repeated"][model]["mean_error"] for model in ("ridge", "logistic", "perceptron")] == [0, 0, 0]
    assert "no clear gap" in found["finding"] and not re.search(r"best|beats|worse", found["finding"])
    assert "The two models tie in every split" in words(soup)


@pytest.mark.parametrize("lab", STEMS)
def test_numbers_in_sentences_and_tables_have_one_style(default_reports, lab):
    soup = page(default_reports, lab)
    # Settings and seeds are as typed, and a year is a year.
    said = " ".join(
        part.text for part in soup.select("figcaption, caption, td") if not part.find_parent(class_="finding")
    )
    assert not re.search(r"\de[-+−]?\d|(?<![\d.,])(?<!seed )\d{4,}|(?<!\w)-\d", said)


@pytest.mark.parametrize("lab", STEMS)
def test_a_page_without_code_does_not_speak_of_code(default_reports, lab):
    source = default_reports / f"{STEMS[lab]}.ipynb"
    soup = BeautifulSoup(render(nbformat.read(source, 4), source, hide_code=True)[0], "html.parser")
    assert not re.search(r"np\.|\b([Cc]ode|cells?|NumPy)\b|equation says|Things to try", words(soup))
    assert len(soup.select("figcaption")) == len(page(default_reports, lab).select("figcaption"))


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


@pytest.mark.slow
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
    published = [[[77, 4], [7, 50]], [[77, 4], [10, 47]], [[71, 10], [7, 50]]]
    assert [fit["confusion"] for fit in (*found["perceptrons"], found["logistic"])] == published
    assert found["logistic"]["diverged"] and found["logistic"]["separation"] == "quasi"
    assert min(found["repeated"], key=lambda model: found["repeated"][model]["mean_error"]) == "ridge"
    assert found["verdicts"][0]["outcome"] != "better"
    for verdict in found["verdicts"]:
        assert (verdict["outcome"] == "not distinguishable") == (verdict["low"] <= 0 <= verdict["high"])
    assert "diverged" in found["finding"] and "no clear gap" in found["finding"]
    assert "rounding errors decide" in words(page(course, "spam"))
    assert "291 of 322" in words(page(course, "spam"))


def test_course_mortality(course, reference):
    found = results(course, "mortality")
    assert [fit["steps"] for fit in found["fits"]] == [607, 1859, 2355, 8201]
    assert_allclose(
        [fit["half_sse"] for fit in found["fits"]], [c["error"] for c in reference["mortality_published"]], rtol=1e-6
    )
    for fit, published in zip(found["fits"], reference["mortality_published"], strict=True):
        assert_allclose(fit["weights"], np.ravel(published["weights"]), atol=1e-6)
    for size, most in zip(found["search"], [28.6, 11.5, 5.8, 5.7], strict=True):
        assert size["best_half_sse"] <= most
    assert (
        found["chosen_hidden"] in (4, 5) and found["search"][3]["poor_minimum"] and not found["search"][3]["overfits"]
    )
    text = words(page(course, "mortality"))
    assert "got stuck" in found["finding"] and "not overfitting" in text and "Beyond the observed ranges" in text


def test_with_logistic_nodes_a_network_still_helps(tmp_path):
    nnlab_command("run", "mortality", "-p", "activation", "logistic", "-p", "stepmax", "2000", "--out", tmp_path)
    assert results(tmp_path, "mortality")["answer"] == "helps"


def test_the_mail_that_spambase_holds_35_times_counts_once_in_the_checks(default_reports):
    table = bundled("spambase")
    assert 35 in table.value_counts().to_numpy()
    assert f"fitted again on all {len(table.drop_duplicates()):,} rows" in words(page(default_reports, "spam"))
