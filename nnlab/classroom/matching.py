"""Whose file it is: by the names and ids in its path, and by the notebook's author and seed. A doubt is said."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from nnlab.classroom import download, sheets
from nnlab.classroom.course import Student
from nnlab.errors import listed

ID_HEADING = re.compile(r"(?:^| )(?:id|idnumber|identifier|number|participant|login|username|userid)(?: |$)")
FULL_NAME_HEADINGS = ("author", "full name", "fullname", "student")
SHORTEST_NUMBER = 4  # Inside a file's name, a shorter one is more likely the lab's or the week's.
LONGEST_NAME = 6  # In words.
NOT_DECOMPOSED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "æ": "ae", "œ": "oe", "ı": "i", "þ": "th", "ð": "d"})


@dataclass(frozen=True)
class Match:
    owner: str = ""
    is_certain: bool = False  # Whether the path names the owner.
    doubt: str = ""


def words(text: str) -> list[str]:
    """Sites write a name without its accents, capitals and punctuation."""
    letters = unicodedata.normalize("NFKD", text.casefold().translate(NOT_DECOMPOSED))
    return re.findall(r"[^\W_]+", "".join(letter for letter in letters if not unicodedata.combining(letter)))


def column(student: Student, *headings: str) -> str:
    """Return the student's cell under the first of these headings, however the roster spells it."""
    cells = {"".join(words(heading)): cell for heading, cell in student.columns.items()}
    return next((cells[key] for heading in headings if (key := heading.replace(" ", "")) in cells), "")


def email(student: Student) -> str:
    return next((cell for heading, cell in student.columns.items() if "mail" in heading.lower() and "@" in cell), "")


def full_name(student: Student) -> str:
    parts = f"{column(student, 'first name', 'given name')} {column(student, 'last name', 'surname', 'family name')}"
    return column(student, *FULL_NAME_HEADINGS) or parts.strip() or student.name


class Directory:
    """The students of a roster, by all that may name one."""

    def __init__(self, students: Iterable[Student]) -> None:
        self._names: dict[str, set[str]] = defaultdict(set)
        self._short_names: dict[str, set[str]] = defaultdict(set)
        self._ids: dict[str, set[str]] = defaultdict(set)
        self._seeds: dict[str, set[str]] = defaultdict(set)
        self._numbers: dict[str, set[str]] = defaultdict(set)
        self._full_names: dict[str, list[str]] = {}
        for student in students:
            self._add(student)

    def _add(self, student: Student) -> None:
        self._full_names[student.name] = words(full_name(student))
        for name in {student.name, full_name(student), email(student).partition("@")[0], *student.values("author")}:
            # Some sites drop the letters beyond ASCII.
            for own in words(name), words(name.encode("ascii", "ignore").decode()):
                for spelling in _in_any_order(own):
                    self._names[spelling].add(student.name)
                for spelling in _in_any_order([own[0], own[-1]] if len(own) > 2 else []):
                    self._short_names[spelling].add(student.name)
        ids = [cell for heading, cell in student.columns.items() if ID_HEADING.search(" ".join(words(heading)))]
        for cell in [student.name, *ids]:
            self._ids["".join(words(cell)).removeprefix("participant")].add(student.name)
        for seed in student.values("seed"):
            self._seeds[seed].add(student.name)
        for answer in filter(None, student.answers.values()):
            self._numbers[_rounded(answer.numbers)].add(student.name)

    def named(self, text: str) -> set[str]:
        """One student's whole name goes before another's without its middle."""
        key = "".join(words(text))
        return (self._names.get(key) or self._short_names.get(key) or self._ids.get(key) or set()) if key else set()

    def with_seed(self, seed: str) -> set[str]:
        return self._seeds.get(seed, set())

    def with_numbers(self, numbers: Mapping[str, Any]) -> set[str]:
        return self._numbers.get(_rounded(numbers), set()) if numbers else set()

    def match(self, path: str, author: str = "", seed: str = "") -> Match:
        """The path has the first word, since a copy brings its original's author and seed along."""
        by_path, doubt = self._by_path(path)
        by_author = self.named(author)
        by_seed = self.with_seed(seed)
        by_notebook = _narrowed(by_author, by_seed)
        if len(by_path) == 1:
            return Match(min(by_path), is_certain=True)
        if by_path:
            if len(both := by_path & by_notebook) == 1:
                return Match(min(both), doubt=doubt)
            return Match(doubt=doubt or f"Its path fits {listed(sorted(by_path))}.")
        if len(by_notebook) > 1:
            return Match(doubt=f"Its author and seed fit {listed(sorted(by_notebook))}.")
        if not by_notebook:
            return Match(doubt="Nothing in it names a student of the roster.")
        return self._by_notebook_alone(path, min(by_notebook), has_author=bool(by_author))

    def _by_notebook_alone(self, path: str, owner: str, *, has_author: bool) -> Match:
        sender = download.sender(path)
        if not sender or sender.name == "Participant":
            return Match(owner, doubt="" if has_author else "Only its seed tells whose it is.")
        known = self._full_names[owner]
        said = "".join(words(sender.name))
        if len(known) > 1 and not (known[0] in said and known[-1] in said):
            return Match(doubt=f"It is from {sender.name}, who is not in the roster, and has {owner}'s name or seed.")
        return Match(owner, doubt=f"{sender.site} calls its sender {sender.name}, which the roster does not.")

    def _by_path(self, path: str) -> tuple[set[str], str]:
        """Return the students whom the path may name, and a conflict within it."""
        if sender := download.sender(path):
            by_name = self.named(sender.name)
            by_id = self._ids.get(sender.id, set())
            is_conflict = by_name and by_id and not by_name & by_id
            conflict = f"Its path has the name of {listed(sorted(by_name))} and the id of {listed(sorted(by_id))}."
            return _narrowed(by_name, by_id), conflict if is_conflict else ""
        return next(filter(None, map(self._in_part, path.split("/"))), set()), ""

    def _in_part(self, part: str) -> set[str]:
        """The longest run of words that names anybody counts, so that ann_lee is not ann."""
        own = words(re.sub(r"(\.[a-z]{2,5})+$", "", part, flags=re.IGNORECASE))
        found = self.named(part) or self.named("".join(own))
        for length in range(min(len(own), LONGEST_NAME), 0, -1):
            runs = ["".join(own[start : start + length]) for start in range(len(own) - length + 1)]
            runs = [run for run in runs if not run.isdigit() or len(run) >= SHORTEST_NUMBER]
            found = found or {name for run in runs for name in self.named(run)}
        return found


def _narrowed(first: set[str], second: set[str]) -> set[str]:
    """Return those whom both signs name, or else all whom either does."""
    return first & second or first | second


def _in_any_order(name: list[str]) -> set[str]:
    """Either end of a name may come first."""
    return {"".join(name[at:] + name[:at]) for at in range(len(name))}


def _rounded(numbers: Mapping[str, Any]) -> str:
    return repr(sorted(sheets.answers({"sheet": numbers}).items()))
