"""A term: from a roster, through a course site's download, to a gradebook."""

import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell
from right_ways import RIGHT_WAYS
from small_lab import class_lab, rows_of, save, sheet, small_lab, solve, tree, zipped
from support import QUICK, ROOT, STEMS, nnlab_command, page, words

from nnlab import InputError, catalogue, cli
from nnlab.classroom import gradebook, handouts
from nnlab.classroom.course import Student
from nnlab.classroom.ledger import Attempt
from nnlab.classroom.matching import Directory, Match
from nnlab.classroom.rubric import Rubric
from nnlab.runner import cells

NAMES = {
    "right": "Ann Ames",
    "wrong": "Bo Berg",
    "half": "Cy Cole",
    "looping": "Di Dunn",
    "copied": "Ed East",
    "zipped": "Zoë van Fox",
    "late": "Gil Gray",
    "twice": "Hal Hart",
    "missing": "Ida Ives",
    "paper": "Jo Jones",
}
NUMBERS = {name: number for number, name in enumerate(NAMES, 101)}
ESSAY = "\n\n" + "My numbers grow with the square of the seed, as I had thought. " * 3
STUB = "raise NotImplementedError"


def batch(folder, lab="sums.ipynb", *options, **settings):
    return nnlab_command("batch", lab, "roster.csv", "--exercises", "--out", "class", *options, cwd=folder, **settings)


def mark(folder, download, *options):
    return nnlab_command("mark", download, "--class", "class", "--timeout", 2, *options, cwd=folder)


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    """The teacher's own files are gone by the time of marking."""
    folder = tmp_path_factory.mktemp("course")
    save(class_lab(), folder / "sums.ipynb")
    (folder / "factor.txt").write_text("3")
    lines = [f"{name},{NAMES[name]},{name}@example.org,{seed},{seed + 5000},A" for name, seed in NUMBERS.items()]
    (folder / "roster.csv").write_text("\n".join(["name,author,email,seed,id,section", *lines]), "utf-8")
    batch(folder)
    for name in "sums.ipynb", "factor.txt", "roster.csv":
        (folder / name).unlink()
    return folder / "class"


@pytest.fixture
def term(course, tmp_path):
    shutil.copytree(course, tmp_path / "class")
    return tmp_path


def solved(folder, name, *changes, **options):
    return solve(folder / f"class/handout/{name}/sums.ipynb", class_lab(), *changes, **options)


def moodle(name, file):
    return f"{NAMES[name]}_{NUMBERS[name] + 70_000}_assignsubmission_file/{file}"


def canvas(name, file):
    first, *last = NAMES[name].lower().replace("ë", "e").split()
    return f"{''.join(last)}{first}{'_LATE' * (name == 'late')}_{NUMBERS[name] + 5000}_{880 + len(file)}_{file}"


def download(folder, site):
    original = solved(folder, "right", said=ESSAY)
    inner = {"lab/sums.ipynb": solved(folder, "zipped"), "lab/notes.txt": b"mine", "__MACOSX/lab/._sums.ipynb": b""}
    files = {
        site("right", "sums.ipynb"): original,
        site("wrong", "sums.ipynb.json"): solved(folder, "wrong", ("x + x", "x + 1"), ("x * x", "x")),
        site("half", "sums.ipynb.txt"): solved(folder, "half", ("return x * x", STUB)),
        site("looping", "sums.ipynb"): solved(folder, "looping", ("return x + x", "while True: pass")),
        site("copied", "mine.ipynb"): original,
        site("zipped", "lab.zip"): zipped(inner),
        site("twice", "sums.ipynb"): solved(folder, "twice", ("x * x", "x")),
        site("twice", "sums-1.ipynb"): solved(folder, "twice"),
        site("paper", "report.pdf"): b"%PDF",
        "readme.txt": b"From the site.",
    }
    (folder / "download.zip").write_bytes(zipped(files))
    (folder / "late.zip").write_bytes(zipped({site("late", "sums.ipynb"): solved(folder, "late")}))


