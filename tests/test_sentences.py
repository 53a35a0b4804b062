"""What the shared sections say, held to the numbers beside it, on tables where they once said something false."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from support import ROOT, bundled, finding_of, public_table, table_study, text_of

from nnlab.display.text import markup, number, numbers
from nnlab.evaluation import intervals, metrics
from nnlab.evaluation.choice import does_a_network_help
from nnlab.evaluation.explanation import along_number, shape_of
from nnlab.evaluation.reliance import Direction
from nnlab.evaluation.roles import contenders
from nnlab.evaluation.standing import Standing
from nnlab.evaluation.study import examine
from nnlab.evaluation.verdicts import Verdict
from nnlab.sections import data, finding, holds, learnt, methods
from nnlab.sections.key_figure import key_figure
from nnlab.sections.terms import Quantity


@pytest.fixture
def public(shared):
    return lambda name, **choices: table_study(shared / f"data/public/{name}.csv", **choices)


def figures(text, pattern):
    return [float(part.replace(",", "").replace("−", "-")) for part in re.search(pattern, text).groups()]


def test_a_score_that_is_no_higher_than_guessing_is_not_called_better(public):
    said = finding_of(public("low_birth_weight"))
    own, guess = figures(said, r"in (\d+) of 100 new cases; guessing the commonest class gets (\d+)")
    assert own <= guess and "That is no better than guessing" in said


@pytest.mark.parametrize("outcome", ["better", "not distinguishable", "worse"])
@pytest.mark.parametrize("equivalent", [True, False])
def test_a_network_that_does_not_win_is_never_said_to_help(outcome, equivalent):
    verdict = Verdict("mlp", "ridge", "rmse", -0.001, -0.002, 0.001, outcome, equivalent, (0, 0, 0), (0, 0, 0))
    assert "helps" not in does_a_network_help(verdict, wins=False, predicts=True, is_curved=True)


@pytest.mark.parametrize("name", ["road_deaths", "mtcars", "quine", "teeth"])
def test_the_winner_in_the_finding_is_the_saved_model(name, public):
    study = public(name, log="off")
    line, network = (study.held_out.summary()[model]["mean_error"] for model in ("ridge", "mlp"))
    said = finding_of(study)
    assert ("lower than a linear model's" in said) == ("The tuned network is" in said) == (network < 0.99 * line)
    assert ("within 1% of the best RMSE" in said) == (0.99 * line <= network < line)


def test_a_weekday_that_predicts_is_no_missing_link(public):
    study = public("births_1978")
    said = finding_of(study)
    assert (
        said.startswith("wday predicts births") and "Trends or seasons, such as a weekly cycle, could explain" in said
    )
    assert "No link" not in said and "straight line" not in text_of(holds.section(study))


def test_a_typical_miss_is_typical_and_the_row_that_makes_the_error_is_named():
    table = bundled("us_mortality")
    study = table_study(table)
    (typical,) = figures(finding_of(study), r"typical miss of ([\d.]+)")
    observed, predicted = study.held_out.once("mlp")
    assert np.mean(np.abs(observed - predicted) <= typical) == pytest.approx(0.5, abs=0.15)
    assert re.search(
        r"One row makes [89]\d% of the squared error .* In that row, age is 0 ", text_of(holds.section(study))
    )
    rmse = np.sqrt(np.mean(np.square(observed - predicted)))
    assert figures(finding_of(study), r"missed by far more: .*? is ([\d.]+\d)") == pytest.approx([rmse], rel=0.2)
    assert "falls until age is about 10, and then rises" in finding_of(study)


def test_wages_are_compared_with_the_commonest_occupation_and_their_few_hard_rows_are_counted():
    wages = public_table("stevedata::gss_wages")[["age", "occrecode", "realrinc"]].dropna()[::40]
    study = table_study(wages, "off")
    assert {own.input.against for own in study.effects.each[1:]} == {wages.occrecode.mode()[0]}
    assert re.search(r"Just \d+ rows make \d+% of the squared error", text_of(holds.section(study)))


@pytest.mark.parametrize("name", ["mpg", "penguins"])
def test_the_finding_names_the_column_that_leads_the_figure_of_importance(name, public):
    if name == "mpg":
        study = table_study(public_table("ggplot2::mpg").drop(columns=["manufacturer", "model"]), target="class")
    else:
        study = public(name, target="species")
    leading = re.search(r"Bar chart of Rise in log loss: (\S+)", text_of(learnt.section(study)))[1]
    assert re.search(f"relies most(, by a little,)? on {leading}[:.] ", finding_of(study))


def test_the_finding_says_which_way_and_with_several_classes_names_both_ends(public):
    said = finding_of(public("mtcars", target="mpg"))
    assert re.search(
        r"on (wt|hp|disp|cyl)(\. In a plain linear fit, with all else equal, each .* less mpg|: mpg falls)",
        said,
    )
    said = finding_of(public("iris"))
    assert re.search(r"Petal\.\w+: as it rises, virginica gains most in probability, and setosa loses most", said)


def test_a_power_law_is_told_in_percent_and_drawn_on_log_axes(public):
    study = public("mammals")
    assert "each 10% more body goes with 7.4% more brain" in finding_of(study)
    (ax,) = key_figure(study).panels[0].axes
    assert (ax.get_xscale(), ax.get_yscale()) == ("log", "log")
    assert "logarithms of brain and body" in text_of(data.describe(study.problem, "it", study.scales))


def test_effects_are_given_when_the_network_is_saved(public):
    study = public("teeth")
    assert study.recommended == "mlp" and "supp: VC against OJ | −3.70 |" in text_of(learnt.section(study))


def test_many_states_do_not_crowd_out_the_tax_and_a_group_is_named_beside_each_effect(public):
    assert "beertax: 0.1 more | −0.0603 |" in text_of(learnt.section(public("road_deaths", log="off")))
    study = public("road_deaths", log="off", group="state")
    assert re.search(r"beertax: [^|]*(\|[^|]*){2}\| mostly between groups", text_of(learnt.section(study)))
    assert "on rows of a new state" in finding_of(study)


def test_a_figure_asks_the_model_only_about_rows_like_its_own(shared):
    table = pd.read_csv(shared / "data/public/gapminder.csv").drop(columns="country")[::3]
    study = table_study(table)
    (oceania,) = figures(text_of(learnt.section(study)), r"Mean predicted lifeExp by continent: .*?Oceania ([\d.]+\d)")
    assert oceania == pytest.approx(table.lifeExp[table.continent == "Oceania"].mean(), abs=2)


def test_a_curve_rests_on_a_fair_sample_of_a_panel():
    """Every 21st row of these wages is a person's first year, when pay was lowest."""
    wages = public_table("plm::Wages")[["exp", "ed", "lwage"]]
    study = table_study(wages[:2100])
    curve = along_number(study.predictor, table_study(wages).problem.distinct, 1)
    assert np.interp(wages.ed, curve.at, curve.answers[:, 0]).mean() == pytest.approx(wages.lwage.mean(), abs=0.05)


