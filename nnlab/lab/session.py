"""A notebook's live parameters, and which of their values each of its variables was computed from.

Cells can be rerun in any order, so a variable may be older than a parameter or a function that went into it.
"""

import ast
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from types import CodeType, FunctionType
from typing import Any
from weakref import WeakKeyDictionary

from IPython.core.getipython import get_ipython
from IPython.display import display

from nnlab import parameters
from nnlab.display.text import escape, prose
from nnlab.errors import InputError
from nnlab.lab.checks import Check
from nnlab.rules import Rule

PLAIN = (type(None), bool, int, float, str, list, tuple)
# A parameter with its value, or a function with its code.
Ingredient = tuple[str, Any]


def is_live() -> bool:
    """Whether somebody sits at this notebook. Front ends offer the kernel a keyboard; papermill does not."""
    kernel = getattr(get_ipython(), "kernel", None)
    return bool(kernel and kernel.get_parent().get("content", {}).get("allow_stdin"))


class Session:
    """One for each kernel. The plain variables that exist when it is made are the parameters."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        self.namespace = namespace
        self.rules: Mapping[str, Rule] = {}
        self.names = [
            name
            for name, value in namespace.items()
            if name in parameters.COMMON or (isinstance(value, PLAIN) and name[0] != "_" and name != "In")
        ]
        self.checks: dict[str, Check] = {}
        self.sources = WeakKeyDictionary[object, tuple[str, str]]()  # Each problem's file name and checksum.
        self.concluded: tuple[dict[str, Any], str] | None = None  # The Finding's settings, and its table's checksum.
        self._ingredients: dict[str, list[Ingredient]] = {}
        self._cell, self._reads, self._before = "", set[str](), dict[str, int]()
        if shell := get_ipython():
            shell.events.register("pre_run_cell", self._start_cell)
            shell.events.register("post_run_cell", self._end_cell)

    def values(self) -> dict[str, Any]:
        """Check the parameters as they stand, and give each its proper type."""
        values = {name: self.namespace[name] for name in self.names if name in self.namespace}
        values |= parameters.check(self.rules, {name: values[name] for name in values if name in self.rules})
        self.namespace.update(values)
        return values

    def read(self, *names: str) -> dict[str, Any]:
        """Return common parameters on behalf of the running cell."""
        self._reads.update(names)
        values = self.values()
        return {name: values.get(name, parameters.COMMON[name][1]) for name in names}

    def as_used(self) -> tuple[dict[str, Any], list[str]]:
        """Return the parameters behind what the running cell reads, and the names that have changed since."""
        used: dict[str, Any] = {}
        for name, value in self._made_from(self._reads):
            if used.setdefault(name, value) != value:
                raise InputError(
                    f"Some results are from before {name} was changed. Change it in one place only, and run all cells."
                )
        changed = [name for name, value in used.items() if self._now(name) != value]
        return {name: used.get(name, value) for name, value in self.values().items()}, changed

    def _now(self, name: str) -> Any:
        value = self.namespace.get(name)
        if isinstance(value, FunctionType):
            return value.__code__
        return list(value) if isinstance(value, list) else value

    def _made_from(self, names: Iterable[str]) -> list[Ingredient]:
        found: list[Ingredient] = []
        waiting, seen = list(names), set(names)
        for name in waiting:
            value, own = self.namespace.get(name), self._ingredients.get(name, [])
            if name in self.names:
                own = [(name, self._now(name))]
            elif isinstance(value, FunctionType) and value.__globals__ is self.namespace:
                own = [(name, value.__code__)]
                waiting += (further := set(_global_names(value.__code__)) - seen)
                seen |= further
            found += [ingredient for ingredient in own if ingredient not in found]
        return found

    def _start_cell(self, info: Any) -> None:
        self._cell, self._reads = "", set()
        self._before = {name: id(value) for name, value in self.namespace.items()}
        with suppress(SyntaxError, ValueError):  # IPython reports it.
            statements = parameters.parse(info.raw_cell).body
            nodes = [node for part in statements if not isinstance(part, ast.FunctionDef) for node in ast.walk(part)]
            named = [node for node in nodes if isinstance(node, ast.Name)]
            stored = {node.id for node in named if isinstance(node.ctx, ast.Store)}
            self._cell, self._reads = info.raw_cell, {node.id for node in named} - stored
            self._before.update(dict.fromkeys(stored, 0))

    def _end_cell(self, result: Any) -> None:
        if not self._cell or not (result and result.success):
            return
        written = [name for name, value in self.namespace.items() if self._before.get(name) != id(value)]
        for name in written:
            self._ingredients.pop(name, None)
        self._ingredients |= dict.fromkeys(written, self._made_from(self._reads))
        if "data" in written:  # The parameters cell, which may have gained one.
            plain = [name for name in parameters.assignments(self._cell) if isinstance(self.namespace.get(name), PLAIN)]
            self.names = list(dict.fromkeys([*self.names, *plain]))
            try:
                self.values()
            except InputError as error:
                display(prose(f"**{escape(error)}**"))


def _global_names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _global_names(inner)
