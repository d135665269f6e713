"""The plugin that the files beside it were written with."""

import math

import pennylane as qml

import qarp


def squashed(weights, wires):
    """math.sin takes no symbols, so this is untraced."""
    for wire in wires:
        qml.RY(2 * math.sin(weights[wire]), wire)
    for wire in wires[1:]:
        qml.CNOT([wire, wire - 1])


def chain(weights, wires):
    for wire in wires:
        qml.RY(weights[wire], wire)
    for wire in wires[1:]:
        qml.CZ([wire, wire - 1])


@qarp.hookimpl
def qarp_ansatze():
    return [
        qarp.Ansatz("squashed", squashed, lambda qubits: (qubits,)),
        qarp.Ansatz("chain", chain, lambda qubits: (qubits,)),
    ]