@pytest.mark.parametrize(
    ("site", "jobs"),
    [(canvas, 4), *(pytest.param(*case, marks=pytest.mark.slow) for case in [(canvas, 1), (moodle, 1), (moodle, 4)])],
)
def test_a_term(term, site, jobs):
    download(term, site)
    before = tree(term / "class")
    mark(term, "download.zip", "--jobs", jobs)
    assert sheet(term / "marks/marks.csv")["late"]["status"] == "missing"
    mark(term, "late.zip", "--jobs", jobs)
    assert tree(term / "class") == before

    rows = sheet(term / "marks/marks.csv")
    columns = ["status", "passed", "total", "double", "square", "agrees"]
    assert {name: [row[column] for column in columns] for name, row in rows.items()} == {
        "right": ["ok", "2", "2", "right", "right", "yes"],
        "wrong": ["wrong", "0", "2", "wrong", "wrong", "no"],
        "half": ["unfinished", "1", "2", "right", "unwritten", ""],
        "looping": ["timed out", "1", "2", "timed out", "right", ""],
        "copied": ["ok", "2", "2", "right", "right", "yes"],
        "zipped": ["ok", "2", "2", "right", "right", "yes"],
        "late": ["ok", "2", "2", "right", "right", "yes"],
        "twice": ["ok", "2", "2", "right", "right", "yes"],
        "missing": ["missing", "", "", "", "", ""],
        "paper": ["unreadable", "0", "", "", "", ""],
        "": ["not a notebook", "", "", "", "", ""],
    }
    assert [rows[name]["result"] for name in ("right", "copied")] == [str(202**2 * 3), str(210**2 * 3)]
    assert rows["zipped"]["email"] == "zipped@example.org" and rows["zipped"]["other_files"].endswith("notes.txt")
    assert rows[""]["file"] == "readme.txt" and "report.pdf" in rows["paper"]["message"]
    assert (rows["wrong"]["message"], rows["looping"]["message"]) == ("Wrong: double, square.", "Never ends: double.")
    flagged = {name for name, row in rows.items() if row["flags"]}
    assert flagged == {"", "right", "copied", "twice", *["late"] * (site is canvas)}
    assert "name, seed and handout of right" in rows["copied"]["flags"] and "Discussion" in rows["copied"]["flags"]
    assert "mine.ipynb" in rows["right"]["flags"] and "sums.ipynb: 1 of 2" in rows["twice"]["flags"]

    points = ["2", "0", "1", "1", "2", "2", "2", "2", "", ""]
    assert rows_of(term / "marks/grades-canvas.csv") == [
        {"Student": NAMES[name], "ID": str(NUMBERS[name] + 5000), "Section": "A", "sums": grade}
        for name, grade in zip(NAMES, points, strict=True)
    ]
    grades = [(row["Email address"], row["sums"]) for row in rows_of(term / "marks/grades-moodle.csv")]
    assert grades == [(f"{name}@example.org", grade) for name, grade in zip(NAMES, points, strict=True)]

    doubtful, fine = page(term / "marks", "index").select("table")
    assert {link.text for link in fine.select("a")} == {"Zoë van Fox", *["Gil Gray"] * (site is moodle)}
    assert "Wrong: double, square." in doubtful.text
    returned = {name: page(term / "marks", row["page"][:-5]) for name, row in rows.items() if row["page"]}
    assert words(returned["half"]).startswith("Sums Cy Cole: 1 of 2 right Not written: square.")
    assert "This cell failed" not in words(returned["half"]) and "a slow comparison" not in str(returned["right"])
    assert "Ames" not in str(returned["copied"]) and "as I had thought" in words(returned["right"])


def inserted(notebook, after, source, **metadata):
    place = max(place for place, cell in enumerate(notebook.cells) if cell.source.startswith(after))
    notebook.cells.insert(place + 1, new_code_cell(source, metadata=metadata))
    return notebook


