"""Multilayer perceptrons that are right with no arguments."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from nnlab import limits, rules
from nnlab.estimators.base import Estimator, ProbabilityClassifier, Regressor
from nnlab.models import functions, penalties
from nnlab.models.examples import Array, Examples
from nnlab.models.fit import Fit
from nnlab.models.restarts import OPTIMISERS, Recipe, best_fits

LAYERS = rules.several(rules.whole(1, limits.HIDDEN_UNITS), 10, distinct=False)


def default_units(rows: int, outputs: int) -> int:
    """Weight decay reins a network in, so it may have as many units as the rows can support."""
    units = 10 if rows < 500 else 20 if rows < 2000 else 26
    return min(max(units, 6 * outputs), 64)


@dataclass(eq=False)
class MLP(Estimator):
    """Settings of both networks.

    hidden: units, or a list of them for several layers. None chooses by the number of rows, and
        averages several networks, which makes one wider layer.
    activation: "tanh", "logistic" or "relu".
    weight_decay: λ in loss + ½ λ Σ w², the loss summed over rows. None chooses by cross-validation, and
        with `hidden=None` also lets it fall harder on inputs of little use.
    optimiser: "lm" (Levenberg-Marquardt), "lbfgs", "rprop+" or "gd". "auto" takes "lm" while the network is small.
    restarts: how many random starts compete on the penalised training loss, or are averaged.
    """

    hidden: Any = None
    activation: str = "tanh"
    weight_decay: float | None = None
    optimiser: str = "auto"
    restarts: int = 5
    max_steps: int = 1000
    seed: int = 0
    description = "a neural network"
    advice = "Raise max_steps or weight_decay."

    def fit_each(self, examples: Examples, trainings: Sequence[Array]) -> list[Fit]:
        rows = max(map(len, trainings))
        units = default_units(rows, examples.Y.shape[1])
        recipe = Recipe(
            tuple(LAYERS.check("hidden", units if self.hidden is None else self.hidden)),
            rules.choice(functions.SLOPES).check("activation", self.activation),
            rules.choice(OPTIMISERS).check("optimiser", self.optimiser),
            rules.whole(1, limits.RESTARTS).check("restarts", self.restarts),
            rules.whole(1, 10**8).check("max_steps", self.max_steps),
            rules.SEED.check("seed", self.seed),
            average=self.hidden is None,
        )
        decay = rules.optional(rules.NON_NEGATIVE).check("weight_decay", self.weight_decay)
        if decay is None and recipe.average and recipe.optimiser == "auto" and rows >= penalties.FEWEST_ROWS:
            return penalties.ensembles(recipe, examples, trainings)
        decays = penalties.choose_decays(recipe, examples, trainings) if decay is None else decay
        return best_fits(recipe, examples, [examples.sample(own) for own in trainings], decays)

    @property
    def weight_decay_(self) -> float:
        """The weight decay in use, chosen or given."""
        return self.fit_.decay


class MLPRegressor(MLP, Regressor):
    """A network for a numeric target. It standardises inputs and target. See `MLP` for the settings."""


class MLPClassifier(MLP, ProbabilityClassifier):
    """A network for two or more classes. It standardises its inputs. See `MLP` for the settings."""

    many_classes = True
