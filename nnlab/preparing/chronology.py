"""The order of the rows in time, and the guess that a column of dates is the time."""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype
lazy from scipy.special import ndtr

from nnlab.errors import InputError, quoted
from nnlab.models.examples import Array
from nnlab.preparing import evidence
from nnlab.preparing.choices import Choices
from nnlab.preparing.columns import are_workbook_days, holds_dates, holds_years, keeps_time
from nnlab.preparing.decided import Roles
from nnlab.preparing.rows import FEWEST_PARTS

YEAR = 365.25
SHORT_SERIES = 30


def order_in_time(frame: Any, roles: Roles, chosen: Choices, X: Array, Y: Array) -> tuple[str | None, Array | None]:
    """Return the column that orders the rows, and their ranks along it."""
    if chosen.time:
        moments = _moments(frame[chosen.time])
        if moments is None:
            raise InputError(
                f"time needs at least {FEWEST_PARTS} different numbers or dates, and nothing else. "
                f"{chosen.time!r} holds {quoted(frame[chosen.time].unique(), 4)}."
            )
        return chosen.time, _ranks(moments)
    for column in () if chosen.is_timeless else _dated(frame, roles, chosen):
        moments = _moments(frame[column])
        if moments is not None and drifts(moments, X, Y) and not _has_age(_days(moments), X):
            return column, _ranks(moments)
    return None, None


def series(frame: Any, roles: Roles, chosen: Choices, X: Array, Y: Array) -> list[str]:
    """Find the features that keep time, with one row for each moment, along which the target drifts."""
    clocks = [c for c in roles.features if c not in chosen.as_is and keeps_time(c, frame[c])]
    unique = [column for column in clocks if frame[column].is_unique and frame[column].notna().all()]
    return [column for column in unique if not chosen.is_timeless and drifts(frame[column], X, Y)]


def _dated(frame: Any, roles: Roles, chosen: Choices) -> Iterator[str]:
    """Yield the columns that may be the time. A year that rows share by chance, as a year of birth, is none."""
    for column in roles.left_out:
        values = frame[column]
        if column not in chosen.exclude and 2 * values.count() >= len(values):
            is_yearly = holds_years(column, values) and (roles.group or values.is_unique)
            if is_yearly or holds_dates(column, values.dropna()):
                yield column


def drifts(moments: Any, X: Array, Y: Array) -> bool:
    """Whether the target clearly drifts or, where a feature that drifts could fake a link, shows a hint of it."""
    is_dated = moments.notna().to_numpy()
    times = _ranks(moments[is_dated])
    target = _means(Y[is_dated], times)
    resemblance = np.mean(_resemblance(target))
    if resemblance > 0.05 and _chance_of(resemblance, len(target)) < 0.002:
        return True
    steps = np.arange(len(target))
    if min(_chance_of(resemblance, len(target)), evidence.association(steps, target)) > 0.1:
        return False
    features = _means(X[is_dated], times)
    chance = X.shape[1] * _chance_of(_resemblance(features).max(), len(features))
    # In a short series, a random walk often passes for noise.
    return min(chance, evidence.association(steps, features)) < (0.05 if len(steps) < SHORT_SERIES else 0.005)


def _means(columns: Array, times: Array) -> Array:
    return evidence.ranked(pd.DataFrame(columns).groupby(times).mean().round(12).to_numpy())


def _resemblance(ranks: Array) -> Array:
    """Correlate each column at one moment with itself at the next."""
    correlations: Array = np.sum(ranks[1:] * ranks[:-1], axis=0) / len(ranks)
    return correlations


def _chance_of(resemblance: float, moments: int) -> float:
    """Of n moments in random order, the correlation has mean -1/n and variance 1/n."""
    return float(ndtr(-(resemblance + 1 / moments) * np.sqrt(moments)))


def _has_age(days: Array, X: Array) -> bool:
    """Whether a feature is the time since the date, which is then a birthday or the like, and orders nothing."""
    for x in X.T:
        is_known = ~np.isnan(x + days)
        if is_known.sum() >= FEWEST_PARTS:
            ages, dates = x[is_known], days[is_known]
            # Any trend falls by about one a month, week or day, so an age in those units must be exact.
            is_exact = any(np.std(ages + dates / unit) < min(0.5, ages.std() / 20) for unit in (YEAR / 12, 7, 1))
            if is_exact or np.std(ages + dates / YEAR) < ages.std() / 5:
                return True
    return False


def _days(moments: Any) -> Array:
    if not is_numeric_dtype(moments):
        days: Array = ((moments - moments.min()) / pd.Timedelta(days=1)).to_numpy(float, na_value=np.nan)
        return days
    numbers: Array = moments.to_numpy(float, na_value=np.nan)
    if holds_years(moments.name, moments):
        return numbers * YEAR
    if are_workbook_days(moments.name, moments.dropna()):
        return numbers
    packed: Array = numbers // 10_000 * YEAR + numbers // 100 % 100 * YEAR / 12 + numbers % 100  # As 20240131.
    return packed


def _moments(values: Any) -> Any:
    """Return a column as numbers or dates, or None if it holds other text or too few moments."""
    positions, distinct = pd.factorize(values)
    if len(distinct) < FEWEST_PARTS or is_numeric_dtype(values):
        return values if len(distinct) >= FEWEST_PARTS else None
    dates = _dates(distinct.astype(str).str.replace(" Q", "Q"))
    if dates.isna().any() or dates.nunique() < FEWEST_PARTS:
        return None
    return pd.Series(dates[positions]).mask(positions < 0)


def _ranks(moments: Any) -> Array:
    """Rank from 0. An empty cell goes with the row above it."""
    ranks: Array = pd.factorize(moments.ffill().bfill(), sort=True)[0]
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
