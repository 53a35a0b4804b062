"""What was decided about the table, in plain sentences."""

import shlex
from collections.abc import Iterator

from nnlab.errors import count, listed, quoted
from nnlab.names import as_text
from nnlab.preparing.decided import Code, Decided, Giveaway, Incomplete, Labels, Reason, Slip
from nnlab.preparing.encoding import GAP
from nnlab.preparing.gaps import tally
from nnlab.preparing.problem import Problem
from nnlab.preparing.target import FEWEST_IN_CLASS

GIVES = {
    Giveaway.THRESHOLD: "is split perfectly by a threshold on",
    Giveaway.MONOTONIC: "only ever rises, or only ever falls, with",
    Giveaway.LOOKUP: "is fixed by the value of",
}


def notes(problem: Problem) -> list[str]:
    """For the Data section."""
    decided = problem.decided
    return [
        *decided.reading,
        *_left_out(decided),
        *_target_notes(problem),
        *map(_labels, decided.labels),
        *_row_notes(problem),
        *(_giveaway(problem, feature) for feature in decided.giveaways),
    ]


def cautions(problem: Problem) -> list[str]:
    """For the Finding."""
    return [*_role_cautions(problem.decided), *_cell_cautions(problem.decided), *_row_cautions(problem)]


def alarms(problem: Problem) -> list[str]:
    """Cautions that undo the result."""
    if len(problem.encoder.features) == 1:
        return []
    return [
        f"{feature!r} may give the answer away: {_giveaway(problem, feature)} "
        f"If so, run again with -p exclude {shlex.quote(feature)}"
        for feature in problem.decided.giveaways
    ]


def _left_out(decided: Decided) -> Iterator[str]:
    by_reason: dict[Reason, list[str]] = {}
    for column, reason in decided.roles.left_out.items():
        by_reason.setdefault(reason, []).append(column)
    for reason, columns in by_reason.items():
        yield f"Left out {'by' if reason == Reason.SETTINGS else 'as'} {reason}: {quoted(columns)}."
    if (incomplete := decided.incomplete).dropped:
        yield f"Left out for a missing value: {_share(incomplete)}. The gaps are in {tally(incomplete.gaps)}."


def _share(incomplete: Incomplete) -> str:
    return f"{count(incomplete.dropped, 'row')} of {incomplete.rows:,} ({incomplete.dropped / incomplete.rows:.1%})"


def _target_notes(problem: Problem) -> Iterator[str]:
    target = problem.decided.target
    if problem.decided.task:
        return
    if target.whole_values:
        yield (
            f"{problem.target!r} holds {target.whole_values} different whole numbers, and is predicted as a number. "
            "If they stand for classes, list it in categories."
        )
    if problem.labels and target.is_numeric:
        for classes in dict.fromkeys([len(problem.labels) + len(target.small_classes), len(problem.labels)]):
            yield f"{problem.target!r} holds numbers, which are taken as the names of {classes} classes."


def _labels(labels: Labels) -> str:
    first, *others = labels.levels
    note = f"{labels.column!r} holds labels, and has only one, {first!r}."
    if others:
        note = f"{labels.column!r} holds labels. Each of these is compared with {first!r}: {quoted(others)}."
    if labels.gaps:
        note += f" {GAP!r} stands for its {count(labels.gaps, 'cell')} left empty or marked NA."
    if labels.merged:
        note += f" Spellings that differ in letter case count as one: {quoted(labels.merged)}."
    return note


def _row_notes(problem: Problem) -> Iterator[str]:
    decided = problem.decided
    if decided.filled:
        yield f"Gaps are filled from the other features, as learnt on the training rows: {tally(decided.filled)}."
    if problem.group:
        yield f"{problem.group!r} is the group: rows that share a value stay on one side of every split."
    if problem.time:
        yield _time(problem)
    if decided.repeats.twins:
        yield (
            f"An earlier row's features come again in {count(decided.repeats.twins, 'row')}. "
            "The checks keep such rows on one side of each split."
        )
    if decided.repeats.copies and not _has_many_copies(problem):
        yield _copies(problem)


def _time(problem: Problem) -> str:
    note = f"{problem.time!r} is the time: the checks test on later rows than they train on."
    if not problem.decided.roles.time:
        note += " It was chosen because rows that are close in time have similar targets."
        note += " To ignore the order, set time to off."
    if problem.decided.time_has_gaps:
        note += " A row that lacks it goes with the row above."
    return note


def _has_many_copies(problem: Problem) -> bool:
    return 4 * problem.decided.repeats.copies > len(problem.examples.X)


def _copies(problem: Problem) -> str:
    return (
        f"{problem.decided.repeats.copies:,} of the {len(problem.examples.X):,} rows are exact copies of an earlier "
        "row. The checks and the saved model count each row once."
    )


def _giveaway(problem: Problem, feature: str) -> str:
    return f"{problem.target!r} {GIVES[problem.decided.giveaways[feature]]} {feature!r}."


def _role_cautions(decided: Decided) -> Iterator[str]:
    roles = decided.roles
    if decided.guessed_target:
        where = "the last column" if decided.target_is_last else "the last usable column"
        yield f"No target was named, so it is {where}, {roles.target!r}."
    if decided.guessed_group:
        yield (
            f"{roles.group!r} was taken for an identifier, and the scores are for new values of it. "
            "If it is a feature, list it in features."
        )
    if roles.counts:
        yield (
            f"Each line was taken to stand for as many rows as {roles.counts!r} says, {decided.cases:,} in all. "
            "If that is a measurement, list it in features."
        )


def _cell_cautions(decided: Decided) -> Iterator[str]:
    if decided.codes:
        yield f"Taken as a code for a missing value: {listed(map(_code, decided.codes), 5)}."
    if decided.slips:
        yield f"Far from the rest of its column, and so taken as missing: {listed(map(_slip, decided.slips), 5)}."


def _code(code: Code) -> str:
    return f"{' and '.join(map(as_text, code.values))} in {code.column!r} ({code.cells:,} cells)"


def _slip(slip: Slip) -> str:
    place = f"row {slip.row + 1}" if slip.line is None else f"line {slip.line}"
    return f"{slip.value:.10g} in {slip.column!r} ({place})"


def _row_cautions(problem: Problem) -> Iterator[str]:
    decided = problem.decided
    if 10 * decided.incomplete.dropped > decided.incomplete.rows:
        yield f"Left out as incomplete: {_share(decided.incomplete)}. That can bias the result."
    if small := decided.target.small_classes:
        yield (
            f"A class needs {FEWEST_IN_CLASS} rows to be learnt and tested. Left out for that, "
            f"and never predicted: {quoted(small)} ({count(decided.target.small_rows, 'row')})."
        )
    for column in decided.series:
        yield (
            f"The rows form a series along {column!r}, and the scores hold for filling in between them. "
            f"To test on later rows, and to discount a shared trend, set time to {column!r}."
        )
    if _has_many_copies(problem):
        yield _copies(problem)
    if runs := decided.runs:
        yield (
            f"The rows come in {runs.count:,} runs, one for each {runs.column!r}. The scores hold for more rows of "
            f"these same {runs.count:,}. If they are individuals, set group to {runs.column!r} to score new ones."
        )
