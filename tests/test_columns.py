"""What becomes of each column and row, and what the report is told."""

import numpy as np
import pandas as pd
import pytest
from support import ROOT, problem_of

from nnlab import InputError, LogisticRegression
from nnlab.estimators.linear import Ridge
from nnlab.preparing.problem import prepare
from nnlab.reading.frame import Table, load_table
from nnlab.sections.decisions import alarms, cautions, notes


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    return pd.DataFrame({"a": rng.normal(size=40).round(2), "b": rng.normal(size=40).round(2), "y": ["no", "yes"] * 20})


def told(lines):
    return " ".join(lines).replace("'", "")


@pytest.mark.parametrize(
    ("heading", "values", "reason"),
    [
        *(
            (heading, range(1, 41), "row number")
            for heading in ("id", "No.", "", "Patient ID", "sampleId", "#", "Roll No", "Nº", "Lfd. Nr.")
        ),
        ("who", [f"P {n}x" for n in range(40)], "names"),
        ("visit", pd.date_range("2020-01-01", periods=40).strftime("%d/%m/%Y"), "dates"),
        ("visit", ["2020-01-01", "2020-01-02"] * 20, "dates"),
        ("notes", ["fell ill", "left early"] + [None] * 38, "remarks"),
        ("weight", [70, 80] + [None] * 38, "mostly empty"),
        ("lab", "Oslo", "the same in every row"),
    ],
)
def test_a_column_that_is_no_feature_is_left_out_and_the_rows_stay(table, tmp_path, heading, values, reason):
    table.insert(0, heading, values)
    problem = problem_of(table, tmp_path)
    assert problem.inputs == ["a", "b"] and len(problem.examples.X) == 40 and reason in told(notes(problem))


def test_counting_columns_stay_if_meant(table, tmp_path):
    table = table.assign(age=range(40), id=range(40))
    assert problem_of(table, tmp_path, target="y").inputs == ["a", "b", "age"]
    assert problem_of(table, tmp_path, target=" Y", features=["ID", "a"]).inputs == ["id", "a"]
    assert problem_of(table[["id", "a"]], tmp_path).inputs == ["id"]


def test_remarks_at_the_end_are_not_the_target(table, tmp_path):
    problem = problem_of(table.assign(Remarks="checked"), tmp_path)
    assert problem.target == "y" and "last usable column, y" in told(cautions(problem))


def test_text_becomes_indicators(table, tmp_path):
    problem = problem_of(table.assign(site=["a", "b", "A", "c"] * 10), tmp_path, target="y")
    assert problem.inputs[2:] == ["site = b", "site = c"] and "site holds labels: a, b and c" in told(notes(problem))
    assert problem.examples.X[:4, 2:].tolist() == [[0, 0], [1, 0], [0, 0], [0, 1]]


@pytest.mark.parametrize(("blank", "in_finding"), [(1, False), (5, True)])
def test_incomplete_rows_are_counted(table, tmp_path, blank, in_finding):
    table.loc[1:blank, "a"] = np.nan
    problem = problem_of(table, tmp_path, target="y", missing="drop")
    assert len(problem.examples.X) == 40 - blank and f"The gaps are in a ({blank})" in told(notes(problem))
    assert ("incomplete" in told(cautions(problem))) == in_finding


def test_a_word_among_numbers_matters_only_in_a_column_that_is_used(table, tmp_path):
    table = table.astype({"a": object})
    table.loc[3, "a"] = "tall"
    with pytest.raises(InputError, match="line 5, column 'a': 'tall'"):
        problem_of(table, tmp_path)
    assert problem_of(table, tmp_path, exclude=["a"]).inputs == ["b"]


def test_a_repeated_identifier_is_the_group(table, tmp_path):
    people = np.arange(40) // 5
    problem = problem_of(table.assign(subject_id=people), tmp_path, target="y")
    assert "subject_id is the group" in told(notes(problem)) and problem.inputs == ["a", "b"]
    assert problem.named_groups.tolist() == problem.distinct.groups.tolist() == people.tolist()


@pytest.mark.parametrize(
    ("labels", "positive", "expected"),
    [
        (["F", "M"] * 20, None, ["F", "M"]),
        (["F", "M"] * 20, " f", ["M", "F"]),
        (["f", "M", "F ", "F", "M"] * 8, None, ["F", "M"]),
        (["a", "A"] * 20, "a", ["A", "a"]),
        ([10, 9] * 20, None, ["9", "10"]),
        ([-1, 1] * 20, "-1", ["1", "-1"]),
        ([True, False] * 20, None, ["False", "True"]),
        (["fraud"] * 3 + ["ok"] * 37, None, ["ok", "fraud"]),
    ],
)
def test_any_two_labels_are_classes(table, tmp_path, labels, positive, expected):
    problem = problem_of(table.assign(y=labels), tmp_path, positive=positive)
    assert problem.classes == expected
    assert problem.examples.y[0] == (str(labels[0]) == expected[1])


