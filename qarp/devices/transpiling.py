"""Qiskit's transpiler, for devices with gates of their own."""

from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from qarp.circuits.gates import NONE, Angle, Term
from qarp.devices.device import Device
from qarp.devices.routed import Operation, Routed
from qarp.support.errors import BackendError, require

if TYPE_CHECKING:
    from qiskit import QuantumCircuit
    from qiskit.transpiler import Target

REGISTER = "readout"


def transpiled(circuit: Routed, wires: int, device: Device, start: tuple[int, ...] | None = None) -> Routed:
    """Always the same for the same circuit. Wire i begins on `start[i]`, or where Qiskit chooses.

    The angles stay symbolic: with numbers in their place, Qiskit would merge any depth on two qubits into
    three CNOTs at most.
    """
    logical = to_qiskit(circuit, wires)
    from qiskit.exceptions import QiskitError

    try:
        physical = _passes(device, start).run(logical)
    except QiskitError as error:
        raise BackendError(f"the circuit can't be fitted to the device: {error.message}") from error
    operations, measured = [], {}
    for each in physical.data:
        qubits = tuple(physical.find_bit(qubit).index for qubit in each.qubits)
        if each.name == "measure":
            measured[physical.find_bit(each.clbits[0]).index] = qubits[0]
        elif each.name != "barrier":
            operations.append(Operation(each.name, qubits, tuple(map(_linear, each.params))))
    return Routed(tuple(operations), tuple(measured[bit] for bit in sorted(measured)), circuit.slots)


def to_qiskit(routed: Routed, qubits: int, slots: Sequence[Any] | None = None) -> "QuantumCircuit":
    """`slots` holds numbers or parameter expressions; by default slot j is the parameter `angle[j]`.

    The readout is measured into a register of its own, so neither bit order nor layout can change its parity.
    """
    qiskit = require("qiskit", "qiskit")
    register = qiskit.ClassicalRegister(len(routed.measured), REGISTER)
    result = qiskit.QuantumCircuit(qiskit.QuantumRegister(qubits, "q"), register, name="qarp")
    append_routed(
        result, routed, qiskit.circuit.ParameterVector("angle", routed.slots) if slots is None else slots
    )
    result.measure(routed.measured, register)
    return result


def append_routed(circuit: "QuantumCircuit", routed: Routed, slots: Sequence[Any]) -> None:
    """Add the gates, without the measurements."""
    for name, qubits, angles in routed.operations:
        circuit.append(qiskit_gate(name, [_value(angle, slots) for angle in angles]), qubits, copy=False)


def qiskit_gate(name: str, angles: Sequence[Any]) -> Any:
    gate = _standard_gates()[name]
    return gate.base_class(*angles) if angles else gate


@lru_cache(maxsize=1)
def _standard_gates() -> dict[str, Any]:
    return require("qiskit.circuit.library", "qiskit").get_standard_gate_name_mapping()


def _value(angle: Angle, slots: Sequence[Any]) -> Any:
    parts = [c if slot == NONE else slots[slot] if c == 1 else c * slots[slot] for c, _, slot in angle]
    return sum(parts[1:], parts[0])


def _linear(angle: Any) -> Angle:
    """Transpiling leaves angles such as `pi + angle[3]`."""
    slots = sorted(getattr(angle, "parameters", ()), key=lambda slot: slot.index)
    if not slots:
        return (Term(float(angle)),)
    offset = float(angle.bind(dict.fromkeys(slots, 0.0)))
    terms = tuple(Term(float(angle.gradient(slot)), formula=slot.index) for slot in slots)
    return (*terms, Term(offset)) if offset else terms


@lru_cache(maxsize=32)
def _passes(device: Device, start: tuple[int, ...] | None) -> Any:
    from qiskit.transpiler import generate_preset_pass_manager

    return generate_preset_pass_manager(
        2, target=_target(device), initial_layout=start and list(start), seed_transpiler=1
    )


def _target(device: Device) -> "Target":
    from qiskit.transpiler import InstructionProperties, Target

    target = Target(num_qubits=device.qubits)
    errors = {name: table.error for name, table in device.gates.items()} | {
        "measure": device.flips.mean(axis=1)
    }
    for name, error in errors.items():
        places = map(tuple, np.argwhere(~np.isnan(error)).tolist())
        if offered := {qubits: InstructionProperties(error=float(error[qubits])) for qubits in places}:
            target.add_instruction(_standard_gates()[name], offered)
    return target
