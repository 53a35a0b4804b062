"""Well-trained networks: a strong optimiser, weight decay, and the best of several starts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from nnlab import budgets, limits
from nnlab.errors import InputError
from nnlab.models.examples import Array, Examples, Sample
from nnlab.models.fit import Fit
from nnlab.models.network import Network
from nnlab.models.optimisers import GradientDescent, Optimiser, RpropPlus
from nnlab.models.second_order import LBFGS, LevenbergMarquardt
from nnlab.models.training import Trained, train

OPTIMISERS = ("auto", "lm", "lbfgs", "rprop+", "gd")
# Levenberg-Marquardt costs weights² a row. L-BFGS gets there sooner, unless the weights or all that work are few.
FEW_WEIGHTS = 45
LITTLE_WORK = 2_000_000
# A start whose penalised loss is more than this many times the best one's got stuck, and is not averaged in.
NEARLY_AS_GOOD = 1.25


@dataclass(frozen=True)
class Recipe:
    hidden: tuple[int, ...]
    activation: str = "tanh"
    optimiser: str = "auto"
    restarts: int = 3
    max_steps: int = 1000
    seed: int = 0
    tolerance: float = 1e-4
    average: bool = False  # Average the good starts, instead of taking the best.

    def network(self, examples: Examples) -> Network:
        sizes = (examples.X.shape[1], *self.hidden, examples.Y.shape[1])
        if not examples.is_classification:
            return Network(sizes, self.activation)
        return Network(sizes, self.activation, "logistic" if sizes[-1] == 1 else "softmax", "ce")

    def rng(self) -> np.random.Generator:
        return np.random.default_rng(self.seed % 2**32)

    def train(self, network: Network, starts: Array, samples: Sequence[Sample], decays: Array) -> Trained:
        rows = max(map(len, samples))
        name = self.optimiser
        if name == "auto":
            small = network.n_weights <= FEW_WEIGHTS or network.n_weights**2 * max(rows, 100) <= LITTLE_WORK
            name = "lm" if small and network.sizes[-1] == 1 else "lbfgs"
        optimiser: Optimiser
        if name == "lm":
            if network.sizes[-1] > 1:
                raise InputError("The optimiser 'lm' fits one output. For more than two classes use 'lbfgs'.")
            optimiser = LevenbergMarquardt(self.tolerance, patience=3)
            limits.check(optimiser.cost(network.n_weights, rows), 10**8, "weights × rows for the optimiser 'lm'")
        elif name == "lbfgs":
            optimiser = LBFGS(self.tolerance, patience=10)
        elif name == "rprop+":
            optimiser = RpropPlus(threshold=1e-4 * rows)
        else:
            optimiser = GradientDescent(0.5 / rows / np.sqrt(max(network.sizes[:-1])), threshold=1e-4 * rows)
        dtype = np.float32 if name in ("lbfgs", "lm") else np.float64
        return train(network, starts, samples, optimiser, self.max_steps, decays=decays, dtype=dtype)


def best_fits(recipe: Recipe, examples: Examples, samples: Sequence[Sample], decay: Array | float) -> list[Fit]:
    """Train every start on every sample. Return, for each sample, the one that reached the lowest penalised loss."""
    network = recipe.network(examples)
    count = recipe.restarts
    decays = np.broadcast_to(decay, len(samples))
    auditions = [sample.at_most(budgets.AUDITION_ROWS, recipe.rng()) for sample in samples]
    starts = np.tile(network.random_weights(count, recipe.rng()), (len(samples), 1))
    members = [audition for audition in auditions for _ in range(count)]
    trained = recipe.train(network, starts, members, np.repeat(decays, count))

    def fit(source: Trained, member: int, sample: Sample, decay: float) -> Fit:
        progress = bool(source.converged[member]), int(source.updates[member])
        return Fit(network, source.weights[member], sample.scale_x, sample.scale_y, *progress, float(decay))

    best = []
    for position, (sample, audition, own) in enumerate(zip(samples, auditions, decays, strict=True)):
        order = position * count + np.argsort(trained.objectives[position * count :][:count], kind="stable")
        if audition is not sample:
            best.append(fit(recipe.train(network, trained.weights[order[:1]], [sample], own[None]), 0, sample, own))
        elif recipe.average:
            good = np.count_nonzero(trained.objectives[order] <= NEARLY_AS_GOOD * trained.objectives[order[0]])
            best.append(averaged([fit(trained, member, sample, own) for member in order[: max(int(good), 1)]]))
        else:
            best.append(fit(trained, order[0], sample, own))
    return best


def averaged(fits: Sequence[Fit]) -> Fit:
    """Average networks of one hidden layer. Side by side, their units make one wider network.

    Perrone and Cooper (1993), in Neural Networks for Speech and Image Processing, 126-142.
    """
    hidden, outputs = zip(*(fit.layers for fit in fits), strict=True)
    output = np.hstack([sum(layer[:, :1] for layer in outputs), *(layer[:, 1:] for layer in outputs)]) / len(fits)
    inputs, units, classes = fits[0].network.sizes
    network = replace(fits[0].network, sizes=(inputs, units * len(fits), classes))
    return replace(fits[0], network=network, weights=np.concatenate([np.ravel(hidden), output.ravel()]))
