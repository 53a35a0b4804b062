"""A notebook's companion from its parameters to its Finding."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from IPython.display import display

from nnlab import catalogue, parameters
from nnlab.display.text import Blocks, escape, name, names, plain_text, prose
from nnlab.errors import InputError
from nnlab.estimators.model_file import plain
from nnlab.evaluation.roles import contenders
from nnlab.evaluation.scaling import choose_scales
from nnlab.evaluation.study import examine
from nnlab.files import digest
from nnlab.lab.checks import Check
from nnlab.lab.comparison import Comparison
from nnlab.lab.history import history
from nnlab.lab.learners import learner, mishaps
from nnlab.lab.session import Compared, Loaded, Session, differences, is_live
from nnlab.parameters import Parameter
from nnlab.preparing.problem import Problem, prepare
from nnlab.reading.frame import load_table
from nnlab.rules import Rule
from nnlab.sections import finding, reproduce
from nnlab.sections.data import describe
from nnlab.sections.key_figure import key_figure
from nnlab.sections.results import document


class Report:
    """Make one from the notebook's `globals()`, just after the parameters cell.

    `allowed` limits the lab's own parameters, and names those that work without standing in that cell.
    """

    def __init__(self, lab: str, namespace: dict[str, Any], /, **allowed: Rule | Parameter) -> None:
        self._lab = lab
        self._session: Session = namespace.get("_nnlab_session") or Session(namespace)
        namespace["_nnlab_session"] = self._session
        self._session.begin(allowed)

    @property
    def settings(self) -> dict[str, Any]:
        """Every parameter and option, by name."""
        return self._session.settings

    def load(self, task: str | None = None) -> Problem:
        """Read `data`. `task` is "number", "two classes", or None to follow the target."""
        settings = self.settings
        data = parameters.COMMON_RULES["data"].check("data", settings.get("data"))
        path = catalogue.locate(data)
        is_named = data in catalogue.TABLES
        # A report gets passed on, so it names the file but not the folder that it was in.
        source = data if is_named else path.name
        if task == "number":  # One command may run labs of both kinds.
            settings["positive"] = None
        choices = {key: settings[key] for key in parameters.COLUMN_CHOICES}
        problem = prepare(load_table(path), task=task, source=source, bundled=is_named, **choices)
        self._session.loaded[problem] = Loaded(source, digest(path.read_bytes()), self.settings)
        return problem

    def describe(self, problem: Problem) -> Blocks:
        source = self._session.loaded[problem].source
        known = catalogue.TABLES.get(source)
        origin = f"{name(source)}: {known.origin}" if known else f"the file {name(source)}"
        return describe(problem, origin, choose_scales(problem, self.settings["log"]))

    def check(
        self, function: str, *cases: tuple[tuple[Any, ...], Any], using: Mapping[str, Any] | None = None, hint: str = ""
    ) -> None:
        """Say whether a function gives the expected answers. Each case is (arguments, answer). It never raises.

        A wrong function is shown the call that failed, and `hint`, which is Markdown.
        """
        check = self._session.checks[function] = Check(function, cases, using or {})
        found = check.run(self._session.namespace)
        status, message = found.status, found.reason
        sentence = f"✗ {name(function)} differs from the text: {escape(message)}"
        if status != "wrong":
            sentence = f"{'✓' if status == 'right' else '○'} {name(function)} {message}"
        sentence += "" if message.endswith(("?", ".")) else "."
        outcome = {"name": function, "status": status, "message": plain_text(sentence)[2:]}
        advice = f" {hint}\n\nThe test made this call:\n\n```python\n{found.call}\n```" if found.call else ""
        shown = {"text/markdown": sentence + advice, "text/plain": plain_text(sentence), catalogue.CHECK_MIME: outcome}
        display(shown, raw=True)

    def differing(self) -> list[str]:
        """Return the checked functions that, as they stand now, do not do what the text says."""
        checks, namespace = self._session.checks, self._session.namespace
        return [function for function, check in checks.items() if check.run(namespace).status != "right"]

    def record(self, sheet: Mapping[str, Any]) -> None:
        """Leave the numbers that the exercises produce in the notebook, so that a marker can stop there."""
        display({"text/plain": "", catalogue.SHEET_MIME: {"sheet": plain(sheet)}}, raw=True)

    def contenders(self, problem: Problem) -> dict[str, Any]:
        return contenders(problem.examples, self.settings["check_seed"])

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
        learners = {key: learner(key, model, problem.examples) for key, model in models.items()}
        study = examine(
            problem,
            learners,
            questions=questions,
            names=names,
            log=self.settings["log"],
            seed=self.settings["check_seed"],
            repeats=repeats,
            train_fraction=train_fraction,
            folds=folds,
        )
        cautions = mishaps(study)
        if cautions:
            display(prose(*cautions))
        self._session.compared[study] = Compared(self.settings, self._session.code(), cautions)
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
        loaded = self._session.loaded[study.problem]
        compared = self._session.compared[study]
        settings = loaded.settings | {"data": loaded.source}
        typed = {key: value for key, value in settings.items() if key in self._session.written}
        self._session.concluded = typed, loaded.checksum
        known = catalogue.TABLES.get(loaded.source)
        if known and study.problem.target != known.column:
            known = None

        cautions = [*cautions, *compared.cautions]
        if differing := self.differing():
            cautions.append(f"The code of {names(differing)} differs from the equations in the text.")
        found = finding.section(study, known, answer, self._alarms(loaded, compared), cautions)
        payload = {
            "results": document(self._lab, study, found, known, settings, results or {}, sheet or {}),
            "model": study.saved.to_dict(),
        }
        shown = {"text/markdown": found.markdown, "text/plain": found.text, catalogue.RESULTS_MIME: payload}
        # By the code that has run, an export can tell whether the notebook still holds it.
        ran = sorted(set(map(parameters.fingerprint, set(history()))))
        display(shown, metadata={"nnlab": {"ran": ran}}, raw=True)
        display(key_figure(study), reproduce.listing(typed, study.problem.target))

    def _alarms(self, loaded: Loaded, compared: Compared) -> list[str]:
        """Say which results were made under other parameters or code than the notebook now has."""
        code = self._session.code()
        changed = [
            *differences(loaded.settings, self.settings),
            *differences(compared.settings, self.settings),
            *(key for key in compared.code if compared.code[key] != code[key]),
        ]
        alarms = []
        if changed:
            what = names(dict.fromkeys(changed))
            alarms.append(f"Some cells have not run since the change to {what}. Run all the cells again.")
        if clashes := self._session.clashes():
            alarms.append(
                f"A cell has overwritten the parameter {names(clashes)}, so some results may not follow the settings. "
                "Give that variable another name, and run all the cells again."
            )
        return alarms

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
