"""One report for each row of a roster."""

import difflib
import json
import re
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path

from nnlab import limits
from nnlab.classroom import summary
from nnlab.classroom.sheets import SUMMARY
from nnlab.classroom.summary import Entry
from nnlab.errors import InputError, RunError, quoted
from nnlab.files import digest, publish
from nnlab.names import fold
from nnlab.parameters import Declaration
from nnlab.reading.grid import read_grid
from nnlab.runner import cells, index, outputs, record
from nnlab.runner.jobs import Job, Options
from nnlab.runner.runner import run_jobs

HANDOUT = "handout"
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
        cells.exercises(notebook.path)
    rows = [Row(entry) for entry in read_roster(roster, notebook)]
    for row in rows:
        name = row.entry.name
        try:
            if not _can_be_folder(folder, name) or (exercises and fold(name) == HANDOUT):
                raise InputError(f"The name {name!r} cannot be a folder inside {folder}, on every system.")
            job = options.job(name, notebook, common | row.entry.typed, folder / name)
            outputs.guard(job)
            row.job = job
            if not _is_done(job):
                row.entry.status = "not finished"
        except InputError as error:
            row.end(error)
    return rows


def read_roster(roster: Path, notebook: Declaration) -> list[Entry]:
    """Cells stay text, so that a name such as 007 stays as it is."""
    grid = read_grid(roster)
    headers = [at for at, row in enumerate(grid.rows) if "name" in map(fold, row)]
    if not headers:
        raise InputError(f"{roster.name} needs a column headed 'name'. The other columns are parameters.")
    top = headers[0]
    header = [_heading(cell.strip(), ["name", *notebook.parameters]) for cell in grid.rows[top]]
    if repeated := {heading for heading in header if heading and header.count(heading) > 1}:
        raise InputError(f"{roster.name} has more than one column {quoted(sorted(repeated))}.")
    limits.check(len(grid.rows) - top - 1, limits.JOBS, "jobs")
    entries = []
    seen: dict[str, int] = {}
    for row, line in zip(grid.rows[top + 1 :], grid.lines[top + 1 :], strict=True):
        where = f"{roster.name}, line {line}"
        carried = _by_heading(header, row, where)
        if not (name := carried.pop("name", "")):
            raise InputError(f"{where}: the job has no name.")
        # Folder names that differ in case alone are one folder on Windows and macOS.
        if seen.setdefault(fold(name), line) != line:
            raise InputError(f"{where}: the name {name!r} is taken by line {seen[fold(name)]}.")
        typed = {heading: carried.pop(heading) for heading in notebook.parameters if heading in carried}
        entries.append(Entry(name, notebook.path.stem, typed, carried))
    if not entries:
        raise InputError(f"{roster.name} has no jobs.")
    return entries


def _by_heading(header: Sequence[str], row: Sequence[str], where: str) -> dict[str, str]:
    given = [(header[at] if at < len(header) else "", cell.strip()) for at, cell in enumerate(row) if cell.strip()]
    # R writes row numbers under an empty first heading.
    if sum(not heading for heading, _ in given) > (not header[0] and bool(row[0].strip())):
        raise InputError(f"{where}: a cell has no heading. Put a list such as 1,2,4 in quotation marks.")
    return {heading: cell for heading, cell in given if heading}


def _heading(cell: str, known: Sequence[str]) -> str:
    names = {fold(name): name for name in known}
    if (
        cell not in known
        and fold(cell) not in names
        and (close := difflib.get_close_matches(fold(cell), names, 1, 0.75))
    ):
        raise InputError(
            f"There is no parameter {cell!r}. Did you mean {names[close[0]]!r}? If not, rename the column."
        )
    return cell if cell in known else names.get(fold(cell), cell)


def _can_be_folder(folder: Path, name: str) -> bool:
    is_plain = name.isprintable() and len(name.encode()) <= 200 and not set(name) & set("/\\") and name.strip(". ")
    if not is_plain or fold(name) in (index.INDEX, SUMMARY) or fold(name).startswith(".nnlab"):
        return False
    path = folder / name
    return path.resolve().parent == folder.resolve() and (not NOT_ON_WINDOWS.search(name) or name in _listing(folder))


def _listing(folder: Path) -> set[str]:
    return {path.name for path in folder.glob("*")}


def hand_out(rows: Iterable[Row], folder: Path, exercises: bool) -> None:
    """Write each student's exercises with their table. A handout that is there already follows its job."""
    for row in rows:
        if not (job := row.job):
            continue
        path = folder / HANDOUT / job.name / f"{job.stem}.ipynb"
        if not exercises and not path.exists():
            continue
        try:
            record.guard(path.parent, [path.name], job.inputs)
            notebook = cells.exercises(job.notebook.path)
            values = job.values(lambda table: f"./{table.name}")
            cells.set_values(notebook, values | {"author": values.get("author") or job.name})
            with record.locked(path.parent) as place:
                if job.table:
                    publish({path.with_name(job.table.name): job.table.read_bytes()})
                place.write({path.name: outputs.notebook_bytes(notebook)})
        except InputError as error:
            row.end(error)


def share_numbers(rows: Sequence[Row]) -> bool:
    """Whether some students would get the same numbers, for want of a column `seed`."""
    settings = [repr(row.job.parameters | {"author": "", "title": ""}) for row in rows if row.job]
    return not any("seed" in row.entry.typed for row in rows) and len(set(settings)) < len(settings)


def run_batch(rows: Sequence[Row], folder: Path, workers: int | None, tell: Callable[[str], None]) -> None:
    """Run what is not finished. The sheet disowns a report before its job starts, so a kill leaves it true."""
    waiting = {row.entry.name: row for row in rows if row.entry.status == "not finished"}
    _record(rows, folder)
    recorded = time.monotonic()
    try:
        with closing(run_jobs([row.job for row in waiting.values() if row.job], workers, tell)) as running:
            for run in running:
                for note in run.notes:
                    tell(f"{run.job.name}: {note}")
                if run.error:
                    tell(f"Error in {run.job.name}: {run.error}")
                else:
                    _mark_done(run.job)
                waiting[run.job.name].end(run.error)
                if time.monotonic() - recorded > len(rows) / 20:  # A long sheet is slow to write.
                    _record(rows, folder)
                    recorded = time.monotonic()
    finally:
        _record(rows, folder)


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
        for name, _ in entries:
            if name not in there and _can_be_folder(folder, name):
                (folder / name).mkdir(exist_ok=True)
        place.facts["roster"] = list(map(asdict, entries.values()))
        summary.write(place)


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
