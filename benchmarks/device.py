"""Recommending for a noisy device, against the best fixed circuit. Exits with 1 if a target is missed.

    python benchmarks/device.py FOLDER [BACKEND]

The fixed circuit is the one that fits the device and is best without noise on the other families.
"""

import sys

import numpy as np
from corpus import Case, cases

from qarp.backends.config.profiles import get_backend
from qarp.backends.native import NativeBackend
from qarp.models.variational.fitting import fit
from qarp.models.variational.protocols import Protocol
from qarp.search.forecast import Forecast
from qarp.search.recommend import recommend_for
from qarp.search.request import Request
from qarp.studies.evaluation.scoreboard import mean_over
from qarp.validation.device import counts_on

TABLES, MOST_LOSS = 43, 0.02
METHODS = ("Recommended for the device", "Best fixed circuit", "Best fixed circuit, calibrated")


def compare(case: Case, name: str) -> list[tuple[float, float, int]]:
    """For each method: test accuracy under noise and without it, and two-qubit gates after routing."""
    device, request = get_backend(name), Request(kb=case.knowledge)
    chosen = recommend_for(case.training, request, device, baselines=False).best.design
    fixed = Forecast(case.training, request).best_fixed(device.max_qubits)
    results = []
    for design, trained_for in ((chosen, device), (fixed, NativeBackend()), (fixed, device)):
        model = fit(case.training, design, Protocol(), trained_for, seed=0)
        noisy, exact = (
            np.mean(model.predict(case.test.values, on) == case.test.y) for on in (device, NativeBackend())
        )
        results.append((noisy, exact, counts_on(design, device).two_qubit_gates))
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
