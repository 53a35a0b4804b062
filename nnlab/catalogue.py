"""Where nnlab's own files are, and which tables it knows by name. Standard library only."""

import os
from dataclasses import dataclass
from pathlib import Path

from nnlab.errors import InputError, suggestion

COURSE_URL = "https://raw.githubusercontent.com/thozh912/ML-lab-1/914f1773189e56198144ff5d8bcced7bc6072c6b/data/"
LABS = {"sex": "sex_classification", "spam": "spam_classification", "mortality": "mortality_regression"}
# How results and the model leave a notebook.
RESULTS_MIME = "application/vnd.nnlab.results+json"
CHECK_MIME = "application/vnd.nnlab.check+json"


@dataclass(frozen=True)
class Named:
    file: str
    column: str  # The usual target, which the next three describe.
    title: str
    features: str  # What they are, as the subject of a sentence.
    target: str
    origin: str
    sha256: str | None = None  # Only tables that are downloaded have one.
    is_logarithm: bool = False


SPAM = "Telling spam from real e-mail", "counts of words and characters", "spam from real e-mail"
SPAMBASE = (
    "Spambase, by Hopkins, Reeber, Forman and Suermondt (1999), UCI Machine Learning Repository, "
    "doi:10.24432/C53G6X, CC BY 4.0. Each row is an e-mail. Most features give the percentage of its words or "
    "characters that are a given one, and three measure its runs of capital letters. The real e-mails were one "
    "researcher's, so his first name, George, and his employer, HP, speak against spam"
)
TABLES = {
    "body": Named(
        "body.csv",
        "sex",
        "Telling women from men by body size",
        "body measurements",
        "women from men",
        "measurements of physically active adults by Heinz, Peterson, Johnson and Kerk (2003)",
    ),
    "spambase": Named("spambase.csv", "type", *SPAM, SPAMBASE),
    "us_mortality": Named(
        "us_mortality.csv",
        "log_death_probability",
        "How the risk of death changes with age",
        "columns",
        "the logarithm of a US man's yearly risk of death",
        "the 2015 period life table for US men, from the Social Security Administration",
        is_logarithm=True,
    ),
    "rings": Named(
        "rings.csv",
        "ring",
        "Telling an inner ring of points from an outer one",
        "coordinates",
        "the inner ring from the outer",
        "made-up points on two noisy rings, which no straight line divides",
    ),
    "course_spam": Named(
        "spambaseshort.csv",
        "Spam",
        *SPAM,
        f"the original lab's part of {SPAMBASE}",
        "61aa77ea70cf1f904ae34f0125d8cc2054b7331ce83f187b277cfc3e181ae134",
    ),
    "course_mortality": Named(
        "mortality.csv",
        "LMR",
        "How the death rate of fruit flies changes with age",
        "columns",
        "the logarithm of fruit flies' daily death rate",
        "the original lab's table of fruit-fly mortality",
        "409c02bc4bd31e5199e7fc5ccff8362e9d2229135ef5088118d1efc915926b14",
        is_logarithm=True,
    ),
}


def folder(name: str) -> Path:
    """Return `data` or `notebooks`: inside the package in a wheel, and beside it in a checkout."""
    here = Path(__file__).resolve().parent
    return here / name if (here / name).is_dir() else here.parent / name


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
    import pooch

    cache = Path(os.environ.get("NNLAB_DATA") or pooch.os_cache("nnlab")).expanduser()
    path, url = cache / table.file, COURSE_URL + table.file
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
