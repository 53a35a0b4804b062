"""Linear models, and the baselines that ignore their inputs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from math import erfc
from typing import Any

import numpy as np
import pandas as pd

from nnlab import rules
from nnlab.errors import quoted
from nnlab.estimators.base import Classifier, ProbabilityClassifier, Regressor
from nnlab.models import logistic, perceptron
from nnlab.models.examples import Array, Examples, Sample
from nnlab.models.fit import Fit
from nnlab.models.separation import Separation, find_separation
from nnlab.tables.encoding import Encoder


def penalty_for(setting: float | str, left_out: Callable[[Array, Array, float], float], Z: Array, y: Array) -> float:
    if setting == "auto":
        return logistic.best_penalty(left_out, Z, y)
    return float(rules.NON_NEGATIVE.check("penalty", setting))


def bias_only(sample: Sample, bias: float, output: str) -> Fit:
    return Fit.linear(sample, np.append(bias, np.zeros(sample.X.shape[1])), output)


@dataclass(eq=False)
class Mean(Regressor):
    """Always answers the mean of the training rows."""

    def fit_each(self, examples: Examples, trainings: Sequence[Array]) -> list[Fit]:
        return [bias_only(examples.sample(rows), 0.0, "linear") for rows in trainings]


@dataclass(eq=False)
class Majority(ProbabilityClassifier):
    """Always answers the commoner class of the training rows."""

    def fit_each(self, examples: Examples, trainings: Sequence[Array]) -> list[Fit]:
        blind = Sample.unscaled(examples.X, examples.Y)
        shares = np.clip([examples.y[rows].mean() for rows in trainings], 1e-12, 1 - 1e-12)
        return [bias_only(blind, np.log(share / (1 - share)), "logistic") for share in shares]


@dataclass(eq=False)
class Ridge(Regressor):
    """Least squares with the penalty ½ `penalty` Σ w² on standardised inputs. "auto" chooses it by leave-one-out."""

    penalty: float | str = "auto"

    def fit_each(self, examples: Examples, trainings: Sequence[Array]) -> list[Fit]:
        fits = []
        for sample in map(examples.sample, trainings):
            Z, y = sample.inputs(), sample.targets()[0]
            penalty = penalty_for(self.penalty, logistic.least_squares_left_out, Z, y)
            fits.append(replace(Fit.linear(sample, logistic.least_squares(Z, y, penalty), "linear"), decay=penalty))
        return fits


class LinearClassifier(Classifier):
    """Gives a two-class linear model's weights in the columns' own units."""

    def _unscaling(self) -> Array:
        """Return the matrix that turns weights for standardised inputs into weights for raw ones."""
        scaler = self.fit_.scale_x
        slopes = 1 / np.where(scaler.spread > 0, scaler.spread, np.inf)
        matrix = np.diag(np.append(1.0, slopes))
        matrix[0, 1:] = -scaler.centre * slopes
        return matrix

    @property
    def coefficients_(self) -> Array:
        """The intercept, then one coefficient for each input, towards `positive_`."""
        coefficients: Array = self._unscaling() @ self.fit_.weights
        return coefficients

    @property
    def intercept_(self) -> Array:
        return self.coefficients_[:1]

    @property
    def coef_(self) -> Array:
        return self.coefficients_[None, 1:]


@dataclass(eq=False)
class Perceptron(LinearClassifier):
    """The batch perceptron, keeping the best weights that it has scored. Converged means no mistakes."""

    learning_rate: float = 0.1
    max_passes: int = 1000
    seed: int = 0
    advice = "The classes may not be linearly separable: try LogisticRegression or MLPClassifier."

    def fit_each(self, examples: Examples, trainings: Sequence[Array]) -> list[Fit]:
        learning_rate = rules.POSITIVE.check("learning_rate", self.learning_rate)
        max_passes = rules.whole(1, 10**7).check("max_passes", self.max_passes)
        rng = np.random.default_rng(rules.SEED.check("seed", self.seed) % 2**32)
        start = rng.standard_normal(1 + examples.X.shape[1])
        fits = []
        for sample in map(examples.sample, trainings):
            training = perceptron.passes(sample.inputs().T, 2 * sample.targets()[0] - 1, start, learning_rate)
            weights, errors = perceptron.pocket(training, max_passes)
            fits.append(Fit.linear(sample, weights, "linear", errors[-1] == 0, len(errors)))
        return fits

    def decision_function(self, X: Any) -> Array:
        return self._outputs(X)[:, 0]


@dataclass(eq=False)
class LogisticRegression(LinearClassifier, ProbabilityClassifier):
    """Logistic regression with step control. `penalty` adds ½ penalty Σ w² on standardised inputs.

    With `penalty="auto"` it is chosen by leave-one-out on the training rows.

    After `fit`: `separation_` is "none", "quasi" or "complete" (None with a penalty, which makes it
    harmless), `separating_columns_` names its cause and `separated_rows_` counts its rows. Standard
    errors and p-values are NaN wherever they would not be valid.
    """

    penalty: float | str = 0.0
    max_iterations: int = 100
    advice = "Raise max_iterations or penalty."

    def _solve(self, Z: Array, y: Array) -> tuple[logistic.Solution, float]:
        iterations = rules.whole(1, 10**4).check("max_iterations", self.max_iterations)
        penalty = penalty_for(self.penalty, logistic.logistic_left_out, Z, y)
        return logistic.newton(Z, y, penalty, iterations), penalty

    def fit_each(self, examples: Examples, trainings: Sequence[Array]) -> list[Fit]:
        fits = []
        for sample in map(examples.sample, trainings):
            solution, _ = self._solve(sample.inputs(), sample.targets()[0])
            fits.append(Fit.linear(sample, solution.weights, "logistic", solution.converged, solution.iterations))
        return fits

    def adopt(self, examples: Examples, encoder: Encoder, target_name: str) -> None:
        sample = examples.sample()
        Z, y = sample.inputs(), sample.targets()[0]
        solution, penalty = self._solve(Z, y)
        found = Separation("none") if penalty else find_separation(Z, y, solution)
        converged = solution.converged and found.kind == "none"
        fit = Fit.linear(sample, solution.weights, "logistic", converged, solution.iterations)
        self.fit_, self.encoder_, self.target_name_ = replace(fit, decay=penalty), encoder, target_name
        self.separation_ = None if penalty else found.kind
        self.separated_rows_ = found.rows
        self.separating_columns_ = [encoder.input_names[column] for column in found.columns]
        self.variances_ = self._variances(Z, solution).tolist() if converged else [np.nan] * len(Z)

    def _variances(self, Z: Array, solution: logistic.Solution) -> Array:
        curvature = logistic.information(Z, solution.misfit) + np.diag(logistic.penalties(Z, self.fit_.decay))
        sizes, axes = np.linalg.eigh(curvature)
        shares, is_flat = np.square(self._unscaling() @ axes), sizes <= 1e-12 * sizes[-1]
        # A coefficient that can move along a flat direction, as other columns stand in for it, has no standard error.
        is_fixed = shares[:, is_flat].sum(axis=1) < 1e-14 * shares.sum(axis=1)
        return np.where(is_fixed, shares[:, ~is_flat] @ (1 / sizes[~is_flat]), np.nan)

    @property
    def standard_errors_(self) -> Array:
        """In the order of `coefficients_`. With a penalty they describe the shrunken estimate."""
        errors: Array = np.sqrt(np.array(self.variances_, float))
        return errors

    @property
    def p_values_(self) -> Array:
        """Wald tests. A penalty biases the coefficients, so then there are none."""
        z = np.abs(self.coefficients_ / self.standard_errors_)
        return np.array([np.nan if self.fit_.decay else erfc(value / np.sqrt(2)) for value in z])

    def summary(self) -> Any:
        """Return a DataFrame of coefficients, standard errors and p-values."""
        self._require_fit()
        columns = {
            "coefficient": self.coefficients_,
            "standard_error": self.standard_errors_,
            "p_value": self.p_values_,
        }
        return pd.DataFrame(columns, index=["(Intercept)", *self.encoder_.input_names])

    def shortfall(self) -> str:
        if self.separation_ in (None, "none"):
            return super().shortfall()
        return (
            f"The classes show {self.separation_} separation, through {quoted(self.separating_columns_)}. "
            "No finite estimate exists, so there are no standard errors. Set penalty=1."
        )

    def _repr_markdown_(self) -> str | None:
        portrait = super()._repr_markdown_()
        return portrait and f"{portrait}\n\n{self.summary()._repr_html_()}"