def test_a_feature_that_gives_the_target_away_is_pointed_out(table, tmp_path):
    logarithm = table.assign(Rate=np.exp(table.a), y=table.a).drop(columns="a")
    assert "only ever falls, with Rate" in told(alarms(problem_of(logarithm, tmp_path, target="y")))
    assert "threshold on a" in told(alarms(problem_of(table.assign(y=table.a > 0), tmp_path, target="y")))
    assert not alarms(problem_of(table, tmp_path, target="y"))


@pytest.mark.parametrize(
    ("change", "choices", "message"),
    [
        ({"y": "yes"}, {"task": "two classes"}, "only one class, 'yes'"),
        ({"y": list("abcd") * 10}, {"task": "two classes"}, "has 4 values"),
        ({}, {"task": "number"}, "needs numbers"),
        ({}, {"target": "z"}, "no column 'z'"),
        ({}, {"positive": "maybe"}, "no label 'maybe'"),
        ({}, {"target": "y", "features": ["y"]}, "cannot also be a feature"),
        ({}, {"exclude": ["a", "b"]}, "No column is left"),
        ({"Ab": range(40), "aB": range(40)}, {"features": ["AB"]}, "could be any of"),
        ({"g": [1, 2] * 20}, {"group": "g"}, "only 2 groups"),
    ],
)
def test_refusals_name_the_cause(table, tmp_path, change, choices, message):
    with pytest.raises(InputError, match=message):
        problem_of(table.assign(**change), tmp_path, **choices)


def test_a_count_named_number_is_no_identifier(table, tmp_path):
    problem = problem_of(table.assign(number=np.arange(40) % 7), tmp_path)
    assert problem.target == "number" and problem.named_groups is None


def test_a_guessed_group_is_said_in_the_finding_and_chance_twins_do_not_melt_it(tmp_path):
    rng = np.random.default_rng(0)
    subjects = [f"S{n}" for n in range(6)] * 10
    table = pd.DataFrame({"subject": subjects, "hours": rng.integers(70, size=60), "y": rng.random(60)})
    problem = problem_of(table, tmp_path)
    assert len(set(problem.examples.groups)) == 6 and "subject was taken for an identifier" in told(cautions(problem))


def prepared(frame, **choices):
    return prepare(Table(frame, {}, []), **{"target": "y"} | choices)


def line(rows=120, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"age": rng.integers(20, 70, rows), "hours": rng.uniform(0, 12, rows).round(1)})
    return frame.assign(y=(frame.age / 2 + 2 * frame.hours + rng.normal(size=rows)).round(1))


def test_a_bundled_table_needs_no_word_on_its_target(table):
    assert cautions(prepared(table, target=None)) and not cautions(prepared(table, target=None, bundled=True))


def test_many_classes_keep_their_labels_and_lose_those_too_small_to_test(table):
    problem = prepared(table.assign(y=["b", "C", "a"] * 12 + ["a", "rare", "rare", "once"]))
    assert problem.classes == ["C", "a", "b"] and problem.examples.Y[:3].tolist() == [[0, 0, 1], [1, 0, 0], [0, 1, 0]]
    assert "never predicted: once and rare (3 rows)" in told(cautions(problem))
    with pytest.raises(InputError, match="40 labels in 40 rows"):
        prepared(table.assign(y=[f"name {n}" for n in range(40)]))


def test_a_category_that_no_row_has_is_no_class(table):
    assert prepared(table.assign(y=pd.Categorical(table.y, ["no", "yes", "maybe"]))).classes == ["no", "yes"]


def test_a_model_of_many_classes_answers_with_the_right_label():
    frame = pd.DataFrame({"x": np.arange(30.0), "y": np.repeat(["b", "C", "a"], 10)})
    model = LogisticRegression(0.1).fit_problem(prepared(frame))
    assert model.predict(pd.DataFrame({"x": [1, 15, 28]})).tolist() == ["b", "C", "a"]


@pytest.mark.parametrize("task", ["number", "two classes"])
def test_a_labs_refusal_gives_the_command_that_takes_the_target(table, task):
    with pytest.raises(InputError, match=r"nnlab run 'my table.csv' -p target y$"):
        prepared(table.assign(y=list("abcd") * 10), task=task, source="my table.csv")


