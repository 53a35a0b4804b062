"""What a class folder holds for marking: the students, each one's settings and answers, and the labs."""

import json
import math
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath
from typing import Any

from nnlab import catalogue
from nnlab.classroom import summary
from nnlab.classroom.rubric import Rubric
from nnlab.errors import InputError
from nnlab.runner import cells, outputs, record

HANDOUT = "handout"
LABS = ".nnlab-labs"  # Each lab as it was handed out, with its solutions and hidden checks.
# A lab's numbers that come from resampling. They change in the third digit from one processor to the next.
RESAMPLED = ("verdict", "difference", "low", "high", "answer", "recommended", "chosen_hidden")
TOLERANCE = 1e-4


@dataclass(frozen=True)
class Answer:
    """A student's job: its parameters cell, which names the table without a folder, and the numbers that it gave."""

    parameters: str
    numbers: dict[str, Any]
    files: list[Path]

    def supply(self, folder: Path) -> None:
        for path in self.files:
            if path.is_dir():
                shutil.copytree(path, folder / path.name, dirs_exist_ok=True, copy_function=shutil.copyfile)
            else:
                shutil.copyfile(path, folder / path.name)


@dataclass
class Student:
    name: str
    columns: dict[str, str] = field(default_factory=dict)  # Of the roster.
    answers: dict[str, Answer | None] = field(default_factory=dict)  # By lab. None until its job has ended well.

    def values(self, parameter: str) -> set[str]:
        """Return what the roster and the jobs give this student for a parameter."""
        used = [cells.values(answer.parameters).get(parameter) for answer in self.answers.values() if answer]
        return {str(value) for value in [*used, self.columns.get(parameter)] if value is not None}


@dataclass(frozen=True)
class Course:
    students: dict[str, Student]
    rubrics: list[Rubric]


def load(folder: Path) -> Course:
    entries = summary.roster(record.read(folder))
    if not entries:
        raise InputError(f"{folder} is not a class folder. Name the one that `nnlab batch --exercises` wrote.")
    paths = {stem: lab_path(folder, stem) for stem in dict.fromkeys(entry.stem for entry in entries)}
    rubrics = {stem: rubric for stem, path in paths.items() if path and (rubric := Rubric(path)).checks}
    if not rubrics:
        raise InputError(f"{folder} holds no lab with a cell tagged 'check', so there is nothing to mark against.")
    students: dict[str, Student] = {}
    for entry in entries:
        student = students.setdefault(entry.name, Student(entry.name))
        student.columns |= entry.carried | entry.typed
        if entry.stem in rubrics:
            student.answers[rubrics[entry.stem].name] = _answer(folder, entry) if entry.status == "ok" else None
    return Course(students, list(rubrics.values()))


def lab_path(folder: Path, stem: str) -> Path | None:
    """Return a class's lab. Where no copy was kept, as by version 0.2, any student's finished report is one."""
    paths = [folder / LABS / f"{stem}.ipynb"]
    paths += [folder / own.name / f"{stem}.ipynb" for own in summary.roster(record.read(folder)) if own.stem == stem]
    return next((path for path in paths if path.is_file()), None)


def _answer(folder: Path, entry: summary.Entry) -> Answer | None:
    path = folder / entry.name / f"{entry.stem}.ipynb"
    try:
        notebook = cells.read(path)
    except InputError:
        return None
    handout = folder / HANDOUT / entry.name
    files = {own.name: own for own in handout.glob("[!.]*") if own.suffix != ".ipynb"}
    data = cells.settings(notebook).get("data")
    if isinstance(data, str) and data not in catalogue.TABLES:
        name = PureWindowsPath(data).name
        if files.setdefault(name, path.parent / data).is_file():
            cells.set_values(notebook, {"data": f"./{name}"})
    parameters = "\n".join(cell.source for cell in cells.tagged(notebook, "parameters", "injected-parameters"))
    return Answer(
        parameters, own_numbers(json.loads(path.read_bytes())), [own for own in files.values() if own.exists()]
    )


def own_numbers(notebook: Mapping[str, Any]) -> dict[str, Any]:
    """Return the numbers in a notebook's outputs that the functions of its exercises produce."""
    if recorded := outputs.payload(notebook, catalogue.SHEET_MIME):
        return dict(recorded["sheet"])
    sheet = outputs.payload(notebook).get("results", {}).get("sheet", {})
    return {name: value for name, value in sheet.items() if name not in RESAMPLED}


def differing(found: Mapping[str, Any], expected: Mapping[str, Any]) -> list[str]:
    return [name for name, value in expected.items() if name not in found or not _agrees(found[name], value)]


def _agrees(found: Any, expected: Any) -> bool:
    if isinstance(found, int | float) and isinstance(expected, int | float):
        return math.isclose(found, expected, rel_tol=TOLERANCE, abs_tol=1e-12)
    if isinstance(found, list) and isinstance(expected, list):
        return len(found) == len(expected) and all(map(_agrees, found, expected, strict=True))
    return bool(found == expected)
