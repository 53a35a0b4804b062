"""R's `neuralnet`."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from nnlab import limits, rules
from nnlab.errors import ConvergenceWarning, InputError
from nnlab.models import functions
from nnlab.models.examples import Array, Sample, with_ones
from nnlab.models.fit import Fit
from nnlab.models.stack import Stack
from nnlab.models.training import build_stack, train
from nnlab.r import _formula, _options
from nnlab.r._lifesign import progress
from nnlab.r._random import Random
lazy from nnlab.display.portrait import portrait


@dataclass(frozen=True, eq=False)
class Neuralnet:
    """Describes the best repetition: that of lowest error, among the converged ones if there are any."""

    feature_names_in_: list[str]
    response_names_: list[str]
    repetitions_: Any  # A DataFrame of error, steps, reached_threshold, converged and any aic and bic, from 1.
    best_repetition_: int
    fits: list[Fit]
    covariate_: Array  # The training rows' inputs.

    @property
    def fit_(self) -> Fit:
        return self.fits[self.best_repetition_ - 1]

    @property
    def weights_(self) -> list[Array]:
        """One (1 + inputs) × units matrix a layer, biases in the first row. An absent weight is NaN."""
        return [layer.T for layer in self.fit_.network.present(self.fit_.weights)]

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

    @property
    def aic_(self) -> float:
        return self._criterion("aic")

    @property
    def bic_(self) -> float:
        return self._criterion("bic")

    def _criterion(self, name: str) -> float:
        if name not in self.repetitions_:
            raise AttributeError(f"{name}_ needs neuralnet(..., likelihood=True).")
        return float(self.repetitions_.at[self.best_repetition_, name])

    @property
    def generalized_weights_(self) -> Array:
        return self.generalized_weights()

    @np.errstate(all="ignore")
    def generalized_weights(self, rep: int | str | None = None) -> Array:
        """Return the slope of each output's log odds, or of a linear output itself, by each input at each training row.

        The columns are the first output's inputs, then the second's, as in R.
        """
        fit = self._repetition(rep)
        stack = Stack(fit.network, fit.weights[None], with_ones(self.covariate_)[None], np.empty(0))
        stack.forward()
        p = stack.output
        # A logistic output's sum is its log odds already.
        is_sum = fit.network.output in ("linear", "logistic")
        by_sum = np.ones_like(p) if is_sum else stack.activations[-1].slope(p) / (p * (1 - p))
        return np.vstack([stack.input_slopes(output)[0] * by_sum[0, output] for output in range(p.shape[1])]).T

    def _repetition(self, rep: int | str | None) -> Fit:
        return self.fit_ if rep is None else self.fits[int(rules.whole(1, len(self.fits)).check("rep", rep)) - 1]

    def predict(self, newdata: Any, rep: int | None = None) -> Array:
        """Return one value a row, or (rows, responses) for several. Columns are matched by name."""
        return self._repetition(rep).scores(_formula.matrix(newdata, self.feature_names_in_))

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
    learningrate_limit: Mapping[str, float] | None = None,
    learningrate_factor: Mapping[str, float] | None = None,
    learningrate: float | None = None,
    lifesign: str = "none",
    lifesign_step: int = 1000,
    algorithm: str = "rprop+",
    err_fct: str | Callable[[Array, Array], Array] = "sse",
    act_fct: str | Callable[[Array], Array] = "logistic",
    linear_output: bool = True,
    exclude: Any = None,
    constant_weights: Any = None,
    likelihood: bool = False,
    seed: int | Random | None = None,
    **others: Any,
) -> Neuralnet:
    """Train as R's neuralnet does after `set.seed(seed)`. Nothing is scaled."""
    _formula.refuse("neuralnet", others)
    responses, inputs = _formula.parse(formula, data)
    X = _formula.matrix(data, inputs, complete=True)
    responses, Y = _responses(data, responses)
    sizes = _options.layer_sizes(len(inputs), hidden, len(responses))
    fixed = _options.constants(sizes, exclude, constant_weights)
    network = _options.network(sizes, act_fct, err_fct, linear_output, tuple(fixed))
    if str(err_fct).strip().lower() == "ce" and (Y.min() < 0 or Y.max() > 1):
        raise InputError("With err_fct='ce' the response must lie between 0 and 1.")
    rep = rules.whole(1, limits.RESTARTS).check("rep", rep)
    stepmax = rules.whole(1, 10**9).check("stepmax", stepmax)
    threshold = rules.NON_NEGATIVE.check("threshold", threshold)
    likelihood = rules.SWITCH.check("likelihood", likelihood)
    optimiser = _options.optimiser(algorithm, threshold, learningrate, learningrate_limit, learningrate_factor)
    starts = _options.starts(network, fixed, rep, startweights, seed)

    sample = Sample.unscaled(X, Y)
    with progress(lifesign, lifesign_step, rep * stepmax) as watch:
        trained = train(network, starts, [sample] * rep, optimiser, stepmax - 1, watch=watch)
    fits = [
        Fit(network, weights, sample.scale_x, sample.scale_y, bool(converged), int(updates) + 1)
        for weights, converged, updates in zip(trained.weights, trained.converged, trained.updates, strict=True)
    ]
    listing = pd.DataFrame([_outcome(fit, sample) for fit in fits], index=pd.RangeIndex(1, rep + 1, name="rep"))
    if likelihood:
        estimated = network.n_weights - len(fixed)
        listing["aic"] = 2 * listing.error + 2 * estimated
        listing["bic"] = 2 * listing.error + np.log(len(X)) * estimated
    best = int(listing.sort_values(["converged", "error"], ascending=[False, True], kind="stable").index[0])
    net = Neuralnet(inputs, responses, listing, best, fits, X)
    if not np.isfinite(net.fit_.weights).all():
        raise InputError("The weights overflowed. Lower learningrate, or standardise the columns.")
    # A threshold of 0 asks for all the steps.
    if threshold and not trained.converged.all():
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


def _outcome(fit: Fit, sample: Sample) -> dict[str, Any]:
    stack = build_stack(fit.network, fit.weights[None], [sample])
    with np.errstate(all="ignore"):
        steepest = np.abs(stack.backpropagate()).max()
        unclipped = functions.cross_entropy(stack.output, stack.Y, floor=1e-300).sum()
        error = unclipped if fit.network.loss == "ce" else stack.loss()[0]
    return {"error": error, "steps": fit.steps, "reached_threshold": steepest, "converged": fit.converged}
