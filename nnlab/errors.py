"""What nnlab raises and warns of, and the lists and counts in its messages."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """A file, parameter or argument cannot be used. The command line exits with status 2."""

    def _render_traceback_(self) -> list[str]:
        """In a notebook, the sentence says more than the package's call stack."""
        return [f"InputError: {self}"]


class RunError(RuntimeError):
    """A notebook did not run to its end. The command line exits with status 1."""


class ConvergenceWarning(UserWarning):
    """A fit stopped before it converged. It keeps its weights."""


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listed(items: Iterable[object], most: int = 8) -> str:
    """Write "a, b and c", cut short where there are many."""
    shown = list(map(str, items))
    if len(shown) > most + 1:
        shown = [*shown[:most], f"{len(shown) - most:,} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def quoted(values: Iterable[object], most: int = 8) -> str:
    return listed((repr(str(value)) for value in values), most)


def suggestion(typed: str, known: Iterable[str]) -> str:
    """Return a sentence that offers the closest known name, or else all of them."""
    names = list(known)
    close = difflib.get_close_matches(typed, names, n=1)
    return f"Did you mean {close[0]!r}?" if close else f"Choose from {quoted(names, 20)}."
