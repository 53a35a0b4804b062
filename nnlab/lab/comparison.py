"""The section "Does it hold?", and the others that follow from a contest of models."""

import numpy as np

from nnlab.display import check_plots
from nnlab.display.figure import Captioned, figure
from nnlab.display.text import (
    Blocks,
    Prose,
    bullets,
    escape,
    measured,
    name,
    names,
    number,
    numbers,
    percent,
    prose,
    table,
)
from nnlab.errors import InputError, count, quoted
from nnlab.evaluation import metrics
from nnlab.evaluation.randomisation import Evidence
from nnlab.evaluation.study import FEWEST_CASES, MARGIN, Verdict
from nnlab.lab import finding, fitted, learnt, methods
from nnlab.lab.contest import METRICS, Contest
from nnlab.lab.description import MOST_PANELS, strongest_features
from nnlab.lab.learners import Own

MEANINGS = {
    "rmse": "RMSE is the root of the mean squared miss, in the target's own unit.",
    "error": "The error rate is the share of wrong answers.",
    "log_loss": "Log loss also judges the probabilities, and punishes confident mistakes most; lower is better.",
    "auc": "AUC is the chance that a case of a class is ranked above a case outside it; guessing scores 0.5.",
}


class Comparison(Contest):
    """Shows as the scores of all models, the verdicts between them, and the two tests."""

    def _ipython_display_(self) -> None:
        from IPython.display import display

        display(Blocks(self._scores(), self._remarks(), self._verdicts(), self._differences(), self._tests()))

    def _scores(self) -> Blocks:
        study, main = self.study, "error" if self.problem.labels else "rmse"
        scores = [value for model in self.models for value in study.interval(model, main)]
        texts = np.array(list(map(percent, scores)) if main == "error" else numbers(scores, 3)).reshape(-1, 3)
        columns: dict[str, list[str]] = {
            "Model": [self.names[model] for model in self.models],
            METRICS[main] if main == "rmse" else "Error rate": list(texts[:, 0]),
            "95% interval": [_between(low, high) for _, low, high in texts],
        }
        explained = [main]
        if self.problem.labels:
            summary, explained = study.summary().values(), ["error", "log_loss", "auc"]
            columns["Log loss"] = [f"{own['log_loss']:.3f}" if "log_loss" in own else "–" for own in summary]
            columns["AUC"] = [f"{own['mean_auc']:.3f}" for own in summary]
        if study.examples.has_rare_class:
            matrices = [study.confusion(model) for model in self.models]
            for heading, axis in ("Precision", 0), ("Recall", 1):
                columns[heading] = [percent(m[1, 1] / m.sum(axis)[1]) if m.sum(axis)[1] else "–" for m in matrices]
        caption = [f"Scores over all held-out rows of {len(study.splits)} splits.", *map(MEANINGS.get, explained)]
        if "Recall" in columns:
            label = self.problem.classes[1]
            caption.append(
                f"Precision is the share of answers “{label}” that are right; recall, the share of such cases found."
            )
        return Blocks(table(columns, " ".join(filter(None, caption))))

    def _remarks(self) -> Prose | None:
        study, remarks = self.study, []
        rows, all_rows = len(study.examples.X), len(self.problem.distinct.X)
        if rows < all_rows:
            remarks.append(f"Because the table is large, the checks use {rows:,} of its {all_rows:,} rows.")
        if len(study.splits) < study.asked_splits and not self.problem.time and all_rows > study.asked_splits:
            remarks.append(f"To save time, there are {len(study.splits)} splits instead of {study.asked_splits}.")
        if study.cases < FEWEST_CASES:
            cases = count(study.cases, "independent case") + (" of the rarer class" if self.problem.labels else "")
            remarks.append(
                f"With {cases}, fewer than {FEWEST_CASES}, the intervals cannot be trusted to name a winner."
            )
        for key, model in self.models.items():
            title = escape(self.names[key])
            if isinstance(model, Own) and (most := model.most_rows(study.examples)) < len(study.splits[0].train):
                remarks.append(f"To save time, the {title} trains on a random {most:,} rows of each split.")
            if unfinished := sum(not fit.converged for fit in study.fits[key]):
                remarks.append(f"The {title} reached its step limit in {unfinished} of {len(study.splits)} fits.")
        return prose(*remarks) if remarks else None

    def _verdicts(self) -> Blocks:
        gaps = [_gaps(verdict) for verdict in self.verdicts]
        columns = {
            "Comparison": [f"{self.names[v.model]} against {self.names[v.against]}" for v in self.verdicts],
            "Verdict": [_outcome(verdict) for verdict in self.verdicts],
            "Difference (95% interval)": [
                f"{METRICS[v.metric]} {gap} ({_between(low, high)})"
                for v, (gap, low, high) in zip(self.verdicts, gaps, strict=True)
            ],
        }
        caption = (
            "Each difference is the first model's score less the second's. A model is better or worse only if the "
            "interval excludes zero. “Not distinguishable” is no proof of a tie: the interval shows what could have "
            f"been missed. “All but equal” means that all of it lies within {MARGIN:.0%} of the simpler model's score."
        )
        return Blocks(table(columns, caption, words=columns))

    def _differences(self) -> Captioned | None:
        if not self.questions:
            return None
        study, verdict = self.study, self.verdicts[0]
        metric, model, against = verdict.metric, self.names[verdict.model], self.names[verdict.against]
        gaps = study.scores(verdict.model, metric) - study.scores(verdict.against, metric)
        wins = int(np.sum(gaps > 0 if metric == "auc" else gaps < 0))
        point = f"The {escape(model)} beats the {escape(against)} in {wins} of {len(gaps)} splits."
        overall = verdict.low, verdict.difference, verdict.high
        return figure(
            check_plots.plot_differences(gaps, overall, f"Difference in {METRICS[metric]}"),
            point=point if gaps.any() else "The two models tie in every split.",
            reading=f"Each dot is one split: the score of the {escape(model)} less that of the {escape(against)}. "
            "Black marks the difference over all splits, with its interval.",
        )

    def _tests(self) -> Prose | None:
        signal, curvature = self.study.signal, self.study.curvature
        shuffled = "once trends and seasons are taken out, and the rest" if self.problem.time else "when"
        return bullets(
            [
                f"**Is there a signal?** {'Yes' if signal.found else 'Not found'} ({_p_value(signal)}). "
                f"The *p-value* is how often the features explain as much {shuffled} "
                f"{'' if self.problem.time else 'the target '}is shuffled, which breaks any real link.",
                "**Is there more than a straight line or boundary can hold?** "
                f"{'Yes' if curvature.found else 'Not found'} ({_p_value(curvature)}). "
                "This is the same kind of test, on what a linear model leaves unexplained.",
            ]
        )

    @property
    def answer(self) -> str:
        """A sentence on whether a network helps."""
        return finding.does_a_network_help(self) if self.asks_if_a_network_helps else ""

    def learnt(self) -> Blocks:
        return learnt.section(self)

    def methods(self) -> Blocks:
        return methods.section(self)

    def boundary(self, *models: str) -> Captioned:
        """Draw up to three models, as fitted on the first split, over the two most telling inputs."""
        inputs = self.problem.strongest_inputs[:2].tolist()
        fits = {self.names[model]: self.study.fits[model][0] for model in models if model in self.models}
        if not 1 <= len(fits) <= 3:
            raise InputError(f"boundary draws one to three of the models {quoted(self.models)}.")
        ax, reading = fitted.boundary(self.problem, inputs, fits)
        point = f"How the models divide the classes by {names(self.problem.inputs[at] for at in inputs)}."
        return figure(ax, point=point, reading=reading)

    def probabilities(self) -> Captioned:
        """ROC and calibration, for two classes. ROC curves are averaged, as scores differ in scale by split."""
        study, false_rates, curves, bins = self.study, np.linspace(0, 1, 201), {}, {}
        for model in list(self.models)[1:]:
            each = [np.interp(false_rates, *metrics.roc(y, scores)) for _, y, scores in study.held_out[model]]
            curves[self.names[model]] = np.append(0, false_rates), np.append(0, np.mean(each, axis=0))
            if study.fits[model][0].probabilistic:
                bins[self.names[model]] = metrics.calibration(*study.pooled(model))
        panels, point = [check_plots.plot_rates(curves, "False positive rate", "True positive rate")], ""
        if bins:
            shares = {title: own[:2] for title, own in bins.items()}
            panels.append(check_plots.plot_rates(shares, "Predicted probability", "Observed share", marker="o"))
            title, (said, seen, rows) = next(iter(bins.items()))
            miss = 100 * np.average(np.abs(said - seen), weights=rows)
            point = f"The probabilities of the {escape(title)} are off by {miss:.1f} percentage points on average."
        return figure(
            *panels,
            point=point,
            reading="The first panel is the ROC curve: as a model's threshold falls, it finds more positive cases (up) "
            "and raises more false alarms (right). The area under the curve is the AUC, and guessing follows the "
            "diagonal. In the second, honest probabilities lie on the diagonal.",
        )

    def limits(self) -> Prose:
        problem = self.problem
        features = [problem.encoder.features[at] for at in strongest_features(problem)]
        numeric = [feature for feature in features if not feature.levels][:MOST_PANELS]
        ranges = "; ".join(f"{name(f.name)} from {measured(f.low)} to {measured(f.high)}" for f in numeric)
        if problem.time:
            lead = f"All errors are for rows later by {name(problem.time)} than those that the model learnt from."
        else:
            lead = "All errors hold for interpolation: for new rows drawn like these, within the observed ranges"
            lead += f" (such as {ranges})." if numeric else "."
        return prose(
            lead,
            problem.group and f"They are for values of {name(problem.group)} that the model has not met.",
            "They say nothing of another population, or of what causes what.",
            "Only the models above were tried, and another kind might do better.",
        )


def _p_value(evidence: Evidence) -> str:
    return "p ≤ 0.002" if evidence.p_value <= 0.002 else f"p = {evidence.p_value:.2g}"


def _between(low: str, high: str) -> str:
    return f"about {low}" if low == high else f"{low} to {high}"


def _outcome(verdict: Verdict) -> str:
    if verdict.outcome != "too little data" and verdict.low == verdict.high == 0:
        return "a tie"
    if verdict.equivalent:
        return "all but equal" if verdict.outcome == "not distinguishable" else f"{verdict.outcome}, but all but equal"
    return verdict.outcome


def _gaps(verdict: Verdict) -> list[str]:
    """Write a difference and its interval, so that each end shows on which side of zero it lies."""
    factor, unit = (100, " points") if verdict.metric == "error" else (1, "")
    gap, low, high = (number(factor * end, 2, signed=True) for end in (verdict.difference, verdict.low, verdict.high))
    return [gap + unit, low, high]
