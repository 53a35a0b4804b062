"""Training many networks together, each with its own start, sample and moment to stop."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike

from nnlab import limits
from nnlab.models.examples import Array, Sample
from nnlab.models.network import Network
from nnlab.models.optimisers import Optimiser
from nnlab.models.stack import Stack

# Members train in blocks of about this size, so that memory does not grow with their number.
BLOCK_BYTES = 8_000_000

Watcher = Callable[[int, Stack], None]


@dataclass(frozen=True, eq=False)
class Trained:
    """One entry for each member."""

    weights: Array
    updates: Array
    converged: Array
    objectives: Array


def train(
    network: Network,
    starts: Array,
    samples: Sequence[Sample],
    optimiser: Optimiser,
    max_updates: int,
    *,
    decays: Array | None = None,
    dtype: DTypeLike = np.float64,
    watch: Watcher | None = None,
) -> Trained:
    """Train member i from `starts[i]` on `samples[i]` with weight decay `decays[i]`.

    `watch(updates so far, stack)` is called after each evaluation.
    """
    count = len(starts)
    result = Trained(np.empty(starts.shape), np.zeros(count, int), np.zeros(count, bool), np.empty(count))
    rows = max(map(len, samples))
    limits.check(rows * sum(network.sizes[1:-1]), limits.ROWS_TIMES_UNITS, "training rows × hidden units")
    numbers = rows * (network.sizes[0] + 3 * sum(network.sizes[1:])) + optimiser.cost(network.n_weights, rows)
    blocks = min(count, 1 + count * numbers * np.dtype(dtype).itemsize // BLOCK_BYTES)
    for members in np.array_split(np.arange(count), blocks):
        decay = None if decays is None else decays[members]
        stack = build_stack(network, starts[members], [samples[m] for m in members], decay, dtype)
        # A saturated unit overflows exp() on its way to the right value.
        with np.errstate(all="ignore"):
            _train_block(stack, members, optimiser, max_updates, result, watch)
    return result


def _train_block(
    stack: Stack,
    members: Array,
    optimiser: Optimiser,
    max_updates: int,
    result: Trained,
    watch: Watcher | None,
) -> None:
    optimiser.begin(stack)
    for updates in range(max_updates + 1):
        done = optimiser.settled(stack)
        if watch:
            watch(updates, stack)
        if updates == max_updates or np.count_nonzero(done):
            result.weights[members], result.updates[members] = stack.weights, updates
            result.converged[members], result.objectives[members] = done, optimiser.reached(stack)
            if updates == max_updates or done.all():
                return
            members, stack = members[~done], stack.keep(~done)
            optimiser.keep(~done)
        optimiser.update(stack.weights)


def build_stack(
    network: Network,
    weights: Array,
    samples: Sequence[Sample],
    decays: Array | None = None,
    dtype: DTypeLike = np.float64,
) -> Stack:
    """Lay samples side by side. A shorter one is padded with rows of weight 0."""
    distinct = {sample: position for position, sample in enumerate(dict.fromkeys(samples))}
    rows = max(map(len, distinct))
    X = np.zeros((len(distinct), 1 + network.sizes[0], rows), dtype)
    Y = np.zeros((len(distinct), network.sizes[-1], rows), dtype)
    row_weights = np.zeros((len(distinct), 1, rows), dtype)
    for sample, position in distinct.items():
        own = np.s_[position, :, : len(sample)]
        X[own], Y[own] = sample.inputs(dtype), sample.targets()
        row_weights[own] = 1 if sample.row_weights is None else sample.row_weights
    if 1 < len(distinct) < len(samples):
        owners = [distinct[sample] for sample in samples]
        X, Y, row_weights = X[owners], Y[owners], row_weights[owners]
    decay = None if decays is None else np.outer(decays, network.penalised).astype(dtype)
    return Stack(network, weights.astype(dtype), X, Y, None if np.all(row_weights == 1) else row_weights, decay)
