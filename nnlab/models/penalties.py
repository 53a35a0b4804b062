"""Choosing a model's penalty by cross-validation on its own training rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import cycle

import numpy as np

from nnlab import budgets
from nnlab.models.examples import Array, Examples, Sample
from nnlab.models.fit import Fit
from nnlab.models.network import Network
from nnlab.models.restarts import FEW_WEIGHTS, Recipe, averaged
from nnlab.models.ridge import RidgePath
from nnlab.models.second_order import LBFGS, LevenbergMarquardt, TrialAndError
from nnlab.models.splits import Split, inner_folds
from nnlab.models.stack import Stack
from nnlab.models.training import build_stack, in_blocks, member_bytes, minimise, train

RIDGE_PENALTIES = np.logspace(6, -6, 49)
# Fewer rows cannot be cross-validated. They get a decay that lets a network fit them.
FEWEST_ROWS = 8
SMALL_DECAY = 0.01
# From this many rows on, three folds rank the penalties as well as more do.
LONG = 700
# The held-out loss can stay level for several decays before it falls again, so one small rise ends no search.
CLEAR_RISE = 1.25
LEVEL_DECAYS = 6


def _folds_within(examples: Examples, sample: Sample, count: int, seed: int) -> list[Split]:
    """Fold a sample by positions in it. Groups stay whole, and rows in time are tested on later ones."""
    return inner_folds(examples.take(np.asarray(sample.rows)), np.arange(len(sample)), count, seed)


def choose_ridge_penalty(path: RidgePath, examples: Examples, sample: Sample) -> float:
    """Leave each row out in turn, or whole folds where rows are not independent."""
    rows = np.asarray(sample.rows)
    if len(rows) < FEWEST_ROWS or (examples.times is None and len(np.unique(examples.groups[rows])) > 0.9 * len(rows)):
        return float(RIDGE_PENALTIES[path.left_out(RIDGE_PENALTIES).argmin()])
    Z = sample.inputs()
    y = path.y
    squares = np.zeros(len(RIDGE_PENALTIES))
    for fold in _folds_within(examples, sample, 10 if len(rows) < LONG else 3, 0):
        weights = RidgePath(Z[:, fold.train], y[fold.train]).weights(RIDGE_PENALTIES)
        squares += np.square(weights @ Z[:, fold.test] - y[fold.test]).sum(axis=1)
    return float(RIDGE_PENALTIES[squares.argmin()])


@dataclass(frozen=True, eq=False)
class Path:
    """One training set's networks, one for each fold, under each decay that was tried."""

    sample: Sample
    decays: Array  # Ascending.
    support: Array  # How far the held-out rows speak for each decay. It adds up to 1.
    weights: Array  # (decays, folds, n_weights)

    @property
    def decay(self) -> float:
        """The mean by support is steadier than the one decay that happened to do best."""
        return float(np.exp(self.support @ np.log(self.decays)))


def choose_decays(recipe: Recipe, examples: Examples, trainings: Sequence[Array]) -> Array:
    """Return one decay for each training set."""
    if min(map(len, trainings)) < FEWEST_ROWS:
        return np.full(len(trainings), SMALL_DECAY)
    folds = 5 if recipe.hidden else 10
    return np.array(_search(recipe, examples, trainings, folds, lambda paths: [path.decay for path in paths]))


