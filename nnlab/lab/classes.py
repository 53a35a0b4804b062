"""The parts that the two classification reports share."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes

from nnlab.display import check_plots, plots
from nnlab.display.figure import Captioned, figure
from nnlab.display.text import Html, count, name, percent, table
from nnlab.evaluation import intervals, metrics
from nnlab.evaluation.splits import Split
from nnlab.evaluation.study import Study
from nnlab.lab.sections import span
from nnlab.models.examples import Array
from nnlab.models.fit import Fit
from nnlab.tables.problem import Problem


def confusion_on(problem: Problem, fit: Fit, rows: Array) -> Array:
    return metrics.confusion(problem.examples.y[rows], fit.scores(problem.examples.X[rows]) > fit.cutoff)


def confusion_table(problem: Problem, matrix: Array, caption: str) -> Html:
    columns = {f"Predicted {label}": counts for label, counts in zip(problem.classes, matrix.T, strict=True)}
    return table({"Actual": problem.classes, **columns}, caption)


def accuracy_interval(matrix: Array) -> str:
    return " to ".join(map(percent, intervals.wilson(int(np.trace(matrix)), int(matrix.sum()))))


def score_table(matrices: Mapping[str, Array]) -> Html:
    """Each model's score on the lab's one test set."""
    errors = [metrics.error_rate(matrix) for matrix in matrices.values()]
    columns = {
        "Model": list(matrices),
        "Test error": map(percent, errors),
        "Accuracy": [percent(1 - error) for error in errors],
        "95% interval": map(accuracy_interval, matrices.values()),
    }
    rows = int(next(iter(matrices.values())).sum())
    return table(columns, f"Scores on the lab's {count(rows, 'test row')}, with Wilson intervals for the accuracy.")


def about_split(problem: Problem, split: Split, scale_on: str) -> str:
    sentences = [f"The lab trains on {count(len(split.train), 'row')} and holds out {len(split.test):,}."]
    groups = problem.examples.groups
    if twins := int(np.isin(groups[split.test], groups[split.train]).sum()):
        have = count(twins, "test row has", "test rows have")
        sentences.append(
            f"{have} a twin among the training rows, which flatters this one split. The checks avoid that."
        )
    if scale_on == "all":
        sentences.append(
            "As in the original lab, the scaling uses all rows, so the test rows leak into it. The checks avoid that."
        )
    return " ".join(sentences)


def what_one_test_proves(problem: Problem, split: Split, matrix: Array, model: str) -> str:
    y, rows = problem.examples.y, int(matrix.sum())
    commoner = int(y[split.train].mean() > 0.5)
    baseline = float(np.mean(y[split.test] == commoner))
    low, high = intervals.wilson(int(np.trace(matrix)), rows)
    text = (
        f"On the lab's {count(rows, 'test row')}, {model} is right {count(int(np.trace(matrix)), 'time')} "
        f"({percent(np.trace(matrix) / rows)}; 95% interval {accuracy_interval(matrix)}). "
        f"Always answering {name(problem.classes[commoner])} scores {percent(baseline)}"
    )
    if low <= baseline <= high:
        return f"{text}, which is inside that interval, so this one test proves little."
    return f"{text}." + " With so few rows, this one test proves little about the true accuracy." * (high - low > 0.2)


def roc_and_calibration(study: Study, ranking: Sequence[str], probabilistic: Sequence[str]) -> Captioned:
    """Curves over the test rows of all splits. ROC curves are averaged, as scores differ in scale by split."""
    false_rates = np.linspace(0, 1, 201)
    curves = {}
    for model in ranking:
        each = [metrics.roc(y, scores) for _, y, scores in study.held_out[model]]
        true_rates = np.mean([np.interp(false_rates, *curve) for curve in each], axis=0)
        curves[model] = np.append(0, false_rates), np.append(0, true_rates)
    bins = {model: metrics.calibration(*study.pooled(model)) for model in probabilistic}
    said, seen, rows = bins[probabilistic[0]]
    miss = 100 * np.average(np.abs(said - seen), weights=rows)
    return figure(
        check_plots.plot_rates(curves, "False positive rate", "True positive rate"),
        check_plots.plot_rates(
            {model: b[:2] for model, b in bins.items()}, "Predicted probability", "Observed share", marker="o"
        ),
        point=f"{name(probabilistic[0])} ranks the rows with an AUC of "
        f"{study.scores(probabilistic[0], 'auc').mean():.3f}, "
        f"and its probabilities are off by {miss:.1f} points on average.",
        reading="The first panel is the ROC curve, averaged over the splits: the nearer the top left corner, "
        "the better, "
        "and guessing follows the diagonal. In the second, honest probabilities lie on the diagonal.",
    )


def has_few_values(values: Array) -> bool:
    return 1 < len(np.unique(values)) <= 10 < len(values)


def scattered(values: Array, seed: int) -> Array:
    """Spread out the points of an input with few values, which would all hide behind each other."""
    if not has_few_values(values):
        return values
    gap = np.diff(np.unique(values)).min()
    moved: Array = values + gap * np.random.default_rng(seed).uniform(-0.2, 0.2, len(values))
    return moved


def boundary(problem: Problem, inputs: Sequence[int], fits: Mapping[str, Fit]) -> Axes:
    """Plot up to three models over two inputs, or over the only one, with the others at their means."""
    X = problem.examples.X
    points = np.column_stack([scattered(X[:, at], seed=at) for at in inputs])
    axes = [span(values, 60, 0.05) for values in points.T]
    mesh = np.meshgrid(*axes)
    rows = np.tile(X.mean(axis=0), (mesh[0].size, 1))
    rows[:, inputs] = np.column_stack([values.ravel() for values in mesh])
    surfaces = {title: fit.scores(rows).reshape(mesh[0].shape) for title, fit in fits.items()}
    columns = [problem.inputs[at] for at in inputs]
    if len(inputs) == 1:
        return plots.plot_curves(axes[0], surfaces, columns[0], f"P({problem.classes[1]})")
    return plots.plot_boundary(points, problem.examples.y, (axes[0], axes[1]), surfaces, columns, problem.classes)
