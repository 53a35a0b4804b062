"""Tables whose truth is known. Each function takes a generator and a number of rows. The target is `y`."""

import numpy as np
import pandas as pd
from scipy import signal


def table(X, y, **others):
    return pd.DataFrame(X).add_prefix("x").assign(**others, y=y)


def numbers(rng, rows, truth=lambda X: 0, features=4):
    X = rng.normal(size=(rows, features))
    return table(X, truth(X) + rng.normal(size=rows))


def classes(rng, rows, truth=lambda X: 0, features=4):
    X = rng.normal(size=(rows, features))
    return table(X, np.where(rng.logistic(size=rows) < truth(X), "yes", "no"))


def labels(rng, rows, shares, features=4):
    counts = np.round(np.multiply(shares, rows)).astype(int)
    return table(rng.normal(size=(rows, features)), rng.permutation(np.repeat(list("abcde")[: len(counts)], counts)))


def skewed(rng, rows):
    return table(rng.lognormal(size=(rows, 4)), rng.lognormal(sigma=1.5, size=rows))


def fanning_line(rng, rows):
    X = rng.normal(size=(rows, 4))
    return table(X, 2 * X[:, 0] + np.exp(X[:, 0] / 2) * rng.normal(size=rows))


def skewed_line(rng, rows):
    X = rng.normal(size=(rows, 4))
    return table(X, 2 * X[:, 0] + rng.lognormal(size=rows))


def copied(rng, rows, make):
    return make(rng, rows // 4).sample(frac=4, replace=True, random_state=rng)


def xor(rng, rows):
    X = rng.normal(size=(rows, 4))
    return table(X, np.where((X[:, 0] * X[:, 1] > 0) ^ (rng.random(rows) < 0.05), "yes", "no"))


def people(rng, rows, within=0.0, between=0.0, as_classes=False):
    """People of unequal numbers of rows, each with their own level in every column."""
    person = rng.choice(rows // 6, rows, p=rng.dirichlet(np.full(rows // 6, 2)))
    levels, own = rng.normal(size=(rows // 6, 5))[person], rng.normal(size=(rows, 5))
    y = levels[:, 4] + own[:, 4] + within * own[:, 0] + between * levels[:, 0]
    return table((levels + own)[:, :4], np.where(y > 0, "yes", "no") if as_classes else y, person=person)


def walks(rng, rows, drift=0.0, season=0, effect=0.0, features=1):
    """Independent random walks, a row a day. A season is a wave of that length, which every column shares."""
    series = (rng.normal(size=(rows, features + 1)) + drift).cumsum(axis=0)
    if season:
        series += 5 * np.sin(2 * np.pi * np.arange(rows)[:, None] / season)
    dates = pd.date_range("2020-01-01", periods=rows).strftime("%Y-%m-%d")
    return table(series[:, 1:], series[:, 0] + effect * series[:, 1], date=dates)


def panel(rng, rows, effect=0.0):
    return pd.concat([walks(rng, rows // 15, 0.5, effect=effect).assign(person=person) for person in range(15)])


def correlated(rng, rows, features):
    X = np.sqrt(0.5) * (rng.normal(size=(rows, features)) + rng.normal(size=(rows, 1)))
    return table(X, X @ np.resize([1, -0.5, 0.5], features) + rng.normal(size=rows))


def positive_line(rng, rows, spread_grows=False):
    """A line in sizes that could be logged: two skewed features, and two even ones."""
    X = np.column_stack([rng.lognormal(sigma=0.6, size=(rows, 2)), rng.uniform(1, 10, (rows, 2))])
    mean = 3 + 5 * X[:, 0] + 0.5 * X[:, 2]
    return table(X, mean + (0.2 * mean if spread_grows else 1.5) * rng.uniform(-1.7, 1.7, rows))


def power_law(rng, rows):
    X = rng.lognormal(size=(rows, 4))
    return table(X, 3 * X[:, 0] ** 0.75 * X[:, 1] ** -0.4 * rng.lognormal(sigma=0.4, size=rows))


def drifting_errors(rng, rows):
    """A slope of 1 in x0, where the features and the errors each remember 70% of the day before."""
    series = signal.lfilter([1], [1, -0.7], rng.normal(size=(rows, 5)), axis=0)
    dates = pd.date_range("2020-01-01", periods=rows).strftime("%Y-%m-%d")
    return table(series[:, :4], series[:, 0] + series[:, 4], date=dates)


def straight_trends(rng, rows):
    """Each of two unrelated columns rises or falls, over the whole table, by 0.3 to 30 times its noise."""
    rises = rng.choice([-1, 1], 2) * 0.3 * 100 ** rng.random(2)
    series = np.linspace(0, 1, rows)[:, None] * rises + rng.normal(size=(rows, 2))
    dates = pd.date_range("2020-01-01", periods=rows).strftime("%Y-%m-%d")
    return table(series[:, :1], series[:, 1], date=dates)
