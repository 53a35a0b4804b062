"""The steps from a table to numbers. Each says in plain words what it decided."""

import shlex
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from nnlab import limits
from nnlab.errors import InputError, count, listed, quoted
from nnlab.models.examples import RARE, Array, Examples
from nnlab.names import as_text, find
from nnlab.preparing import rows, suspects
from nnlab.preparing.encoding import GAP, Encoder, Feature, indicators, labels_of
from nnlab.preparing.roles import FEWEST_GROUPS, MOST_LEVELS, STEPS, Roles, holds_years
from nnlab.reading.frame import Table

FEWEST_ROWS = 8
FEWEST_IN_CLASS = 3
FEWEST_PARTS = 4  # Groups or moments.


def _gaps_by_column(frame: Any) -> str:
    counts = frame.isna().sum().sort_values(ascending=False, kind="stable")
    return listed((f"{column!r} ({gaps:,})" for column, gaps in counts.items() if gaps), 20)


class Draft:
    """The steps of `prepare`: the rows that are still in, and what has been said so far."""

    def __init__(self, table: Table, roles: Roles) -> None:
        self.table, self.roles, self.lines = table, roles, table.lines
        self.frame = table.frame.reset_index(drop=True)
        self.notes = [*table.notes, *roles.notes]
        self.cautions: list[str] = []
        self.alarms: list[str] = []

    def is_number(self, column: str) -> bool:
        return self.frame[column].dtype.kind in "iuf" and column not in self.roles.categories

    def expand_counts(self) -> None:
        if column := self.roles.counts:
            limits.check(cases := int(self.frame[column].astype(float).sum()), limits.ROWS, f"cases in {column!r}")
            repeated = self.frame.index.repeat(self.frame[column].astype(int))
            self.frame = self.frame.loc[repeated, self.frame.columns != column].reset_index(drop=True)
            self.lines = [self.lines[row] for row in repeated] if len(self.lines) else ()
            self.cautions.append(
                f"Each line was taken to stand for as many rows as {column!r} says, {cases:,} in all. "
                "If that is a measurement, list it in features."
            )

    def blank_suspects(self) -> None:
        """Turn missing codes and wild values into gaps."""
        codes, wild, columns = [], [], {}
        for column in filter(self.is_number, [*self.roles.features, self.roles.target]):
            columns[column] = numbers = Feature(column).encode(self.frame[column])[:, 0]
            if (is_code := suspects.missing_codes(numbers)).any():
                found = " and ".join(map(as_text, np.unique(numbers[is_code])))
                codes.append(f"{found} in {column!r} ({is_code.sum():,} cells)")
                self.frame[column] = columns[column] = np.where(is_code, np.nan, numbers)
        for (column, numbers), is_wild in zip(columns.items(), suspects.wild_cells([*columns.values()]), strict=True):
            if marked := np.flatnonzero(is_wild).tolist():
                wild += [f"{numbers[row]:.10g} in {column!r} ({self.place(row)})" for row in marked]
                self.frame[column] = np.where(is_wild, np.nan, numbers)
        if codes:
            self.cautions.append(f"Taken as a code for a missing value: {listed(codes, 5)}.")
        if wild:
            self.cautions.append(f"Far from the rest of its column, and so taken as missing: {listed(wild, 5)}.")

    def place(self, row: int) -> str:
        return f"line {self.lines[row]}" if len(self.lines) else f"row {row + 1}"

    def drop_incomplete(self, needed: list[str]) -> None:
        complete, gaps = self.frame[needed].notna().all(axis=1), _gaps_by_column(self.frame[needed])
        if complete.sum() < FEWEST_ROWS:
            cause = f" Values are missing in {gaps}." if gaps else ""
            raise InputError(f"At least {FEWEST_ROWS} usable rows are needed, and there are {complete.sum()}.{cause}")
        if dropped := int((~complete).sum()):
            share = f"{count(dropped, 'row')} of {len(complete):,} ({dropped / len(complete):.1%})"
            self.notes.append(f"Left out for a missing value: {share}. The gaps are in {gaps}.")
            if 10 * dropped > len(complete):
                self.cautions.append(f"Left out as incomplete: {share}. That can bias the result.")
            self.frame = self.frame[complete]

    def classes(self, task: str | None, positive: str | None, source: str) -> list[Any]:
        """Return the target's labels, or none if it is a number."""
        target = self.roles.target
        observed, is_number = self.frame[target], self.is_number(target)
        instead = f"Name another column with target, or use: nnlab run {shlex.quote(source)} -p target "
        instead += shlex.quote(target)
        if target in self.roles.categories:
            instead += f" -p categories {shlex.quote(','.join(self.roles.categories))}"
        values = observed.nunique()
        if task == "number" and not is_number and observed.dtype.kind != "b":
            example = as_text(observed.iloc[0])
            raise InputError(
                f"The target {target!r} holds labels such as {example!r}, and this lab needs numbers. {instead}"
            )
        if task == "number" or (task is None and is_number and values != 2):
            if values == 1:
                raise InputError(f"The target {target!r} is the same in every row.")
            if task is None and values <= suspects.FEW_VALUES and (observed % 1 == 0).all():
                self.notes.append(
                    f"{target!r} holds {values} different whole numbers, and is predicted as a number. "
                    "If they stand for classes, list it in categories."
                )
            return []

        labels = labels_of(observed)
        texts = [as_text(label) for label in labels]
        if len(labels) == 1:
            raise InputError(f"The target {target!r} has only one class, {texts[0]!r}. At least two are needed.")
        if len(labels) > 2 and task:
            raise InputError(
                f"The target {target!r} has {len(labels):,} values ({quoted(texts, 5)}), "
                f"and this lab needs two. {instead}"
            )
        if observed.dtype.kind in "iuf" and not task:
            self.notes.append(f"{target!r} holds numbers, which are taken as the names of {len(labels)} classes.")
        codes = Feature(target, texts).codes(observed)
        if len(labels) == 2:
            chosen = find(positive, texts, "label") if positive else int(1 - codes.mean() >= RARE)
            return labels if chosen == 1 else labels[::-1]
        if (is_small := np.bincount(codes) < FEWEST_IN_CLASS).any() or len(labels) > MOST_LEVELS:
            kept, small = ~is_small[codes], quoted(np.array(texts)[is_small])
            if not 2 <= np.sum(~is_small) <= MOST_LEVELS or kept.sum() < max(len(kept) / 2, FEWEST_ROWS):
                raise InputError(
                    f"The target {target!r} has {len(labels):,} labels in {len(kept):,} rows, too many to learn. "
                    "Merge some, or name another column with target."
                )
            self.cautions.append(
                f"A class needs {FEWEST_IN_CLASS} rows to be learnt and tested. Left out for that, "
                f"and never predicted: {small} ({count(int(np.sum(~kept)), 'row')})."
            )
            self.frame = self.frame[kept]
            return self.classes(task, positive, source)
        if positive:
            raise InputError(f"positive chooses one of two classes, but {target!r} has {len(labels)}. Leave it out.")
        return sorted(labels)

    def targets(self, labels: list[Any]) -> Array:
        observed = self.frame[self.roles.target]
        if not labels:
            return Feature(observed.name).encode(observed)
        return indicators(Feature(observed.name, list(map(as_text, labels))).codes(observed), len(labels))

    def inputs(self) -> tuple[Encoder, Array]:
        features = []
        for column in self.roles.features:
            values = self.frame[column]
            if values.isna().all():
                raise InputError(f"{column!r} is empty in every row that has a target. List it in exclude.")
            if self.is_number(column):
                features.append(replace(Feature.learn(column, values.dropna()), unit=self.table.units.get(column, "")))
                continue
            features.append(feature := Feature.of_labels(column, values))
            assert feature.levels
            note = f"{column!r} holds labels, and has only one, {feature.levels[0]!r}."
            if others := feature.levels[1:]:
                note = (
                    f"{column!r} holds labels. Each of these is compared with {feature.levels[0]!r}: {quoted(others)}."
                )
            if feature.gap_level:
                note += f" {GAP!r} stands for its {count(values.isna().sum(), 'cell')} left empty or marked NA."
            if merged := sorted(set(map(as_text, values.dropna().unique())) - set(feature.levels)):
                note += f" Spellings that differ in letter case count as one: {quoted(merged)}."
            self.notes.append(note)
        if gaps := _gaps_by_column(self.frame[list(filter(self.is_number, self.roles.features))]):
            self.notes.append(f"Gaps are filled from the other features, as learnt on the training rows: {gaps}.")
        encoder = Encoder(features, by_name=True, screens=True)
        if all(feature.low == feature.high or len(feature.levels or []) == 1 for feature in features):
            raise InputError(f"Nothing varies in {quoted(encoder.names)}, so there is nothing to learn from.")
        encoder.check_size(len(self.frame))
        return encoder, encoder.encode(self.frame)

    def named_groups(self) -> Array | None:
        """Number the groups from 0. A row with no group is a group of its own."""
        if self.roles.group is None:
            return None
        self.notes.append(
            f"{self.roles.group!r} is the group: rows that share a value stay on one side of every split."
        )
        values = self.frame[self.roles.group]
        codes = Feature.of_labels(values.name, values.dropna()).codes(values)
        numbers: Array = pd.factorize(np.where(codes < 0, -1 - np.arange(len(codes)), codes))[0]
        return numbers

    def order_in_time(self, Y: Array) -> tuple[str | None, Array | None]:
        """Return the column that orders the rows, and their ranks along it."""
        named = self.roles.time
        for column in [named] if named else self.roles.dates:
            times = rows.time_ranks(self.frame[column])
            if times is None or times.max() + 1 < FEWEST_PARTS:
                if named:
                    raise InputError(
                        f"time needs at least {FEWEST_PARTS} different numbers or dates, and nothing else. "
                        f"{column!r} holds {quoted(self.frame[column].unique(), 4)}."
                    )
            elif named or rows.neighbours_resemble(Y, times):
                note = f"{column!r} is the time: the checks test on later rows than they train on."
                if not named:
                    note += " It was chosen because rows that are close in time have similar targets."
                    note += " To ignore the order, set time to off."
                if self.frame[column].isna().any():
                    note += " A row that lacks it goes with the row above."
                self.notes.append(note)
                return column, times
        for column in self.roles.features:
            values = self.frame[column]
            is_series = holds_years(column, values) and values.is_unique and values.notna().all()
            if is_series and rows.neighbours_resemble(Y, values.to_numpy(float)):
                self.cautions.append(
                    f"The rows form a series along {column!r}, and the scores hold for filling in between them. "
                    f"To test on later rows, and to discount a shared trend, set time to {column!r}."
                )
        return None, None

    def count_copies_once(self, examples: Examples, encoder: Encoder, named: Array | None) -> tuple[Examples, Examples]:
        """Return all rows and the distinct ones, both with the groups that splits must respect."""
        # Rows of different groups or moments are no copies, however alike.
        marks = [mark[:, None] for mark in (named, examples.times) if mark is not None]
        features = [*(examples.X[:, columns] for columns in encoder.slices), *marks]
        originals = np.arange(len(examples.X)) if self.roles.counts else rows.originals(features, examples.y)
        kept, positions = np.unique(originals, return_inverse=True)
        distinct = examples.take(kept) if len(kept) < len(originals) else examples
        groups = rows.leakproof_groups(distinct.X, None if named is None else named[kept])
        parts = len(np.unique(groups))
        if parts < FEWEST_PARTS:
            by = f" by {self.roles.group!r}" if self.roles.group else ""
            raise InputError(f"The rows form only {count(parts, 'group')}{by}. Holding some out needs {FEWEST_PARTS}.")
        if len(kept) < FEWEST_ROWS:
            raise InputError(f"At least {FEWEST_ROWS} different rows are needed. All are copies of {len(kept)}.")
        if named is None and parts < len(kept):
            self.notes.append(
                f"An earlier row's features come again in {count(len(kept) - parts, 'row')}. "
                "The checks keep such rows on one side of each split."
            )
        distinct = replace(distinct, groups=groups)
        if len(kept) == len(originals):
            return distinct, distinct
        copies = f"{len(originals) - len(kept):,} of the {len(originals):,} rows are exact copies of an earlier row."
        said = self.cautions if 4 * len(kept) < 3 * len(originals) else self.notes
        said.append(f"{copies} The checks and the saved model count each row once.")
        return replace(examples, groups=groups[positions]), distinct

    def look_for_individuals(self, time: str | None) -> None:
        only_feature = self.roles.features if len(self.roles.features) == 1 else []
        others = self.frame.columns.difference([self.roles.target, time, *self.roles.dates, *only_feature], sort=False)
        runs = {column: rows.runs(self.frame[column]) for column in others if not STEPS.fullmatch(column)}
        if max(runs.values(), default=0) >= FEWEST_GROUPS:
            column = max(runs, key=runs.__getitem__)
            self.cautions.append(
                f"The rows come in {runs[column]:,} runs, one for each {column!r}. The scores hold for more rows of "
                f"these same {runs[column]:,}. If they are individuals, set group to {column!r} to score new ones."
            )

    def look_for_leaks(self, examples: Examples, encoder: Encoder) -> None:
        y = examples.y
        for feature, columns in zip(encoder.features, encoder.slices, strict=True):
            if how := suspects.determines(examples.X[:, columns], y, examples.is_classification):
                self.notes.append(f"{self.roles.target!r} {how} {feature.name!r}.")
                if len(encoder.features) > 1:
                    remedy = f"If so, run again with -p exclude {shlex.quote(feature.name)}"
                    self.alarms.append(f"{feature.name!r} may give the answer away: {self.notes[-1]} {remedy}")
