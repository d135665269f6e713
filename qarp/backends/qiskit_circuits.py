"""Circuits to Qiskit, and Qiskit's results to expectation values."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from qarp.backends.base import Estimates
from qarp.circuits.elementary import Elementary
from qarp.devices.device import Device
from qarp.devices.routed import Routed
from qarp.devices.routing import route
from qarp.devices.transpiling import to_qiskit

if TYPE_CHECKING:
    from qiskit import QuantumCircuit
    from qiskit.primitives import BitArray
    from qiskit.transpiler import Target


def to_circuit(circuit: Elementary, slots: Sequence[Any]) -> "QuantumCircuit":
    """Wire i is qubit i, and `slots` holds numbers or Qiskit's parameter expressions."""
    return to_qiskit(Routed.of(circuit), circuit.qubits, slots)


class Transpiled(NamedTuple):
    """A circuit in a device's own gates and qubits, still with its parameters."""

    circuit: "QuantumCircuit"

    def values(self, angles: np.ndarray) -> np.ndarray:
        """`angles` in the order of `circuit.parameters`, without the slots that transpiling removed."""
        return angles[:, [parameter.index for parameter in self.circuit.parameters]]


class Transpiler:
    """Fits each circuit to `target`, just as a simulation of that device does."""

    def __init__(self, target: "Target") -> None:
        self.device = Device.from_target(target)

    def __call__(self, circuit: Elementary) -> Transpiled:
        return _transpiled(circuit, self.device)


@lru_cache(maxsize=64)
def _transpiled(circuit: Elementary, device: Device) -> Transpiled:
    return Transpiled(to_qiskit(route(circuit, device), device.qubits))


def from_bits(bits: "BitArray") -> Estimates:
    """From a Sampler's `result.data[REGISTER]`, which has an entry a row."""
    return Estimates.sampled(1 - 2 * (bits.bitcount() % 2).mean(axis=-1), bits.num_shots)


def from_counts(counts: Mapping[str, int]) -> float:
    """The mean parity of one row's bit strings."""
    return sum(times * (-1) ** bits.count("1") for bits, times in counts.items()) / sum(counts.values())
