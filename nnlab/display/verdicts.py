"""Verdicts in words. Every sentence gives the size of the difference and its interval."""

from nnlab.display.text import MINUS, number
from nnlab.evaluation.study import Verdict

MODELS = {
    "majority": "the majority baseline",
    "mean": "the mean baseline",
    "ridge": "the penalised linear model",
    "mlp": "the well-trained network",
    "lab_mlp": "the lab's network",
    "perceptron": "the perceptron",
    "logistic": "unpenalised logistic regression",
}
METRICS = {"error": "test error", "auc": "AUC", "rmse": "RMSE"}


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def gap(metric: str, value: float, *, signed: bool = True) -> str:
    """Write a difference of scores. Error rates are in percentage points."""
    if metric == "rmse":
        return number(value, 2, signed=signed)
    scaled, decimals = (100 * value, 1) if metric == "error" else (value, 3)
    # An end of an interval must show on which side of zero it lies.
    decimals += 0 < abs(scaled) < 0.5 * 10**-decimals
    return f"{scaled:{'+' * (signed and value != 0)}.{decimals}f}".replace("-", MINUS)


def sentence(verdict: Verdict) -> str:
    model, against, metric = MODELS[verdict.model], MODELS[verdict.against], verdict.metric
    claim = {
        "better": f"{capital(model)} is better than {against}",
        "worse": f"{capital(model)} is worse than {against}",
        "not distinguishable": f"{capital(model)} is not distinguishable from {against}",
        "too little data": f"There is too little data to compare {model} with {against}",
    }[verdict.outcome]
    size = gap(metric, abs(verdict.difference), signed=False) + " points" * (metric == "error")
    direction = f"{size} {'higher' if verdict.difference > 0 else 'lower'}"
    if not set(size) & set("123456789"):
        direction = "all but the same" if abs(verdict.difference) > 1e-12 else "the same"
    interval = f"95% interval of the difference: {gap(metric, verdict.low)} to {gap(metric, verdict.high)}"
    return f"{claim}: its mean {METRICS[metric]} is {direction} ({interval})."


def does_a_network_help(against_linear: Verdict, against_baseline: Verdict) -> str:
    """Beating a linear model that is itself worse than guessing is no help."""
    if against_linear.outcome == "too little data":
        return "There is too little data to say whether a network helps."
    if against_linear.outcome != "better":
        return "A network adds nothing that these data can show."
    if against_baseline.outcome != "better":
        return "A network beats the linear model, but is not shown to beat the baseline."
    return "A network helps on these data."
