"""Words and units that several sections share."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nnlab.display.text import Safe, extra_digits, markup, number, numbers
from nnlab.errors import count
from nnlab.evaluation.study import Study
from nnlab.models.examples import Array
from nnlab.preparing.problem import Problem

METRICS = {"error": "error rate", "auc": "AUC", "rmse": "RMSE", "log_rmse": "RMSE in logs", "log_loss": "log loss"}


def whom(study: Study) -> Safe:
    """Name the cases that the errors hold for."""
    problem = study.problem
    noun = "cases" if problem.labels else "rows"
    if problem.group:
        return markup(t"{f'later {noun}' if problem.time else noun} of a new {problem.group:name}")
    return Safe(f"later {noun}" if problem.time else f"new {noun}")


def independent_cases(study: Study) -> str:
    problem = study.problem
    cases = count(study.held_out.cases, "group" if problem.group else "independent case")
    if not problem.labels:
        return cases
    which = "rarer" if len(problem.classes) == 2 else "second commonest"
    return f"{cases} {'with' if problem.group else 'of'} the {which} class"


@dataclass(frozen=True)
class Quantity:
    """A column of numbers as the table writes it. Percentages are read as shares, and shown as percentages again."""

    name: str
    unit: str
    low: float
    high: float

    @classmethod
    def of_target(cls, problem: Problem) -> Quantity:
        y = problem.examples.y
        return cls(problem.target, "" if problem.labels else problem.unit, y.min(), y.max())

    @classmethod
    def of_feature(cls, problem: Problem, position: int) -> Quantity:
        feature = problem.encoder.features[position]
        return cls(feature.name, feature.unit, feature.low, feature.high)

    @property
    def shared_digits(self) -> int:
        """Leading ones, which tell no two values apart."""
        return extra_digits(self.high, self.high - self.low)

    @property
    def factor(self) -> int:
        return 100 if self.unit == "%" else 1

    @property
    def label(self) -> str:
        return f"{self.name} ({self.unit})" if self.unit else self.name

    @property
    def gap_unit(self) -> str:
        return "percentage points" if self.unit == "%" else self.unit

    def gap(self, size: float, digits: int = 3, *, signed: bool = False) -> str:
        """Write a difference between two values."""
        return f"{number(self.factor * size, digits, signed=signed)} {self.gap_unit}".rstrip()

    def values(self, values: Sequence[float] | Array, digits: int = 4) -> list[str]:
        """Write values of the column in one format."""
        texts = numbers([self.factor * float(value) for value in values], digits + self.shared_digits)
        if re.search(r"year|yr|date|time", self.name, re.IGNORECASE) and 1500 < self.low <= self.high < 2200:
            return [text.replace(",", "") for text in texts]
        return [f"{text}%" if self.unit == "%" else text for text in texts]

    def value(self, value: float, digits: int = 4) -> str:
        return self.values([value], digits)[0]


def loss_unit(study: Study, metric: str) -> tuple[int, str]:
    """Return what a difference in this metric is multiplied by for the page, and its unit there."""
    if metric == "rmse":
        target = Quantity.of_target(study.problem)
        return target.factor, target.gap_unit
    return (100, "percentage points") if metric == "error" else (1, "")


def loss_label(study: Study, metric: str) -> str:
    _, unit = loss_unit(study, metric)
    return f"{METRICS[metric]} ({unit})" if unit else METRICS[metric]


def factor(ratio: float) -> str:
    """Write a ratio of 1 or more, with enough digits to show how far from 1 it is."""
    return number(ratio) if ratio > 1.1 else f"{1 + float(f'{ratio - 1:.2g}'):.7g}"


def between(low: str, high: str) -> str:
    return f"{low} to {high}"


def told_apart(values: Sequence[float], fewest: int = 2, *, signed: bool = False) -> list[str]:
    """Write an estimate and its interval with enough digits for different values to look different."""

    def written(digits: int) -> list[str]:
        return [number(value, digits, signed=signed) if np.isfinite(value) else "∞" for value in values]

    different = len(set(written(6)))
    return next(texts for texts in map(written, range(fewest, 7)) if len(set(texts)) >= different)
