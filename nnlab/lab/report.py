"""A notebook's two ends: checking its parameters, and handing its results to the runner."""

import html
import os
import platform
import shlex
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from importlib.metadata import version
from types import SimpleNamespace
from typing import Any

from IPython.core.getipython import get_ipython
from IPython.display import display

from nnlab import catalogue, parameters
from nnlab.display.text import Blocks, Html, Prose, name, plain_text, prose, table
from nnlab.display.verdicts import MODELS
from nnlab.errors import ConvergenceWarning
from nnlab.estimators.base import Estimator
from nnlab.estimators.model_file import plain
from nnlab.evaluation.study import Study, Verdict
from nnlab.files import digest
from nnlab.tables.frame import load_table
from nnlab.tables.problem import Problem, prepare

PACKAGES = ("nnlab", "numpy", "scipy", "pandas", "matplotlib")


class Report:
    """Make one from the notebook's `globals()`, just after the parameters cell."""

    def __init__(self, lab: str, namespace: Mapping[str, Any]) -> None:
        known = parameters.RULES[lab]
        self.lab, self.injected = lab, _injected(namespace.get("In", []), known)
        self.defaults = parameters.declaration(catalogue.lab_notebook(lab)).defaults()
        values = {key: namespace.get(key, self.defaults[key]) for key in self.defaults}
        self.settings = SimpleNamespace(**parameters.check(known, values))
        self.path = catalogue.locate(self.settings.data)
        self.checksum = ""
        # The report says in sentences what did not converge.
        warnings.filterwarnings("ignore", category=ConvergenceWarning)

    def load(self) -> Problem:
        chosen = ("target", "features", "exclude", "group", "positive")
        choices = {key: value for key, value in vars(self.settings).items() if key in chosen}
        table = load_table(self.path)
        self.checksum = digest(self.path.read_bytes())
        return prepare(table, classify=self.lab != "mortality", **choices)

    @property
    def origin(self) -> str:
        known = catalogue.TABLES.get(self.settings.data)
        return f"{name(self.settings.data)}: {known.origin}" if known else f"the file {name(self.path.name)}"

    def _public_settings(self) -> dict[str, Any]:
        """A report gets passed on, so it names the file but not the folder that it was in."""
        data = self.settings.data
        return vars(self.settings) | {"data": data if data in catalogue.TABLES else self.path.name}

    def reproduce(self) -> Blocks:
        notebook = os.environ.get("NNLAB_NOTEBOOK", self.lab)
        words = ["nnlab", "run", notebook]
        for key, value in (self._public_settings() | self.injected).items():
            shown = self._public_settings().get(key, value)
            if key in self.injected or shown != self.defaults[key]:
                words += ["-p", key, _typed(shown)]
        versions = ", ".join(f"{package} {version(package)}" for package in PACKAGES)
        return Blocks(
            prose(
                "This command makes the report again"
                + ", from the folder of the table" * (self.settings.data not in catalogue.TABLES)
                + ":"
            ),
            Html(f'<pre class="command">{html.escape(shlex.join(words))}</pre>'),
            prose(
                f"The table's SHA-256 is <code>{self.checksum}</code>.",
                f"Python {platform.python_version()}, {versions}.",
            ),
        )

    def conclude(
        self,
        problem: Problem,
        study: Study,
        verdicts: Sequence[Verdict],
        finding: Sequence[str],
        results: Mapping[str, Any],
        model: Estimator,
    ) -> None:
        """Show the Finding and the settings. The results and the refitted model travel with them."""
        headline, *details = filter(None, finding)
        saved = f"The simplest model that is not distinguishably worse than the best is {MODELS[study.recommended]}."
        paragraphs = [f"**{headline}** {details[0]}", *details[1:], " ".join([saved, *problem.cautions])]
        text = Prose("\n\n".join(paragraphs))
        settings = self._public_settings()
        summary = {
            "format": 1,
            "lab": self.lab,
            "parameters": settings,
            "target": problem.target,
            "features": problem.encoder.names,
            "classes": problem.classes,
            "finding": plain_text(text.markdown),
            **results,
            "repeated": study.summary(),
            "verdicts": [asdict(verdict) for verdict in verdicts],
            "recommended": study.recommended,
        }
        refitted = model if hasattr(model, "fit_") else problem.refit(model)
        payload = {"results": plain(summary), "model": refitted.to_dict()}
        display(
            {"text/markdown": text.markdown, "text/plain": repr(text), catalogue.RESULTS_MIME: payload},
            raw=True,
        )
        shown = settings | {"target": problem.target} | ({"positive": problem.classes[1]} if problem.labels else {})
        entries = {
            key: _typed(value) for key, value in shown.items() if value is not None and key not in ("title", "author")
        }
        listing = table({"Setting": entries, "Value": entries.values()}, words=["Value"])
        display(Html(f'<div class="settings">{listing.html}</div>'))


def _typed(value: Any) -> str:
    """Write a value as it would be typed after -p."""
    if isinstance(value, list):
        texts = list(map(str, value))
        return repr(texts) if any(sign in "".join(texts) for sign in ',"[') else ",".join(texts)
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def _injected(history: Sequence[str], known: Mapping[str, Any]) -> dict[str, Any]:
    """Return what papermill injected. It accepts any name, so a misspelt one is refused here."""
    for position, cell in reversed(list(enumerate(history))):
        if cell.startswith("# Parameters\n"):
            values = {key: value for key, (value, _) in parameters.assignments(cell).items()}
            declared = parameters.assignments(history[position - 1]) if position else {}
            parameters.check(known, {key: value for key, value in values.items() if key not in declared})
            return values
    return {}


def is_live() -> bool:
    """Whether somebody sits at this notebook. Front ends offer the kernel a keyboard; papermill does not."""
    kernel = getattr(get_ipython(), "kernel", None)
    return bool(kernel and kernel.get_parent().get("content", {}).get("allow_stdin"))
