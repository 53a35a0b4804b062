"""Holding a notebook's function against a case whose answer is known, and saying what is off."""

import traceback
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from nnlab.models.examples import Array

TOLERANCE = 1e-4


@dataclass(frozen=True)
class Outcome:
    status: str  # "right", "wrong" or "unwritten".
    reason: str
    call: str = ""  # The call that went wrong.


@dataclass(frozen=True)
class Check:
    """`cases` pairs arguments with what they must give. In both, a list is an array.

    An answer of several parts is a tuple, or a dictionary that names them. Where the answer is written as a NumPy
    array, the function must return one, and not a list.
    """

    name: str
    cases: Sequence[tuple[tuple[Any, ...], Any]]
    using: Mapping[str, Any]  # Stand-ins for the functions that it calls, so that one slip costs one mark.

    def run(self, namespace: dict[str, Any]) -> Outcome:
        replaced = {name: namespace.get(name) for name in self.using}
        namespace.update(self.using)
        try:
            with np.errstate(all="ignore"):
                for arguments, expected in self.cases:
                    if fault := self._fault_in_case(namespace, arguments, expected):
                        return Outcome("wrong", fault, self._call(arguments))
        except NotImplementedError:
            return Outcome("unwritten", "is not written yet")
        finally:
            namespace.update(replaced)
        return Outcome("right", "does what its equation says")

    def _fault_in_case(self, namespace: dict[str, Any], arguments: tuple[Any, ...], expected: Any) -> str | None:
        given = _arrays(arguments)
        try:
            if fault := _fault(namespace[self.name](*given), expected, "its result"):
                return f"for {arguments}, {fault}" if isinstance(expected, bool) else fault
            if _fault(given, _arrays(arguments), ""):
                return "it changes its arguments, where it should return new arrays"
        except NotImplementedError:
            raise
        except Exception as error:
            return f"it fails with {traceback.format_exception_only(error)[-1].strip()}"
        return None

    def _call(self, arguments: tuple[Any, ...]) -> str:
        return "\n".join([f"{self.name}(", *(f"    {_as_code(value)}," for value in _arrays(arguments)), ")"])


def _as_code(value: Any) -> str:
    if isinstance(value, tuple):
        return f"[{', '.join(map(_as_code, value))}]"
    if isinstance(value, np.ndarray):
        return f"np.array({_as_code(value.tolist())})"
    if isinstance(value, list):
        return _as_code(tuple(value))
    if isinstance(value, float):
        return repr(float(f"{value:.6g}"))
    return getattr(value, "__name__", repr(value))


def _arrays(value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(map(_arrays, value))
    if isinstance(value, dict):
        return {name: _arrays(part) for name, part in value.items()}
    if isinstance(value, np.ndarray):
        return value.copy()
    return np.array(value, float) if isinstance(value, list) else value


def _fault(found: Any, expected: Any, what: str) -> str | None:
    if found is None:
        return f"{what} is missing: is there a return?"
    if isinstance(expected, tuple):
        expected = {f"part {n} of {what}": part for n, part in enumerate(expected, 1)}
    if isinstance(expected, dict):
        return _fault_in_parts(found, expected, what)
    if isinstance(expected, bool):
        return None if found == expected else f"it returns {found}, not {expected}"
    if callable(expected):  # An argument that is a function.
        return None
    if isinstance(expected, np.ndarray) and isinstance(found, list | tuple):
        return f"{what} is a {type(found).__name__}, not a NumPy array"
    return _fault_in_numbers(np.asarray(found, float), np.asarray(expected, float), what)


def _fault_in_parts(found: Any, expected: dict[str, Any], what: str) -> str | None:
    if not isinstance(found, tuple | list) or len(found) != len(expected):
        return f"{what} should have {len(expected)} parts"
    faults = (_fault(own, part, name) for own, (name, part) in zip(found, expected.items(), strict=True))
    return next(filter(None, faults), None)


def _fault_in_numbers(found: Array, expected: Array, what: str) -> str | None:
    if found.shape != expected.shape:
        hint = ": is a sum or a mean missing?" if found.size > expected.size else ""
        if expected.ndim == 0:
            return f"{what} should be one number, not an array of shape {found.shape}{hint}"
        return f"{what} has the shape {found.shape}, not {expected.shape}{hint}"
    return None if _close(found, expected) else f"{what} {_difference(found, expected)}"


def _close(found: Array, expected: Array) -> bool:
    """The tolerance shrinks with a small answer, which would otherwise equal anything near zero."""
    scale = min(np.abs(expected).max(initial=0) or 1, 1)
    return bool(np.allclose(found, expected, rtol=TOLERANCE, atol=TOLERANCE * scale))


def _difference(found: Array, expected: Array) -> str:
    if not np.isfinite(found).all():
        return f"has {found[~np.isfinite(found)][0]} in it: is there a division by 0, or a logarithm of 0?"
    if _close(-found, expected):
        return "has the wrong sign"
    factor = np.sum(found * expected) / np.sum(expected**2)
    is_whole = factor > 0 and _close(max(factor, 1 / factor), np.round(max(factor, 1 / factor)))
    if factor > 0 and _close(found / factor, expected) and (is_whole or found.size > 1):
        hint = ": look at its sums, means and constant factors" if is_whole else ""
        return f"is {factor:.3g} times what it should be{hint}"
    at = np.unravel_index(np.argmax(np.abs(found - expected)), found.shape)
    place = f" at {list(map(int, at))}" if at else ""
    return f"has {found[at]:.4g}{place} where the test case has {expected[at]:.4g}"
