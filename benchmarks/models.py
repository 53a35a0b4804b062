"""The models against R and scikit-learn."""

import subprocess
import tempfile
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import datasets, linear_model, neural_network
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import nnlab
from benchmarks.timing import ROOT, Contest, Run, rscript, timed
from nnlab import catalogue
from nnlab.evaluation.held_out import HeldOut
from nnlab.evaluation.metrics import rmse
from nnlab.models.examples import Scaler
from nnlab.models.scales import Scales
from nnlab.models.sizes import search_sizes
from nnlab.models.splits import random_folds, stratified_splits
from nnlab.preparing.problem import prepare
from nnlab.reading.frame import Table
from nnlab.runner import cells

warnings.simplefilter("ignore")
SIZES = [1, 2, 4, 5]


def load(name, **columns):
    return prepare(Table(nnlab.read_table(catalogue.locate(name)), {}, []), **columns).examples


def mortality():
    examples = load("course_mortality", target="LMR", features=["Day"])
    examples = replace(examples, X=Scaler.fit(examples.X).apply(examples.X))
    return examples, random_folds(examples, 10, 0)


def as_frame(examples):
    return pd.DataFrame(examples.X).add_prefix("x").assign(y=examples.y)


def in_r(work, examples, splits) -> Run:
    def run():
        with tempfile.TemporaryDirectory() as folder:
            table, tests = Path(folder, "table.csv"), Path(folder, "tests.csv")
            as_frame(examples).to_csv(table, index=False)
            rows = np.arange(len(examples.X))
            pd.DataFrame([np.isin(rows, s.test) for s in splits], dtype=int).T.to_csv(tests, index=False)
            command = [rscript(), ROOT / "benchmarks/peers.R", work, table, tests]
            return tuple(map(float, subprocess.check_output(command).split()))

    return run


def lab_fit(table, size, rep=1):
    # The published fits need fewer steps. A quarter of the restarts are still going after 100,000.
    settings = {"act_fct": "tanh", "threshold": 0.1, "stepmax": 10**4, "seed": 7235}
    return nnlab.r.neuralnet("y ~ x0", table, size, rep=rep, **settings).error_


def published():
    examples, folds = mortality()
    table = as_frame(examples)
    return Contest(
        "The four published mortality fits (sum of errors)",
        timed(lambda: sum(lab_fit(table, size) for size in SIZES)),
        {"R neuralnet": (in_r("published", examples, folds), 2)},
        repeats=7,
    )


def restarts():
    examples, folds = mortality()
    return Contest(
        "200 Rprop+ restarts, 4 nodes, up to 10,000 steps (lowest error)",
        timed(lambda: lab_fit(as_frame(examples), 4, rep=200)),
        {"R neuralnet": (in_r("restarts", examples, folds), 10)},
    )


def search():
    examples, folds = mortality()
    X, y, spread = examples.X, examples.y, examples.y.std(ddof=1)

    def ours():
        found = search_sizes(examples, SIZES, activation="tanh", restarts=50, folds=10, weight_decay=0.01, seed=0)
        return sum(errors[0] for errors in found.restart_errors), found.cv_rmse.mean()

    def best_of(rows, size, starts, decay):
        nets = [
            neural_network.MLPRegressor(
                hidden_layer_sizes=size, activation="tanh", solver="lbfgs", alpha=decay, random_state=seed
            ).fit(X[rows], (y[rows] - y.mean()) / spread)
            for seed in range(starts)
        ]
        return min(nets, key=lambda net: net.loss_).predict(X) * spread + y.mean()

    def scikit_learn():
        training = sum(0.5 * np.square(best_of(slice(None), size, 50, 0) - y).sum() for size in SIZES)
        misses = [[best_of(f.train, size, 4, 0.01)[f.test] - y[f.test] for f in folds] for size in SIZES]
        return training, np.mean([np.sqrt(np.square(np.concatenate(own)).mean()) for own in misses])

    peers = {
        "R nnet, its default 100 iterations": (in_r("search", examples, folds), 5),
        "scikit-learn L-BFGS": (timed(scikit_learn), 10),
    }
    return Contest("The mortality search (sum of best errors, mean held-out RMSE)", timed(ours), peers, 5)


def on_splits(model, examples, splits):
    def error():
        fits = {"model": model.fit_each(examples, [split.train for split in splits])}
        return HeldOut(examples, splits, fits, Scales.plain(examples.X.shape[1])).scores("model", "error").mean()

    return timed(error)


def scikit_on_splits(model, examples, splits):
    X, y, pipeline = examples.X, examples.y, make_pipeline(StandardScaler(), model)
    return timed(
        lambda: 1 - np.mean([pipeline.fit(X[s.train], y[s.train]).score(X[s.test], y[s.test]) for s in splits])
    )


def descent():
    """The functions are those of a notebook that is written for many splits at once: the sex lab of nnlab 0.2."""
    notebook = cells.read(ROOT / "tests/cases/released_notebooks/sex_classification.ipynb.json")
    own = {"np": np, "r": nnlab.r}
    for cell in cells.tagged(notebook, "parameters", "exercise"):
        exec(cell.source, own)
    exec(next(cell.source for cell in notebook.cells if "def lab_mlp" in cell.source).partition("\n\n\n")[0], own)
    examples = load("body")
    splits = stratified_splits(examples, 0.8, 30, 0)
    sgd = neural_network.MLPClassifier(
        hidden_layer_sizes=5,
        activation="logistic",
        solver="sgd",
        alpha=0,
        batch_size=len(splits[0].train),
        learning_rate_init=0.05,
        momentum=0,
        shuffle=False,
        max_iter=5000,
        n_iter_no_change=5000,
        random_state=0,
    )
    return Contest(
        "A notebook's gradient descent on 30 splits, by `lab.stacked` (test error)",
        on_splits(nnlab.lab.stacked(own["lab_mlp"]), examples, splits),
        {"scikit-learn full-batch SGD": (scikit_on_splits(sgd, examples, splits), 5)},
    )


def linear(penalty):
    examples = load("spambase")
    splits = stratified_splits(examples, 0.7, 30, 0)
    newton = linear_model.LogisticRegression(alpha=penalty, solver="newton-cholesky")
    peers = {"scikit-learn newton-cholesky": (scikit_on_splits(newton, examples, splits), 2)}
    return Contest(
        f"{'Ridge' if penalty else 'Logistic'} fits on 30 splits of Spambase (test error)",
        on_splits(nnlab.LogisticRegression(penalty), examples, splits),
        peers if penalty else {"R glm": (in_r("glm", examples, splits), 3)} | peers,
        repeats=5,
    )


def logistic():
    return linear(0)


def ridge():
    return linear(1)


def large():
    X, y = datasets.make_friedman1(120_000, 20, noise=1, random_state=0)
    y = (y - y.mean()) / y.std()

    def test_error(model):
        return timed(lambda: rmse(y[100_000:], model.fit(X[:100_000], y[:100_000]).predict(X[100_000:])))

    def peer(solver):
        net = neural_network.MLPRegressor(hidden_layer_sizes=10, activation="tanh", solver=solver, random_state=0)
        return test_error(make_pipeline(StandardScaler(), net)), 2

    return Contest(
        "`MLPRegressor` on 100,000 x 20, 10 units (test RMSE)",
        test_error(nnlab.MLPRegressor(hidden=10)),
        {"scikit-learn Adam": peer("adam"), "scikit-learn L-BFGS": peer("lbfgs")},
    )
