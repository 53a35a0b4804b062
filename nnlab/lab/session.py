"""A kernel's parameters: a snapshot of the parameters cell, and a word at once when they change.

Cells can be rerun in any order. Results carry the snapshot that they were made under, so the Finding can tell old ones.
"""

import difflib
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass
from types import ModuleType
from typing import Any
from weakref import WeakKeyDictionary

from IPython.core.getipython import get_ipython
from IPython.display import display

from nnlab import parameters
from nnlab.display.text import escape, name, names, prose
from nnlab.errors import InputError
from nnlab.lab.checks import Check
from nnlab.lab.history import history, parameters_cell
from nnlab.parameters import Parameter
from nnlab.rules import Rule

PLAIN = (type(None), bool, int, float, str, list, tuple)
RERUN = "Select the parameters cell, and choose *Run > Run Selected Cell and All Below*."


def is_live() -> bool:
    """Whether somebody sits at this notebook. Front ends offer the kernel a keyboard; papermill does not."""
    kernel = getattr(get_ipython(), "kernel", None)
    return bool(kernel and kernel.get_parent().get("content", {}).get("allow_stdin"))


@dataclass(frozen=True)
class Loaded:
    """Where a problem came from."""

    source: str
    checksum: str
    settings: dict[str, Any]


@dataclass(frozen=True)
class Compared:
    """What a comparison was made under, and what the Finding must say of its models."""

    settings: dict[str, Any]
    code: dict[str, Any]
    cautions: list[str]


class Session:
    """One for each kernel."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        self.namespace = namespace
        self.rules: Mapping[str, Rule] = {}
        self.options: Mapping[str, Parameter] = {}
        self.written: dict[str, Any] = {}  # The snapshot: what the parameters cell sets.
        self.checks: dict[str, Check] = {}
        self.loaded = WeakKeyDictionary[object, Loaded]()
        self.compared = WeakKeyDictionary[object, Compared]()
        self.concluded: tuple[dict[str, Any], str] | None = None  # The Finding's settings, and its table's checksum.
        self._clashes: list[str] = []
        self._reminders: list[Any] = []
        if shell := get_ipython():
            shell.events.register("post_run_cell", self._after_cell)

    def begin(self, allowed: Mapping[str, Rule | Parameter]) -> None:
        """Start a run of the lab, which is what any reminder asked for."""
        self.rules, self.options = parameters.rules_and_options(allowed)
        self._take_snapshot()
        while self._reminders:
            self._reminders.pop().update({"text/plain": ""}, raw=True)
        cell = parameters_cell(history())
        for typed, meant in self._misspellings().items():
            if cell and typed not in cell.own:  # Plain papermill takes any name.
                raise InputError(f"There is no parameter {typed!r}. Did you mean {meant!r}?")
            if is_live():
                display(prose(f"The lab has no parameter {name(typed)}. Did you mean {name(meant)}?"))

    @property
    def settings(self) -> dict[str, Any]:
        """The parameters of the cell, and then the other options."""
        return self.written | {key: entry.default for key, entry in self.options.items() if key not in self.written}

    def code(self) -> dict[str, Any]:
        """The checked functions, as they stand."""
        return {key: getattr(self.namespace.get(key), "__code__", None) for key in self.checks}

    def clashes(self) -> list[str]:
        """Return the parameters that another cell has overwritten.

        nnlab reads `data` and the options from the snapshot, so a module or a frame under such a name does no harm.
        """
        found = []
        for key, value in self.written.items():
            now = self.namespace.get(key, value)
            if repr(now) != repr(value) if isinstance(now, PLAIN) else key not in ("data", *self.options):
                found.append(key)
        return found

    def _misspellings(self) -> dict[str, str]:
        """Pair each unknown parameter with the name that it resembles. One that extends it, as seed_2 does, is none."""
        found = {}
        for typed in self.written.keys() - self.rules.keys():
            for meant in difflib.get_close_matches(typed, self.rules, n=1, cutoff=0.8):
                if not typed.startswith(meant):
                    found[typed] = meant
        return found

    def _take_snapshot(self) -> None:
        """Check the parameters as they stand, and give each its proper type."""
        cell = parameters_cell(history())
        literals = cell.own | cell.injected if cell else dict.fromkeys(self.namespace)
        written = {}
        for key, literal in literals.items():
            value = self.namespace.get(key, literal)
            if key in self.rules and isinstance(value, ModuleType):  # import time
                written[key] = self.rules[key].check(key, literal)
            elif key in self.rules:
                written[key] = self.namespace[key] = self._checked(key, value)
            elif isinstance(value, PLAIN) and key[0] != "_" and key != "In":
                written[key] = value
        self.written = deepcopy(written)
        self._clashes = []

    def _checked(self, key: str, value: Any) -> Any:
        try:
            return self.rules[key].check(key, value)
        except InputError:
            if isinstance(value, PLAIN):
                raise
            raise InputError(
                f"{key} is a parameter of the lab, but now holds a {type(value).__name__}. "
                "Give your own variable another name, and run all cells again."
            ) from None

    def _after_cell(self, result: Any) -> None:
        cell = parameters_cell(history())
        if cell and cell.is_latest and result and result.success:
            self._follow_parameters_cell()
            return
        clashes = self.clashes()
        if new := [key for key in clashes if key not in self._clashes]:
            display(
                prose(
                    f"**This cell changed {names(new)}, which the lab uses as a parameter.**",
                    "Set a parameter in the parameters cell, and give your own variable another name.",
                    "Then run all cells again.",
                )
            )
        self._clashes = clashes

    def _follow_parameters_cell(self) -> None:
        before = self.settings
        try:
            self._take_snapshot()
        except InputError as error:
            display(prose(f"**{escape(error)}**"))
            return
        if changed := differences(before, self.settings):
            reminder = prose(f"**The results below are from before the change to {names(changed)}.**", RERUN)
            self._reminders.append(display(reminder, display_id=True))


def differences(before: Mapping[str, Any], now: Mapping[str, Any]) -> list[str]:
    return [key for key in {**before, **now} if before.get(key) != now.get(key)]
