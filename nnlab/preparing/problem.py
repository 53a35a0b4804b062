"""A table made ready for a lab, with a record of every decision taken on the way."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from nnlab.models.examples import Array, Examples, Scaler
from nnlab.names import as_text
from nnlab.preparing import chronology, evidence, gaps, individuals, leaks, rows, suspects
from nnlab.preparing.choices import Choices, is_off, one_of, some_of
from nnlab.preparing.columns import holds_amounts, may_be_codes, may_measure
from nnlab.preparing.counts import one_row_per_case
from nnlab.preparing.decided import Column, Decided, Individuals, Roles
from nnlab.preparing.encoding import Encoder
from nnlab.preparing.features import labels_used, learn_encoder
from nnlab.preparing.roles import assign_roles, describe
from nnlab.preparing.target import encode_target, in_order, read_target
from nnlab.reading.frame import Table


@dataclass(frozen=True, eq=False)
class Problem:
    examples: Examples
    distinct: Examples  # Copied rows count once. For the checks and the saved model.
    encoder: Encoder
    target: str
    unit: str  # The target's, if its cells stated one.
    labels: list[Any]  # As the table holds them: negative then positive, or else sorted. Empty for a number.
    named_groups: Array | None
    group: str | None
    time: str | None
    fills_gaps: bool
    individuals: Individuals | None  # Never beside a group.
    columns: list[Column]
    decided: Decided

    @property
    def classes(self) -> list[str]:
        return [as_text(label) for label in self.labels]

    @property
    def inputs(self) -> list[str]:
        return self.encoder.input_names

    @cached_property
    def strongest_inputs(self) -> Array:
        """Positions of the inputs, from the most to the least correlated with the target."""
        X = self.examples.filled()
        Y = self.examples.Y
        products = (Y - Y.mean(axis=0)).T @ Scaler.fit(X).apply(X)
        return np.argsort(-np.linalg.norm(products, axis=0), kind="stable")


def prepare(
    table: Table,
    *,
    task: str | None = None,
    target: str | None = None,
    features: Sequence[str] | None = None,
    exclude: Sequence[str] | None = None,
    group: str | None = None,
    positive: str | None = None,
    categories: Sequence[str] | None = None,
    time: str | None = None,
    missing: str = "fill",
    as_is: Sequence[str] | None = None,
    counts: str | None = None,
    copies: str = "auto",
    source: str = "FILE",
    bundled: bool = False,
) -> Problem:
    """Turn a table into numbers. `task` is "number", "two classes", or None to follow the target.

    `source` is the file's name, for messages. Of a `bundled` table it is known that the last column is the target,
    and that repeated rows are copies.
    """
    names = list(table.frame.columns)
    chosen = Choices(
        features=some_of(names, features),
        exclude=some_of(names, exclude),
        categories=some_of(names, categories),
        as_is=some_of(names, as_is),
        target=one_of(names, target),
        group=one_of(names, group),
        time=None if is_off(names, time) else one_of(names, time),
        counts=one_of(names, counts),
        is_timeless=is_off(names, time),
        fills_gaps=missing == "fill",
        copies="once" if bundled and copies == "auto" else copies,
    )
    roles = assign_roles(table, chosen)
    cases = one_row_per_case(table, roles.counts)
    frame, far = suspects.blank_suspects(cases.frame, roles, chosen)
    needed = [roles.target] if chosen.fills_gaps else [*roles.features, roles.target]
    frame, incomplete = gaps.drop_incomplete(frame, needed)

    frame, labels, about_target = read_target(frame, roles.target, chosen.categories, task, source)
    labels = in_order(frame[roles.target], labels, positive)
    Y = encode_target(frame[roles.target], labels)
    encoder = learn_encoder(frame[roles.features], Y, chosen, far, table.units)
    X = encoder.encode(frame)

    named = individuals.numbered(frame[roles.group]) if roles.group else None
    time, times = chronology.order_in_time(frame, roles, chosen, X, Y)
    examples = Examples(X, Y, bool(labels), np.arange(len(X)), times)
    firsts, doubted = rows.originals(frame, examples, named, "keep" if roles.counts else chosen.copies)
    examples, distinct, repeats = rows.count_copies_once(examples, firsts, doubted, named, roles.group)
    once = frame.iloc[np.unique(firsts)] if repeats.copies else frame
    amounts = [feature.name for feature in encoder.features if not feature.levels]
    decided = Decided(
        chosen=chosen,
        task=task,
        reading=table.notes,
        lines=cases.lines,
        roles=roles,
        guessed_target=not target and not bundled,
        cases=len(cases.frame),
        far=far,
        incomplete=incomplete,
        target=about_target,
        labels=labels_used(frame, encoder),
        filled=gaps.gaps_by_column(frame[amounts]),
        time_has_gaps=bool(time and frame[time].isna().any()),
        series=[] if time else chronology.series(frame, roles, chosen, X, Y),
        tracking=_tracking(frame, roles, Y),
        codes=_codes(frame, amounts, chosen),
        repeats=repeats,
        giveaways=leaks.giveaways(distinct, encoder),
    )
    return Problem(
        examples=examples,
        distinct=distinct,
        encoder=encoder,
        target=roles.target,
        unit=table.units.get(roles.target, ""),
        labels=labels,
        named_groups=named,
        group=roles.group,
        time=time,
        fills_gaps=chosen.fills_gaps,
        individuals=individuals.find_individuals(once, distinct, encoder, roles, chosen, time),
        columns=describe(names, roles, chosen, time),
        decided=decided,
    )


def _codes(frame: Any, amounts: list[str], chosen: Choices) -> list[str]:
    return [column for column in amounts if column not in chosen.as_is and may_be_codes(column, frame[column])]


def _tracking(frame: Any, roles: Roles, Y: Array) -> list[str]:
    """Find the columns that were left out for numbering the rows, might be amounts, and go with the target."""
    numbers = [c for c, why in roles.left_out.items() if may_measure(c, why) and holds_amounts(frame[c], [])]
    return [c for c in numbers if evidence.association(frame[c].to_numpy(float), evidence.ranked(Y)) < 0.01]
