"""What the answer sheet and the sheet of marks share: their layout, and the numbers that they show of a lab."""

import json
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

lazy import jinja2

from nnlab.files import csv_bytes, csv_text
from nnlab.names import as_text
from nnlab.runner import index

SUMMARY = "summary.csv"
MARKS = "marks.csv"

# A row of a sheet, in parts. The columns of one part stay together, whichever rows have them.
type Parts = Sequence[Mapping[str, Any]]


class Saver:
    """Saves a sheet at the start and the end. In between it takes a twentieth of the time, however long the sheet."""

    def __init__(self, save: Callable[[], None]) -> None:
        self._save = save
        self._due = 0.0

    def __enter__(self) -> Self:
        self.tick()
        return self

    def __exit__(self, *_: object) -> None:
        self._save()

    def tick(self) -> None:
        if (began := time.monotonic()) >= self._due:
            self._save()
            self._due = began + 20 * (time.monotonic() - began)


def template(name: str) -> jinja2.Template:
    return index.templates("nnlab.classroom").get_template(name)


def page(name: str, /, **content: Any) -> bytes:
    return template(name).render(**content).encode(errors="replace")


def as_csv(rows: Sequence[Parts]) -> bytes:
    header = list(dict.fromkeys(key for parts in zip(*rows, strict=True) for part in parts for key in part))
    # Where two parts have a column of one name, the earlier one has the say.
    merged = [{key: value for part in reversed(parts) for key, value in part.items()} for parts in rows]
    return csv_bytes(csv_text([header, *([_cell(row.get(key)) for key in header] for row in merged)]))


def _cell(value: Any) -> str:
    if isinstance(value, list):
        return json.dumps(value, ensure_ascii=False, default=str)
    return "" if value is None else str(value)


def filled(values: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value is not None}


def answers(results: Mapping[str, Any]) -> dict[str, Any]:
    """Return the numbers that a teacher would check, to six digits and without the dust of rounding errors."""
    sheet = results["sheet"] if "sheet" in results else _answers_without_sheet(results)
    return {key: _rounded(value) if isinstance(value, float) else value for key, value in sheet.items()}


def _rounded(value: float) -> str:
    return as_text(float(f"{round(value, 14):.6g}"))


def _answers_without_sheet(results: Mapping[str, Any]) -> dict[str, Any]:
    """Results that version 0.1 stored."""
    flat = {key: results.get(key) for key in ("train_accuracy", "test_accuracy", "test_error", "chosen_hidden")}
    for position, run in enumerate(results.get("perceptrons", []), 1):
        flat[f"perceptron_{position}_test_error"] = run["test_error"]
    flat |= {f"logistic_{key}": results.get("logistic", {}).get(key) for key in ("test_error", "diverged")}
    for fit in results.get("fits", []):
        flat |= {f"{key}_{fit['hidden']}": fit[key] for key in ("half_sse", "steps")}
    for verdict in results.get("verdicts", [])[:1]:
        flat["verdict"] = f"{verdict['model']} against {verdict['against']}: {verdict['outcome']}"
        flat |= {key: verdict[key] for key in ("difference", "low", "high")}
    return filled(flat | {"recommended": results.get("recommended")})
