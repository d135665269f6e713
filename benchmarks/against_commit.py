"""Training, recommending and the noise study against another install of qarp. Exits with 1 if a target is missed.

    python benchmarks/against_commit.py PYTHON [fits] [cores] [untraced] [noise] [recommend] [wide]

PYTHON has qarp of commit 98497a2 installed. Each time is the least of several runs by the clock, in a process of its
own and after the kernels are compiled. Fits are whole calls of `CircuitClassifier.fit`, on one core unless it says two.
"""

import json
import logging
import os
import subprocess
import sys
import tempfile
import time
import timeit
from itertools import pairwise
from pathlib import Path
from types import SimpleNamespace

from scaling import MAKE_TABLE

# Rows, columns, classes, the estimator's keywords, and the target.
FITS = [
    (1000, 8, 2, {"ansatz": "rx", "qubits": 1}, 2),
    (5000, 8, 2, {"ansatz": "rx", "qubits": 1}, 2),
    (5000, 16, 5, {"ansatz": "rx", "qubits": 1}, 2),
    (1000, 8, 3, {}, 2),
    (20_000, 16, 2, {}, 2),
    (200, 24, 2, {"ansatz": "strongly-entangling", "layers": 2, "qubits": 12, "steps": 100}, 1.5),
    (200, 14, 2, {"ansatz": "strongly-entangling", "layers": 1, "qubits": 14, "steps": 60}, 1.5),
]
LARGE_FITS = [
    (5000, 32, 10, {"qubits": 4}),
    (500, 20, 2, {"ansatz": "strongly-entangling", "qubits": 10}),
]
RECOMMENDING, WIDE = [(150, 8, 3, None), (1000, 16, 2, 1), (10_000, 64, 2, 1)], [(10_000, 2000, 26, 3)]
CORES_TARGET, UNTRACED_TARGET, NOISE_TARGET = 1.6, 4, 3
UNTRACED = (200, 4, 3, {"embedding": "angle", "qubits": 4, "layers": 4, "steps": 20})
NOISE = ["noise", "wine", "--qubits", "4", "--layers", "4", "--backend", "aer-torino", "--json"]


def fit_here(cases: list) -> list:
    """For each case, the seconds and a few probabilities."""
    from sklearn.datasets import make_classification

    import qarp
    from qarp import registry

    logging.getLogger("qarp").setLevel(logging.ERROR)
    found = []
    with registry.registered(SimpleNamespace(qarp_ansatze=qarp.hookimpl(untraced_ansatze))):
        for rows, columns, classes, keywords, *_ in cases:
            X, y = make_classification(
                rows, columns, n_informative=columns, n_redundant=0, n_classes=classes, random_state=0
            )
            classifier = qarp.CircuitClassifier(**keywords)
            first = timeit.timeit(lambda: classifier.fit(X, y), number=1)  # noqa: B023
            later = timeit.repeat(lambda: classifier.fit(X, y), number=1, repeat=2 if first > 0.3 else 9)  # noqa: B023
            found.append([min(later), classifier.predict_proba(X[:5]).tolist()])
    return found


def untraced_ansatze() -> list:
    import math

    import numpy as np

    import qarp

    def ansatz(name: str, sines: object) -> qarp.Ansatz:
        def layer(weights: np.ndarray, wires: list[int]) -> None:
            import pennylane as qml

            for angle, wire in zip(sines(weights), wires, strict=True):
                qml.RY(angle, wire)
            for pair in pairwise(wires):
                qml.CNOT(pair)

        return qarp.Ansatz(name, layer, lambda qubits: (qubits,))

    return [ansatz("numpy-sine", np.sin), ansatz("math-sine", lambda weights: map(math.sin, weights))]


def run(python: str, arguments: list[str], threads: int) -> tuple[float, object]:
    started = time.perf_counter()
    # Elsewhere, so that neither install imports the checkout that happens to be the current folder.
    with tempfile.TemporaryDirectory() as folder:
        printed = subprocess.check_output(
            [python, *arguments],
            cwd=folder,
            env=os.environ | {"QARP_THREADS": str(threads)},
            stderr=subprocess.DEVNULL,
        )
    return time.perf_counter() - started, json.loads(printed)


def fit_in(python: str, cases: list, threads: int = 1) -> list:
    return run(python, [str(Path(__file__).resolve()), "--fit", json.dumps(cases)], threads)[1]


def show(job: str, before: float, now: float, target: float | None, sound: bool = True) -> bool:
    met = before / now >= (target or 0) and sound
    cells = [job, f"{before * 1000:,.1f}", f"{now * 1000:,.1f}", f"{before / now:.2f}x"]
    verdict = f"{target}x: {'met' if met else 'MISSED'}" if target else "none"
    print(f"| {' | '.join(cells)} | {verdict} |", flush=True)
    return met


def described(case: tuple) -> str:
    return " x ".join(f"{size:,}" for size in case[:3]) + "".join(f", {k}={v}" for k, v in case[3].items())


def compare_fits(other: str, cases: list) -> list[bool]:
    both = zip(cases, fit_in(other, cases), fit_in(sys.executable, cases), strict=True)
    return [show(described(case), before[0], now[0], case[4]) for case, before, now in both]


def compare_cores() -> list[bool]:
    both = zip(LARGE_FITS, *(fit_in(sys.executable, LARGE_FITS, threads) for threads in (1, 2)), strict=True)
    return [
        show(f"One core against two: {described(case)}", one[0], two[0], CORES_TARGET, one[1] == two[1])
        for case, one, two in both
    ]


def compare_noise(other: str) -> list[bool]:
    before, _ = run(other, ["-m", "qarp", *NOISE], 2)
    now, document = min(
        (run(sys.executable, ["-m", "qarp", *NOISE], 2) for _ in range(2)), key=lambda each: each[0]
    )
    return [show(f"qarp {' '.join(NOISE)}", before, now, NOISE_TARGET, document["tested_rows"] == 178)]


def compare_recommending(other: str, shapes: list) -> list[bool]:
    """Whole commands, on generated files."""
    met = []
    for *shape, target in shapes:
        with tempfile.TemporaryDirectory() as folder:
            subprocess.run([sys.executable, "-c", MAKE_TABLE, *map(str, shape)], cwd=folder, check=True)
            command = ["-m", "qarp", "recommend", f"{folder}/t.csv", "--json"]
            runs = range(2 if shape[0] * shape[1] < 10**5 else 1)
            before, now = (
                min(run(python, command, 2)[0] for _ in runs) for python in (other, sys.executable)
            )
        met.append(show(f"qarp recommend, {described((*shape, {}))}", before, now, target))
    return met


def main(other: str, *chosen: str) -> int:
    untraced = [
        (*UNTRACED[:3], UNTRACED[3] | {"ansatz": name}, UNTRACED_TARGET)
        for name in ("numpy-sine", "math-sine")
    ]
    parts = {
        "fits": lambda: compare_fits(other, FITS),
        "cores": compare_cores,
        "untraced": lambda: compare_fits(other, untraced),
        "noise": lambda: compare_noise(other),
        "recommend": lambda: compare_recommending(other, RECOMMENDING),
        "wide": lambda: compare_recommending(other, WIDE),
    }
    print("| Rows x columns x classes | Before, ms | Now, ms | Ratio | Target |\n|---|---|---|---|---|")
    met = [each for name in chosen or parts for each in parts[name]()]
    return int(not all(met))


if __name__ == "__main__":
    if sys.argv[1] == "--fit":
        print(json.dumps(fit_here(json.loads(sys.argv[2]))))
    else:
        sys.exit(main(*sys.argv[1:]))
