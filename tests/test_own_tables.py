"""Whole reports on tables that are unlike the bundled ones."""

import base64
import re
import shlex

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from support import HOSTILE, bundled, nnlab_command, results, run_lab, words

import nnlab

pytestmark = pytest.mark.filterwarnings("ignore::bs4.XMLParsedAsHTMLWarning")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def figure_text(soup):
    drawings = (base64.b64decode(image["src"].partition(",")[2]).decode() for image in soup.select("img"))
    return " ".join(text.text for svg in drawings for text in BeautifulSoup(svg, "html.parser").select("text"))


@pytest.mark.parametrize("lab", ["sex", "spam", "mortality", "table"])
def test_names_labels_and_titles_stay_text(lab, rng, tmp_path):
    table = pd.DataFrame(rng.normal(size=(60, 6)), columns=HOSTILE)
    score = table.sum(axis=1) + rng.normal(size=60)
    table["<b>2020"] = score if lab == "mortality" else np.where(score > 0, "_$yes$", "<i>no")
    title = "<script>alert(1)</script>  $x$ *y*"
    _, soup = run_lab(lab, table, tmp_path, "-p", "title", title, "-p", "author", HOSTILE[4])
    assert soup.h1.text == soup.title.text == title and soup.select_one(".author").text == HOSTILE[4]
    assert not soup.select("[onerror], main b, main i, a[href=f]")
    cells, drawn = {cell.text for cell in soup.select("th")}, figure_text(soup)
    assert all(name in cells and name in drawn for name in HOSTILE)
    assert "<b>2020" in words(soup.select_one(".finding")) and (lab == "mortality" or "_$yes$" in drawn)
    assert title in shlex.split(soup.select_one(".command").text)
    index = BeautifulSoup((tmp_path / "index.html").read_text("utf-8"), "html.parser")
    assert index.h2.text == title and not index.select("script, b, [onerror]")


def test_a_rare_class_is_positive_and_judged_by_its_ranking(rng, tmp_path):
    fraud = np.arange(1000) < 30
    table = pd.DataFrame({"a": rng.normal(size=1000) + 1.5 * fraud, "b": rng.normal(size=1000)})
    table["status"] = np.where(fraud, "fraud", "ok")
    found, soup = run_lab("spam", table, tmp_path, quick=False)
    verdicts = {v["model"]: (v["metric"], v["outcome"]) for v in found["verdicts"] if v["against"] == "majority"}
    assert found["classes"] == ["ok", "fraud"] and "status is fraud above one that is ok" in found["finding"]
    assert verdicts["ridge"] == ("log_loss", "better") and verdicts["perceptron"][0] == "auc"
    assert "Precision" in words(soup) and "Recall" in words(soup)
    model = nnlab.load_model(tmp_path / "spam_classification.model.json")
    assert model.predict(pd.DataFrame({"a": [9, -9], "b": 0})).tolist() == ["fraud", "ok"]


@pytest.mark.parametrize("lab", ["sex", "spam"])
def test_three_positives_more_columns_than_rows_and_twin_columns(lab, rng, tmp_path):
    table = pd.DataFrame(rng.normal(size=(20, 30))).add_prefix("x")
    table = table.assign(twin=table.x0, once=np.arange(20) == 7, y=np.arange(20) < 3)
    found, _ = run_lab(lab, table, tmp_path)
    assert {verdict["outcome"] for verdict in found["verdicts"]} == {"too little data"}
    assert all(np.isfinite(list(scores.values())).all() for scores in found["repeated"].values())


def test_the_smallest_wide_regression(rng, tmp_path):
    table = pd.DataFrame(rng.normal(size=(8, 12))).add_prefix("x").assign(site=list("abac") * 2, y=rng.normal(size=8))
    found, _ = run_lab(
        "mortality", table, tmp_path, "-p", "folds", "10", "-p", "algorithm", "sag", "-p", "activation", "logistic"
    )
    assert found["verdicts"][0]["outcome"] == "too little data"


def test_one_input_one_epoch_and_saturated_probabilities(tmp_path):
    table = pd.DataFrame({"x": np.arange(40), "y": np.arange(40) >= 20})
    run_lab("sex", table, tmp_path, "-p", "hidden", "1", "-p", "epochs", "1")
    found, _ = run_lab("sex", table, tmp_path, "-p", "learning_rate", "1000", "-p", "hidden", "50")
    assert np.isfinite(list(found["loss"].values())).all()
    assert run_lab("spam", table, tmp_path)[0]["logistic"]["separation"] == "complete"


def test_unfinished_fits_keep_their_weights_and_say_what_to_change(tmp_path):
    found, soup = run_lab("mortality", bundled("us_mortality"), tmp_path, "-p", "stepmax", "10")
    assert [(fit["steps"], fit["converged"], len(fit["weights"])) for fit in found["fits"]] == [
        (10, False, 4),
        (10, False, 7),
    ]
    assert words(soup).count("not converged: a gradient is still larger than the threshold") == 2
    assert "Raise stepmax or threshold" in words(soup) and "stuck" not in found["finding"]


