"""Training many networks together, each with its own start, sample and moment to stop."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from copy import copy
from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike
from threadpoolctl import threadpool_limits  # type: ignore[import-untyped]

from nnlab import limits
from nnlab.models.examples import Array, Sample
from nnlab.models.network import Network
from nnlab.models.optimisers import Optimiser
from nnlab.models.stack import Stack

# Members train in blocks of about this size, so that memory does not grow with their number.
BLOCK_BYTES = 4_000_000
_IN_POOL = ContextVar("in_pool", default=False)
# Is told at each step how many updates came before, and the gradients of the members that are still training.
type Watcher = Callable[[int, Array], None]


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
    max_updates: Array | int,
    *,
    decays: Array | None = None,
    dtype: DTypeLike = np.float64,
    watch: Watcher | None = None,
) -> Trained:
    """Train member i from `starts[i]` on `samples[i]` with weight decay `decays[i]`: a number, or one a weight."""

    def train_block(members: Array) -> Trained:
        decay = None if decays is None else decays[members]
        stack = build_stack(network, starts[members], [samples[m] for m in members], decay, dtype)
        return minimise(stack, copy(optimiser), np.broadcast_to(max_updates, len(starts))[members], watch)

    size = member_bytes(network, max(map(len, samples)), optimiser, dtype)
    parts = [vars(part).values() for part in in_blocks(train_block, len(starts), size)]
    return Trained(*map(np.concatenate, zip(*parts, strict=True)))


def member_bytes(network: Network, rows: int, optimiser: Optimiser, dtype: DTypeLike) -> int:
    limits.check(rows * sum(network.sizes[1:-1]), limits.ROWS_TIMES_UNITS, "training rows × hidden units")
    numbers = rows * (network.sizes[0] + 3 * sum(network.sizes[1:])) + optimiser.cost(network.n_weights, rows)
    return numbers * np.dtype(dtype).itemsize


def in_blocks[Result](work: Callable[[Array], Result], count: int, bytes_each: int) -> list[Result]:
    """Work on blocks of positions, on several threads. The blocks do not depend on how many, so neither do results."""
    blocks = np.array_split(np.arange(count), min(count, 1 + count * bytes_each // BLOCK_BYTES))
    if len(blocks) == 1 or _IN_POOL.get():  # Blocks within a block share its thread.
        return list(map(work, blocks))
    cores = limits.cores()
    allowed = os.environ.get("NNLAB_THREADS", "")
    threads = int(np.clip(int(allowed), 1, cores)) if allowed.isdecimal() else cores
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(threads, initializer=lambda: _IN_POOL.set(True)) as pool:
        return list(pool.map(work, blocks) if threads > 1 else map(work, blocks))


# A saturated unit overflows exp() on its way to the right value.
@np.errstate(all="ignore")
def minimise(stack: Stack, optimiser: Optimiser, max_updates: Array | int, watch: Watcher | None = None) -> Trained:
    """Train each member of a stack until it settles."""
    count = len(stack.weights)
    result = Trained(np.empty(stack.weights.shape), np.zeros(count, int), np.zeros(count, bool), np.empty(count))
    members = np.arange(count)
    running: Array = np.ones(count, bool)
    allowed = np.broadcast_to(max_updates, count)
    last_updates = set(allowed.tolist())
    optimiser.begin(stack)
    for updates in range(max(last_updates) + 1):
        done = optimiser.settled(stack)
        if watch:
            watch(updates, stack.gradient[running])
        ending = running & (done | (allowed[members] == updates) if updates in last_updates else done)
        if np.count_nonzero(ending):
            ended = members[ending]
            result.weights[ended] = stack.weights[ending]
            result.updates[ended] = updates
            result.converged[ended] = done[ending]
            result.objectives[ended] = optimiser.reached(stack)[ending]
            running = running & ~ending
            if not running.any():
                break
            # Copying the stack costs as much as a step or two, so finished members leave it in batches.
            if running.mean() <= 0.8:
                optimiser.keep(running)
                members = members[running]
                stack = stack.keep(running)
                running = running[running]
        optimiser.update(stack.weights)
    return result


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
        X[own] = sample.inputs(dtype)
        Y[own] = sample.targets()
        row_weights[own] = 1
    if 1 < len(distinct) < len(samples):
        owners = [distinct[sample] for sample in samples]
        X = X[owners]
        Y = Y[owners]
        row_weights = row_weights[owners]
    decay = None if decays is None else (decays.reshape(len(decays), -1) * network.penalised).astype(dtype)
    return Stack(network, weights.astype(dtype), X, Y, None if np.all(row_weights == 1) else row_weights, decay)
