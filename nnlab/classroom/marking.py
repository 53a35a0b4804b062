"""Marking a download: each notebook runs as a job, and the folder's sheets follow as the jobs end."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from nnlab import catalogue
from nnlab.classroom import course, download, gradebook, marksheets, sheets, summary
from nnlab.classroom.download import File, Submission
from nnlab.classroom.examination import Examiner
from nnlab.classroom.ledger import NOT_MARKED, OTHER_FILE, UNREADABLE, Attempt, Ledger
from nnlab.classroom.matching import Directory, words
from nnlab.classroom.rubric import Rubric
from nnlab.classroom.sheets import MARKS
from nnlab.errors import InputError
from nnlab.files import digest
from nnlab.parameters import Declaration
from nnlab.runner import record
from nnlab.runner.jobs import Job
from nnlab.runner.runner import Run, run_jobs


@dataclass(frozen=True)
class Request:
    """What `nnlab mark` was asked for."""

    download: Path
    out: Path
    class_folder: Path | None = None
    labs: Sequence[Path] = ()
    seconds: float = 300
    workers: int | None = None


def mark(request: Request, tell: Callable[[str], None]) -> list[gradebook.Row]:
    """Return the rows of the whole marks folder, those of earlier markings included."""
    _guard(request)
    taught = course.load(request.class_folder) if request.class_folder else None
    directory = Directory(taught.students.values() if taught else ())
    examiner = Examiner(_rubrics(request.labs, taught), request.seconds, taught, directory)
    with tempfile.TemporaryDirectory(prefix="nnlab-", ignore_cleanup_errors=True) as scratch:
        skipped = {folder.resolve() for folder in (request.out, request.class_folder) if folder}
        files = download.collect(request.download, Path(scratch), skipped)
        submissions, others = download.submissions(files)
        if not submissions and not (taught and others) and not any(file.fault for file in others):
            raise InputError(f"There is no notebook in or below {request.download}.")
        # The lock lasts, so that two markings into one folder take turns.
        with record.locked(request.out) as folder:
            return Marking(folder, examiner, tell).run(submissions, others, request.workers)


def _guard(request: Request) -> None:
    out = request.out
    if request.download.resolve().is_relative_to(out.resolve()):
        raise InputError(f"The submissions are in {out}, and must stay untouched. Choose another --out.")
    summary.guard(out, (), MARKS)
    if request.class_folder:
        record.guard(out, [marksheets.MOODLE, marksheets.CANVAS])
    elif record.read(out).facts.get("has_class"):
        raise InputError(f"{out} holds the marks of a class. Name its folder with --class, or choose another --out.")


def _rubrics(own: Sequence[Path], taught: course.Course | None) -> list[Rubric]:
    """A lab that is named comes first, so that it can stand in for the class's or a bundled one."""
    rubrics = list(map(Rubric, own))
    for path, rubric in zip(own, rubrics, strict=True):
        if not rubric.checks:
            raise InputError(f"{path.name} has no cell tagged 'check', so there is nothing to mark against.")
    named = {rubric.name for rubric in rubrics}
    known = (
        taught.rubrics if taught else [Rubric(catalogue.lab_notebook(lab), is_named=False) for lab in catalogue.LABS]
    )
    return rubrics + [rubric for rubric in known if rubric.name not in named]


