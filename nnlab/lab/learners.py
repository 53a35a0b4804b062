"""Letting a scikit-learn estimator, or a notebook's own function, compete beside nnlab's estimators."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from nnlab import budgets
from nnlab.display.text import escape
from nnlab.errors import InputError
from nnlab.estimators.base import Estimator
from nnlab.evaluation.study import Study
from nnlab.models.examples import Array, Examples, Scaler

Predict = Callable[[Array], Any]
# Splits train together in blocks of about this many rows, which stay in the processor's cache.
BLOCK_ROWS = 8000


@dataclass(eq=False)
class OwnFit:
    predict: Predict
    scaler: Scaler  # Fills gaps as the training rows suggest.
    probabilistic: bool
    cutoff: float
    guess: float  # Stands in for an answer that is not a number.
    warning: str | None  # What its training warned of.
    unanswered: int = 0  # How many rows have needed the guess so far.
    converged: bool = True

    def scores(self, X: Array) -> Array:
        with np.errstate(all="ignore"):
            outputs = np.asarray(self.predict(self.scaler.filled(X)), float).reshape(len(X), -1)
        is_number = np.isfinite(outputs)
        self.unanswered += int(np.sum(~is_number.all(axis=1)))
        outputs = np.where(is_number, outputs, self.guess)
        return outputs[:, 0] if outputs.shape[1] == 1 else outputs


@dataclass(frozen=True)
class Own:
    """`train(X, y)` returns `predict(X)`. X is (rows, inputs) in the table's units, with no gaps."""

    train: Callable[[Array, Array], Predict]
    stacked: bool = False
    most_cells: int | None = None

    def most_rows(self, examples: Examples) -> int:
        return len(examples.X) if self.most_cells is None else budgets.own_rows(examples.X.shape[1], self.most_cells)

    def fit_each(self, examples: Examples, trainings: Sequence[Array]) -> list[OwnFit]:
        rng = np.random.default_rng(0)
        most = self.most_rows(examples)
        trainings = [rows if len(rows) <= most else rng.choice(rows, most, replace=False) for rows in trainings]
        scalers = [examples.sample(rows).scale_x for rows in trainings]

        def rows_of(at: int) -> tuple[Array, Array]:
            return scalers[at].filled(examples.X[trainings[at]]), examples.y[trainings[at]]

        with np.errstate(all="ignore"):
            first, warning = self._listen(*rows_of(0))
            X, _ = rows_of(0)  # Taken afresh: training may change its own copy.
            answers = np.asarray(first(X), float)
            if answers.size != len(X) * examples.Y.shape[1]:
                raise InputError(f"A model gave predictions of shape {answers.shape} for {len(X)} rows.")
            together = self._together(rows_of, trainings, answers) if self.stacked else None
            if together:
                trained = [(predict, warning) for predict in together]
            else:
                trained = [(first, warning), *(self._listen(*rows_of(at)) for at in range(1, len(trainings)))]
        answers = answers[np.isfinite(answers)]
        is_share = examples.is_classification and bool(np.all((answers >= 0) & (answers <= 1)))
        is_chance = is_share and not np.isin(answers, (0, 1)).all()
        cutoff = 0.5 * is_share
        fits = []
        for (predict, warning), scaler, rows in zip(trained, scalers, trainings, strict=True):
            guess = cutoff if examples.is_classification else float(examples.y[rows].mean())
            fits.append(OwnFit(predict, scaler, is_chance, cutoff, guess, warning))
        return fits

    def _listen(self, X: Array, y: Array) -> tuple[Predict, str | None]:
        """Train, and catch the first warning, which is how a model says that it did not converge."""
        with warnings.catch_warnings(record=True, action="always", category=UserWarning) as caught:
            predict = self.train(X, y)
        return predict, str(caught[0].message).partition("\n")[0] if caught else None

    def _together(
        self, rows_of: Callable[[int], tuple[Array, Array]], trainings: Sequence[Array], alone: Array
    ) -> list[Predict] | None:
        """Train splits of one size along a leading axis, unless that changes what the first one learns alone."""
        predicts: dict[int, Predict] = {}
        with suppress(Exception):  # Code that is written for one split may fail in any way on several.
            for block in _blocks(trainings):
                X, y = (np.array(part, np.float32) for part in zip(*map(rows_of, block), strict=True))
                predict = self.train(X, y)
                predicts |= {at: partial(_member, predict, place) for place, at in enumerate(block)}
                if block[0] == 0 and not np.allclose(predicts[0](X[0]), alone, atol=1e-3):
                    return None
            return [predicts[at] for at in range(len(trainings))]
        return None


def _blocks(trainings: Sequence[Array]) -> Iterator[list[int]]:
    """Yield the positions of splits that have as many rows as each other, a block at a time."""
    lengths = np.array([len(rows) for rows in trainings])
    for length in dict.fromkeys(lengths.tolist()):
        members = np.flatnonzero(lengths == length)
        blocks = min(len(members), 1 + len(members) * length // BLOCK_ROWS)
        for block in np.array_split(members, blocks):
            yield block.tolist()


def _member(predict: Predict, place: int, X: Array) -> Any:
    return predict(X)[place]


def stacked(train: Callable[[Array, Array], Predict], most_cells: int | None = None) -> Own:
    """Offer a training function many splits at once, as a first axis of X and y, in single precision."""
    return Own(train, True, most_cells)


def learner(name: str, model: Any, examples: Examples) -> Any:
    if isinstance(model, Estimator) and model.is_classifier != examples.is_classification:
        raise InputError(
            f"The model {name!r} is for {'classes' if model.is_classifier else 'a number'}; the target is not."
        )
    if hasattr(model, "fit_each"):
        return model
    if isinstance(model, type) or not (hasattr(model, "fit") or callable(model)):
        raise InputError(f"The model {name!r} must be an estimator, such as MLPClassifier(), or a training function.")
    return Own(partial(_fit_foreign, model, examples) if hasattr(model, "fit") else model)


def mishaps(study: Study) -> list[str]:
    """Say which of the user's own models warned while they trained, or left held-out rows without an answer."""
    sentences = []
    for key, fits in study.held_out.fits.items():
        own = [fit for fit in list[Any](fits) if isinstance(fit, OwnFit)]
        title = f"“{escape(study.names[key])}”"
        rows = len(study.held_out.pooled(key)[0])  # Scores them, if that is still to do.
        if unanswered := sum(fit.unanswered for fit in own):
            sentences.append(
                f"The model {title} gave no number in {unanswered:,} of its {rows:,} held-out answers. "
                "Those were scored as plain guesses."
            )
        if warned := [fit.warning for fit in own if fit.warning]:
            sentences.append(f"The model {title} warned in {len(warned)} of {len(own)} fits: “{escape(warned[0])}”")
    return sentences


def _fit_foreign(model: Any, examples: Examples, X: Array, y: Array) -> Predict:
    fitted = deepcopy(model)
    fitted.fit(X, y.astype(int) if examples.is_classification else y)
    outputs = examples.Y.shape[1]

    def predict(new: Array) -> Any:
        if not hasattr(fitted, "predict_proba"):
            return fitted.predict(new) if outputs == 1 else np.eye(outputs)[fitted.predict(new)]
        chances = np.zeros((len(new), max(outputs, 2)))
        chances[:, fitted.classes_] = fitted.predict_proba(new)
        return chances[:, -outputs:]

    return predict
