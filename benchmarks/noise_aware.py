"""Training under noise against calibrating after exact training. Exits with 1 if a target is missed.

    python benchmarks/noise_aware.py FOLDER [TABLES]

Each table is split 70/30, and each test row is run four times at 256 shots. Both circuits have three qubits
and 12 CNOTs. Heavy noise is depolarising of 0.15 and damping of 0.06 after each CNOT, or half of that with
errors in the other gates and the readout; light noise is that of the profile `aer-rates`.
"""

import logging
import sys

import numpy as np
from corpus import Case, cases

from qarp.backends.aer import AerBackend
from qarp.backends.base import Backend
from qarp.backends.native import NativeBackend
from qarp.backends.rates import Rates
from qarp.models.fitting import Destination
from qarp.models.running import predict
from qarp.models.variational.candidate import VariationalCandidate

SHOTS, REPEATS, TARGET = 256, 4, 0.4
CIRCUITS = {
    "reupload + tree": {"qubits": 3, "layers": 6, "columns": 6},
    "angle + strongly-entangling": {
        "embedding": "angle",
        "ansatz": "strongly-entangling",
        "qubits": 3,
        "layers": 4,
    },
}
NOISES = {
    "heavy, CNOTs only": Rates(two_qubit=0.15, t1=5, one_qubit_time=1e-6),
    "heavy, everywhere": Rates(one_qubit=0.01, two_qubit=0.075, readout=(0.03, 0.08), t1=10, t2=8),
    "light": Rates(one_qubit=0.001, two_qubit=0.01, readout=(0.01, 0.03), t1=100, t2=80),
}


def accuracy(case: Case, circuit: dict, backend: Backend, noise_aware: bool = True) -> float:
    data, task = case.training.data, case.training.task
    model = Destination(backend, noise_aware=noise_aware).fit(
        VariationalCandidate.named(circuit, data), data, task
    )
    return np.mean([predict(model, case.test.values, backend).answers == case.test.y for _ in range(REPEATS)])


def main(folder: str, count: str = "30") -> int:
    logging.getLogger("qarp").setLevel(logging.ERROR)
    tables, missed = list(cases(folder, int(count), 1500)), False
    print(
        f"{len(tables)} tables\n\n| Circuit | Noise | Exact | Calibrated | Trained under it | Gain | Won back |"
    )
    print("|---|---|---|---|---|---|---|")
    for label, circuit in CIRCUITS.items():
        exact = np.mean([accuracy(case, circuit, NativeBackend()) for case in tables])
        for noise, rates in NOISES.items():
            backend = AerBackend.from_rates(rates, SHOTS)
            calibrated, aware = (
                np.array([accuracy(case, circuit, backend, choice) for case in tables])
                for choice in (False, True)
            )
            gain, error = (
                np.mean(aware - calibrated),
                np.std(aware - calibrated, ddof=1) / np.sqrt(len(tables)),
            )
            share = gain / (exact - calibrated.mean())
            missed |= gain < -2 * error if noise == "light" else share < TARGET
            print(
                f"| {label} | {noise} | {exact:.3f} | {calibrated.mean():.3f} | {aware.mean():.3f} "
                f"| {gain:+.3f} ± {error:.3f} | {'' if noise == 'light' else f'{share:.0%}'} |",
                flush=True,
            )
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
