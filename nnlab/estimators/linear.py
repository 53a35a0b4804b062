"""Linear models, and the baselines that ignore their inputs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import erfc
from typing import Any

import numpy as np
import pandas as pd

from nnlab import rules
from nnlab.errors import quoted
from nnlab.estimators.base import Classifier, ProbabilityClassifier, Regressor
from nnlab.models import logistic, penalties, perceptron
from nnlab.models.examples import Array, Examples, Sample
from nnlab.models.fit import Fit
from nnlab.models.restarts import Recipe, best_fits
from nnlab.models.ridge import RidgePath
from nnlab.models.separation import Separation, find_separation
from nnlab.preparing.encoding import Encoder

LINEAR = Recipe(hidden=(), restarts=1)
# Newton's method costs weights² a row. Beyond this many, L-BFGS is far quicker: sooner if a firm penalty helps it.
NEWTON_WEIGHTS, WITH_FIRM_PENALTY = 1001, 150


def constant(examples: Examples, sample: Sample, biases: Array) -> Fit:
    weights = np.column_stack([biases, np.zeros((len(biases), examples.X.shape[1]))])
    return Fit(LINEAR.network(examples), weights.ravel(), sample.scale_x, sample.scale_y)


@dataclass(eq=False)
class Mean(Regressor):
    """Always answers the mean of the training rows."""

    description = "a constant"
    is_constant = True

    def fit_each(self, examples: Examples, trainings: Sequence[Array]) -> list[Fit]:
        return [constant(examples, examples.sample(rows), np.zeros(1)) for rows in trainings]


@dataclass(eq=False)
class Majority(ProbabilityClassifier):
    """Always answers the commonest class of the training rows, with the classes' shares as probabilities."""

    description = "a constant"
    is_constant = True
    many_classes = True

    def fit_each(self, examples: Examples, trainings: Sequence[Array]) -> list[Fit]:
        shares = np.clip([examples.Y[rows].mean(axis=0) for rows in trainings], 1e-12, 1 - 1e-12)
        biases = np.log(shares / (1 - shares) if shares.shape[1] == 1 else shares)
        return [constant(examples, Sample.unscaled(examples.X, examples.Y), own) for own in biases]


@dataclass(eq=False)
class Ridge(Regressor):
    """Least squares with the penalty ½ `penalty` Σ w² on standardised inputs. "auto" cross-validates it."""

    penalty: float | str = "auto"
    description = "a penalised linear model"

    def fit_each(self, examples: Examples, trainings: Sequence[Array]) -> list[Fit]:
        fits = []
        for rows in trainings:
            sample = examples.sample(rows)
            path = RidgePath(sample.inputs(), sample.targets()[0])
            if self.penalty == "auto":
                penalty = penalties.choose_ridge_penalty(path, examples, sample)
            else:
                penalty = float(rules.NON_NEGATIVE.check("penalty", self.penalty))
            fits.append(replace(Fit.linear(sample, path.weights(np.array([penalty]))[0], "linear"), decay=penalty))
        return fits


class LinearClassifier(Classifier):
    """Gives a linear model's weights in the columns' own units."""

    @property
    def coefficients_(self) -> Array:
        """The intercept, then one coefficient for each input, towards `positive_`. Over two classes get a row each."""
        return np.squeeze(self.fit_.coefficients)

    @property
    def intercept_(self) -> Array:
        return self.fit_.coefficients[:, 0]

    @property
    def coef_(self) -> Array:
        return self.fit_.coefficients[:, 1:]


@dataclass(eq=False)
class Perceptron(LinearClassifier):
    """The batch perceptron, keeping the best weights that it has scored. Converged means no mistakes."""

    learning_rate: float = 0.1
    max_passes: int = 1000
    seed: int = 0
    description = "a perceptron"
    advice = "The classes may not be linearly separable: try LogisticRegression or MLPClassifier."

    def fit_each(self, examples: Examples, trainings: Sequence[Array]) -> list[Fit]:
        learning_rate = rules.POSITIVE.check("learning_rate", self.learning_rate)
        max_passes = rules.whole(1, 10**7).check("max_passes", self.max_passes)
        rng = np.random.default_rng(rules.SEED.check("seed", self.seed) % 2**32)
        start = rng.standard_normal(1 + examples.X.shape[1])
        fits = []
        for sample in map(examples.sample, trainings):
            y = 2 * sample.targets()[0] - 1
            weights, mistakes, passes = perceptron.pocket(sample.inputs(), y, start, learning_rate, max_passes)
            fits.append(Fit.linear(sample, weights, "linear", not mistakes, passes))
        return fits

    def decision_function(self, X: Any) -> Array:
        return self._outputs(X)[:, 0]


