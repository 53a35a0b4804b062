"""R's `neuralnet`."""

import secrets
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from nnlab import limits, rules
from nnlab.errors import ConvergenceWarning, InputError
from nnlab.models import functions, optimisers
from nnlab.models.examples import Array, Sample
from nnlab.models.fit import Fit
from nnlab.models.network import Network
from nnlab.models.training import build_stack, train
from nnlab.r import _formula
from nnlab.r._random import Random
lazy from nnlab.display.portrait import portrait


@dataclass(frozen=True, eq=False)
class Neuralnet:
    """Describes the best repetition: that of lowest error, among the converged ones if there are any."""

    feature_names_in_: list[str]
    response_names_: list[str]
    repetitions_: Any  # A DataFrame of error, steps, reached_threshold and converged, counted from 1.
    best_repetition_: int
    fits: list[Fit]

    @property
    def fit_(self) -> Fit:
        return self.fits[self.best_repetition_ - 1]

    @property
    def weights_(self) -> list[Array]:
        """One (1 + inputs) × units matrix a layer, biases in the first row."""
        return [layer.T for layer in self.fit_.layers]

    @property
    def error_(self) -> float:
        return float(self.repetitions_.at[self.best_repetition_, "error"])

    @property
    def reached_threshold_(self) -> float:
        """The largest absolute partial derivative at the end."""
        return float(self.repetitions_.at[self.best_repetition_, "reached_threshold"])

    @property
    def steps_(self) -> int:
        return self.fit_.steps

    @property
    def converged_(self) -> bool:
        return self.fit_.converged

    def predict(self, newdata: Any, rep: int | None = None) -> Array:
        """Return one value a row, or (rows, responses) for several. Columns are matched by name."""
        fit = self.fit_ if rep is None else self.fits[rules.whole(1, len(self.fits)).check("rep", rep) - 1]
        return fit.scores(_formula.matrix(newdata, self.feature_names_in_))

    def _summary(self) -> str:
        state = "converged" if self.converged_ else f"not converged (gradient {self.reached_threshold_:.3g})"
        best = f", repetition {self.best_repetition_} of {len(self.fits)}" if len(self.fits) > 1 else ""
        return f"Neuralnet(error {self.error_:.7g} after {self.steps_:,} steps, {state}{best})"

    def __repr__(self) -> str:
        return f"{self._summary()}\n{self.repetitions_}" if len(self.fits) > 1 else self._summary()

    def _repr_markdown_(self) -> str:
        listing: str = self.repetitions_._repr_html_() if len(self.fits) > 1 else ""
        return portrait(self.fit_, self.feature_names_in_, self.response_names_, self._summary()) + listing


def neuralnet(
    formula: str,
    data: Any,
    hidden: Any = 1,
    threshold: float = 0.01,
    stepmax: int = 100_000,
    rep: int = 1,
    startweights: Any = None,
    *,
    learningrate: float | None = None,
    algorithm: str = "rprop+",
    err_fct: str = "sse",
    act_fct: str = "logistic",
    linear_output: bool = True,
    seed: int | Random | None = None,
    **others: Any,
) -> Neuralnet:
    """Train as R's neuralnet does after `set.seed(seed)`. Nothing is scaled."""
    _formula.refuse("neuralnet", others)
    responses, inputs = _formula.parse(formula, data)
    X = _formula.matrix(data, inputs, complete=True)
    responses, Y = _responses(data, responses)
    network = _network(len(inputs), hidden, len(responses), act_fct, err_fct, linear_output)
    if network.loss == "ce" and (Y.min() < 0 or Y.max() > 1):
        raise InputError("With err_fct='ce' the response must lie between 0 and 1.")
    rep = rules.whole(1, limits.RESTARTS).check("rep", rep)
    stepmax = rules.whole(1, 10**9).check("stepmax", stepmax)
    optimiser = _optimiser(algorithm, rules.NON_NEGATIVE.check("threshold", threshold), learningrate)

    sample = Sample.unscaled(X, Y)
    trained = train(network, _starts(network, rep, startweights, seed), [sample] * rep, optimiser, stepmax - 1)
    fits = [
        Fit(network, weights, sample.scale_x, sample.scale_y, bool(converged), int(updates) + 1)
        for weights, converged, updates in zip(trained.weights, trained.converged, trained.updates, strict=True)
    ]
    listing = pd.DataFrame([_outcome(fit, sample) for fit in fits], index=pd.RangeIndex(1, rep + 1, name="rep"))
    best = int(listing.sort_values(["converged", "error"], ascending=[False, True], kind="stable").index[0])
    net = Neuralnet(inputs, responses, listing, best, fits)
    if not np.isfinite(net.fit_.weights).all():
        raise InputError("The weights overflowed. Lower learningrate, or standardise the columns.")
    if not trained.converged.all():
        failed = f"{np.sum(~trained.converged)} of {rep} repetitions reached stepmax={stepmax:,}"
        warnings.warn(f"{failed}. Raise stepmax or threshold.", ConvergenceWarning, stacklevel=2)
    return net


