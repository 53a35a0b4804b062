"""The command line against stock papermill and nbconvert, and the budgets."""

import csv
import importlib.util
import json
import os
import subprocess
import sys
import tempfile
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nbformat

import nnlab
from benchmarks.timing import Contest, timed
from nnlab import catalogue
from nnlab.runner import cells

JOBS = 30


def call(module, *arguments, env=None, status=0, cwd=None):
    done = subprocess.run([sys.executable, "-m", module, *map(str, arguments)], capture_output=True, env=env, cwd=cwd)
    if done.returncode != status:
        raise RuntimeError(done.stderr.decode())


def stock(folder, lean, lab, name, *parameters):
    """With `lean`, the peer is spared the slow import that the `jupyter` metapackage brings."""
    Path(folder, "rfc3987_syntax.py").write_text("raise ImportError")
    env = os.environ | {"PYTHONPATH": folder} if lean else None
    executed = Path(folder, f"{name}.ipynb")
    call("papermill", catalogue.lab_notebook(lab), executed, *parameters, env=env)
    call("nbconvert", "--to", "html", executed, env=env)


def in_folder(work):
    def run():
        with tempfile.TemporaryDirectory() as folder:
            return timed(lambda: work(folder))()

    return run


def stock_peers(make_run, target=2):
    return {
        "papermill, nbconvert, as requirements.txt installs them": (make_run(False), target),
        "papermill, nbconvert, without the `jupyter` metapackage": (make_run(True), 2),
    }


def run():
    def loop(folder, lean):
        for lab in catalogue.LABS:
            stock(folder, lean, lab, lab)

    return Contest(
        "`nnlab run`, all three labs (budget 12 s)",
        in_folder(lambda folder: call("nnlab", "run", "--out", folder)),
        stock_peers(lambda lean: in_folder(lambda folder: loop(folder, lean)), target=5),
    )


def batch():
    """Both sides run two jobs at a time. The time outside the cells is the total less half the cells' sum."""

    def measure(work):
        def run():
            with tempfile.TemporaryDirectory() as folder:
                start = time.perf_counter()
                work(folder)
                total = time.perf_counter() - start
                ran = [c for path in Path(folder).rglob("*.ipynb") for c in json.loads(path.read_bytes())["cells"]]
                return total - sum(cell["metadata"]["papermill"]["duration"] for cell in ran) / 2, total

        return run

    def ours(folder):
        jobs = Path(folder, "jobs.csv")
        jobs.write_text("name,seed\n" + "".join(f"job{seed},{seed}\n" for seed in range(JOBS)))
        call("nnlab", "batch", "spam", jobs, "--out", folder, "--jobs", 2)

    def loop(folder, lean):
        with ThreadPoolExecutor(2) as executor:
            list(executor.map(lambda n: stock(folder, lean, "spam", n, "-p", "seed", n), range(JOBS)))

    return Contest(
        f"`nnlab batch`, {JOBS} spam jobs, outside the cells (total seconds)",
        measure(ours),
        stock_peers(lambda lean: measure(lambda folder: loop(folder, lean))),
        repeats=1,
    )


def write_source(path):
    """Write the solved spam lab, with nbgrader's own marks on its cells."""
    notebook = cells.read(catalogue.lab_notebook("spam"))
    for cell in cells.tagged(notebook, "parameters", "exercise", "check"):
        is_test = "check" in cell.metadata.tags
        role = {"grade": True, "points": 1} if is_test else {"grade": False}
        cell.metadata.nbgrader = role | {"solution": not is_test, "locked": is_test, "task": False}
        cell.metadata.nbgrader |= {"grade_id": cell.id, "schema_version": 3}
    path.parent.mkdir(parents=True)
    nbformat.write(notebook, path)


