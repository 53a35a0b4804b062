"""Varied tables for each guess: innocent ones that tempt it, and ones with the fault that it is meant for.

Each function takes a generator. The target is `y`.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

NEW_ROWS = 2000
DISTRIBUTIONS = {
    "normal": lambda rng, rows: rng.normal(rng.choice([0, 5, 15]), 1, rows) * 10.0 ** rng.integers(-1, 3),
    "uniform": lambda rng, rows: rng.uniform(0, rng.choice([1, 12, 70, 500]), rows),
    "lognormal": lambda rng, rows: rng.lognormal(rng.uniform(0, 4), rng.uniform(0.5, 2), rows),
    "Student's t": lambda rng, rows: rng.standard_t(3, rows),
    "Poisson": lambda rng, rows: rng.poisson(rng.choice([1, 5, 30]), rows),
    "mostly zero": lambda rng, rows: rng.exponential(20, rows) * (rng.random(rows) < 0.3),
    "1 to 5": lambda rng, rows: rng.integers(1, 6, rows),
    "0 or 1": lambda rng, rows: rng.integers(2, size=rows),
}


@dataclass
class Faulty:
    frame: pd.DataFrame
    column: str | None = None  # Where the fault is.
    clean: pd.DataFrame | None = None  # The same rows without it.
    new: pd.DataFrame | None = None


def some_rows(rng, fewest=20):
    return round(np.exp(rng.uniform(np.log(fewest), np.log(1000))))


def varied(rng, rows, kinds=tuple(DISTRIBUTIONS), classes=0.0):
    """A line in 1 to 6 features, with an R² of 0.1 to 0.9 and normal or skewed noise. Some are cut into `classes`."""
    X = np.column_stack([DISTRIBUTIONS[kind](rng, rows) for kind in rng.choice(kinds, rng.integers(1, 7))]).round(2)
    signal = (X - X.mean(axis=0)) / (X.std(axis=0) + 1e-9) @ rng.normal(size=X.shape[1])
    noise = rng.normal(size=rows) if rng.random() < 0.7 else rng.lognormal(0, 0.8, rows)
    share = rng.uniform(0.1, 0.9)
    y = np.sqrt(share) * signal / (signal.std() + 1e-9) + np.sqrt(1 - share) * noise / noise.std()
    if rng.random() < classes:
        return _table(X, np.where(y > np.quantile(y, rng.uniform(0.5, 0.85)), "yes", "no"))
    return _table(X, ((y + rng.choice([0, 6, 15])) * rng.choice([1, 4, 30])).round(2))


def _table(X, y):
    return pd.DataFrame(X).add_prefix("v").assign(y=y)


def _with_effect(frame, rng, name, values, size=None):
    """Add a first column that moves the target by `size` of its spread. By default that is 0.5 to 3."""
    size = rng.uniform(0.5, 3) if size is None else size
    effect = size * frame.y.std() * (values - np.mean(values)) / np.std(values)
    return pd.concat([pd.DataFrame({name: values}), frame.assign(y=(frame.y + effect).round(2))], axis=1)


def _days(rows):
    return pd.date_range("2020-01-01", periods=rows).strftime("%Y-%m-%d")


# Innocent tables.


def ordinary(rng):
    return varied(rng, some_rows(rng), classes=0.3)


def lognormal(rng):
    frame = varied(rng, some_rows(rng), ["lognormal"])
    return frame.assign(y=DISTRIBUTIONS["lognormal"](rng, len(frame)).round(2)) if rng.random() < 0.5 else frame


def _plans(rng, rows):
    plans = [[9, 19, 29, 99], [10, 20, 30, 99], [5, 15, 25, 35, 99], [199, 299, 399, 999], [100, 200, 350, 999]]
    return rng.choice(plans[rng.integers(len(plans))], rows)


def priced_feature(rng):
    frame = varied(rng, some_rows(rng, 40))
    return _with_effect(frame, rng, "price", _plans(rng, len(frame)))


def priced_target(rng):
    frame = varied(rng, some_rows(rng, 40))
    price = _plans(rng, len(frame))
    return _with_effect(frame, rng, "price", price, rng.uniform(1, 4)).rename(columns={"y": "quality", "price": "y"})


def rare_and_large(rng):
    frame = varied(rng, some_rows(rng, 60))
    admitted = rng.permutation(len(frame)) < rng.integers(2, 9)
    cost = rng.lognormal(5, 0.5, len(frame)) * np.where(admitted, rng.uniform(30, 300), 1)
    return frame.assign(admitted=np.where(admitted, "yes", "no"), y=cost.round())


def rare_disease(rng):
    frame = varied(rng, some_rows(rng, 60))
    is_ill = rng.permutation(len(frame)) < rng.integers(3, 15)
    marker = rng.lognormal(2, 0.6, len(frame)) * np.where(is_ill, rng.uniform(50, 500), 1)
    return frame.assign(marker=marker.round(2), y=np.where(is_ill, "yes", "no"))


def one_giant(rng):
    frame = varied(rng, some_rows(rng, 40))
    size = rng.uniform(1, 10, len(frame))
    slope = rng.uniform(0.7, 3) * frame.y.std() / size.std()
    size[0] = rng.uniform(50, 5000)
    return frame.assign(size=size.round(1), y=(frame.y + slope * size).round(2))


def coarse(rng):
    return varied(rng, some_rows(rng), ["Poisson", "1 to 5", "0 or 1"], classes=1)


def stopped_tests(rng):
    """Units run at a few loads until they fail, or the test is stopped. Those that last have equal rows."""
    load = np.repeat(np.arange(rng.integers(3, 7)) * 20 + 150, rng.integers(8, 30))
    life = rng.lognormal(9 - (load - 150) / 40, 0.7).round()
    stop = np.exp(8.7 - (load - 150) / 45).round()
    return pd.DataFrame({"temp": load, "hours": np.minimum(life, stop), "y": np.where(life < stop, "failed", "ran")})


def birthdays(rng):
    frame = varied(rng, some_rows(rng))
    age = rng.uniform(2, rng.choice([8, 18, 70]), len(frame))
    born = pd.Timestamp("2024-06-01") - pd.to_timedelta(age * 365.25 + rng.uniform(0, 60, len(frame)), unit="D")
    return _with_effect(frame, rng, "age", age.round(rng.integers(2))).assign(born=born.strftime("%Y-%m-%d"))


def idle_dates(rng):
    frame = ordinary(rng)
    return frame.assign(date=_days(len(frame)))


def steps(rng):
    frame = varied(rng, some_rows(rng))
    name = rng.choice(["load_kg", "Force (N)", "depth", "dose", "Distance [m]", "week", "voltage_mV", "span_cm"])
    return _with_effect(frame, rng, str(name), np.arange(len(frame)) + 1)


def amounts_named_number(rng):
    frame = varied(rng, some_rows(rng))
    name = rng.choice(["Reynolds number", "copy number", "cell_no", "obs"])
    return _with_effect(frame, rng, str(name), rng.lognormal(10, rng.uniform(0.3, 1), len(frame)).round())


def school_subjects(rng):
    frame = varied(rng, some_rows(rng, 40))
    subjects = ["maths", "art", "music", "PE", "history", "French", "physics", "biology", "drama", "Latin"]
    return frame.assign(subject=rng.choice(subjects[: rng.integers(5, 11)], len(frame)))


def many_towns(rng):
    towns = rng.integers(20, 300)
    frame = varied(rng, towns * rng.integers(3, 10))
    return frame.assign(town=[f"town {n}" for n in rng.integers(towns, size=len(frame))])


def mostly_blank(rng):
    frame = varied(rng, some_rows(rng, 100))
    return frame.assign(cigarettes=np.where(rng.random(len(frame)) < 0.25, rng.integers(1, 40, len(frame)), np.nan))


def cross_table(rng, names=("N", "n", "count", "frequency")):
    levels = [list("abcdef"[: rng.integers(3, 7)]), ["F", "M"], ["no", "yes"]]
    cells = pd.MultiIndex.from_product(levels, names=["ward", "sex", "y"]).to_frame(index=False)
    return cells.assign(**{str(rng.choice(names)): rng.integers(1, 150, len(cells))})


# Tables with a fault.


def _spoilt(rng, is_target, spoil):
    rows = some_rows(rng, 30)
    frame = varied(rng, rows + NEW_ROWS)
    clean = frame.iloc[:rows]
    column = "y" if is_target else "v0"
    spoilt = spoil(clean[column].to_numpy(float, copy=True))
    return Faulty(clean.assign(**{column: spoilt}), column, clean, frame.iloc[rows:])


def code(rng, is_target):
    """2 to 15% of the rows hold one of the two shortest runs of nines beyond the column, with either sign."""

    def spoil(values):
        nines = [nine for nine in 10.0 ** np.arange(2, 12) - 1 if nine > np.abs(values).max()]
        values[: round(rng.uniform(0.02, 0.15) * len(values))] = rng.choice([-1, 1]) * rng.choice(nines[:2])
        return values

    return _spoilt(rng, is_target, spoil)


def slip(rng, is_target):
    """One to three cells are 10, 100 or 1,000 times too large."""

    def spoil(values):
        cells = rng.choice([1, 1, 2, 3])
        values[:cells] *= 10.0 ** rng.integers(1, 4, cells)
        return values

    return _spoilt(rng, is_target, spoil)


def pasted(rng):
    return Faulty(pd.concat([ordinary(rng)] * rng.integers(2, 5)))


def resampled(rng):
    return Faulty(ordinary(rng).sample(frac=rng.uniform(1, 4), replace=True, random_state=rng))


def counted(rng):
    frame = cross_table(rng, ["Freq", "n", "count", "frequency"])
    return Faulty(frame, frame.columns[-1])


def people(rng, names):
    """Each person has a level of their own, which is 1 to 3 times the target's spread. The rows are in any order."""
    count = rng.integers(12, 60)
    person = rng.permutation(np.repeat(np.arange(count), rng.integers(3, 12)))
    frame = varied(rng, len(person))
    y = frame.y + rng.uniform(1, 3) * frame.y.std() * rng.normal(size=count)[person]
    name = str(rng.choice(names))
    return Faulty(frame.assign(y=y, **{name: person + 1 if rng.random() < 0.5 else [f"p{n}" for n in person]}), name)


def sorted_and_numbered(rng):
    frame = varied(rng, some_rows(rng)).sort_values("y")
    name = str(rng.choice(["id", "Order", "No.", "entry", "Unnamed: 0", "Roll No"]))
    return Faulty(frame.assign(**{name: np.arange(len(frame)) + 1}), name)


def walks(rng):
    rows = some_rows(rng)
    series = rng.normal(rng.choice([0, 0.3]), size=(rows, rng.integers(2, 6))).cumsum(axis=0)
    return Faulty(_table(series[:, 1:], series[:, 0]).assign(date=_days(rows)), "date")
