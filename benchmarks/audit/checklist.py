"""Putting every check to every report."""

import warnings
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass
from os import process_cpu_count

from benchmarks.audit import breakage, claims, commands, directions
from benchmarks.audit.report import Report

CHECKS = [
    claims.scores_are_the_tables,
    claims.better_follows_the_scores,
    claims.verdicts_follow_their_intervals,
    claims.helps_follows_the_losses,
    claims.no_link_stands_alone,
    claims.finding_is_short,
    claims.score_holds_on_unseen_rows,
    claims.no_link_holds_on_unseen_rows,
    claims.gains_hold_on_unseen_rows,
    claims.left_out_columns_are_named,
    directions.named_columns_lead_the_figure,
    directions.a_direction_is_given,
    directions.direction_is_the_saved_models,
    directions.direction_is_the_effects,
    directions.effects_are_statsmodels,
    breakage.predictions_are_possible,
    breakage.intervals_hold_on_unseen_rows,
    breakage.numbers_are_whole,
    breakage.labels_differ,
]
# The share of pages on which a check may fire. The others allow none.
ALLOWANCES = {
    # These rest on unseen rows, which can differ from the report's by the luck of the draw.
    "score_holds_on_unseen_rows": 0.01,
    "no_link_holds_on_unseen_rows": 0.01,
    "gains_hold_on_unseen_rows": 0.01,
    "intervals_hold_on_unseen_rows": 0.01,
    # The audit takes a column that never passes 0, 1 or 100 for one that cannot, and a temperature can.
    "predictions_are_possible": 0.02,
}


@dataclass(frozen=True, order=True)
class Fault:
    check: str
    case: str
    words: str


@dataclass(frozen=True)
class Outcome:
    pages: int
    commands: int
    refusals: dict[str, str]  # For each table or unseen rows that nnlab declined, its message.
    faults: list[Fault]

    def beyond_allowance(self):
        cases = {}
        for fault in self.faults:
            cases.setdefault(fault.check, set()).add(fault.case)
        return [check for check, own in cases.items() if len(own) > ALLOWANCES.get(check, 0) * self.pages]


def _read(case):
    report = Report(case)
    with warnings.catch_warnings(action="ignore"):
        return [Fault(check.__name__, case.name, words) for check in CHECKS for words in check(report)]


def audit(cases, environment=None):
    reports, messages = commands.render(cases, environment)
    messages |= commands.predict(reports, environment)
    crashes = {name: message for name, message in messages.items() if commands.is_crash(message)}
    faults = [Fault("nothing_crashes", *crash) for crash in crashes.items()]
    reports = [report for report in reports if report.case.name not in messages]
    with ProcessPoolExecutor() as executor:
        for own in executor.map(_read, [report.case for report in reports]):
            faults += own
    pasted = commands.sample(reports)
    with ThreadPoolExecutor(process_cpu_count()) as executor:
        failures = executor.map(lambda own: commands.paste(*own, environment), pasted)
        for (report, *_), words in zip(pasted, failures, strict=True):
            if words:
                faults.append(Fault("suggested_commands_work", report.case.name, words))
    refusals = {name: message for name, message in messages.items() if name not in crashes}
    return Outcome(len(reports), len(pasted), refusals, sorted(faults))
