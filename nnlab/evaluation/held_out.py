"""Several models fitted on the same splits, and their scores on the rows that they did not learn from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from nnlab.evaluation import intervals, metrics
from nnlab.evaluation.spread import TAIL, learn_spread
from nnlab.models.examples import Array, Examples
from nnlab.models.fit import Fit
from nnlab.models.scales import Reach, Scales, Spread
from nnlab.models.splits import Split

# An AUC hangs on a few rare rows, so overlapping splits agree more than the usual correction allows for.
# Without this factor on it, 5 to 8% of tables of pure noise beat the baseline.
AUC_OVERLAP = 1.5
RMSES = ("rmse", "log_rmse")  # In the target's own unit, and of its logarithm.


class Learner(Protocol):
    def fit_each(self, examples: Examples, trainings: Sequence[Array]) -> list[Fit]:
        """Fit once on each set of rows, seeing nothing of the other rows."""


@dataclass(frozen=True, eq=False)
class HeldOut:
    examples: Examples  # The rows that the splits divide, on the scales.
    splits: Sequence[Split]
    fits: Mapping[str, list[Fit]]  # For each model, one for each split. The models run from simple to complex.
    scales: Scales

    @cached_property
    def metric(self) -> str:
        """The score that all the models have."""
        return self.metric_for(*self.fits)

    def metric_for(self, *models: str) -> str:
        if not self.examples.is_classification:
            return "log_rmse" if self.scales.log_target else "rmse"
        if all(self.fits[model][0].probabilistic for model in models):
            return "log_loss"
        return "auc" if self.examples.has_rare_class else "error"

    @cached_property
    def cases(self) -> int:
        """Count the groups. With classes, count those of the second commonest."""
        groups = self.examples.groups
        y = self.examples.y
        members = [groups[y == label] for label in np.unique(y)] if self.examples.is_classification else [groups]
        return min(sorted(len(np.unique(own)) for own in members)[-2:])

    @cached_property
    def _tests(self) -> dict[str, list[tuple[Fit, Array, Array]]]:
        """For each model and split: the fit, the test rows' targets, and its scores on them."""
        tests = [(self.examples.X[split.test], self.examples.y[split.test]) for split in self.splits]
        return {
            name: [(fits[number], y, self.predict(name, number, X)) for number, (X, y) in enumerate(tests)]
            for name, fits in self.fits.items()
        }

    @cached_property
    def reaches(self) -> list[Reach]:
        return [Reach.of(self.examples.X[split.train], self.examples.Y[split.train]) for split in self.splits]

    def predict(self, model: str, split: int, X: Array) -> Array:
        return self.scales.scores(self.fits[model][split], self.reaches[split], X)

    @cached_property
    def pooled_rows(self) -> Array:
        return np.concatenate([split.test for split in self.splits])

    @cached_property
    def tested_rows(self) -> int:
        return len(np.unique(self.pooled_rows))

    def pooled(self, model: str) -> tuple[Array, Array]:
        """Return the targets and the model's scores on the test rows of all splits together."""
        _, targets, scores = zip(*self._tests[model], strict=True)
        return np.concatenate(targets), np.concatenate(scores)

    def shift(self, model: str) -> float:
        """Return what to add to a score in logarithms, for the held-out predictions to add up to their targets."""
        if not self.scales.log_target:
            return 0.0
        y, scores = self.pooled(model)
        if self.examples.spans_time:  # How far later rows drifted is a miss, and the last fit has seen those rows.
            scores = scores + np.mean(y - scores)
        shift = np.logaddexp.reduce(y) - np.logaddexp.reduce(scores)
        if model == next(iter(self.fits)):  # The baseline guesses the plain mean.
            return float(shift)
        # The sums hang on the largest row. Its miss must not move every prediction further than nearly all rows miss.
        return float(np.clip(shift, *np.quantile(y - scores, [TAIL, 1 - TAIL])))

    def in_own_unit(self, model: str) -> tuple[Array, Array]:
        """Return what `pooled` does, as the table has its targets and as a saved model would answer."""
        y, scores = self.pooled(model)
        return self.scales.undo(y), self.scales.undo(scores + self.shift(model))

    def once(self, model: str) -> tuple[Array, Array]:
        """Return each held-out row's target and prediction, from the first split that tested it."""
        _, first = np.unique(self.pooled_rows, return_index=True)
        y, predicted = self.in_own_unit(model)
        return y[first], predicted[first]

    def typical_miss(self, model: str, *, as_factor: bool = False) -> float:
        """Return the median: half of the held-out rows are missed by less."""
        y, predicted = self.in_own_unit(model)
        if as_factor:
            return float(np.exp(np.median(np.abs(np.log(y / predicted)))))
        return float(np.median(np.abs(y - predicted)))

    def by_split(self, model: str) -> list[tuple[Array, Array]]:
        return [(y, scores) for _, y, scores in self._tests[model]]

    def confusion(self, model: str) -> Array:
        y, scores = self.pooled(model)
        predicted = metrics.predicted_classes(scores, self.fits[model][0].cutoff)
        return metrics.confusion(y, predicted, max(self.examples.Y.shape[1], 2))

    def scores(self, model: str, metric: str | None = None) -> Array:
        """Return the test score on each split."""
        metric = metric or self.metric
        tests = self._tests[model]
        if metric == "rmse":
            shift = self.shift(model)
            tests = [(fit, self.scales.undo(y), self.scales.undo(scores + shift)) for fit, y, scores in tests]
        return np.array([score(metric, *test) for test in tests])

    def overall(self, model: str, metric: str) -> float:
        if metric == "auc":  # Two fits' scores need not share a scale, so rows are ranked within their split.
            return float(self.scores(model, metric).mean())
        return score(metric, self.fits[model][0], *(self.in_own_unit if metric == "rmse" else self.pooled)(model))

    @cached_property
    def test_to_train(self) -> float:
        return sum(len(split.test) for split in self.splits) / sum(len(split.train) for split in self.splits)

    def corrected(self, values: Array, metric: str) -> tuple[float, float, float]:
        return intervals.corrected(values, self.test_to_train * (AUC_OVERLAP if metric == "auc" else 1))

    def interval(self, model: str, metric: str | None = None) -> tuple[float, float, float]:
        """Return the score over all held-out rows, with the ends of its 95% interval."""
        metric = metric or self.metric
        value = self.overall(model, metric)
        power = 2 if metric in RMSES else 1
        mean, _, high = self.corrected(self.scores(model, metric) ** power, metric)
        if metric == "error":
            return value, *intervals.of_share(value, high - mean, self.tested_rows)
        if metric == "auc":
            return value, max(value - (high - mean), 0.0), min(value + (high - mean), 1.0)
        # A loss is positive and skewed, so its interval is symmetric in the logarithm.
        factor = float(np.exp((high / mean - 1) / power)) if mean else 1.0
        return value, value / factor, value * factor

    def spread(self, model: str) -> Spread:
        return learn_spread(*self.pooled(model), self.tested_rows, self.shift(model))

    def summary(self) -> dict[str, dict[str, float]]:
        """Return each model's held-out RMSE or error rate with its interval, and its other scores."""
        summary = {}
        for model in self.fits:
            error = self.interval(model, "error" if self.examples.is_classification else "rmse")
            summary[model] = dict(zip(("mean_error", "low", "high"), error, strict=True))
            if self.examples.is_classification:
                summary[model]["mean_auc"] = self.overall(model, "auc")
            else:
                summary[model]["typical_miss"] = self.typical_miss(model)
            if self.scales.log_target:
                summary[model]["typical_factor"] = self.typical_miss(model, as_factor=True)
            if (metric := self.metric_for(model)) in ("log_loss", "log_rmse"):
                summary[model][metric] = self.overall(model, metric)
        return summary


def hold_out(models: Mapping[str, Learner], examples: Examples, splits: Sequence[Split], scales: Scales) -> HeldOut:
    """Fit every model on each split's training rows. `examples` are in their own units."""
    scaled = scales.apply(examples)
    trainings = [split.train for split in splits]
    return HeldOut(scaled, splits, {key: model.fit_each(scaled, trainings) for key, model in models.items()}, scales)


def score(metric: str, fit: Fit, y: Array, scores: Array) -> float:
    if metric == "error":
        return float(np.mean(metrics.predicted_classes(scores, fit.cutoff) != y))
    return {**dict.fromkeys(RMSES, metrics.rmse), "log_loss": metrics.log_loss, "auc": metrics.auc}[metric](y, scores)
