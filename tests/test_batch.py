import csv
import json
import shutil
import subprocess
import sys
import time

import pytest
from support import QUICK, ROOT, bundled, nnlab_command, page, results, words, write_notebook

from nnlab import catalogue
from nnlab.classroom import sheets
from nnlab.classroom.batch import plan_batch
from nnlab.classroom.summary import refresh
from nnlab.runner import record
from nnlab.runner.jobs import Options, find_notebook


def summary(folder):
    with (folder / "summary.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def stamps(folder):
    return {path.parent.name: path.stat().st_mtime_ns for path in folder.glob("*/*.html")}


def test_thirty_jobs_with_two_bad_ones_killed_halfway_and_resumed(tmp_path):
    write_notebook(tmp_path / "own.ipynb", "n = 1", "print(round(100 / n, 2))")
    values = {f"s{n:02}": n for n in range(1, 31)} | {"s07": "seven", "s23": 0}
    (tmp_path / "jobs.csv").write_text("name,n\n" + "".join(f"{name},{n}\n" for name, n in values.items()))
    command, out = ["batch", "own.ipynb", "jobs.csv"], tmp_path / "out"
    first = subprocess.Popen([sys.executable, "-m", "nnlab", *command], cwd=tmp_path)
    while first.poll() is None and sum("done" in record.read(path).facts for path in out.glob("s??")) < 14:
        time.sleep(0.02)
    first.kill()
    first.wait()
    finished = {name: stamp for name, stamp in stamps(out).items() if "done" in record.read(out / name).facts}
    assert 14 <= len(finished) < 28
    assert len(summary(out)) == 30 and {row["name"] for row in summary(out) if row["status"] == "ok"} <= set(finished)

    done = nnlab_command(*command, cwd=tmp_path, status=1)
    assert "Failed: s07, s23" in done.stderr and "n must be" in done.stderr and "ZeroDivisionError" in done.stderr
    assert len(stamps(out)) == 28 and finished.items() <= stamps(out).items()
    assert page(out / "s08", "own").select_one(".printed").text.strip() == "12.5"
    assert [row["name"] for row in summary(out) if row["status"] == "failed"] == ["s07", "s23"]
    assert len(page(out, "index").select("a")) == 28


def test_a_class_gets_its_own_answers_and_only_changes_are_redone(tmp_path):
    bundled("body").to_csv(tmp_path / "body.csv", index=False)
    jobs, out = tmp_path / "jobs.csv", tmp_path / "out"
    jobs.write_text("Class of 2027\n\nName;Seed;learning_rate;data\n007;1;0,5;\n=Zoë & co;2;;body.csv\n", "cp1252")
    command = ["batch", "sex", jobs, *QUICK["sex"], "-p", "learning_rate", "0.2"]
    nnlab_command(*command, cwd=tmp_path)
    first, second = summary(out)
    assert (first["name"], first["seed"], first["learning_rate"]) == ("007", "1", "0.5")
    assert (second["name"], second["learning_rate"]) == ("'=Zoë & co", "0.2")
    assert float(first["test_accuracy"]) == pytest.approx(results(out / "007", "sex")["test_accuracy"], abs=1e-6)
    assert first["target"] == "sex" and list(first)[-1] == "finding"
    assert first["train_accuracy"] != second["train_accuracy"]
    assert [link.text for link in page(out, "index").select("a")] == ["007", "=Zoë & co"]
    assert not any("Zoë".encode() in path.read_bytes() for path in (out / "007").iterdir())

    before = stamps(out)
    bundled("body")[:400].to_csv(tmp_path / "body.csv", index=False)
    assert "1 were up to date" in nnlab_command(*command, cwd=tmp_path).stdout
    assert [name for name in before if stamps(out)[name] != before[name]] == ["=Zoë & co"]


def test_a_changed_row_or_a_missing_file_is_redone(tmp_path):
    write_notebook(tmp_path / "own.ipynb", "n = 1", "print(n)")
    for rows in "a,1\nb,2\nc,3", "a,1\nb,5\nc,3":
        (tmp_path / "jobs.csv").write_text(f"name,n\n{rows}")
        before = stamps(tmp_path / "out")
        nnlab_command("batch", "own.ipynb", "jobs.csv", cwd=tmp_path)
        (tmp_path / "out/c/own.json").unlink()
    assert sorted(name for name in before if stamps(tmp_path / "out")[name] != before[name]) == ["b", "c"]


def test_a_name_cannot_lead_outside_the_folder_or_be_one_that_windows_refuses(tmp_path):
    names = ["../up", str(tmp_path / "absolute"), "..", "a\\b", "summary.csv", "who?", "*", "CON", "nul.txt", "A."]
    (tmp_path / "jobs.csv").write_text("name,seed\n" + "".join(f"{name},1\n" for name in names))
    assert nnlab_command("batch", "sex", "jobs.csv", cwd=tmp_path, status=2).stderr.count("cannot be a folder") == 10
    assert sorted(path.name for path in tmp_path.rglob("*")) == [
        ".nnlab.json",
        "index.html",
        "jobs.csv",
        "out",
        "summary.csv",
    ]


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("jobs.csv", "who,seed\na,1", "column headed 'name'"),
        ("jobs.csv", "name,sede\na,1", "Did you mean 'seed'"),
        ("jobs.csv", "name,seed\nAnn,1\nann,2", "line 3: the name 'ann' is taken by line 2"),
        ("jobs.csv", "name,seed\n,1", "has no name"),
        ("jobs.csv", "name,hidden\na,1,2", "quotation marks"),
        ("summary.csv", "name,seed\na,1", "is an input"),
    ],
)
def test_a_faulty_table_is_refused_before_anything_runs(tmp_path, file, content, message):
    (tmp_path / file).write_text(content)
    assert message in nnlab_command("batch", "mortality", file, "--out", ".", cwd=tmp_path, status=2).stderr
    assert [path.name for path in tmp_path.iterdir()] == [file]


