"""How often a report's conclusions are right, on simulated tables whose truth is known.

python -m benchmarks.calibration [TABLES] [SECTION...] [--seed SEED]

Each table goes through `prepare`, `contenders` and `examine`, as in a report. The guesses need only `prepare`.
"""

import argparse
import zlib
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
from scipy import optimize, stats

from benchmarks import guesses
from benchmarks import simulated as sim
from nnlab.evaluation.effects import find_effects
from nnlab.evaluation.roles import contenders
from nnlab.evaluation.scaling import choose_scales
from nnlab.evaluation.study import examine
from nnlab.preparing.problem import prepare
from nnlab.reading.frame import Table

NEW_ROWS = 2000
ANY_ROWS = 0  # The table draws its own number.
HELPS = ("helps", "probably helps")


def problem_of(frame, **choices):
    group = "person" if "person" in frame else None
    return prepare(Table(frame.reset_index(drop=True), {}, []), target="y", group=group, **choices)


def study_of(problem, models=3, log="auto"):
    """Check the first few contenders. The later ones cost the most, and some outcomes do not depend on them."""
    return examine(problem, dict(list(contenders(problem.distinct, 0).items())[:models]), log=log)


def false_alarms(make, rng, rows):
    problem = problem_of(make(rng, rows))
    study = study_of(problem)
    return {"Signal": study.signal.found, "Helps, or probably": study.answer in HELPS}


def answers(make, rng, rows):
    study = study_of(problem_of(make(rng, rows)))
    shares = {answer.capitalize(): study.answer == answer for answer in (*HELPS, "cannot tell", "no better")}
    return {"Curvature": study.curvature.found, "Helps, or probably": study.answer in HELPS} | shares


def signal(make, rng, rows):
    return {"Signal": study_of(problem_of(make(rng, rows)), 1).signal.found}


def power(make, rng, rows):
    frame = make(rng, rows)
    return {"Signal": study_of(problem_of(frame), 1).signal.found, "F or likelihood ratio": classical_p(frame) <= 0.05}


def classical_p(frame):
    X = np.column_stack([np.ones(len(frame)), frame.drop(columns="y")])
    rows, slopes = len(X), X.shape[1] - 1
    if pd.api.types.is_numeric_dtype(frame.y):
        left = np.linalg.lstsq(X, frame.y)[1][0]
        ratio = (rows * np.var(frame.y) - left) / slopes / (left / (rows - slopes - 1))
        return stats.f.sf(ratio, slopes, rows - slopes - 1)
    y = (frame.y == "yes").to_numpy()
    full = optimize.minimize(lambda w: (np.logaddexp(0, X @ w) - y * (X @ w)).sum(), np.zeros(slopes + 1)).fun
    return stats.chi2.sf(2 * (rows * stats.entropy([y.mean(), 1 - y.mean()]) - full), slopes)


def equivalence(make, rng, rows, models):
    """The true gap is that of the study's own fits on new rows. Each line's mean lies just outside the 5% margin."""
    study, new = study_of(problem_of(make(rng, rows)), models), make(rng, NEW_ROWS)
    X, y, (against, model) = new.drop(columns="y").to_numpy(), new.y.to_numpy(), list(study.models)[-2:]
    errors = [
        np.sqrt(np.mean([(fit.scores(X) - y) ** 2 for fit in study.held_out.fits[name]])) for name in (model, against)
    ]
    return {"True gap": 1 - errors[0] / errors[1], "Equivalent": study.verdict(model, against).equivalent}


def coverage(make, rng, rows):
    problem, new = problem_of(make(rng, rows)), make(rng, NEW_ROWS)
    low, high = study_of(problem).saved.predict_interval(new.drop(columns="y")).T
    return {"New rows inside the 90% interval": np.mean((low <= new.y) & (new.y <= high))}


def gaps(make, rng, rows):
    """The truth is a line, so the linear model predicts."""
    frame, new, errors = make(rng, rows), make(rng, NEW_ROWS), []
    frame.iloc[:, :-1] = frame.iloc[:, :-1].mask(rng.random((rows, frame.shape[1] - 1)) < 0.2)
    for missing in "fill", "drop":
        problem = problem_of(frame, missing=missing)
        model = contenders(problem.distinct, 0)["ridge"].fit_problem(problem)
        errors.append(np.sqrt(np.mean((model.predict(new.drop(columns="y")) - new.y) ** 2)))
    return {"RMSE after filling, against dropping": errors[0] / errors[1] - 1}


