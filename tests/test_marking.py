"""Exercises, handouts and marks."""

import json
import os
import shutil
import sys
import time

import nbformat
import psutil
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell
from small_lab import save, sheet, small_lab, tree
from support import STEMS, nnlab_command, page, words

from nnlab import InputError, catalogue
from nnlab.classroom import feedback, handouts, marking
from nnlab.runner import cells, supervisor


def test_an_exercise_keeps_signature_and_docstring_and_no_answer(tmp_path):
    notebook = handouts.exercises(save(small_lab(), tmp_path / "lab.ipynb"))
    assert [cell.source for cell in cells.tagged(notebook, "exercise")] == [
        'def double(x):\n    """Return 2x.\n\n    x is a number.\n    """\n'
        '    raise NotImplementedError("Write double first.")',
        'def square(\n    x,\n):\n    """Return x²."""\n    raise NotImplementedError("Write square first.")',
    ]
    assert "the answer" not in nbformat.writes(notebook)
    with pytest.raises(InputError, match="each with a docstring"):
        handouts.exercises(save(small_lab(('"""Return x²."""', "")), tmp_path / "lab.ipynb"))


def test_init_gives_the_three_labs_without_their_answers(tmp_path):
    nnlab_command("init", tmp_path, "--exercises")
    assert {path.stem for path in tmp_path.iterdir()} == set(STEMS.values())
    for lab, stem in STEMS.items():
        full, given = nbformat.read(catalogue.lab_notebook(lab), 4), nbformat.read(tmp_path / f"{stem}.ipynb", 4)
        assert given.cells.pop(1).source.startswith("**This is an exercise.**")
        changed = [new for old, new in zip(full.cells, given.cells, strict=True) if old.source != new.source]
        changed = [cell for cell in changed if not cells.has_tag(cell, "parameters")]
        assert {"author", "seed"} <= cells.settings(given).keys()
        assert changed == cells.tagged(given, "exercise") and len(changed) == len(cells.tagged(given, "check")) > 0
        assert all(cell.source.splitlines()[-1].startswith("    raise NotImplementedError(") for cell in changed)


def test_a_handout_has_its_name_seed_and_table_and_follows_its_job(tmp_path):
    save(small_lab(), tmp_path / "lab.ipynb")
    (tmp_path / "own.csv").write_text("x,y")
    (tmp_path / "jobs.csv").write_text("name,seed,data\nann,7,own.csv")
    nnlab_command("batch", "lab.ipynb", "jobs.csv", "--exercises", cwd=tmp_path)
    handout = tmp_path / "out/handout/ann/lab.ipynb"
    assert {path.name for path in handout.parent.iterdir()} == {".nnlab.json", "lab.ipynb", "own.csv"}
    assert nbformat.read(handout, 4).cells[1].source == 'data = "./own.csv"\nseed = 7\nauthor = "ann"'

    (tmp_path / "jobs.csv").write_text("name,seed\nann,8")
    nnlab_command("batch", "lab.ipynb", "jobs.csv", cwd=tmp_path)
    assert "seed = 8" in handout.read_text("utf-8")
    handout.write_text(edited := handout.read_text("utf-8").replace("raise Not", "return Not"), "utf-8")
    assert "was edited" in nnlab_command("batch", "lab.ipynb", "jobs.csv", "--exercises", cwd=tmp_path).stderr
    assert sheet(tmp_path / "out/summary.csv")["ann"]["status"] == "ok"
    (tmp_path / "jobs.csv").write_text("name,seed\nann,9")
    assert "was edited" in nnlab_command("batch", "lab.ipynb", "jobs.csv", "--exercises", cwd=tmp_path, status=2).stderr
    assert handout.read_text("utf-8") == edited


