"""What was decided about the table, in plain sentences."""

import shlex
from collections.abc import Iterator

from nnlab.errors import count, listed, quoted
from nnlab.preparing.choices import as_typed, is_off
from nnlab.preparing.columns import MOST_LEVELS
from nnlab.preparing.decided import Decided, Giveaway, Incomplete, Labels, Reason, Suspect
from nnlab.preparing.encoding import GAP
from nnlab.preparing.gaps import tally
from nnlab.preparing.problem import Problem
from nnlab.preparing.target import FEWEST_IN_CLASS

GIVES = {
    Giveaway.THRESHOLD: "is split perfectly by {} on",
    Giveaway.MONOTONIC: "only ever rises, or only ever falls, with",
    Giveaway.LOOKUP: "is fixed by the value of",
}


def notes(problem: Problem) -> list[str]:
    """For the Data section."""
    decided = problem.decided
    return [
        *decided.reading,
        *_left_out(problem),
        *_target_notes(problem),
        *map(_labels, decided.labels),
        *_row_notes(problem),
        *(_giveaway(problem, feature) for feature in decided.giveaways),
    ]


def cautions(problem: Problem, weak: bool = False) -> list[str]:
    """For the Finding: the guesses that could change its answer. Beside a `weak` answer, also what was not used."""
    return [
        *_role_cautions(problem),
        *_code_cautions(problem),
        *_cell_cautions(problem),
        *_row_cautions(problem),
        *(_not_used(problem) if weak else []),
    ]


def alarms(problem: Problem) -> list[str]:
    """Cautions that undo the result."""
    if len(problem.encoder.features) == 1:
        return []
    return [
        f"{feature!r} may give the answer away: {_giveaway(problem, feature)} "
        f"If so, {advice(problem, 'exclude', feature)}."
        for feature in problem.decided.giveaways
    ]


def advice(problem: Problem, setting: str, *values: str) -> str:
    """Say what to add to the command, quoted for the shell. A list keeps what the user put in it."""
    chosen = problem.decided.chosen
    earlier = {"exclude": chosen.exclude, "as_is": chosen.as_is, "categories": chosen.categories}.get(setting)
    words = ["-p", setting, values[0] if earlier is None else as_typed(list(dict.fromkeys([*earlier, *values])))]
    if setting == "as_is" and not chosen.target and not _target_is_last(problem):
        words += ["-p", "target", problem.target]  # Or a later column would become the last usable one.
    return f"add {shlex.join(words)} to the command"


def _target_is_last(problem: Problem) -> bool:
    return problem.columns[-1].name == problem.target


def _by_reason(problem: Problem) -> dict[Reason, list[str]]:
    by_reason: dict[Reason, list[str]] = {}
    for column, reason in problem.decided.roles.left_out.items():
        by_reason.setdefault(reason, []).append(column)
    return by_reason


def _why(reason: Reason) -> str:
    return {Reason.SETTINGS: "by", Reason.TOO_MANY_LABELS: "for"}.get(reason, "as") + f" {reason}"


def _left_out(problem: Problem) -> Iterator[str]:
    for reason, columns in _by_reason(problem).items():
        yield f"Left out {_why(reason)}: {quoted(columns)}."
    if (incomplete := problem.decided.incomplete).dropped:
        yield f"Left out for a missing value: {_share(incomplete)}. The gaps are in {tally(incomplete.gaps)}."


def _not_used(problem: Problem) -> Iterator[str]:
    """The user knows what the settings left out, so only that list is cut short."""
    parts = [
        f"{quoted(columns, 8 if reason == Reason.SETTINGS else len(columns))}, {_why(reason)}"
        for reason, columns in _by_reason(problem).items()
    ]
    if parts:
        yield f"Not used to predict: {'; '.join(parts)}."


def _share(incomplete: Incomplete) -> str:
    return f"{count(incomplete.dropped, 'row')} of {incomplete.rows:,} ({incomplete.dropped / incomplete.rows:.1%})"


def _target_notes(problem: Problem) -> Iterator[str]:
    if problem.labels and problem.decided.target.is_numeric and not problem.decided.task:
        yield f"{problem.target!r} holds numbers, which are taken as the names of {len(problem.labels)} classes."


def _labels(labels: Labels) -> str:
    note = f"{labels.column!r} holds labels: {quoted(labels.levels)}."
    if labels.gaps:
        note += f" {GAP!r} stands for its {count(labels.gaps, 'cell')} left empty or marked NA."
    if labels.merged:
        note += f" Spellings that differ in letter case count as one: {quoted(labels.merged)}."
    return note


def _row_notes(problem: Problem) -> Iterator[str]:
    decided = problem.decided
    if decided.filled:
        yield f"Gaps are filled from the other features, as learnt on the training rows: {tally(decided.filled)}."
    if marked := [feature.name for feature in problem.encoder.features if feature.marks_gaps]:
        yield f"A blank may mean something in {quoted(marked)}, so a further input marks it."
    if decided.chosen.counts:
        yield f"Each line stands for as many rows as {decided.chosen.counts!r} says, {decided.cases:,} in all."
    if problem.group:
        assert problem.named_groups is not None
        values = f"one of its {len(set(problem.named_groups)):,} values"
        yield f"{problem.group!r} is the group: rows that share {values} stay on one side of every split."
    if problem.time:
        undated = " A row that lacks it goes with the row above." if decided.time_has_gaps else ""
        yield f"{problem.time!r} is the time: the checks test on later rows than they train on.{undated}"
    if decided.repeats.copies and decided.chosen.copies == "once":
        yield _copies(problem)
    if decided.repeats.twins:
        yield (
            f"{'Besides the copies, an' if decided.repeats.copies else 'An'} earlier row's features come again in "
            f"{count(decided.repeats.twins, 'row')}. The checks keep such rows on one side of each split."
        )


