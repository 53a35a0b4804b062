"""All that was ever marked into a folder. A later marking adds to it, and takes no mark away."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from nnlab.classroom.download import NOTEBOOK_ENDING
from nnlab.classroom.rubric import RIGHT

NOT_MARKED = "not marked"
OTHER_FILE = "not a notebook"
UNREADABLE = "unreadable"


@dataclass
class Attempt:
    """A file that was handed in, and what came of it."""

    file: str
    status: str = NOT_MARKED
    checksum: str = ""  # Unknown in a folder of version 0.2.
    author: str = ""
    seed: str = ""
    lab: str = ""
    marks: dict[str, str] = field(default_factory=dict)
    answers: dict[str, Any] = field(default_factory=dict)
    agrees: str = ""
    message: str = ""
    headline: str = ""
    discussion: str = ""
    page: str = ""
    beside: list[str] = field(default_factory=list)  # The files that came with it.
    owner: str = ""
    is_certain: bool = False  # Whether its path names its owner.
    has_own_seed: bool = False  # Whether its seed is another than the lab's.
    traces: dict[str, list[str]] = field(default_factory=dict)  # What it has of other students', by their names.
    flags: list[str] = field(default_factory=list)
    replaced: str = ""  # The score of an earlier file of this name.

    @property
    def passed(self) -> int:
        return list(self.marks.values()).count(RIGHT)

    @property
    def score(self) -> str:
        return f"{self.passed} of {len(self.marks)}" if self.marks else self.status

    def is_same_file(self, earlier: Attempt) -> bool:
        return earlier.checksum == self.checksum

    def is_same_student(self, other: Attempt) -> bool:
        if self.owner and other.owner:
            return self.owner == other.owner
        return (self.author, self.seed) == (other.author, other.seed)


class Ledger:
    def __init__(self, stored: Iterable[Mapping[str, Any]]) -> None:
        self._by_file: dict[str, list[Attempt]] = defaultdict(list)
        for entry in stored:
            self._by_file[entry["file"]].append(Attempt(**entry))
        self._pages = {attempt.page.casefold() for attempt in self}

    def __iter__(self) -> Iterator[Attempt]:
        return (
            attempt
            for name in sorted(self._by_file, key=lambda name: name.split("/"))
            for attempt in self._by_file[name]
        )

    def add(self, new: Attempt) -> bool:
        """Enter a result in the place of those that it outdates. One without marks yields to the same file's marks."""
        peers = self._by_file[new.file]
        if not new.marks and any(own.marks and new.is_same_file(own) for own in peers):
            return False
        for earlier in [own for own in peers if _is_outdated(own, new)]:
            peers.remove(earlier)
            self._pages.discard(earlier.page.casefold())
            is_new_version = earlier.marks and earlier.checksum and not new.is_same_file(earlier)
            new.replaced = earlier.score if is_new_version else new.replaced or earlier.replaced
        peers.append(new)
        return True

    def name_page(self, attempt: Attempt) -> None:
        """Give it a page under its own name, unless another notebook's page has that."""
        stem = f"pages/{NOTEBOOK_ENDING.sub('', attempt.file)}"
        names = (f"{stem}{'' if number == 1 else f'-{number}'}.html" for number in count(1))
        attempt.page = next(name for name in names if name.casefold() not in self._pages)
        self._pages.add(attempt.page.casefold())


def _is_outdated(earlier: Attempt, new: Attempt) -> bool:
    """Two students may hand in files of one name, in two markings. A student's weaker version outdates nothing."""
    if new.is_same_file(earlier) or not earlier.marks:
        return True
    is_new_version = bool(new.marks) and new.lab == earlier.lab and new.is_same_student(earlier)
    return is_new_version and new.passed >= earlier.passed
