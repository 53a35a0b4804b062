"""The results file. docs/commands.md lists its keys."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from nnlab.catalogue import Named
from nnlab.estimators.model_file import plain
from nnlab.evaluation.study import Study
from nnlab.sections.finding import Finding


def document(
    lab: str,
    study: Study,
    finding: Finding,
    known: Named | None,
    settings: Mapping[str, Any],
    own_results: Mapping[str, Any],
    own_sheet: Mapping[str, Any],
) -> Any:
    problem = study.problem
    first = study.verdicts[0]
    answered = {"answer": study.answer} if study.answer else {}
    summary = {
        "format": 1,
        "lab": lab,
        "title": known.title if known else f"Predicting {problem.target} in {settings['data']}",
        "parameters": settings,
        "target": problem.target,
        "features": problem.encoder.names,
        "classes": problem.classes,
        "headline": finding.headline,
        "finding": finding.text,
        **own_results,
        "signal": {"p_value": study.signal.p_value, "found": study.signal.found},
        "curvature": {"p_value": study.curvature.p_value, "found": study.curvature.found},
        **answered,
        "repeated": study.held_out.summary(),
        "verdicts": [asdict(verdict) for verdict in study.verdicts],
        "recommended": study.recommended,
        "sheet": {
            **own_sheet,
            "verdict": f"{first.model} against {first.against}: {first.outcome}",
            "difference": first.difference,
            "low": first.low,
            "high": first.high,
            **answered,
            "recommended": study.recommended,
        },
    }
    return plain(summary)
