"""Noisy values for 5,000 rows: the native engine against `simulator: aer`. Exits with 1 if a target is missed.

    python benchmarks/noisy_values.py [SECONDS]

Both times are CPU time on one core, without routing, which the two share. Aer, whose time is in proportion
to the rows, stops after about SECONDS (2 by default) for each circuit.
"""

import os
import sys
import time

import numpy as np

from qarp.backends.config.profiles import get_backend
from qarp.circuits.assembly import assemble

ROWS = 5000
TARGETS = {1: 10, 2: 10, 3: 10, 4: 20, 5: 20, 6: 20, 8: 5}
CIRCUITS = [
    ("reupload", "rx", 1, 1, 2),
    ("reupload", "rx", 3, 1, 8),
    ("amplitude", "c2", 4, 2, 4),
    ("reupload", "tree", 3, 3, 9),
    ("angle", "hardware-efficient", 4, 4, 4),
    ("lifted", "strongly-entangling", 2, 5, 31),
    ("angle", "strongly-entangling", 3, 6, 6),
    ("angle", "hardware-efficient", 8, 8, 8),
]


def compare(profile: str, parts: tuple, patience: float) -> bool:
    circuit, rng = assemble(*parts), np.random.default_rng(0)
    weights, rows = rng.normal(size=(1, circuit.weights)), rng.normal(size=(ROWS, circuit.columns))
    native, aer = get_backend(profile), get_backend(profile)
    native.shots, aer.shots, aer.simulator = None, None, "aer"

    def timed(backend: object, count: int) -> tuple[float, np.ndarray]:
        started = time.process_time()
        values = backend.expectations(circuit, weights, rows[:count]).values
        return (time.process_time() - started) / count, values

    timed(native, 1), timed(aer, 1)
    count = int(np.clip(patience / timed(aer, 8)[0], 16, ROWS))
    (ours, values), (theirs, expected) = timed(native, ROWS), timed(aer, count)
    gap, target = np.abs(values[:count] - expected).max(), TARGETS[circuit.qubits]
    met = theirs / ours >= target and gap < 1e-6
    print(
        f"| {profile} | `{parts[0]}` + `{parts[1]}` {parts[3]} x {parts[2]} | {ours * 1e6:,.1f} "
        f"| {theirs * 1e6:,.0f} | {theirs / ours:,.0f}x | {gap:.0e} | {target}x: {'met' if met else 'MISSED'} |",
        flush=True,
    )
    return met


def main(seconds: str = "2") -> int:
    os.environ["QARP_THREADS"] = "1"
    print(
        "| Profile | Circuit, qubits x layers | qarp, µs a row | Aer, µs a row | Ratio | Difference | Target |"
    )
    print("|---|---|---|---|---|---|---|")
    met = [compare(name, parts, float(seconds)) for name in ("aer-rates", "aer-torino") for parts in CIRCUITS]
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