def effect_coverage(make, rng, rows):
    """The true slope of x0 is 1, or 2 where the spread grows."""
    frame = make(rng, rows)
    problem = problem_of(frame, time="date" if "date" in frame else None)
    effect = find_effects(problem, choose_scales(problem, "auto")).each[0]
    return {
        "The 95% interval holds the true slope": effect.low <= (2 if make is sim.fanning_line else 1) <= effect.high
    }


def needless_logs(make, rng, rows):
    problem = problem_of(make(rng, rows))
    new = make(rng, NEW_ROWS)
    chosen, plain = (study_of(problem, 2, log) for log in ("auto", "off"))
    errors = [np.sqrt(np.mean((study.saved.predict(new) - new.y) ** 2)) for study in (chosen, plain)]
    return {"Any logarithm": chosen.scales.has_logs, "At a cost of over 5%": errors[0] > 1.05 * errors[1]}


def number(truth):
    return partial(sim.numbers, truth=truth)


def line(r_squared):
    return number(lambda X: np.sqrt(r_squared / (1 - r_squared)) * X[:, 0])


def odds(slope, intercept=0):
    return partial(sim.classes, truth=lambda X: intercept + slope * X[:, 0])


def bent(size):
    return number(lambda X: X[:, 0] + size * X[:, 0] * X[:, 1])


def of_any_length(makers):
    return [(truth, make, (ANY_ROWS,)) for truth, make in makers.items()]