def test_what_students_really_do_costs_nothing_and_a_fitted_answer_gains_nothing(term):
    loose = solved(term, "twice")
    loose.cells[3].metadata |= {"scrolled": None}
    loose.cells[4].metadata.tags *= 2
    bare = solved(term, "paper", ("seed = 110", "seed = 110\nmine = 2"), ("x + x", "mine * x"))
    del bare["metadata"]
    for cell in bare.cells:
        del cell["metadata"]
    again = inserted(solved(term, "half"), "## Experiments", "def square(x):\n    return 0")
    chatty = "for step in range(3000):\n    print(step, flush=True)\nexit()"
    notebooks = {
        "right": solved(term, "right", ("square, 3, 9)", "square, 3, 9)\nprint('done')")),
        "half": inserted(again, "def square(x)", "report.check(square, 3, 9)", tags=["check"]),
        "looping": inserted(solved(term, "looping"), "report.check(double", chatty),
        "copied": solved(term, "copied", ("seed = 105", "seed = 5")),
        "twice": loose,
        "paper": bare,
        "wrong": solved(term, "wrong", ("return x * x", "print('x is', x); return 9")),
        "late": solved(term, "late", ("x * x", "x"), ("square, 3, 9", "square, 1, 1")),
    }
    (term / "in.zip").write_bytes(zipped({f"{name}/sums.ipynb": own for name, own in notebooks.items()}))
    mark(term, "in.zip", "--timeout", 30)
    rows = sheet(term / "marks/marks.csv")
    assert {name: (rows[name]["passed"], rows[name]["agrees"]) for name in notebooks} == dict.fromkeys(
        notebooks, ("2", "yes")
    ) | {"wrong": ("1", "no"), "late": ("1", "no")}
    assert {name for name in notebooks if rows[name]["flags"]} == {"copied", "late"}
    assert "seed from 105 to 5" in rows["copied"]["flags"] and "check of square" in rows["late"]["flags"]
    assert "`for step in range(3000):` ended its kernel" in rows["looping"]["message"]
    returned = page(term / "marks/pages/wrong", "sums")
    assert "fails a hidden check" in words(returned) and "x is 3" in words(returned)
    assert "7919" not in returned.main.text + (term / "class/handout/wrong/sums.ipynb").read_text("utf-8")


def test_blind_marking_and_one_handout_for_all(term):
    def own(seed, author="None"):
        changes = [("seed = 1", f"seed = {seed}"), ("author = None", f"author = {author}")]
        return solve(term / "class/handout-for-all/sums.ipynb", class_lab(), *changes)

    notebooks = [own(101, "'Ames, Ann'"), own(102), own(103, "'Di Dunn'"), own(105), own(105)]
    files = {f"Participant_{at}_assignsubmission_file_sums.ipynb": own for at, own in enumerate(notebooks, 1)}
    (term / "in.zip").write_bytes(zipped(files))
    mark(term, "in.zip")
    rows = rows_of(term / "marks/marks.csv")
    assert [row["name"] for row in rows if row["name"] and row["file"]] == ["right", "wrong"]
    assert not rows[0]["flags"] and rows[0]["agrees"] == "yes" and "Only its seed" in rows[1]["flags"]
    conflict, *rivals = (row for row in rows if not row["name"])
    assert (
        "fit half and looping" in conflict["flags"]
        and ["so does another" in row["flags"] for row in rivals] == [True] * 2
    )
    assert (
        "Participant_4" in rows[4]["flags"]
        and [row["sums"] for row in rows_of(term / "marks/grades-moodle.csv")][2:5] == [""] * 3
    )


@pytest.mark.skipif(os.name == "nt", reason="sends POSIX signals")
def test_no_later_marking_takes_a_mark_away(term):
    def rows():
        return {name: (row["status"], row["passed"]) for name, row in sheet(term / "marks/marks.csv").items()}

    save(solved(term, "right"), term / "in/right/sums.ipynb")
    save(solved(term, "wrong", ("x * x", "x")), term / "in/wrong/sums.ipynb")
    mark(term, "in")
    before = rows()
    wait = f"open({str(term / 'waiting')!r}, 'w'); import time; time.sleep(99)"
    save(inserted(solved(term, "half"), "## Squares", wait), term / "in/half/sums.ipynb")
    command = [sys.executable, "-m", "nnlab", "mark", "in", "--class", "class", "--jobs", "1"]
    second = subprocess.Popen(command, cwd=term)
    while second.poll() is None and not (term / "waiting").exists():
        time.sleep(0.02)
    second.send_signal(signal.SIGTERM)
    assert second.wait(30) == 130 and rows() == before | {"half": ("not marked", "")}

    shutil.rmtree(term / "in/half")
    (term / "in/right/sums.ipynb").write_text("{")
    save(solved(term, "wrong"), term / "in/wrong/sums.ipynb")
    mark(term, "in")
    assert rows()["right"] == rows()["wrong"] == ("ok", "2")
    flags = {name: row["flags"] for name, row in sheet(term / "marks/marks.csv").items()}
    assert "is damaged" in flags["right"] and "which had 1 of 2" in flags["wrong"]
    assert "2 of 2" in words(page(term / "marks/pages/wrong", "sums"))
    assert "--class" in nnlab_command("mark", "in", cwd=term, status=2).stderr


