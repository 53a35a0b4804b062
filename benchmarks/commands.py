"""The command line against stock papermill and nbconvert, and the budgets."""

import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nnlab
from benchmarks.timing import Contest, timed
from nnlab import catalogue

JOBS = 30


def call(module, *arguments, env=None, status=0):
    done = subprocess.run([sys.executable, "-m", module, *map(str, arguments)], capture_output=True, env=env)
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


def stock_peers(make_run):
    return {
        "papermill, nbconvert, as requirements.txt installs them": (make_run(False), 2),
        "papermill, nbconvert, without the `jupyter` metapackage": (make_run(True), 2),
    }


def run():
    def loop(folder, lean):
        for lab in catalogue.LABS:
            stock(folder, lean, lab, lab)

    return Contest(
        "`nnlab run`, all three labs (budget 12 s)",
        in_folder(lambda folder: call("nnlab", "run", "--out", folder)),
        stock_peers(lambda lean: in_folder(lambda folder: loop(folder, lean))),
    )


def batch():
    """Both sides run two jobs at a time. The time outside the cells is the total less half the cells' sum."""

    def measure(work):
        def run():
            with tempfile.TemporaryDirectory() as folder:
                start = time.perf_counter()
                work(folder)
                total = time.perf_counter() - start
                cells = [c for path in Path(folder).rglob("*.ipynb") for c in json.loads(path.read_bytes())["cells"]]
                return total - sum(cell["metadata"]["papermill"]["duration"] for cell in cells) / 2, total

        return run

    def ours(folder):
        jobs = Path(folder, "jobs.csv")
        jobs.write_text("name,split_seed\n" + "".join(f"job{seed},{seed}\n" for seed in range(JOBS)))
        call("nnlab", "batch", "spam", jobs, "--out", folder, "--jobs", 2)

    def loop(folder, lean):
        with ThreadPoolExecutor(2) as executor:
            list(executor.map(lambda n: stock(folder, lean, "spam", n, "-p", "split_seed", n), range(JOBS)))

    return Contest(
        f"`nnlab batch`, {JOBS} spam jobs, outside the cells (total seconds)",
        measure(ours),
        stock_peers(lambda lean: measure(lambda folder: loop(folder, lean))),
    )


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
