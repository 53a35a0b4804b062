"""A table made ready for a lab, with a record of every decision taken on the way."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from nnlab.models.examples import Array, Examples, Scaler
from nnlab.names import as_text
from nnlab.preparing import chronology, counts, gaps, individuals, leaks, rows
from nnlab.preparing.decided import Decided
from nnlab.preparing.encoding import Encoder
from nnlab.preparing.features import labels_used, learn_encoder
from nnlab.preparing.roles import Choices, assign_roles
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
    source: str = "FILE",
    bundled: bool = False,
) -> Problem:
    """Turn a table into numbers. `task` is "number", "two classes", or None to follow the target.

    `source` is the file's name, for messages. A `bundled` table's last column is known to be its target.
    """
    columns = list(table.frame.columns)
    chosen = Choices.resolve(
        columns, target=target, features=features, exclude=exclude, categories=categories, group=group, time=time
    )
    roles = assign_roles(table, chosen)
    cases = counts.one_row_per_case(table, roles.counts)
    frame, codes, slips = gaps.blank_suspects(cases, roles)
    needed = [roles.target] if missing == "fill" else [*roles.features, roles.target]
    frame, incomplete = gaps.drop_incomplete(frame, needed)

    frame, labels, about_target = read_target(frame, roles, task, source)
    labels = in_order(frame[roles.target], labels, positive)
    Y = encode_target(frame[roles.target], labels)
    encoder = learn_encoder(frame, roles, table.units)
    X = encoder.encode(frame)

    named = individuals.numbered(frame[roles.group]) if roles.group else None
    time, times = chronology.order_in_time(frame, roles, Y)
    examples = Examples(X, Y, bool(labels), np.arange(len(X)), times)
    examples, distinct, repeats = rows.count_copies_once(examples, encoder.slices, named, roles)
    decided = Decided(
        reading=table.notes,
        roles=roles,
        task=task,
        guessed_target=not target and not bundled,
        target_is_last=roles.target == columns[-1],
        guessed_group=roles.group != chosen.group,
        cases=len(cases.frame),
        codes=codes,
        slips=slips,
        incomplete=incomplete,
        target=about_target,
        labels=labels_used(frame, encoder),
        filled=gaps.gaps_by_column(frame[[feature.name for feature in encoder.features if not feature.levels]]),
        time_has_gaps=bool(time and frame[time].isna().any()),
        series=[] if time else chronology.series(frame, roles.features, Y),
        repeats=repeats,
        runs=None if roles.group or roles.counts else individuals.find_runs(frame, roles, time),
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
        fills_gaps=missing == "fill",
        decided=decided,
    )