HOSTILE = (
    '\n\n=1+1 <script>document.title = "ran"</script> <meta http-equiv="refresh" content="0; url=evil.html">'
    '<img src="x" onerror="document.title = \'ran\'"> <a href="javascript:document.title = \'ran\'">one</a> '
    '[two](../../../in/hostile/evil.html) <form action="evil.html"><button>three</button></form> <base href="..">'
    '<iframe src="evil.html"></iframe> $\\href{evil.html}{x}$ ![a](link.png) ![b](../../secret.png) ![c](own.png)'
)
ENDLESS = """import pathlib, subprocess, sys
child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(99)"], start_new_session=True)
pathlib.Path({!r}).write_text(str(child.pid))
while True: print("again and again"); __import__("time").sleep(0.001)"""


@pytest.fixture(scope="module")
def marked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("marking")
    forged = small_lab(("x * x", "x"), ("square, 3, 9", "square, 1, 1"), ("double, 3, 6)", "double,3,6)  # Mine"))
    deleted = small_lab()
    del deleted.cells[3]
    submissions = {
        "right": small_lab(("author = None", "author = '=Ann'"), said="\n\nIt doubles."),
        "untouched": handouts.exercises(save(small_lab(), folder / "lab.ipynb")),
        "slip": small_lab(("return x + x", "return x +")),
        "writes": small_lab(
            extra=[new_code_cell("print(open('note.txt', 'r+').read()); open('note.txt', 'w'); 1 / 0")]
        ),
        "dies": small_lab(extra=[new_code_cell("import os; os._exit(1)")], said="\n\nI tried."),
        "endless": small_lab(extra=[new_code_cell(ENDLESS.format(str(folder / "pid")))], said="\n\nStill running."),
        "forged": forged,
        "deleted": deleted,
        "hostile": small_lab(said=HOSTILE),
    }
    for name, notebook in submissions.items():
        save(notebook, folder / "in" / name / "lab.ipynb")
    save(small_lab(), folder / "in/right/.ipynb_checkpoints/lab-checkpoint.ipynb")
    (folder / "in/index.ipynb").write_text('{"cells": [')
    (folder / "in/writes/note.txt").write_text("beside the notebook")
    (folder / "in/hostile/evil.html").write_text("<title>ran</title>")
    (folder / "in/hostile/own.png").write_text("own")
    (folder / "secret.png").write_text("secret")
    (folder / "in/hostile/link.png").symlink_to(folder / "secret.png")
    before = tree(folder / "in")
    nnlab_command("mark", "in", "--lab", "lab.ipynb", "--timeout", 2, cwd=folder)
    assert tree(folder / "in") == before
    return folder


def test_each_submission_gets_what_it_passed(marked):
    rows = sheet(marked / "marks/marks.csv")
    columns = ["status", "passed", "total", "double", "square"]
    assert {name.removesuffix("/lab.ipynb"): [row[column] for column in columns] for name, row in rows.items()} == {
        "right": ["ok", "2", "2", "right", "right"],
        "untouched": ["unfinished", "0", "2", "unwritten", "unwritten"],
        "slip": ["wrong", "1", "2", "wrong", "right"],
        "writes": ["failed", "2", "2", "right", "right"],
        "dies": ["failed", "2", "2", "right", "right"],
        "endless": ["timed out", "2", "2", "right", "right"],
        "forged": ["wrong", "1", "2", "right", "wrong"],
        "deleted": ["ok", "2", "2", "right", "right"],
        "hostile": ["ok", "2", "2", "right", "right"],
        "hostile/link.png": ["unreadable", "0", "", "", ""],
        "index.ipynb": ["unreadable", "0", "", "", ""],
    }
    said = [rows[f"{name}/lab.ipynb"]["discussion"] for name in ("right", "untouched", "dies", "endless")]
    assert said == ["It doubles.", "", "I tried.", "Still running."]
    assert "ZeroDivisionError" in rows["writes/lab.ipynb"]["message"]
    assert "beside the notebook" in words(page(marked / "marks/pages/writes", "lab"))
    links = [link["href"] for link in page(marked / "marks", "index").select("a")]
    assert len(links) == 9 and all((marked / "marks" / link).is_file() for link in links)


def test_an_endless_submission_leaves_no_process_and_a_short_page(marked):
    pid = int((marked / "pid").read_text())
    assert not psutil.pid_exists(pid) or psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    assert 0 < words(page(marked / "marks/pages/endless", "lab")).count("again and again") < 2000