def test_a_rare_class_gets_cutoffs_that_say_what_they_find():
    caravan = public_table("ISLR::Caravan")[["PPERSAUT", "MKOOPKLA", "PBRAND", "Purchase"]]
    study = table_study(caravan[:2000])
    said = text_of(learnt.section(study))
    flagged, found = figures(said, r"\| 0\.1 \| ([\d.]+)% \| ([\d.]+)%")
    new = caravan[2000:]
    is_flagged = study.saved.predict_proba(new)[:, 1] >= 0.1
    assert flagged == pytest.approx(100 * is_flagged.mean(), abs=5) and "--cutoff" in said
    assert found == pytest.approx(100 * is_flagged[new.Purchase == "Yes"].mean(), abs=12)


@pytest.mark.parametrize(
    ("name", "target", "column"), [("chicks", "weight", "Chick"), ("cigarettes", "packs", "state")]
)
def test_the_miss_on_new_individuals_stands_beside_that_on_new_rows(name, target, column, shared):
    table = pd.read_csv(shared / f"data/public/{name}.csv").sample(frac=1, random_state=0)
    table[column] = "c" + table[column].astype(str)
    said = finding_of(table_study(table, "off", target=target))
    known, new = figures(said, r"typical miss of ([\d.]+) .* for a new value, the typical miss is ([\d.]+\d)")
    assert new > 1.5 * known and f"add -p group {column} to the command" in said


def test_percentages_are_one_unit_throughout(tmp_path):
    x, noise = np.random.default_rng(0).normal(size=(2, 100))
    shares = {"interest": 5 + x, "share": 50 + 10 * x + 2 * noise}
    pd.DataFrame(shares).map("{:.2f}%".format).to_csv(tmp_path / "a.csv", index=False)
    study = table_study(tmp_path / "a.csv")
    miss, effect = figures(
        finding_of(study), r"miss of (\S+) percentage points.*ach 1 percentage point more .*with (\S+)"
    )
    assert (miss, effect) == pytest.approx((0.674 * 2, 10), rel=0.25)  # The median of a normal's size is 0.674 SD.
    assert f"linear model | {number(miss)} |" in text_of(holds.section(study))
    assert re.search(r"from \d\d\.?\d*% to \d\d\.?\d*% for a prediction", text_of(learnt.section(study)))
    assert key_figure(study).panels[0].axes[0].get_ylim()[1] > 50