def test_a_weaker_version_takes_no_mark_away_in_whichever_order_they_are_marked(term):
    save(solved(term, "right"), term / "first/right/sums.ipynb")
    save(solved(term, "wrong", ("x * x", "x")), term / "first/wrong/sums.ipynb")
    save(solved(term, "right", ("x * x", "x"), ("x + x", "x")), term / "second/right/sums.ipynb")
    save(solved(term, "wrong"), term / "second/wrong/sums.ipynb")
    for folder in "first", "second", "first":
        mark(term, folder)
    rows = sheet(term / "marks/marks.csv")
    for name, other in ("right", "0 of 2"), ("wrong", "1 of 2"):
        assert rows[name]["passed"] == "2" and other in rows[name]["flags"]
        assert "2 of 2" in words(page(term / "marks", rows[name]["page"].removesuffix(".html")))


def test_a_whole_name_is_not_taken_for_a_longer_one_without_its_middle():
    names = {"short": "Müller, Anna", "long": "Müller-Li, Anna", "other": "Berg, Jo Maria"}
    directory = Directory(Student(name, {"author": author}) for name, author in names.items())
    senders = {"Anna Müller": "short", "Anna Müller-Li": "long", "Maria Berg": "other"}
    for sender, owner in senders.items():
        assert directory.match(f"{sender}_7_assignsubmission_file/lab.ipynb") == Match(owner, is_certain=True)


@pytest.mark.slow
def test_a_file_that_is_no_notebook_counts_only_in_the_lab_of_its_download(tmp_path):
    (tmp_path / "roster.csv").write_text("name,seed\nann,101\nbo,102")
    for lab in "spam", "sex":
        batch(tmp_path, lab, *QUICK[lab])
    for lab, others in ("spam", {"bo/essay.pdf": b"%PDF"}), ("sex", {}):
        handout = tmp_path / f"class/handout/ann/{STEMS[lab]}.ipynb"
        (tmp_path / "in.zip").write_bytes(zipped({f"ann/{handout.name}": handout.read_bytes()} | others))
        mark(tmp_path, "in.zip", "--timeout", 60)
    rows = rows_of(tmp_path / "marks/marks.csv")
    assert {row["lab"]: row["status"] for row in rows if row["name"] == "bo"} == {
        "spam": "unreadable",
        "sex": "missing",
    }


def test_without_a_class_a_late_file_adds_a_row_and_a_copy_is_named(tmp_path):
    lab = save(small_lab(), tmp_path / "lab.ipynb")
    ann = small_lab(("author = None", "author = 'Ann'"))
    for name, notebook in {"in/lab": ann, "in/copy": ann, "late/lab": small_lab(("x * x", "x"))}.items():
        save(notebook, tmp_path / f"{name}.ipynb")
    (tmp_path / "in/essay.pdf").write_text("%PDF")
    for folder in "in", "late":
        nnlab_command("mark", folder, "--lab", lab, cwd=tmp_path)
    rows = rows_of(tmp_path / "marks/marks.csv")
    assert [(row["file"], row["status"], row["message"]) for row in rows] == [
        ("copy.ipynb", "ok", "The same author as lab.ipynb."),
        ("essay.pdf", "not a notebook", ""),
        ("lab.ipynb", "ok", "The same author as copy.ipynb."),
        ("lab.ipynb", "wrong", "Wrong: square."),
    ]
    assert list(rows[0]) == list(rows_of(ROOT / "tests/cases/released_0_2/marked/marks.csv")[0])
    assert len({link["href"] for link in page(tmp_path / "marks", "index").select("a")}) == 3
    assert "keeps its earlier" in nnlab_command("mark", "late", cwd=tmp_path).stderr
    assert rows_of(tmp_path / "marks/marks.csv") == rows