def ensembles(recipe: Recipe, examples: Examples, trainings: Sequence[Array]) -> list[Fit]:
    """Average the networks of the cross-validation itself, after a few more steps on all training rows.

    They come from the well-supported decays, and stop where the held-out rows did best, short of a minimum.
    """
    network = recipe.network(examples)
    fewest_steps = 15 if max(map(len, trainings)) <= budgets.AUDITION_ROWS else 100

    def finish(paths: list[Path]) -> list[Fit]:
        members = np.arange(paths[0].weights.shape[1])
        picks = [np.searchsorted(path.support.cumsum(), (members + 0.5) / len(members)) for path in paths]
        starts = np.concatenate([path.weights[pick, members] for path, pick in zip(paths, picks, strict=True)])
        decays = np.concatenate([path.decays[pick] for path, pick in zip(paths, picks, strict=True)])
        samples = [path.sample for path in paths for _ in members]
        # The weaker the decay, the flatter the valley, and the more precise the targets.
        wanted = np.minimum(fewest_steps + 10 / np.sqrt(decays), 100 if _is_curve(network) else 500).astype(int)
        steps = np.minimum(wanted, recipe.max_steps)
        shares = decays[:, None] * _relevance(network, starts)
        trained = train(network, starts, samples, _optimiser(network, 2e-4), steps, decays=shares, dtype=np.float32)
        fits = []
        for path, own in zip(paths, np.split(np.arange(len(starts)), len(paths)), strict=True):
            progress = bool(np.all((trained.converged | (steps == wanted))[own])), int(trained.updates[own].max())
            scalers = path.sample.scale_x, path.sample.scale_y
            fits.append(averaged([Fit(network, w, *scalers, *progress, path.decay) for w in trained.weights[own]]))
        return fits

    return _search(recipe, examples, trainings, max(recipe.restarts, 3), finish, by_relevance=True)


def _search[Result](
    recipe: Recipe,
    examples: Examples,
    trainings: Sequence[Array],
    members: int,
    finish: Callable[[list[Path]], list[Result]],
    by_relevance: bool = False,
) -> list[Result]:
    """Walk each training set's path of decays, and `finish` the paths block by block."""
    network = recipe.network(examples)
    rows = min(max(map(len, trainings)), budgets.AUDITION_ROWS)
    members = members if rows < LONG else 3
    # Noise alone pulls on a unit's weights with about √(rows × inputs). A tenth of that leaves room for curves.
    middle = np.sqrt(rows * network.sizes[0]) * (0.05 if examples.is_classification else 0.1)

    def search_block(block: Array) -> list[Result]:
        samples = [examples.sample(trainings[owner]) for owner in block]
        return finish(_Walk(recipe, examples, samples, members, by_relevance).paths(middle))

    size = members * member_bytes(network, rows, _optimiser(network, 0), np.float32)
    return [result for part in in_blocks(search_block, len(trainings), size) for result in part]


