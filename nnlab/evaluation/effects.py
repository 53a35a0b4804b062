"""What goes with each input while the others stay as they are, from one unpenalised fit on the study's scales."""

from dataclasses import dataclass

import numpy as np

from nnlab import budgets
from nnlab.models.coefficients import Unpenalised
from nnlab.models.examples import Array, Examples
from nnlab.models.scales import Scales
from nnlab.models.splits import sample_rows
from nnlab.preparing.problem import Problem

TIME_BLOCKS = 5
ROUNDING = 1e-6  # Of the target's spread, for one spread of an input.


@dataclass(frozen=True)
class Input:
    """A number, or one label of a column against its commonest."""

    feature: int
    name: str
    column: int | None  # Among the inputs. A column's first label has none.
    label: str | None = None
    against: str | None = None
    against_column: int | None = None


@dataclass(frozen=True)
class Effect:
    """The coefficient on the fitted scale, for classes in log odds, with the ends of its 95% interval."""

    input: Input
    estimate: float
    low: float
    high: float
    classes: tuple[str, str] | None  # The odds are of the first against the second.
    between: float | None  # With a group, the share of the input's variance that lies between the groups.
    lack: str | None  # Why the rows give no answer: "collinear", "separates" or "alone". The numbers are then NaN.

    @property
    def is_clear(self) -> bool:
        return self.low > 0 or self.high < 0


@dataclass(frozen=True)
class Effects:
    each: list[Effect]  # Empty if the fit would be too large.
    rows: int
    errors: str  # "HC4", "Wald", "groups" or "time".


def find_effects(problem: Problem, scales: Scales) -> Effects:
    whole = scales.apply(problem.distinct)
    weights = whole.Y.shape[1] * (1 + whole.X.shape[1])
    errors = "groups" if problem.group else "time" if problem.time else "Wald" if problem.labels else "HC4"
    if weights > budgets.EFFECT_WEIGHTS:
        return Effects([], len(whole.X), errors)
    # A logistic fit takes about ten steps that each cost as much as least squares.
    affordable = int(budgets.EFFECT_WORK / weights**2 / (10 if problem.labels else 1))
    examples = whole if len(whole.X) <= affordable else whole.take(sample_rows(whole, affordable, seed=0))
    inputs = _inputs(problem)
    fit, divisors = Unpenalised.of(examples)
    of_inputs = _contrasts(inputs, divisors)
    is_collinear = fit.is_collinear(of_inputs)
    between = _shares_between(examples, inputs) if problem.group else [None] * len(inputs)
    pairs, of_classes = _class_contrasts(problem, fit, of_inputs)
    contrasts = np.kron(of_classes, of_inputs)
    margins = fit.margins(contrasts, _blocks(examples, errors))
    causes = [np.tile(is_collinear, len(pairs)), fit.is_undetermined(contrasts), np.isnan(margins)]
    lacks = np.select(causes, ["collinear", "separates", "alone"], "")
    estimates = np.where(lacks == "", contrasts @ fit.weights, np.nan)
    # Beside an exact law, the other inputs' effects are rounding errors.
    reach = (np.abs(estimates) + margins) / np.abs(contrasts).max(axis=1)
    estimates, margins = np.where(reach < ROUNDING * examples.Y.std(), 0, [estimates, margins])
    about = [(own, pair, share) for pair in pairs for own, share in zip(inputs, between, strict=True)]
    each = [
        Effect(own, estimate, estimate - margin, estimate + margin, pair, share, lack or None)
        for (own, pair, share), estimate, margin, lack in zip(
            about, estimates.tolist(), margins.tolist(), lacks.tolist(), strict=True
        )
    ]
    return Effects(each, len(examples.X), errors)


def _inputs(problem: Problem) -> list[Input]:
    inputs = []
    X = problem.distinct.X
    for at, (feature, part) in enumerate(zip(problem.encoder.features, problem.encoder.slices, strict=True)):
        columns = range(part.start, part.stop)
        if not feature.levels:
            inputs += [Input(at, problem.inputs[column], column) for column in columns]
            continue
        rows = np.nansum(X[:, part], axis=0)
        commonest = int(np.argmax([len(X) - rows.sum(), *rows]))
        places = [None, *columns]
        against = feature.levels[commonest]
        inputs += [
            Input(at, f"{feature.name} = {label}", column, label, against, places[commonest])
            for label, column in zip(feature.levels, places, strict=True)
            if label != against
        ]
    return inputs


def _contrasts(inputs: list[Input], divisors: Array) -> Array:
    """Return (inputs, 1 + columns): what turns weights for standardised columns into each input's coefficient."""
    contrasts = np.zeros((len(inputs), 1 + len(divisors)))
    # A column that does not vary keeps a contrast, by which it shows as collinear.
    unscaling = np.where(np.isinf(divisors), 1, 1 / divisors)
    for row, own in zip(contrasts, inputs, strict=True):
        for column, sign in (own.column, 1), (own.against_column, -1):
            if column is not None:
                row[1 + column] = sign * unscaling[column]
    return contrasts


def _class_contrasts(
    problem: Problem, fit: Unpenalised, of_inputs: Array
) -> tuple[list[tuple[str, str] | None], Array]:
    """Set each class against the commonest. One that is separated from the rest would leave no effect at all."""
    classes = problem.classes
    if len(classes) <= 2:
        return [(classes[1], classes[0]) if classes else None], np.ones((1, 1))

    def against(reference: int) -> Array:
        return np.delete(np.eye(len(classes)) - np.eye(len(classes))[reference], reference, axis=0)

    commonest = np.argsort(-fit.Y.sum(axis=1), kind="stable")[:3].tolist()
    reference = min(commonest, key=lambda at: fit.is_undetermined(np.kron(against(at), of_inputs)).sum())
    return [(label, classes[reference]) for label in classes if label != classes[reference]], against(reference)


def _blocks(examples: Examples, errors: str) -> list[Array] | None:
    """Return the sets of rows that are independent of each other, or None if single rows are."""
    if errors == "groups":
        numbers = np.unique(examples.groups, return_inverse=True)[1] % budgets.EFFECT_BLOCKS
    elif errors == "time":
        moments, ranks = np.unique(np.asarray(examples.times), return_inverse=True)
        numbers = ranks * TIME_BLOCKS // len(moments)
    else:
        return None
    order = np.argsort(numbers, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(numbers[order])) + 1)


def _shares_between(examples: Examples, inputs: list[Input]) -> list[float | None]:
    X = examples.filled()
    group = np.unique(examples.groups, return_inverse=True)[1]
    shares: list[float | None] = []
    for own in inputs:
        values = X[:, own.against_column if own.column is None else own.column]
        means = np.bincount(group, values) / np.bincount(group)
        shares.append(float(means[group].var() / (values.var() or 1)))
    return shares