class Marking:
    def __init__(self, folder: record.Record, examiner: Examiner, tell: Callable[[str], None]) -> None:
        self._folder = folder
        self._examiner = examiner
        self._tell = tell
        self._ledger = Ledger(folder.facts.get("marks", []))
        self._rows: list[gradebook.Row] = []

    def run(
        self, submissions: Sequence[Submission], others: Sequence[File], workers: int | None
    ) -> list[gradebook.Row]:
        for earlier in self._ledger:
            if not earlier.owner:
                self._find_owner(earlier)
        waiting = self._enter(submissions, others)
        out = self._folder.folder
        jobs = [Job(name, Declaration(own.file.path, None, {}), {}, out, name) for name, (own, _) in waiting.items()]

        def work(run: Run) -> None:
            submission, attempt = waiting[run.job.name]
            run.results["page"] = self._examiner.mark(submission, attempt, run.launcher)

        with sheets.Saver(self._save) as saver, closing(run_jobs(jobs, workers, self._tell, work, labs=True)) as runs:
            for run in runs:
                self._finish(waiting[run.job.name][1], run)
                saver.tick()
            self._give_labs({file.name for file in [*others, *(own.file for own in submissions)]})
        return self._rows

    def _enter(
        self, submissions: Sequence[Submission], others: Sequence[File]
    ) -> dict[str, tuple[Submission, Attempt]]:
        """Give every file its place in the ledger before anything runs. Return the notebooks to run."""
        waiting = {}
        accompanying = set()
        for submission in submissions:
            attempt = self._attempt(submission.file, NOT_MARKED)
            attempt.beside = list(self._own_files(submission, attempt))
            accompanying.update(attempt.beside)
            if attempt.status == NOT_MARKED:
                waiting[attempt.file] = submission, replace(attempt)
            self._ledger.add(attempt)
        for file in others:
            if file.name not in accompanying:
                self._ledger.add(self._attempt(file, OTHER_FILE))
        return waiting

    def _own_files(self, submission: Submission, attempt: Attempt) -> Iterator[str]:
        """Yield the files that are plainly part of this submission, and so need no row."""
        for file in submission.beside if submission.is_alone else ():
            is_own = download.sender(file.name) is None or file.place.is_relative_to(submission.file.place.parent)
            if is_own and not file.fault and self._examiner.directory.match(file.name).owner in ("", attempt.owner):
                yield file.name

    def _attempt(self, file: File, status: str) -> Attempt:
        attempt = Attempt(file.name, status)
        fault = file.fault
        try:
            attempt.checksum = "unread" if fault or status == OTHER_FILE else digest(file.path.read_bytes())
        except OSError as error:
            attempt.checksum = "unread"
            fault = f"cannot be read: {error.strerror}."
        if fault:
            attempt.status = UNREADABLE
            attempt.message = f"{file.place.name} {fault}"
        self._find_owner(attempt)
        return attempt

    def _find_owner(self, attempt: Attempt) -> None:
        if self._examiner.course:
            match = self._examiner.directory.match(attempt.file, attempt.author, attempt.seed)
            if match.owner or not attempt.flags:
                attempt.owner = match.owner
                attempt.is_certain = match.is_certain
                attempt.flags = [match.doubt] if match.doubt else []
                attempt.traces.pop(match.owner, None)

    def _finish(self, attempt: Attempt, run: Run) -> None:
        page = run.results.pop("page", None)
        if run.error:
            self._tell(f"Error in {attempt.file}: {run.error}")
            attempt.message = f"{attempt.message} Marking could not finish: {run.error}".strip()
        if not self._ledger.add(attempt):
            self._tell(f"{attempt.file} got no marks this time ({attempt.status}), so it keeps its earlier ones.")
        elif page:
            self._ledger.name_page(attempt)
            path = self._folder.folder / attempt.page
            try:
                with record.locked(path.parent) as place:
                    place.write({path.name: page})
            except InputError as error:
                self._tell(f"Error in {attempt.file}: {error}")
                attempt.page = ""

    def _give_labs(self, names: set[str]) -> None:
        """A file that is no readable notebook belongs to the lab that it names, or else to that of its download."""
        if not self._examiner.course:
            return
        attempts = [attempt for attempt in self._ledger if attempt.file in names]
        known = {rubric.name for rubric in self._examiner.rubrics}
        handed_in = {attempt.lab for attempt in attempts if attempt.marks}
        for attempt in attempts:
            labs = known.intersection(words(attempt.file)) or handed_in or known
            if attempt.status in (UNREADABLE, OTHER_FILE) and len(labs) == 1:
                (attempt.lab,) = labs

    def _save(self) -> None:
        taught = self._examiner.course
        attempts = list(self._ledger)
        self._rows = gradebook.by_student(attempts, taught.students) if taught else gradebook.by_file(attempts)
        self._folder.facts |= {"marks": list(map(vars, attempts)), "has_class": bool(taught)}
        self._folder.write(marksheets.of_class(self._rows) if taught else marksheets.plain(self._rows))
