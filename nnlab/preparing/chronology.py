"""The order of the rows in time, and the guess that a column of dates is the time."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from nnlab.errors import InputError, quoted
from nnlab.models.examples import Array
from nnlab.preparing.columns import holds_years
from nnlab.preparing.decided import Roles
from nnlab.preparing.rows import FEWEST_PARTS


def order_in_time(frame: Any, roles: Roles, Y: Array) -> tuple[str | None, Array | None]:
    """Return the column that orders the rows, and their ranks along it."""
    if roles.time:
        times = _moments(frame[roles.time])
        if times is None:
            raise InputError(
                f"time needs at least {FEWEST_PARTS} different numbers or dates, and nothing else. "
                f"{roles.time!r} holds {quoted(frame[roles.time].unique(), 4)}."
            )
        return roles.time, times
    for column in roles.dates:
        times = _moments(frame[column])
        if times is not None and neighbours_resemble(Y, times):
            return column, times
    return None, None


def series(frame: Any, features: list[str], Y: Array) -> list[str]:
    """Find the features that are years, with one row for each, along which the target drifts."""
    years = [c for c in features if holds_years(c, frame[c]) and frame[c].is_unique and frame[c].notna().all()]
    return [column for column in years if neighbours_resemble(Y, frame[column].to_numpy(float))]


def _moments(values: Any) -> Array | None:
    times = time_ranks(values)
    return None if times is None or times.max() + 1 < FEWEST_PARTS else times


def time_ranks(values: Any) -> Array | None:
    """Rank numbers or dates from 0, or return None for other text. An empty cell goes with the row above it."""
    if values.isna().all():
        return None
    positions, moments = pd.factorize(values.ffill().bfill())
    if not pd.api.types.is_numeric_dtype(values):
        moments = _dates(moments.astype(str).str.replace(" Q", "Q"))
    if moments.isna().any():
        return None
    ranks: Array = pd.factorize(moments, sort=True)[0][positions]
    return ranks


def _dates(texts: Any) -> Any:
    """Where 03/04 could be either way round, take the reading in which time jumps least from row to row."""
    day_first = [False] if texts.str.match(r"\d{4}").all() else [False, True]
    with warnings.catch_warnings(action="ignore"):  # pandas remarks on each format that it guesses.
        for style in (None, "mixed"):
            readings = [pd.to_datetime(texts, "coerce", first, utc=True, format=style) for first in day_first]
            if whole := [dates for dates in readings if dates.notna().all()]:
                return min(whole, key=lambda dates: np.abs(np.diff(dates.argsort().argsort())).sum())
    return readings[0]


def neighbours_resemble(Y: Array, times: Array) -> bool:
    """Whether the target at one moment goes with the target at the next, by a rank test."""
    means = pd.DataFrame(Y).groupby(times).mean().rank().to_numpy()
    means = means - means.mean(axis=0)
    # Of moments in random order, the correlation has mean -1/n and variance 1/n.
    # The level is 1%, but 10% for a short series, where a random walk would otherwise often pass for noise.
    needed = max((2.33 if len(means) >= 30 else 1.28) / np.sqrt(len(means)) - 1 / len(means), 0.05)
    return bool(np.sum(means[1:] * means[:-1]) > needed * np.square(means).sum())