def test_a_few_whole_numbers_are_a_number_unless_listed_in_categories(table):
    table = table.assign(y=[1, 2, 10, 2] * 10, site=[10, 9] * 20)
    number, classes = prepared(table), prepared(table, categories=["y", "site"])
    assert not number.labels and "predicted as a number" in told(cautions(number))
    assert classes.labels == [1, 2, 10] and "3 classes" in told(notes(classes)) and classes.inputs[2:] == ["site = 10"]
    assert classes.encoder.features[2].codes(pd.Series([9.0, 10, 8])).tolist() == [0, 1, -2]


def test_a_word_among_numbers_can_be_kept_as_a_label(table, tmp_path):
    table = table.assign(cylinders=[4, 6, 8] * 13 + ["rotary"])
    with pytest.raises(InputError, match=r"'rotary'.*categories.*exclude"):
        problem_of(table, tmp_path, target="y")
    assert "cylinders = rotary" in problem_of(table, tmp_path, target="y", categories=["cylinders"]).inputs


def test_rows_with_gaps_stay_and_the_columns_are_listed_most_first():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 21)), columns=[*"abcdefghijklmnopqrst", "y"])
    for at in range(20):
        frame.iloc[at : 2 * at + 1, at] = np.nan
    frame.loc[59, "y"] = np.nan
    problem = prepared(frame)
    assert len(problem.examples.X) == 59 and np.isfinite(problem.examples.filled()).all()
    assert ": t (20), s (19), r (18)" in told(notes(problem)) and "b (2) and a (1)." in told(notes(problem))


def test_a_column_is_mostly_empty_only_among_the_rows_that_have_a_target():
    frame = line()
    frame.loc[40:, ["hours", "y"]] = np.nan
    assert prepared(frame).inputs == ["age", "hours"]


def test_a_gap_in_text_is_a_label_unless_rows_are_dropped(table):
    table = table.assign(region=["EU", "APAC", None, "EU"] * 10)
    problem = prepared(table)
    assert problem.inputs[2:] == ["region = EU", "region = (missing)"]
    assert problem.examples.X[:3, 2:].tolist() == [[1, 0], [0, 0], [0, 1]]
    assert len(prepared(table, missing="drop").examples.X) == 30


@pytest.mark.parametrize("code", [-999, 999, -99, 9999])
def test_a_missing_code_is_a_gap_in_a_feature_and_drops_the_row_in_the_target(code):
    frame = line()
    frame.loc[:5, "hours"], frame.loc[10:12, "y"] = code, code
    problem = prepared(frame)
    assert len(problem.examples.X) == 117 and np.isnan(problem.examples.X[:, 1]).sum() == 6
    assert f"{code} in hours (6 cells) and {code} in y (3 cells)" in told(cautions(problem))


def test_a_99_near_the_rest_of_its_column_is_a_value():
    frame = line()
    frame.loc[:5, "age"] = 99
    assert not prepared(frame).examples.has_gaps


@pytest.mark.parametrize("cells", [[7312], [-7312], [7312, 10**7, -4000]])
def test_a_wild_cell_is_named_by_line_and_does_not_bend_the_model(cells, tmp_path):
    frame, clean = line(), line(seed=1)
    frame.loc[5 : 4 + len(cells), "hours"] = cells
    problem = problem_of(frame, tmp_path, target="y")
    several = "7312 and 10000000 in hours (lines 7 and 8) and -4000 in hours (line 9)"
    assert (several if len(cells) > 1 else f"{cells[0]} in hours (line 7)") in told(cautions(problem))
    assert np.isnan(problem.examples.X).sum() == len(cells)
    assert np.std(Ridge().fit_problem(problem).predict(clean) - clean.y) < 1.3  # The noise is 1.


def test_a_wild_target_is_named_and_decides_nothing():
    frame = line()
    frame.loc[3, "y"] = 7312
    problem = prepared(frame)
    assert len(problem.examples.y) == len(frame) - 1 and problem.examples.y.max() < 7312
    assert "7312 in y (row 4)" in told(cautions(problem))


def test_long_tails_are_not_wild():
    rng = np.random.default_rng(0)
    for rows in [50, 300, 3000] * 30:
        frame = pd.DataFrame({"x": rng.lognormal(0, 1.5, rows), "y": rng.normal(size=rows)})
        assert not prepared(frame).examples.has_gaps


