"""Controls that refit a network and redraw it at once."""

import os
from typing import Any

import ipywidgets
import numpy as np
import pandas as pd

from nnlab import catalogue
from nnlab.display.diagram import plot_network
from nnlab.display.figure import figure
from nnlab.display.text import count, number, percent
from nnlab.errors import InputError
from nnlab.estimators.mlp import MLPClassifier, MLPRegressor
from nnlab.evaluation.splits import stratified_splits
from nnlab.evaluation.study import score
from nnlab.lab.classes import boundary
from nnlab.lab.mortality import fitted_curve
from nnlab.models.functions import SLOPES
from nnlab.models.restarts import OPTIMISERS
from nnlab.tables.frame import Table, load_table
from nnlab.tables.problem import Problem, prepare

MOST_ROWS, MOST_STEPS = 1000, 300


class Explorer(ipywidgets.VBox):  # type: ignore[misc]
    """`controls` maps each setting to its widget; `picture` holds the figure."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.examples = problem, problem.for_checks(MOST_ROWS, seed=0)
        (self.split,) = stratified_splits(self.examples, 0.75, repeats=1, seed=0)
        decays = [0, 1e-4, 1e-3, 0.01, 0.1, 1, 10]
        self.controls = {
            "hidden": ipywidgets.IntSlider(4, 1, 20, description="Hidden units", continuous_update=False),
            "activation": ipywidgets.Dropdown(options=list(SLOPES), value="tanh", description="Activation"),
            "optimiser": ipywidgets.Dropdown(options=OPTIMISERS, description="Optimiser"),
            "weight_decay": ipywidgets.Dropdown(options=decays, value=0.01, description="Weight decay"),
            "seed": ipywidgets.BoundedIntText(0, 0, 10**6, description="Seed"),
        }
        self.picture = ipywidgets.HTML()
        for control in self.controls.values():
            control.style.description_width = "7em"
            control.observe(self.redraw, "value")
        row = ipywidgets.HBox(list(self.controls.values()), layout={"flex_flow": "row wrap"})
        super().__init__([row, self.picture])
        self.redraw()

    def redraw(self, _change: object = None) -> None:
        problem, examples = self.problem, self.examples
        settings = {setting: control.value for setting, control in self.controls.items()}
        model = (MLPClassifier if problem.labels else MLPRegressor)(**settings, restarts=1, max_steps=MOST_STEPS)
        try:
            (fit,) = model.fit_each(examples, [self.split.train])
        except InputError as error:
            self.picture.value = str(error)
            return
        metric, write = ("error", percent) if problem.labels else ("rmse", number)
        train, test = (
            write(score(metric, fit, examples.y[rows], fit.scores(examples.X[rows])))
            for rows in (self.split.train, self.split.test)
        )
        shown = {"network": fit}
        result = (
            boundary(problem, problem.strongest_inputs[:2].tolist(), shown)
            if problem.labels
            else fitted_curve(problem, shown)
        )
        self.picture.value, _ = figure(
            result,
            plot_network(fit.layers, problem.inputs, [problem.target]),
            point=f"{'Error' if problem.labels else 'RMSE'}: {train} on {len(self.split.train):,} training rows, "
            f"{test} on {len(self.split.test):,} held-out rows.",
            reading=f"{'Converged' if fit.converged else 'Not converged'} after {count(fit.steps, 'step')}.",
        )._repr_html_()


def explore(table: Any, target: str | None = None, **columns: Any) -> Explorer:
    """Explore a DataFrame, a file or a bundled table, for a numeric or two-class target.

    `features`, `exclude`, `group` and `positive` work as in the labs.
    """
    if isinstance(table, Problem):
        return Explorer(table)
    if isinstance(table, str | os.PathLike):
        source = load_table(catalogue.locate(os.fspath(table)))
    else:
        frame = pd.DataFrame(table).rename(columns=str)
        is_text = [
            name for name in frame if not pd.api.types.is_numeric_dtype(frame[name]) or frame[name].dtype == np.bool_
        ]
        source = Table(
            frame.assign(**{name: frame[name].astype(object).map(str, na_action="ignore") for name in is_text}),
            {},
            [],
        )
    return Explorer(prepare(source, classify=None, target=target, **columns))