def test_the_page_says_what_its_equation_gives_and_where_the_table_departs_from_it():
    study = table_study(bundled("us_mortality"))
    gaps = study.held_out.scores("mlp") - study.held_out.scores("ridge")
    margin = 2.145 * gaps.std(ddof=1) * np.sqrt(1 / 15 + 1 / 4)  # t for 14 degrees of freedom, and five folds.
    said = text_of(holds.section(study))
    printed = figures(said, r"that gives (\S+) \((\S+) to (\S+)\)")
    assert printed == pytest.approx([gaps.mean(), gaps.mean() - margin, gaps.mean() + margin], abs=1e-3)
    assert "The table's difference is that over all held-out rows together" in said


def test_methods_credit_each_method_to_its_authors(public):
    said = text_of(methods.section(public("low_birth_weight")))
    assert "ridge penalty (le Cessie and van Houwelingen 1992)" in said and "Hoerl" not in said
    assert "flipping the signs of residuals (Hemerik, Goeman and Finos 2020)" in said and "82, 841-864" in said


def test_the_saved_file_and_its_command_are_named_only_where_one_is_written(monkeypatch):
    study = table_study(ROOT / "tests/cases/counts.csv")
    unsaved = text_of(finding.section(study, None, None, [], []))
    assert "saved" not in unsaved and "No file is written" in unsaved
    monkeypatch.setenv("NNLAB_MODEL", "my moths.model.json")
    saved = text_of(finding.section(study, None, None, [], []))
    assert "saved as my moths.model.json" in saved and "nnlab predict 'my moths.model.json' new.csv" in saved


def test_numbers_have_one_style():
    assert numbers([1402.0]) == ["1,402"] and numbers([1950, 2020]) == ["1950", "2020"]
    assert numbers([44.75, 1e-9]) == ["44.75", "1 × 10⁻⁹"] and number(4.98e-6) == "0.00000498"


def test_a_duration_is_no_year_where_one_value_looks_like_one():
    assert Quantity("futime", "", 40, 5000).value(2010) == "2,010"
    assert Quantity("year", "", 1950, 2020).value(2010) == "2010"


def test_a_template_escapes_all_but_what_is_safe():
    column = "<b>$x$"
    assert markup(t"*{column:name}* {markup(t'<i>{column}</i>')}") == (
        "*<code>&#60;b&#62;&#36;x&#36;</code>* <i>&#60;b&#62;&#36;x&#36;</i>"
    )


def test_a_network_is_not_needed_where_a_line_makes_no_mistake():
    table = public_table("Stat2Data::Eyes")
    study = table_study(table, target="SexMale")

    assert study.held_out.summary()["mlp"]["log_loss"] < study.held_out.summary()["ridge"]["log_loss"]
    assert (study.recommended, study.answer) == ("ridge", "no better")
    assert "makes no mistake here, so a neural network is not needed, though its log loss is lower." in finding_of(
        study
    )
    assert "straight boundary" not in text_of(holds.section(study))
    # Wilson's upper end for no mistake in n rows is z² / (n + z²).
    assert study.held_out.summary()["ridge"]["high"] == pytest.approx(3.8415 / (len(table) + 3.8415), rel=1e-4)


def test_an_error_many_times_below_guessing_is_better_however_the_splits_differ():
    rng = np.random.default_rng(0)
    opening = np.exp(np.linspace(0, 2.5, 100) ** 2)  # A price that soars in the last split.
    days = pd.date_range("2020-01-01", periods=100).astype(str)
    table = pd.DataFrame({"day": days, "open": opening, "close": opening * rng.normal(1, 0.01, 100)})
    study = table_study(table, log="off", time="day")
    verdict = study.verdict("ridge", "mean")

    assert verdict.by_splits[1] < 0 < verdict.by_splits[2]
    assert study.held_out.overall("mean", verdict.metric) > 20 * study.held_out.overall("ridge", verdict.metric)
    assert (verdict.outcome, verdict.adjusted[0]) == ("better", "ratio")
    assert "logarithm of the two errors' ratio" in text_of(holds.section(study))


