"""Turning what the user typed into checked jobs, before any kernel starts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nnlab import catalogue
from nnlab.errors import InputError, suggestion
from nnlab.parameters import COLUMNS, Declaration, check, declaration


@dataclass(frozen=True)
class Job:
    """One notebook with its parameters, and the folder for its report."""

    name: str
    notebook: Declaration
    parameters: dict[str, Any]
    folder: Path
    hide_code: bool
    inputs: tuple[Path, ...]  # The notebook, and its table.

    def output(self, suffix: str) -> Path:
        return self.folder / f"{self.notebook.path.stem}{suffix}"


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
        for name in typed.keys() & {"features", "exclude"}:
            if len(values := [value for key, value in self.typed if key == name]) > 1:
                typed[name] = list(dict.fromkeys(item for value in values for item in COLUMNS.check(name, value) or []))
        return (read_yaml(self.file) if self.file else {}) | typed

    def course_settings(self, notebook: Declaration) -> dict[str, Any]:
        if self.course and notebook.lab is None:
            raise InputError(f"{notebook.path.name} is not one of the labs, so it has no --course settings.")
        return read_yaml(catalogue.folder("notebooks") / "course" / f"{notebook.lab}.yaml") if self.course else {}

    def job(self, name: str, notebook: Declaration, given: Mapping[str, Any], folder: Path) -> Job:
        values = notebook.check(self.course_settings(notebook) | dict(given))
        inputs = [notebook.path]
        # A default that the notebook computes is not known yet; the kernel will check it.
        if notebook.lab and (data := (notebook.defaults() | values).get("data")):
            inputs.append(catalogue.locate(str(data)))
        return Job(name, notebook, values, folder, self.hide_code, tuple(inputs))


def find_notebook(lab: str) -> Declaration:
    if lab.lower() in catalogue.LABS:
        return declaration(catalogue.lab_notebook(lab.lower()))
    path = Path(lab).expanduser()
    if not path.is_file() and not path.suffix:
        raise InputError(f"There is no lab or notebook {lab!r}. {suggestion(lab, catalogue.LABS)}")
    return declaration(path)


def read_yaml(path: Path) -> dict[str, Any]:
    """Values stay text until a parameter's rule reads them, since YAML takes `no` for False and 010 for 8."""
    import yaml

    try:
        values = yaml.load(path.read_bytes(), yaml.BaseLoader) or {}
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except yaml.YAMLError as error:
        raise InputError(f"{path.name} is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(values, dict):
        raise InputError(f"{path.name} must hold lines of the form name: value.")
    return {name: None if value in ("null", "~") else value for name, value in values.items()}


def plan_run(labs: Sequence[str], options: Options, folder: Path) -> list[Job]:
    """With several notebooks, a parameter goes to those that have it."""
    notebooks = [find_notebook(lab) for lab in dict.fromkeys(labs or catalogue.LABS)]
    stems = [notebook.path.stem.casefold() for notebook in notebooks]
    if len(set(stems)) < len(stems):
        raise InputError("Two of these notebooks have the same name, so their reports would overwrite each other.")
    given = options.given()
    known = {name: entry.rule for notebook in notebooks for name, entry in notebook.parameters.items()}
    check(known, {name: value for name, value in given.items() if name not in known})
    return [
        options.job(notebook.path.stem, notebook, {k: v for k, v in given.items() if k in notebook.parameters}, folder)
        for notebook in notebooks
    ]
