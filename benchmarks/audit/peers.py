"""Independent models, trained on a report's rows and scored on those that it never saw."""

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

# A statistical check fires only beyond this many standard errors.
SURE = 3.5


def line():
    return make_pipeline(StandardScaler(), RidgeCV(np.logspace(-3, 4, 15)))


def forest():
    return RandomForestRegressor(40, min_samples_leaf=3, random_state=0)


def answers(report, model, columns):
    """With classes, the model fits their indicators."""
    both = pd.concat([report.rows, report.unseen])
    X = pd.concat([_inputs(both[column], len(report.rows)) for column in columns], axis=1).to_numpy(float)
    Y = report.observed(report.rows)
    model.fit(X[: len(Y)], Y if report.classes else Y[:, 0])
    return model.predict(X[len(Y) :]).reshape(len(report.unseen), -1)


def guesses(report):
    return report.observed(report.rows).mean(axis=0)


def _inputs(column, training_rows):
    if pd.api.types.is_numeric_dtype(column):
        values = column.astype(float).replace([np.inf, -np.inf], np.nan)
        return pd.concat([values.fillna(values[:training_rows].median()).fillna(0), values.isna()], axis=1)
    dates = pd.to_datetime(column, format="ISO8601", errors="coerce", utc=True)
    if dates.notna().all():
        return pd.concat([(dates - dates.min()).dt.days, dates.dt.weekday], axis=1)
    return pd.get_dummies(column.where(column.isin(column[:training_rows])), dummy_na=True)


def sure_gain(report, better, worse):
    """Return the share of the unseen rows' variance that the first answers gain, or 0 if that could be chance."""
    Y = report.observed(report.unseen)
    gains = np.square(Y - worse).sum(axis=1) - np.square(Y - better).sum(axis=1)
    is_sure = gains.mean() > SURE * gains.std() / np.sqrt(len(gains))
    return gains.mean() / np.square(Y - guesses(report)).sum(axis=1).mean() if is_sure else 0.0


def is_far(share, promised, *rows):
    """Whether a share is further from the promised one than samples of these sizes would leave it."""
    middle = np.clip((share + promised) / 2, 0.05, 0.95)
    return abs(share - promised) > SURE * np.sqrt(middle * (1 - middle) * sum(1 / size for size in rows))