def test_a_score_that_is_worse_than_guessing_is_no_gain_beside_no_link():
    study = table_study(ROOT / "tests/cases/effects.csv", target="score", features=["size"])
    standing = Standing("typical_miss", 10.6, 8.67, "no better", "lower", "none")
    vars(study)["standing"] = standing
    assert "misses by 8.67. That is no better than guessing. Its gain by RMSE may be chance." in finding_of(study)


def test_effects_that_lack_for_some_classes_are_not_denied_for_the_others():
    study = table_study(public_table("palmerpenguins::penguins"), target="island")
    said = text_of(learnt.section(study))
    given = {effect.input.name for effect in study.effects.each if not effect.lack}
    assert given & {effect.input.name for effect in study.effects.each if effect.lack}
    assert "For some or all pairs of classes, no effect is given" in said and "No effect" not in said


def test_no_curve_is_drawn_where_two_columns_cancel_each_other():
    days = pd.date_range("1978-01-01", "1978-12-31")
    table = pd.DataFrame({"month": days.month, "elapsed": days.day_of_year + 0.5, "day": days.day}).sample(
        240, random_state=0
    )
    study = table_study(table, log="off", as_is=["month", "elapsed"])
    assert study.recommended == "mlp"
    said = text_of(learnt.section(study))
    assert re.search("No curve is drawn for (month and elapsed|elapsed and month)", said) and "Curves of" not in said


def test_the_outputs_of_an_equation_are_matched_to_their_classes():
    problem = table_study(public_table("datasets::iris")[::-1], features=["Petal.Length"]).problem
    models = contenders(problem.distinct)
    del models["mlp"]
    assert "In order, those are setosa, versicolor and virginica." in text_of(learnt.section(examine(problem, models)))


@pytest.mark.parametrize(("noise", "is_named"), [(0, True), (0.05, False)])
def test_a_target_that_is_a_sum_of_other_columns_is_pointed_out(noise, is_named):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(60, 3)), columns=["a", "b", "c"])
    said = finding_of(table_study(table.assign(y=table.a - table.b + rng.normal(0, noise, 60))))
    assert ("y may be computed from the others" in said) == is_named


def test_a_finding_that_would_run_long_gives_its_direction_without_the_effect(public):
    study = public("teeth")
    said = finding.section(study, None, "word " * 60, [], []).text.partition(" Note.")[0]
    assert "plain linear fit" in finding_of(study) and "plain linear fit" not in said and "relies most on" in said


@pytest.mark.parametrize(
    ("values", "rows", "shape"),
    [
        ([0, 1, 2, 3], [10, 10, 10], "rises"),
        ([0, 10, 20, 19], [14, 14, 2], "mostly rises"),
        ([9, 10, 5, 0], [2, 14, 14], "mostly falls"),
        ([9, 10, 5, 0], [14, 8, 8], "peak"),  # A small rise, but it takes in nearly half of the rows.
        ([4, 0, 5, 9], [2, 14, 14], "valley"),
        ([9, 0, 9, 8], [10, 10, 10], "varies"),
        ([0, 5, 0, 5], [10, 10, 10], "varies"),
    ],
)
def test_a_turn_is_named_only_if_it_is_deep_or_takes_in_many_rows(values, rows, shape):
    assert shape_of(np.array(values, float), np.array(rows)) == shape


def simulated(rows=300):
    return pd.DataFrame(np.random.default_rng(0).normal(size=(rows, 3)), columns=["a", "b", "noise"])


@pytest.mark.parametrize(("weight", "is_close"), [(1, True), (0.5, False)])
def test_a_narrow_lead_among_the_columns_is_called_so(weight, is_close):
    table = simulated(1000)
    study = table_study(table[["a", "b"]].assign(y=table.a + weight * table.b + table.noise))
    assert ("most, by a little, on" in finding_of(study)) == is_close
    assert ("most, by a little, on" in text_of(learnt.section(study))) == is_close


@pytest.mark.parametrize(("weight", "is_reversed"), [(-3, True), (1, False)])
def test_a_column_that_goes_the_other_way_alone_is_pointed_out(weight, is_reversed):
    table = simulated()
    # The others each follow `a`, and together they outweigh it.
    others = {f"b{at}": table.a + own for at, own in enumerate(np.random.default_rng(1).normal(0, 0.5, (4, 300)))}
    y = 4 * table.a + weight / 2 * sum(others.values()) + table.noise
    assert (table.a.corr(y) < 0) == is_reversed
    said = finding_of(table_study(table[["a"]].assign(**others, y=y)))
    assert "on a" in said and ("taken alone it goes the other way" in said) == is_reversed


