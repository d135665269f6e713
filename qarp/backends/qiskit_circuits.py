"""Circuits to Qiskit, and Qiskit's results to expectation values."""

from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from qarp.backends.base import Estimates
from qarp.circuits.elementary import Elementary, GateCounts
from qarp.support.errors import BackendError, require

if TYPE_CHECKING:
    from qiskit import QuantumCircuit
    from qiskit.primitives import BitArray
    from qiskit.transpiler import Target

REGISTER = "readout"
GATE_NAMES = {"RX": "rx", "RY": "ry", "RZ": "rz", "Hadamard": "h", "CNOT": "cx"}
"""The elementary gates in Qiskit and OpenQASM."""


def parametrised(circuit: Elementary) -> "QuantumCircuit":
    """`to_circuit` with the parameter `angle[j]` in slot j."""
    return to_circuit(circuit, require("qiskit.circuit", "qiskit").ParameterVector("angle", circuit.slots))


def to_circuit(circuit: Elementary, slots: Sequence[Any]) -> "QuantumCircuit":
    """Wire i is qubit i, and `slots` holds numbers or Qiskit's parameter expressions.

    The readout is measured into a register of its own, so neither bit order nor layout can change its parity.
    """
    qiskit = require("qiskit", "qiskit")
    register = qiskit.ClassicalRegister(len(circuit.readout), REGISTER)
    result = qiskit.QuantumCircuit(qiskit.QuantumRegister(circuit.qubits, "q"), register, name="qarp")
    for step in circuit.steps:
        angle = step.angle if step.slot is None else slots[step.slot]
        getattr(result, GATE_NAMES[step.name])(*([] if angle is None else [angle]), *step.wires)
    result.measure(circuit.readout, register)
    return result


class Transpiled(NamedTuple):
    """A circuit in a device's own gates and qubits, still with its parameters."""

    circuit: "QuantumCircuit"

    def values(self, angles: np.ndarray) -> np.ndarray:
        """`angles` in the order of `circuit.parameters`, without the slots that transpiling removed."""
        return angles[:, [parameter.index for parameter in self.circuit.parameters]]

    @property
    def counts(self) -> GateCounts:
        widths = [len(each.qubits) for each in self.circuit.data if each.name not in ("measure", "barrier")]
        return GateCounts(widths.count(2), len(widths))


class Transpiler:
    """Fits each circuit to `target` once, and always the same way. Without a target, it changes nothing.

    The angles stay symbolic: with numbers in their place, Qiskit would merge any depth on two qubits into
    three CNOTs at most.
    """

    def __init__(self, target: "Target | None") -> None:
        self.target = target
        self._cached = lru_cache(maxsize=256)(self._transpile)

    def __call__(self, circuit: Elementary) -> Transpiled:
        return self._cached(circuit)

    @cached_property
    def _passes(self) -> Any:
        from qiskit.transpiler import generate_preset_pass_manager

        return generate_preset_pass_manager(2, target=self.target, seed_transpiler=1)

    def _transpile(self, circuit: Elementary) -> Transpiled:
        logical = parametrised(circuit)
        if self.target is None:
            return Transpiled(logical)
        from qiskit.exceptions import QiskitError

        try:
            return Transpiled(self._passes.run(logical))
        except QiskitError as error:
            raise BackendError(f"the circuit can't be fitted to the device: {error.message}") from error


def from_bits(bits: "BitArray") -> Estimates:
    """From a Sampler's `result.data[REGISTER]`, which has an entry a row."""
    return Estimates.sampled(1 - 2 * (bits.bitcount() % 2).mean(axis=-1), bits.num_shots)


def from_counts(counts: Mapping[str, int]) -> float:
    """The mean parity of one row's bit strings."""
    return sum(times * (-1) ** bits.count("1") for bits, times in counts.items()) / sum(counts.values())
