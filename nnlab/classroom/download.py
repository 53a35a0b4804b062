"""What was handed in: every file of a folder or a course site's zip, with the students' own archives unpacked."""

import re
import shutil
import zipfile
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path, PurePosixPath

from nnlab import limits
from nnlab.errors import InputError

# What one file of a student's may hold, with all archives inside it.
MOST_BYTES = 200_000_000
MOST_FILES = 2_000
MOST_DEPTH = 3
MOST_DOWNLOAD_BYTES = 20_000_000_000

MOODLE = re.compile(r"(?P<name>.+?)_(?P<id>\d+)_assignsubmission_(?:file|onlinetext)_?(?P<rest>.*)", re.DOTALL)
CANVAS = re.compile(r"(?P<name>[^_\s]*)(?P<late>_LATE|_late)?_(?P<id>[1-9]\d*)_[1-9]\d{2,}_(?P<rest>.+\..+)", re.DOTALL)
NOTEBOOK_ENDING = re.compile(r"\.ipynb(\.json|\.txt)?$", re.IGNORECASE)
# No notebook reads these, and a flat folder may hold one for each student.
DOCUMENTS = (".pdf", ".doc", ".docx", ".odt", ".html", ".zip")


@dataclass(frozen=True)
class Sender:
    """Whom a course site names as having uploaded a file."""

    site: str
    name: str
    id: str
    is_late: bool


@dataclass(frozen=True)
class File:
    name: str  # Its path in the download, through any archives.
    path: Path  # Where it can be read.
    fault: str = ""  # Why it cannot.

    @property
    def place(self) -> PurePosixPath:
        """Its path if each sender had a folder, and their files their own names."""
        return _split(self.name)[1]


@dataclass
class Submission:
    """A notebook, with the files that it may read."""

    file: File
    beside: list[File] = field(default_factory=list)
    is_alone: bool = True  # Whether no other notebook shares its folder.

    def copy_files(self, folder: Path) -> None:
        for file in self.beside:
            if not file.fault and file.place.suffix.lower() not in DOCUMENTS:
                target = folder / file.place.relative_to(self.file.place.parent)
                with suppress(OSError):  # A name that this system refuses. The cell that needs it will say so.
                    target.parent.mkdir(parents=True, exist_ok=True)
                    shutil.copyfile(file.path, target)


def sender(name: str) -> Sender | None:
    return _split(name)[0]


def _split(name: str) -> tuple[Sender | None, PurePosixPath]:
    parts = name.split("/")
    for at, part in enumerate(parts):
        if found := MOODLE.fullmatch(part) or CANVAS.fullmatch(part):
            site = "Moodle" if found.re is MOODLE else "Canvas"
            who = Sender(site, found["name"], found["id"], bool(found.groupdict().get("late")))
            own = [f"{who.name}_{who.id}", *_plain_parts(found["rest"])]
            return who, PurePosixPath(*parts[:at], *own, *parts[at + 1 :])
    return None, PurePosixPath(name)


def submissions(files: Iterable[File]) -> tuple[list[Submission], list[File]]:
    """Return the notebooks, and all other files. One of those lies beside the notebooks of the nearest folder."""
    homes: dict[PurePosixPath, list[File]] = defaultdict(list)
    others: list[File] = []
    for file in files:
        (homes[file.place.parent] if _is_notebook(file) else others).append(file)
    limits.check(sum(map(len, homes.values())), limits.JOBS, "submissions")
    beside: dict[PurePosixPath | None, list[File]] = defaultdict(list)
    for file in others:
        beside[next((folder for folder in file.place.parents if folder in homes), None)].append(file)
    return [Submission(file, beside[home], len(own) == 1) for home, own in homes.items() for file in own], others


def _is_notebook(file: File) -> bool:
    """Browsers and mail programs add endings, and sites add numbers to them."""
    if NOTEBOOK_ENDING.search(file.name):
        return True
    with suppress(OSError):
        if not file.fault and file.place.suffix.lower() in ("", ".json", ".txt"):
            content = file.path.read_bytes()
            return b'"nbformat"' in content and b'"cell_type"' in content
    return False


