"""A methods paragraph to paste into a paper, with its references."""

from importlib.metadata import version

from nnlab.display.text import Blocks, bullets, markup, prose
from nnlab.errors import count
from nnlab.evaluation.study import Study
from nnlab.sections import curves
from nnlab.sections.data import logged_columns

# By how the paragraph cites them.
REFERENCES = {
    "Apley and Zhu 2020": "Apley, D. W. and Zhu, J. (2020). Visualizing the effects of predictor variables in black "
    "box supervised learning models. *Journal of the Royal Statistical Society B* 82, 1059-1086.",
    "Breiman 2001": "Breiman, L. (2001). Random forests. *Machine Learning* 45, 5-32.",
    "Cribari-Neto 2004": "Cribari-Neto, F. (2004). Asymptotic inference under heteroskedasticity of unknown form. "
    "*Computational Statistics & Data Analysis* 45, 215-233.",
    "Hemerik, Goeman and Finos 2020": "Hemerik, J., Goeman, J. J. and Finos, L. (2020). Robust testing in generalized "
    "linear models by sign flipping score contributions. *Journal of the Royal Statistical Society B* 82, 841-864.",
    "Hoerl and Kennard 1970": "Hoerl, A. E. and Kennard, R. W. (1970). Ridge regression: biased estimation for "
    "nonorthogonal problems. *Technometrics* 12, 55-67.",
    "le Cessie and van Houwelingen 1992": "le Cessie, S. and van Houwelingen, J. C. (1992). Ridge estimators in "
    "logistic regression. *Applied Statistics* 41, 191-201.",
    "Nadeau and Bengio 2003": "Nadeau, C. and Bengio, Y. (2003). Inference for the generalization error. "
    "*Machine Learning* 52, 239-281.",
    "Ojala and Garriga 2010": "Ojala, M. and Garriga, G. C. (2010). Permutation tests for studying classifier "
    "performance. *Journal of Machine Learning Research* 11, 1833-1863.",
}
ERRORS = {
    "HC4": "HC4 standard errors (Cribari-Neto 2004)",
    "Wald": "Wald intervals",
    "groups": "a jackknife over the groups",
    "time": "a jackknife over five stretches of time",
}


def section(study: Study) -> Blocks:
    paragraph = prose(*_design(study), *_inference(study), *_explanation(study))
    return Blocks(paragraph, bullets(full for cited, full in REFERENCES.items() if f"({cited})" in paragraph.markdown))


def _design(study: Study) -> list[str | None]:
    problem = study.problem
    rows = len(study.held_out.examples.X)
    splits = len(study.held_out.splits)
    linear = "least squares with a ridge penalty (Hoerl and Kennard 1970)"
    if problem.labels:
        kind = "multinomial logistic" if len(problem.labels) > 2 else "logistic"
        linear = f"{kind} regression with a ridge penalty (le Cessie and van Houwelingen 1992)"
    scheme = f"{splits} cross-validation splits"
    if problem.time:
        scheme = markup(
            t"{splits} splits that each tested on rows later by {problem.time:name} than their training rows"
        )
    logs = logged_columns(problem, study.scales)
    return [
        markup(t"We predicted {problem.target:name} from {count(len(problem.encoder.names), 'feature')} in"),
        f"{count(len(problem.distinct.X), 'row')}, using nnlab {version('nnlab')}.",
        logs and f"We took logarithms of {logs}, a choice made once, before the splits.",
        f"We compared a constant baseline, {linear}, and a neural network",
        f"with one hidden layer of tanh units and weight decay, on {scheme}.",
        f"These used a sample of {rows:,} rows." if rows < len(problem.distinct.X) else "",
        problem.group and markup(t"Rows that share a value of {problem.group:name} stayed on one side of each split."),
        "Standardisation and both penalties were learnt from each split's training rows alone.",
        "So was the filling of missing values from the other features." if study.held_out.examples.has_gaps else "",
    ]


def _inference(study: Study) -> list[str]:
    loss = "log loss" if study.problem.labels else "RMSE of the logarithm" if study.scales.log_target else "RMSE"
    curvature = ", and any beyond a linear one by flipping the signs of residuals (Hemerik, Goeman and Finos 2020)"
    adjusted = ", with nnlab's own adjustments" if any(verdict.adjusted for verdict in study.verdicts) else ""
    return [
        f"Differences in held-out {loss} have 95% intervals corrected for the overlap of the splits",
        f"(Nadeau and Bengio 2003){adjusted}.",
        "At the 5% level, any association between features and target was tested by",
        f"permutation (Ojala and Garriga 2010){curvature if study.may_be_curved else ''}.",
        "The model with the lowest held-out loss, or a simpler one within 1% of it, was refitted on all rows.",
        "A simpler model that made no mistake was preferred." if study.why_saved == "faultless" else "",
        "Given a signal, the baseline was passed over." if study.why_saved == "signal" else "",
    ]


def _explanation(study: Study) -> list[str]:
    sentences = []
    if not all(effect.lack for effect in study.effects.each):
        sentences.append(f"Effects come from one unpenalised linear fit, with {ERRORS[study.effects.errors]}.")
    if study.saved.is_constant:
        return sentences
    if len(study.reliance.order) > 1:
        sentences.append("The importance of features was measured by permutation (Breiman 2001).")
    drawn = curves.drawable(study).values() if curves.are_shown(study) else ()
    if any(curve.shape != "labels" for curve in drawn) and len(study.problem.labels) <= 2:
        sentences.append("The saved model's curves are its accumulated local effects (Apley and Zhu 2020).")
    return sentences
