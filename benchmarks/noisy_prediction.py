"""Time noisy prediction on the `aer` kind against the same circuits through PennyLane's `qiskit.aer`.

python benchmarks/noisy_prediction.py [--rows 50]

Both have FakeManila's noise, gates and wiring and 1,024 shots, and both times are CPU time and include
transpiling. Imports and loading the calibration are left out on both sides.
"""

import argparse
import sys
import time
from collections.abc import Callable

import numpy as np
import pennylane as qml
from qiskit_aer.noise import NoiseModel
from qiskit_ibm_runtime.fake_provider import FakeManilaV2
from sklearn.datasets import load_iris

import qarp
from qarp.backends.aer import AerBackend
from qarp.backends.qnodes.backend import readout_observable

TARGET = 15
SHOTS = 1024
CIRCUITS = [("amplitude", "c2", 4, 2), ("angle", "hardware-efficient", 2, 4)]


def through_plugin(classifier: qarp.CircuitClassifier, X: np.ndarray, device: object) -> np.ndarray:
    """All circuits as one batch, which is the plugin's fastest way."""
    model = classifier.fitted_.model
    circuit, angles = model.template.elementary, model.template.angles(model.weights, classifier.features(X))

    def tape(slots: np.ndarray) -> qml.tape.QuantumScript:
        gates = []
        for step in circuit.steps:
            angle = step.angle if step.slot is None else slots[step.slot]
            gates.append(getattr(qml, step.name)(*([] if angle is None else [angle]), wires=step.wires))
        return qml.tape.QuantumScript(gates, [qml.expval(readout_observable(circuit.readout))], shots=SHOTS)

    tapes = [tape(slots) for slots in angles.reshape(-1, circuit.slots)]
    return np.reshape(qml.execute(tapes, device), angles.shape[:2])


def timed(function: Callable[..., np.ndarray], *arguments: object) -> tuple[float, np.ndarray]:
    start = time.process_time()
    values = function(*arguments)
    return 1000 * (time.process_time() - start) / values.size, values


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=50)
    X, y = load_iris(return_X_y=True)
    rows = X[np.random.default_rng(0).integers(len(X), size=parser.parse_args().rows)]
    manila, missed = FakeManilaV2(), False
    noise = NoiseModel.from_backend(manila)
    print("| Circuit | Circuits | qarp, ms each | qiskit.aer, ms each | Ratio | Mean difference | Target |")
    print("|---|---|---|---|---|---|---|")
    for embedding, ansatz, layers, qubits in CIRCUITS:
        classifier = qarp.CircuitClassifier(embedding, ansatz, layers, qubits=qubits).fit(X, y)
        device = qml.device(
            "qiskit.aer", wires=qubits, noise_model=noise, compile_backend=manila, optimization_level=1
        )
        through_plugin(classifier, rows[:1], device)
        classifier.expectations(rows[:1], AerBackend.like(manila, SHOTS))
        theirs, expected = timed(through_plugin, classifier, rows, device)
        ours, values = timed(classifier.expectations, rows, AerBackend.like(manila, SHOTS))
        met = theirs / ours >= TARGET
        missed |= not met
        print(
            f"| {classifier.circuit_.label} | {values.size} | {ours:.2f} | {theirs:.1f} | {theirs / ours:.0f}x "
            f"| {np.abs(values - expected).mean():.3f} | {TARGET}x: {'met' if met else 'MISSED'} |"
        )
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
