"""Several models on the same splits, and what follows from their paired differences."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from nnlab import budgets
from nnlab.errors import InputError
from nnlab.evaluation import intervals, metrics
from nnlab.evaluation.randomisation import Evidence, find_curvature, find_signal
from nnlab.models.examples import Array, Examples
from nnlab.models.fit import Fit
from nnlab.models.splits import FOLDS, Split, later_folds, random_folds, sample_rows, stratified_splits

# With fewer independent cases than this (of the rarer class, if there are classes) no verdict is given.
FEWEST_CASES = 10
# An AUC hangs on a few rare rows, so overlapping splits agree more than the usual correction allows for.
# Without this factor on it, 5 to 8% of tables of pure noise beat the baseline.
AUC_OVERLAP = 1.5
# Shares of the simpler model's loss: an interval inside the first is equivalence, and a gain under the second a tie.
MARGIN, TIE = 0.05, 0.01
SPLITS, FEWEST_SPLITS, FEWEST_ROWS = 15, 5, 1000


class Learner(Protocol):
    def fit_each(self, examples: Examples, trainings: Sequence[Array]) -> list[Fit]:
        """Fit once on each set of rows, seeing nothing of the other rows."""


@dataclass(frozen=True)
class Verdict:
    """`difference` is the model's score less the other's: lower is better, except for AUC.

    `relative` holds the difference, `low` and `high` as shares of the other's score.
    """

    model: str
    against: str
    metric: str
    difference: float
    low: float
    high: float
    outcome: str
    equivalent: bool = False
    relative: tuple[float, float, float] = (0.0, 0.0, 0.0)


@dataclass(frozen=True, eq=False)
class Study:
    """List the baseline first in `fits`, then the models from simple to complex."""

    table: Examples
    examples: Examples  # The rows that the splits divide: those of `table`, or a sample of them.
    splits: Sequence[Split]
    fits: Mapping[str, list[Fit]]
    asked_splits: int

    @cached_property
    def signal(self) -> Evidence:
        return find_signal(self.table)

    @cached_property
    def curvature(self) -> Evidence:
        return find_curvature(self.table)

    @cached_property
    def metric(self) -> str:
        """The score that all the models have."""
        return self._metric_for(*self.fits)

    def _metric_for(self, *models: str) -> str:
        if not self.examples.is_classification:
            return "rmse"
        if all(self.fits[model][0].probabilistic for model in models):
            return "log_loss"
        return "auc" if self.examples.has_rare_class else "error"

    @cached_property
    def cases(self) -> int:
        """Count the groups. With classes, count those of the second commonest."""
        groups, y = self.examples.groups, self.examples.y
        members = [groups[y == label] for label in np.unique(y)] if self.examples.is_classification else [groups]
        return min(sorted(len(np.unique(own)) for own in members)[-2:])

    @cached_property
    def held_out(self) -> dict[str, list[tuple[Fit, Array, Array]]]:
        """For each model and split: the fit, the test rows' targets, and its scores on them."""
        tests = [(self.examples.X[split.test], self.examples.y[split.test]) for split in self.splits]
        return {
            name: [(fit, y, fit.scores(X)) for fit, (X, y) in zip(fits, tests, strict=True)]
            for name, fits in self.fits.items()
        }

    @cached_property
    def _tested_rows(self) -> int:
        return len(np.unique(np.concatenate([split.test for split in self.splits])))

    def pooled(self, model: str) -> tuple[Array, Array]:
        """Return the targets and the model's scores on the test rows of all splits together."""
        _, targets, scores = zip(*self.held_out[model], strict=True)
        return np.concatenate(targets), np.concatenate(scores)

    def confusion(self, model: str) -> Array:
        y, scores = self.pooled(model)
        predicted = metrics.predicted_classes(scores, self.fits[model][0].cutoff)
        return metrics.confusion(y, predicted, max(self.examples.Y.shape[1], 2))

    def scores(self, model: str, metric: str | None = None) -> Array:
        """Return the test score on each split."""
        return np.array([score(metric or self.metric, *held_out) for held_out in self.held_out[model]])

    def _overall(self, model: str, metric: str) -> float:
        if metric == "auc":  # Two fits' scores need not share a scale, so rows are ranked within their split.
            return float(self.scores(model, metric).mean())
        return score(metric, self.fits[model][0], *self.pooled(model))

    def _corrected(self, values: Array, metric: str) -> tuple[float, float, float]:
        ratio = sum(len(split.test) for split in self.splits) / sum(len(split.train) for split in self.splits)
        return intervals.corrected(values, ratio * AUC_OVERLAP if metric == "auc" else ratio)

    def interval(self, model: str, metric: str | None = None) -> tuple[float, float, float]:
        """Return the score over all held-out rows, with the ends of its 95% interval."""
        metric = metric or self.metric
        value, power = self._overall(model, metric), 2 if metric == "rmse" else 1
        mean, _, high = self._corrected(self.scores(model, metric) ** power, metric)
        if metric in ("error", "auc"):
            return value, max(value - (high - mean), 0.0), min(value + (high - mean), 1.0)
        # A loss is positive and skewed, so its interval is symmetric in the logarithm.
        factor = float(np.exp((high / mean - 1) / power)) if mean else 1.0
        return value, value / factor, value * factor

    def verdict(self, model: str, against: str) -> Verdict:
        metric = self._metric_for(model, against)
        reference = self._overall(against, metric)
        difference = self._overall(model, metric) - reference
        own, other = self.scores(model, metric), self.scores(against, metric)
        _, low, high = self._corrected(own - other, metric)
        if metric == "rmse" and min(own.min(), other.min()) > 0 and difference > reference:
            # Errors this far apart, as on an exact line, vary by a factor, and their differences hide the gap.
            low, high = reference * np.expm1(self._corrected(np.log(own / other), metric)[1:])
        is_simpler = list(self.fits).index(model) < list(self.fits).index(against)
        simpler = reference + difference if is_simpler else reference
        if metric in ("rmse", "log_loss") and simpler:
            unit = simpler if metric == "rmse" else 1  # A share of the RMSE is a gain in log likelihood.
            most = unit * intervals.unseen_gain((difference if is_simpler else -difference) / unit, self._tested_rows)
            low, high = (low, max(high, most)) if is_simpler else (min(low, -most), high)
        # The splits' RMSEs give the interval, since one hard row swamps their squares. It always holds the pooled gap.
        ends = np.array([difference, np.clip(low, -reference, difference), max(high, difference)])
        ends[np.abs(ends) <= 1e-9 * reference] = 0  # Rounding.
        difference, low, high = ends.tolist()
        if self.cases < FEWEST_CASES:
            outcome = "too little data"
        elif low <= 0 <= high:
            outcome = "not distinguishable"
        else:
            outcome = "better" if (difference > 0) == (metric == "auc") else "worse"
        equivalent = self.cases >= FEWEST_CASES and max(-low, high) <= MARGIN * simpler
        relative = tuple((ends / (reference or 1)).tolist())
        return Verdict(model, against, metric, difference, low, high, outcome, equivalent, relative)

    def verdicts(self, *headlines: tuple[str, str]) -> list[Verdict]:
        """Return these comparisons, then each model against the baseline."""
        baseline, *others = self.fits
        pairs = dict.fromkeys([*map(tuple, headlines), *((model, baseline) for model in others)])
        return [self.verdict(*pair) for pair in pairs]

    @cached_property
    def answer(self) -> str:
        """Whether a network helps, from `mlp` against `ridge`."""
        verdict = self.verdict("mlp", "ridge")
        if self.signal.found and verdict.outcome == "better":
            return "helps"
        is_lower = self.beats("mlp", "ridge") if verdict.equivalent else verdict.difference < 0
        if self.signal.found and self.cases >= FEWEST_CASES and is_lower and self.curvature.found:
            return "probably helps"
        if verdict.outcome == "worse" or verdict.equivalent:
            return "no better"
        # Without a signal, beating a line that is itself worse than the baseline is no gain.
        gains = verdict.difference < 0 and self.beats("mlp", next(iter(self.fits)))
        return "cannot tell" if self.signal.found or gains or self.cases < FEWEST_CASES else "no better"

    def beats(self, model: str, simpler: str, by: float = TIE) -> bool:
        metric = self._metric_for(model, simpler)
        loss, other = self._overall(model, metric), self._overall(simpler, metric)
        if metric == "auc":
            loss, other = 1 - loss, 1 - other
        return loss < (1 - by) * other

    @cached_property
    def ranking(self) -> list[str]:
        """The models by held-out loss. A tie goes to the simpler, and with a signal the baseline comes last."""
        baseline, *others = self.fits
        ranking = [] if self.signal.found else [baseline]
        for model in others:
            beaten = (place for place, simpler in enumerate(ranking) if self.beats(model, simpler))
            ranking.insert(next(beaten, len(ranking)), model)
        return [*ranking, baseline] if self.signal.found else ranking

    @property
    def recommended(self) -> str:
        return self.ranking[0]

    def prediction_offsets(self, model: str) -> tuple[float, float]:
        """Return what to add to a prediction for the two ends of its 90% interval, from held-out residuals."""
        y, predicted = self.pooled(model)
        # A new row falls below the k-th lowest of n with chance k / (n + 1), and that one lies at (k − ½) / n.
        tail = max(0.05 * (self._tested_rows + 1) - 0.5, 0) / self._tested_rows
        below, above = np.quantile(y - predicted, [tail, 1 - tail])
        return float(below), float(above)

    def summary(self) -> dict[str, dict[str, float]]:
        """Return each model's held-out RMSE or error rate with its interval, and for classes its other scores."""
        summary = {}
        for model in self.fits:
            error = self.interval(model, "error" if self.examples.is_classification else "rmse")
            summary[model] = dict(zip(("mean_error", "low", "high"), error, strict=True))
            if self.examples.is_classification:
                summary[model]["mean_auc"] = self._overall(model, "auc")
            if self._metric_for(model) == "log_loss":
                summary[model]["log_loss"] = self._overall(model, "log_loss")
        return summary


