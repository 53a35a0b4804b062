"""Words that several sections share."""

from nnlab.evaluation.study import Study

METRICS = {"error": "error rate", "auc": "AUC", "rmse": "RMSE", "log_loss": "log loss"}


def whom(study: Study) -> str:
    """Name the cases that the errors hold for."""
    noun = "cases" if study.problem.labels else "rows"
    return f"later {noun}" if study.problem.time else f"new {noun}"
