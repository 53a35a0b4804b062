"""One study of one table: its models, what their scores show, and the model that it leaves to be saved."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property

from nnlab import budgets
from nnlab.errors import InputError, suggestion
from nnlab.estimators.base import Estimator
from nnlab.evaluation import choice
from nnlab.evaluation.held_out import HeldOut, Learner
from nnlab.evaluation.plan import plan
from nnlab.evaluation.randomisation import Evidence, find_curvature, find_signal
from nnlab.evaluation.roles import NAMES, Roles
from nnlab.evaluation.verdicts import Verdict, compare
from nnlab.preparing.problem import Problem


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    problem: Problem
    models: Mapping[str, Learner]
    names: Mapping[str, str]  # What the page calls each model, everywhere.
    questions: Sequence[tuple[str, str]]
    held_out: HeldOut
    asked_splits: int
    seed: int

    @property
    def roles(self) -> Roles:
        return Roles.among(self.models)

    @cached_property
    def signal(self) -> Evidence:
        return find_signal(self.problem.distinct)

    @cached_property
    def curvature(self) -> Evidence:
        return find_curvature(self.problem.distinct)

    def verdict(self, model: str, against: str) -> Verdict:
        return compare(self.held_out, model, against)

    @cached_property
    def verdicts(self) -> list[Verdict]:
        """The questions, then each model against the baseline."""
        baseline, *others = self.models
        pairs = dict.fromkeys([*map(tuple, self.questions), *((model, baseline) for model in others)])
        return [self.verdict(*pair) for pair in pairs]

    @cached_property
    def answer(self) -> str | None:
        """Whether a network helps, if one takes part beside a linear model."""
        if not (pair := self.roles.network_and_line):
            return None
        return choice.does_a_network_help(self.held_out, self.verdict(*pair), self.signal.found, self.curvature.found)

    @cached_property
    def ranking(self) -> list[str]:
        return choice.ranking(self.held_out, self.signal.found)

    @cached_property
    def recommended(self) -> str:
        """The best of the models that can be saved."""
        for model in self.ranking:
            if isinstance(self.models[model], Estimator):
                return model
        raise InputError("None of the models is one of nnlab's estimators, so there is none to save.")

    @property
    def is_saved_on_a_tie(self) -> bool:
        """Whether the model that ranks next has a slightly lower loss."""
        first, second = self.ranking[:2]
        return second != self.roles.baseline and choice.beats(self.held_out, second, first, by=0)

    @cached_property
    def saved(self) -> Estimator:
        """The recommended model, fitted on all rows."""
        model = deepcopy(self.models[self.recommended])
        assert isinstance(model, Estimator)
        interval = None if self.problem.labels else self.held_out.prediction_offsets(self.recommended)
        return model.fit_problem(self.problem, interval)


def examine(
    problem: Problem,
    models: Mapping[str, Learner],
    *,
    questions: Sequence[tuple[str, str]] | None = None,
    names: Mapping[str, str] | None = None,
    seed: int = 0,
    repeats: int | None = None,
    train_fraction: float | None = None,
    folds: int | None = None,
) -> Study:
    """Fit every model on the same splits. List the baseline first, then the models from simple to complex."""
    roles = Roles.among(models)
    if questions is None:
        questions = [roles.network_and_line] if roles.network_and_line else []
    for model in {model for pair in questions for model in pair} - models.keys():
        raise InputError(f"A question names the model {model!r}, which is not there. {suggestion(model, models)}")
    effort = 1 if roles.network else budgets.LINEAR_EFFORT
    planned = plan(
        problem.distinct, seed=seed, repeats=repeats, train_fraction=train_fraction, folds=folds, effort=effort
    )
    trainings = [split.train for split in planned.splits]
    fits = {key: model.fit_each(planned.examples, trainings) for key, model in models.items()}
    titles = {key: (NAMES | dict(names or {})).get(key, str(key)) for key in models}
    held_out = HeldOut(planned.examples, planned.splits, fits)
    return Study(problem, models, titles, questions, held_out, planned.asked_splits, seed)
