"""Marking one notebook: finding its lab and its owner, running it, and wording what came of it."""

import json
import tempfile
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any

from nnlab.classroom import course, feedback, rubric, script, sheets
from nnlab.classroom.course import Answer, Course
from nnlab.classroom.download import Submission
from nnlab.classroom.ledger import UNREADABLE, Attempt
from nnlab.classroom.matching import Directory, full_name
from nnlab.classroom.rubric import NOT_REACHED, RIGHT, TIMED_OUT, UNWRITTEN, WRONG, Mark, Rubric
from nnlab.classroom.script import Step
from nnlab.errors import InputError, listed
from nnlab.runner import cells, index, outputs
from nnlab.runner.launcher import Launcher
from nnlab.runner.runner import TOOLS, cell_name
from nnlab.runner.supervisor import Supervisor

# A check takes milliseconds, so it gets a tenth of a cell's time, though not less than this.
CHECK_SECONDS = 10
SPARE_STOPS = 3  # Beyond one for each check. Then a notebook is given up.
UNKNOWN = "Its exercises are not those of a known lab, so it has no marks. Name its lab with --class or --lab."
FREE_PARAMETERS = ("author", "title")


@dataclass(frozen=True)
class Examiner:
    rubrics: Sequence[Rubric]
    seconds: float  # For each cell.
    course: Course | None
    directory: Directory

    def mark(self, submission: Submission, attempt: Attempt, launcher: Launcher) -> bytes | None:
        """Fill in the attempt, and return its page."""
        try:
            notebook = cells.read(submission.file.path)
        except InputError:
            attempt.status = UNREADABLE
            attempt.message = f"{submission.file.place.name} is damaged, or not a Jupyter notebook."
            return None
        lab = self._find_lab(notebook, attempt)
        attempt.discussion = feedback.discussion(notebook, lab and lab.notebook)
        if self.course:
            self._identify(notebook, submission.file.path, attempt)
        words = feedback.discussion_cells(notebook, lab and lab.notebook)
        answer = None
        steps = list(map(Step, notebook.cells))
        if lab:
            attempt.flags += _changed_checks(notebook, lab)
            answer = self._take_settings(notebook, lab, attempt)
            steps = script.steps(notebook, lab, to_own_fit=bool(self.course))
        with tempfile.TemporaryDirectory(prefix="nnlab-", ignore_cleanup_errors=True) as scratch:
            source = Path(scratch, "work", submission.file.place.name)
            source.parent.mkdir()
            submission.copy_files(source.parent)
            if answer:
                answer.supply(source.parent)
            with closing(Supervisor(launcher, source.parent, {"NNLAB_NOTEBOOK": source.name})) as supervisor:
                self._run(steps, supervisor)
            marks = _marks(steps, lab) if lab else {}
            _conclude(attempt, steps, marks, answer)
            with TOOLS:
                return feedback.page(self._name(attempt), attempt, marks, feedback.shown_cells(steps, words), source)

    def _find_lab(self, notebook: Any, attempt: Attempt) -> Rubric | None:
        """A tie goes to the earlier lab."""
        fits = [own.fit(notebook) for own in self.rubrics]
        lab = self.rubrics[fits.index(max(fits))] if any(fits) else None
        script.restore_tags(notebook, lab or self.rubrics[0])
        settings = cells.settings(notebook)
        attempt.author = str(settings.get("author") or "")
        attempt.seed = "" if settings.get("seed") is None else str(settings["seed"])
        if lab:
            attempt.lab = lab.name
            attempt.has_own_seed = settings.get("seed") not in (None, lab.declared.defaults().get("seed"))
        return lab

    def _identify(self, notebook: Any, path: Path, attempt: Attempt) -> None:
        match = self.directory.match(attempt.file, attempt.author, attempt.seed)
        attempt.owner = match.owner
        attempt.is_certain = match.is_certain
        attempt.flags = [match.doubt] if match.doubt else []
        signs = {
            "name": self.directory.named(attempt.author),
            "seed": self.directory.with_seed(attempt.seed),
            "handout": self.directory.named(str(rubric.stamp_of(notebook).get("student", ""))),
        }
        with suppress(ValueError, KeyError, TypeError, AttributeError):  # Saved outputs may be in any state.
            signs["saved numbers"] = self.directory.with_numbers(course.own_numbers(json.loads(path.read_bytes())))
        for sign, names in signs.items():
            # What many students have in common is no trace of any one.
            if len(names) == 1 and match.owner not in names:
                attempt.traces.setdefault(min(names), []).append(sign)

    def _take_settings(self, notebook: Any, lab: Rubric, attempt: Attempt) -> Answer | None:
        if not (self.course and attempt.owner):
            return None
        answer = self.course.students[attempt.owner].answers.get(lab.name)
        if not answer:
            attempt.flags.append("The class folder has no answers for this student, so it ran with its own settings.")
            return None
        expected = lab.declared.defaults() | cells.values(answer.parameters)
        if changed := _changed_settings(cells.settings(notebook), expected):
            attempt.flags.append(f"Changed {listed(changed)}. It ran with the roster's settings.")
        script.set_parameters(notebook, answer.parameters, lab)
        return answer

    def _name(self, attempt: Attempt) -> str:
        return full_name(self.course.students[attempt.owner]) if self.course and attempt.owner else attempt.author

    def _run(self, steps: Sequence[Step], supervisor: Supervisor) -> None:
        """Every check runs. The lab after them is left at the first sign that it cannot go on."""
        checks = [place for place, step in enumerate(steps) if step.check and not step.is_hidden]
        check_seconds = max(self.seconds / 10, min(self.seconds, CHECK_SECONDS))
        stops_left = len(checks) + SPARE_STOPS
        is_stuck = False
        for place, step in enumerate(steps):
            is_lab_part = place > max(checks, default=-1) and not step.is_hidden
            if (is_stuck and is_lab_part) or not stops_left:
                continue
            step.has_run = True
            if step.cell.cell_type == "code":
                step.stop = supervisor.run(step.cell, check_seconds if step.check else self.seconds)
                stops_left -= bool(step.stop)
                is_stuck |= step.ends_the_lab(is_lab_part)


