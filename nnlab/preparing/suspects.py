"""The guess that a far value is a code for a gap, or a slip. Without strong evidence it stays."""

from collections.abc import Iterator
from enum import Enum, auto
from functools import cached_property
from typing import Any

import numpy as np

from nnlab.models.examples import Array
from nnlab.preparing import evidence, far
from nnlab.preparing.choices import Choices
from nnlab.preparing.columns import holds_amounts
from nnlab.preparing.decided import FarValues, Roles, Suspect
from nnlab.preparing.encoding import Feature

MOST_CLASSES = 10
SIDES = (1, -1)


class Verdict(Enum):
    REAL = auto()
    DOUBTED = auto()
    MISSING = auto()


def blank_suspects(frame: Any, roles: Roles, chosen: Choices) -> tuple[Any, FarValues]:
    """Return the rows with gaps in place of codes and slips, and what was decided about each far value."""
    used = frame[[*roles.features, roles.target]]
    court = _Court(used, roles.target, chosen.categories)
    found: dict[Verdict, list[Suspect]] = {verdict: [] for verdict in Verdict}
    kept_in = []
    frame = frame.copy(deep=False)
    for column, numbers in court.given.items():
        for verdict, marked, is_code in court.hear(column) if column not in chosen.as_is else ():
            values = np.unique(numbers[marked]).tolist()
            found[verdict].append(Suspect(column, values, np.flatnonzero(marked), is_code))
            if verdict is Verdict.MISSING:
                frame[column] = frame[column].astype(float).mask(marked)
            elif (marked & (court.likely[column] | court.wild[column].any(0))).any():
                kept_in.append(column)
    return frame, FarValues(found[Verdict.MISSING], found[Verdict.DOUBTED], kept_in)


