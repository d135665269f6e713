"""The default measure set against problexity, side by side. Exits with 1 if the target is missed."""

import sys
import time
import warnings
from collections.abc import Callable

import numpy as np
import problexity
from sklearn.datasets import make_classification

import qarp

ROWS = 1_000
TARGET = 25
SHAPES = [(columns, classes) for classes in (2, 4) for columns in (4, 20)]


def fastest(
    work: Callable[[np.ndarray, np.ndarray], object], X: np.ndarray, y: np.ndarray, runs: int
) -> float:
    seconds = []
    for _ in range(runs):
        start = time.perf_counter()
        work(X, y)
        seconds.append(time.perf_counter() - start)
    return min(seconds)


def main() -> int:
    warnings.filterwarnings("ignore", module="problexity")
    print("| Rows | Columns | Classes | qarp | problexity | Ratio | Target |")
    print("|---|---|---|---|---|---|---|")
    ratios = []
    for columns, classes in SHAPES:
        X, y = make_classification(
            ROWS, columns, n_informative=4, n_redundant=0, n_classes=classes, flip_y=0.05, random_state=0
        )
        # Taking the fastest run leaves out compilation and imports on both sides.
        ours = fastest(qarp.measure, X, y, runs=5)
        theirs = fastest(lambda X, y: problexity.ComplexityCalculator().fit(X, y), X, y, runs=2)
        ratios.append(theirs / ours)
        print(
            f"| {ROWS:,} | {columns} | {classes} | {ours * 1000:.0f} ms | {theirs:.2f} s "
            f"| {ratios[-1]:.0f}x | {TARGET}x |"
        )
    return int(min(ratios) < TARGET)


if __name__ == "__main__":
    sys.exit(main())