# For each section: what is measured, then its lines as (truth, how to make a table, numbers of rows).
SECTIONS = {
    "noise": (
        false_alarms,
        ("Normal target", sim.numbers, (20, 100, 500)),
        ("Skewed target and features", sim.skewed, (20, 100, 500)),
        ("Two even classes", partial(sim.labels, shares=(0.5, 0.5)), (20, 100, 500)),
        ("A class of 5%", partial(sim.labels, shares=(0.95, 0.05)), (100, 500)),
        ("Four classes", partial(sim.labels, shares=(0.5, 0.3, 0.1, 0.1)), (100,)),
        ("Unequal groups", sim.people, (60, 300)),
        ("Unequal groups, classes", partial(sim.people, as_classes=True), (120,)),
        ("Copied rows", partial(sim.copied, make=sim.numbers), (200,)),
        ("Copied rows, classes", partial(sim.copied, make=sim.classes), (200,)),
        ("100 features", partial(sim.numbers, features=100), (40,)),
        ("100 features, classes", partial(sim.classes, features=100), (40,)),
    ),
    "power": (
        power,
        ("Line, R² 0.5", line(0.5), (20, 40)),
        ("Line, R² 0.2", line(0.2), (40, 100)),
        ("Line, R² 0.05", line(0.05), (100, 300)),
        ("Line, R² 0.02", line(0.02), (500,)),
        ("Log odds 1.5 x", odds(1.5), (40,)),
        ("Log odds 0.5 x", odds(0.5), (100, 300)),
        ("Log odds 0.7 x − 2.5", odds(0.7, -2.5), (300,)),
    ),
    "effects": (
        signal,
        ("XOR of two signs, 5% flipped", sim.xor, (200,)),
        ("x1 x2 + N(0, 1)", number(lambda X: X[:, 0] * X[:, 1]), (200,)),
        ("Within groups only", partial(sim.people, within=0.5), (200,)),
        ("Between groups only", partial(sim.people, between=1.5), (200,)),
        ("A walk + 0.5 × another", partial(sim.walks, effect=0.5), (100, 300)),
        ("The same, with drift and seasons", partial(sim.walks, effect=0.5, drift=0.5, season=12), (100, 300)),
        ("The same in 15 groups, with drift", partial(sim.panel, effect=0.5), (300,)),
    ),
    "time": (
        false_alarms,
        ("Two random walks", sim.walks, (50, 300)),
        ("With drift", partial(sim.walks, drift=0.5), (50, 300)),
        ("With a shared season of 12", partial(sim.walks, season=12), (50, 300)),
        ("With a shared season of 52", partial(sim.walks, season=52), (300,)),
        ("Five walks, with drift and a season of 7", partial(sim.walks, drift=0.5, season=7, features=4), (100,)),
        ("Two walks with drift in each of 15 groups", sim.panel, (300,)),
    ),
    "trends": (signal, ("Two unrelated straight trends", sim.straight_trends, (20, 50, 300))),
    "answers": (
        answers,
        ("Line, R² 0.5", line(0.5), (20, 100, 500)),
        ("Line, with a spread that grows", sim.fanning_line, (100,)),
        ("Line, with skewed errors", sim.skewed_line, (100,)),
        ("Line, in unequal groups", partial(sim.people, within=1, between=1), (120,)),
        ("Log odds 2 x", odds(2), (40, 200)),
        ("A power law", sim.power_law, (50, 200)),
        ("x1 + 0.8 x1 x2 + N(0, 1)", bent(0.8), (100,)),
    ),
    "equivalence of line and mean": (partial(equivalence, models=2), ("Line, R² 0.15", line(0.15), (100, 200, 500))),
    "equivalence of network and line": (partial(equivalence, models=3), ("x1 + 0.5 x1 x2", bent(0.5), (200,))),
    "coverage": (coverage, ("Line, R² 0.5", line(0.5), (50,)), ("Line, skewed errors", sim.skewed_line, (50, 200))),
    "intervals of effects": (
        effect_coverage,
        ("Line", number(lambda X: X[:, 0]), (50, 200)),
        ("Line, with a spread that grows", sim.fanning_line, (50, 200)),
        ("Line, in 15 unequal groups", partial(sim.people, within=1, between=1), (90,)),
        ("Line, with errors that last in time", sim.drifting_errors, (50, 200)),
        ("Log odds x", odds(1), (50, 200)),
    ),
    "needless logarithms": (
        needless_logs,
        ("Line in positive sizes", sim.positive_line, (50, 200)),
        ("The same, with a spread that grows", partial(sim.positive_line, spread_grows=True), (50, 200)),
    ),
    "gaps": (
        gaps,
        ("4 correlated features, a fifth missing", partial(sim.correlated, features=4), (200,)),
        ("10 correlated features, a fifth missing", partial(sim.correlated, features=10), (200,)),
    ),
    "guesses on innocent tables": (guesses.innocent, *of_any_length(guesses.INNOCENT)),
    "guesses on faulty tables": (guesses.faulty, *of_any_length(guesses.FAULTY)),
}


def measure(section, position, rows, seed, table):
    outcome, *lines = SECTIONS[section]
    truth, make, _ = lines[position]
    return outcome(make, np.random.default_rng([seed, table, rows, zlib.crc32((section + truth).encode())]), rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="?", type=int, default=200)
    parser.add_argument("sections", nargs="*", help=f"the start of any of: {', '.join(SECTIONS)}")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--workers", type=int)
    asked = parser.parse_args()
    if unknown := [start for start in asked.sections if not any(name.startswith(start) for name in SECTIONS)]:
        parser.error(f"no section starts with {unknown[0]!r}")
    with ProcessPoolExecutor(asked.workers) as executor:
        for section in (name for name in SECTIONS if name.startswith(tuple(asked.sections) or "")):
            print(f"\n### {section.capitalize()}, {asked.tables} tables a line\n")
            means = []
            for position, (truth, _, sizes) in enumerate(SECTIONS[section][1:]):
                for rows in sizes:
                    each = executor.map(partial(measure, section, position, rows, asked.seed), range(asked.tables))
                    means.append(pd.DataFrame(each).mean())
                    if len(means) == 1:
                        print(f"| Truth | Rows | {' | '.join(means[0].index)} |\n|---|--:|{'--:|' * len(means[0])}")
                    print(f"| {truth} | {rows or 'varied'} | {percentages(means[-1])} |", flush=True)
            if SECTIONS[section][0] is false_alarms:
                print(f"| **All** | | {percentages(pd.DataFrame(means).mean())} |")


def percentages(shares):
    return " | ".join(f"{share:.1%}" for share in shares)


if __name__ == "__main__":
    main()
