"""Regression on a folder of tables: test R², the coverage of 90% intervals, and gates. Exits with 1 below a target.

    python benchmarks/regression.py FOLDER [--prefer accurate] [--every N] [--seed N]

Each table's family is left out of the knowledge base. A table is cut into five folds at random, and as many are
tested as make 300 rows. Its R² is the mean over those folds. SVR, with scikit-learn's defaults but C = 3 on
standardised columns and targets, is scored on the same folds to show how easy they are.
"""

import argparse
import sys
import time
from itertools import islice
from math import ceil

import numpy as np
from sklearn.compose import TransformedTargetRegressor
from sklearn.metrics import r2_score
from sklearn.model_selection import KFold
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

import qarp
from qarp.data.dataset import Dataset
from qarp.data.terms import Terms
from qarp.knowledge.corpus import Entry, list_tables
from qarp.knowledge.store import open_knowledge

FOLDS, TESTED_ROWS, COVERAGE = 5, 300, 0.9
LEAST_R2, COVERED = {"small": 0.595, "accurate": 0.610}, (0.88, 0.93)


def svr(training: Dataset, test: Dataset) -> float:
    features = training.fitter.fit("standard", "select", training.fitter.available)
    model = TransformedTargetRegressor(SVR(C=3), transformer=StandardScaler())
    model.fit(training.training_inputs(features), training.y)
    return r2_score(test.y, model.predict(features.transform(test.values)))


def measured(entry: Entry, prefer: str, seed: int) -> np.ndarray:
    problem, others = entry.load(), open_knowledge(None, "regression").without({entry.family})
    assert problem.table
    X, y, results = problem.table.X, problem.table.y, []
    data = problem.as_given
    folds = KFold(FOLDS, shuffle=True, random_state=seed).split(X)
    for training, test in islice(folds, ceil(TESTED_ROWS * FOLDS / len(y))):
        started = time.process_time()
        model = qarp.AutoCircuitRegressor(prefer=prefer, kb=others).fit(X.iloc[training], y[training])
        seconds = time.process_time() - started
        low, high = model.predict_interval(X.iloc[test], COVERAGE).T
        results.append(
            (
                model.score(X.iloc[test], y[test]),
                model.circuit_.accuracy,
                svr(data.take(training), data.take(test)),
                np.mean((low <= y[test]) & (y[test] <= high)),
                model.circuit_.gates_per_row,
                seconds,
            )
        )
    return np.mean(results, axis=0)


def show(name: str, figures: np.ndarray) -> None:
    print(
        f"| {name} | " + "{:.3f} | {:.3f} | {:.3f} | {:.3f} | {:.0f} | {:.2f} |".format(*figures), flush=True
    )


def main() -> int:
    parser = argparse.ArgumentParser()
    parser.add_argument("folder")
    parser.add_argument("--prefer", choices=LEAST_R2, default="small")
    parser.add_argument("--every", type=int, default=1, help="take every Nth table; the targets are for all")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    print("| Table | R² | Reported R² | SVR | Covered | Gates | CPU seconds |\n|---|---|---|---|---|---|---|")
    rows = []
    for entry in list_tables(options.folder, terms=Terms(task="regression"))[:: options.every]:
        rows.append(measured(entry, options.prefer, options.seed))
        show(entry.name, rows[-1])
    show("Median", np.median(rows, axis=0))
    show("Mean", means := np.mean(rows, axis=0))
    return int(means[0] < LEAST_R2[options.prefer] or not COVERED[0] <= means[3] <= COVERED[1])


if __name__ == "__main__":
    sys.exit(main())