def test_a_label_of_one_row_does_not_stand_for_its_column():
    table = simulated(61).assign(farm=["north"] * 20 + ["south"] * 20 + ["west"] * 20 + ["lone"])
    y = table.farm.map({"north": 3, "south": 0, "west": 1, "lone": 6}) + table.noise / 10
    assert "higher where farm is north than south" in finding_of(table_study(table[["farm"]].assign(y=y), "off"))


@pytest.mark.parametrize("is_mostly_zero", [True, False])
def test_a_target_that_is_mostly_zero_does_not_flatter_the_model(is_mostly_zero):
    table = simulated()
    y = 2 * table.a + table.noise
    said = finding_of(table_study(table[["a"]].assign(y=(y - 1).clip(0) + 5 if is_mostly_zero else y), "off"))
    assert ("Always guessing the median, 5, has a smaller typical miss" in said) == is_mostly_zero


@pytest.mark.parametrize(("noise", "is_missed"), [(1.5, True), (0.1, False)])
def test_a_good_ranking_does_not_hide_that_few_rare_cases_are_found(noise, is_missed):
    table = simulated(500)
    risk = table.a + noise * table.noise
    study = table_study(table[["a"]].assign(ill=np.where(risk > risk.quantile(0.9), "yes", "no")))
    found = np.mean(study.saved.predict(table[risk > risk.quantile(0.9)]) == "yes")
    assert (found < 0.5) == is_missed == bool(re.search("finds (only|none)", finding_of(study)))


def test_a_probable_gain_says_that_its_interval_allows_chance():
    study = table_study(ROOT / "tests/cases/effects.csv", target="score", features=["size"])
    vars(study).update(answer="probably helps", ranking=["mlp", "ridge", "mean"])
    vars(study)["standing"] = Standing("typical_miss", 1, 2, "better", "clearly lower", "found")
    assert "That may be chance, but a test finds a curve." in finding.does_a_network_help(study)


@pytest.mark.parametrize(
    ("column", "values", "is_asked"),
    [("county", 7, True), ("zip_code", 20, True), ("county", 2, False), ("rooms", 7, False), ("state_tax", 7, False)],
)
def test_whole_numbers_that_are_named_like_labels_are_asked_about(column, values, is_asked):
    table = simulated(100)
    table = pd.DataFrame({column: np.random.default_rng(1).integers(values, size=100), "y": table.noise})
    assert (f"If they are codes, add -p categories {column} to" in finding_of(table_study(table))) == is_asked


def printed_line(study):
    """Return the constant and the slopes, as the page prints them."""
    equation = re.search(r"aligned}(.*)end{aligned", text_of(learnt.section(study)), re.DOTALL)[1]
    return np.array([float(part.replace(" ", "")) for part in re.findall(r"-? ?\d+\.\d+|-? ?\d{3,}", equation)])


def test_the_printed_equation_gives_the_models_answers_although_its_terms_nearly_cancel():
    table = simulated(100)
    year = 1961 + (table.a > 0)
    study = table_study(pd.DataFrame({"year": year, "y": 2.3456 * year - 4600 + table.noise}), "off")
    constant, slope = printed_line(study)
    assert constant + slope * year.to_numpy() == pytest.approx(study.saved.predict(year.to_frame("year")), abs=0.02)
    assert f"year | {year.mean():.2f} |" in text_of(data.describe(study.problem, "it", study.scales))


def test_an_equation_says_where_its_predictions_are_cut_off():
    table = simulated(100)
    study = table_study(table[["a"]].assign(y=(table.a + table.noise + 1).clip(0)), "off")
    models = contenders(study.problem.distinct)
    del models["mlp"]
    study = examine(study.problem, models)
    constant, slope = printed_line(study)
    assert constant + slope * table.a.min() < 0 == study.saved.predict(table).min()
    assert "A prediction below 0 is then moved to that bound." in text_of(learnt.section(study))


@pytest.mark.parametrize(("far", "is_given"), [(3, True), (3000, False)])
def test_an_effect_whose_interval_is_all_one_far_rows_is_not_given(far, is_given):
    table = simulated(60)
    table.loc[0, "a"] = far
    study = table_study(table[["a", "b"]].assign(y=table.a + table.b + table.noise), "off", as_is=["a", "y"])
    assert ("hangs on one row" not in text_of(learnt.section(study))) == is_given
    other = study.effects.each[1]
    assert 0.5 < other.low < 1 < other.high < 1.6  # With 60 rows, a true slope of 1 is known to about ±0.3.


