"""The files of a marks folder: marks.csv, the index, and the grades in the form of each course site."""

from collections.abc import Mapping, Sequence
from typing import Any

from nnlab.classroom import download, sheets
from nnlab.classroom.course import Student
from nnlab.classroom.gradebook import Row
from nnlab.classroom.ledger import UNREADABLE
from nnlab.classroom.matching import column, email, full_name
from nnlab.classroom.sheets import MARKS
from nnlab.runner.index import INDEX

MOODLE = "grades-moodle.csv"
CANVAS = "grades-canvas.csv"
# A roster's column of such a name gets a prefix.
OWN_COLUMNS = {"file", "status", "passed", "total", "agrees", "flags", "lab", "message", "discussion", "page"}


def plain(rows: Sequence[Row]) -> dict[str, bytes]:
    return {MARKS: sheets.as_csv(list(map(_plain_parts, rows))), INDEX: _index(rows, [MARKS])}


def of_class(rows: Sequence[Row]) -> dict[str, bytes]:
    taken = OWN_COLUMNS | {name for row in rows for name in [*row.attempt.marks, *row.attempt.answers]}
    graded = _grades(rows)
    return {
        MARKS: sheets.as_csv([_class_parts(row, taken) for row in rows]),
        MOODLE: sheets.as_csv([[_for_moodle(own[0]), grades] for own, grades in graded]),
        CANVAS: sheets.as_csv([[_for_canvas(own), grades] for own, grades in graded]),
        INDEX: _index(rows, [MARKS, MOODLE, CANVAS]),
    }


def _score(row: Row) -> dict[str, Any]:
    attempt = row.attempt
    passed = attempt.passed if attempt.marks or attempt.status == UNREADABLE else None
    return {"status": attempt.status, "passed": passed, "total": len(attempt.marks) or None}


def _plain_parts(row: Row) -> sheets.Parts:
    attempt = row.attempt
    words = {"message": " ".join(filter(None, [attempt.message, *row.flags])), "discussion": attempt.discussion}
    return [
        {"file": attempt.file, "author": attempt.author} | _score(row),
        attempt.marks,
        {"lab": attempt.lab, "seed": attempt.seed},
        {name: value for name, value in attempt.answers.items() if name not in words},
        words,
    ]


def _class_parts(row: Row, taken: set[str]) -> sheets.Parts:
    """Where the roster has an author or a seed, the row shows that. A flag tells if the notebook's is another."""
    attempt = row.attempt
    roster = row.student.columns if row.student else {}
    words = {"message": attempt.message, "discussion": attempt.discussion}
    return [
        {"name": row.student and row.student.name},
        {f"roster_{heading}" if heading in taken else heading: cell for heading, cell in roster.items()},
        {"file": attempt.file, "author": attempt.author} | _score(row),
        {"agrees": attempt.agrees, "flags": " ".join(row.flags)},
        attempt.marks,
        {"lab": attempt.lab, "seed": attempt.seed},
        {name: value for name, value in attempt.answers.items() if name not in words},
        words | {"page": attempt.page, "other_files": "\n".join(row.other_files)},
    ]


def _grades(rows: Sequence[Row]) -> list[tuple[list[Row], dict[str, int | None]]]:
    """Return each student's rows, and their points by lab. No mark is a blank, which is not a nought."""
    by_name: dict[str, list[Row]] = {}
    for row in rows:
        if row.student:
            by_name.setdefault(row.name, []).append(row)
    return [(own, _points(own)) for own in by_name.values()]


def _points(rows: Sequence[Row]) -> dict[str, int | None]:
    return {row.attempt.lab: row.attempt.passed if row.attempt.marks else None for row in rows if row.attempt.lab}


def _student(row: Row) -> Student:
    assert row.student
    return row.student


def _for_moodle(row: Row) -> Mapping[str, str]:
    student = _student(row)
    number = column(student, "id number", "student number", "student id", "id")
    return {"Full name": full_name(student), "Email address": email(student), "ID number": number}


def _for_canvas(rows: Sequence[Row]) -> Mapping[str, str]:
    """Canvas wrote its own id of the student into their files' names."""
    student = _student(rows[0])
    senders = [download.sender(name) for row in rows for name in [row.attempt.file, *row.other_files]]
    ids = [sender.id for sender in senders if sender and sender.site == "Canvas"]
    number = next(iter(ids), column(student, "canvas id", "id"))
    return {"Student": full_name(student), "ID": number, "Section": column(student, "section")}


def _index(rows: Sequence[Row], files: Sequence[str]) -> bytes:
    several = len({row.attempt.lab for row in rows if row.attempt.lab}) > 1
    names = {row.name: full_name(row.student) for row in rows if row.student}
    return sheets.page("marks.html.j2", title="Marks", rows=rows, files=files, several=several, names=names)
