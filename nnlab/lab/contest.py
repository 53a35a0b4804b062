"""A study of named models on one table, and the model that it leaves to be saved."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from nnlab.errors import InputError
from nnlab.estimators.base import Estimator
from nnlab.evaluation.study import Study, Verdict
from nnlab.preparing.problem import Problem

NAMES = {"majority": "baseline", "mean": "baseline", "ridge": "linear model", "mlp": "tuned network"}
METRICS = {"error": "error rate", "auc": "AUC", "rmse": "RMSE", "log_loss": "log loss"}


@dataclass(frozen=True, eq=False, repr=False)
class Contest:
    problem: Problem
    models: Mapping[str, Any]
    study: Study
    questions: Sequence[tuple[str, str]]
    names: Mapping[str, str]  # What the page calls each model, everywhere.
    seed: int

    @property
    def baseline(self) -> str:
        return next(iter(self.models))

    @cached_property
    def verdicts(self) -> list[Verdict]:
        """The lab's questions, then each model against the baseline."""
        return self.study.verdicts(*self.questions)

    @property
    def asks_if_a_network_helps(self) -> bool:
        return {"mlp", "ridge"} <= self.models.keys()

    @cached_property
    def recommended(self) -> str:
        """The best of the models that can be saved."""
        for model in self.study.ranking:
            if isinstance(self.models[model], Estimator):
                return model
        raise InputError("None of the models is one of nnlab's estimators, so there is none to save.")

    @property
    def is_saved_on_a_tie(self) -> bool:
        """Whether the model that ranks next has a slightly lower loss."""
        first, second = self.study.ranking[:2]
        return second != self.baseline and self.study.beats(second, first, by=0)

    @cached_property
    def saved(self) -> Estimator:
        """The recommended model, fitted on all rows."""
        interval = None if self.problem.labels else self.study.prediction_offsets(self.recommended)
        model: Estimator = deepcopy(self.models[self.recommended]).fit_problem(self.problem, interval)
        return model

    @property
    def whom(self) -> str:
        """The cases that the errors hold for."""
        noun = "cases" if self.problem.labels else "rows"
        return f"later {noun}" if self.problem.time else f"new {noun}"

    def held_out_once(self, model: str) -> tuple[Any, Any]:
        """Return each held-out row's target and prediction, from the first split that tested it."""
        _, first = np.unique(np.concatenate([split.test for split in self.study.splits]), return_index=True)
        y, scores = self.study.pooled(model)
        return y[first], scores[first]
