"""Reports on long and wide tables."""

import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import datasets

from benchmarks import released
from benchmarks.commands import call, in_folder
from benchmarks.timing import Contest


@cache
def scratch():
    return tempfile.TemporaryDirectory()


@cache
def table(rows, columns, *, classes):
    """Friedman's first problem. With no columns, ten text columns of 90 levels, three of which matter."""
    if columns:
        X, y = datasets.make_friedman1(rows, columns - 1, noise=1, random_state=0)
        frame = pd.DataFrame(X).round(6)
    else:
        rng = np.random.default_rng(0)
        codes = rng.integers(90, size=(rows, 10))
        y = rng.normal(size=90)[codes[:, :3]].sum(axis=1) + rng.normal(size=rows)
        frame = pd.DataFrame(codes).map("level {}".format)
    path = Path(scratch().name, f"{rows}-{columns}-{classes}.csv")
    frame.add_prefix("x").assign(y=y > y.mean() if classes else y.round(6)).to_csv(path, index=False)
    return path


def report(lab, rows, columns):
    path = table(rows, columns, classes=lab in ("sex", "spam"))
    return in_folder(lambda folder: call("nnlab", "run", lab, "-p", "data", path, "--out", folder))


def shapes(lab):
    others = {"5,000 x 300": (5000, 300), "300,000 x 10": (300_000, 10), "2,000 x 10 of 90 levels": (2000, 0)}
    peers = {f"the same on {name}": (report(lab, *shape), "at most 2") for name, shape in others.items()}
    return Contest(f"The {lab} report on 100,000 x 20", report(lab, 100_000, 20), peers, repeats=1)


def against_released(title, path):
    """Both are told the features, so that neither gains by leaving a column out."""
    features = ",".join(pd.read_csv(path, nrows=0).columns[:-1])

    def run(env=None):
        return in_folder(lambda folder: call("nnlab", "run", path, "-p", "features", features, env=env, cwd=folder))

    peer = run(released.unpack(released.RELEASED, scratch().name))
    return Contest(f"The table report on {title}", run(), {"nnlab 0.2.0": (peer, 1)}, repeats=3)


def many_rows():
    return against_released("100,000 x 20", table(100_000, 20, classes=False))


def many_labels():
    return against_released("2,000 rows with 900 labels", table(2000, 0, classes=False))


def long_sex():
    return shapes("sex")


def long_spam():
    return shapes("spam")


def long_mortality():
    return shapes("mortality")


def long_table():
    return shapes("table")
