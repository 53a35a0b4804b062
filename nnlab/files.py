"""Reading files, writing them so that nothing is lost, and CSV so that text stays text."""

import csv
import hashlib
import io
import json
import os
import re
import secrets
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from nnlab import limits
from nnlab.errors import InputError

if sys.platform == "win32":
    lazy from filelock import FileLock
else:
    import fcntl

FORMULA_STARTS = ("=", "+", "-", "@")
# A number with its currency or unit, such as -1,50 €, can call no function.
SIGNED_NUMBER = re.compile(r"-+|[-+] ?[$€£¥]?([.,]?\d[\d.,'’\s]*([eE][-+]?\d+\s?)?([%$€£¥]|°?[A-Za-zµ]{0,5}[23²³]?))?")


def read(path: Path) -> bytes:
    try:
        limits.check(path.stat().st_size, limits.FILE_BYTES, f"bytes in {path.name}")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def publish(contents: Mapping[Path, bytes | None]) -> None:
    """Replace these files in order, all or none. None removes a file.

    Each is written in full beside its place first, so a reader never sees part of one.
    """
    token = secrets.token_hex(4)
    staged = {path: path.parent / f".nnlab-{token}-{number}.tmp" for number, path in enumerate(contents)}
    replaced: list[tuple[Path, bytes | None]] = []

    def stage(path: Path, content: bytes | None) -> None:
        if content is not None:
            path.parent.mkdir(parents=True, exist_ok=True)
            staged[path].write_bytes(content)

    def swap(path: Path, content: bytes | None) -> None:
        if content is None:
            path.unlink(missing_ok=True)
        else:
            staged[path].replace(path)

    try:
        earlier = {}
        for path, content in contents.items():
            earlier[path] = path.read_bytes() if path.is_file() else None
            stage(path, content)
        for path, content in contents.items():
            swap(path, content)
            replaced.append((path, earlier[path]))
    except BaseException as error:
        for done, content in replaced:
            stage(done, content)
            swap(done, content)
        if isinstance(error, OSError):
            hint = " If another program has it open, close it there." if isinstance(error, PermissionError) else ""
            raise InputError(f"Cannot write {path}: {error.strerror}.{hint}") from None
        raise
    finally:
        for temporary in staged.values():
            with suppress(OSError):
                temporary.unlink()


@contextmanager
def folder_lock(folder: Path) -> Iterator[None]:
    """Keep runs that share an output folder from interleaving their files. No lock file stays behind."""
    with ExitStack() as stack:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            if sys.platform == "win32":
                stack.enter_context(FileLock(folder / ".nnlab-lock"))
            else:
                handle = os.open(folder, os.O_RDONLY)
                stack.callback(os.close, handle)
                fcntl.flock(handle, fcntl.LOCK_EX)
        except OSError as error:
            raise InputError(f"Cannot write in {folder}: {error.strerror}.") from None
        yield


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def checksum(name: str, content: bytes) -> str:
    """Sum up what an edit would change. Of a notebook that is its cells' text: opening it in Jupyter is no edit."""
    if name.endswith(".ipynb"):
        with suppress(ValueError, KeyError, TypeError):
            return digest(json.dumps(["".join(cell["source"]) for cell in json.loads(content)["cells"]]).encode())
    return digest(content)


def refuse_overwriting(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    sources = [source for source in inputs if source.exists()]
    for output in outputs:
        if output.exists() and any(output.samefile(source) for source in sources):
            raise InputError(f"{output} is an input, and would be overwritten. Choose another --out.")


def as_json(value: object) -> bytes:
    return json.dumps(value, indent=1, ensure_ascii=False).encode() + b"\n"


def as_cell(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    start = text.lstrip()
    return f"'{text}" if start.startswith(FORMULA_STARTS) and not SIGNED_NUMBER.fullmatch(start.rstrip()) else text


def from_cell(cell: str) -> str:
    """Take away the apostrophe that keeps a spreadsheet from running a cell."""
    return cell[1:] if cell.startswith("'") and cell[1:].lstrip().startswith(FORMULA_STARTS) else cell


def csv_text(rows: Iterable[Sequence[str]], separator: str = ",") -> str:
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=separator).writerows(map(as_cell, row) for row in rows)
    return buffer.getvalue()


def csv_bytes(text: str) -> bytes:
    """Excel needs a byte-order mark to read anything beyond ASCII as UTF-8."""
    return text.encode("ascii" if text.isascii() else "utf-8-sig", "replace")
