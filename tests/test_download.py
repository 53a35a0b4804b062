"""Unpacking what was handed in, and finding whose it is."""

import pytest
from small_lab import content, small_lab, zipped

from nnlab import InputError
from nnlab.classroom import download
from nnlab.classroom.course import Student
from nnlab.classroom.matching import Directory

NOTEBOOK = content(small_lab())


def collect(folder, files):
    (folder / "scratch").mkdir()
    (folder / "in.zip").write_bytes(zipped(files))
    return download.collect(folder / "in.zip", folder / "scratch", ())


def test_an_archives_paths_stay_inside_the_scratch_folder(tmp_path):
    inner = {"../../up.txt": b"", f"{tmp_path}/absolute.txt": b"", "..\\..\\back.txt": b"", "C:/drive.txt": b""}
    files = collect(tmp_path, {"ann/lab.zip": zipped(inner | {"lab.ipynb": NOTEBOOK})})
    (submission,), others = download.submissions(files)
    submission.copy_files(tmp_path / "scratch/work")
    assert len(others) == 4 and {path.name for path in tmp_path.iterdir()} == {"in.zip", "scratch"}
    assert len(list((tmp_path / "scratch/work").rglob("*.txt"))) == 4


def test_an_archive_past_the_limit_or_damaged_is_refused_for_that_student_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(download, "MOST_BYTES", 100_000)
    monkeypatch.setattr(download, "MOST_FILES", 5)
    half = zipped({"data": bytes(60_000)})
    files = {
        "ann.zip": zipped({"lab.ipynb": NOTEBOOK}),
        "bo.zip": zipped({"one.zip": half, "two.zip": half}),
        "cy.zip": zipped(dict.fromkeys("abcdef", b"")),
        "di.zip": b"PK",
        "ed.ipynb": bytes(100_001),
    }
    assert {file.name: file.fault[:18] for file in collect(tmp_path, files)} == {
        "ann.zip/lab.ipynb": "",
        "bo.zip": "unpacks past the l",
        "cy.zip": "unpacks past the l",
        "di.zip": "is damaged, or not",
        "ed.ipynb": "is over the limit ",
    }


def test_a_damaged_download_is_named(tmp_path):
    (tmp_path / "in.zip").write_text("<html>Please log in</html>")
    with pytest.raises(InputError, match=r"in\.zip is damaged"):
        download.collect(tmp_path / "in.zip", tmp_path, ())


def test_a_flat_download_gives_each_sender_their_own_files_under_their_own_names(tmp_path):
    files = {"amesann_11_501_lab.ipynb-1.json": NOTEBOOK, "amesann_11_502_my_data.csv": b"", "bergbo_12_503_x.csv": b""}
    (submission,), _ = download.submissions(collect(tmp_path, files))
    submission.copy_files(tmp_path / "work")
    assert [path.name for path in (tmp_path / "work").iterdir()] == ["my_data.csv"]


ROSTER = [
    Student("ann", {"author": "Ann Ames", "seed": "20270001", "id": "11"}),
    Student("ann lee", {"seed": "2", "id": "12"}),
    Student("s3", {"First name": "José María", "Last name": "Østergård", "seed": "3", "Identifier": "Participant 77"}),
    Student("lee1", {"author": "Kim Lee", "seed": "4", "id": "14"}),
    Student("lee2", {"author": "Kim Lee", "seed": "5", "id": "15", "email": "kim.l@example.org"}),
]


@pytest.mark.parametrize(
    ("path", "author", "seed", "owner", "has_doubt"),
    [
        ("Ann Ames_900_assignsubmission_file/lab.ipynb", "Kim Lee", "4", "ann", False),
        ("week 3/Ames Ann_900_assignsubmission_file_lab.ipynb", "", "", "ann", False),
        ("Jose Maria Ostergard_901_assignsubmission_file/lab.ipynb", "", "", "s3", False),
        ("stergrdjosmara_LATE_90_501_lab.ipynb", "", "", "s3", False),
        ("Participant_77_assignsubmission_file/lab.ipynb", "", "", "s3", False),
        ("leekim_15_501_lab.ipynb", "", "4", "lee2", False),
        ("Kim Lee_902_assignsubmission_file/lab.ipynb", "Kim Lee", "5", "lee2", False),
        ("Kim Lee_902_assignsubmission_file/lab.ipynb", "Kim Lee", "", "", True),
        ("amesann_12_501_lab.ipynb", "", "", "", True),
        ("Eve Ames_903_assignsubmission_file/lab.ipynb", "Ann Ames", "20270001", "", True),
        ("lab_ann_lee.ipynb", "", "", "ann lee", False),
        ("kim.l/lab.ipynb", "", "", "lee2", False),
        ("lab 11 (final).ipynb", "", "", "", True),
        ("planning.ipynb", "", "", "", True),
        ("lab.ipynb", "ann ames", "20270001", "ann", False),
        ("lab.ipynb", "", "3", "s3", True),
        ("lab.ipynb", "Ann Ames", "3", "", True),
        ("lab_1_2_final.ipynb", "Ann Ames", "20270001", "ann", False),
        ("spam_2027_10_15.ipynb", "Ann Ames", "20270001", "ann", False),
    ],
)
def test_whose_file_it_is(path, author, seed, owner, has_doubt):
    match = Directory(ROSTER).match(path, author, seed)
    assert (match.owner, bool(match.doubt)) == (owner, has_doubt)
