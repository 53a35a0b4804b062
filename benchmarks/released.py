"""Running an earlier commit of nnlab, with today's libraries."""

import io
import os
import subprocess
import sys
import tarfile
from pathlib import Path

from benchmarks.timing import ROOT

RELEASED = "35f9ef7"


def unpack(commit, folder):
    """Return the environment in which `python -m nnlab` is that commit."""
    archive = subprocess.run(["git", "archive", commit], cwd=ROOT, check=True, capture_output=True).stdout
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(Path(folder, commit))
    return os.environ | {"PYTHONPATH": str(Path(folder, commit)), "PYTHONSAFEPATH": "1"}


def run(*arguments, environment=None, folder=None):
    command = [sys.executable, "-m", "nnlab", *map(str, arguments)]
    return subprocess.run(command, env=environment, cwd=folder, capture_output=True, text=True)
