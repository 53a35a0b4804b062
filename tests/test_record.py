"""Which files of a folder are nnlab's, also in folders that earlier versions wrote."""

import json
import shutil
from pathlib import Path

import nbformat
import pytest
from support import ROOT, nnlab_command, page, write_notebook

from nnlab import InputError
from nnlab.runner import record

PAGE = '<meta name="generator" content="nnlab"><title>{}</title>'


@pytest.fixture
def released(tmp_path):
    """Version 0.2.0 wrote these folders. The font was then cut from their pages."""
    folder = shutil.copytree(ROOT / "tests/cases/released_0_2", tmp_path / "released")
    (folder / "class/typo").mkdir(exist_ok=True)  # git keeps no empty folder.
    return folder


def write(folder, contents):
    with record.locked(folder) as place:
        place.write(contents)


def edit(path):
    path.write_bytes(path.read_bytes().replace(b"ann", b"Ann").replace(b"double", b"twice"))


@pytest.mark.parametrize(
    ("folder", "ours"),
    [
        ("output", {"index.html", "sums.html", "sums.ipynb", "sums.json"}),
        ("class", {"index.html", "summary.csv"}),
        ("class/ann", {"sums.html", "sums.ipynb", "sums.json"}),
        ("class/handout/ann", {"sums.ipynb"}),
        ("marked", {"index.html", "marks.csv"}),
        ("marked/pages/ann", {"sums.html"}),
    ],
)
def test_adoption_takes_what_0_2_wrote_and_nothing_else(released, folder, ours):
    place = released / folder
    for name in "mine.html", "mine.json", "mine.csv":
        (place / name).write_text('{"format": 1}')
    write_notebook(place / "mine.ipynb", "")
    write(place, {})
    assert set(record.read(place).files) == ours
    assert [path.name for path in place.glob(".*")] == [record.NAME]


@pytest.mark.parametrize("name", ["output/sums.ipynb", "class/summary.csv", "marked/marks.csv"])
@pytest.mark.parametrize("adopted_first", [False, True])
def test_what_was_edited_stays(released, name, adopted_first):
    path = released / name
    if adopted_first:
        write(path.parent, {})
    edit(path)
    write(path.parent, {})
    with pytest.raises(InputError, match="was edited"):
        write(path.parent, {path.name: b""})


def test_folders_of_0_2_take_new_reports_and_keep_their_old_ones(released):
    write_notebook(released / "own.ipynb", "")
    nnlab_command("run", "own.ipynb", "--out", "output", cwd=released)
    assert [link.text for link in page(released / "output", "index").select("a")] == ["own", "sums"]
    before = (released / "class/summary.csv").read_text().splitlines()
    (released / "late.csv").write_text("name,seed\nlate,9")
    nnlab_command("batch", "sums.ipynb", "late.csv", "--out", "class", cwd=released)
    *after, late = (released / "class/summary.csv").read_text().splitlines()
    assert after == before and late.startswith("late,,ok")


def test_opening_a_notebook_in_jupyter_is_no_edit(tmp_path):
    content = write_notebook(tmp_path / "own.ipynb", "n = 1").read_bytes()
    write(tmp_path / "out", {"own.ipynb": content})
    notebook = nbformat.read(tmp_path / "out/own.ipynb", 4)
    notebook.cells[0].execution_count = 3
    nbformat.write(notebook, tmp_path / "out/own.ipynb")
    assert record.read(tmp_path / "out").owns("own.ipynb")


def test_a_page_from_version_control_is_ours_and_a_foreign_one_is_not(tmp_path):
    write(tmp_path, {"a.html": PAGE.format("Made here").encode(), "b.html": PAGE.format("B").encode()})
    (tmp_path / "a.html").write_text(PAGE.format("Pulled"))
    (tmp_path / "b.html").write_text("my home page")
    assert record.read(tmp_path).card("a.html") == {"title": "Pulled"}
    assert not record.read(tmp_path).owns("b.html")


@pytest.mark.parametrize("steps", range(1, 5))
def test_a_kill_at_any_step_does_not_look_like_an_edit(tmp_path, monkeypatch, steps):
    out = tmp_path / "out"
    write(out, {"a.csv": b"old", "b.csv": b"old"})
    replace = Path.replace
    moments = []

    def copying(source, target):
        replace(source, target)
        moments.append(shutil.copytree(out, tmp_path / str(len(moments))))

    monkeypatch.setattr(Path, "replace", copying)
    write(out, {"a.csv": b"new", "b.csv": b"new"})
    killed = record.read(moments[steps - 1])
    assert killed.owns("a.csv") and killed.owns("b.csv")


@pytest.mark.parametrize(("content", "message"), [("{", "is damaged"), (json.dumps({"format": 2}), "later version")])
def test_a_record_that_cannot_be_used_is_named(tmp_path, content, message):
    (tmp_path / record.NAME).write_text(content)
    with pytest.raises(InputError, match=message):
        record.read(tmp_path)
