"""Reading and reporting on 100,000 rows of 20 columns."""

import tempfile
from functools import cache
from pathlib import Path

import pandas as pd
from sklearn import datasets

import nnlab
from benchmarks.commands import call, in_folder
from benchmarks.timing import Contest, timed


@cache
def scratch():
    return tempfile.TemporaryDirectory()


@cache
def table(*, classes):
    X, y = datasets.make_friedman1(100_000, 19, noise=1, random_state=0)
    path = Path(scratch().name, "classes.csv" if classes else "numbers.csv")
    pd.DataFrame(X).add_prefix("x").assign(y=y > y.mean() if classes else y).round(6).to_csv(path, index=False)
    return path


def reading():
    path = table(classes=False)
    return Contest(
        "`read_table`, 100,000 x 20 (thousands of rows)",
        timed(lambda: len(nnlab.read_table(path)) / 1000),
        {"`pandas.read_csv`": (timed(lambda: len(pd.read_csv(path)) / 1000), 2)},
    )


def long_report(lab):
    path = table(classes=lab != "mortality")
    run = in_folder(lambda folder: call("nnlab", "run", lab, "-p", "data", path, "--out", folder))
    return Contest(f"The {lab} report on 100,000 x 20 (budget about 60 s)", run, repeats=1)


def long_sex():
    return long_report("sex")


def long_spam():
    return long_report("spam")


def long_mortality():
    return long_report("mortality")
