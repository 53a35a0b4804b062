"""The audit finds nothing on a sample of today's pages, and finds the known faults on those of 0.2.0."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import public_table

from benchmarks import released
from benchmarks.audit.checklist import audit
from benchmarks.audit.page import number, rounding
from benchmarks.audit.tables import Case, divide, read


def cases_of(tables, folder):
    """Each table is given with its target, and how many rows the report may see. With None, it sees all."""
    cases = []
    for name, (frame, target, rows) in tables.items():
        frame = frame[[*frame.columns.drop(target), target]]
        seen, unseen = divide(frame, rows, np.random.default_rng(0)) if rows else (frame, frame)
        cases.append(Case(folder, name).write(seen, unseen))
    return cases


def test_a_seeded_sample_of_the_shared_tables_is_clean(shared, tmp_path, monkeypatch):
    monkeypatch.setattr("benchmarks.audit.commands.MOST_OF_A_KIND", 1)
    paths = np.random.default_rng(0).choice(sorted((shared / "data/public").glob("*.csv")), 5, replace=False)
    frames = {path.stem: read(path) for path in paths}
    outcome = audit(cases_of({name: (own, own.columns[-1], 200) for name, own in frames.items()}, tmp_path))

    assert outcome.pages == 5
    assert outcome.commands >= 2
    assert outcome.faults == []


def survey():
    topics = ["price", "delivery", "staff", "food", "wine"]
    questions = [
        f"On a scale from 1 to 5, how satisfied were you with the {topic} during your last visit to our shop?"
        for topic in topics
    ]
    rng = np.random.default_rng(0)
    answers = pd.DataFrame(rng.integers(1, 6, (80, 5)), columns=questions)
    return answers.assign(spent=answers.sum(axis=1) + rng.normal(size=80))


@pytest.mark.slow
def test_the_audit_finds_the_known_faults_on_the_released_pages(shared, tmp_path, monkeypatch):
    monkeypatch.setattr("benchmarks.audit.commands.MOST_OF_A_KIND", 1)
    files = [
        "data/public/low_birth_weight",
        "data/public/road_deaths",
        "cases/weekend",
        "cases/counts",
        "cases/wide_comma",
    ]
    frames = {Path(file).name: read(shared / f"{file}.csv") for file in files} | {"survey": survey()}
    tables = {name: (frame, frame.columns[-1], None) for name, frame in frames.items()} | {
        "births": (read(shared / "data/public/births_1978.csv"), "births", None),
        "mtcars": (read(shared / "data/public/mtcars.csv"), "mpg", None),
        "mpg": (public_table("ggplot2::mpg"), "class", None),
        "wages": (public_table("stevedata::gss_wages").dropna(subset="realrinc"), "realrinc", 1500),
    }
    outcome = audit(cases_of(tables, tmp_path), released.unpack(released.RELEASED, tmp_path))

    assert {(fault.check, fault.case) for fault in outcome.faults} >= {
        ("better_follows_the_scores", "low_birth_weight"),
        ("helps_follows_the_losses", "road_deaths"),
        ("no_link_stands_alone", "births"),
        ("score_holds_on_unseen_rows", "wages"),
        ("named_columns_lead_the_figure", "mpg"),
        ("a_direction_is_given", "mtcars"),
        ("left_out_columns_are_named", "weekend"),
        ("predictions_are_possible", "counts"),
        ("numbers_are_whole", "wide_comma"),
        ("labels_differ", "survey"),
        ("suggested_commands_work", "wide_comma"),
    }


@pytest.mark.parametrize(
    ("text", "value", "slack"),
    [("−1,675", -1675, 0.5), ("+7.4%", 7.4, 0.05), ("13,500,000", 1.35e7, 5e4), ("4.98 × 10⁻⁹", 4.98e-9, 5e-12)],
)
def test_printed_numbers_are_read_with_their_rounding(text, value, slack):
    assert (number(text), rounding(text)) == pytest.approx((value, slack), rel=1e-3, abs=0)
