"""How much better one model is than another, from their paired differences on the same splits."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from nnlab.evaluation import intervals
from nnlab.evaluation.held_out import RMSES, HeldOut

# With fewer independent cases than this (of the rarer class, if there are classes) no verdict is given.
FEWEST_CASES = 10
# Two models are equivalent if the whole interval lies within this share of the simpler one's loss.
MARGIN = 0.05


@dataclass(frozen=True)
class Verdict:
    """`difference` is the model's score less the other's: lower is better, except for AUC.

    `relative` holds the difference, `low` and `high` as shares of the other's score. `by_splits` holds the mean of
    the splits' own differences with the ends of Nadeau and Bengio's interval, before nnlab adjusts any of them.
    `adjusted` lists the rules that moved an end: "ratio", "unseen gain" or "pooled".
    """

    model: str
    against: str
    metric: str
    difference: float
    low: float
    high: float
    outcome: str
    equivalent: bool
    relative: tuple[float, float, float]
    by_splits: tuple[float, float, float]
    adjusted: tuple[str, ...] = ()

    @property
    def is_ahead(self) -> bool:
        """Whether the model scored better, however narrowly."""
        return self.difference > 0 if self.metric == "auc" else self.difference < 0


def compare(held_out: HeldOut, model: str, against: str) -> Verdict:
    metric = held_out.metric_for(model, against)
    reference = held_out.overall(against, metric)
    difference = held_out.overall(model, metric) - reference
    order = list(held_out.fits)
    is_simpler = order.index(model) < order.index(against)
    simpler = reference + difference if is_simpler else reference
    by_splits = held_out.corrected(held_out.scores(model, metric) - held_out.scores(against, metric), metric)

    # Each rule takes the interval as the one before it left it.
    stages = {"splits": by_splits[1:]}
    low, high = stages["splits"]
    if low <= 0 <= high and (by_ratio := _by_ratio(held_out, model, against, metric)):
        low, high = stages["ratio"] = max(low, by_ratio[0]), min(high, by_ratio[1])
    if metric in (*RMSES, "log_loss") and simpler and not _shows_gain(low, high, simpler, is_simpler):
        unit = simpler if metric in RMSES else 1  # A share of the RMSE is a gain in log likelihood.
        most = unit * intervals.unseen_gain((difference if is_simpler else -difference) / unit, held_out.tested_rows)
        most = min(most, simpler)  # No loss falls below zero.
        low, high = stages["unseen gain"] = (low, max(high, most)) if is_simpler else (min(low, -most), high)
    # The splits' RMSEs give the interval, since one hard row swamps their squares. It always holds the pooled gap.
    low, high = stages["pooled"] = min(low, difference), max(high, difference)
    adjusted = tuple(rule for (_, before), (rule, after) in pairwise(stages.items()) if after != before)

    ends = np.array([difference, low, high])
    ends[np.abs(ends) <= 1e-9 * reference] = 0  # Rounding.
    difference, low, high = ends.tolist()
    has_cases = held_out.cases >= FEWEST_CASES
    outcome = _outcome(low, high, metric) if has_cases else "too little data"
    equivalent = has_cases and max(-low, high) <= MARGIN * simpler
    scale = reference or 1
    relative = difference / scale, low / scale, high / scale
    return Verdict(model, against, metric, difference, low, high, outcome, equivalent, relative, by_splits, adjusted)


def _shows_gain(low: float, high: float, simpler: float, is_simpler: bool) -> bool:
    """Whether the less simple model is clearly better, and by what may be more than the margin."""
    least, greatest = (low, high) if is_simpler else (-high, -low)
    return least > 0 and greatest > MARGIN * simpler


def _by_ratio(held_out: HeldOut, model: str, against: str, metric: str) -> tuple[float, float] | None:
    """Errors that lie far apart, as on an exact line, vary by a factor, so their differences can hide the gap."""
    own = held_out.scores(model, metric)
    other = held_out.scores(against, metric)
    loss = held_out.overall(model, metric)
    reference = held_out.overall(against, metric)
    if metric not in RMSES or min(own.min(), other.min()) <= 0 or reference / 2 <= loss <= 2 * reference:
        return None
    mean, _, end = held_out.corrected(np.log(own / other), metric)
    # One hard row can part the ratio over all rows from that of the splits, so both get the margin.
    least, greatest = sorted([mean, np.log(loss / reference)])
    margin = end - mean
    low, high = reference * np.expm1([least - margin, greatest + margin])
    return None if low <= 0 <= high else (low, high)


def _outcome(low: float, high: float, metric: str) -> str:
    if low <= 0 <= high:
        return "not distinguishable"
    return "better" if (low > 0) == (metric == "auc") else "worse"