def test_folders_of_0_2_are_marked_against_and_added_to(tmp_path):
    old = shutil.copytree(ROOT / "tests/cases/released_0_2", tmp_path / "old")
    before = rows_of(old / "marked/marks.csv")
    save(solve(old / "class/handout/bo/sums.ipynb", small_lab()), old / "in/bo.ipynb")
    shutil.copytree(old / "marked", old / "marks")
    nnlab_command("mark", "in", "--lab", "sums.ipynb", "--out", "marked", cwd=old)
    assert rows_of(old / "marked/marks.csv")[:2] == before and len(page(old / "marked", "index").select("a")) == 3
    mark(old, "in")
    rows = rows_of(old / "marks/marks.csv")
    assert [(row["name"], row["file"], row["passed"]) for row in rows] == [
        ("ann", "ann/sums.ipynb", "2"),
        ("bo", "bo.ipynb", "2"),
        ("typo", "", ""),
    ]
    save(small_lab(("Return 2x.", "Return 3x.")), old / "sums.ipynb")
    assert "as it was handed out" in batch(old, status=2).stderr


@pytest.mark.parametrize("stem", STEMS.values())
def test_a_handout_of_0_2_fits_its_own_lab_and_none_of_todays(tmp_path, stem):
    released = shutil.copy(ROOT / f"tests/cases/released_notebooks/{stem}.ipynb.json", tmp_path / f"{stem}.ipynb")
    handout = handouts.exercises(released)
    del handout.metadata["nnlab"]  # 0.2 did not stamp its exercises.
    todays = [Rubric(catalogue.lab_notebook(lab), is_named=named) for lab in catalogue.LABS for named in (True, False)]
    for notebook in handout, cells.read(released):
        assert Rubric(released).fit(notebook) and not any(rubric.fit(notebook) for rubric in todays)


def test_a_labs_handout_fits_only_its_own():
    """All three have a sigmoid."""
    labs = list(map(catalogue.lab_notebook, catalogue.LABS))
    given = list(map(handouts.exercises, labs))
    fits = [[bool(rubric.fit(handout)) for handout in given] for rubric in map(Rubric, labs)]
    assert fits == [[True, False, False], [False, True, False], [False, False, True]]


def test_notebooks_of_an_unknown_lab_are_not_taken_for_copies():
    rows = gradebook.by_file(Attempt(name, "unknown lab", author="Ann", discussion=ESSAY) for name in "ab")
    assert [row.flags for row in rows] == [[], []]


@pytest.mark.slow
def test_a_batch_keeps_the_exercises_that_were_handed_out_and_names_a_shared_seed(tmp_path):
    save(small_lab(), tmp_path / "sums.ipynb")
    (tmp_path / "roster.csv").write_text("name,seed\nann,7\nbo,7")
    assert "ann and bo will get the same numbers" in batch(tmp_path).stderr
    before = tree(tmp_path / "class")
    save(small_lab(("square, 3, 9", "square, 4, 16")), tmp_path / "sums.ipynb")
    assert "as it was handed out" in batch(tmp_path, status=2).stderr and tree(tmp_path / "class") == before

    hidden = new_code_cell("report.check(double, 5, 10)", metadata={"tags": ["check", "hidden"]})
    save(solve(tmp_path / "class/handout/ann/sums.ipynb", small_lab(), ("x + x", "6")), tmp_path / "in/ann.ipynb")
    save(small_lab(extra=[hidden]), tmp_path / "sums.ipynb")
    batch(tmp_path)
    mark(tmp_path, "in")
    ann, bo = rows_of(tmp_path / "marks/marks.csv")
    assert ann["double"] == "wrong" and "same seed in the roster as bo" in ann["flags"] and "as ann" in bo["flags"]