def _responses(data: Any, names: list[str]) -> tuple[list[str], Array]:
    """A response of labels becomes one output for each label, as in R."""
    first = _formula.column(data, names[0])
    if len(names) == 1 and not pd.api.types.is_numeric_dtype(first) and first.notna().all():
        labels = first.astype(str)
        levels = _formula.levels(labels)
        return levels, pd.get_dummies(labels)[levels].to_numpy(float)
    return names, _formula.matrix(data, names, complete=True)


def _network(inputs: int, hidden: Any, outputs: int, act_fct: str, err_fct: str, linear_output: bool) -> Network:
    layers = rules.several(rules.whole(0, limits.HIDDEN_UNITS), 10, distinct=False).check("hidden", hidden)
    if 0 in layers and len(layers) > 1:
        raise InputError("hidden may be 0, for no hidden layer, but one of several layers may not.")
    activation = rules.choice(["logistic", "tanh"]).check("act_fct", act_fct)
    loss = rules.choice(["sse", "ce"]).check("err_fct", err_fct)
    output = "linear" if rules.SWITCH.check("linear_output", linear_output) else activation
    if loss == "ce" and output != "logistic":
        raise InputError("err_fct='ce' needs probabilities: set act_fct='logistic' and linear_output=False.")
    return Network((inputs, *filter(None, layers), outputs), activation, output, loss)


def _optimiser(algorithm: str, threshold: float, learningrate: float | None) -> optimisers.Optimiser:
    match rules.choice(["rprop+", "rprop-", "sag", "slr", "backprop"]).check("algorithm", algorithm):
        case "rprop+":
            return optimisers.RpropPlus(threshold)
        case "rprop-":
            return optimisers.RpropMinus(threshold)
        case "backprop":
            return optimisers.GradientDescent(rules.POSITIVE.check("learningrate", learningrate), threshold)
        case name:
            return optimisers.GlobalRprop(threshold, by_gradient=name == "sag")


def _starts(network: Network, rep: int, startweights: Any, seed: int | Random | None) -> Array:
    count = rep * network.n_weights
    limits.check(count, limits.CELLS, "weights in all repetitions")
    if startweights is None:
        random = seed if isinstance(seed, Random) else Random(secrets.randbits(31) if seed is None else seed)
        return random.rnorm(count).reshape(rep, -1)
    # Either a flat vector, or matrices as in `weights_`, which R reads column by column.
    given = np.concatenate([np.ravel(part, order="F") for part in startweights], dtype=float)
    if given.size != count or not np.isfinite(given).all():
        raise InputError(f"startweights must be {count} finite numbers for rep={rep}; there are {given.size}.")
    return given.reshape(rep, -1)


def _outcome(fit: Fit, sample: Sample) -> dict[str, Any]:
    stack = build_stack(fit.network, fit.weights[None], [sample])
    with np.errstate(all="ignore"):
        steepest = np.abs(stack.backpropagate()).max()
        unclipped = functions.cross_entropy(stack.output, stack.Y, floor=1e-300).sum()
        error = unclipped if fit.network.loss == "ce" else stack.loss()[0]
    return {"error": error, "steps": fit.steps, "reached_threshold": steepest, "converged": fit.converged}
