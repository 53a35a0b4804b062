"""R's `glm`, for the binomial family."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from nnlab import rules
from nnlab.errors import ConvergenceWarning, InputError, quoted
from nnlab.models.examples import Array, with_ones
from nnlab.models.irls import EPSILON, deviance, irls, probability
from nnlab.r import _formula
lazy from nnlab.display.text import table


@dataclass(frozen=True, eq=False)
class Glm:
    feature_names_in_: list[str]
    coefficients_: Array  # Intercept first; NaN for a column that depends on earlier ones.
    deviances_: list[float]  # After each iteration.
    null_deviance_: float
    converged_: bool  # By R's test, which a fit that has blown up can pass.

    @property
    def deviance_(self) -> float:
        return self.deviances_[-1]

    @property
    def iterations_(self) -> int:
        return len(self.deviances_)

    @property
    def diverged_(self) -> bool:
        """Whether the fit ended clearly worse than it had been, or than an intercept alone."""
        return self.deviance_ > 1.01 * min(*self.deviances_, self.null_deviance_) + 1e-3

    def predict(self, newdata: Any, type: str = "link") -> Array:
        """Return log odds, or probabilities for `type="response"`."""
        eta = np.nan_to_num(self.coefficients_) @ with_ones(_formula.matrix(newdata, self.feature_names_in_))
        return eta if rules.choice(["link", "response"]).check("type", type) == "link" else probability(eta)[0]

    def __repr__(self) -> str:
        state = "diverged" if self.diverged_ else "converged" if self.converged_ else "not converged"
        return f"Glm(deviance {self.deviance_:.7g} after {self.iterations_} iterations, {state})"

    def _repr_html_(self) -> str:
        names = ["(Intercept)", *self.feature_names_in_]
        return table({"Term": names, "Coefficient": self.coefficients_}, repr(self)).html


def glm(formula: str, data: Any, *, family: str | None = None, **others: Any) -> Glm:
    """Fit a logistic regression as R does. Incomplete rows are left out, as there."""
    _formula.refuse("glm", others)
    rules.choice(["binomial"]).check("family", family)
    responses, inputs = _formula.parse(formula, data)
    response = _formula.column(data, responses[0])
    X = _formula.matrix(data, inputs)
    complete = ~np.isnan(X).any(axis=1) & response.notna().to_numpy()
    response = response[complete]
    X = X[complete]
    if infinite := [name for name, is_so in zip(inputs, np.isinf(X).any(axis=0), strict=True) if is_so]:
        raise InputError(f"There are infinite values in {quoted(infinite)}.")
    if isinstance(response.dtype, pd.CategoricalDtype):  # Like a factor, it has an order of its own.
        response = response.cat.remove_unused_categories().cat.codes
    elif not pd.api.types.is_numeric_dtype(response):
        labels = response.astype(str)
        response = labels.map({label: code for code, label in enumerate(_formula.levels(labels))})
    y = response.to_numpy(float)
    if len(responses) > 1 or not len(y) or not np.isin(y, (0, 1)).all():
        raise InputError(f"The response {responses[0]!r} must be one column of 0 and 1, or of two labels.")
    coefficients, deviances, settled = irls(with_ones(X).T, y)
    fit = Glm(inputs, coefficients, deviances, deviance(y, np.full(len(y), y.mean())), settled)
    if fit.diverged_ or not settled:
        warnings.warn(f"{fit!r}. nnlab.LogisticRegression has step control.", ConvergenceWarning, stacklevel=2)
    chances = probability(coefficients[0] + X @ np.nan_to_num(coefficients[1:]))[0]
    if np.minimum(chances, 1 - chances).min() < 10 * EPSILON:
        message = "Fitted probabilities numerically 0 or 1 occurred. nnlab.LogisticRegression checks for separation."
        warnings.warn(message, ConvergenceWarning, stacklevel=2)
    return fit
