"""How often the verdicts are right, on simulated tables whose truth is known.

python -m benchmarks.calibration [TABLES] [SCENARIO...]

Each table goes through the models and splits that the notebooks use by default.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import pandas as pd

from nnlab import LogisticRegression, MLPClassifier
from nnlab.estimators.classroom import LabNetwork, LabPerceptron
from nnlab.estimators.linear import Majority, Mean, Ridge
from nnlab.evaluation.splits import random_folds, stratified_splits
from nnlab.evaluation.study import compare
from nnlab.evaluation.tuning import NestedSize
from nnlab.models.restarts import Recipe
from nnlab.tables.frame import Table
from nnlab.tables.problem import prepare

FEATURES = 4


def noise(share, rng, X):
    return rng.permutation(len(X)) < round(share * len(X))


def effect(shift, rng, X):
    return rng.logistic(size=len(X)) < 2 * X[:, 0] + shift


def exact_rule(rng, X):
    X[:, 1] = X[:, 0] + 0.1 * X[:, 1]
    return X[:, 1] > X[:, 0]


def xor(rng, X):
    return (X[:, 0] * X[:, 1] > 0) ^ (rng.random(len(X)) < 0.05)


def numeric(signal, rng, X):
    return signal(X) + rng.normal(size=len(X))


SCENARIOS = {
    "noise, balanced": (partial(noise, 0.5), (40, 100, 500)),
    "noise, 30% positive": (partial(noise, 0.3), (40, 100, 500)),
    "noise, 10% positive": (partial(noise, 0.1), (100, 200, 500)),
    "linear effect, balanced": (partial(effect, 0), (200,)),
    "linear effect, about 10% positive": (partial(effect, -3.4), (300,)),
    "exact linear rule on two similar features": (exact_rule, (300,)),
    "XOR of two signs, 5% flipped": (xor, (200,)),
    "numeric noise": (partial(numeric, lambda X: 0), (40, 100, 500)),
    "straight line": (partial(numeric, lambda X: 2 * X[:, 0]), (40, 100, 500)),
    "straight line, almost exact": (partial(numeric, lambda X: 300 * X[:, 0]), (40,)),
    "line with half the variance": (partial(numeric, lambda X: X[:, 0]), (40, 100, 200)),
    "product of two features": (partial(numeric, lambda X: 2 * X[:, 0] * X[:, 1]), (200,)),
}


def verdicts(scenario: str, rows: int, seed: int) -> dict[str, bool]:
    """Return, for each comparison, whether the report would say "better"."""
    rng = np.random.default_rng([seed, rows, list(SCENARIOS).index(scenario)])
    X = rng.normal(size=(rows, FEATURES))
    y = SCENARIOS[scenario][0](rng, X).astype(float)
    frame = pd.DataFrame(X).add_prefix("x").assign(y=y)
    examples = prepare(Table(frame, {}, []), classify=None, target="y").examples
    if examples.is_classification:
        ridge = LogisticRegression(penalty="auto")
        sex = {"majority": Majority(), "ridge": ridge, "lab_mlp": LabNetwork(), "mlp": MLPClassifier()}
        spam = {"majority": Majority(), "logistic": LogisticRegression(), "perceptron": LabPerceptron()}
        found = compare(spam, examples, stratified_splits(examples, 0.7, 30, 0)).verdicts()
        found += compare(sex, examples, stratified_splits(examples, 0.8, 30, 0)).verdicts(("mlp", "ridge"))
    else:
        network = NestedSize(Recipe((), restarts=5, max_steps=300), [1, 2, 4, 5], 0.01)
        models = {"mean": Mean(), "ridge": Ridge(), "mlp": network}
        found = compare(models, examples, random_folds(examples, 10, 0)).verdicts(("mlp", "ridge"))
    return {v.model + " > ridge" * (v.against == "ridge"): v.outcome == "better" for v in found}


def main() -> None:
    tables, chosen = int(sys.argv[1]) if sys.argv[1:] else 100, sys.argv[2:]
    columns = ["ridge", "mlp", "lab_mlp", "logistic", "perceptron", "mlp > ridge"]
    print(f"Share of {tables} tables with the verdict 'better' (than the baseline, except in the last column)\n")
    print("| Truth | Rows | " + " | ".join(columns) + " |\n|---|" + "--:|" * (1 + len(columns)))
    with ProcessPoolExecutor() as executor:
        for scenario, (_, sizes) in SCENARIOS.items():
            for rows in sizes if not chosen or any(word in scenario for word in chosen) else ():
                shares = pd.DataFrame(executor.map(partial(verdicts, scenario, rows), range(tables))).mean()
                cells = [f"{shares[column]:.0%}" if column in shares else "" for column in columns]
                print(f"| {scenario} | {rows} | " + " | ".join(cells) + " |", flush=True)


if __name__ == "__main__":
    main()