def _copies(problem: Problem) -> str:
    return (
        f"{problem.decided.repeats.copies:,} of the {len(problem.examples.X):,} rows are exact copies of an earlier "
        "row. The checks and the saved model count each row once."
    )


def _giveaway(problem: Problem, feature: str) -> str:
    how = GIVES[problem.decided.giveaways[feature]].format("thresholds" if len(problem.labels) > 2 else "a threshold")
    return f"{problem.target!r} {how} {feature!r}."


def _role_cautions(problem: Problem) -> Iterator[str]:
    decided = problem.decided
    roles = decided.roles
    if decided.guessed_target:
        where = "the last column" if _target_is_last(problem) else "the last usable column"
        yield f"No target was named, so it is {where}, {roles.target!r}."
    if roles.group and not decided.chosen.group:
        yield _guessed_group(problem, roles.group)
    if problem.time and not decided.chosen.time:
        can_be_off = is_off([column.name for column in problem.columns], "off")
        other = advice(problem, "time", "off") if can_be_off else advice(problem, "exclude", problem.time)
        yield (
            f"{problem.time!r} was taken for the time, so the checks test on later rows. To ignore the order, {other}."
        )
    if roles.counts and not decided.chosen.counts:
        yield (
            f"Each line was taken to stand for as many rows as {roles.counts!r} says, {decided.cases:,} in all. "
            f"If that is a measurement, {advice(problem, 'as_is', roles.counts)}."
        )
    if roles.may_count:
        yield f"If {roles.may_count!r} counts the cases of each line, {advice(problem, 'counts', roles.may_count)}."
    for column in decided.tracking:
        yield (
            f"{column!r} was left out as a row number, but goes with the target. "
            f"If it measures something, {advice(problem, 'as_is', column)}."
        )


def _code_cautions(problem: Problem) -> Iterator[str]:
    decided = problem.decided
    if (values := decided.target.whole_values) and not decided.task:
        yield (
            f"{problem.target!r} holds {values} different whole numbers, and is predicted as a number. "
            f"If they stand for classes, {advice(problem, 'categories', problem.target)}."
        )
    if codes := decided.codes:
        yield (
            f"The numbers in {quoted(codes)} were taken as amounts. "
            f"If they are codes, {advice(problem, 'categories', *codes)}."
        )


def _guessed_group(problem: Problem, group: str) -> str:
    assert problem.named_groups is not None
    other = f"If it is a feature, {advice(problem, 'as_is', group)}."
    if problem.named_groups.max() >= MOST_LEVELS:  # As many inputs could pass the limits.
        other = f"To ignore it, {advice(problem, 'exclude', group)}."
    return f"{group!r} was taken for an identifier, and the scores are for new values of it. {other}"


def _cell_cautions(problem: Problem) -> Iterator[str]:
    decided = problem.decided
    blanked = decided.far.blanked
    if codes := [_cells(suspect, decided) for suspect in blanked if suspect.is_code]:
        yield f"Taken as a code for a missing value: {listed(codes, 5)}."
    if slips := [_cells(suspect, decided) for suspect in blanked if not suspect.is_code]:
        yield f"Far from the rest of its column, and so taken as missing: {listed(slips, 5)}."
    if blanked:
        yield f"To use such values as they stand, {advice(problem, 'as_is', *(s.column for s in blanked))}."
    if doubted := [_cells(suspect, decided) for suspect in decided.far.doubted]:
        yield (
            f"Kept, though beyond the rest of its column: {listed(doubted, 5)}. "
            "If that is a slip or a code for a gap, correct or empty it."
        )


def _cells(suspect: Suspect, decided: Decided) -> str:
    values = listed((f"{value:.10g}" for value in suspect.values), 3)
    kind = "line" if len(decided.lines) else "row"
    places = [decided.lines[row] if len(decided.lines) else row + 1 for row in suspect.rows[:4]]
    where = f"{kind}{'s' if len(places) > 1 else ''} {listed(places)}"
    return f"{values} in {suspect.column!r} ({where if len(places) <= 2 else count(len(suspect.rows), 'cell')})"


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
            f"To test on later rows, and for a link beyond trends, {advice(problem, 'time', column)}."
        )
    if decided.repeats.copies and decided.chosen.copies == "auto":
        yield f"{_copies(problem)} If they are different cases, {advice(problem, 'copies', 'keep')}."
    if decided.repeats.doubted:
        yield (
            f"{count(decided.repeats.doubted, 'row')} repeat an earlier row's features and target, and all count. "
            f"If they are copies, {advice(problem, 'copies', 'once')}."
        )