def score(metric: str, fit: Fit, y: Array, scores: Array) -> float:
    if metric == "error":
        return float(np.mean(metrics.predicted_classes(scores, fit.cutoff) != y))
    return {"rmse": metrics.rmse, "log_loss": metrics.log_loss, "auc": metrics.auc}[metric](y, scores)


def examine(
    models: Mapping[str, Learner],
    examples: Examples,
    *,
    seed: int = 0,
    repeats: int | None = None,
    train_fraction: float | None = None,
    folds: int | None = None,
    effort: float = 1,
) -> Study:
    """Fit every model on the same splits. List the baseline first, then the models from simple to complex.

    The splits are repeated folds, or `repeats` random ones if `train_fraction` is given, or follow time if the rows do.
    A large table gets fewer splits, and then a sample of its rows. `effort` multiplies what may be spent.
    """
    affordable = effort * budgets.STUDY_ROWS / (1 + examples.X.shape[1] / budgets.STUDY_WIDTH)
    folds = folds or FOLDS
    asked = repeats or folds * -(-SPLITS // folds)
    if examples.spans_time:
        asked = min(asked, max(len(examples.X) // 30, FEWEST_SPLITS))  # Neighbours err alike in a short stretch.
    fewest = min(asked, FEWEST_SPLITS if train_fraction else folds)
    used = examples.take(sample_rows(examples, max(int(affordable / fewest), FEWEST_ROWS), seed))
    count = int(np.clip(affordable // len(used.X), fewest, asked))
    if examples.spans_time:
        splits = later_folds(used, count, seed)
        if len(splits) < 2:
            raise InputError("Too few rows are later than others to test on. Name another column with time.")
    elif train_fraction:
        splits = stratified_splits(used, train_fraction, count, seed)
    else:
        asked -= asked % fewest  # Folds come in whole rounds.
        seeds = np.random.default_rng(seed).integers(2**32, size=count // fewest)
        splits = [split for own in seeds for split in random_folds(used, folds, int(own))]
    fits = {name: model.fit_each(used, [split.train for split in splits]) for name, model in models.items()}
    return Study(examples, used, splits, fits, asked)
