"""Whether the target is a number or names classes, and which classes those are."""

import shlex
from typing import Any

import numpy as np

from nnlab.errors import InputError, quoted
from nnlab.models.examples import RARE, Array
from nnlab.names import as_text, find
from nnlab.preparing.choices import as_typed
from nnlab.preparing.columns import MOST_LEVELS, holds_amounts
from nnlab.preparing.decided import Target
from nnlab.preparing.encoding import Feature, indicators, labels_of
from nnlab.preparing.far import FEW_VALUES
from nnlab.preparing.rows import FEWEST_ROWS

FEWEST_IN_CLASS = 3


def read_target(
    frame: Any, target: str, categories: list[str], task: str | None, source: str
) -> tuple[Any, list[Any], Target]:
    """Return the rows that stay, and the target's labels, of which a number has none."""
    observed = frame[target]
    instead = _instead(target, categories, source)
    is_numeric = observed.dtype.kind in "iuf"
    is_amount = holds_amounts(observed, categories)
    if task == "number" and not is_amount and observed.dtype.kind != "b":
        raise InputError(
            f"The target {target!r} holds labels such as {as_text(observed.iloc[0])!r}, "
            f"and this lab needs numbers. {instead}"
        )
    if task == "number" or (task is None and is_amount and observed.nunique() != 2):
        return frame, [], Target(is_numeric, _whole_values(observed), [], 0)

    labels = labels_of(observed)
    _refuse_unfit_labels(labels, target, task, instead)
    small, is_kept = _small_classes(observed, labels)
    if small:
        frame = frame[is_kept]
        labels = labels_of(frame[target])
    return frame, labels, Target(is_numeric, 0, small, int(np.sum(~is_kept)))


def in_order(observed: Any, labels: list[Any], positive: str | None) -> list[Any]:
    """Put the positive one of two labels last, and sort more."""
    if len(labels) == 2:
        is_first_rare = 1 - _codes(observed, labels).mean() < RARE
        chosen = find(positive, list(map(as_text, labels)), "label") if positive else int(not is_first_rare)
        return labels if chosen == 1 else labels[::-1]
    if labels and positive:
        raise InputError(f"positive chooses one of two classes, but {observed.name!r} has {len(labels)}. Leave it out.")
    return sorted(labels)


def encode_target(observed: Any, labels: list[Any]) -> Array:
    return indicators(_codes(observed, labels), len(labels)) if labels else Feature(observed.name).encode(observed)


def _codes(observed: Any, labels: list[Any]) -> Array:
    return Feature(observed.name, list(map(as_text, labels))).codes(observed)


def _whole_values(observed: Any) -> int:
    """Count the values of a number that could as well name classes. Otherwise return 0."""
    values = int(observed.nunique())
    if values == 1:
        raise InputError(f"The target {observed.name!r} is the same in every row.")
    return values if values <= FEW_VALUES and (observed.astype(float) % 1 == 0).all() else 0


def _refuse_unfit_labels(labels: list[Any], target: str, task: str | None, instead: str) -> None:
    texts = list(map(as_text, labels))
    if len(labels) == 1:
        raise InputError(f"The target {target!r} has only one class, {texts[0]!r}. At least two are needed.")
    if len(labels) > 2 and task:
        raise InputError(
            f"The target {target!r} has {len(labels):,} values ({quoted(texts, 5)}), and this lab needs two. {instead}"
        )


def _small_classes(observed: Any, labels: list[Any]) -> tuple[list[str], Array]:
    """Among more than two classes, name those that are too small to learn and test, and mark the others' rows."""
    codes = _codes(observed, labels)
    is_small = (np.bincount(codes) < FEWEST_IN_CLASS) & (len(labels) > 2)
    is_kept = ~is_small[codes]
    if np.sum(~is_small) > MOST_LEVELS or is_kept.sum() < max(len(codes) / 2, FEWEST_ROWS):
        raise InputError(
            f"The target {observed.name!r} has {len(labels):,} labels in {len(codes):,} rows, too many to learn. "
            "Merge some, or name another column with target."
        )
    small = [as_text(labels[at]) for at in np.flatnonzero(is_small)]
    if np.sum(~is_small) < 2:
        raise InputError(
            f"The target {observed.name!r} has only one class of {FEWEST_IN_CLASS} rows or more, and two are needed. "
            f"Merge {quoted(small)}, or name another column with target."
        )
    return small, is_kept


def _instead(target: str, categories: list[str], source: str) -> str:
    words = ["nnlab", "run", source, "-p", "target", target]
    if target in categories:
        words += ["-p", "categories", as_typed(categories)]
    return f"Name another column with target, or use: {shlex.join(words)}"
