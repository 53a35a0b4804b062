"""Executing jobs with papermill, several at once, and publishing their reports."""

import logging
import re
import threading
import time
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

lazy import nbformat
lazy from papermill.engines import NBClientEngine

from nnlab import catalogue, limits
from nnlab.errors import InputError, RunError
from nnlab.runner import cells, outputs
from nnlab.runner.jobs import Job
from nnlab.runner.launcher import Launcher
lazy from nnlab.runner import exporter, kernel

PROGRESS_SECONDS = 12
# What every lab imports sooner or later, and what some do, which is worth importing ahead only for many jobs.
LAB_MODULES = ["nnlab.lab", "bs4", "scipy.special", "matplotlib.backends.backend_agg"]
RARER_MODULES = ["scipy.optimize"]
# Imports with cycles are not safe across threads, and one exporter serves all jobs.
TOOLS = threading.Lock()


@dataclass
class Run:
    """A job on its way, and then its outcome."""

    job: Job
    launcher: Launcher
    section: str | None = None  # Where it is, while it runs.
    results: dict[str, Any] = field(default_factory=dict)
    notes: Sequence[str] = ()
    error: InputError | RunError | None = None

    def execute(self, notebook: Any) -> None:
        """Run the notebook in place, in its own folder, up to its first failure."""
        path = self.job.notebook.path
        code = cells.code(notebook)
        where = "The notebook"

        def follow(cell: Any, **_: Any) -> None:
            nonlocal where
            if cell.cell_type == "code":
                where = _name(code, cell)
            elif headings := re.findall(r"(?m)^## +(.+)", cell.source):
                self.section = headings[-1]

        notebook.metadata.papermill = {"input_path": path.name}
        environment = {"NNLAB_NOTEBOOK": self.job.typed_notebook, "NNLAB_MODEL": self.job.output(".model.json").name}
        with kernel.start(self.launcher, path.parent, environment) as running:
            try:
                settings = {"progress_bar": False, "on_cell_start": follow, **kernel.PATIENCE}
                NBClientEngine.execute_notebook(notebook, "python3", km=running, **settings)
            except (RuntimeError, TimeoutError) as error:
                self.error = RunError(f"{where} failed: {_first_line(error)}.")
                return
        for cell in code:
            outputs.join_streams(cell)
        self.error = _first_failure(code)


def _first_failure(code: list[Any]) -> InputError | RunError | None:
    for cell in code:
        for output in cell.outputs:
            if output.output_type == "error" and output.ename == InputError.__name__:
                return InputError(output.evalue)
            if output.output_type == "error":
                message = "the notebook stopped early" if output.ename == "SystemExit" else output.evalue.strip()[:1000]
                return RunError(f"{_name(code, cell)} failed with {output.ename}: {message}".removesuffix(": "))
    return None


def report(run: Run) -> None:
    """Make a job's report. Its table is named in full for the kernel, and for the page without its folder."""
    job = run.job
    notebook = cells.read(job.notebook.path)
    cells.set_values(notebook, job.values(str))
    run.execute(notebook)
    if run.error:
        return
    cells.set_values(notebook, job.values(lambda table: table.name))
    with TOOLS:
        page, run.notes, card = exporter.render_with_card(notebook, job.notebook.path, job.hide_code)
    notebook.metadata.papermill.parameters = job.values(job.path_from_report)
    cells.set_values(notebook, notebook.metadata.papermill.parameters)
    outputs.write(job, notebook, page, card)
    run.results = outputs.payload(notebook).get("results", {})


def run_jobs(
    jobs: Sequence[Job],
    workers: int | None = None,
    tell: Callable[[str], None] = lambda progress: None,
    work: Callable[[Run], None] = report,
    labs: bool = False,
) -> Generator[Run]:
    """Yield each job's run as it ends, and `tell` how far long ones are. Closing the iterator kills the kernels."""
    if not jobs:
        return
    cores = limits.cores()
    # One more than the cores, so that a kernel starts while the others compute.
    workers = min(workers or min(cores + 1, 8), len(jobs))
    modules = LAB_MODULES + RARER_MODULES if len(jobs) > len(catalogue.LABS) else LAB_MODULES
    launcher = Launcher(modules if labs or any(job.notebook.lab for job in jobs) else (), max(cores // workers, 1))
    runs = [Run(job, launcher) for job in jobs]
    began = told = time.monotonic()
    with ThreadPoolExecutor(workers) as executor:
        try:
            waiting = {executor.submit(_attempt, work, run) for run in runs}
            while waiting:
                ended, waiting = wait(waiting, told + PROGRESS_SECONDS - time.monotonic(), FIRST_COMPLETED)
                yield from (future.result() for future in ended)
                if waiting and time.monotonic() >= told + PROGRESS_SECONDS:
                    told = time.monotonic()
                    tell(f"[{told - began:.0f} s] {_progress(runs, len(waiting))}")
        finally:
            executor.shutdown(wait=False, cancel_futures=True)
            launcher.stop()


def _progress(runs: Sequence[Run], waiting: int) -> str:
    parts = [f"{len(runs) - waiting} of {len(runs)} done"] if len(runs) > 1 else []
    return "; ".join(parts + [f"{run.job.name}: {section}" for run in runs if (section := run.section)])


def _attempt(work: Callable[[Run], None], run: Run) -> Run:
    run.section = "running"
    try:
        with TOOLS:
            _load_tools()
        work(run)
    except (InputError, RunError) as error:
        run.error = error
    except Exception as error:  # A damaged notebook must not take the other jobs along.
        run.error = RunError(f"{type(error).__name__}: {_first_line(error)}")
    run.section = None
    return run


@cache
def _load_tools() -> None:
    """Import papermill and compile the page's template, while the launcher imports its own libraries."""
    for module in "papermill", "nnlab.runner.kernel":
        import_module(module)
    logging.getLogger("papermill").setLevel(logging.CRITICAL)
    exporter.render(nbformat.v4.new_notebook(), Path("empty"), False)


def _name(code: list[Any], cell: Any) -> str:
    return f"Code cell {code.index(cell) + 1} ({cell_name(cell)})"


def cell_name(cell: Any) -> str:
    return _first_line(re.sub(r"(?m)^#.*", "", cell.source))[:60]


def _first_line(text: object) -> str:
    return str(text).strip().partition("\n")[0]
