"""A finished report, with the rows that it was made from and its answers for those that it never saw."""

import json
import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from benchmarks.audit.page import Page
from benchmarks.audit.tables import Case, read

ROUNDING = 1e-6  # Of the target's range. A model of an exact sum misses by about this much.
FEWEST_ANSWERED = 10
NUDGE = 0.05  # Of a column's standard deviation.


@dataclass(frozen=True)
class Report:
    case: Case

    @cached_property
    def page(self):
        return Page(self.case.output(".html"))

    @cached_property
    def results(self):
        return json.loads(self.case.output(".json").read_text("utf-8"))

    @property
    def target(self):
        return self.results["target"]

    @property
    def classes(self):
        return self.results["classes"]

    @property
    def saved(self):
        return self.page.says(r"(?:model to save|saved model) is the (baseline|linear model|tuned network)")[1]

    @property
    def finds_no_link(self):
        return "No link was found" in self.page.finding

    @property
    def is_for_rows_like_these(self):
        """Scores for new groups or for later rows promise nothing about rows that were held out at random."""
        return len(self.unseen) >= FEWEST_ANSWERED and not self.page.says(
            r"is the (group|time):|Each line (stands|was taken to stand) for|count each row once"
        )

    @cached_property
    def rows(self):
        return self._with_classes(read(self.case.table))

    @cached_property
    def unseen(self):
        """The held-out rows that `nnlab predict` answered. It declines those with a label that is new to it."""
        return self._with_classes(read(self.case.unseen)[self.answers("unseen").prediction.notna()])

    @cached_property
    def predicted(self):
        return self.answers("unseen").loc[self.unseen.index]

    def answers(self, name):
        """Return the columns that `nnlab predict` added to a file, by their plain names."""
        table = read(self.case.output(f".{name}.csv"))
        added = table.iloc[:, len(self.rows.columns) :]
        added.columns = [re.sub(r"^(prediction|low|high|probability)_2$", r"\1", heading) for heading in added]
        return added

    def _with_classes(self, rows):
        """Name each row's class as the page does. Rows with no target, or of a class that it left out, go."""
        if self.classes:
            rows = rows.assign(**{self.target: self.as_classes(rows[self.target])})
        return rows.dropna(subset=self.target)

    def as_classes(self, values):
        by_spelling = {_spelling(name): name for name in self.classes}
        return values.map(_spelling).map(by_spelling)

    def observed(self, rows):
        """Return the target as (rows, outputs): a number, or an indicator for each class."""
        values = rows[[self.target]].to_numpy()
        return (values == np.array(self.classes)).astype(float) if self.classes else values.astype(float)

    def expected(self, answers):
        """Return the saved model's answers in the form of `observed`."""
        if not self.classes:
            return answers[["prediction"]].to_numpy(float)
        if len(self.classes) == 2:
            return np.column_stack([1 - answers.probability, answers.probability])
        if (headings := [f"probability_{name}" for name in self.classes])[0] in answers:
            return answers[headings].to_numpy(float)
        return (self.as_classes(answers.prediction).to_numpy()[:, None] == np.array(self.classes)).astype(float)

    @property
    def leading(self):
        """The column that the Finding says the model relies on."""
        if named := re.search(r"relies (?:most |most, by a little, )?on `(.*?)`", self.page.finding):
            return named[1]
        return self.results["features"][0] if " goes with " in self.page.finding else None

    def nudged(self):
        """Return the rows with a little more of the leading column, if that is a number."""
        rows = read(self.case.table)
        if not self.leading or not self.is_number(self.leading):
            return None
        values = rows[self.leading].astype(float)
        return rows.assign(**{self.leading: values + NUDGE * values.std()})

    def is_number(self, column):
        is_labels = self.page.says(f"^{re.escape(repr(column))} holds labels")
        return pd.api.types.is_numeric_dtype(self.rows[column]) and not is_labels


def _spelling(label):
    return str(label).strip().casefold().removesuffix(".0")
