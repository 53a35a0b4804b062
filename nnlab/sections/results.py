"""The results file. docs/commands.md lists its keys."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from nnlab.catalogue import Named
from nnlab.estimators.model_file import plain
from nnlab.evaluation.effects import Effect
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
        "columns": _columns(study),
        "standing": asdict(study.standing) | {"on_new_individuals": study.on_new_individuals},
        **_reliance(study),
        "effects": list(map(_effect, study.effects.each)),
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


def _columns(study: Study) -> list[dict[str, Any]]:
    problem = study.problem
    scales = {problem.target: None if problem.labels else "log" if study.scales.log_target else "linear"}
    for feature, part in zip(problem.encoder.features, problem.encoder.slices, strict=True):
        if not feature.levels:
            scales[feature.name] = "log" if study.scales.log_inputs[part.start] else "linear"
    return [asdict(column) | {"scale": scales.get(column.name)} for column in problem.columns]


def _reliance(study: Study) -> dict[str, Any]:
    if study.saved.is_constant:
        return {"importance": {}}
    reliance = study.reliance
    return {"importance": {study.problem.encoder.names[at]: reliance.losses[:, at].mean() for at in reliance.order}}


def _effect(effect: Effect) -> dict[str, Any]:
    about = {
        "against": effect.input.against,
        "odds": effect.classes,
        "between_groups": effect.between,
        "lacking": effect.lack,
    }
    numbers = {"estimate": effect.estimate, "low": effect.low, "high": effect.high}
    return {"input": effect.input.name} | numbers | {key: value for key, value in about.items() if value is not None}