def test_a_slight_return_after_a_turn_is_called_slight():
    x = np.random.default_rng(0).uniform(0, 1, 300)
    y = np.where(x < 0.5, 10 - 20 * x, 2 * x - 1) + simulated().noise / 20
    said = finding_of(table_study(pd.DataFrame({"x": x, "y": y}), "off"))
    assert re.search(r"y falls until x is about 0\.[56]\d*, and then rises a little", said)


def test_an_exact_ratio_is_pointed_out_and_has_no_interval_beyond_its_scores():
    leaves = public_table("Stat2Data::LeafWidth")
    study = table_study(leaves[["Width", "Length"]].assign(ratio=leaves.Length / leaves.Width))
    assert "ratio may be computed from the others" in finding_of(study)
    assert "Length: 10% more | +10% | +10% to +10%" in text_of(learnt.section(study))
    for verdict in study.verdicts:
        assert -verdict.low <= study.held_out.interval(verdict.against)[2]
        assert verdict.high <= study.held_out.interval(verdict.model)[2]


def test_rounding_errors_make_no_row_a_hard_one():
    x = np.random.default_rng(0).lognormal(size=100)
    said = text_of(holds.section(table_study(pd.DataFrame({"x": x, "y": 3 * x + 1}), "off")))
    assert "of the squared error of the linear model" not in said


def test_a_baseline_that_a_drift_misleads_does_not_flatter_the_model():
    table = simulated(100).assign(day=range(100), kind=["old"] * 55 + ["new"] * 45)
    said = finding_of(table_study(table[["a", "day", "kind"]], time="day"))
    assert "With hindsight, one fixed answer would get 90 of 100" in said  # Of the later half, 45 are new.


@pytest.mark.parametrize("is_in_order", [True, False])
def test_a_time_is_a_series_only_if_the_rows_are_in_its_order(is_in_order):
    table = public_table("datasets::WWWusage")
    said = finding_of(table_study(table if is_in_order else table.sample(frac=1, random_state=0)))
    assert ("The rows form a series along 'time'" in said) == is_in_order


def test_no_link_along_a_series_says_that_a_season_would_be_missed():
    said = finding_of(table_study(public_table("datasets::nottem")))
    assert said.startswith("No link was found from time to value. But a season or other fast cycle along time would")


def test_equal_rows_tie_in_the_auc_however_a_product_rounds_them():
    scores = np.array([0.07234429785125619, 0.07234429785125632, 0.07234429785125619])
    assert metrics.auc(np.array([0, 1, 0]), scores) == 0.5
    assert metrics.auc(np.array([0, 1]), np.array([1e-30, 1e-20])) == 1


def test_an_error_rate_with_mistakes_has_no_interval_that_reaches_zero():
    low, high = intervals.of_share(0.1, 0.15, rows=40)
    assert 0 < low < 0.1 < 0.25 < high
    assert intervals.of_share(0.1, 0.001, rows=40) == intervals.wilson(4, 40)


def test_a_feature_of_few_values_names_the_classes_at_its_two_ends():
    kinds = ["low"] * 14 + ["middle"] * 20 + ["high"] * 16
    table = pd.DataFrame({"dose": pd.Series(kinds).map({"low": 0.02, "middle": 0.05, "high": 0.14}), "kind": kinds})
    table.insert(0, "other", simulated(50).a)
    assert "high gains most in probability, and low loses most" in finding_of(table_study(table))


def test_a_panel_of_labels_shows_the_class_that_its_caption_names():
    study = table_study(public_table("ggplot2::mpg")[["manufacturer", "hwy", "class"]])
    vars(study)["ranking"] = ["mlp", "ridge", "majority"]
    vars(study)["reliance"] = replace(study.reliance, order=[0, 1], direction=Direction("labels", ("audi", "minivan")))
    said = text_of(learnt.section(study))
    assert "minivan is likelier than usual for audi" in said and "Mean P(minivan) by manufacturer" in said


def test_no_interval_allows_a_gain_beyond_the_whole_loss():
    study = table_study(public_table("datasets::infert")[["stratum", "pooled.stratum", "education"]][::3])
    verdict = study.verdict("mlp", "ridge")
    assert "unseen gain" in verdict.adjusted and verdict.low >= -study.held_out.overall("ridge", "log_loss")
