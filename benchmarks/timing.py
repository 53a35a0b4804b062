"""What the speed benchmarks share."""

import shutil
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

# One timed run: its seconds, then any errors that it reached.
Run = Callable[[], tuple[float, ...]]


@dataclass(frozen=True)
class Contest:
    work: str
    ours: Run
    peers: dict[str, tuple[Run, float | str]] = field(default_factory=dict)  # Each with its target ratio.
    repeats: int = 3


class Skipped(Exception):
    pass


def timed(work: Callable[[], object]) -> Run:
    def run() -> tuple[float, ...]:
        start = time.perf_counter()
        errors = work()
        seconds = time.perf_counter() - start
        return (seconds, *errors) if isinstance(errors, tuple) else (seconds, errors) if errors else (seconds,)

    return run


@cache
def rscript() -> str:
    """Return an R that has the peers, installing one from conda-forge if need be."""
    own = ROOT / ".peers/bin/Rscript"
    for candidate in filter(None, [own.exists() and str(own), shutil.which("Rscript")]):
        check = subprocess.run([candidate, "-e", "library(neuralnet); library(nnet)"], capture_output=True)
        if check.returncode == 0:
            return candidate
    if installer := shutil.which("micromamba") or shutil.which("conda"):
        packages = ["r-base", "r-neuralnet", "r-nnet", "r-jsonlite"]
        command = [installer, "create", "-qy", "-p", ROOT / ".peers", "-c", "conda-forge", *packages]
        if subprocess.run(command, capture_output=True).returncode == 0:
            return str(own)
    raise Skipped("needs R with neuralnet and nnet, or micromamba to install it")