def test_marks_added_to_the_summary_are_not_lost(tmp_path):
    (tmp_path / "jobs.csv").write_text("name,n\na,2\n")
    command = [
        "batch",
        write_notebook(tmp_path / "own.ipynb", "n = 1"),
        tmp_path / "jobs.csv",
        "--out",
        tmp_path / "out",
    ]
    nnlab_command(*command)
    summary = tmp_path / "out/summary.csv"
    summary.write_text(marked := summary.read_text() + "mark,A\n")
    assert "was edited" in nnlab_command(*command, status=2).stderr and summary.read_text() == marked


def listing(folder):
    rows = page(folder, "index").select("table tbody tr")
    return [[" ".join(cell.text.split()) for cell in row.select("th, td")] for row in rows]


def run_batch(folder, roster, status=0):
    (folder / "jobs.csv").write_text(roster)
    return nnlab_command("batch", "own.ipynb", "jobs.csv", cwd=folder, status=status)


def test_the_sheet_is_true_while_a_rerun_is_under_way_and_after_it_is_killed(tmp_path):
    wait = "import pathlib, time\nif n == 9: pathlib.Path('waiting').touch(); time.sleep(60)"
    write_notebook(tmp_path / "own.ipynb", "n = 1", wait)
    run_batch(tmp_path, "name,n\na,1\nb,2\nc,3")
    (tmp_path / "jobs.csv").write_text("name,n\na,5\nb,9\nc,3\nd,4")
    run = subprocess.Popen(
        [sys.executable, "-m", "nnlab", "batch", "own.ipynb", "jobs.csv", "--jobs", "1"], cwd=tmp_path
    )
    while run.poll() is None and not (tmp_path / "waiting").exists():
        time.sleep(0.02)
    run.kill()
    run.wait()
    out = tmp_path / "out"
    assert [row["status"] for row in summary(out)][1:] == ["out of date", "ok", "not finished"]
    assert [row["status"] for row in summary(out)] == [line[2] for line in listing(out)]
    for row in summary(out):
        assert row["status"] != "ok" or int(row["n"]) == results(out / row["name"], "own")["parameters"]["n"]


def test_a_class_folder_keeps_everybody_and_says_what_is_out_of_date(tmp_path):
    write_notebook(tmp_path / "own.ipynb", "n = 1\nauthor = None", "print(6 // n)")
    out = tmp_path / "out"
    done = run_batch(tmp_path, "name,email,author,status,n\nzoe,z@x.org,Zoe Z,guest,2\nann,a@x.org,,,3\ntypo,,,,x", 2)
    assert "'email'" in done.stderr
    run_batch(tmp_path, "name,n\nlate,6")
    nnlab_command("run", "own.ipynb", cwd=tmp_path)
    assert [(row["name"], row["email"], row["roster_status"], row["status"]) for row in summary(out)] == [
        ("zoe", "z@x.org", "guest", "ok"),
        ("ann", "a@x.org", "", "ok"),
        ("typo", "", "", "failed"),
        ("late", "", "", "ok"),
        ("own", "", "", "ok"),
    ]
    assert listing(out)[0][:3] == ["zoe", "Zoe Z", "ok"] and "5 in all: 1 failed, 4 ok." in words(page(out, "index"))

    shutil.rmtree(out / "typo")
    run_batch(tmp_path, "name,n\nann,0", 1)
    assert [line[0] for line in listing(out)] == ["zoe", "ann", "late", "own"]
    assert summary(out)[1]["status"] == listing(out)[1][2] == "out of date" and "ZeroDivision" in listing(out)[1][3]
    nnlab_command("run", "own.ipynb", "-p", "n", "1", "--out", "out/late", cwd=tmp_path)
    assert summary(out)[2]["n"] == "1"