@pytest.mark.parametrize("options", [[], ["--exercises"]])
def test_a_batch_into_a_read_only_folder_gets_a_message(tmp_path, monkeypatch, options):
    """Permissions do not hold for root, who may be running the tests."""

    def refuse(path, *arguments, exist_ok=False, **settings):
        if not (exist_ok and path.is_dir()):
            raise PermissionError(13, "Permission denied")

    lab = save(small_lab(), tmp_path / "sums.ipynb")
    (tmp_path / "roster.csv").write_text("name,seed\nann,7")
    (tmp_path / "out").mkdir()
    for method in "mkdir", "write_bytes":
        monkeypatch.setattr(Path, method, refuse)
    arguments = ["batch", lab, tmp_path / "roster.csv", "--out", tmp_path / "out", *options]
    with pytest.raises(InputError, match=r"Cannot write.*Permission denied"):
        cli.cli(list(map(str, arguments)), standalone_mode=False)


@pytest.mark.slow
def test_no_printed_line_is_lost(tmp_path):
    lines = new_code_cell("for line in range(20_000):\n    print(line, flush=True)")
    save(small_lab(extra=[lines]), tmp_path / "sums.ipynb")
    nnlab_command("run", "sums.ipynb", cwd=tmp_path)
    assert page(tmp_path / "out", "sums").select(".printed")[1].text.split() == list(map(str, range(20_000)))


@pytest.mark.slow
def test_marks_do_not_depend_on_load(tmp_path):
    """The checks themselves print, so their verdicts come last in a flood."""
    loop = "for step in range(10_000): print(step, flush=True)\n    return x * x"
    for name in "abc":
        save(small_lab(("return x * x", loop)), tmp_path / f"in/{name}.ipynb")
    nnlab_command("mark", "in", "--lab", save(small_lab(), tmp_path / "lab.ipynb"), "--jobs", 3, cwd=tmp_path)
    assert [(row["status"], row["passed"]) for row in rows_of(tmp_path / "marks/marks.csv")] == [("ok", "2")] * 3


def with_body(notebook, function, body):
    (cell,) = (cell for cell in cells.tagged(notebook, "exercise") if cell.source.startswith(f"def {function}("))
    cell.source = f"def {function}(*arguments):\n    {body}"
    return notebook


@pytest.mark.slow
@pytest.mark.parametrize(("lab", "endless"), [("sex", "sigmoid"), ("spam", "should_stop"), ("mortality", "predict")])
def test_a_term_with_a_bundled_lab(tmp_path, lab, endless):
    (tmp_path / "roster.csv").write_text("name,seed\nann,101\nbo,102\ncy,103\ndi,104")
    batch(tmp_path, lab, *QUICK[lab])
    full = cells.read(catalogue.lab_notebook(lab))
    functions = [cell.source.partition("(")[0].removeprefix("def ") for cell in cells.tagged(full, "exercise")]
    paths = {name: tmp_path / f"class/handout/{name}/{STEMS[lab]}.ipynb" for name in ("ann", "bo", "cy", "di")}
    tried = solve(paths["ann"], full)
    for cell, function in zip(cells.tagged(tried, "exercise"), functions, strict=True):
        cell.source = RIGHT_WAYS[function][-1]
    for cell in cells.tagged(tried, "experiment"):
        cell.source = f"def {functions[0]}(*arguments): 1 / 0" if cell.cell_type == "code" else cell.source
    files = {
        "ann.ipynb": tried,
        "bo.ipynb": nbformat.read(paths["bo"], 4),
        "cy.ipynb": with_body(solve(paths["cy"], full), endless, "while True: pass"),
        "di.ipynb": with_body(solve(paths["di"], full), functions[-1], "return 0"),
    }
    (tmp_path / "in.zip").write_bytes(zipped(files))
    mark(tmp_path, "in.zip", "--timeout", 5)
    rows = rows_of(tmp_path / "marks/marks.csv")
    total = len(functions)
    assert [(row["status"], int(row["passed"]), row["flags"]) for row in rows] == [
        ("ok", total, ""),
        ("unfinished", 0, ""),
        ("timed out", total - 1, ""),
        ("wrong", total - 1, ""),
    ]
    assert rows[0]["agrees"] == "yes" and rows[2]["message"] == f"Never ends: {endless}."
    assert "This cell failed" not in words(page(tmp_path / "marks/pages", "bo"))
