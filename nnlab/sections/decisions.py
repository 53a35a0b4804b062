"""What was decided about the table, in plain text."""

from nnlab.preparing.problem import Problem


def notes(problem: Problem) -> list[str]:
    return problem.notes


def cautions(problem: Problem) -> list[str]:
    return problem.cautions


def alarms(problem: Problem) -> list[str]:
    return problem.alarms