def test_a_truly_large_case_keeps_its_values_but_two_slips_do_not_vouch_for_each_other():
    capital, staff, noise = np.random.default_rng(0).uniform(1, 10, (3, 60))
    capital[0], staff[0] = 400, 70
    firms = pd.DataFrame({"capital": capital, "staff": staff, "y": 0.1 * capital + staff + noise})
    assert not prepared(firms).examples.has_gaps and not cautions(prepared(firms))
    firms.loc[0] = 400, 7000, 10
    assert np.isnan(prepared(firms).examples.X[0]).all()


@pytest.mark.parametrize("features", [["x"], ["x", "switch"]])
@pytest.mark.parametrize(("rows", "times"), [(15, 4), (80, 2), (80, 4)])
def test_copies_are_found_with_one_finely_measured_feature(features, rows, times):
    rng = np.random.default_rng(0)
    noise = pd.DataFrame({"x": rng.normal(size=rows), "switch": np.arange(rows) % 2, "y": rng.random(rows) < 0.5})
    assert len(prepared(pd.concat([noise] * times), features=features).distinct.X) == rows


def test_a_coarse_feature_that_decides_the_class_makes_no_copies():
    age = np.random.default_rng(0).integers(18, 80, 500)
    assert len(prepared(pd.DataFrame({"age": age, "y": age >= 65})).distinct.X) == 500


def test_copied_rows_count_once_and_stay_together():
    rng = np.random.default_rng(0)
    noise = pd.DataFrame(rng.normal(size=(80, 3)).round(1), columns=list("abc")).assign(y=rng.choice(["no", "yes"], 80))
    problem = prepared(pd.concat([noise] * 4))
    assert (len(problem.examples.X), len(problem.distinct.X)) == (320, 80) and "240 of the 320" in told(
        cautions(problem)
    )
    assert (problem.examples.groups.reshape(4, 80) == problem.distinct.groups).all()


def test_replicates_and_coarse_rows_all_count():
    rng = np.random.default_rng(0)
    treatments = pd.DataFrame(rng.normal(size=(8, 4)), columns=list("abcd")).loc[np.repeat(range(8), 40)]
    switches = pd.DataFrame(rng.integers(2, size=(320, 3)), columns=list("abc"))
    for frame in (treatments.assign(y=rng.random(320) < 0.3), switches.assign(y=switches.a ^ switches.b)):
        problem = prepared(frame)
        assert len(problem.distinct.X) == len(set(problem.distinct.groups)) == 320


def test_spambase_counts_each_e_mail_once():
    frame = pd.read_csv(ROOT / "data/spambase.csv")
    problem = prepared(frame, target=None, bundled=True)
    assert len(problem.examples.X) == len(frame) and len(problem.distinct.X) == len(frame.drop_duplicates())


@pytest.mark.parametrize("name", [lambda n: n + 1, lambda n: f"c{n}"])
def test_individuals_are_found_in_any_order_until_they_are_the_group(name):
    chick = np.arange(120) // 6
    alike = line().assign(chick=list(map(name, chick)))
    frame = alike.assign(y=alike.y + np.random.default_rng(0).normal(0, 3, 20)[chick])
    for rows in frame, frame.sample(frac=1, random_state=0):
        for choices in {}, {"exclude": ["chick"]}:
            found = prepared(rows, **choices).individuals
            assert (found.column, found.count) == ("chick", 20)
            assert pd.crosstab(found.labels, rows.chick.to_numpy()).gt(0).sum().eq(1).all()
    assert prepared(frame).group is None and not prepared(frame, group="chick").individuals
    assert not prepared(alike).individuals


def test_a_scale_of_one_to_ten_names_no_individuals():
    frame = line().assign(rating=np.arange(120) % 10 + 1)
    assert not prepared(frame.assign(y=frame.y + 3 * frame.rating)).individuals


def test_nitric_oxide_is_a_feature_and_a_count_of_the_rows_is_not():
    problem = prepared(line().assign(NO=np.arange(120) * 7 % 31, Order=range(1, 121), day=range(1, 121)))
    assert problem.inputs == ["age", "hours", "NO", "day"] and problem.group is None


@pytest.mark.parametrize(
    "dates",
    [
        *(
            pd.date_range("2019-11-25", periods=120).strftime(s)
            for s in ("%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d %b %Y")
        ),
        pd.date_range("2010-01-01", periods=120, freq="MS").strftime("%d.%m.%Y"),
        pd.period_range("1990", periods=120, freq="Q").strftime("%Y Q%q"),
        pd.date_range("2019-11-25", periods=120, freq="h"),
        pd.date_range("2019-11-25", periods=120).strftime("%Y%m%d").astype(int),
    ],
)
def test_dates_are_the_time_if_neighbours_resemble_each_other(dates):
    frame = line().assign(date=dates)
    assert prepared(frame).time is None and prepared(frame, time="date").time == "date"
    walk = prepared(frame.assign(y=(frame.y - frame.y.mean()).cumsum()).iloc[::-1])
    assert walk.time == "date" and walk.examples.times.tolist() == list(range(120))[::-1]


