"""The rows of a lab's own fit, before any check: one split as R draws it, or all of them standardised."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

from nnlab import budgets, r
from nnlab.display.figure import Captioned, figure
from nnlab.display.text import Blocks, escape, name, names, percent, prose, table
from nnlab.errors import InputError, count
from nnlab.evaluation import intervals, metrics
from nnlab.models.examples import Array, Examples, Sample, Scaler, with_ones
from nnlab.models.fit import Fit
from nnlab.models.irls import independent_columns
from nnlab.models.network import Network
from nnlab.models.splits import sample_rows
from nnlab.preparing.problem import Problem
from nnlab.sections import fitted


def _frame(X: Array, y: Array) -> Any:
    """Name the columns x0, x1, ... and y, so that no name of the user's has to pass through a formula."""
    return pd.DataFrame(X).add_prefix("x").assign(y=y)


@dataclass(frozen=True, eq=False)
class Tested:
    title: str
    classes: list[str]
    confusion: Array

    @property
    def error(self) -> float:
        return metrics.error_rate(self.confusion)

    @property
    def interval(self) -> tuple[float, float]:
        return intervals.wilson(int(np.trace(self.confusion)), int(self.confusion.sum()))

    def _repr_html_(self) -> str:
        counts = {f"Predicted {label}": column for label, column in zip(self.classes, self.confusion.T, strict=True)}
        caption = f"{self.title}: the confusion matrix of the test rows. Right answers are on the diagonal."
        return table({"Actual": self.classes, **counts}, caption).html

    def __repr__(self) -> str:
        return f"{self.title}: {percent(self.error)} wrong"


class OneSplit:
    """Inputs are (rows, inputs) in the table's units, with gaps filled from the training rows. Labels are 0 and 1."""

    def __init__(self, problem: Problem, train: Array, test: Array, most_rows: int) -> None:
        examples, used = problem.examples, train[:most_rows]
        self.X_all = examples.sample(used).scale_x.filled(examples.X)
        self.X_train, self.y_train = self.X_all[used], examples.y[used]
        self.X_test, self.y_test = self.X_all[test], examples.y[test]
        self._problem = problem
        self._classes = problem.classes
        self._about = [f"The lab trains on {count(len(used), 'row')} and holds out {len(test):,}."]
        if len(used) < len(train):
            self._about.append(f"To save time, it leaves a random {len(train) - len(used):,} training rows unused.")
        if twins := int(np.isin(examples.groups[test], examples.groups[used]).sum()):
            have = count(twins, "test row has", "test rows have")
            self._about.append(
                f"{have} a twin among the training rows, which flatters this one split, but not the many splits below."
            )
        if problem.time:
            self._about.append("This split ignores the order in time. The many splits below keep it.")

    @property
    def frame(self) -> Any:
        return self.framed(self.X_train)

    def framed(self, X: Array) -> Any:
        """Return these inputs of the training rows, with their labels, as a table for `nnlab.r`."""
        return _frame(X, self.y_train)

    @cached_property
    def independent(self) -> Array:
        """Marks the inputs that, in the training rows, are neither constant nor a weighted sum of earlier ones."""
        marks: Array = independent_columns(with_ones(self.X_train).T)[1:]
        return marks

    def boundary(self, title: str, probability: Callable[[Array], Array]) -> Captioned:
        """Draw where a function of raw rows passes 0.5, over the two most telling inputs."""
        inputs = self._problem.strongest_inputs[:2].tolist()
        model: Any = SimpleNamespace(scores=probability)
        with np.errstate(all="ignore"):
            ax, reading = fitted.boundary(self._problem, inputs, {title: model})
        columns = names(self._problem.inputs[at] for at in inputs)
        return figure(ax, point=f"How the {escape(title)} divides the classes by {columns}.", reading=reading)

    def test(self, title: str, is_positive: Array) -> Tested:
        return Tested(title, self._classes, metrics.confusion(self.y_test, is_positive))

    def judge(self, *tested: Tested) -> Blocks:
        """Set scores on the test rows beside the baseline's, and say how much the first of them proves."""
        commoner = int(self.y_train.mean() > 0.5)
        baseline = self.test(f"Always {self._classes[commoner]}", np.full(len(self.y_test), commoner))
        columns = {
            "Model": [each.title for each in (*tested, baseline)],
            "Right answers": [percent(1 - each.error) for each in (*tested, baseline)],
            "95% interval": [" to ".join(map(percent, each.interval)) for each in (*tested, baseline)],
        }
        (low, high), rows = tested[0].interval, count(len(self.y_test), "test row")
        if low <= 1 - baseline.error <= high:
            remark = f"Always {name(self._classes[commoner])} falls there too, so this one test proves little."
        else:
            remark = "With so few rows, this one test proves little." if high - low > 0.2 else ""
        return Blocks(
            table(
                columns, f"Scores on the lab's {rows}. The Wilson interval holds the true shares that could give them."
            ),
            prose(f"From {rows}, the first model's true share could be {percent(low)} to {percent(high)}.", remark),
        )

    def _repr_markdown_(self) -> str:
        return repr(self)

    def __repr__(self) -> str:
        return " ".join(self._about)