@pytest.mark.slow
def test_the_targets_unit_changes_no_finding(tmp_path):
    table = bundled("us_mortality").rename(columns={"log_death_probability": "2020"})
    runs = {
        unit: run_lab("mortality", table * [1, unit], tmp_path, "-p", "target", "2020")[0] for unit in (1, 1e6, 1e-6)
    }
    for unit, found in runs.items():
        assert found["chosen_hidden"] == runs[1]["chosen_hidden"]
        for ours, plain in zip(found["verdicts"], runs[1]["verdicts"], strict=True):
            assert ours["outcome"] == plain["outcome"]
            assert ours["difference"] == pytest.approx(plain["difference"] * unit, rel=1e-4)
        assert found["fits"][1]["half_sse"] == pytest.approx(runs[1]["fits"][1]["half_sse"] * unit**2, rel=1e-6)


def test_overfitting_is_called_so(rng, tmp_path):
    table = pd.DataFrame(rng.normal(size=(80, 4))).add_prefix("x")
    table["y"] = table.x0 + rng.normal(size=80)
    found, soup = run_lab("mortality", table, tmp_path, "-p", "hidden", "8,1", quick=False)
    assert found["chosen_hidden"] == 1 and "networks with 8 nodes overfit" in words(soup)
    assert "The equations are cut after 7" in words(soup)
    assert "helps" not in found["answer"] and found["signal"]["found"] and found["recommended"] == "ridge"


def test_what_is_scaled_down_is_said(rng, tmp_path):
    table = pd.DataFrame({"x": rng.normal(size=20_000)})
    found, soup = run_lab("mortality", table.assign(y=table.x**2 + rng.normal(size=20_000)), tmp_path)
    assert found["n_rows"] == 20_000 and re.search(r"the checks use [\d,]+ of its 20,000 rows", words(soup))
    assert re.search(r"own fits use [\d,]+ of the 20,000 rows", words(soup))


def test_the_printed_command_makes_the_same_report(tmp_path):
    table = bundled("body").rename(columns={"height_cm": "height, in cm"})
    found, soup = run_lab("sex", table, tmp_path, "-p", "features", '["height, in cm", "wrists_cm"]', "--hide-code")
    assert (
        not soup.select("details, .highlight")
        and "def sigmoid" not in soup.main.text
        and soup.select(".settings table")
    )
    nnlab_command(*shlex.split(soup.select_one(".command").text)[1:], cwd=tmp_path)
    assert results(tmp_path / "out", "sex") == found


@pytest.mark.slow
def test_a_report_full_of_scatter_plots_stays_under_one_and_a_half_megabytes(rng, tmp_path):
    table = pd.DataFrame(rng.normal(size=(700, 12))).add_prefix("x")
    _, soup = run_lab(
        "mortality", table.assign(y=table.x0 * table.x1), tmp_path, "-p", "hidden", "1,2,3,4,5,6,8,10,20,50"
    )
    assert len(str(soup).encode()) < 1_500_000


def test_an_exact_line_needs_no_network_and_keeps_its_unit(tmp_path):
    celsius = np.arange(0, 24, 2)
    table = pd.DataFrame({"inside": [f"{value} °C" for value in celsius], "fahrenheit": 32 + 1.8 * celsius})
    found, soup = run_lab("mortality", table, tmp_path, quick=False)
    assert found["answer"] == "no better" and "stuck" not in found["finding"]
    assert "is shuffled: the mean" not in words(soup)  # The importance of a sole feature says nothing.
    model, new = tmp_path / "mortality_regression.model.json", tmp_path / "new.csv"
    new.write_text("inside\n100\n")
    assert float(nnlab_command("predict", model, new).stdout.splitlines()[1].split(",")[1]) == pytest.approx(
        212, abs=1e-3
    )
    new.write_text("inside\n100 °F\n", "utf-8")
    assert "is in °F, but the model learnt it in °C" in nnlab_command("predict", model, new, status=2).stderr


@pytest.mark.parametrize("lab", ["sex", "spam", "mortality"])
def test_gaps_labels_and_time_in_each_lab(lab, rng, tmp_path):
    table = pd.DataFrame({"week": np.arange(90) // 2, "x": rng.normal(size=90), "site": rng.integers(1, 4, 90)})
    score = table.x + (table.site == 2) + 0.5 * rng.normal(size=90)
    table = table.assign(x=table.x.mask(rng.random(90) < 0.2), y=score if lab == "mortality" else score > 0)
    found, soup = run_lab(lab, table, tmp_path, "-p", "categories", "site", "-p", "time", "week")
    assert "in 90 rows" in words(soup) and "'site' holds labels" in words(soup) and " later " in found["finding"]


def test_two_models_that_always_agree_are_a_tie(rng, tmp_path):
    table = pd.DataFrame({"x": np.repeat([-5, 5], 20) + rng.random(40), "y": np.arange(40) >= 20})
    _, soup = run_lab("spam", table, tmp_path)
    assert "The two models tie in every split" in words(soup) and "logistic regressiona tie" in words(soup)


def test_each_sentence_on_overfitting_says_which_fits_it_is_about(shared, tmp_path):
    _, soup = run_lab(
        "mortality", pd.read_csv(shared / "data/public/mtcars.csv"), tmp_path, "-p", "target", "mpg", quick=False
    )
    remarks = soup.select_one("p:-soup-contains('cross-validated networks')").text.split(". ")
    sentences = [sentence for sentence in remarks if "overfit" in sentence]
    assert sentences and all("cross-validated networks" in own or "this one search" in own for own in sentences)
