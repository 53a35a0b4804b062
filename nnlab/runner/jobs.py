"""Turning what the user typed into checked jobs, before any kernel starts."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

lazy import yaml

from nnlab import catalogue, files
from nnlab.errors import InputError, suggestion
from nnlab.parameters import COLUMNS, Declaration, check, declaration

BUNDLED = (*catalogue.LABS, "table")


@dataclass(frozen=True)
class Job:
    """One notebook with its parameters, and the folder for its report."""

    name: str
    notebook: Declaration
    parameters: dict[str, Any]
    folder: Path
    stem: str  # Of its files.
    hide_code: bool = False
    table: Path | None = None  # A file of the user's, with its full path.

    @property
    def inputs(self) -> tuple[Path, ...]:
        return (self.notebook.path, self.table) if self.table else (self.notebook.path,)

    @property
    def typed_notebook(self) -> str:
        """How a command names the notebook."""
        lab = self.notebook.lab
        return lab if lab and self.notebook.path == catalogue.lab_notebook(lab) else self.notebook.path.name

    def output(self, suffix: str) -> Path:
        return self.folder / f"{self.stem}{suffix}"

    def values(self, spell: Callable[[Path], str]) -> dict[str, Any]:
        """The parameters, with the table's path written for one reader or another."""
        return self.parameters | ({"data": spell(self.table)} if self.table else {})

    def path_from_report(self, path: Path) -> str:
        folder = self.folder.resolve()
        return Path(os.path.relpath(path, folder) if path.drive == folder.drive else path).as_posix()


@dataclass(frozen=True)
class Options:
    """What `run` and `batch` have in common."""

    typed: Sequence[tuple[str, str]] = ()
    file: Path | None = None
    course: bool = False
    hide_code: bool = False

    def given(self) -> dict[str, Any]:
        typed: dict[str, Any] = dict(self.typed)
        # A later value wins, except that lists of columns add up.
        for name in typed.keys() & {"features", "exclude", "as_is"}:
            if len(values := [value for key, value in self.typed if key == name]) > 1:
                typed[name] = list(dict.fromkeys(item for value in values for item in COLUMNS.check(name, value) or []))
        return (read_yaml(self.file) if self.file else {}) | typed

    def course_settings(self, notebook: Declaration) -> dict[str, Any]:
        if self.course and notebook.lab not in catalogue.LABS:
            raise InputError(f"{notebook.path.name} is not one of the three labs, so it has no --course settings.")
        return read_yaml(catalogue.folder("notebooks") / "course" / f"{notebook.lab}.yaml") if self.course else {}

    def job(self, name: str, notebook: Declaration, given: Mapping[str, Any], folder: Path) -> Job:
        values = notebook.check(self.course_settings(notebook) | dict(given))
        # A default that the notebook computes is not known yet; the kernel will check it.
        data = (notebook.defaults() | values).get("data")
        table = None
        # A path that was typed starts from here; one in the notebook, from the notebook's folder.
        start = Path() if "data" in values else notebook.path.parent
        if data and isinstance(data, str) and (notebook.lab or os.path.isfile(start / data)):  # noqa: PTH113
            path = catalogue.locate(data, start)
            table = None if data in catalogue.TABLES else path.parent.resolve() / path.name
        return Job(name, notebook, values, folder, notebook.path.stem, self.hide_code, table)


def find_notebook(lab: str) -> Declaration:
    if lab.lower() in BUNDLED:
        return declaration(catalogue.lab_notebook(lab.lower()))
    path = Path(lab).expanduser()
    if not path.is_file() and not path.suffix:
        raise InputError(f"There is no lab or file {lab!r}. {suggestion(lab, [*BUNDLED, *catalogue.TABLES])}")
    return declaration(path)


def is_table(argument: str) -> bool:
    path = Path(argument).expanduser()
    if argument.lower() in BUNDLED or path.suffix.lower() == ".ipynb":
        return False
    return argument in catalogue.TABLES or bool(path.suffix) or path.is_file()


def read_yaml(path: Path) -> dict[str, Any]:
    """Values stay text until a parameter's rule reads them, since YAML takes `no` for False and 010 for 8."""
    try:
        values = yaml.load(files.read(path), yaml.BaseLoader) or {}
    except yaml.YAMLError as error:
        raise InputError(f"{path.name} is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(values, dict):
        raise InputError(f"{path.name} must hold lines of the form name: value.")
    return {name: None if value in ("null", "~") else value for name, value in values.items()}


def plan_run(arguments: Sequence[str], options: Options, folder: Path) -> list[Job]:
    """Each argument is a notebook or a table. With several, a parameter goes to those that have it."""
    notebooks = {name: find_notebook("table" if is_table(name) else name) for name in arguments or catalogue.LABS}
    given = options.given()
    known = {name: entry.rule for notebook in notebooks.values() for name, entry in notebook.parameters.items()}
    check(known, {name: value for name, value in given.items() if name not in known})
    jobs = []
    for argument, notebook in notebooks.items():
        own = {name: value for name, value in given.items() if name in notebook.parameters}
        stem = Path(argument).stem if is_table(argument) else notebook.path.stem
        if is_table(argument) and own.setdefault("data", argument) != argument:
            raise InputError(f"The table is named twice, as {argument!r} and as data = {own['data']!r}.")
        jobs.append(replace(options.job(stem, notebook, own, folder), stem=stem))
    _refuse_shared_files(jobs)
    return jobs


def _refuse_shared_files(jobs: Sequence[Job]) -> None:
    taken = {"index"}
    for job in jobs:
        # The results of a.model.csv would be the model file of a.csv.
        names = {job.stem.casefold(), f"{job.stem}.model".casefold()}
        if names & taken:
            raise InputError(f"The report {job.stem!r} would overwrite the index or one of the same name. Rename it.")
        taken |= names
