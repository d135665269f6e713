"""A transpiled circuit with its noise written in, cut down to what can affect the readout."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from qarp.backends.aer.devices import Device
from qarp.circuits.elementary import Elementary
from qarp.support.errors import BackendError, require


class Simulation(NamedTuple):
    circuit: Any
    method: str
    parities: np.ndarray

    def run(self, angles: np.ndarray, seed: int) -> np.ndarray:
        aer = require("qiskit_aer", "qiskit")
        binds = {parameter: angles[:, parameter.index] for parameter in self.circuit.parameters}
        result = (
            aer.AerSimulator(method=self.method).run(self.circuit, shots=1, parameter_binds=[binds]).result()
        )
        if not result.success:
            raise BackendError(f"Aer failed: {result.status}")
        return np.array([each.data.probabilities for each in result.results]) @ self.parities


@lru_cache(maxsize=128)
def prepare(device: Device, circuit: Elementary, strength: float) -> Simulation:
    from qiskit import QuantumCircuit
    from qiskit.quantum_info import Kraus

    require("qiskit_aer", "qiskit")
    routed = device.transpile(circuit).circuit
    steps = [(each.operation, tuple(routed.find_bit(q).index for q in each.qubits)) for each in routed.data]
    measured = [qubits[0] for operation, qubits in steps if operation.name == "measure"]
    active = sorted({q for _, qubits in steps for q in qubits})
    small = QuantumCircuit(len(active))
    for operation, qubits in steps:
        if operation.name not in ("measure", "barrier"):
            small.append(operation, [active.index(q) for q in qubits])
            if (noise := device.gate_noise(operation.name, qubits, strength)) is not None:
                small.append(Kraus(noise).to_instruction(), [active.index(q) for q in qubits])
    small.save_probabilities([active.index(q) for q in measured])
    parities = np.ones(1)
    for qubit in measured:
        up, down = device.flips(qubit, strength)
        parities = np.kron([1 - 2 * up, 2 * down - 1], parities)
    return Simulation(small, "density_matrix", parities)
