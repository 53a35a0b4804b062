"""Several models on the same splits, and verdicts from their paired differences."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np
import pandas as pd

from nnlab.evaluation import intervals, metrics
from nnlab.evaluation.splits import Split, strata
from nnlab.models.examples import Array, Examples
from nnlab.models.fit import Fit

RARE = 0.2
# With fewer independent cases than this (of the rarer class, if there are classes) no verdict is given.
FEWEST_CASES = 10
# An AUC hangs on a few rare rows, so overlapping splits agree more than the usual correction allows for.
# Without this factor on it, 5 to 8% of tables of pure noise beat the baseline.
AUC_OVERLAP = 1.5


class Learner(Protocol):
    def fit_each(self, examples: Examples, trainings: Sequence[Array]) -> list[Fit]:
        """Fit once on each set of rows, seeing nothing of the other rows."""


@dataclass(frozen=True)
class Verdict:
    """`difference` is the model's score less the other's: lower is better, except for AUC."""

    model: str
    against: str
    metric: str
    difference: float
    low: float
    high: float
    outcome: str


@dataclass(frozen=True, eq=False)
class Study:
    examples: Examples
    splits: Sequence[Split]
    fits: Mapping[str, list[Fit]]

    @cached_property
    def metric(self) -> str:
        """Where a class is rare, always answering the other scores well, so ranking is judged instead."""
        if not self.examples.is_classification:
            return "rmse"
        return "error" if RARE <= self.examples.y.mean() <= 1 - RARE else "auc"

    @cached_property
    def cases(self) -> int:
        if not self.examples.is_classification:
            return len(strata(self.examples)[1][0])
        return min(len(np.unique(self.examples.groups[self.examples.y == label])) for label in (0, 1))

    def _corrected(self, values: Array, metric: str) -> tuple[float, float, float]:
        ratio = sum(len(split.test) for split in self.splits) / sum(len(split.train) for split in self.splits)
        return intervals.corrected(values, ratio * AUC_OVERLAP if metric == "auc" else ratio)

    @cached_property
    def held_out(self) -> dict[str, list[tuple[Fit, Array, Array]]]:
        """For each model and split: the fit, the test rows' targets, and its scores on them."""
        tests = [(self.examples.X[split.test], self.examples.y[split.test]) for split in self.splits]
        return {
            name: [(fit, y, fit.scores(X)) for fit, (X, y) in zip(fits, tests, strict=True)]
            for name, fits in self.fits.items()
        }

    def pooled(self, model: str) -> tuple[Array, Array]:
        """Return the targets and the model's scores on the test rows of all splits together."""
        _, targets, scores = zip(*self.held_out[model], strict=True)
        return np.concatenate(targets), np.concatenate(scores)

    def confusion(self, model: str) -> Array:
        y, scores = self.pooled(model)
        return metrics.confusion(y, scores > self.fits[model][0].cutoff)

    def scores(self, model: str, metric: str | None = None) -> Array:
        """Return the test score on each split."""
        return np.array([score(metric or self.metric, *held_out) for held_out in self.held_out[model]])

    def interval(self, model: str, metric: str | None = None) -> tuple[float, float, float]:
        mean, low, high = self._corrected(self.scores(model, metric), metric or self.metric)
        return mean, max(low, 0.0), min(high, 1.0) if self.examples.is_classification else high

    def verdict(self, model: str, against: str) -> Verdict:
        difference, low, high = self._corrected(self.scores(model) - self.scores(against), self.metric)
        if self.cases < FEWEST_CASES:
            outcome = "too little data"
        elif low <= self._negligible and high >= -self._negligible:
            outcome = "not distinguishable"
        else:
            outcome = "better" if (difference > 0) == (self.metric == "auc") else "worse"
        return Verdict(model, against, self.metric, difference, low, high, outcome)

    @cached_property
    def _negligible(self) -> float:
        """Two errors this close differ by rounding and the optimiser's tolerance alone."""
        return 1e-3 * float(self.examples.y.std()) if self.metric == "rmse" else 1e-12

    def verdicts(self, *headlines: tuple[str, str]) -> list[Verdict]:
        """Return these comparisons, then each model against the first, which is the baseline."""
        baseline, *others = self.fits
        return [self.verdict(*pair) for pair in [*headlines, *((model, baseline) for model in others)]]

    @cached_property
    def best(self) -> str:
        return min(self.fits, key=lambda model: self.scores(model).mean() * (-1 if self.metric == "auc" else 1))

    @cached_property
    def recommended(self) -> str:
        """The first model, so the simplest, that is not distinguishably worse than the best."""
        return next(model for model in self.fits if self.verdict(model, self.best).outcome != "worse")

    def summary(self) -> dict[str, dict[str, float]]:
        """Return each model's mean test error with its interval, and for classes its mean AUC."""
        summary = {}
        for model in self.fits:
            error = self.interval(model, "error" if self.examples.is_classification else "rmse")
            summary[model] = dict(zip(("mean_error", "low", "high"), error, strict=True))
            if self.examples.is_classification:
                summary[model]["mean_auc"] = float(self.scores(model, "auc").mean())
        return summary

    def __repr__(self) -> str:
        return f"Study on {len(self.splits)} splits\n{pd.DataFrame(self.summary()).T}"

    def _repr_html_(self) -> Any:
        return pd.DataFrame(self.summary()).T._repr_html_()


def score(metric: str, fit: Fit, y: Array, scores: Array) -> float:
    if metric == "error":
        return float(np.mean((scores > fit.cutoff) != y))
    return metrics.auc(y, scores) if metric == "auc" else metrics.rmse(y, scores)


def compare(models: Mapping[str, Learner], examples: Examples, splits: Sequence[Split]) -> Study:
    """Fit every model on every split's training rows. List the baseline first, then simple to complex."""
    trainings = [split.train for split in splits]
    return Study(examples, splits, {name: model.fit_each(examples, trainings) for name, model in models.items()})
