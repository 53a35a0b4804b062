"""A table made ready for a lab, with a plain note of every decision taken on the way."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from nnlab.models.examples import Array, Examples, Scaler
from nnlab.names import as_text
from nnlab.preparing.draft import Draft
from nnlab.preparing.encoding import Encoder
from nnlab.preparing.roles import assign_roles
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
    notes: list[str]  # For the Data section.
    cautions: list[str]  # For the Finding.
    alarms: list[str]  # Cautions that undo the result.

    @property
    def classes(self) -> list[str]:
        return [as_text(label) for label in self.labels]

    @property
    def inputs(self) -> list[str]:
        return self.encoder.input_names

    @cached_property
    def strongest_inputs(self) -> Array:
        """Positions of the inputs, from the most to the least correlated with the target."""
        X, Y = self.examples.filled(), self.examples.Y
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
    roles = assign_roles(table, target, features, exclude, categories, group, time)
    draft = Draft(table, roles)
    if not target and not bundled:
        where = "the last column" if roles.target == table.frame.columns[-1] else "the last usable column"
        draft.cautions.append(f"No target was named, so it is {where}, {roles.target!r}.")
    if roles.group and not group:
        draft.cautions.append(
            f"{roles.group!r} was taken for an identifier, and the scores are for new values of it. "
            "If it is a feature, list it in features."
        )
    draft.expand_counts()
    draft.blank_suspects()
    draft.drop_incomplete([roles.target] if missing == "fill" else [*roles.features, roles.target])
    labels = draft.classes(task, positive, source)
    Y = draft.targets(labels)
    encoder, X = draft.inputs()
    named = draft.named_groups()
    time, times = draft.order_in_time(Y)
    examples, distinct = draft.count_copies_once(Examples(X, Y, bool(labels), np.arange(len(X)), times), encoder, named)
    if named is None and not roles.counts:
        draft.look_for_individuals(time)
    draft.look_for_leaks(distinct, encoder)
    about = roles.target, table.units.get(roles.target, ""), labels, named, roles.group, time, missing == "fill"
    return Problem(examples, distinct, encoder, *about, draft.notes, draft.cautions, draft.alarms)
