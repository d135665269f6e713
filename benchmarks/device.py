"""Recommending for a noisy device, against the best fixed circuit. Exits with 1 if a target is missed.

    python benchmarks/device.py FOLDER [BACKEND]

The fixed circuit is the one that fits the device and is best without noise on the other families.
"""

import sys

import numpy as np
from corpus import Case, cases

from qarp.backends.config.profiles import get_backend
from qarp.backends.native import NativeBackend
from qarp.models.fitting import Destination
from qarp.models.summary import Size
from qarp.search.forecast import Forecast
from qarp.search.request import Request
from qarp.search.search import Search
from qarp.studies.evaluation.scoreboard import mean_over
from qarp.validation.scorer import scores_of

TABLES, MOST_LOSS = 43, 0.02
METHODS = ("Recommended for the device", "Best fixed circuit", "Best fixed circuit, trained for the device")


def compare(case: Case, name: str) -> list[tuple[float, float, int]]:
    """For each method: test accuracy under noise and without it, and two-qubit gates after routing."""
    device, request = get_backend(name), Request(kb=case.knowledge)
    chosen = Search(case.training, request, Destination(device)).recommend().candidate
    fixed = Forecast(case.training, request, seed=0).best_fixed(device.max_qubits).candidate
    results = []
    for candidate, trained_for in ((chosen, device), (fixed, NativeBackend()), (fixed, device)):
        model = Destination(trained_for).fit(candidate, case.training.data, case.training.task)
        noisy, exact = (scores_of(model, case.test, on)["accuracy"] for on in (device, NativeBackend()))
        results.append((noisy, exact, Size.of(model, device).per_row.two_qubit_gates))
    return results


def main(folder: str, backend: str = "aer-manila") -> int:
    noisy, exact, gates = np.array([compare(case, backend) for case in cases(folder, TABLES, 1500)]).T
    print(f"{noisy.shape[1]} tables on {backend}\n")
    print("| Circuit | Under noise | Behind the first | Without noise | Two-qubit gates |")
    print("|---|---|---|---|---|")
    for i, method in enumerate(METHODS):
        gap, error = mean_over(np.arange(noisy.shape[1]), noisy[0] - noisy[i])
        cells = (
            f"{noisy[i].mean():.3f} | {gap:.3f} ± {error:.3f} | {exact[i].mean():.3f} | {gates[i].mean():.1f}"
        )
        print(f"| {method} | {cells} |")
    return int(noisy[0].mean() <= noisy[1].mean() or exact[0].mean() - noisy[0].mean() > MOST_LOSS)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