def collect(download: Path, scratch: Path, skipped: Collection[Path]) -> list[File]:
    """Archives are unpacked into `scratch` under mere numbers, so no name in one can lead anywhere."""
    places = (scratch / str(number) for number in count())
    if download.is_dir():
        files = list(_walk(download, skipped))
    elif download.suffix.lower() == ".zip" and download.is_file():
        try:
            files = _unpack(File("", download), places, Allowance(MOST_DOWNLOAD_BYTES, 100 * limits.JOBS))
        except InputError as error:
            raise InputError(f"{download} {error}") from None
    elif download.is_file():
        files = [File(download.name, download)]
    else:
        raise InputError(f"There is no folder or file {download}.")
    return sorted((inner for file in files for inner in _opened(file, places)), key=lambda file: file.name.split("/"))


def _walk(download: Path, skipped: Collection[Path]) -> Iterator[File]:
    closed: list[OSError] = []
    for folder, inner, names in download.walk(on_error=closed.append):
        inner[:] = [name for name in inner if not _is_clutter(name) and (folder / name).resolve() not in skipped]
        for path in (folder / name for name in names if not _is_clutter(name)):
            # A link could bring a file of the teacher's into a page.
            is_plain = path.is_file() and not path.is_symlink()
            fault = _too_large(path.stat().st_size) if is_plain else "is a link, not a file of its own."
            yield File(path.relative_to(download).as_posix(), path, fault)
    for error in closed:
        path = Path(error.filename)
        yield File(path.relative_to(download).as_posix(), path, f"cannot be read: {error.strerror}.")


def _is_clutter(name: str) -> bool:
    """Checkpoints, environments, and what macOS adds to an archive."""
    return name.startswith(".") or name in ("__MACOSX", "__pycache__", "site-packages")


def _too_large(size: int) -> str:
    return f"is over the limit of {MOST_BYTES / 1e6:g} MB." if size > MOST_BYTES else ""


@dataclass
class Allowance:
    most_bytes: int
    most_files: int
    bytes: int = 0
    files: int = 0

    def spend(self, sizes: list[int]) -> None:
        self.bytes += sum(sizes)
        self.files += len(sizes)
        if self.bytes > self.most_bytes or self.files > self.most_files:
            raise InputError(f"unpacks past the limit of {self.most_bytes / 1e6:,g} MB or {self.most_files:,} files.")


def _opened(file: File, places: Iterator[Path]) -> list[File]:
    """Return a student's file, or what is in it. A fault of an archive stays with that archive."""
    allowance = Allowance(MOST_BYTES, MOST_FILES)

    def within(outer: File, depth: int) -> list[File]:
        if outer.fault or not outer.name.lower().endswith(".zip") or depth == MOST_DEPTH:
            return [outer]
        return [found for inner in _unpack(outer, places, allowance) for found in within(inner, depth + 1)] or [outer]

    try:
        return within(file, 0)
    except InputError as error:
        return [File(file.name, file.path, str(error))]


def _unpack(outer: File, places: Iterator[Path], allowance: Allowance) -> list[File]:
    try:
        archive = zipfile.ZipFile(outer.path)
    except Exception:  # There are many ways for an archive to be damaged.
        raise InputError("is damaged, or not a zip file.") from None
    with archive:
        members = _members(archive)
        # In the download itself, a file that is too large costs only its sender.
        allowance.spend([own.file_size for own in members.values() if outer.name or own.file_size <= MOST_BYTES])
        return [
            _extract(archive, own, f"{outer.name}/{name}".lstrip("/"), next(places)) for name, own in members.items()
        ]


def _members(archive: zipfile.ZipFile) -> dict[str, zipfile.ZipInfo]:
    members: dict[str, zipfile.ZipInfo] = {}
    for position, member in enumerate(archive.infolist(), 1):
        name = member.filename
        with suppress(UnicodeError):  # macOS writes UTF-8 without saying so.
            name = name if member.flag_bits & 0x800 else name.encode("cp437").decode()
        parts = _plain_parts(name)
        if parts and not name.endswith(("/", "\\")) and not any(map(_is_clutter, parts)):
            path = PurePosixPath(*parts)
            members[str(path.with_stem(f"{path.stem}-{position}") if str(path) in members else path)] = member
    return members


def _plain_parts(name: str) -> list[str]:
    """Keep of a path only what leads downwards, on every system."""
    return [part.replace(":", "_") for part in re.split(r"[/\\]", name) if part.strip(". ")]


def _extract(archive: zipfile.ZipFile, member: zipfile.ZipInfo, name: str, place: Path) -> File:
    if fault := _too_large(member.file_size):
        return File(name, place, fault)
    try:
        with archive.open(member) as source, place.open("wb") as target:
            shutil.copyfileobj(source, target)
    except Exception:
        return File(name, place, "cannot be unpacked: it is damaged, or has a password.")
    return File(name, place)
