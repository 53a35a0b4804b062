"""A table goes in; a lab report comes out that shows its maths and checks its own conclusion."""

from importlib import import_module
from typing import Any

# Names load on first use, so that the command line starts without NumPy.
_HOMES = {
    "ConvergenceWarning": "errors",
    "InputError": "errors",
    "LogisticRegression": "estimators.linear",
    "MLPClassifier": "estimators.mlp",
    "MLPRegressor": "estimators.mlp",
    "Perceptron": "estimators.linear",
    "explore": "lab.explorer",
    "load_model": "estimators.loading",
    "read_table": "reading.frame",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name in ("lab", "r"):
        return import_module(f"nnlab.{name}")
    if name in _HOMES:
        return getattr(import_module(f"nnlab.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'nnlab' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "lab", "r"]