class _Court:
    """The columns of numbers, as given and without their suspects, and what they show about each other."""

    def __init__(self, frame: Any, target: str, categories: list[str]) -> None:
        self.frame = frame
        self.target = target
        self.given = {c: Feature(c).encode(frame[c])[:, 0] for c in frame if holds_amounts(frame[c], categories)}
        self.sure = {column: far.sure_codes(numbers) for column, numbers in self.given.items()}
        self.likely = {c: far.likely_codes(_without(numbers, self.sure[c])) for c, numbers in self.given.items()}
        self.uncoded = {c: _without(numbers, self.sure[c] | self.likely[c]) for c, numbers in self.given.items()}
        self.far: dict[str, Array] = {}
        self.wild: dict[str, Array] = {}
        for column, numbers in self.uncoded.items():
            self.far[column], self.wild[column] = far.far_and_wild(numbers)
        self.tame: dict[str, Array] = {c: _without(self.uncoded[c], self.wild[c].any(0)) for c in self.given}
        self.witnesses = evidence.Witnesses(self.tame, frame.drop(columns=list(self.given)))
        # A case that is truly large stands out within reason in another column. Two slips prove nothing.
        self.large = {column: (self.far[column] & ~self.wild[column]).any(0) for column in self.given}
        self.times_large = sum(self.large.values(), np.zeros(len(frame)))

    def hear(self, column: str) -> Iterator[tuple[Verdict, Array, bool]]:
        """Yield a verdict on each set of far cells, those cells, and whether they look like a code."""
        if self.sure[column].any():
            yield Verdict.MISSING, self.sure[column], True
        for code in np.unique(self.given[column][self.likely[column]]):
            marked = self.given[column] == code
            yield self._on_code(column, marked, code), marked, True
        for side, wild, marked in zip(SIDES, self.wild[column], self.far[column], strict=True):
            verdict = self._on_wild(column, wild, side) if wild.any() else None
            if verdict:
                yield verdict, wild, False
            if verdict in (None, Verdict.MISSING) and (milder := marked & ~wild).any():
                yield self._on_far(column, milder, side), milder, False
        near = far.possible_codes(self.uncoded[column]) & ~self.far[column].any(0) & ~self.wild[column].any(0)
        if near.any() and self._pulls(column, near):
            yield Verdict.DOUBTED, near, True

    def _on_code(self, column: str, marked: Array, code: float) -> Verdict:
        if code > 0 and far.end_in_nine(self.uncoded[column]):
            return Verdict.REAL
        if column != self.target and self._carries_on(column, marked, int(np.sign(code))):
            return Verdict.REAL
        if code > 0 and far.is_one_of_few(self.uncoded[column], code, int(marked.sum())):
            return Verdict.DOUBTED
        # The features would also tell the rows of one site that uses the code, so a doubt remains.
        if code > 0 and column == self.target and self.witnesses.single_out(np.flatnonzero(marked), column) < 0.001:
            return Verdict.DOUBTED
        return Verdict.MISSING

    def _on_wild(self, column: str, marked: Array, side: int) -> Verdict:
        if self._is_vouched_for(column, marked):
            return Verdict.REAL
        if column != self.target and self._carries_on(column, marked, side):
            self.times_large += marked  # The target, which is heard last, may then be as wild.
            return Verdict.REAL
        if _look_like_slips(side * self.uncoded[column], marked):
            return Verdict.MISSING
        return Verdict.DOUBTED if self._pulls(column, marked | self.far[column].any(0)) else Verdict.REAL

    def _on_far(self, column: str, marked: Array, side: int) -> Verdict:
        if far.chance_of_gap(side * self.tame[column], marked) > 0.2 or self._is_vouched_for(column, marked):
            return Verdict.REAL
        # The far cells at one end can hide the pull of those at the other.
        both_ends = self.far[column].any(0) & ~self.wild[column].any(0)
        return Verdict.DOUBTED if self._pulls(column, both_ends) else Verdict.REAL

    def _is_vouched_for(self, column: str, marked: Array) -> bool:
        is_large = (self.times_large - self.large[column])[marked] > 0
        return 2 * is_large.sum() > marked.sum() or self.witnesses.single_out(np.flatnonzero(marked), column) < 0.01

    @cached_property
    def _targets(self) -> Array:
        """Return (rows, targets): the tame number, or a mark for each of the commonest classes. NaN is a gap."""
        if self.target in self.tame:
            return self.tame[self.target][:, None]
        cells = self.frame[self.target]
        counts = cells.astype(str)[cells.notna()].value_counts().sort_index().sort_values(kind="stable")
        marks = cells.astype(str).to_numpy()[:, None] == counts.index[-MOST_CLASSES:].to_numpy()
        classes: Array = np.where(cells.isna().to_numpy()[:, None], np.nan, marks)
        return classes

    @cached_property
    def _helpers(self) -> dict[str, Array]:
        names = [column for column in self.tame if column != self.target]
        if not names or not self._targets.size:
            return {}
        Z = evidence.standardised(np.column_stack([self.tame[column] for column in names]))
        return {names[at]: Z[:, at] for at in evidence.helpers(Z, self._targets)}

    def _trial(self, column: str, marked: Array) -> tuple[Array, Array, Array] | None:
        """Return inputs, targets and marks of the rows that can be fitted. A suspect feature is the first input."""
        is_target = column == self.target
        inputs = [numbers for name, numbers in self._helpers.items() if name != column]
        own = np.zeros(len(marked)) if is_target else np.where(marked, self.given[column], self.tame[column])
        X = np.column_stack([own, *inputs])
        Y = self._targets
        if self.target in self.uncoded:
            Y = np.where(marked, self.uncoded[self.target], Y[:, 0])[:, None]
        is_known = ~np.isnan(own) & ~np.isnan(Y).any(axis=1)
        if not Y.size or not marked[is_known].any() or np.sum(is_known & ~marked) < X.shape[1] + 4:
            return None
        return X[is_known], Y[is_known], marked[is_known]

    def _carries_on(self, column: str, marked: Array, side: int) -> bool:
        """Whether the other rows have a clear slope, and these rows' targets lie beyond it at the column's edge."""
        if not (trial := self._trial(column, marked)):
            return False
        X, Y, marked = trial
        line = evidence.Line(X[~marked], Y[~marked])
        at_edge = X[marked]
        at_edge[:, 0] = side * np.max(side * X[~marked, 0])
        slope = line.weights[0]
        is_clear = np.abs(slope) > 2 * line.noise * np.sqrt(line.inverse[0, 0])
        lead = side * np.sign(slope) * line.misses(at_edge, Y[marked]).mean(axis=0)
        place = line.design(at_edge).mean(axis=0)
        error = line.noise * np.sqrt(1 / len(at_edge) + place @ line.inverse @ place)
        return bool(np.any(is_clear & (lead > 3 * error)))

    def _pulls(self, column: str, marked: Array) -> bool:
        """Whether a line misses the other rows by clearly more once these rows have a say in it."""
        if not (trial := self._trial(column, marked)):
            return False
        X, Y, marked = trial
        without = evidence.Line(X[~marked], Y[~marked]).residuals
        with_them = evidence.Line(X, Y).residuals[~marked]
        return bool(np.linalg.norm(with_them) > 1.03 * np.linalg.norm(without) + 1e-9 * np.linalg.norm(Y))


def _look_like_slips(numbers: Array, marked: Array) -> bool:
    """Whether the highest cells are too few to be a kind of case, and too far to be the column's own tail."""
    is_measured = len(np.unique(numbers[~np.isnan(numbers)])) > far.FEW_VALUES
    is_sparse = len(np.unique(numbers[marked])) < 3 and marked.sum() <= far.few_of(len(marked))
    return is_measured and is_sparse and far.chance_of_gap(numbers, marked) < 0.005


def _without(numbers: Array, marked: Array) -> Array:
    return np.where(marked, np.nan, numbers) if marked.any() else numbers
