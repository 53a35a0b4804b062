"""R's default random number generator."""

from statistics import NormalDist

import numpy as np

from nnlab import rules
from nnlab.models.examples import Array

SAMPLER = rules.choice(["rejection", "rounding"])
COUNT = rules.whole(0, 2**31 - 1)
WORD = 2.3283064365386963e-10


class Random:
    """The stream that follows `set.seed(seed)`. R before 3.6 sampled by "rounding"."""

    def __init__(self, seed: int, sampler: str = "rejection") -> None:
        self.sampler = SAMPLER.check("sampler", sampler)
        value = rules.SEED.check("seed", seed)
        scrambled = []
        for _ in range(51 + 624):
            value = (69069 * value + 1) % 2**32
            scrambled.append(value)
        self._twister = np.random.MT19937(0)
        key = np.array(scrambled[51:], np.uint32)
        self._twister.state = {"bit_generator": "MT19937", "state": {"key": key, "pos": 624}}

    def runif(self, n: int, min: float = 0.0, max: float = 1.0) -> Array:
        words = self._twister.random_raw(COUNT.check("n", n))
        draws: Array = min + (max - min) * np.maximum(words * WORD, WORD / 2)
        return draws

    def rnorm(self, n: int, mean: float = 0.0, sd: float = 1.0) -> Array:
        coarse, fine = self.runif(2 * COUNT.check("n", n)).reshape(-1, 2).T
        levels = (np.floor(2**27 * coarse) + fine) / 2**27
        draws: Array = mean + sd * np.fromiter(map(NormalDist().inv_cdf, levels.tolist()), float)
        return draws

    def sample(self, n: int, size: int | None = None, *, sampler: str | None = None) -> Array:
        """Draw `size` of 1..n without replacement; all of them by default."""
        n = rules.whole(0, 10**7).check("n", n)  # Beyond this R changes to another method.
        size = n if size is None else rules.whole(0, n).check("size", size)
        rounding = SAMPLER.check("sampler", sampler or self.sampler) == "rounding"
        pool = list(range(1, n + 1))
        drawn = []
        for left in range(n, n - size, -1):
            position = int(left * (self._twister.random_raw() * WORD)) if rounding else self._below(left)
            drawn.append(pool[position])
            pool[position] = pool[left - 1]
        return np.array(drawn, int)

    def _below(self, limit: int) -> int:
        bits = (limit - 1).bit_length()
        while True:
            value = 0
            for _ in range(bits // 16 + 1):
                value = value << 16 | self._twister.random_raw() >> 16
            value &= (1 << bits) - 1
            if value < limit:
                return value
