"""A trained model as objects of Qiskit, PennyLane and torch."""

from typing import TYPE_CHECKING, Any

import numpy as np

from qarp.backends.qiskit_circuits import to_circuit
from qarp.estimators.exports.inputs import Inputs, circuit_rows
from qarp.estimators.fitted import Fitted
from qarp.support.errors import require

if TYPE_CHECKING:
    import pennylane
    import qiskit
    import torch


def to_qiskit(
    fitted: Fitted, X: Any = None
) -> "list[qiskit.QuantumCircuit] | list[list[qiskit.QuantumCircuit]]":
    """Each circuit's `metadata` holds its `scale`, its `bias` and the Pauli label of its `observable`."""
    model, circuit = fitted.model, fitted.model.circuit
    observable = "".join("Z" if wire in circuit.readout else "I" for wire in reversed(range(circuit.qubits)))

    def build(position: int, slots: list[Any]) -> "qiskit.QuantumCircuit":
        built = to_circuit(circuit.elementary, slots)
        scale, bias = (float(part[position]) for part in model.head)
        built.name, built.metadata = (
            f"circuit_{position}",
            {"observable": observable, "scale": scale, "bias": bias},
        )
        return built

    if X is not None:
        angles = circuit.angles(model.weights, model.features.transform(fitted.schema.values(X)))
        return [[build(*each) for each in enumerate(row)] for row in angles.tolist()]
    inputs = Inputs.of(circuit)
    symbols = list(require("qiskit.circuit", "qiskit").ParameterVector(inputs.name, len(inputs)))
    return [
        build(position, inputs.angles(weights, symbols)) for position, weights in enumerate(model.weights)
    ]


def to_pennylane(fitted: Fitted, device: Any = "default.qubit") -> "list[pennylane.QNode]":
    """Each QNode is called as `qnode(features, weights=trained)`. `device` is a device or its name."""
    import pennylane as qml

    from qarp.backends.qnodes.backend import readout_observable

    circuit = fitted.model.circuit
    if isinstance(device, str):
        device = qml.device(device, wires=circuit.qubits)

    def build(trained: np.ndarray) -> "pennylane.QNode":
        def readout(features: Any, weights: Any = trained) -> Any:
            circuit.queue(weights, circuit_rows(features, circuit.columns))
            return qml.expval(readout_observable(circuit.readout))

        return qml.QNode(readout, device)

    return [build(weights.copy()) for weights in fitted.model.weights]


def to_torch(fitted: Fitted) -> "torch.nn.Module":
    require("torch", "torch")
    from qarp.estimators.exports.torch_module import CircuitModule

    return CircuitModule(fitted.model)