def test_the_default_time_can_be_switched_off():
    frame = line().assign(date=pd.date_range("2020", periods=120), y=lambda frame: frame.y.cumsum())
    assert "-p time off" in told(cautions(prepared(frame))) and prepared(frame, time="Off").examples.times is None
    assert prepared(frame.rename(columns={"date": "off"}), time="off").time == "off"


def test_a_year_can_be_both_time_and_feature():
    frame = line().assign(year=np.arange(1900, 2020), y=lambda frame: frame.y.cumsum() % 900)
    assert "-p time year" in told(cautions(prepared(frame))) and prepared(frame, exclude=["year"]).time is None
    assert prepared(frame, features=["age"]).time == "year"
    problem = prepared(frame.assign(year=frame.year // 2 + 1000), time="year")
    assert "year" in problem.inputs and problem.examples.times[:4].tolist() == [0, 0, 1, 1]
    with pytest.raises(InputError, match="numbers or dates"):
        prepared(frame.assign(wave=list("abcdef") * 20), time="wave")


@pytest.mark.parametrize(
    ("name", "target", "rows"),
    [("iris", None, 150), ("penguins", "species", 344), ("lung", "time", 228), ("titanic", "survived", 1309)],
)
def test_public_tables_keep_all_their_rows(shared, name, target, rows):
    assert len(prepare(load_table(shared / f"data/public/{name}.csv"), target=target).distinct.X) == rows


def test_long_identifiers_stay_apart(table, tmp_path):
    table.insert(0, "subject_id", 10**17 + np.arange(40) // 4)
    assert len(np.unique(problem_of(table, tmp_path).examples.groups)) == 10


def test_the_only_feature_is_not_offered_as_a_group_and_row_numbers_do_not_replace_it(table, tmp_path):
    chicks = pd.DataFrame({"rownames": range(1, 41), "feed": np.repeat(list("abcdefghij"), 4)})
    chicks["weight"] = table.a + np.repeat([9, 0] * 5, 4)
    assert not problem_of(chicks, tmp_path).individuals
    for choice in {"group": "feed"}, {"exclude": ["feed"]}:
        with pytest.raises(InputError, match="No column is left"):
            problem_of(chicks, tmp_path, **choice)


@pytest.mark.parametrize(("wards", "outcomes"), [(list("abc"), ["no", "yes"]), ([10, 20, 30], [0, 1])])
def test_a_table_of_counts_gives_the_rows_that_it_counts(wards, outcomes, tmp_path):
    cells = pd.MultiIndex.from_product([wards, list("FM"), outcomes], names=["ward", "sex", "y"])
    counted = cells.to_frame(index=False).assign(Freq=[30, 5, 0, 12, 9, 9, 999, 999, 1, 7, 3, 20])
    problem = problem_of(counted, tmp_path, target="y")
    assert problem.encoder.names == ["ward", "sex"] and "as many rows as Freq says, 2,094" in told(cautions(problem))
    assert np.bincount(problem.distinct.y.astype(int)).tolist() == [1042, 1052]
    assert len(problem_of(counted, tmp_path, target="y", features=["ward", "Freq"]).examples.X) == 12
    assert len(problem_of(counted, tmp_path).examples.X) <= 12
    with pytest.raises(InputError, match="Too many cases in 'Freq'"):
        problem_of(counted.assign(Freq=counted.Freq * 10**6), tmp_path, target="y")


def test_a_count_that_was_measured_on_each_case_is_a_feature(table, tmp_path):
    cases = table.assign(a=list("pqrs") * 10, count=np.arange(40) % 7).drop(columns="b")
    assert problem_of(cases, tmp_path, target="y").encoder.names == ["a", "count"]
    shaken = table.assign(a=list("pqrs") * 10, frequency=np.arange(40) % 5 * 10, y=np.sqrt(range(40))).drop(columns="b")
    assert problem_of(shaken, tmp_path, target="y").encoder.names == ["a", "frequency"]


def test_one_large_class_beside_tiny_ones_is_refused_for_that():
    table = pd.DataFrame({"x": np.arange(30.0) ** 2, "y": ["married"] * 27 + ["single", "single", "widowed"]})
    with pytest.raises(InputError, match=r"only one class of 3 rows or more.*Merge 'single' and 'widowed'"):
        prepared(table)
