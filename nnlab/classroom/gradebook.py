"""From the ledger to the sheets: which file counts for whom, who needs a look, and the grades for a course site."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from nnlab.classroom import download
from nnlab.classroom.course import Student
from nnlab.classroom.ledger import OTHER_FILE, UNREADABLE, Attempt
from nnlab.errors import listed

MISSING = "missing"
SHORTEST_COPIED_TEXT = 100  # Characters. Two students may well write one short sentence alike.


@dataclass
class Row:
    """A student's result in one lab, or a file that is nobody's."""

    attempt: Attempt
    student: Student | None = None
    flags: list[str] = field(default_factory=list)
    other_files: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.student.name if self.student else self.attempt.file

    @property
    def needs_a_look(self) -> bool:
        return self.attempt.status != "ok" or bool(self.flags)


def by_file(attempts: Iterable[Attempt]) -> list[Row]:
    """Without a roster, each notebook has a row."""
    rows = list(map(_row, attempts))
    _flag_alike(rows, "author", lambda row: row.attempt.author)
    _flag_alike(rows, "seed", lambda row: row.attempt.has_own_seed and row.attempt.seed)
    _flag_alike(rows, "Discussion", _long_discussion)
    return rows


def by_student(attempts: Iterable[Attempt], students: Mapping[str, Student]) -> list[Row]:
    owned, strays = _settle_claims(list(attempts), students)
    labs = list(dict.fromkeys(attempt.lab for own in owned.values() for attempt in own if attempt.lab))
    rows = [row for name, student in students.items() for row in _students_rows(student, owned[name], labs)]
    _flag_alike(rows, "seed in the roster", _seed_in_roster)
    rows += map(_row, strays)
    _flag_alike(rows, "Discussion", _long_discussion)
    _flag_originals(rows, [*strays, *(attempt for own in owned.values() for attempt in own)])
    return rows


def _row(attempt: Attempt, student: Student | None = None) -> Row:
    flags = list(attempt.flags)
    if (sender := download.sender(attempt.file)) and sender.is_late:
        flags.append("Late.")
    if attempt.replaced:
        flags.append(f"It replaces an earlier file of this name, which had {attempt.replaced}.")
    flags += [f"It has the {listed(signs)} of {name}." for name, signs in attempt.traces.items()]
    return Row(attempt, student, flags, list(attempt.beside))


def _settle_claims(
    attempts: Sequence[Attempt], students: Mapping[str, Student]
) -> tuple[dict[str, list[Attempt]], list[Attempt]]:
    """A notebook that only says whose it is may be a copy. It is nobody's if another has as good a claim."""
    owned: dict[str, list[Attempt]] = defaultdict(list)
    strays = []
    notebooks = _grouped((own for own in attempts if own.status != OTHER_FILE), lambda own: own.owner)
    for attempt in attempts:
        if attempt.owner not in students:
            strays.append(attempt)
        elif not attempt.is_certain and any(_is_rival(other, attempt) for other in notebooks[attempt.owner]):
            doubt = f"It says that it is {attempt.owner}'s, but so does another file. "
            doubt += f"If it is, put it in a folder named {attempt.owner}, and mark that."
            traces = attempt.traces | {attempt.owner: ["name or seed"]}
            strays.append(replace(attempt, owner="", agrees="", page="", flags=[doubt], traces=traces))
        else:
            owned[attempt.owner].append(attempt)
    return owned, strays


def _is_rival(other: Attempt, attempt: Attempt) -> bool:
    senders = {sender.id for own in (other, attempt) if (sender := download.sender(own.file))}
    return bool(other.marks) and other.lab == attempt.lab and (other.is_certain or len(senders) > 1)


def _students_rows(student: Student, attempts: Sequence[Attempt], labs: Sequence[str]) -> Iterator[Row]:
    """A class folder may hold several labs. One that nobody has handed in yet is not missing."""
    handed_in = {attempt.lab for attempt in attempts}
    own_labs = [lab for lab in labs if lab in student.answers or lab in handed_in] or [*student.answers, ""][:1]
    for lab in own_labs:
        own = [attempt for attempt in attempts if attempt.lab in (lab, "")]
        row = _row(_counted(own, lab), student)
        for other in (attempt for attempt in own if attempt is not row.attempt):
            row.other_files += [other.file, *other.beside]
            if other.status != OTHER_FILE:
                row.flags.append(f"Also handed in {other.file}: {_outcome(other)}")
        yield row


def _outcome(attempt: Attempt) -> str:
    return attempt.message if attempt.message and not attempt.marks else f"{attempt.score}."


def _counted(attempts: Sequence[Attempt], lab: str) -> Attempt:
    """The best of a student's notebooks counts. Of equals, one that ran well does, and then the last."""
    if notebooks := [attempt for attempt in attempts if attempt.status != OTHER_FILE]:
        return max(
            reversed(notebooks), key=lambda own: (bool(own.marks), own.passed, own.agrees == "yes", own.status == "ok")
        )
    if attempts:
        return Attempt("", UNREADABLE, lab=lab, message=f"No notebook, only {listed(own.file for own in attempts)}.")
    return Attempt("", MISSING, lab=lab)


def _long_discussion(row: Row) -> str:
    text = " ".join(row.attempt.discussion.split())
    return text if len(text) >= SHORTEST_COPIED_TEXT else ""


def _seed_in_roster(row: Row) -> str:
    return row.student.columns.get("seed", "") if row.student else ""


def _flag_alike(rows: Sequence[Row], what: str, key: Callable[[Row], Hashable]) -> None:
    """Notebooks of an unknown lab are left out: they may be one student's two labs, or share only a prompt."""
    known = [row for row in rows if row.attempt.lab and key(row)]
    for alike in _grouped(known, lambda row: (row.attempt.lab, key(row))).values():
        for row in alike if len(alike) > 1 else []:
            others = [other.name for other in alike[:4] if other is not row][:3]
            rest = [f"{more:,} more"] if (more := len(alike) - 1 - len(others)) else []
            row.flags.append(f"The same {what} as {listed(others + rest)}.")


def _flag_originals(rows: Sequence[Row], attempts: Iterable[Attempt]) -> None:
    own_rows = _grouped((row for row in rows if row.student), lambda row: row.name)
    for attempt in attempts:
        for name, signs in attempt.traces.items():
            for row in own_rows[name]:
                if attempt.lab in ("", row.attempt.lab) or not row.attempt.lab:
                    row.flags.append(f"{attempt.file} has this student's {listed(signs)}.")


def _grouped[T](items: Iterable[T], key: Callable[[T], Hashable]) -> dict[Hashable, list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups
