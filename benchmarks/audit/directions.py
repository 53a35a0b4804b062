"""The columns and directions in the Finding, against the figures, the effects and the saved model."""

import re
from types import SimpleNamespace

import numpy as np
import pandas as pd
import statsmodels.api as sm

from benchmarks.audit.page import NUMBER, number, numbers, rounding
from benchmarks.audit.report import ROUNDING

UP = r"rises with it|each .*? goes with [^`]* more `"
DOWN = r"falls as it rises|each .*? goes with [^`]* less `"


def named_columns_lead_the_figure(report):
    figures = [own for own in report.page.figures if "when one feature is shuffled" in own.caption]
    if not figures:
        return
    bars = figures[0].descriptions[0].partition(": ")[2]
    order = re.findall(rf"(.+?) {NUMBER}(?:, |$)", bars)
    named = re.match(r"`(.*?)`, `(.*?)` and \d+ more", report.page.finding)
    for place, column in enumerate(named.groups() if named else filter(None, [report.leading])):
        if column not in order[: 2 if named else 1]:
            yield f"The Finding has {column!r} in place {place + 1}, but the figure begins with {order[:2]}."


def a_direction_is_given(report):
    if report.page.says(r"It relies most") and not report.finds_no_link and not report.leading:
        yield "The page finds a leading column, and the Finding does not say which way it goes."


def _said_sign(report):
    """Return 1 or -1 if the Finding says that the answer goes up or down with a number."""
    finding = report.page.finding
    if odds := re.search(rf"each .*? goes with ({NUMBER}) times the odds", finding, re.IGNORECASE):
        return np.sign(number(odds[1]) - 1)
    return 1 if re.search(UP, finding, re.IGNORECASE) else -1 if re.search(DOWN, finding, re.IGNORECASE) else 0


def direction_is_the_saved_models(report):
    if not (sign := _said_sign(report)) or report.nudged() is None:
        return
    before, after = (report.expected(report.answers(name))[:, -1] for name in ("rows", "nudged"))
    changes = sign * (after - before)
    if np.nanmean(changes) < 0 and np.nanmedian(changes) < 0:
        yield f"With a little more {report.leading!r}, the saved model goes the other way."


def direction_is_the_effects(report):
    rows = [row for row in report.page.table("Input") if row["Input"].startswith(f"{report.leading}: ")]
    rows = [row for row in rows if not row["Input"].endswith(": blank against given")]
    if not rows:
        return
    _, estimate, interval, *_ = rows[0].values()
    quoted = re.search(rf"goes with ({NUMBER})", report.page.finding)
    if quoted and abs(abs(number(estimate)) - number(quoted[1])) > rounding(quoted[1]) + rounding(estimate):
        yield f"The Finding has {quoted[1]} for {report.leading!r}, and the table has {estimate}."
    if sign := _said_sign(report):
        ends = sign * (np.array(numbers(interval)) - bool(report.classes))
        if ends.max() < 0 and rows[0]["Input"].endswith("more"):
            yield f"The effect of {report.leading!r} is {interval}, which is the other way."


def _refitted(report):
    """Return statsmodels' fit on the scales that the page names, if the table needs nothing filled in or left out."""
    features = report.results["features"]
    rows = report.rows[[*features, report.target]]
    is_changed = report.page.says(
        "taken as missing|Taken as a code|Left out for|letter case|No effect is given|'\\(missing"
    )
    if rows.isna().any(axis=None) or is_changed or not report.is_for_rows_like_these or len(report.classes) > 2:
        return None
    logs = [column["name"] for column in report.results["columns"] if column["scale"] == "log"]
    against = {effect["input"]: effect.get("against") for effect in report.results["effects"]}
    X = pd.DataFrame({"(constant)": 1.0}, rows.index)
    for column in features:
        if column in against and not pd.api.types.is_numeric_dtype(rows[column]):
            return None  # Text that nnlab reads as numbers, such as "5%".
        if column in against:
            X[column] = np.log(rows[column]) if column in logs else rows[column].astype(float)
        for name in against:
            if name.startswith(f"{column} = "):
                spelt = rows[column].astype(str).str.split().str.join(" ").str.casefold()
                X[name] = 1.0 * (spelt == name.removeprefix(f"{column} = ").casefold())
    y = report.observed(rows)[:, -1]
    sizes = X.abs().max()  # Beside a column of trillions, statsmodels would take the others for zero.
    if report.classes:
        fit = sm.GLM(y, X / sizes, sm.families.Binomial()).fit(tol=1e-12)
    else:
        fit = sm.OLS(np.log(y) if report.target in logs else y, X / sizes).fit()
    noise = ROUNDING * fit.model.endog.std() / X.std()
    return SimpleNamespace(params=fit.params / sizes, slack=1e-5 * (fit.params.abs() + fit.bse) / sizes + noise)


def effects_are_statsmodels(report):
    if not report.results.get("effects") or not (fit := _refitted(report)):
        return
    for effect in report.results["effects"]:
        name = effect["input"]
        if abs(effect["estimate"] - fit.params[name]) > fit.slack[name]:
            yield f"The effect of {name!r} is {effect['estimate']:.6g}, and statsmodels has {fit.params[name]:.6g}."
    for row in report.page.table("Input"):
        column, _, step = row["Input"].rpartition(": ")
        if step.endswith(" more") and column in fit.params and abs(fit.params[column]) > fit.slack[column]:
            change = fit.params[column] * (np.log(1.1) if step == "10% more" else number(step))
            cell = list(row.values())[1]
            worded = np.exp(change) if report.classes else 100 * np.expm1(change) if "%" in cell else change
            if abs(worded - number(cell)) > rounding(cell) + 1e-5 * abs(worded) + 1e-10:
                yield f"The page has {cell} for “{row['Input']}”, and statsmodels has {worded:.4g}."
