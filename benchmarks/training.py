"""`qarp.sweep(protocol="paper")` for one circuit, against JAX and torch. Exits with 1 if a target is missed.

pip install -r benchmarks/requirements-training.txt
python benchmarks/training.py
"""

import sys
import time
import timeit
from functools import partial

from peers import with_jax, with_torch
from sklearn.datasets import make_blobs

import qarp

CIRCUITS = [
    ("c2", 1, 1),
    ("c1", 1, 4),
    ("c1", 1, 16),
    ("c3", 2, 4),
    ("c3", 2, 16),
    ("circular", 3, 2),
    ("zzfm", 3, 8),
    ("c3", 4, 4),
    ("full", 4, 1),
    ("c2", 5, 3),
    ("c2", 6, 1),
    ("c3", 6, 4),
]
TARGETS = (10, 200, 1000)


def compare(ansatz: str, qubits: int, layers: int) -> tuple[float, ...]:
    X, y = make_blobs(1000, 2**qubits, centers=3, cluster_std=3, random_state=0)
    work = partial(qarp.sweep, X, y, ansatze=[ansatz], layers=[layers], splits=10, protocol="paper")
    started = time.perf_counter()
    score = work().accuracy[0]
    first, ours = time.perf_counter() - started, min(timeit.repeat(work, number=1, repeat=15))
    readouts = (with_jax.pennylane_readout, with_jax.tensorcircuit_readout)
    runs = [run for readout in readouts if (run := with_jax.timed(readout, ansatz, qubits, layers, X, y))]
    scores, cold, warm = zip(*runs, strict=True)
    ratios = (
        min(warm) / ours,
        min(cold) / first,
        with_torch.seconds_for_sweep(ansatz, qubits, layers, X, y) / ours,
    )
    cells = [f"`{ansatz}` {qubits} x {layers}", f"{ours * 1000:.1f} ms", f"{min(warm) * 1000:,.0f} ms"]
    cells += [*(f"{ratio:,.0f}x" for ratio in ratios), f"{score:.2f} / {scores[0]:.2f}"]
    print(f"| {' | '.join(cells)} |", flush=True)
    return ratios


def main() -> int:
    # Loads the kernels, which are compiled once per install. Tracing each new circuit is counted below.
    qarp.sweep(*make_blobs(1000, 4, random_state=0), ansatze=["c1"], layers=[3], protocol="paper")
    print("| Ansatz, qubits x layers | qarp | Faster JAX | Ratio | With compiling | Against torch | Scores |")
    print("|---|---|---|---|---|---|---|")
    ratios = [compare(*circuit) for circuit in CIRCUITS]
    return int(any(ratio < target for row in ratios for ratio, target in zip(row, TARGETS, strict=True)))


if __name__ == "__main__":
    sys.exit(main())