def split(
    problem: Problem,
    random: r.Random,
    fraction: float,
    rounded: Callable[[float], Any] = round,
    most_cells: int | None = None,
) -> OneSplit:
    """Split as `sample(n, rounded(fraction * n))` does in R. With a group, whole groups are drawn."""
    units = np.arange(len(problem.examples.X)) if problem.named_groups is None else problem.named_groups
    size = int(units.max()) + 1
    drawn = random.sample(size, int(rounded(fraction * size))) - 1
    is_train = np.isin(units, drawn)
    if is_train.sum() < 2 or is_train.all():
        raise InputError(f"train_fraction={fraction} leaves {is_train.sum()} of {len(units)} rows to train on.")
    train = drawn if problem.named_groups is None else np.random.default_rng(0).permutation(np.flatnonzero(is_train))
    most = len(train) if most_cells is None else budgets.own_rows(len(problem.inputs), most_cells)
    return OneSplit(problem, train, np.flatnonzero(~is_train), most)


@dataclass(frozen=True, eq=False, kw_only=True)
class OwnNetwork(Fit):
    """A network whose outputs come from a notebook's own function of standardised rows."""

    output: Callable[[Array], Array]

    @np.errstate(all="ignore")
    def outputs(self, X: Array) -> Array:
        return self.scale_y.undo(self.output(self.scale_x.apply(X))[:, np.newaxis])

    @property
    def has_blown_up(self) -> bool:
        return not np.isfinite(self.weights).all()


@dataclass(frozen=True, eq=False)
class Standardised:
    """X is (rows, inputs) and y is (rows,). One unit of y is `y_scale` in the target's own unit."""

    examples: Examples
    sample: Sample
    about: str

    @cached_property
    def X(self) -> Array:
        return self.sample.inputs()[1:].T

    @property
    def y(self) -> Array:
        values: Array = self.sample.targets()[0]
        return values

    @property
    def y_scale(self) -> float:
        return float(self.sample.scale_y.spread[0])

    @cached_property
    def frame(self) -> Any:
        return _frame(self.X, self.y)

    def raw(self, X: Array) -> Array:
        return self.sample.scale_x.undo(X)

    def in_own_units(self, net: r.Neuralnet) -> Fit:
        return replace(net.fit_, scale_x=self.sample.scale_x, scale_y=self.sample.scale_y)

    def network(
        self, output: Callable[..., Array], weights: Array, f: Any, steps: int = 0, converged: bool = True
    ) -> OwnNetwork:
        """Wrap a fit of one hidden layer for figures and equations. `weights` are in neuralnet's order.

        The equations name the activation if `output(X, weights, f)` follows one of neuralnet's, and else call it f.
        """
        inputs = self.X.shape[1]
        shape = Network((inputs, len(weights) // (inputs + 2), 1), "f")
        scales = self.sample.scale_x, self.sample.scale_y
        own = OwnNetwork(shape, weights, *scales, bool(converged), steps, output=lambda X: output(X, weights, f))
        X = self.examples.X[:500]
        for activation in "tanh", "logistic":
            named = replace(shape, activation=activation)
            if np.allclose(own.outputs(X), Fit(named, weights, *scales).outputs(X)):
                return replace(own, network=named)
        return own

    def step_limit(self, wanted: int) -> int:
        """Return how many steps a fit may take. Each costs more on a large table, so there the limit falls."""
        return budgets.own_steps(len(self.X), self.X.shape[1], wanted)

    def _repr_markdown_(self) -> str:
        return self.about

    def __repr__(self) -> str:
        return self.about


def standardised(problem: Problem, *, scale_target: bool = True, most_cells: int | None = None) -> Standardised:
    examples = problem.examples
    if most_cells is not None:
        examples = examples.take(sample_rows(examples, budgets.own_rows(len(problem.inputs), most_cells), seed=0))
    sample, about = examples.sample(), "So is the target, but errors are reported in its own unit."
    if not scale_target:
        sample, about = replace(sample, scale_y=Scaler.identity(1)), "The target is left in its own unit."
    if len(examples.X) < len(problem.examples.X):
        about += f" To save time, the lab's own fits use {len(examples.X):,} of the {len(problem.examples.X):,} rows."
    return Standardised(examples, sample, about)
