"""95% intervals."""

from statistics import NormalDist

import numpy as np
lazy from scipy.special import stdtrit

from nnlab.models.examples import Array


def wilson(successes: float, trials: float) -> tuple[float, float]:
    """The score interval for a proportion. Wilson (1927), JASA 22, 209-212."""
    z = NormalDist().inv_cdf(0.975)
    centre = (successes + z**2 / 2) / (trials + z**2)
    margin = z * (successes * (trials - successes) / trials + z**2 / 4) ** 0.5 / (trials + z**2)
    return max(centre - margin, 0.0), min(centre + margin, 1.0)


def of_share(share: float, margin: float, rows: int) -> tuple[float, float]:
    """Wilson's interval, for as many independent rows as would give this margin, and no more than there are.

    Splits can agree exactly, as on no mistake at all, while the rows are still few.
    """
    worth = share * (1 - share) * (NormalDist().inv_cdf(0.975) / margin) ** 2 if margin else rows
    return wilson(share * min(worth, rows), min(worth, rows))


def standard_error(values: Array, test_to_train: float) -> Array:
    """That of the mean over overlapping splits, which are the first axis.

    Splits share rows, so the variance of the mean is (1/J + test rows / training rows) s², not s²/J.
    Nadeau and Bengio (2003), Machine Learning 52, 239-281.
    """
    return np.asarray(np.sqrt((1 / len(values) + test_to_train) * np.var(values, axis=0, ddof=1)))


def corrected(values: Array, test_to_train: float) -> tuple[float, float, float]:
    """Return the mean over overlapping splits, with the ends of its interval."""
    mean = float(np.mean(values))
    margin = float(stdtrit(len(values) - 1, 0.975) * standard_error(values, test_to_train))
    return mean, mean - margin, mean + margin


def unseen_gain(gain: float, rows: int) -> float:
    """Return the largest true gain in log likelihood a row that could show as `gain`, one time in twenty.

    A true gain g is measured with variance 2 g / rows. As in Wilson's interval, that variance is taken at the end
    itself. Where rows hide an effect, a penalty makes two models agree on every split, and their spread says nothing.
    """
    reach = NormalDist().inv_cdf(0.95) ** 2 / rows
    return gain + reach + float(np.sqrt(reach * (reach + 2 * gain))) if reach + 2 * gain > 0 else gain
