"""The one record of which files in a folder are nnlab's, and so may be replaced. Each folder has its own."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from nnlab.errors import InputError
from nnlab.files import checksum, folder_lock, publish, refuse_overwriting
from nnlab.runner import adoption

NAME = ".nnlab.json"
FORMAT = 1

type Card = dict[str, str]  # What an index shows of a page: its title and key figure, as markup.


@dataclass
class Record:
    """`files` has each file's checksum, with its card. While a file is being replaced, it has both checksums."""

    folder: Path
    files: dict[str, dict[str, Card]] = field(default_factory=dict)
    facts: dict[str, Any] = field(default_factory=dict)  # What a class's or a marking's files cannot tell.

    def card(self, name: str) -> Card | None:
        """Return None unless nnlab wrote this file and nobody has changed it since."""
        current = self._checksum(name)
        # Pages are kept in version control without their record, so a checkout may have brought other ones.
        if name.endswith(".html") and current not in self.files.get(name, {}):
            self.files |= adoption.recognised([self.folder / name])
        return self.files.get(name, {}).get(current)

    def owns(self, name: str) -> bool:
        return self.card(name) is not None

    def guard(self, names: Iterable[str], inputs: Sequence[Path] = ()) -> None:
        """Refuse to replace an input, or anything of the user's own."""
        for name in names:
            path = self.folder / name
            refuse_overwriting([path], inputs)
            if path.exists() and not self.owns(name):
                raise InputError(
                    f"{path} was edited or is not a report of nnlab's, so it stays. Move it, or choose another --out."
                )

    def write(self, contents: Mapping[str, bytes | None], cards: Mapping[str, Card] | None = None) -> None:
        """Replace these files in order, all or none, and store the record. None removes a file."""
        self.guard(contents)
        new = {
            name: {checksum(name, content): (cards or {}).get(name, {})}
            for name, content in contents.items()
            if content is not None
        }
        # The record comes first and knows both versions, so that a kill in between does not look like an edit.
        both = self.files | {name: self.files.get(name, {}) | entry for name, entry in new.items()}
        paths = {self.folder / name: content for name, content in contents.items()}
        publish({self.folder / NAME: self._stored(both), **paths})
        self.files = {name: entry for name, entry in self.files.items() if name not in contents} | new
        publish({self.folder / NAME: self._stored(self.files), **dict.fromkeys(adoption.stamps(self.folder))})

    def _stored(self, files: Mapping[str, Any]) -> bytes:
        # As ASCII, since a file's name need not be valid UTF-8.
        return json.dumps({"format": FORMAT, "files": files, "facts": self.facts}).encode()

    def _checksum(self, name: str) -> str:
        path = self.folder / name
        try:
            return checksum(name, path.read_bytes()) if path.is_file() else ""
        except OSError:
            return ""


def read(folder: Path) -> Record:
    """Return the folder's record, or adopt a folder that has none. This writes nothing."""
    path = folder / NAME
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] != FORMAT:
            raise InputError(f"{folder} was written by a later version of nnlab. Upgrade, or choose another folder.")
        return Record(folder, dict(stored["files"]), dict(stored["facts"]))
    except FileNotFoundError, NotADirectoryError:
        return Record(folder, *adoption.adopt(folder))
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except ValueError, KeyError, TypeError:
        raise InputError(f"{path} is damaged. Restore it, or choose another folder.") from None


@contextmanager
def locked(folder: Path) -> Iterator[Record]:
    """Yield the record, to write through. Runs that share a folder take turns."""
    with folder_lock(folder):
        yield read(folder)


def guard(folder: Path, names: Iterable[str], inputs: Sequence[Path] = ()) -> None:
    """Refuse now what could not be written later."""
    if blocker := next((place for place in (folder, *folder.parents) if place.is_file()), None):
        raise InputError(f"{blocker} is a file, so it cannot be the output folder.")
    with folder_lock(folder) if folder.is_dir() else nullcontext():
        read(folder).guard(names, inputs)
