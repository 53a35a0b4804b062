"""A study as a notebook sees it."""

from dataclasses import dataclass

from nnlab.display.figure import Captioned
from nnlab.display.text import Blocks, Prose
from nnlab.evaluation.study import Study
from nnlab.evaluation.verdicts import Verdict
from nnlab.sections import classes, finding, holds, learnt, limits, methods


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """Shows as the scores and verdicts. Its methods give the other sections of the report."""

    study: Study

    def _ipython_display_(self) -> None:
        holds.section(self.study)._ipython_display_()

    @property
    def verdicts(self) -> list[Verdict]:
        return self.study.verdicts

    @property
    def answer(self) -> str:
        """A sentence on whether a network helps."""
        return finding.does_a_network_help(self.study)

    def winner(self, *models: str) -> str:
        """The one of these that ranks first, by the rule that chooses the saved model."""
        return self.study.winner(*models)

    def learnt(self) -> Blocks:
        return learnt.section(self.study)

    def boundary(self, *models: str) -> Captioned:
        return classes.boundary(self.study, *models)

    def probabilities(self) -> Captioned:
        return classes.probabilities(self.study)

    def limits(self) -> Prose:
        return limits.section(self.study)

    def methods(self) -> Blocks:
        return methods.section(self.study)
