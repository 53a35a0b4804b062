"""Which features the saved model relies on, and which way the leading one goes."""

from dataclasses import dataclass

import numpy as np

from nnlab.evaluation import explanation, intervals
from nnlab.evaluation.effects import Effect, Effects
from nnlab.evaluation.explanation import Curve
from nnlab.evaluation.held_out import HeldOut
from nnlab.models.examples import Array
from nnlab.models.scales import Predictor
from nnlab.preparing.evidence import ranked
from nnlab.preparing.problem import Problem

CURVES = 4
CLOSE_BEHIND = 0.8  # Of the leading feature's importance.
SLIGHT = 0.25  # Of the height on the other side of a turn.
FEWEST_IN_LABEL = 5  # For its mean answer to be quoted.
SIGNS = {"rises": 1, "mostly rises": 1, "falls": -1, "mostly falls": -1}


@dataclass(frozen=True)
class Direction:
    """How the model's answers go along the leading feature.

    `shape` is that of its curve; or "classes", where `ends` are the classes that its high and low values point to; or
    "mixed", where the table of effects clearly says the opposite. For "labels", `ends` have a high and a low answer,
    and with several classes they are a label and the class that it points to.
    """

    shape: str
    ends: tuple[str, str] | None = None
    effect: Effect | None = None  # If it is clear, and goes the same way.
    turn: float | None = None  # Where a valley is lowest, or a peak highest.
    slight: str | None = None  # "before" or "after" the turn, if the curve moves little on that side.
    offset: str | None = None  # What other features do to it in real rows, if much: "reversed" or "cancelled".


@dataclass(frozen=True, eq=False)
class Reliance:
    losses: Array  # (splits, features): how much the score worsens when a feature is shuffled.
    errors: Array  # The standard error of each feature's mean.
    order: list[int]  # The features that have inputs, from the most to the least relied on.
    curves: dict[int, Curve]  # For the first few of them.
    direction: Direction | None  # None if no feature clearly matters.

    @property
    def is_close(self) -> bool:
        """Whether another feature is close behind the leading one."""
        leading, *others = self.losses.mean(axis=0)[self.order]
        return any(other >= CLOSE_BEHIND * leading for other in others)


def find_reliance(
    problem: Problem, held_out: HeldOut, model: str, predictor: Predictor, effects: Effects, seed: int
) -> Reliance:
    features = problem.encoder.features
    losses = explanation.permutation_importance(held_out, model, problem.encoder.slices, seed)
    order = [at for at in np.argsort(-losses.mean(axis=0), kind="stable").tolist() if features[at].input_names]
    curves = {at: _curve(problem, predictor, at) for at in order[:CURVES]}
    leading = order[0]
    errors = intervals.standard_error(losses, held_out.test_to_train)
    if losses[:, leading].mean() <= errors[leading] or curves[leading].shape == "flat":
        return Reliance(losses, errors, order, curves, None)
    own = [effect for effect in effects.each if effect.input.feature == leading]
    if levels := features[leading].levels:
        return Reliance(losses, errors, order, curves, _among_labels(problem, curves[leading], levels, own))
    return Reliance(losses, errors, order, curves, _along_number(problem, leading, curves[leading], own[:1]))


def _curve(problem: Problem, predictor: Predictor, position: int) -> Curve:
    columns = problem.encoder.slices[position]
    if problem.encoder.features[position].levels:
        return explanation.along_labels(predictor, problem.distinct, columns)
    if len(problem.classes) > 2:
        return explanation.among_rows(predictor, problem.distinct, columns.start)
    return explanation.along_number(predictor, problem.distinct, columns.start)


def _along_number(problem: Problem, position: int, curve: Curve, effects: list[Effect]) -> Direction:
    if len(problem.classes) > 2:
        change = curve.answers[-1] - curve.answers[0]
        return Direction("classes", (problem.classes[change.argmax()], problem.classes[change.argmin()]))
    if curve.shape in ("valley", "peak"):
        return _with_turn(curve)
    if not (sign := SIGNS.get(curve.shape)):
        return Direction(curve.shape)
    effect = next((effect for effect in effects if effect.is_clear), None)
    if effect and sign * effect.estimate < 0:
        return Direction("mixed")
    offset = "reversed" if _way_alone(problem, position) == -sign else "cancelled" if curve.is_overblown else None
    return Direction(curve.shape, effect=None if curve.is_overblown else effect, offset=offset)


def _with_turn(curve: Curve) -> Direction:
    heights = np.log(curve.answers[:, 0]) if curve.in_logs else curve.answers[:, 0]
    turn = heights.argmin() if curve.shape == "valley" else heights.argmax()
    before, after = np.abs(heights[[0, -1]] - heights[turn])
    slight = "before" if before < SLIGHT * after else "after" if after < SLIGHT * before else None
    return Direction(curve.shape, turn=float(curve.at[turn]), slight=slight)


def _way_alone(problem: Problem, position: int) -> int:
    """Return the sign of a feature's rank correlation with the target, or 0 if chance could explain it."""
    rows = np.column_stack([problem.distinct.X[:, problem.encoder.slices[position].start], problem.distinct.y])
    ranks = ranked(rows[~np.isnan(rows[:, 0])])
    correlation = ranks.prod(axis=1).mean()
    return int(np.sign(correlation)) if abs(correlation) * np.sqrt(len(ranks)) > 2 else 0


def _among_labels(problem: Problem, curve: Curve, levels: list[str], effects: list[Effect]) -> Direction | None:
    is_quotable = curve.rows >= min(FEWEST_IN_LABEL, np.sort(curve.rows)[-2])
    labels = [levels[code] for code in curve.at[is_quotable]]
    answers = curve.answers[is_quotable]
    if len(problem.classes) > 2:
        excess = answers - problem.distinct.Y.mean(axis=0)
        label, pointed = np.unravel_index(excess.argmax(), excess.shape)
        return Direction("labels", (labels[label], problem.classes[pointed]))
    highest, lowest = labels[answers.argmax()], labels[answers.argmin()]
    if highest == lowest:
        return None
    estimates = {effect.input.label: effect.estimate for effect in effects}
    if estimates.get(highest, 0) < estimates.get(lowest, 0):
        return Direction("mixed")
    is_quoted = len(effects) == 1 and effects[0].is_clear
    return Direction("labels", (highest, lowest), effects[0] if is_quoted else None)
