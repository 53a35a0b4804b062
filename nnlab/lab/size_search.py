"""The mortality lab's checks: telling a poor minimum from overfitting, and choosing a size."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from nnlab.display import check_plots
from nnlab.display.figure import figure
from nnlab.display.text import Blocks, listed, number, prose, table
from nnlab.evaluation.tuning import one_standard_error, standard_errors
from nnlab.lab.mortality import LabFit, baseline_error, nodes
from nnlab.models.examples import Array
from nnlab.tables.problem import Problem

# A fit is poor when its error is this many times the best restart's.
POOR = 1.25


@dataclass(frozen=True, eq=False)
class SizeSearch:
    """Everything is in the order of `fits`."""

    problem: Problem
    fits: Sequence[LabFit]
    restarts: Sequence[Array]  # Half the sum of squares of each restart.
    folds: Array  # Test RMSE, as (sizes, folds).

    @property
    def sizes(self) -> list[int]:
        return [fit.hidden for fit in self.fits]

    @property
    def best(self) -> Array:
        """The lowest training error known for each size. The lab's own fit counts as a start."""
        return np.array([min(errors.min(), fit.half_sse) for errors, fit in zip(self.restarts, self.fits, strict=True)])

    @property
    def chosen(self) -> int:
        return one_standard_error(self.sizes, self.folds)

    @property
    def poor(self) -> Array:
        negligible = 1e-3 * baseline_error(self.problem)
        marks: Array = np.array([fit.half_sse for fit in self.fits]) > POOR * self.best + negligible
        return marks

    @property
    def overfit(self) -> Array:
        """Larger than the chosen size, closer to the training rows, and clearly further from held-out ones."""
        at, means = self.sizes.index(self.chosen), self.folds.mean(axis=1)
        worse = means - means[at] > standard_errors(self.folds)[at]
        marks: Array = (np.array(self.sizes) > self.chosen) & (self.best < self.best[at]) & worse
        return marks

    def results(self) -> list[dict[str, Any]]:
        columns = {
            "hidden": self.sizes,
            "best_half_sse": self.best,
            "cv_rmse": self.folds.mean(axis=1),
            "cv_se": standard_errors(self.folds),
            "poor_minimum": self.poor & [fit.fit.converged for fit in self.fits],
            "overfits": self.overfit,
        }
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

    def minima(self) -> str:
        """Say which of the lab's fits fall short of what their size can do."""
        sentences = []
        poor = [
            (fit, best)
            for fit, best, mark in zip(self.fits, self.best, self.poor, strict=True)
            if mark and fit.fit.converged
        ]
        if poor:
            sizes = self._sizes([fit.hidden for fit, _ in poor])
            subject = (
                f"fit with {sizes} is a poor local minimum"
                if len(poor) == 1
                else f"fits with {sizes} are poor local minima"
            )
            sentences.append(
                f"The lab's {subject}: the training error is {listed(number(fit.half_sse) for fit, _ in poor)}, "
                f"where other starts reach {listed(number(best) for _, best in poor)}."
            )
        for fit, _ in poor:
            if smaller := [other for other in self.fits if other.hidden < fit.hidden and other.half_sse < fit.half_sse]:
                sentences.append(
                    f"That {nodes(fit.hidden)} fit the training rows worse than {smaller[-1].hidden} is a failure of "
                    "the search, not overfitting."
                )
        if unfinished := sorted(fit.hidden for fit in self.fits if not fit.fit.converged):
            sentences.append(
                f"With {self._sizes(unfinished)} the lab's training is not converged: it reached its step limit."
            )
        return (
            " ".join(sentences)
            or f"Each of the lab's fits is within {POOR - 1:.0%} of the best restart, or all but exact."
        )

    def choice(self) -> str:
        at = self.sizes.index(self.chosen)
        score = (
            f"a held-out RMSE of {number(self.folds[at].mean())} (standard error "
            f"{number(standard_errors(self.folds)[at], 2)})"
        )
        if len(self.fits) == 1:
            return f"The one size tried, {nodes(self.chosen)}, has {score}."
        text = f"Cross-validation chooses {nodes(self.chosen)}, with {score}."
        if overfit := [size for size, mark in zip(self.sizes, self.overfit, strict=True) if mark]:
            return (
                f"{text} With {self._sizes(overfit)} the network overfits: training error falls, but "
                "held-out error rises."
            )
        return text + (
            " No larger size clearly overfits." if self.chosen < max(self.sizes) else " No larger size was tried."
        )

    @staticmethod
    def _sizes(sizes: Sequence[int]) -> str:
        return listed(map(str, sizes)) + (" node" if list(sizes) == [1] else " nodes")

    def show(self) -> Blocks:
        order = np.argsort(self.sizes)
        sizes, own = [self.sizes[at] for at in order], [self.fits[at].half_sse for at in order]
        means, errors, best = (
            self.folds.mean(axis=1)[order],
            standard_errors(self.folds)[order],
            self.best[order],
        )
        training = np.sqrt(2 * best / len(self.problem.examples.y))
        picture = figure(
            check_plots.plot_restarts(sizes, [self.restarts[at] for at in order], own),
            check_plots.plot_sizes(sizes, training, means, errors, f"RMSE of {self.problem.target}"),
            point=self.choice(),
            reading="In the first panel, a cross far above the lowest dots is a fit that got stuck. In the second, "
            "overfitting would turn the held-out line upwards. Bars are one standard error, and the smallest size "
            "under the dotted line is chosen.",
        )
        columns: dict[str, Iterable[Any]] = {
            "Nodes": sizes,
            "Lab's error": own,
            "Best start": best,
            "Held-out RMSE": map(number, means),
            "Standard error": [number(error, 2) for error in errors],
        }
        caption = "Training errors are half the sum of squares. The held-out RMSE is the mean of the folds' own."
        return Blocks(table(columns, caption), prose(self.minima()), picture)
