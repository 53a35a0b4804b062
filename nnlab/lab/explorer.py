"""Controls that refit a network and redraw it at once."""

import os
from typing import Any

import numpy as np
import pandas as pd
lazy import ipywidgets  # Slow to import, and a report has no use for it.

from nnlab import budgets, catalogue, parameters
from nnlab.display.diagram import plot_network
from nnlab.display.figure import figure
from nnlab.display.text import escape, number, percent
from nnlab.errors import InputError, count
from nnlab.estimators.mlp import MLPClassifier, MLPRegressor
from nnlab.evaluation.held_out import score
from nnlab.models.examples import Array
from nnlab.models.fit import Fit
from nnlab.models.functions import SLOPES
from nnlab.models.restarts import OPTIMISERS
from nnlab.models.splits import sample_rows, stratified_splits
from nnlab.preparing.problem import Problem, prepare
from nnlab.reading.frame import Table, load_table
from nnlab.sections import fitted


class Explorer:
    """`controls` maps each setting to its widget; `picture` holds the figure, and `status` says when it is busy."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.examples = problem.distinct.take(sample_rows(problem.distinct, budgets.EXPLORER_ROWS, seed=0))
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
        self.status = ipywidgets.Label()
        for control in self.controls.values():
            control.style.description_width = "7em"
            control.observe(self.redraw, "value")
        row = ipywidgets.HBox([*self.controls.values(), self.status], layout={"flex_flow": "row wrap"})
        self.box = ipywidgets.VBox([row, self.picture])
        self.redraw()

    def _repr_mimebundle_(self, **options: Any) -> Any:
        return self.box._repr_mimebundle_(**options)

    def redraw(self, _change: object = None) -> None:
        self.status.value = "Fitting…"
        try:
            self.picture.value = self._drawing()
        except InputError as error:
            self.picture.value = escape(error)
        self.status.value = ""

    def _drawing(self) -> str:
        problem = self.problem
        split = self.split
        settings = {setting: control.value for setting, control in self.controls.items()}
        kind = MLPClassifier if problem.labels else MLPRegressor
        model = kind(**settings, restarts=1, max_steps=budgets.EXPLORER_STEPS)
        (fit,) = model.fit_each(self.examples, [split.train])
        train = self._error(fit, split.train)
        test = self._error(fit, split.test)
        if problem.labels:
            result, reading = fitted.boundary(problem, problem.strongest_inputs[:2].tolist(), {"network": fit})
        else:
            result = fitted.plot_fit(problem, {"network": fit})
            reading = fitted.about_fit(problem)
        return figure(
            result,
            plot_network(fit.layers, problem.inputs, problem.classes if len(problem.labels) > 2 else [problem.target]),
            point=f"{'Error' if problem.labels else 'RMSE'}: {train} on {len(split.train):,} training rows, "
            f"{test} on {len(split.test):,} held-out rows.",
            reading=f"{'Converged' if fit.converged else 'Not converged'} after {count(fit.steps, 'step')}. {reading}",
        ).html()

    def _error(self, fit: Fit, rows: Array) -> str:
        y = self.examples.y[rows]
        scores = fit.scores(self.examples.X[rows])
        if self.problem.labels:
            return percent(score("error", fit, y, scores))
        return number(score("rmse", fit, y, scores))


def explore(table: Any, target: Any = None, **columns: Any) -> Explorer:
    """Explore a DataFrame, an array, a file or a bundled table. The other arguments work as a lab's parameters do."""
    if isinstance(table, Problem):
        return Explorer(table)
    is_file = isinstance(table, str | os.PathLike)
    source = load_table(catalogue.locate(os.fspath(table))) if is_file else _as_table(table)
    known = {name: parameters.COMMON_RULES[name] for name in parameters.COLUMN_CHOICES}
    return Explorer(prepare(source, **parameters.check(known, {"target": target, **columns})))


def _as_table(rows: Any) -> Table:
    frame = pd.DataFrame(rows).rename(columns=str)
    if frame.columns.has_duplicates:
        raise InputError(f"Two columns are named {frame.columns[frame.columns.duplicated()][0]!r}. Rename one.")
    labels = {
        name: column.astype(object).map(str, na_action="ignore")
        for name, column in frame.items()
        if not pd.api.types.is_numeric_dtype(column) or column.dtype == np.bool_
    }
    return Table(frame.assign(**labels), {}, [])
