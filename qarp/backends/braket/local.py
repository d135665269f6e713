"""Braket's own simulators, on this machine."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from qarp.backends.base import Backend, Estimates
from qarp.backends.braket.options import LocalOptions
from qarp.backends.installed import check_installed
from qarp.backends.rates import readout_channel
from qarp.backends.sampling import with_shots
from qarp.circuits.elementary import Elementary
from qarp.devices.device import Device
from qarp.support.errors import require

_GATES = {"RX": "RotX", "RY": "RotY", "RZ": "RotZ", "Hadamard": "Hadamard", "CNOT": "CX"}
_DENSITY_MATRIX_QUBITS = 13


class LocalBraketBackend(Backend):
    """Drives the simulations behind `LocalSimulator`, which would parse OpenQASM for each row and has no seed."""

    name = "braket"

    def __init__(self, options: LocalOptions) -> None:
        self.shots, self.rates, self.noisy = options.shots, options.noise, options.noise.noisy
        self._mixed = self.noisy or options.device == "braket_dm"
        if self._mixed:
            self.max_qubits = _DENSITY_MATRIX_QUBITS

    def noise_model(self) -> Device | None:
        return self.rates.as_device() if self.noisy else None

    def check(self) -> None:
        check_installed("braket", "braket")

    def run(self, circuit: Elementary, angles: np.ndarray) -> Estimates:
        simulator = require("braket.default_simulator", "braket")
        simulate = (
            simulator.DensityMatrixSimulation
            if self._mixed
            else partial(simulator.StateVectorSimulation, batch_size=1)
        )
        operations, parities = self._operations(circuit), _parities(circuit)
        values = np.empty(len(angles))
        for index, row in enumerate(angles):
            simulation = simulate(circuit.qubits, shots=0)
            simulation.evolve([each if slot is None else each(row[slot]) for each, slot in operations])
            values[index] = simulation.probabilities @ parities
        return with_shots(values, self.shots, self.next_seed())

    def _operations(self, circuit: Elementary) -> list[tuple[Any, int | None]]:
        """Each operation and None, or a function that makes it from an angle and that angle's slot."""
        from braket.default_simulator import gate_operations, noise_operations

        after_gate = {width: self.rates.after_gate(width) for width in (1, 2)}
        operations: list[tuple[Any, int | None]] = []
        for step in circuit.steps:
            gate: Callable[..., Any] = partial(getattr(gate_operations, _GATES[step.name]), step.wires)
            if step.slot is not None:
                operations.append((gate, step.slot))
            else:
                operations.append((gate() if step.angle is None else gate(step.angle), None))
            channels = after_gate[len(step.wires)]
            operations += [(noise_operations.Kraus(step.wires, channel), None) for channel in channels]
        if any(self.rates.flips):
            misread = readout_channel(self.rates.flips)
            operations += [(noise_operations.Kraus([wire], misread), None) for wire in circuit.readout]
        return operations


def _parities(circuit: Elementary) -> np.ndarray:
    """The readout in each basis state. Braket's first qubit is the most significant bit."""
    mask = sum(1 << (circuit.qubits - 1 - wire) for wire in circuit.readout)
    return (-1.0) ** np.bitwise_count(np.arange(2**circuit.qubits) & mask)
