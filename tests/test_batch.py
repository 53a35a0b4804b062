import csv
import subprocess
import sys
import time

import pytest
from support import QUICK, bundled, nnlab_command, page, results, words, write_notebook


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
    while first.poll() is None and len(list(out.glob("*/.nnlab-job"))) < 14:
        time.sleep(0.02)
    first.kill()
    first.wait()
    finished = {name: stamp for name, stamp in stamps(out).items() if (out / name / ".nnlab-job").exists()}
    assert 14 <= len(finished) < 28

    done = nnlab_command(*command, cwd=tmp_path, status=1)
    assert "Failed: s07, s23" in done.stderr and "n must be" in done.stderr and "ZeroDivisionError" in done.stderr
    assert len(stamps(out)) == 28 and finished.items() <= stamps(out).items()
    assert words(page(out / "s08", "own")) == "12.5"
    assert [row["name"] for row in summary(out) if row["status"] == "failed"] == ["s07", "s23"]
    assert len(page(out, "index").select("a")) == 28


def test_a_class_gets_its_own_answers_and_only_changes_are_redone(tmp_path):
    bundled("body").to_csv(tmp_path / "body.csv", index=False)
    jobs, out = tmp_path / "jobs.csv", tmp_path / "out"
    jobs.write_text("Class of 2027\n\nName;Seed;learning_rate;data\n007;1;0,5;\n=Zoë <b>;2;;body.csv\n", "cp1252")
    command = ["batch", "sex", jobs, *QUICK["sex"], "-p", "learning_rate", "0.2"]
    nnlab_command(*command, cwd=tmp_path)
    first, second = summary(out)
    assert (first["name"], first["seed"], first["learning_rate"]) == ("007", "1", "0.5")
    assert (second["name"], second["learning_rate"]) == ("'=Zoë <b>", "0.2")
    assert float(first["test_accuracy"]) == results(out / "007", "sex")["test_accuracy"]
    assert first["train_accuracy"] != second["train_accuracy"]
    assert [link.text for link in page(out, "index").select("a")] == ["007", "=Zoë <b>"]
    assert not any("Zoë".encode() in path.read_bytes() for path in (out / "007").iterdir())

    before = stamps(out)
    bundled("body")[:400].to_csv(tmp_path / "body.csv", index=False)
    assert "1 were up to date" in nnlab_command(*command, cwd=tmp_path).stdout
    assert [name for name in before if stamps(out)[name] != before[name]] == ["=Zoë <b>"]


def test_a_changed_row_or_a_missing_file_is_redone(tmp_path):
    write_notebook(tmp_path / "own.ipynb", "n = 1", "print(n)")
    for rows in "a,1\nb,2\nc,3", "a,1\nb,5\nc,3":
        (tmp_path / "jobs.csv").write_text(f"name,n\n{rows}")
        before = stamps(tmp_path / "out")
        nnlab_command("batch", "own.ipynb", "jobs.csv", cwd=tmp_path)
        (tmp_path / "out/c/own.json").unlink()
    assert sorted(name for name in before if stamps(tmp_path / "out")[name] != before[name]) == ["b", "c"]


def test_a_name_cannot_lead_outside_the_folder(tmp_path):
    names = ["../up", str(tmp_path / "absolute"), "..", "a\\b", "summary.csv"]
    (tmp_path / "jobs.csv").write_text("name,seed\n" + "".join(f"{name},1\n" for name in names))
    assert nnlab_command("batch", "sex", "jobs.csv", cwd=tmp_path, status=2).stderr.count("cannot be a folder") == 5
    assert sorted(path.name for path in tmp_path.rglob("*")) == [
        ".nnlab-summary",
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
