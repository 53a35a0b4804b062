"""`nnlab run FILE`, on public tables and on the kinds of table that used to mislead it."""

import io
import re
import shutil

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from support import assert_clean, bundled, nnlab_command, page, results, words

import nnlab


def report(path, folder, *arguments):
    nnlab_command("run", path, "--out", folder, *arguments)
    found, soup = results(folder, path.stem), page(folder, path.stem)
    assert_clean(soup)
    assert len(re.split(r" Note\. ", found["finding"])[0].split()) <= 100 or "Caution" in found["finding"]
    return found, soup


def test_three_classes_from_file_to_prediction(shared, tmp_path):
    iris = shared / "data/public/iris.csv"
    found, soup = report(iris, tmp_path)
    assert soup.h1.text == "Predicting Species in iris.csv" and found["n_rows"] == 150
    assert found["repeated"][found["recommended"]]["mean_error"] < 0.06 and "Nadeau and Bengio 2003" in words(soup)
    assert "Things to try" not in words(soup) and "Rprop" not in words(soup)
    predicted = pd.read_csv(io.StringIO(nnlab_command("predict", tmp_path / "iris.model.json", iris).stdout))
    assert (predicted.prediction == predicted.Species).mean() > 0.95 and predicted.probability.min() > 1 / 3
    assert "nnlab run iris.csv" in nnlab_command("run", "sex", "-p", "data", iris, "--out", tmp_path, status=2).stderr


def test_a_line_is_told_in_the_columns_own_units(tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"area": rng.uniform(30, 200, 150).round(), "year": rng.integers(1950, 2020, 150)})
    table["price"] = (3000 * table.area + 500 * table.year + rng.normal(0, 40_000, 150)).round()
    table.to_csv(tmp_path / "houses.csv", index=False)
    found, soup = report(tmp_path / "houses.csv", tmp_path / "out")
    rows = soup.select_one("table:-soup-contains('Change in price')").select("tbody tr")
    shown = np.array(
        [re.findall(r"[\d.]+", " ".join(c.text for c in row.select("td")).replace(",", "")) for row in rows]
    )
    assert [row.th.text for row in rows] == ["area: 100 more", "year: 10 more"]
    estimate, low, high = shown.astype(float).T / [100, 10]
    assert found["recommended"] == "ridge" and np.all((low < [3000, 500]) & (high > [3000, 500]))
    assert estimate == pytest.approx(LinearRegression().fit(table[["area", "year"]], table.price).coef_, rel=2e-3)
    assert "1,95" not in words(soup) and not re.search(r"\de\d", words(soup).split("Reproduce")[0])
    command = soup.select_one(".command").text.split()
    shutil.copy(tmp_path / "houses.csv", tmp_path / "out")
    nnlab_command(*command[1:], cwd=tmp_path / "out")
    assert results(tmp_path / "out/out", "houses") == found


def test_a_cut_of_levels_is_stated_and_the_caption_comes_from_all_of_them(shared, tmp_path):
    path = shared / "data/public/europe.csv"
    found, soup = report(
        path, tmp_path, "-p", "target", "gdpPercap", "-p", "features", "country,year", "-p", "log", "off"
    )
    assert "Of the 30 values of country, the lowest and highest six are drawn" in words(soup)
    means = pd.read_csv(path).groupby("country").gdpPercap.mean()
    assert f"higher where country is {means.idxmax()} than {means.idxmin()}" in found["finding"]


def test_a_leak_comes_before_the_finding(tmp_path):
    body = bundled("body")[::4]
    body.assign(code=(body.sex == "M") + body.height_cm / 1000).to_csv(tmp_path / "people.csv", index=False)
    found, _ = report(tmp_path / "people.csv", tmp_path / "out", "-p", "target", "sex")
    assert found["finding"].startswith("Caution.") and "code" in found["finding"].partition(found["headline"])[0]


def test_noise_is_called_so_and_rows_in_time_are_tested_on_later_ones(tmp_path):
    walks = np.random.default_rng(0).normal(size=(120, 2)).cumsum(axis=0).round(2)
    table = pd.DataFrame(walks, columns=["rain", "sales"])
    table.insert(0, "date", pd.date_range("2020-01-01", periods=120))
    table.to_csv(tmp_path / "shop.csv", index=False)
    found, soup = report(tmp_path / "shop.csv", tmp_path / "out")
    assert found["headline"].startswith("No link was found from rain to sales, beyond trends")
    assert "scores are for rows later by date" in words(soup) and "helps" not in found["answer"]


def test_a_wild_cell_is_named_and_decides_nothing(shared, tmp_path):
    path = shared / "cases/one_wild_cell.csv"
    found, _ = report(path, tmp_path)
    table = pd.read_csv(path)
    is_wild = table.abs().max(axis=1) > 100
    clean, model = table[~is_wild], nnlab.load_model(tmp_path / "one_wild_cell.model.json")
    assert f"line {is_wild.argmax() + 2}" in found["finding"]
    assert np.sqrt(np.mean(np.square(model.predict(clean) - clean.y))) < 0.6
