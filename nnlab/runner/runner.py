"""Executing jobs with papermill, several at once, and publishing their reports."""

import logging
import os
import threading
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, field
from typing import Any

from nnlab import catalogue
from nnlab.errors import InputError, RunError
from nnlab.files import folder_lock, publish
from nnlab.runner import outputs
from nnlab.runner.jobs import Job
from nnlab.runner.kernel import Kernels, Manager

# Imports with cycles are not safe across threads, and one exporter serves all jobs.
_TOOLS = threading.Lock()


@dataclass(frozen=True)
class Outcome:
    job: Job
    results: dict[str, Any] = field(default_factory=dict)
    notes: Sequence[str] = ()
    error: InputError | RunError | None = None


def default_workers() -> int:
    """One more than the cores, so that a kernel boots while the others compute."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores + 1, 8)


def run_jobs(jobs: Sequence[Job], workers: int, *, bars: bool = False) -> Generator[Outcome, None, None]:
    """Yield each job's outcome as it ends. Closing the iterator kills the kernels."""
    kernels = Kernels()
    with ThreadPoolExecutor(workers) as executor:
        try:
            futures = [executor.submit(_run, job, kernels, bars) for job in jobs]
            for future in as_completed(futures):
                yield future.result()
        finally:
            executor.shutdown(wait=False, cancel_futures=True)
            kernels.stop()


def _run(job: Job, kernels: Kernels, bar: bool) -> Outcome:
    path, lab = job.notebook.path, job.notebook.lab
    is_bundled = lab is not None and path == catalogue.lab_notebook(lab)
    environment = {
        "NNLAB_NOTEBOOK": str(lab) if is_bundled else path.name,
        "NNLAB_NOTEBOOK_FOLDER": str(path.resolve().parent),
    }
    try:
        with kernels.start(environment) as manager:
            with _TOOLS:
                import papermill  # noqa: F401

                from nnlab.runner.exporter import render
            notebook = _execute(job, manager, bar)
        with _TOOLS:
            page, notes = render(notebook, path, job.hide_code)
        files = outputs.contents(job, notebook, page)
        with folder_lock(job.folder):
            if kernels.stopped:
                raise RunError("Interrupted.")
            outputs.guard_job(job)
            publish(files)
    except (InputError, RunError) as error:
        return Outcome(job, error=error)
    except Exception as error:  # A kernel that dies, or a damaged notebook, must not take the other jobs along.
        return Outcome(job, error=RunError(f"{type(error).__name__}: {_first_line(error)}"))
    return Outcome(job, outputs.payload(notebook).get("results", {}), notes)


def _execute(job: Job, manager: Manager, bar: bool) -> Any:
    import nbformat
    import papermill

    logging.getLogger("papermill").setLevel(logging.CRITICAL)
    source = nbformat.read(job.notebook.path, as_version=4)
    source.metadata.kernelspec = {"name": "python3", "display_name": "Python 3", "language": "python"}
    try:
        notebook = papermill.execute_notebook(
            source,
            None,
            job.parameters,
            km=manager,
            progress_bar=bar and {"desc": job.name, "leave": False},
            request_save_on_cell_execute=False,
        )
    except papermill.PapermillExecutionError as error:
        if error.ename == InputError.__name__:
            raise InputError(error.evalue) from None
        raise RunError(_failure(source, error.source, error.ename, error.evalue)) from None
    # papermill takes sys.exit(0) for success, and skips the remaining cells.
    for cell in notebook.cells:
        if any(output.output_type == "error" for output in cell.get("outputs", [])):
            raise RunError(_failure(source, cell.source, "SystemExit", "the notebook stopped early"))
    notebook.metadata.papermill.input_path = job.notebook.path.name
    return notebook


def _failure(notebook: Any, code: str, kind: str, message: str) -> str:
    """Count cells as the user's notebook has them, without the one that papermill adds."""
    sources = [cell.source for cell in notebook.cells if cell.cell_type == "code"]
    where = f"Code cell {sources.index(code) + 1}" if code in sources else "A cell"
    return f"{where} ({_first_line(code)[:60]}) failed with {kind}: {message.strip()[:1000]}"


def _first_line(text: object) -> str:
    return str(text).strip().partition("\n")[0]
