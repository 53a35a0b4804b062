"""What all estimators share. A subclass is a dataclass of its settings, with a `fit_each`."""

import inspect
import os
import warnings
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from nnlab.errors import ConvergenceWarning, InputError, suggestion
from nnlab.estimators import model_file
from nnlab.files import as_json, publish
from nnlab.models.examples import Array, Examples
from nnlab.models.fit import Fit
from nnlab.models.scales import Predictor, Reach, Scales, Spread
from nnlab.preparing.encoding import Encoder, Feature, as_frame, indicators
from nnlab.preparing.rows import leakproof_groups
lazy from nnlab.display.portrait import portrait
lazy from nnlab.preparing.problem import Problem


class Estimator(ABC):
    is_classifier: ClassVar[bool]
    is_constant: ClassVar[bool] = False
    many_classes: ClassVar[bool] = False
    advice: ClassVar[str] = ""  # What to change when a fit does not converge.
    encoder_: Encoder
    fit_: Fit
    target_name_: str
    classes_: Array  # Classifiers only. Sorted; of two, the model's output is the chance of `positive_`.
    positive_: Any
    predictor_: Predictor | None = None  # A report's model has one, for its scales, bounds and intervals.
    target_unit_: str = ""

    @abstractmethod
    def fit_each(self, examples: Examples, trainings: Sequence[Array]) -> list[Fit]:
        """Fit once on each set of rows, seeing nothing of the other rows."""

    @abstractmethod
    def _targets(self, y: Any) -> Array:
        """Learn the labels, if any, and return Y as (rows, outputs)."""

    def fit(self, X: Any, y: Any, *, groups: Any = None) -> Self:
        """Fit on an array or a DataFrame. Rows of one group stay together in any inner cross-validation."""
        if y is None:
            raise InputError("fit requires y to be passed, but the target y is None.")
        frame, target = as_frame(X), as_frame(y)
        if target.shape != (len(frame), 1):
            raise InputError(
                f"y must have one value for each of the {len(frame)} rows of X; its shape is {target.shape}."
            )
        if target.isna().any(axis=None):
            raise InputError("y has missing values. Drop those rows.")
        if groups is not None and len(groups) != len(frame):
            raise InputError(f"groups must have one value for each of the {len(frame)} rows of X.")
        encoder = Encoder.learn(frame)
        inputs = encoder.encode(frame)
        name = "y" if isinstance(target.columns, pd.RangeIndex) else str(target.columns[0])
        Y = self._targets(target.iloc[:, 0].rename(name))
        numbered = None if groups is None else pd.factorize(np.asarray(groups), use_na_sentinel=False)[0]
        self.adopt(Examples(inputs, Y, self.is_classifier, leakproof_groups(inputs, numbered)), encoder, name)
        for earlier in "predictor_", "target_unit_":  # They described a report's fit.
            vars(self).pop(earlier, None)
        if not self.converged_:
            warnings.warn(self.shortfall(), ConvergenceWarning, stacklevel=2)
        return self

    def fit_problem(
        self, problem: Problem, scales: Scales | None = None, shift: float = 0.0, spread: Spread | None = None
    ) -> Self:
        """Fit on a prepared table's distinct rows, with all that the model needs to leave the notebook."""
        if problem.labels:
            self.classes_ = model_file.label_array(sorted(problem.labels))
            self.positive_ = problem.labels[-1]
        scales = scales or Scales.plain(len(problem.inputs))
        examples = scales.apply(problem.distinct)
        self.adopt(examples, problem.encoder, problem.target)
        if problem.fills_gaps:
            self.fit_ = replace(self.fit_, scale_x=self.fit_.scale_x.filling(examples.X))
        self.predictor_ = Predictor(self.fit_, scales, Reach.of(examples.X, examples.Y), shift, spread)
        self.target_unit_ = problem.unit
        return self

    def adopt(self, examples: Examples, encoder: Encoder, target_name: str) -> None:
        """Fit on all rows of a table that is already encoded."""
        (self.fit_,) = self.fit_each(examples, [np.arange(len(examples.X))])
        self.encoder_, self.target_name_ = encoder, target_name

    def shortfall(self) -> str:
        return f"{type(self).__name__} did not converge in {self.n_iter_:,} steps, and keeps its weights. {self.advice}"

    def _inputs(self, X: Any) -> Array:
        self._require_fit()
        if isinstance(X, pd.Series) and self.encoder_.names[0] in X.index:
            X = X.to_frame().T  # One row of a table.
        return self.encoder_.encode(as_frame(X))

    def _outputs(self, X: Any) -> Array:
        """Return (rows, outputs), with NaN for a row with gaps, unless the model fills them."""
        inputs = self._inputs(X)
        return (self.predictor_ or self.fit_).scores(inputs).reshape(len(inputs), self.fit_.network.sizes[-1])

    def predict_interval(self, X: Any) -> Array | None:
        """Return (rows, 2), the ends of each 90% prediction interval. Only a report's model of a number has them."""
        return self.predictor_.interval(self._inputs(X)) if self.predictor_ else None

    def _require_fit(self) -> None:
        if not hasattr(self, "fit_"):
            raise InputError(f"This {type(self).__name__} is not fitted yet. Call fit first.")

    @property
    def description(self) -> str:
        """A few plain words for a sentence."""
        return f"a {type(self).__name__}"

    @property
    def fills_gaps(self) -> bool:
        return self.fit_.scale_x.loadings is not None

    @property
    def converged_(self) -> bool:
        return self.fit_.converged

    @property
    def n_iter_(self) -> int:
        return self.fit_.steps

    @property
    def weights_(self) -> list[Array]:
        """One (1 + inputs) × units matrix a layer, biases first, for standardised inputs."""
        return [layer.T for layer in self.fit_.layers]

    @property
    def n_features_in_(self) -> int:
        return len(self.encoder_.features)

    @property
    def feature_names_in_(self) -> Array:
        if not self.encoder_.by_name:
            raise AttributeError("The model was fitted on columns without names.")
        return np.array(self.encoder_.names, object)

    def to_dict(self) -> dict[str, Any]:
        self._require_fit()
        learnt = {name: value for name, value in vars(self).items() if name.endswith("_")}
        # Loading runs no code, so a user's subclass is saved as the estimator of ours that it extends.
        kind = next(parent for parent in type(self).__mro__ if parent.__module__.startswith(f"{__package__}."))
        settings = {name: getattr(self, name, None) for name in inspect.signature(kind).parameters}
        return model_file.pack(kind.__name__, settings, learnt)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as JSON, for `nnlab.load_model` and `nnlab predict`."""
        publish({Path(path).expanduser(): as_json(self.to_dict())})

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def set_params(self, **settings: Any) -> Self:
        for name, value in settings.items():
            if name not in self.get_params():
                raise InputError(f"There is no setting {name!r}. {suggestion(name, self.get_params())}")
            setattr(self, name, value)
        return self

    def __sklearn_tags__(self) -> Any:
        # Only scikit-learn calls this, so it is there to import.
        from sklearn.utils import ClassifierTags, InputTags, RegressorTags, Tags, TargetTags

        target, inputs = TargetTags(required=True), InputTags(sparse=True)
        if self.is_classifier:
            classes = ClassifierTags(multi_class=self.many_classes)
            return Tags("classifier", target, classifier_tags=classes, input_tags=inputs)
        return Tags("regressor", target, regressor_tags=RegressorTags(), input_tags=inputs)

    def _repr_markdown_(self) -> str | None:
        if not hasattr(self, "fit_"):
            return None
        outputs = [self.target_name_]
        if self.is_classifier:
            labels = [self.positive_] if len(self.classes_) == 2 else self.classes_
            outputs = [f"{self.target_name_} = {label}" for label in labels]
        inputs = self.encoder_.input_names
        if self.predictor_:
            inputs, outputs = self.predictor_.scales.names(inputs, outputs)
        state = f"Converged after {self.n_iter_:,} steps." if self.converged_ else self.shortfall()
        return portrait(self.fit_, inputs, outputs, f"{self!r}. {state}")


def _paired(predicted: Array, y: Any) -> tuple[Array, Array]:
    observed = np.asarray(y).ravel()
    if len(observed) != len(predicted):
        raise InputError(f"y must have one value for each of the {len(predicted)} rows of X; it has {len(observed)}.")
    return predicted, observed


class Regressor(Estimator):
    is_classifier = False

    def _targets(self, y: Any) -> Array:
        return Feature(y.name).encode(y)

    def predict(self, X: Any) -> Array:
        return self._outputs(X)[:, 0]

    def score(self, X: Any, y: Any) -> float:
        """Return R²."""
        predicted, observed = _paired(self.predict(X), y)
        missed, total = np.square(observed - predicted).mean(), np.var(observed)
        return float(1 - missed / total) if total else float(missed == 0)


class Classifier(Estimator):
    is_classifier = True

    def _targets(self, y: Any) -> Array:
        try:
            classes, codes = np.unique(y.astype(object).infer_objects().to_numpy(), return_inverse=True)
        except TypeError:
            raise InputError(f"{y.name} mixes text with other labels. Write all of them one way.") from None
        if len(classes) < 2:
            raise InputError(f"{y.name} has only one class, {classes.tolist()[0]!r}. A classifier needs two.")
        if len(classes) > 200 or (len(classes) > 2 and classes.dtype.kind == "f" and np.any(classes % 1)):
            raise InputError(f"{y.name} has {len(classes):,} different values. If it is continuous, use MLPRegressor.")
        if len(classes) > 2 and not self.many_classes:
            raise InputError(
                f"{y.name} has {len(classes)} classes, but {type(self).__name__} takes two. "
                "Only binary classification is supported."
            )
        self.classes_, self.positive_ = classes, classes.tolist()[-1]
        return indicators(codes, len(classes))

    def _by_class(self, positive: Array, negative: Array) -> Array:
        flipped = self.positive_ == self.classes_[0]
        return np.column_stack([positive, negative] if flipped else [negative, positive])

    def predict(self, X: Any) -> Array:
        """Return a label for each row, or None for an incomplete one."""
        outputs = self._outputs(X)
        if outputs.shape[1] == 1:
            is_positive = outputs > self.fit_.cutoff
            chosen = self._by_class(is_positive, ~is_positive).argmax(axis=1)
        else:
            chosen = outputs.argmax(axis=1)
        labels: Array = self.classes_[chosen]
        incomplete = np.isnan(outputs[:, 0])
        return np.where(incomplete, np.array(None), labels) if incomplete.any() else labels

    def score(self, X: Any, y: Any) -> float:
        """Return the accuracy."""
        predicted, observed = _paired(self.predict(X), y)
        return float(np.mean(predicted == observed))


class ProbabilityClassifier(Classifier):
    def predict_proba(self, X: Any) -> Array:
        """Return (rows, classes), in the order of `classes_`."""
        outputs = self._outputs(X)
        return self._by_class(outputs, 1 - outputs) if outputs.shape[1] == 1 else outputs
