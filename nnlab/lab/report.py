"""A notebook's companion from its parameters to its Finding."""

import difflib
import html
import os
import platform
import shlex
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

from IPython.display import display

from nnlab import budgets, catalogue, parameters
from nnlab.display.text import Blocks, Html, escape, name, names, plain_text, prose, table
from nnlab.errors import ConvergenceWarning, InputError, suggestion
from nnlab.estimators.contenders import contenders
from nnlab.estimators.model_file import plain
from nnlab.evaluation.study import examine
from nnlab.files import digest
from nnlab.lab import description, finding
from nnlab.lab.checks import Check
from nnlab.lab.comparison import Comparison
from nnlab.lab.contest import NAMES
from nnlab.lab.learners import learner
from nnlab.lab.session import Session, is_live
from nnlab.preparing.problem import Problem, prepare
from nnlab.reading.frame import load_table
from nnlab.rules import Rule

PACKAGES = ("nnlab", "numpy", "scipy", "pandas", "matplotlib")


class Report:
    """Make one from the notebook's `globals()`, just after the parameters cell. `allowed` limits its own parameters."""

    def __init__(self, lab: str, namespace: dict[str, Any], /, **allowed: Rule) -> None:
        self._lab = lab
        self._session: Session = namespace.get("_nnlab_session") or Session(namespace)
        namespace["_nnlab_session"], self._session.rules = self._session, parameters.COMMON_RULES | allowed
        values = self._session.values()
        if not is_live() and "NNLAB_NOTEBOOK" not in os.environ:
            _refuse_misspellings(values, self._session.rules)
        # The report says in sentences what did not converge.
        warnings.filterwarnings("ignore", category=ConvergenceWarning)

    def load(self, task: str | None = None) -> Problem:
        """Read `data`. `task` is "number", "two classes", or None to follow the target."""
        choices = self._session.read("data", *parameters.COLUMN_CHOICES)
        data = parameters.COMMON_RULES["data"].check("data", choices.pop("data"))
        path, is_named = catalogue.locate(data), data in catalogue.TABLES
        # A report gets passed on, so it names the file but not the folder that it was in.
        source = data if is_named else path.name
        problem = prepare(load_table(path), task=task, source=source, bundled=is_named, **choices)
        self._session.sources[problem] = source, digest(path.read_bytes())
        return problem

    def describe(self, problem: Problem) -> Blocks:
        source, _ = self._session.sources[problem]
        known = catalogue.TABLES.get(source)
        return description.describe(problem, f"{name(source)}: {known.origin}" if known else f"the file {name(source)}")

    def check(self, function: str, *cases: tuple[tuple[Any, ...], Any], using: Mapping[str, Any] | None = None) -> None:
        """Say whether a function gives the expected answers. Each case is (arguments, answer). It never raises."""
        check = self._session.checks[function] = Check(function, cases, using or {})
        status, message = check.run(self._session.namespace)
        sentence = f"✗ {name(function)} differs from the text: {escape(message)}"
        if status != "wrong":
            sentence = f"{'✓' if status == 'right' else '○'} {name(function)} {message}"
        sentence += "" if message.endswith(("?", ".")) else "."
        outcome = {"name": function, "status": status, "message": plain_text(sentence)[2:]}
        display(
            {"text/markdown": sentence, "text/plain": plain_text(sentence), catalogue.CHECK_MIME: outcome}, raw=True
        )

    def differing(self) -> list[str]:
        """Return the checked functions that, as they stand now, do not do what the text says."""
        checks, namespace = self._session.checks, self._session.namespace
        return [function for function, check in checks.items() if check.run(namespace)[0] != "right"]

    def contenders(self, problem: Problem) -> dict[str, Any]:
        return contenders(problem.examples, self._session.read("check_seed")["check_seed"])

    def compare(
        self,
        problem: Problem,
        models: Mapping[str, Any],
        *,
        questions: Sequence[tuple[str, str]] | None = None,
        names: Mapping[str, str] | None = None,
        repeats: int | None = None,
        train_fraction: float | None = None,
        folds: int | None = None,
    ) -> Comparison:
        """Score `models` on the same splits. The first is the baseline, and a tie goes to the earlier one."""
        if questions is None:
            questions = [("mlp", "ridge")] if {"mlp", "ridge"} <= models.keys() else []
        for model in {model for pair in questions for model in pair} - models.keys():
            raise InputError(f"A question names the model {model!r}, which is not there. {suggestion(model, models)}")
        if len(models) < 2:
            raise InputError("A comparison needs a baseline, and at least one more model.")
        seed = self._session.read("check_seed")["check_seed"]
        learners = {key: learner(key, model, problem.examples) for key, model in models.items()}
        effort = 1 if "mlp" in models else budgets.LINEAR_EFFORT
        study = examine(
            learners,
            problem.distinct,
            seed=seed,
            repeats=repeats,
            train_fraction=train_fraction,
            folds=folds,
            effort=effort,
        )
        titles = {key: (NAMES | dict(names or {})).get(key, str(key)) for key in models}
        return Comparison(problem, learners, study, questions, titles, seed)

    def conclude(
        self,
        comparison: Comparison,
        *,
        answer: str | None = None,
        cautions: Sequence[str] = (),
        results: Mapping[str, Any] | None = None,
        sheet: Mapping[str, Any] | None = None,
    ) -> None:
        """Show the Finding, its figure and the settings. The results and the saved model travel with them."""
        problem, study, session = comparison.problem, comparison.study, self._session
        settings, changed = session.as_used()
        settings["data"], checksum = session.sources[problem]
        session.concluded = settings, checksum
        known = catalogue.TABLES.get(settings["data"])
        if known and problem.target != known.column:
            known = None

        headline, *details = finding.how_well(comparison, known)
        details += [comparison.answer if answer is None else answer, finding.which_was_saved(comparison)]
        alarms, cautions = list(map(escape, problem.alarms)), [*cautions, *map(escape, problem.cautions)]
        if changed:
            alarms.append(f"These results are from before the change to {names(changed)}. Run all the cells again.")
        if differing := self.differing():
            cautions.append(f"The code of {names(differing)} differs from the equations in the text.")
        text = "\n\n".join(
            [
                *(f'<p class="alarm"><strong>Caution.</strong> {alarm}</p>' for alarm in alarms),
                " ".join(filter(None, [f"**{headline}**", *details])),
                *([f"*Note.* {' '.join(cautions)}"] if cautions else []),
            ]
        )
        first, answered = comparison.verdicts[0], {"answer": study.answer} if comparison.asks_if_a_network_helps else {}
        summary = {
            "format": 1,
            "lab": self._lab,
            "title": known.title if known else f"Predicting {problem.target} in {settings['data']}",
            "parameters": settings,
            "target": problem.target,
            "features": problem.encoder.names,
            "classes": problem.classes,
            "headline": plain_text(headline),
            "finding": plain_text(text.replace("*Note.*", "Note.")),
            **(results or {}),
            "signal": {"p_value": study.signal.p_value, "found": study.signal.found},
            "curvature": {"p_value": study.curvature.p_value, "found": study.curvature.found},
            **answered,
            "repeated": study.summary(),
            "verdicts": [asdict(verdict) for verdict in comparison.verdicts],
            "recommended": comparison.recommended,
            "sheet": {
                **(sheet or {}),
                "verdict": f"{first.model} against {first.against}: {first.outcome}",
                "difference": first.difference,
                "low": first.low,
                "high": first.high,
                **answered,
                "recommended": comparison.recommended,
            },
        }
        payload = {"results": plain(summary), "model": comparison.saved.to_dict()}
        display({"text/markdown": text, "text/plain": summary["finding"], catalogue.RESULTS_MIME: payload}, raw=True)
        shown = settings | {"target": problem.target, "title": None, "author": None}
        entries = {key: _typed(value, ", ") for key, value in shown.items() if value is not None}
        listing = table({"Setting": entries, "Value": entries.values()}, words=["Value"])
        display(finding.key_figure(comparison), Html(f'<div class="settings">{listing.html}</div>'))

    def reproduce(self) -> Blocks:
        """Give the command for the concluded report. It names every setting, as defaults can differ elsewhere."""
        if not self._session.concluded:
            raise InputError("There is no Finding yet. Run its cell first.")
        settings, checksum = self._session.concluded
        notebook = os.environ.get("NNLAB_NOTEBOOK", self._lab)
        if is_live():
            opened = Path(os.environ.get("JPY_SESSION_NAME", "")).name
            notebook = opened if Path(opened).is_file() else "THIS_NOTEBOOK.ipynb"
        words = ["nnlab", "run", notebook]
        for key, value in settings.items():
            if notebook == "table" and key == "data":
                words[2] = value
            elif value is not None:
                words += ["-p", key, _typed(value)]
        where = "" if settings["data"] in catalogue.TABLES else ", from the folder of the table"
        versions = ", ".join(f"{package} {version(package)}" for package in PACKAGES)
        return Blocks(
            prose(f"This command makes the report again{where}:"),
            Html(f'<pre class="command">{html.escape(shlex.join(words))}</pre>'),
            prose(f"The table's SHA-256 is <code>{checksum}</code>. Python {platform.python_version()}, {versions}."),
        )


def _typed(value: Any, comma: str = ",") -> str:
    """Write a value as it would be typed after -p."""
    if isinstance(value, list):
        texts = list(map(str, value))
        return repr(texts) if any(sign in "".join(texts) for sign in ',"[') else comma.join(texts)
    return str(value).lower() if isinstance(value, bool) else str(value)


def _refuse_misspellings(values: Mapping[str, Any], known: Mapping[str, Rule]) -> None:
    """Plain papermill takes any name. One that extends a known name, as seed_2 does, is the user's own."""
    for typed in values.keys() - known.keys():
        for meant in difflib.get_close_matches(typed, known, n=1, cutoff=0.8):
            if not typed.startswith(meant):
                raise InputError(f"There is no parameter {typed!r}. Did you mean {meant!r}?")
