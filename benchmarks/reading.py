"""Reading 100,000 rows of 20 columns, and predicting them: clean, or with a title, gaps and decimal commas."""

import tempfile
import warnings
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import datasets

import nnlab
from benchmarks.timing import Contest, timed
from nnlab.estimators.linear import Ridge
from nnlab.files import csv_bytes
from nnlab.models.scales import Spread
from nnlab.prediction import predict_file
from nnlab.preparing.problem import prepare
from nnlab.reading.frame import Table

# What pandas has to be told of each file, and nnlab finds out.
FORMATS = {"clean": {}, "messy": {"sep": ";", "decimal": ","}}
TITLES = {"clean": "", "messy": "Measurements, May\n\n"}
TARGET = 0.33  # At most three times the time of pandas.


@cache
def scratch():
    """Write both tables, and a model of their last column."""
    folder = tempfile.TemporaryDirectory()
    X, y = datasets.make_friedman1(100_000, 19, noise=1, random_state=0)
    table = pd.DataFrame(X).add_prefix("x").assign(y=y).round(6)
    gaps = np.random.default_rng(0).random(table.shape) < 0.02
    for kind, cells in {"clean": table, "messy": table.mask(gaps)}.items():
        text = TITLES[kind] + cells.to_csv(index=False, lineterminator="\n", **FORMATS[kind])
        Path(folder.name, f"{kind}.csv").write_text(text)
    Ridge().fit_problem(prepare(Table(table[:2000], {}, [])), spread=Spread.even(-4, 4)).save(
        Path(folder.name, "model.json")
    )
    return folder


def file(name):
    return Path(scratch().name, name)


def by_pandas(kind):
    return pd.read_csv(file(f"{kind}.csv"), skiprows=TITLES[kind].count("\n"), **FORMATS[kind])


def read_contest(kind):
    path = file(f"{kind}.csv")

    def ours():
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # Of the title.
            return len(nnlab.read_table(path)) / 1000

    peers = {"`pandas.read_csv`": (timed(lambda: len(by_pandas(kind)) / 1000), TARGET)}
    return Contest(f"`read_table`, 100,000 x 20, {kind} (thousands of rows)", timed(ours), peers)


def predict_contest(kind):
    """Both sides run in this process, so neither pays for starting Python."""
    model, path, out = file("model.json"), file(f"{kind}.csv"), file("out.csv")

    def ours():
        out.write_bytes(csv_bytes(predict_file(model, path).csv))

    theirs = timed(lambda: by_pandas(kind).to_csv(out, index=False, **FORMATS[kind]))
    return Contest(f"`nnlab predict`, 100,000 x 20, {kind}", timed(ours), {"`read_csv` and `to_csv`": (theirs, TARGET)})


def reading():
    return read_contest("clean")


def reading_messy():
    return read_contest("messy")


def predicting():
    return predict_contest("clean")


def predicting_messy():
    return predict_contest("messy")
