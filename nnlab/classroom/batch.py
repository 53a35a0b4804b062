"""One report for each row of a roster."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path

from nnlab.classroom import course, handouts, sheets, summary
from nnlab.classroom.course import HANDOUT
from nnlab.classroom.roster import read_roster
from nnlab.classroom.rubric import Rubric
from nnlab.classroom.sheets import SUMMARY
from nnlab.classroom.summary import Entry
from nnlab.errors import InputError, RunError
from nnlab.files import digest, publish
from nnlab.names import fold
from nnlab.parameters import Declaration
from nnlab.runner import index, outputs, record
from nnlab.runner.jobs import Job, Options
from nnlab.runner.runner import run_jobs

FOR_ALL = "handout-for-all"
NOT_ON_WINDOWS = re.compile(r'[<>:"|?*]|[. ]$|^(con|prn|aux|nul|com\d|lpt\d) *(\.|$)', re.IGNORECASE)


@dataclass
class Row:
    """A row of the roster: a job, or the reason why it is none."""

    entry: Entry
    job: Job | None = None
    error: InputError | RunError | None = None

    def end(self, error: InputError | RunError | None = None) -> None:
        self.error = error
        self.entry.status = "failed" if error else "ok"
        self.entry.message = str(error or "")


def plan_batch(notebook: Declaration, roster: Path, options: Options, folder: Path, exercises: bool) -> list[Row]:
    """A fault of the whole roster raises InputError. A fault of one row stays with that row."""
    summary.guard(folder, (roster, notebook.path), SUMMARY)
    common = options.given()
    notebook.check(options.course_settings(notebook) | common)
    if exercises:
        handouts.exercises(notebook.path)
    _keep_handed_out_lab(notebook.path, folder)
    rows = [Row(entry) for entry in read_roster(roster, notebook)]
    for row in rows:
        name = row.entry.name
        try:
            if not _can_be_folder(folder, name) or (exercises and fold(name) in (HANDOUT, FOR_ALL)):
                raise InputError(f"The name {name!r} cannot be a folder inside {folder}, on every system.")
            job = options.job(name, notebook, common | row.entry.typed, folder / name)
            outputs.guard(job)
            row.job = job
            if not _is_done(job):
                row.entry.status = "not finished"
        except InputError as error:
            row.end(error)
    return rows


def _keep_handed_out_lab(path: Path, folder: Path) -> None:
    """Students' notebooks are marked against the class's lab, so its exercises must stay what they were given."""
    earlier = course.lab_path(folder, path.stem) if _is_handed_out(path.stem, folder) else None
    if earlier and Rubric(earlier).stamp != Rubric(path).stamp:
        raise InputError(
            f"{folder} holds {path.stem} as it was handed out, with other exercises or checks, so it stays. Choose "
            f"another --out. Or, to add students, give each an author and a seed, and name that lab: {earlier}"
        )


def _is_handed_out(stem: str, folder: Path) -> bool:
    places = (folder / HANDOUT).glob("*")
    return (folder / course.LABS / f"{stem}.ipynb").exists() or any(
        (place / f"{stem}.ipynb").exists() for place in places
    )


def _can_be_folder(folder: Path, name: str) -> bool:
    is_plain = name.isprintable() and len(name.encode()) <= 200 and not set(name) & set("/\\") and name.strip(". ")
    if not is_plain or fold(name) in (index.INDEX, SUMMARY) or fold(name).startswith(".nnlab"):
        return False
    path = folder / name
    return path.resolve().parent == folder.resolve() and (not NOT_ON_WINDOWS.search(name) or name in _listing(folder))


def _listing(folder: Path) -> set[str]:
    return {path.name for path in folder.glob("*")}


def hand_out(rows: Sequence[Row], common: Job | None, folder: Path, exercises: bool) -> list[str | InputError]:
    """Write each student's exercises, and keep the lab for marking. A handout that is there already follows its job.

    Return notes and errors. One of a handout does not touch the student's answers.
    """
    jobs = [row.job for row in rows if row.job]
    if not jobs or not (exercises or _is_handed_out(jobs[0].stem, folder)):
        return []
    lab = jobs[0].notebook.path
    publish({folder / course.LABS / lab.name: lab.read_bytes()})
    blank = handouts.exercises(lab, handouts.OWN_START)
    wanted = [(blank, job, folder / HANDOUT / job.name, job.name) for job in jobs]
    if common:
        wanted.append((handouts.exercises(lab, handouts.COMMON_START), common, folder / FOR_ALL, ""))
    notes: list[str | InputError | None] = []
    for notebook, job, place, student in wanted:
        try:
            if exercises or (place / lab.name).exists():
                notes.append(handouts.write(notebook, job, place, student))
        except InputError as error:
            notes.append(error)
    return list(filter(None, notes))


def common_job(notebook: Declaration, rows: Sequence[Row], options: Options, folder: Path) -> Job | None:
    """Return what one handout for all would hold, if the students differ only in their seeds and names."""
    typed = {name for row in rows for name in row.entry.typed}
    if "seed" not in typed or typed - {"seed", "author", "title"} or not any(row.job for row in rows):
        return None
    return options.job(FOR_ALL, notebook, options.given(), folder / FOR_ALL)


def same_numbers(rows: Sequence[Row]) -> list[list[str]]:
    """Return each set of students whose jobs differ in nothing but their names."""
    alike = defaultdict(list)
    for job in filter(None, (row.job for row in rows)):
        alike[repr(job.notebook.defaults() | job.parameters | {"author": "", "title": ""})].append(job.name)
    return [names for names in alike.values() if len(names) > 1]


def run_batch(rows: Sequence[Row], folder: Path, workers: int | None, tell: Callable[[str], None]) -> None:
    """Run what is not finished. The sheet disowns a report before its job starts, so a kill leaves it true."""
    waiting = {row.entry.name: row for row in rows if row.entry.status == "not finished"}
    jobs = [row.job for row in waiting.values() if row.job]
    with sheets.Saver(partial(_record, rows, folder)) as saver, closing(run_jobs(jobs, workers, tell)) as running:
        for run in running:
            for note in run.notes:
                tell(f"{run.job.name}: {note}")
            if run.error:
                tell(f"Error in {run.job.name}: {run.error}")
            else:
                _mark_done(run.job)
            waiting[run.job.name].end(run.error)
            saver.tick()


def _record(rows: Sequence[Row], folder: Path) -> None:
    """Add these rows to those of earlier batches, which stay for as long as their folders do."""
    ours = {(row.entry.name, row.entry.stem): row.entry for row in rows}
    names = {name for name, _ in ours}
    with record.locked(folder) as place:
        there = _listing(folder)
        # Version 0.1 made no folder for a row that failed.
        is_adopted = record.NAME not in there
        earlier = [entry for entry in summary.roster(place) if entry.name in there or (is_adopted and not entry.stem)]
        entries = {(entry.name, entry.stem): entry for entry in earlier if entry.stem or entry.name not in names} | ours
        _make_folders(folder, [name for name, _ in entries if name not in there])
        place.facts["roster"] = list(map(asdict, entries.values()))
        summary.write(place)


def _make_folders(folder: Path, names: Iterable[str]) -> None:
    try:
        for name in names:
            if _can_be_folder(folder, name):
                (folder / name).mkdir(exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write in {folder}: {error.strerror}.") from None


def _fingerprint(job: Job) -> str:
    """Sum up all that goes into a job and all that came out, so that a change to either shows."""
    files = [*job.inputs, *map(job.output, outputs.SUFFIXES)]
    digests = [digest(path.read_bytes()) if path.is_file() else None for path in files]
    facts = [version("nnlab"), job.parameters, job.hide_code, digests]
    return digest(json.dumps(facts, sort_keys=True).encode())


def _is_done(job: Job) -> bool:
    return _fingerprint(job) in record.read(job.folder).facts.get("done", [])


def _mark_done(job: Job) -> None:
    """A folder may hold the reports of several labs."""
    with record.locked(job.folder) as place:
        place.facts.setdefault("done", []).append(_fingerprint(job))
        place.write({})
