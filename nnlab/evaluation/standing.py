"""How the saved model stands beside plain guessing, in the one measure that a newcomer is told."""

from dataclasses import dataclass, replace

import numpy as np

from nnlab.evaluation.held_out import HeldOut
from nnlab.evaluation.verdicts import MARGIN, Verdict

# Rows are pointed out if no more than this share of them make over half of the squared error.
FEW_ROWS = 0.02
EXACT = 1e-4  # A miss under this share of the target's range is rounding.
FAR_RMSE = 5  # Times the typical miss. With normal misses it is 1.5 times.


@dataclass(frozen=True)
class Standing:
    """The scores are rounded as they are printed, and `gain` follows from them."""

    measure: str  # "typical_miss", "typical_factor", "right_in_100" or "ranked_in_100".
    model: float
    guessing: float
    gain: str  # "better", "barely better" or "no better".
    loss: str  # By the loss that chooses the model: "clearly lower", "lower" or "not lower".
    link: str  # "found" by the test for a signal, "unconfirmed" if only the scores show one, or "none".
    closer_median: float | None = None  # The target's median, if always guessing it beats a "better" typical miss.
    commonest_class: float | None = None  # Its rows of 100, if the baseline gets clearly fewer right.
    few_found: float | None = None  # The share of a rare class that is answered rightly, if it is under half.
    far_rmse: float | None = None  # The model's RMSE, if it is many times the typical miss, or worse than guessing.

    @property
    def is_weak(self) -> bool:
        return self.link != "found" or self.gain != "better" or self.loss != "clearly lower"


def judge(held_out: HeldOut, verdict: Verdict, has_signal: bool) -> Standing:
    """`verdict` sets the saved model against the baseline."""
    measure = measure_for(held_out)
    model, guessing = (quoted_score(held_out, key, measure) for key in (verdict.model, verdict.against))
    own, other = (shortfall(score, measure) for score in (model, guessing))
    gain = "better" if own < (1 - MARGIN) * other else "barely better" if own < other else "no better"
    loss = "clearly lower" if verdict.outcome == "better" else "lower" if verdict.is_ahead else "not lower"
    # Rows in time have few splits, and so a wide interval even around a plain gain.
    predicts = loss == "clearly lower" or (held_out.examples.spans_time and gain == "better" and verdict.is_ahead)
    link = "found" if has_signal else "unconfirmed" if predicts else "none"
    return _with_what_it_hides(Standing(measure, model, guessing, gain, loss, link), held_out, verdict)


def _with_what_it_hides(standing: Standing, held_out: HeldOut, verdict: Verdict) -> Standing:
    if standing.measure == "ranked_in_100":
        return replace(standing, few_found=_few_found(held_out, verdict.model))
    if standing.measure == "right_in_100":
        classes = held_out.confusion(verdict.against).sum(axis=1)
        commonest = round(100 * classes.max() / classes.sum())
        return replace(standing, commonest_class=commonest if commonest > standing.guessing + 2 else None)
    if standing.gain != "better":
        return standing
    return replace(standing, closer_median=_closer_median(held_out, standing), far_rmse=_far_rmse(held_out, verdict))


def measure_for(held_out: HeldOut) -> str:
    if held_out.examples.is_classification:
        return "ranked_in_100" if held_out.examples.has_rare_class else "right_in_100"
    return "typical_factor" if held_out.scales.log_target else "typical_miss"


def quoted_score(held_out: HeldOut, model: str, measure: str) -> float:
    if measure == "typical_miss":
        return float(f"{held_out.typical_miss(model):.3g}")
    if measure == "typical_factor":
        factor = held_out.typical_miss(model, as_factor=True)
        return float(f"{factor:.3g}") if factor > 1.1 else round(1 + float(f"{factor - 1:.2g}"), 6)
    share = held_out.overall(model, "auc") if measure == "ranked_in_100" else 1 - held_out.overall(model, "error")
    # Only a model that made no mistake is given all 100.
    return float(np.floor(1000 * share) / 10 if share > 0.99 else round(100 * share))


def _closer_median(held_out: HeldOut, standing: Standing) -> float | None:
    """The baseline guesses the mean, which is far from the typical row where most targets are 0."""
    y = held_out.examples.y
    misses = np.concatenate([y[split.test] - np.median(y[split.train]) for split in held_out.splits])
    is_closer = np.median(np.abs(misses)) < shortfall(standing.model, standing.measure)
    return float(held_out.scales.undo(np.asarray(np.median(y)))) if is_closer else None


def _far_rmse(held_out: HeldOut, verdict: Verdict) -> float | None:
    rmse, guessing = (held_out.overall(key, "rmse") for key in (verdict.model, verdict.against))
    # A skewed target's misses are skewed by nature, so there only guessing sets a bar.
    bar = guessing if held_out.scales.log_target else FAR_RMSE * held_out.typical_miss(verdict.model)
    return rmse if rmse > np.clip(bar, guessing / 100, guessing) else None


def _few_found(held_out: HeldOut, model: str) -> float | None:
    matrix = held_out.confusion(model)
    rare = matrix.sum(axis=1).argmin()
    share = float(matrix[rare, rare] / matrix[rare].sum())
    return share if share < 0.5 else None


def shortfall(score: float, measure: str) -> float:
    """Return how far a quoted score is from perfect."""
    if measure == "typical_factor":
        return float(np.log(score))
    return score if measure == "typical_miss" else 100 - score


@dataclass(frozen=True)
class HardRows:
    count: int
    share: float  # Of the squared error.
    worst: int  # Its position among the study's rows.


def hard_rows(held_out: HeldOut, model: str) -> HardRows | None:
    """Find the few rows that make most of a model's squared error, if there are such."""
    y, scores = held_out.pooled(model)
    squares = np.bincount(held_out.pooled_rows, np.square(y - scores))
    if np.abs(y - scores).max() <= EXACT * np.ptp(y):
        return None
    shares = np.sort(squares)[::-1].cumsum() / squares.sum()
    count = int(np.searchsorted(shares, 0.5, "right")) + 1
    if count > max(FEW_ROWS * held_out.tested_rows, 1):
        return None
    return HardRows(count, float(shares[count - 1]), int(squares.argmax()))
