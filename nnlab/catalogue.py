"""Where nnlab's own files are, and which tables it knows by name."""

import os
import tomllib
from dataclasses import dataclass
from pathlib import Path

lazy import pooch

from nnlab.errors import InputError, suggestion

COURSE_URL = "https://raw.githubusercontent.com/thozh912/ML-lab-1/914f1773189e56198144ff5d8bcced7bc6072c6b/data/"
LABS = {"sex": "sex_classification", "spam": "spam_classification", "mortality": "mortality_regression"}
# How results and the model leave a notebook.
RESULTS_MIME = "application/vnd.nnlab.results+json"
SHEET_MIME = "application/vnd.nnlab.sheet+json"
CHECK_MIME = "application/vnd.nnlab.check+json"


@dataclass(frozen=True)
class Named:
    """An entry of data/tables.toml."""

    file: str
    column: str
    title: str
    features: str
    target: str
    origin: str
    sha256: str | None = None
    is_logarithm: bool = False


def folder(name: str) -> Path:
    """Return `data` or `notebooks`: inside the package in a wheel, and beside it in a checkout."""
    here = Path(__file__).resolve().parent
    return here / name if (here / name).is_dir() else here.parent / name


TABLES = {
    name: Named(**entry) for name, entry in tomllib.loads((folder("data") / "tables.toml").read_text("utf-8")).items()
}


def lab_notebook(lab: str) -> Path:
    """Return a bundled notebook: one of the three labs, or `table`."""
    return folder("notebooks") / f"{LABS.get(lab, lab)}.ipynb"


def locate(data: str, start: Path = Path()) -> Path:
    """Return the file behind a table's name, or a path from `start`. A course table is downloaded on first use."""
    path = start / Path(data).expanduser()
    if data not in TABLES:
        if path.is_file():
            return path
        hint = "" if path.suffix or path.name != data else f" Nor is it a table's name. {suggestion(data, TABLES)}"
        raise InputError(f"There is no file {data!r}.{hint}")
    if path.is_file():
        raise InputError(f"{data!r} names both a table of nnlab's and a file here. For the file, write ./{data}.")
    table = TABLES[data]
    return _download(table) if table.sha256 else folder("data") / table.file


def _download(table: Named) -> Path:
    cache = Path(os.environ.get("NNLAB_DATA") or pooch.os_cache("nnlab")).expanduser()
    path = cache / table.file
    url = COURSE_URL + table.file
    if path.is_file():
        # pooch would replace a file that differs, and that may be somebody's own.
        if pooch.file_hash(str(path)) != table.sha256:
            raise InputError(f"{path} is not the course's file: its checksum differs. Replace it with {url}")
        return path
    pooch.get_logger().setLevel("WARNING")
    try:
        pooch.retrieve(url, table.sha256, table.file, cache, downloader=pooch.HTTPDownloader(timeout=20))
    except (OSError, ValueError) as error:
        raise InputError(
            f"Could not download {table.file} ({type(error).__name__}). Fetch it from {url} and put it in {cache}, "
            "or set NNLAB_DATA to a folder that holds it."
        ) from None
    return path
