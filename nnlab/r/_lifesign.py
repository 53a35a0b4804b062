"""R's `lifesign`, as a progress bar."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
lazy from tqdm import tqdm  # type: ignore[import-untyped]

from nnlab import rules
from nnlab.models.examples import Array
from nnlab.models.training import Watcher


@contextmanager
def progress(lifesign: str, every: int, most_steps: int) -> Iterator[Watcher | None]:
    """Count the steps of all repetitions. A "full" bar also shows the largest derivative, the test for stopping."""
    lifesign = rules.choice(["none", "minimal", "full"]).check("lifesign", lifesign)
    every = rules.whole(1, 10**9).check("lifesign_step", every)
    if lifesign == "none":
        yield None
        return
    with tqdm(total=most_steps, desc="neuralnet", unit="step") as bar:

        def watch(updates: int, gradients: Array) -> None:
            with bar.get_lock():  # Blocks of repetitions train on several threads.
                if lifesign == "full" and updates % every == 0:
                    bar.set_postfix_str(f"largest derivative {np.abs(gradients).max():.3g}", refresh=not updates)
                bar.update(len(gradients))

        yield watch
        bar.total = bar.n  # Fits that converge need fewer steps than they were allowed.
        bar.set_postfix_str("", refresh=False)  # It is that of an earlier step.
