"""Impossible predictions, and broken numbers and labels."""

import re
from collections import Counter
from xml.etree import ElementTree

import numpy as np
import pandas as pd

from benchmarks.audit import peers
from benchmarks.audit.report import ROUNDING

BROKEN = {
    "is no number": r"(?<![\w`'])(nan|inf|NaN)(?![\w`'])",
    "is a program's notation": r"\b\d(\.\d+)?e[−+-]?\d+\b",
    "is a signed zero": r"[−-]0(\.0+)?(?![\d.])",
    "is markup": r"\*\*|&[a-z]+;|</?[a-z]+>",
    "repeats itself": r"(\S+) \(about \1\)",
}


def predictions_are_possible(report):
    predicted = report.predicted
    if report.classes:
        chances = report.expected(predicted)
        if not (np.allclose(chances.sum(axis=1), 1) and (chances >= 0).all()):
            yield "The probabilities of a row are negative, or do not add up to 1."
        return
    known = pd.concat([report.rows, report.unseen])[report.target]
    # Beyond its training range a line may cross zero, as Celsius does from Fahrenheit.
    seen = report.rows.drop(columns=report.target).select_dtypes("number")
    is_beyond = (report.unseen[seen.columns].lt(seen.min()) | report.unseen[seen.columns].gt(seen.max())).any(axis=1)
    answers = predicted[~is_beyond].to_numpy(float)
    ceiling = next((top for top in (1, 100) if 0.9 * top <= known.max() <= top), np.inf)
    slack = ROUNDING * np.ptp(known)
    if known.min() >= 0 and (outside := ((answers < -slack) | (answers > ceiling + slack)).any(axis=1).sum()):
        yield f"The target lies from {known.min():g} to {known.max():g}; {outside} answers or intervals pass a bound."
    if not (predicted.prediction - known.median()).abs().max() <= 10 * np.ptp(known):
        yield f"A prediction is {predicted.prediction.abs().max():.3g}, for a target up to {known.abs().max():.3g}."


def intervals_hold_on_unseen_rows(report):
    if report.classes or not report.is_for_rows_like_these:
        return
    y = report.unseen[report.target]
    slack = ROUNDING * np.ptp(y)
    covered = y.between(report.predicted.low - slack, report.predicted.high + slack).mean()
    if covered < 0.9 and peers.is_far(covered, 0.9, len(report.rows), len(y)):
        yield f"The 90% intervals hold {covered:.0%} of unseen rows."


def numbers_are_whole(report):
    texts = [re.sub(r"`.*?`|(?<!\w)'.*?'", "x", text) for text in report.page.sentences + report.page.cells]
    for fault, pattern in BROKEN.items():
        if found := next(filter(None, (re.search(pattern, text) for text in texts)), None):
            yield f"“{found[0]}” {fault}, in “{found.string[:200]}”"
    grouped = any(re.fullmatch(r"−?\d{1,3},\d{3}", cell) for cell in report.page.cells)
    # Years are written without a comma.
    if grouped and (bare := [cell for cell in report.page.cells if re.fullmatch(r"1[0-4]\d\d|[3-9]\d{3}", cell)]):
        yield f"{bare[0]} has no comma, and other numbers do."


def labels_differ(report):
    for figure in report.page.figures:
        for drawing in map(ElementTree.fromstring, figure.drawings):
            for axis in _groups(drawing, "matplotlib.axis"):
                labels = Counter("".join(tick.itertext()).strip() for tick in _groups(axis, ("xtick", "ytick")))
                if twice := [label for label, times in labels.items() if label and times > 1]:
                    yield f"{figure.caption[:8]} has the label {twice[0]!r} twice on one axis."


def _groups(element, start):
    return [group for group in element.iter() if group.get("id", "").startswith(start)]