def _changed_checks(notebook: Any, lab: Rubric) -> list[str]:
    flags = []
    if edited := [check.column for check in lab.compare_checks(notebook)[1]]:
        flags.append(f"Its check of {listed(edited)} is not the lab's. The lab's was run.")
    if foreign := lab.foreign_exercises(notebook):
        flags.append(f"It has exercises that the lab lacks: {listed(foreign)}.")
    return flags


def _changed_settings(own: Mapping[str, Any], expected: Mapping[str, Any]) -> list[str]:
    def plain(name: str, value: Any) -> Any:
        if name == "data":  # A student may keep the table in any folder.
            return PureWindowsPath(str(value)).name
        return list(value) if isinstance(value, tuple) else value

    names = [name for name in own if name in expected and name not in FREE_PARAMETERS]
    changed = [name for name in names if plain(name, own[name]) != plain(name, expected[name])]
    return [f"{name} from {expected[name]!r} to {own[name]!r:.60}" for name in changed]


def _marks(steps: Sequence[Step], lab: Rubric) -> dict[str, Mark]:
    said: dict[tuple[str, bool], list[Mark]] = defaultdict(list)
    for step in steps:
        if step.check:
            given_up = Mark(NOT_REACHED, "Too many cells before it had to be stopped.")
            said[step.check.column, step.is_hidden].append(
                rubric.verdict(step.cell, step.stop) if step.has_run else given_up
            )
    return {column: rubric.mark(said[column, False], said[column, True]) for column in lab.columns}


def _conclude(attempt: Attempt, steps: Sequence[Step], marks: Mapping[str, Mark], answer: Answer | None) -> None:
    ran = {"cells": [step.cell for step in steps if not step.is_hidden]}
    results = outputs.payload(ran).get("results", {})
    numbers = course.own_numbers(ran)
    attempt.marks = {column: own.status for column, own in marks.items()}
    attempt.answers = sheets.answers(results if results and not answer else {"sheet": numbers})
    attempt.headline = index.headline(results)
    attempt.status = _status(steps, set(attempt.marks.values()))
    attempt.message = " ".join([*_about_exercises(attempt.marks), *_about_cells(steps)]) if marks else UNKNOWN
    if answer and answer.numbers and (numbers or attempt.status == "ok"):
        differing = course.differing(numbers, answer.numbers)
        attempt.agrees = "no" if differing else "yes"
        if differing and attempt.status == "ok":
            attempt.flags.append(f"Every check passes, but the answer sheet has other numbers for {listed(differing)}.")


def _status(steps: Sequence[Step], marks: set[str]) -> str:
    if not marks:
        return "unknown lab"
    if any(step.is_timed_out for step in steps):
        return TIMED_OUT
    if UNWRITTEN in marks:
        return "unfinished"
    if marks != {RIGHT}:
        return WRONG
    return "failed" if any(step.has_failed for step in steps if not step.check and not step.is_hidden) else "ok"


def _about_exercises(marks: Mapping[str, str]) -> list[str]:
    openings = {WRONG: "Wrong", TIMED_OUT: "Never ends", UNWRITTEN: "Not written", NOT_REACHED: "Not reached"}
    named = {opening: [name for name in marks if marks[name] == status] for status, opening in openings.items()}
    return [f"{opening}: {', '.join(names)}." for opening, names in named.items() if names]


def _about_cells(steps: Sequence[Step]) -> list[str]:
    """Name the first cell that failed for a reason of its own, and any that had to be stopped."""
    own = [step for step in steps if not step.check and not step.is_hidden and not step.waits_for_an_exercise]
    sentences = [f"The cell `{cell_name(step.cell)}` {step.stop}." for step in own if step.stop]
    for step in [step for step in own if step.error][:1]:
        fault = f"{step.error.ename}: {step.error.evalue.strip()[:300]}".removesuffix(": ")
        sentences.append(f"The cell `{cell_name(step.cell)}` failed with {fault}")
    return sentences
