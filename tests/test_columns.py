"""What becomes of each column and row, and what the report is told."""

import numpy as np
import pandas as pd
import pytest
from support import problem_of

from nnlab import InputError, r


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
    assert problem.inputs == ["a", "b"] and len(problem.examples.X) == 40 and reason in told(problem.notes)


def test_counting_columns_stay_if_meant(table, tmp_path):
    table = table.assign(age=range(40), id=range(40))
    assert problem_of(table, tmp_path, target="y").inputs == ["a", "b", "age"]
    assert problem_of(table, tmp_path, target=" Y", features=["ID", "a"]).inputs == ["id", "a"]
    assert problem_of(table[["id", "a"]], tmp_path).inputs == ["id"]


def test_remarks_at_the_end_are_not_the_target(table, tmp_path):
    problem = problem_of(table.assign(Remarks="checked"), tmp_path)
    assert problem.target == "y" and "last usable column, y" in told(problem.cautions)


def test_text_becomes_indicators(table, tmp_path):
    problem = problem_of(table.assign(site=["a", "b", "A", "c"] * 10), tmp_path, target="y")
    assert problem.inputs[2:] == ["site = b", "site = c"] and "compared with a: b, c" in told(problem.notes)
    assert problem.examples.X[:4, 2:].tolist() == [[0, 0], [1, 0], [0, 0], [0, 1]]


@pytest.mark.parametrize(("blank", "in_finding"), [(1, False), (5, True)])
def test_incomplete_rows_are_counted(table, tmp_path, blank, in_finding):
    table.loc[1:blank, "a"] = np.nan
    problem = problem_of(table, tmp_path, target="y", missing="drop")
    assert len(problem.examples.X) == 40 - blank and f"The gaps are in a ({blank})" in told(problem.notes)
    assert ("incomplete" in told(problem.cautions)) == in_finding


def test_a_word_among_numbers_matters_only_in_a_column_that_is_used(table, tmp_path):
    table = table.astype({"a": object})
    table.loc[3, "a"] = "tall"
    with pytest.raises(InputError, match="line 5, column 'a': 'tall'"):
        problem_of(table, tmp_path)
    assert problem_of(table, tmp_path, exclude=["a"]).inputs == ["b"]


def test_a_repeated_identifier_groups_the_lab_split_too(table, tmp_path):
    people = np.arange(40) // 5
    problem = problem_of(table.assign(subject_id=people), tmp_path, target="y")
    split = problem.r_split(r.Random(1), 0.75, round)
    assert "subject_id is the group" in told(problem.notes) and problem.inputs == ["a", "b"]
    assert len(split.test) == 10 and not set(people[split.train]) & set(people[split.test])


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
    assert "only ever falls, with Rate" in told(problem_of(logarithm, tmp_path, target="y").alarms)
    assert "threshold on a" in told(problem_of(table.assign(y=table.a > 0), tmp_path, target="y").alarms)
    assert not problem_of(table, tmp_path, target="y").alarms


@pytest.mark.parametrize(
    ("change", "choices", "message"),
    [
        ({"y": "yes"}, {"classify": True}, "only one class, 'yes'"),
        ({"y": list("abcd") * 10}, {"classify": True}, "has 4 values"),
        ({}, {"classify": False}, "needs numbers"),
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
    table = pd.DataFrame({"subject": list("abcdef") * 10, "hours": rng.integers(70, size=60), "y": rng.random(60)})
    problem = problem_of(table, tmp_path)
    assert len(set(problem.examples.groups)) == 6 and "subject was taken for an identifier" in told(problem.cautions)