class _Walk:
    """Networks that each hold out one fold of a sample, and start under each decay where the last one left them."""

    def __init__(
        self, recipe: Recipe, examples: Examples, samples: list[Sample], members: int, by_relevance: bool
    ) -> None:
        self.samples = samples
        self.members = members
        self.by_relevance = by_relevance
        self.network = recipe.network(examples)
        self.rng = recipe.rng()
        self.auditions = [sample.at_most(budgets.AUDITION_ROWS, recipe.rng()) for sample in samples]
        shape = len(samples), members, max(map(len, self.auditions))
        trains_on = np.zeros(shape, np.float32)
        self.held_out = np.zeros(shape, bool)
        for owner, part in enumerate(self.auditions):
            folds = _folds_within(examples, part, min(members, 10), recipe.seed)
            for member, fold in zip(range(members), cycle(folds)):
                trains_on[owner, member, fold.train] = 1
                self.held_out[owner, member, fold.test] = True
        each = [part for part in self.auditions for _ in range(members)]
        self.stack = build_stack(self.network, self._random_weights(len(samples)), each, dtype=np.float32)
        self.stack.row_weights = trains_on.reshape(len(each), 1, -1)
        self.tried: list[list[tuple[float, float, Array]]] = [[] for _ in samples]

    def paths(self, middle: float) -> list[Path]:
        """Start in the middle, since a network that a strong decay has made linear tends to stay so."""
        everyone = np.arange(len(self.samples))
        lowest, closest = self._train(self.stack, everyone, middle, 40)
        for ratio, patience in (2, 1), (1 / 3, LEVEL_DECAYS):
            stack = self.stack
            active = everyone
            decay = middle
            steps = 10
            going = np.ones(len(everyone), bool)
            level = np.zeros(len(everyone))
            while going.any() and decay > 1e-6:
                stack = stack.keep(np.repeat(going, self.members))
                active = active[going]
                decay = decay * ratio
                if ratio < 1:
                    self._renew_idle_units(stack)
                    steps = min(round(1.5 * steps), 30 if _is_curve(self.network) else 100)
                losses, fitted = self._train(stack, active, decay, steps)
                level[active] = np.where(losses < 0.997 * lowest[active], 0, level[active] + 1)
                # A rise is overfitting only if the training rows came closer. Otherwise renewed units need more steps.
                overfits = (losses > CLEAR_RISE * lowest[active]) & (fitted < closest[active])
                lowest[active] = np.minimum(lowest[active], losses)
                closest[active] = np.minimum(closest[active], fitted)
                going = ~overfits & (level[active] < patience)
        return [self._path(owner) for owner in range(len(everyone))]

    def _train(self, stack: Stack, active: Array, decay: float, steps: int) -> tuple[Array, Array]:
        """Train the members of the active samples further, and return each sample's held-out and training loss."""
        shares = _relevance(self.network, stack.weights) if self.by_relevance else np.ones_like(stack.weights)
        stack.decay = (decay * self.network.penalised * shares).astype(np.float32)
        stack.weights[:] = weights = minimise(stack, _optimiser(self.network, 2e-3), steps).weights
        with np.errstate(over="ignore"):
            stack.forward()
        held_out = self.held_out[active].reshape(len(weights), 1, -1)
        losses, fitted = (self._loss(stack, rows) for rows in (held_out, np.asarray(stack.row_weights)))
        for owner, loss, own in zip(active, losses, np.split(weights, len(active)), strict=True):
            self.tried[owner].append((decay, loss, own))
        return losses, fitted

    def _loss(self, stack: Stack, rows: Array) -> Array:
        """For a number, go by absolute misses, so that one hard row does not decide for all."""
        is_number = self.network.loss == "sse"
        each = np.abs((stack.output - stack.Y) * rows) if is_number else stack.loss(rows)
        total: Array = each.reshape(len(rows) // self.members, -1).sum(axis=1, dtype=float)
        return total**2 if is_number else total

    def _random_weights(self, samples: int) -> Array:
        return np.tile(self.network.random_weights(self.members, self.rng), (samples, 1))

    def _renew_idle_units(self, stack: Stack) -> None:
        """A unit that decay has silenced has no gradient to wake it, so the least used ones start afresh."""
        if len(self.network.sizes) > 2:
            *_, hidden, output = self.network.layers(stack.weights)
            *_, new_hidden, new_output = self.network.layers(self._random_weights(len(hidden) // self.members))
            idle = np.square(output[..., 1:]).sum(axis=1).argsort().argsort() < int(0.3 * hidden.shape[1])
            hidden[idle] = 1.5 * new_hidden[idle]
            np.copyto(output[..., 1:], new_output[..., 1:], where=idle[:, None])

    def _path(self, owner: int) -> Path:
        stages = sorted(self.tried[owner], key=lambda stage: stage[0])
        decays, losses, weights = map(np.array, zip(*stages, strict=True))
        # Support is the root of the held-out rows' likelihood: the folds share most of their training rows.
        surprise = losses if self.network.loss == "ce" else len(self.auditions[owner]) / 2 * np.log(losses + 1e-30)
        # Where they cannot tell two decays apart, the stronger is the safer.
        support = np.exp((surprise.min() - surprise) / 2) * decays**0.4
        return Path(self.samples[owner], decays, support / support.sum(), weights)


def _is_curve(network: Network) -> bool:
    """A curve in one or two inputs can have sharp bends, which L-BFGS takes far too many steps to find."""
    return network.loss == "sse" and network.n_weights <= FEW_WEIGHTS


def _optimiser(network: Network, tolerance: float) -> TrialAndError:
    return LevenbergMarquardt(tolerance, patience=2) if _is_curve(network) else LBFGS(tolerance, patience=6)


def _relevance(network: Network, weights: Array) -> Array:
    """Return each weight's share of the decay. It is larger for the inputs that a network has made little use of.

    This is a reweighting step towards the group lasso. Yuan and Lin (2006), JRSS B 68, 49-67.
    """
    use = np.square(network.layers(weights)[0][..., 1:]).sum(axis=1, keepdims=True) + 1e-12
    use /= use.mean(axis=2, keepdims=True)
    strength = 1 / np.sqrt(use + 0.1)
    shares = np.ones_like(weights)
    hidden, output = network.layers(shares)
    hidden[..., 1:] = strength / (strength * use).mean(axis=2, keepdims=True)
    output[:] = 0.5
    return shares
