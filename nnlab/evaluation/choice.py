"""Which model is saved, and whether a network helps."""

from collections.abc import Sequence

from nnlab.evaluation.held_out import HeldOut
from nnlab.evaluation.verdicts import Verdict

# A gain under this share of the simpler model's loss is a tie.
TIE = 0.01


def beats(held_out: HeldOut, model: str, simpler: str, by: float = TIE) -> bool:
    metric = held_out.metric_for(model, simpler)
    loss = held_out.overall(model, metric)
    other = held_out.overall(simpler, metric)
    if metric == "auc":
        return 1 - loss < (1 - by) * (1 - other)
    return loss < (1 - by) * other


def is_faultless(held_out: HeldOut, model: str) -> bool:
    """Between models that make no mistake, log loss only tells whose penalty can go lower."""
    return held_out.examples.is_classification and held_out.overall(model, "error") == 0


def _outranks(held_out: HeldOut, model: str, simpler: str) -> bool:
    return beats(held_out, model, simpler) and not is_faultless(held_out, simpler)


def ranking(held_out: HeldOut, has_signal: bool) -> list[str]:
    """Order the models by held-out loss. A tie goes to the simpler, and with a signal the baseline comes last."""
    baseline, *others = held_out.fits
    ranked = [] if has_signal else [baseline]
    for model in others:
        beaten = (place for place, simpler in enumerate(ranked) if _outranks(held_out, model, simpler))
        ranked.insert(next(beaten, len(ranked)), model)
    return [*ranked, baseline] if has_signal else ranked


def why_saved(held_out: HeldOut, ranked: Sequence[str], saved: str) -> str:
    """Return "lowest" if no model has a lower loss, or else "unsaveable", "signal", "faultless" or "tie"."""
    baseline = next(iter(held_out.fits))
    lower = [model for model in ranked if beats(held_out, model, saved, by=0)]
    if saved != ranked[0]:
        return "unsaveable"
    if baseline in lower:
        return "signal"
    if not lower:
        return "lowest"
    return "faultless" if is_faultless(held_out, saved) else "tie"


def does_a_network_help(verdict: Verdict, *, wins: bool, predicts: bool, is_curved: bool) -> str:
    """`verdict` sets the network against the linear model, and it `wins` if it ranks above that.

    It `predicts` if there is a signal, or if it clearly beats the baseline on rows that are not in time.
    """
    if verdict.outcome == "too little data":
        return "cannot tell"
    if not wins:
        return "no better" if verdict.outcome != "not distinguishable" or verdict.equivalent else "cannot tell"
    if predicts and verdict.outcome == "better":
        return "helps"
    return "probably helps" if is_curved else "cannot tell"
