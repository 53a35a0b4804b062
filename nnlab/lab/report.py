"""A notebook's companion from its parameters to its Finding."""

import difflib
import os
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from IPython.display import display

from nnlab import catalogue, parameters
from nnlab.display.text import Blocks, escape, name, names, plain_text
from nnlab.errors import ConvergenceWarning, InputError
from nnlab.evaluation.roles import contenders
from nnlab.evaluation.study import examine
from nnlab.files import digest
from nnlab.lab.checks import Check
from nnlab.lab.comparison import Comparison
from nnlab.lab.learners import learner
from nnlab.lab.session import Session, is_live
from nnlab.preparing.problem import Problem, prepare
from nnlab.reading.frame import load_table
from nnlab.rules import Rule
from nnlab.sections import finding, reproduce
from nnlab.sections.data import describe
from nnlab.sections.results import document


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
        return describe(problem, f"{name(source)}: {known.origin}" if known else f"the file {name(source)}")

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
        if len(models) < 2:
            raise InputError("A comparison needs a baseline, and at least one more model.")
        seed = self._session.read("check_seed")["check_seed"]
        learners = {key: learner(key, model, problem.examples) for key, model in models.items()}
        study = examine(
            problem,
            learners,
            questions=questions,
            names=names,
            seed=seed,
            repeats=repeats,
            train_fraction=train_fraction,
            folds=folds,
        )
        return Comparison(study)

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
        study = comparison.study
        settings, changed = self._session.as_used()
        settings["data"], checksum = self._session.sources[study.problem]
        self._session.concluded = settings, checksum
        known = catalogue.TABLES.get(settings["data"])
        if known and study.problem.target != known.column:
            known = None

        alarms = []
        if changed:
            alarms.append(f"These results are from before the change to {names(changed)}. Run all the cells again.")
        if differing := self.differing():
            cautions = [*cautions, f"The code of {names(differing)} differs from the equations in the text."]
        found = finding.section(study, known, answer, alarms, cautions)
        payload = {
            "results": document(self._lab, study, found, known, settings, results or {}, sheet or {}),
            "model": study.saved.to_dict(),
        }
        display({"text/markdown": found.markdown, "text/plain": found.text, catalogue.RESULTS_MIME: payload}, raw=True)
        display(finding.key_figure(study), reproduce.listing(settings, study.problem.target))

    def reproduce(self) -> Blocks:
        """Give the command for the concluded report."""
        if not self._session.concluded:
            raise InputError("There is no Finding yet. Run its cell first.")
        settings, checksum = self._session.concluded
        notebook = os.environ.get("NNLAB_NOTEBOOK", self._lab)
        if is_live():
            opened = Path(os.environ.get("JPY_SESSION_NAME", "")).name
            notebook = opened if Path(opened).is_file() else "THIS_NOTEBOOK.ipynb"
        return reproduce.section(notebook, settings, checksum)


def _refuse_misspellings(values: Mapping[str, Any], known: Mapping[str, Rule]) -> None:
    """Plain papermill takes any name. One that extends a known name, as seed_2 does, is the user's own."""
    for typed in values.keys() - known.keys():
        for meant in difflib.get_close_matches(typed, known, n=1, cutoff=0.8):
            if not typed.startswith(meant):
                raise InputError(f"There is no parameter {typed!r}. Did you mean {meant!r}?")
