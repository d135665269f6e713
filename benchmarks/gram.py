"""A 1,000-row Gram matrix, beside sQUlearn and qiskit-machine-learning. Exits with 1 unless qarp is 20 times faster.

    pip install . -r benchmarks/requirements-libraries.txt    # in an environment of its own
    python benchmarks/gram.py

All three compute the fidelity kernel of the `zz` embedding from state vectors, which is each peer's fastest way.
Times are CPU time on one core, after a call on a few rows has loaded everything. Peers don't repair the matrix.
"""

import os
import sys
import time
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

import qarp

ROWS, QUBITS, TARGET = 1000, (4, 8), 20

Gram = Callable[[np.ndarray], np.ndarray]


def zz(qubits: int) -> Any:
    from qiskit.circuit import ParameterVector, QuantumCircuit

    circuit, values = QuantumCircuit(qubits), ParameterVector("x", qubits)
    for wire, value in enumerate(values):
        circuit.h(wire)
        circuit.rz(value, wire)
    for a, b in pairwise(range(qubits)):
        circuit.cx(a, b)
        circuit.rz(values[a] * values[b], b)
        circuit.cx(a, b)
    return circuit


def qiskit_machine_learning(qubits: int) -> Gram:
    from qiskit_machine_learning.kernels import FidelityStatevectorKernel

    return FidelityStatevectorKernel(feature_map=zz(qubits), enforce_psd=False).evaluate


def squlearn(simulator: str, qubits: int) -> Gram:
    from squlearn import Executor
    from squlearn.encoding_circuit import QiskitEncodingCircuit
    from squlearn.kernel import FidelityKernel

    return FidelityKernel(QiskitEncodingCircuit(zz(qubits)), Executor(simulator)).evaluate


PEERS = {
    "qiskit-machine-learning": qiskit_machine_learning,
    "sQUlearn on PennyLane": partial(squlearn, "pennylane"),
    "sQUlearn on Qulacs": partial(squlearn, "qulacs"),
}


def timed(gram: Gram, rows: np.ndarray) -> tuple[float, np.ndarray]:
    gram(rows[:3] + 1)
    with threadpool_limits(1):
        started = time.process_time()
        values = gram(rows)
        return time.process_time() - started, values


def main() -> int:
    os.environ["QARP_THREADS"] = "1"
    met = True
    print("| Qubits | Peer | Peer, s | qarp, s | Ratio | Difference |\n|---|---|---|---|---|---|")
    for qubits in QUBITS:
        rows = np.random.default_rng(0).normal(size=(ROWS, qubits))
        ours, values = timed(qarp.QuantumKernel("zz", backend="native"), rows)
        for name, peer in PEERS.items():
            theirs, expected = timed(peer(qubits), rows)
            gap = np.abs(values - expected).max()
            met &= theirs / ours >= TARGET and gap < 1e-9
            print(
                f"| {qubits} | {name} | {theirs:.2f} | {ours:.3f} | {theirs / ours:.0f}x | {gap:.0e} |",
                flush=True,
            )
    return int(not met)


if __name__ == "__main__":
    sys.exit(main())
