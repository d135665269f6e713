"""The plugin that the files beside it were written with. qarp has since found shorter forms of its gates."""

import math

import pennylane as qml

import qarp


def bent(features, wires):
    """math.tanh takes no symbols, so this is untraced."""
    for wire, value in zip(wires, features, strict=False):
        qml.RY(1.5 * math.tanh(value), wire)


def exchange(weights, wires):
    for wire in wires:
        qml.U3(*weights[wire, :3], wire)
    for wire in wires[1:]:
        qml.IsingXY(weights[wire, 3], [wire - 1, wire])
        qml.CY([wire, wire - 1])


def undone(weights, wires):
    """Untraced when the files were written, and traced since."""
    qml.RY(weights[0], 0)
    qml.adjoint(qml.ctrl(qml.U3(*weights[1:], 0), 1))


@qarp.hookimpl
def qarp_embeddings():
    return [qarp.Embedding("bent", bent)]


@qarp.hookimpl
def qarp_ansatze():
    return [
        qarp.Ansatz("exchange", exchange, lambda qubits: (qubits, 4)),
        qarp.Ansatz("undone", undone, lambda qubits: (4,), min_qubits=2),
    ]
