"""Expressibility and entangling capability, after Sim, Johnson and Aspuru-Guzik (2019)."""

from typing import NamedTuple

import numpy as np

from qarp import registry
from qarp.circuits.assembly import part_of
from qarp.circuits.program import Program
from qarp.circuits.tracing.opaque import Part

_BINS = 75
_STATES, _UNTRACED_STATES = 2000, 300


class Descriptors(NamedTuple):
    """Of the states that random weights prepare from |0...0>.

    `expressibility` is the KL divergence of their fidelities from those of Haar-random states, so lower is
    more expressive. `entangling_capability` is their mean Meyer-Wallach measure, from 0 to 1.
    """

    expressibility: float
    entangling_capability: float


def descriptors(ansatz: str, qubits: int = 4, layers: int = 1, seed: int = 0) -> Descriptors:
    states = _states(part_of(registry.ansatze[ansatz], qubits, 0, False), layers, np.random.default_rng(seed))
    return Descriptors(expressibility(states), entangling_capability(states))


def expressibility(states: np.ndarray) -> float:
    """For states of shape (count, 2^qubits). Every pair gives a fidelity."""
    fidelities = np.abs(states @ states.conj().T)[np.triu_indices(len(states), 1)] ** 2
    # Rounded, so that a fidelity on the edge of a bin always falls the same way.
    counts, edges = np.histogram(fidelities.round(12).clip(0, 1), _BINS, (0, 1))
    # In logarithms, because on many qubits the Haar share of the upper bins underflows.
    power, lower, upper = states.shape[1] - 1, 1 - edges[:-1], 1 - edges[1:]
    log_haar = power * np.log(lower) + np.log1p(-((upper / lower) ** power))
    shares = counts[counts > 0] / counts.sum()
    return float(shares @ (np.log(shares) - log_haar[counts > 0]))


def entangling_capability(states: np.ndarray) -> float:
    """Twice the mean loss of purity of a single qubit."""
    purities = []
    for wire in range(states.shape[1].bit_length() - 1):
        split = states.reshape(len(states), 2**wire, 2, -1)
        reduced = np.einsum("saib,sajb->sij", split, split.conj())
        purities.append((np.abs(reduced) ** 2).sum(axis=(1, 2)).mean())
    return float(np.clip(2 * (1 - np.mean(purities)), 0, 1).round(12))


def _states(layer: Part, layers: int, rng: np.random.Generator) -> np.ndarray:
    import pennylane as qml

    count, circuit = _STATES if isinstance(layer, Program) else _UNTRACED_STATES, layer.elementary
    with qml.queuing.AnnotatedQueue() as queue:
        for _ in range(layers):
            angles = layer.angles(rng.uniform(0, 2 * np.pi, (count, layer.weights)), np.empty((1, 0)))[0]
            for step in circuit.steps:
                angle = step.angle if step.slot is None else angles[:, step.slot]
                getattr(qml, step.name)(*([] if angle is None else [angle]), wires=step.wires)
        qml.state()
    tape, device = qml.tape.QuantumScript.from_queue(queue), qml.device("default.qubit", wires=circuit.qubits)
    return np.broadcast_to(qml.execute([tape], device, diff_method=None)[0], (count, 2**circuit.qubits))
