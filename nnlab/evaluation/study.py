"""One study of one table: its models, what their scores show, and the model that it leaves to be saved."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cached_property

from nnlab import budgets
from nnlab.errors import InputError, suggestion
from nnlab.estimators.base import Estimator
from nnlab.evaluation import choice
from nnlab.evaluation.effects import Effects, find_effects
from nnlab.evaluation.held_out import HeldOut, Learner, hold_out
from nnlab.evaluation.plan import plan
from nnlab.evaluation.randomisation import Evidence, find_curvature, find_signal
from nnlab.evaluation.reliance import Reliance, find_reliance
from nnlab.evaluation.roles import NAMES, Roles
from nnlab.evaluation.scaling import choose_scales
from nnlab.evaluation.standing import Standing, judge, quoted_score
from nnlab.evaluation.verdicts import FEWEST_CASES, Verdict, compare
from nnlab.models.scales import Predictor, Scales
from nnlab.models.splits import FOLDS
from nnlab.preparing.problem import Problem

FORMULA = 0.01  # Of the baseline's error.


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

    @property
    def scales(self) -> Scales:
        return self.held_out.scales

    @cached_property
    def signal(self) -> Evidence:
        # Not on the scales: they were chosen for fitting the target, so noise would fit it better on them.
        return find_signal(self.problem.distinct)

    @cached_property
    def curvature(self) -> Evidence:
        return find_curvature(self.scales.apply(self.problem.distinct))

    @property
    def may_be_curved(self) -> bool:
        """Without a signal, a curve has nothing to be a curve in. Where a line makes no mistake, none is needed."""
        return self.signal.found and not (self.roles.linear and self.is_faultless(self.roles.linear))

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
        network, linear = pair
        is_needless = self.winner(network, self.roles.baseline) != network or self.is_faultless(linear)
        if is_needless and self.held_out.cases >= FEWEST_CASES:
            return "no better"
        # In time, two series that merely drift together would let a network beat the baseline.
        beats_baseline = self.verdict(network, self.roles.baseline).outcome == "better"
        predicts = self.signal.found or (beats_baseline and not self.held_out.examples.spans_time)
        return choice.does_a_network_help(
            self.verdict(network, linear),
            wins=self.winner(network, linear) == network,
            predicts=predicts,
            is_curved=self.may_be_curved and self.curvature.found,
        )

    def is_faultless(self, model: str) -> bool:
        return choice.is_faultless(self.held_out, model)

    @property
    def is_formula(self) -> bool:
        """Whether several features leave next to nothing of a number unexplained, as in a sum or a ratio."""
        if self.problem.labels or len(self.problem.encoder.features) == 1:
            return False
        return self.against_baseline.relative[0] < FORMULA - 1

    def winner(self, *models: str) -> str:
        return min(models, key=self.ranking.index)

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
    def why_saved(self) -> str:
        return choice.why_saved(self.held_out, self.ranking, self.recommended)

    @cached_property
    def saved(self) -> Estimator:
        """The recommended model, fitted on all rows."""
        model = deepcopy(self.models[self.recommended])
        assert isinstance(model, Estimator)
        spread = None if self.problem.labels else self.held_out.spread(self.recommended)
        return model.fit_problem(self.problem, self.scales, self.held_out.shift(self.recommended), spread)

    @property
    def predictor(self) -> Predictor:
        assert self.saved.predictor_
        return self.saved.predictor_

    @cached_property
    def against_baseline(self) -> Verdict:
        """The verdict on the recommended model."""
        return self.verdict(self.recommended, self.roles.baseline)

    @cached_property
    def standing(self) -> Standing:
        return judge(self.held_out, self.against_baseline, self.signal.found)

    @cached_property
    def effects(self) -> Effects:
        return find_effects(self.problem, self.scales)

    @cached_property
    def reliance(self) -> Reliance:
        return find_reliance(self.problem, self.held_out, self.recommended, self.predictor, self.effects, self.seed)

    @cached_property
    def on_new_individuals(self) -> float | None:
        """The standing's score on individuals that training never met, if rows seem to belong to some."""
        if not (individuals := self.problem.individuals) or self.saved.is_constant:
            return None
        planned = plan(replace(self.problem.distinct, groups=individuals.labels), seed=self.seed, repeats=FOLDS)
        model = {self.recommended: self.models[self.recommended]}
        return quoted_score(
            hold_out(model, planned.examples, planned.splits, self.scales), self.recommended, self.standing.measure
        )


def examine(
    problem: Problem,
    models: Mapping[str, Learner],
    *,
    questions: Sequence[tuple[str, str]] | None = None,
    names: Mapping[str, str] | None = None,
    log: str | Sequence[str] = "off",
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
    held_out = hold_out(models, planned.examples, planned.splits, choose_scales(problem, log))
    titles = {key: (NAMES | dict(names or {})).get(key, str(key)) for key in models}
    return Study(problem, models, titles, questions, held_out, planned.asked_splits, seed)
