"""One report for each row of a table of jobs."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from nnlab import limits
from nnlab.errors import InputError, quoted
from nnlab.files import csv_bytes, csv_text, digest, folder_lock, publish
from nnlab.names import find, fold
from nnlab.parameters import Declaration
from nnlab.runner import index, outputs
from nnlab.runner.jobs import Job, Options
from nnlab.tables.grid import read_grid

OWN_FILES = ("index.html", "summary.csv")
STAMP = ".nnlab-job"


@dataclass(frozen=True)
class Row:
    """A row of the jobs table: a job, or the reason why it is none."""

    name: str
    typed: dict[str, str]
    job: Job | None
    error: InputError | None = None


def plan_batch(notebook: Declaration, table: Path, options: Options, folder: Path) -> list[Row]:
    """A fault of the whole table raises InputError. A fault of one row stays with that row."""
    outputs.guard([folder / name for name in OWN_FILES], (table, notebook.path))
    common = options.given()
    notebook.check(options.course_settings(notebook) | common)
    rows = []
    for name, typed in read_jobs(table, notebook).items():
        try:
            job = options.job(name, notebook, common | typed, job_folder(folder, name))
            outputs.guard_job(job)
            rows.append(Row(name, typed, job))
        except InputError as error:
            rows.append(Row(name, typed, None, error))
    return rows


def read_jobs(table: Path, notebook: Declaration) -> dict[str, dict[str, str]]:
    """Return each job's cells as text, so that a name such as 007 stays as it is."""
    grid = read_grid(table)
    headers = [at for at, row in enumerate(grid.rows) if "name" in map(fold, row)]
    if not headers:
        raise InputError(f"{table.name} needs a column headed 'name'. The other columns are parameters.")
    top, known = headers[0], ["name", *notebook.parameters]
    header = [known[find(cell.strip(), known, "parameter")] if cell.strip() else "" for cell in grid.rows[top]]
    if repeated := {heading for heading in header if heading and header.count(heading) > 1}:
        raise InputError(f"{table.name} has more than one column {quoted(sorted(repeated))}.")
    limits.check(len(grid.rows) - top - 1, limits.JOBS, "jobs")
    jobs: dict[str, dict[str, str]] = {}
    seen: dict[str, int] = {}
    for row, line in zip(grid.rows[top + 1 :], grid.lines[top + 1 :], strict=True):
        where = f"{table.name}, line {line}"
        cells = [(header[at] if at < len(header) else "", cell.strip()) for at, cell in enumerate(row) if cell.strip()]
        # R writes row numbers under an empty first heading.
        if sum(not heading for heading, _ in cells) > (not header[0] and bool(row[0].strip())):
            raise InputError(f"{where}: a cell has no heading. Put a list such as 1,2,4 in quotation marks.")
        typed = {heading: cell for heading, cell in cells if heading}
        if not (name := typed.pop("name", "")):
            raise InputError(f"{where}: the job has no name.")
        # Folder names that differ in case alone are one folder on Windows and macOS.
        if seen.setdefault(fold(name), line) != line:
            raise InputError(f"{where}: the name {name!r} is taken by line {seen[fold(name)]}.")
        jobs[name] = typed
    if not jobs:
        raise InputError(f"{table.name} has no jobs.")
    return jobs


def job_folder(folder: Path, name: str) -> Path:
    is_plain = name.isprintable() and len(name.encode()) <= 200 and not set(name) & set("/\\") and name.strip(". ")
    if (
        not is_plain
        or fold(name) in (*OWN_FILES, outputs.SUMMARY_STAMP)
        or (folder / name).resolve().parent != folder.resolve()
    ):
        raise InputError(f"The name {name!r} cannot be a folder inside {folder}.")
    return folder / name


def fingerprint(job: Job) -> bytes:
    """Sum up all that goes into a job and all that came out, so that a change to either shows."""
    files = [*job.inputs, *map(job.output, outputs.SUFFIXES)]
    digests = [digest(path.read_bytes()) if path.is_file() else None for path in files]
    return digest(
        json.dumps([version("nnlab"), job.parameters, job.hide_code, digests], sort_keys=True).encode()
    ).encode()


def is_done(job: Job) -> bool:
    stamp = job.folder / STAMP
    return stamp.is_file() and stamp.read_bytes() == fingerprint(job)


def mark_done(job: Job) -> None:
    publish({job.folder / STAMP: fingerprint(job)})


def headline_results(results: Mapping[str, Any]) -> dict[str, Any]:
    """Flatten what a teacher would check into columns."""
    flat = {
        key: results[key]
        for key in ("train_accuracy", "test_accuracy", "test_error", "chosen_hidden")
        if key in results
    }
    for position, run in enumerate(results.get("perceptrons", []), 1):
        flat[f"perceptron_{position}_test_error"] = run["test_error"]
    if "logistic" in results:
        flat |= {f"logistic_{key}": results["logistic"][key] for key in ("test_error", "diverged")}
    for fit in results.get("fits", []):
        flat |= {f"{key}_{fit['hidden']}": fit[key] for key in ("half_sse", "steps")}
    for verdict in results.get("verdicts", [])[:1]:
        flat["verdict"] = f"{verdict['model']} against {verdict['against']}: {verdict['outcome']}"
        flat |= {key: verdict[key] for key in ("difference", "low", "high")}
    return flat | {key: results[key] for key in ("recommended", "finding") if key in results}


def write_summary(rows: Sequence[Row], errors: Mapping[str, Exception], folder: Path) -> None:
    """Write the index and the answer sheet. A failed job shows no results, even if older ones exist."""
    records, entries = [], []
    for row in rows:
        record: dict[str, Any] = {"name": row.name, "status": "failed" if row.name in errors else "ok"}
        if row.job is None or row.name in errors:
            records.append((record | row.typed, {"message": errors[row.name]}))
            entries.append(index.Entry(row.name, f"Failed: {errors[row.name]}".replace(str(folder), folder.name)))
        else:
            results = json.loads(row.job.output(".json").read_bytes())
            records.append((record | results.get("parameters", {}), headline_results(results)))
            entries.append(index.entry(row.job.output(".html"), folder, row.name))
    header = list(dict.fromkeys(key for parts in zip(*records, strict=True) for part in parts for key in part))
    cells = [[_cell((settings | answers).get(key)) for key in header] for settings, answers in records]
    summary = csv_bytes(csv_text([header, *cells]))
    with folder_lock(folder):
        outputs.guard([folder / "summary.csv"], ())
        publish(
            {
                folder / "summary.csv": summary,
                folder / outputs.SUMMARY_STAMP: digest(summary).encode(),
                folder / "index.html": index.index_page(entries),
            }
        )


def _cell(value: Any) -> str:
    return "" if value is None else json.dumps(value, ensure_ascii=False) if isinstance(value, list) else str(value)
