"""A trained model as objects of Qiskit, PennyLane and torch."""

from typing import TYPE_CHECKING, Any

import numpy as np

from qarp.circuits.program import Circuit
from qarp.devices import transpiling
from qarp.devices.routed import Routed
from qarp.estimators.exports.heads import constant_scores, contributions, kernel_machine
from qarp.estimators.exports.inputs import Inputs, bound_angles, circuit_rows
from qarp.estimators.fitted import Fitted
from qarp.support.errors import require

if TYPE_CHECKING:
    import pennylane
    import qiskit
    import torch


def to_qiskit(
    fitted: Fitted, X: Any = None
) -> "list[qiskit.QuantumCircuit] | list[list[qiskit.QuantumCircuit]]":
    """Each circuit's `metadata` holds its `class`, `scale`, `bias` and the Pauli label of its `observable`.

    `constant_scores` there holds the classes that have no circuit. A regression's prediction is scale * <Z> + bias.
    A kernel machine's circuits share `kernel_machine` in place of a class, a scale and a bias.
    """
    model, added = fitted.model, contributions(fitted.model)
    shared = {"constant_scores": constant_scores(model)} | kernel_machine(fitted)

    def build(position: int, slots: list[Any]) -> "qiskit.QuantumCircuit":
        circuit, own = model.circuits[position].circuit, added[position]
        built = transpiling.to_qiskit(Routed.of(circuit.elementary), circuit.qubits, slots)
        built.name = f"circuit_{position}"
        built.metadata = {
            "observable": "".join(
                "Z" if wire in circuit.readout else "I" for wire in reversed(range(circuit.qubits))
            ),
            **({"class": own.label, "scale": own.scale, "bias": own.bias} if own else {}),
            **shared,
        }
        return built

    if X is not None:
        angles = bound_angles(model, model.features.transform(fitted.schema.values(X)))
        return [[build(*each) for each in enumerate(row)] for row in angles]
    inputs = Inputs(model)
    symbols = list(require("qiskit.circuit", "qiskit").ParameterVector(inputs.name, len(inputs)))
    circuits = [build(*each) for each in enumerate(inputs.angles(symbols))]
    for circuit in circuits:
        # A pruned circuit reads only some inputs. Naming the rest in its phase lets every circuit take a whole row.
        used = set(circuit.parameters)
        circuit.global_phase += sum(0 * symbol for symbol in symbols if symbol not in used)
    return circuits


def to_pennylane(fitted: Fitted, device: Any = "default.qubit") -> "list[pennylane.QNode]":
    """Each QNode is called as `qnode(features, weights=trained)`. `device` is a device or its name."""
    import pennylane as qml

    from qarp.backends.qnodes.backend import readout_observable

    if isinstance(device, str):
        device = qml.device(device, wires=fitted.model.qubits)

    def build(circuit: Circuit, trained: np.ndarray) -> "pennylane.QNode":
        def readout(features: Any, weights: Any = trained) -> Any:
            circuit.queue(weights, circuit_rows(features, circuit.columns))
            return qml.expval(readout_observable(circuit.readout))

        return qml.QNode(readout, device)

    return [build(circuit, weights.copy()) for circuit, weights in fitted.model.circuits]


def to_torch(fitted: Fitted) -> "torch.nn.Module":
    require("torch", "torch")
    from qarp.estimators.exports.torch_module import module_of

    return module_of(fitted.model)