def test_a_submissions_text_stays_text_and_brings_no_file_of_the_teachers(marked):
    rows, soup = sheet(marked / "marks/marks.csv"), page(marked / "marks/pages/hostile", "lab")
    assert rows["right/lab.ipynb"]["author"] == "'=Ann" and rows["hostile/lab.ipynb"]["discussion"].startswith("'=1+1")
    assert not soup.body.select("script, meta, form, base, iframe, [onerror]")
    assert all(link["href"].startswith("#") for link in soup.body.select("[href]"))
    assert [image["src"] for image in soup.select("img[src]")] == ["data:image/png;base64,b3du"]


@pytest.mark.browser
def test_nothing_from_a_submission_acts_in_a_browser(marked):
    from playwright.sync_api import sync_playwright

    address = (marked / "marks/pages/hostile/lab.html").as_uri()
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        tab.goto(address)
        for text in "one", "two", "three":
            tab.locator("main").get_by_text(text).last.click()
        time.sleep(0.3)
        assert tab.title() != "ran" and tab.url == address


def test_marking_refuses_to_lose_anything(marked, tmp_path):
    assert "stay untouched" in nnlab_command("mark", "in", "--out", ".", cwd=marked, status=2).stderr
    assert "folder of their own" in nnlab_command("run", "lab.ipynb", "--out", "marks", cwd=marked, status=2).stderr
    assert "no notebook" in nnlab_command("mark", tmp_path, cwd=marked, status=2).stderr
    copy = shutil.copytree(marked / "marks", tmp_path / "marks")
    (copy / "marks.csv").write_bytes((copy / "marks.csv").read_bytes() + b"my grades")
    assert "was edited" in nnlab_command("mark", "in", "--out", copy, cwd=marked, status=2).stderr


def test_the_discussion_is_the_students_own_words_wherever_they_put_them():
    reference = small_lab()
    reference.cells.append(new_markdown_cell("## Reproduce\n\nRun it again."))
    notebook = small_lab(said=" On the same line.")
    notebook.cells += [new_markdown_cell("## My view\n\nMore."), new_code_cell("1"), *reference.cells[-1:]]
    assert feedback.discussion(notebook, reference) == "On the same line.\n\n## My view\n\nMore."


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("minor", [2, 5])
def test_a_notebook_that_another_editor_saved_loosely_is_still_read(tmp_path, minor):
    notebook = small_lab()
    notebook.nbformat_minor, notebook.cells[1].id, notebook.cells[2].extra = minor, notebook.cells[0].id, 1
    del notebook.cells[3]["id"]
    (tmp_path / "lab.ipynb").write_text(json.dumps(notebook))
    nbformat.validate(cells.read(tmp_path / "lab.ipynb"))


@pytest.mark.skipif(sys.platform != "linux", reason="needs a file system that takes any bytes for a name")
def test_a_name_from_an_old_archive_and_an_unknown_lab_get_their_rows(tmp_path):
    save(small_lab(), tmp_path / "in" / os.fsdecode(b"Zo\x89") / "lab.ipynb")
    nnlab_command("mark", "in", cwd=tmp_path)
    assert sheet(tmp_path / "marks/marks.csv")["Zo?/lab.ipynb"]["status"] == "unknown lab"
    assert page(tmp_path / "marks", "index").a["href"] == "./pages/Zo%89/lab.html"


def test_printing_without_end_is_stopped_before_the_time_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(supervisor, "MOST_CHARACTERS", 100_000)
    path = save(small_lab(extra=[new_code_cell("while True: print('x' * 100)")]), tmp_path / "in/lab.ipynb")
    marking.mark(
        marking.Request(path.parent, tmp_path / "marks", labs=[save(small_lab(), tmp_path / "lab.ipynb")]), print
    )
    row = sheet(tmp_path / "marks/marks.csv")["lab.ipynb"]
    assert (row["status"], row["passed"]) == ("timed out", "2") and "endless output" in row["message"]
