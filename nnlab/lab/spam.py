"""The spam lab: the perceptron's passes, and what became of the logistic fit."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from nnlab import r
from nnlab.display import plots
from nnlab.display.figure import Captioned, figure
from nnlab.display.text import Blocks, count, listed, name, names, number, percent, prose, table
from nnlab.evaluation import metrics
from nnlab.evaluation.splits import Split
from nnlab.evaluation.study import Study, Verdict
from nnlab.models import logistic
from nnlab.models.examples import Array, Sample
from nnlab.models.fit import Fit
from nnlab.models.separation import Separation, find_separation
from nnlab.tables.problem import Problem

MOST_WEIGHTS = 16


@dataclass(frozen=True, eq=False)
class LogisticRun:
    glm: r.Glm
    fit: Fit
    separation: Separation
    rows: int


def fit_like_r(problem: Problem, split: Split) -> LogisticRun:
    """Run R's glm on the unstandardised training rows, and test those rows for separation."""
    examples = problem.examples
    # Numbered columns, so that no name of the user's has to pass through a formula.
    frame = pd.DataFrame(examples.X[split.train]).add_prefix("x").assign(y=examples.y[split.train])
    glm = r.glm("y ~ .", frame, family="binomial")
    fit = Fit.linear(Sample.unscaled(examples.X, examples.Y), np.nan_to_num(glm.coefficients_), "logistic")
    Z, y = examples.sample(split.train).inputs(), examples.y[split.train]
    return LogisticRun(glm, fit, find_separation(Z, y, logistic.newton(Z, y, penalty=0)), len(y))


def passes(problem: Problem, split: Split, runs: Mapping[int, tuple[Fit, list[float]]]) -> Blocks:
    errors = {f"seed {seed}": errors for seed, (_, errors) in runs.items()}
    X, y = problem.examples.X[split.train], problem.examples.y[split.train]
    returned = [metrics.error_rate(metrics.confusion(y, fit.scores(X) > 0)) for fit, _ in runs.values()]
    lengths = sorted({len(values) for values in errors.values()})
    picture = figure(
        plots.plot_progress(errors, "Pass", "Training error", percentages=True),
        point=f"The rule stops after {listed(map(str, lengths))} pass{'es' * (lengths != [1])}.",
        reading="Each point is the share of training rows that were wrong before that pass's update.",
    )
    columns = {
        "Seed": map(str, runs),
        "Passes": [len(values) for values in errors.values()],
        "Best pass": [percent(min(values)) for values in errors.values()],
        "Last pass": [percent(values[-1]) for values in errors.values()],
        "Returned weights": map(percent, returned),
    }
    worse = [
        str(seed) for seed, error, values in zip(runs, returned, errors.values(), strict=True) if error > min(values)
    ]
    remark = worse and prose(
        f"With seed{'s' * (len(worse) > 1)} {listed(worse)}, the returned weights make more training mistakes than "
        "weights that the perceptron had already scored."
    )
    return Blocks(
        picture,
        table(columns, "Training error. The returned weights come from an update that was never scored."),
        remark,
    )


def diagnosis(problem: Problem, run: LogisticRun) -> str:
    """Say whether the lab's logistic fit can be trusted."""
    glm, separation, sentences = run.glm, run.separation, []
    if glm.diverged_:
        sentences.append(
            f"The lab's logistic fit diverged: its deviance was as low as {number(min(glm.deviances_))} and ended at "
            f"{number(glm.deviance_)}, against {number(glm.null_deviance_)} with no features at all"
            + (", although R's test calls it converged." if glm.converged_ else ".")
        )
    elif not glm.converged_:
        sentences.append(f"The lab's logistic fit had not settled after {glm.iterations_} iterations.")
    if separation.kind != "none":
        kind = "quasi-separable" if separation.kind == "quasi" else "completely separable"
        rows = f"{separation.rows:,} of {run.rows:,} strictly on their own side and the rest exactly on the plane"
        sentences.append(
            f"The training rows are {kind}: a hyperplane puts "
            f"{rows if separation.kind == 'quasi' else 'every one on its own side'}, "
            "so unpenalised logistic regression has no finite estimate."
        )
    if separation.columns:
        sentences.append(
            f"The separation can be traced to {names((problem.inputs[at] for at in separation.columns), 4)}."
        )
    return " ".join(sentences)


def deviance(problem: Problem, run: LogisticRun) -> Blocks:
    glm = run.glm
    aliased = [problem.inputs[at] for at in np.flatnonzero(np.isnan(glm.coefficients_[1:]))]
    picture = figure(
        plots.plot_progress(
            {"the fit": glm.deviances_},
            "Iteration",
            "Deviance",
            reference=("no features", glm.null_deviance_),
        ),
        point=f"The fit {'diverges' if glm.diverged_ else 'settles' if glm.converged_ else 'stops'}, with a "
        "deviance of "
        f"{number(glm.deviance_)} after {count(glm.iterations_, 'iteration')}.",
        reading="Lower is better. A sound fit falls and then stays level.",
    )
    text = prose(
        diagnosis(problem, run) or "The fit converged, and no hyperplane separates the training rows.",
        f"The largest coefficient has a size of {number(np.nanmax(np.abs(glm.coefficients_)))}.",
        f"Without a coefficient, being constant or a combination of earlier columns: {names(aliased)}."
        if aliased
        else None,
    )
    return Blocks(picture, text)


def headline(against_ridge: Verdict) -> str:
    return {
        "better": "The perceptron beats penalised logistic regression on these data.",
        "worse": "The perceptron does not beat logistic regression once that is penalised: it does worse.",
        "not distinguishable": "The perceptron does not beat logistic regression once that is penalised: "
        "neither has a lead that these data can show.",
        "too little data": "There is too little data to say whether the perceptron beats logistic regression.",
    }[against_ridge.outcome]


def one_split(perceptrons: Mapping[int, Array], logistic_matrix: Array) -> str:
    errors = listed(percent(metrics.error_rate(matrix)) for matrix in perceptrons.values())
    return (
        f"On the lab's {count(int(logistic_matrix.sum()), 'test row')}, the perceptron's error is {errors}"
        f"{' (by seed)' * (len(perceptrons) > 1)}, and that of logistic regression "
        f"{percent(metrics.error_rate(logistic_matrix))}."
    )


def heaviest(problem: Problem, study: Study) -> Captioned:
    weights = np.array([fit.weights[1:] for fit in study.fits["ridge"]])
    means = weights.mean(axis=0)
    top = np.argsort(-np.abs(means), kind="stable")[:MOST_WEIGHTS]
    first, top = top[0], top[np.argsort(-means[top], kind="stable")]
    negative, positive = map(name, problem.classes)
    label = "Log odds per standard deviation"
    return figure(
        plots.plot_bars([problem.inputs[at] for at in top], means[top], label, errors=weights.std(axis=0)[top]),
        point=f"{name(problem.inputs[first])} weighs most, towards {positive if means[first] > 0 else negative}.",
        reading=f"The {'largest ' * (len(top) < len(means))}weights of the penalised logistic regression, as "
        "the mean and standard "
        f"deviation over the splits. Bars to the right speak for {positive}, and bars to the left for {negative}.",
    )
