from itertools import pairwise

import pennylane as qml

import qarp


def layer(weights, wires):
    for wire in wires:
        qml.RY(weights[wire], wire)
    for a, b in pairwise(wires):
        qml.CZ([a, b])


@qarp.hookimpl
def qarp_ansatze():
    return [qarp.Ansatz("myansatz", layer, shape=lambda qubits: (qubits,))]