def test_one_roster_serves_all_three_labs(tmp_path):
    (tmp_path / "jobs.csv").write_text("name,author,email,seed\nann,Ann,a@x.org,101")
    for lab in catalogue.LABS:
        (row,) = plan_batch(find_notebook(lab), tmp_path / "jobs.csv", Options(), tmp_path / "out", False)
        assert row.job.parameters == {"author": "Ann", "seed": 101} and row.entry.carried == {"email": "a@x.org"}


def test_two_labs_share_a_class_folder_and_neither_is_redone(tmp_path):
    (tmp_path / "jobs.csv").write_text("name,n\nann,2")
    for name in "one", "two", "one":
        if not (tmp_path / f"{name}.ipynb").exists():
            write_notebook(tmp_path / f"{name}.ipynb", "n = 1")
        done = nnlab_command("batch", f"{name}.ipynb", "jobs.csv", cwd=tmp_path)
    assert "1 were up to date" in done.stdout and [row["report"] for row in summary(tmp_path / "out")] == ["one", "two"]


def test_the_sheet_rounds_its_answers():
    sheet = {"dust": -2.3e-19, "third": 1 / 3, "small": 1.25e-9, "steps": 1234567, "large": 1234567.8}
    assert list(map(str, sheets.answers({"sheet": sheet}).values())) == [
        "0",
        "0.333333",
        "1.25e-09",
        "1234567",
        "1234570",
    ]


def test_a_class_folder_of_version_0_1_stays_whole(tmp_path):
    """That version made the fixture, from the sex lab. Its pages were then cut short, and its notebooks left out."""
    out = shutil.copytree(ROOT / "tests/cases/released_class", tmp_path / "out")
    before = summary(out)
    write_notebook(tmp_path / "own.ipynb", "n = 1")
    for roster in "name,n\nlate,2", "name,n\nlate,3":
        run_batch(tmp_path, roster)
    *after, late = summary(out)
    assert late["name"] == "late" and [row["status"] for row in after] == ["ok", "ok", "failed"]
    for old, new in zip(before, after, strict=True):
        for column in "name", "author", "seed", "verdict", "recommended", "finding", "message":
            assert new[column] == old[column]
        assert float(new["test_error"] or 0) == pytest.approx(float(old["test_error"] or 0), abs=1e-6)
    assert listing(out)[0][3] == "A network adds nothing that these data can show."


def test_an_index_shows_title_headline_and_figure_with_the_labs_in_order(default_reports):
    sections = page(default_reports, "index").select("section")
    for section, lab in zip(sections, ["sex", "spam", "mortality"], strict=True):
        assert section.h2.text == page(default_reports, lab).title.text and section.select("img")
        assert section.p.text == results(default_reports, lab)["headline"]


@pytest.mark.browser
def test_the_index_of_sixty_students_is_one_table_that_fits_a_phone(tmp_path):
    from playwright.sync_api import sync_playwright

    out = shutil.copytree(ROOT / "tests/cases/released_class", tmp_path / "out")
    for number in range(57):
        copy = shutil.copytree(out / "ann", out / f"s{number:02}-wolfeschlegelsteinhausen") / "sex_classification.json"
        copy.write_text(json.dumps(results(copy.parent, "sex") | {"parameters": {"author": "María José Fernández"}}))
    refresh(out)
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        tab.set_viewport_size({"width": 360, "height": 740})
        tab.goto((out / "index.html").as_uri())
        assert tab.locator("table").count() == 1 and tab.locator("tbody tr").count() == 60
        width, height = tab.evaluate("[document.documentElement.scrollWidth, document.documentElement.scrollHeight]")
        assert width <= 360 and height < 60 * 110
        tab.screenshot(path=tmp_path / "index.png")
