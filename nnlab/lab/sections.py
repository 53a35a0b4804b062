"""The parts that all three reports share: the data, the comparison of models, and what a model relies on."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from nnlab.display import check_plots, plots, verdicts
from nnlab.display.figure import HALF, WIDE, figure, thinning_note
from nnlab.display.text import Blocks, Prose, bullets, count, measured, name, names, number, percent, prose, table
from nnlab.display.verdicts import METRICS, MODELS, capital
from nnlab.evaluation import explanation
from nnlab.evaluation.study import AUC_OVERLAP, FEWEST_CASES, Study, Verdict
from nnlab.models.examples import Array, Examples
from nnlab.models.fit import Fit
from nnlab.tables.problem import Problem

MOST_PANELS, MOST_ROWS = 4, 12
DIAGRAM_KEY = (
    "An edge is as thick as its weight is large: solid blue if positive, dashed red if negative. "
    "The number in a node is its bias."
)


def data(problem: Problem, origin: str) -> Blocks:
    X, y = problem.examples.X, problem.examples.y
    features = problem.encoder.names
    about = f"The table is {origin}. The lab uses {count(len(y), 'row')} and {count(len(features), 'feature')}"
    shown = problem.strongest_inputs[:MOST_PANELS]
    strongest = name(problem.inputs[shown[0]])
    which = f" These are the {len(shown)} inputs most correlated with it." if X.shape[1] > len(shown) else ""
    if problem.labels:
        negative, positive = problem.classes
        task = (
            f" to predict {name(problem.target)}. Of the rows, {int(y.sum()):,} ({percent(y.mean())}) are "
            f"{name(positive)}, the positive class, and {int(np.sum(y == 0)):,} are {name(negative)}."
        )
        panels = [plots.plot_classes(X[:, at], y, problem.inputs[at], problem.classes) for at in shown]
        point = f"The classes differ most in {strongest}." if X.shape[1] > 1 else f"How {strongest} differs by class."
        reading = f"Each outline is one class of the target.{which} The outermost bars include the most extreme values."
    else:
        task = f" to predict {name(problem.target)}, which runs from {measured(y.min())} to {measured(y.max())}."
        width = WIDE if len(shown) == 1 else HALF
        panels = [plots.plot_points(X[:, at], y, problem.inputs[at], problem.target, width=width) for at in shown]
        correlation = number(np.corrcoef(X[:, shown[0]], y)[0, 1], 2)
        point = f"{strongest} has a linear correlation of {correlation} with the target."
        reading = f"Each point is a row.{which}{thinning_note(len(y))}"

    rows = np.sort(problem.strongest_inputs[:MOST_ROWS])
    statistics = {
        "Mean": X.mean(axis=0),
        "SD": X.std(axis=0, ddof=1),
        "Least": np.array([measured(value) for value in X.min(axis=0)]),
        "Greatest": np.array([measured(value) for value in X.max(axis=0)]),
    }
    caption = f"The {len(rows)} of {X.shape[1]} inputs that are most correlated with the target."
    summary = table(
        {"Input": [problem.inputs[at] for at in rows]} | {key: values[rows] for key, values in statistics.items()},
        caption if len(rows) < X.shape[1] else None,
    )
    return Blocks(prose(about + task), bullets(problem.notes), summary, figure(*panels, point=point, reading=reading))


def affordable(asked: int, examples: Examples, cells: int, fewest: int = 10) -> int:
    """Scale a number of repeats down in proportion, once the table has more than `cells` cells."""
    return min(asked, max(fewest, round(asked * cells / examples.X.size)))


def scaled_down(problem: Problem, examples: Examples, what: str, asked: int, used: int) -> Blocks:
    rows, all_rows = len(examples.X), len(problem.examples.X)
    parts = [f"a random sample of {rows:,} of its {all_rows:,} rows"] * (rows < all_rows)
    parts += [f"{used:,} {what} instead of {asked:,}"] * (used < asked)
    return Blocks(parts and prose(f"Because the table is large, the checks use {' and '.join(parts)}."))


def score_text(study: Study, value: float, metric: str | None = None) -> str:
    return {"error": percent(value), "auc": f"{value:.3f}", "rmse": number(value)}[metric or study.metric]


def lowest_error(study: Study) -> str:
    best, how = study.best, "highest" if study.metric == "auc" else "lowest"
    mean, low, high = (score_text(study, value) for value in study.interval(best))
    return f"{capital(MODELS[best])} has the {how} mean {METRICS[study.metric]}, {mean} (95% interval {low} to {high})."


def comparison(problem: Problem, study: Study, found: Sequence[Verdict], *, key: bool = False) -> Blocks:
    """The scores of all models, the figure of their paired differences, and the verdicts."""
    models, metric = list(study.fits), study.metric
    error = "error" if problem.labels else "rmse"
    intervals = [[score_text(study, value, error) for value in study.interval(model, error)] for model in models]
    columns: dict[str, list[str]] = {
        "Model": models,
        f"Mean {METRICS[error]}": [mean for mean, _, _ in intervals],
        "95% interval": [f"{low} to {high}" for _, low, high in intervals],
    }
    remarks = []
    if problem.labels:
        columns["Mean AUC"] = [f"{study.scores(model, 'auc').mean():.3f}" for model in models]
    if metric == "auc":
        matrices = [study.confusion(model) for model in models]
        for heading, axis in ("Precision", 0), ("Recall", 1):
            columns[heading] = [percent(m[1, 1] / m.sum(axis)[1]) if m.sum(axis)[1] else "–" for m in matrices]
        remarks.append(
            "One class has under a fifth of the rows, so never answering it already gives a low error. The verdicts "
            "use AUC instead: the chance that a positive row is ranked above a negative one. Precision and recall "
            f"are for {name(problem.classes[1])}, over all test rows. Since an AUC rests on few rows, its intervals "
            f"are wider: the ratio of test to training rows is multiplied by {AUC_OVERLAP}."
        )
    if study.cases < FEWEST_CASES:
        cases = count(study.cases, "independent case") + " of the rarer class" * bool(problem.labels)
        remarks.append(
            f"With {cases}, fewer than {FEWEST_CASES}, the intervals cannot be trusted, and no winner is named."
        )
    for model, fits in study.fits.items():
        if unfinished := sum(not fit.converged for fit in fits):
            remarks.append(f"{capital(MODELS[model])} reached its step limit in {unfinished} of {len(fits)} fits.")

    factor = 100 if metric == "error" else 1
    label = {"error": "Test error (%)", "auc": "Test AUC", "rmse": f"Test RMSE of {problem.target}"}[metric]
    scores = {model: factor * study.scores(model) for model in models}
    means = {model: factor * np.array(study.interval(model)) for model in models}
    # Gaps to the baseline are plain from the first panel, and would dwarf the close contests.
    contests = {f"{v.model} − {v.against}": v for v in found if v.against != models[0]}
    gaps = {title: scores[v.model] - scores[v.against] for title, v in contests.items()}
    ends = {title: factor * np.array([v.difference, v.low, v.high]) for title, v in contests.items()}
    picture = figure(
        check_plots.plot_paired(scores, means, label),
        check_plots.plot_differences(
            gaps, ends, f"Difference in {METRICS[metric]}" + " (points)" * (metric == "error")
        ),
        point=lowest_error(study),
        reading="In the first panel a grey line joins the scores on one split, and black marks each mean with its "
        "interval. The second shows the differences split by split: an interval that crosses zero names no winner.",
        key=key,
    )
    caption = f"Scores on the held-out rows of {len(study.splits)} splits."
    return Blocks(table(columns, caption), remarks and prose(*remarks), picture, bullets(map(verdicts.sentence, found)))


class Reliance:
    """Which features one model of a study relies on, and how."""

    def __init__(self, problem: Problem, study: Study, model: str, seed: int) -> None:
        self.problem, self.study, self.model = problem, study, model
        self.losses = explanation.permutation_importance(study, model, problem.encoder.slices, seed)
        usable = np.array([bool(feature.input_names) for feature in problem.encoder.features])
        order = np.argsort(-self.losses.mean(axis=0), kind="stable")
        self.order = order[usable[order]]

    def telling_inputs(self) -> list[int]:
        """For each of the two most important features, return its input that is most correlated with the target."""
        ranks = np.argsort(self.problem.strongest_inputs)
        slices = [self.problem.encoder.slices[feature] for feature in self.order[:2]]
        return [columns.start + int(ranks[columns].argmin()) for columns in slices]

    def importance(self) -> Blocks:
        study, features = self.study, self.problem.encoder.names
        top = self.order[:MOST_ROWS]
        losses = self.losses[:, top] * (100 if study.metric == "error" else 1)
        label = {"error": "Rise in test error (points)", "auc": "Fall in AUC", "rmse": "Rise in RMSE"}[study.metric]
        means, spreads = losses.mean(axis=0), losses.std(axis=0)
        point = f"{capital(MODELS[self.model])} relies most on {name(features[top[0]])}."
        if len(features) == 1:
            point = f"{capital(MODELS[self.model])} does rely on {name(features[0])}, its only feature."
        if means[0] <= spreads[0]:
            point = f"No single feature clearly matters to {MODELS[self.model]}."
        reading = (
            "A bar shows how much worse the held-out rows are predicted when one feature is shuffled: "
            f"the mean of {count(len(losses), 'split')}, with its standard deviation."
        )
        if len(features) > 1:
            reading += " Features that stand in for each other share the credit."
        if len(top) < len(features):
            reading += f" These are the top {len(top)} of {len(features)}."
        if study.metric != "auc" and len(study.splits[0].test) > explanation.ROWS:
            reading += f" Each split lends {explanation.ROWS:,} of its test rows."
        baseline = next(iter(study.fits))
        unproven = study.verdict(self.model, baseline).outcome != "better" and prose(
            f"{capital(MODELS[self.model])} was not shown to beat the baseline, so what follows may describe noise."
        )
        bars = plots.plot_bars([features[at] for at in top], means, label, errors=spreads)
        return Blocks(unproven, figure(bars, point=point, reading=reading))

    def effects(self) -> Blocks:
        problem = self.problem
        label = f"P({problem.classes[1]})" if problem.labels else problem.target
        models = {model: self.study.fits[model][0] for model in dict.fromkeys([self.model, "ridge"])}
        panels, changes = zip(*(self._effect(at, models, label) for at in self.order[:MOST_PANELS]), strict=True)
        curves = [ax for ax in panels if ax.get_ylabel()]
        for ax in curves:
            limits = np.array([other.get_ylim() for other in curves])
            ax.set_ylim((-0.03, 1.03) if problem.labels else (limits.min(), limits.max()))
        what = f"probability of {name(problem.classes[1])}" if problem.labels else name(problem.target)
        lead = name(problem.encoder.names[self.order[0]])
        return Blocks(
            figure(
                *panels,
                point=f"Across {lead}, the predicted {what} spans {number(changes[0][0], 2)} to "
                f"{number(changes[0][1], 2)}.",
                reading="Each panel sets one feature to a value in every row, leaves the others as observed, and "
                "averages the predictions of the first split's model. It describes the model, not cause and effect.",
            )
        )

    def _effect(self, position: int, models: dict[str, Fit], label: str) -> tuple[Axes, tuple[float, float]]:
        feature, columns = self.problem.encoder.features[position], self.problem.encoder.slices[position]
        X = self.study.examples.X
        if feature.levels:
            settings = np.eye(len(feature.levels))[:MOST_ROWS, 1:]
            means = explanation.effect(models[self.model], X, columns, settings)
            ax = plots.plot_bars(feature.levels[:MOST_ROWS], means, f"{label} by {feature.name}", width=2.3)
        else:
            grid = span(X[:, columns.start])
            curves = {model: explanation.effect(fit, X, columns, grid[:, None]) for model, fit in models.items()}
            ax, means = plots.plot_curves(grid, curves, feature.name, label), curves[self.model]
        return ax, (means.min(), means.max())


def span(values: Array, points: int = 50, margin: float = 0.0) -> Array:
    """Return an even grid over a column's values. In a long table, the extreme 1% are left out."""
    low, high = np.quantile(values, [0.005, 0.995] if len(values) > 1000 else [0, 1])
    low, high = (values.min(), values.max()) if low == high else (low, high)
    pad = margin * (high - low) if high > low else 1.0
    grid: Array = np.linspace(low - pad, high + pad, points)
    return grid


def observed_range(problem: Problem) -> Prose:
    numeric = [feature for feature in problem.encoder.features if not feature.levels]
    ranges = "; ".join(f"{name(f.name)} from {measured(f.low)} to {measured(f.high)}" for f in numeric[:MOST_PANELS])
    others = f", and likewise for {names((f.name for f in numeric[MOST_PANELS:]), 2)}" * (len(numeric) > MOST_PANELS)
    return prose(
        "All errors in this report hold for interpolation: for new rows drawn like these, within the observed range"
        + (f" ({ranges}{others})." if numeric else "."),
        "They say nothing of rows outside it, of another population, or of what causes what.",
    )