@dataclass(eq=False)
class LogisticRegression(LinearClassifier, ProbabilityClassifier):
    """Logistic regression with step control. `penalty` adds ½ penalty Σ w² on standardised inputs.

    With `penalty="auto"` it is chosen by cross-validation. More than two classes get a softmax.

    After `fit`: `separation_` is "none", "quasi" or "complete" (None with a penalty, which makes it
    harmless), `separating_columns_` names its cause and `separated_rows_` counts its
    rows. Standard errors and p-values are for two classes, and NaN wherever they would not be valid.
    """

    penalty: float | str = 0.0
    max_iterations: int = 100
    advice = "Raise max_iterations or penalty."
    many_classes = True

    @property
    def description(self) -> str:
        return "a penalised linear model" if self.penalty else "a linear model"

    def fit_each(self, examples: Examples, trainings: Sequence[Array]) -> list[Fit]:
        iterations = rules.whole(1, 10**4).check("max_iterations", self.max_iterations)
        if self.penalty == "auto":
            chosen = penalties.choose_decays(LINEAR, examples, trainings)
        else:
            chosen = np.full(len(trainings), float(rules.NON_NEGATIVE.check("penalty", self.penalty)))
        network, fits = LINEAR.network(examples), []
        for sample, penalty in zip(map(examples.sample, trainings), chosen.tolist(), strict=True):
            if network.n_weights > (WITH_FIRM_PENALTY if penalty >= 0.01 else NEWTON_WEIGHTS):
                recipe = replace(LINEAR, optimiser="lbfgs", max_steps=20 * iterations, tolerance=1e-7)
                fits += best_fits(recipe, examples, [sample], penalty)
            else:
                found = logistic.newton(sample.inputs(), sample.targets(), penalty, iterations)
                scalers = sample.scale_x, sample.scale_y
                fits.append(Fit(network, found.weights, *scalers, found.converged, found.iterations, penalty))
        return fits

    def adopt(self, examples: Examples, encoder: Encoder, target_name: str) -> None:
        super().adopt(examples, encoder, target_name)
        fit, Z, found = self.fit_, examples.sample().inputs(), Separation("none")
        p = logistic.chances(fit.layers[0] @ Z)
        for y in [] if fit.decay else examples.Y.T:  # Of more than two classes, each is held against the rest.
            own = logistic.Solution(fit.weights, np.abs(p[0] - y), fit.steps, fit.converged)
            found = find_separation(Z, y, own if len(p) == 1 else logistic.newton(Z, y, 0))
            if found.rows:
                break
        self.fit_ = replace(fit, converged=fit.converged and found.kind == "none")
        self.separation_ = None if fit.decay else found.kind
        self.separated_rows_ = found.rows
        self.separating_columns_ = [encoder.input_names[column] for column in found.columns]
        has_errors = self.converged_ and len(p) == 1 and len(Z) < len(examples.X)
        self.variances_ = self._variances(Z, p).tolist() if has_errors else [np.nan] * len(fit.weights)

    def _variances(self, Z: Array, p: Array) -> Array:
        curvature = logistic.information(Z, p) + np.diag(np.append(0, np.full(len(Z) - 1, self.fit_.decay)))
        sizes, axes = np.linalg.eigh(curvature)
        shares, is_flat = np.square(self.fit_.scale_x.unscaling @ axes), sizes <= 1e-12 * sizes[-1]
        # A coefficient that can move along a flat direction, as other columns stand in for it, has no standard error.
        is_fixed = shares[:, is_flat].sum(axis=1) < 1e-14 * shares.sum(axis=1)
        variances: Array = np.where(is_fixed, shares[:, ~is_flat] @ (1 / sizes[~is_flat]), np.nan)
        return variances

    @property
    def standard_errors_(self) -> Array:
        """In the order of `coefficients_`. With a penalty they describe the shrunken estimate."""
        errors: Array = np.sqrt(np.array(self.variances_, float)).reshape(self.coefficients_.shape)
        return errors

    @property
    def p_values_(self) -> Array:
        """Wald tests. A penalty biases the coefficients, so then there are none."""
        z = np.abs(self.coefficients_ / self.standard_errors_)
        return np.where(self.fit_.decay, np.nan, np.vectorize(erfc)(z / np.sqrt(2)))

    def summary(self) -> Any:
        """Return a DataFrame of coefficients, standard errors and p-values, or for over two classes a column each."""
        self._require_fit()
        terms = ["(Intercept)", *self.encoder_.input_names]
        if len(self.classes_) > 2:
            return pd.DataFrame(self.coefficients_.T, terms, self.classes_)
        columns = {
            "coefficient": self.coefficients_,
            "standard_error": self.standard_errors_,
            "p_value": self.p_values_,
        }
        return pd.DataFrame(columns, terms)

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