def hand_in(folder):
    """Give a class its handouts, and zip them as Moodle would, with the lab's solutions written in."""
    roster = Path(folder, "roster.csv")
    roster.write_text("name,seed\n" + "".join(f"student{seed},{seed}\n" for seed in range(JOBS)))
    call("nnlab", "batch", "spam", roster, "--exercises", "--out", Path(folder, "class"))
    solutions = cells.tagged(cells.read(catalogue.lab_notebook("spam")), "exercise")
    with zipfile.ZipFile(Path(folder, "download.zip"), "w", zipfile.ZIP_DEFLATED) as download:
        for number, path in enumerate(Path(folder).glob("class/handout/*/*.ipynb"), 1):
            notebook = nbformat.read(path, 4)
            for cell, solution in zip(cells.tagged(notebook, "exercise"), solutions, strict=True):
                cell.source = solution.source
            download.writestr(f"{path.parent.name}_{number}_assignsubmission_file/lab.ipynb", nbformat.writes(notebook))


def marking(*options, **expected):
    """Time `nnlab mark`, and see that every row of its sheet has these cells."""

    def run():
        with tempfile.TemporaryDirectory() as folder:
            hand_in(folder)
            result = timed(lambda: call("nnlab", "mark", "download.zip", *options, cwd=folder))()
            rows = csv.DictReader(Path(folder, "marks/marks.csv").read_text("utf-8-sig").splitlines())
            assert [{column: row[column] for column in expected} for row in rows] == [expected] * JOBS
            return result

    return run


def autograde():
    """nbgrader takes one notebook at a time, and its pages are a further command."""
    with tempfile.TemporaryDirectory() as folder:
        write_source(Path(folder, "source/lab/spam.ipynb"))
        call("nbgrader", "generate_assignment", "lab", "--ClearSolutions.enabled=False", cwd=folder)
        for seed in range(JOBS):
            notebook = nbformat.read(Path(folder, "release/lab/spam.ipynb"), 4)
            cells.set_values(notebook, {"seed": seed})
            Path(folder, f"submitted/s{seed}/lab").mkdir(parents=True)
            nbformat.write(notebook, Path(folder, f"submitted/s{seed}/lab/spam.ipynb"))
        result = timed(lambda: call("nbgrader", "autograde", "lab", cwd=folder))()
        graded = [path.read_text("utf-8") for path in Path(folder).glob("autograded/*/lab/spam.ipynb")]
        assert [catalogue.RESULTS_MIME in text for text in graded] == [True] * JOBS
        return result


def marking_peer():
    def loop(folder):
        for seed in range(JOBS):
            stock(folder, False, "spam", seed, "-p", "seed", seed)

    if importlib.util.find_spec("nbgrader"):
        return {"nbgrader autograde": (autograde, 3.6)}
    return {"papermill, nbconvert": (in_folder(loop), 3.6)}


def mark():
    """Only the marking is timed. With a class, nnlab leaves out the comparison of models, which the peer runs."""
    ours = marking("--class", "class", status="ok", agrees="yes", flags="")
    return Contest(f"`nnlab mark --class`, {JOBS} spam submissions", ours, marking_peer(), repeats=1)


def mark_whole():
    """Without a class, both sides run every notebook to its end."""
    return Contest(f"`nnlab mark`, {JOBS} spam submissions, no class", marking(status="ok"), marking_peer(), repeats=1)


def usage():
    return Contest("`nnlab --help` (budget 0.3 s)", timed(lambda: call("nnlab", "--help")), repeats=5)


def params():
    return Contest("`nnlab params sex` (budget 0.3 s)", timed(lambda: call("nnlab", "params", "sex")), repeats=5)


def refusal():
    refuse = timed(lambda: call("nnlab", "run", "-p", "hiden", 4, status=2))
    return Contest("A parameter error (budget 0.3 s)", refuse, repeats=5)


def redraw():
    explorers = [nnlab.explore(name) for name in ("body", "spambase", "us_mortality")]

    def slowest():
        return max(timed(explorer.redraw)() for explorer in explorers)

    return Contest("An `explore` redraw, the slowest bundled table (budget 0.2 s)", slowest, repeats=5)
