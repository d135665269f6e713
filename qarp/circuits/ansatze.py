"""The built-in ansätze: the paper's six, then more."""

from itertools import pairwise
from typing import Any

from qarp.circuits.frontend import qml
from qarp.hookspecs import Ansatz, hookimpl

Wires = list[int]


def _ring(wires: Wires) -> list[tuple[int, int]]:
    return list(pairwise([*wires, wires[0]])) if len(wires) > 1 else []


def _rotate_each(gate: str, weights: Any, wires: Wires) -> None:
    for wire, weight in zip(wires, weights, strict=False):
        getattr(qml, gate)(weight, wires=wire)


def c1(weights: Any, wires: Wires) -> None:
    _rotate_each("RX", weights, wires)
    _rotate_each("RY", weights[len(wires) :], wires)


def c2(weights: Any, wires: Wires) -> None:
    _rotate_each("RY", weights, wires)
    for pair in pairwise(wires):
        qml.CNOT(wires=pair)


def c3(weights: Any, wires: Wires) -> None:
    _rotate_each("RY", weights, wires)
    for pair, weight in zip(pairwise(wires), weights[len(wires) :], strict=True):
        qml.CRZ(weight, wires=pair)


def zzfm(weights: Any, wires: Wires) -> None:
    for wire in wires:
        qml.Hadamard(wires=wire)
    _rotate_each("RZ", weights, wires)
    for pair, weight in zip(pairwise(wires), weights[len(wires) :], strict=True):
        qml.CNOT(wires=pair)
        qml.RZ(weight, wires=pair[1])
        qml.CNOT(wires=pair)


def circular(weights: Any, wires: Wires) -> None:
    for pair, angles in zip(_ring(wires), weights, strict=True):
        qml.CRot(*angles, wires=pair)


def full(weights: Any, wires: Wires) -> None:
    pairs = [(control, target) for i, target in enumerate(wires) for control in wires[:i]]
    for pair, angles in zip(pairs, weights, strict=True):
        qml.CRot(*angles, wires=pair)


def strongly_entangling(weights: Any, wires: Wires) -> None:
    for wire, angles in zip(wires, weights, strict=True):
        qml.Rot(*angles, wires=wire)
    for pair in _ring(wires):
        qml.CNOT(wires=pair)


def hardware_efficient(weights: Any, wires: Wires) -> None:
    """Neighbours on a line only, so no device needs a swap."""
    _rotate_each("RY", weights[0], wires)
    _rotate_each("RZ", weights[1], wires)
    for pair in pairwise(wires):
        qml.CNOT(wires=pair)


def tree(weights: Any, wires: Wires) -> None:
    """Pairs of wires merge, level by level, into the first."""
    angles = iter(weights)
    while len(wires) > 1:
        for kept, dropped in zip(wires[::2], wires[1::2], strict=False):
            qml.RY(next(angles), wires=kept)
            qml.RY(next(angles), wires=dropped)
            qml.CNOT(wires=(dropped, kept))
        wires = wires[::2]
    qml.RY(next(angles), wires=wires[0])


def qcnn(weights: Any, wires: Wires) -> None:
    """At each level, one convolution and one pooling step, whose weights all pairs share."""
    for left, right, pooling in weights:
        for a, b in pairwise(wires):
            qml.RY(left, wires=a)
            qml.RY(right, wires=b)
            qml.CNOT(wires=(b, a))
        for kept, dropped in zip(wires[::2], wires[1::2], strict=False):
            qml.CRY(pooling, wires=(dropped, kept))
        wires = wires[::2]


def rx(weights: Any, wires: Wires) -> None:
    """No entanglement: it only turns each qubit between two uploads of the data."""
    _rotate_each("RX", weights, wires)


@hookimpl
def qarp_ansatze() -> list[Ansatz]:
    return [
        Ansatz("c1", c1, lambda n: (2 * n,)),
        Ansatz("c2", c2, lambda n: (n,)),
        Ansatz("c3", c3, lambda n: (2 * n - 1,)),
        Ansatz("zzfm", zzfm, lambda n: (2 * n - 1,)),
        Ansatz("circular", circular, lambda n: (n, 3), min_qubits=2),
        Ansatz("full", full, lambda n: (n * (n - 1) // 2, 3), min_qubits=2),
        Ansatz("strongly-entangling", strongly_entangling, lambda n: (n, 3)),
        Ansatz("hardware-efficient", hardware_efficient, lambda n: (2, n), readout="last"),
        Ansatz("tree", tree, lambda n: (2 * n - 1,)),
        Ansatz("qcnn", qcnn, lambda n: ((n - 1).bit_length(), 3), min_qubits=2),
        Ansatz("rx", rx, lambda n: (n,), readout="all"),
    ]
