"""Which model is saved, and whether a network helps."""

from nnlab.evaluation.held_out import HeldOut
from nnlab.evaluation.verdicts import FEWEST_CASES, Verdict

# A gain under this share of the simpler model's loss is a tie.
TIE = 0.01


def beats(held_out: HeldOut, model: str, simpler: str, by: float = TIE) -> bool:
    metric = held_out.metric_for(model, simpler)
    loss = held_out.overall(model, metric)
    other = held_out.overall(simpler, metric)
    if metric == "auc":
        return 1 - loss < (1 - by) * (1 - other)
    return loss < (1 - by) * other


def ranking(held_out: HeldOut, has_signal: bool) -> list[str]:
    """Order the models by held-out loss. A tie goes to the simpler, and with a signal the baseline comes last."""
    baseline, *others = held_out.fits
    ranked = [] if has_signal else [baseline]
    for model in others:
        beaten = (place for place, simpler in enumerate(ranked) if beats(held_out, model, simpler))
        ranked.insert(next(beaten, len(ranked)), model)
    return [*ranked, baseline] if has_signal else ranked


def does_a_network_help(held_out: HeldOut, verdict: Verdict, has_signal: bool, is_curved: bool) -> str:
    """`verdict` is that of the network against the linear model."""
    has_cases = held_out.cases >= FEWEST_CASES
    if has_signal and verdict.outcome == "better":
        return "helps"
    is_lower = beats(held_out, verdict.model, verdict.against) if verdict.equivalent else verdict.difference < 0
    if has_signal and has_cases and is_lower and is_curved:
        return "probably helps"
    if verdict.outcome == "worse" or verdict.equivalent:
        return "no better"
    # Without a signal, beating a line that is itself worse than the baseline is no gain.
    gains = verdict.difference < 0 and beats(held_out, verdict.model, next(iter(held_out.fits)))
    return "cannot tell" if has_signal or gains or not has_cases else "no better"
