"""Runs circuits on Aer as a device would."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from qarp.backends.aer.devices import CalibratedDevice, Device, RatesDevice
from qarp.backends.base import Backend, Estimates
from qarp.backends.installed import check_installed
from qarp.backends.rates import Rates
from qarp.backends.sampling import with_shots
from qarp.circuits.elementary import Elementary, GateCounts
from qarp.support import limits
from qarp.support.errors import InputError, require


class AerBackend(Backend):
    """`strength` multiplies all of the device's noise. Without `shots`, values are exact under that noise."""

    name = "aer"

    def __init__(self, device: Device, shots: int | None = 1024, strength: float = 1.0) -> None:
        self.device, self.shots, self.strength = device, shots, strength
        self.noisy = device.noisy and strength > 0

    @classmethod
    def like(cls, qiskit_backend: Any, shots: int | None) -> "AerBackend":
        """With the calibration, wiring and gates of a Qiskit backend."""
        return cls(CalibratedDevice(lambda: qiskit_backend.target), shots)

    @classmethod
    def from_rates(
        cls,
        rates: Rates,
        shots: int | None,
        coupling: Sequence[tuple[int, int]] | None = None,
        qubits: int | None = None,
    ) -> "AerBackend":
        """With the same noise on every qubit. `coupling` lists the connected pairs, numbered from 0."""
        return cls(RatesDevice(rates, coupling, qubits), shots)

    @cached_property
    def max_qubits(self) -> int:  # type: ignore[override]
        return min(self.device.qubits, limits.QUBITS)

    def run(self, circuit: Elementary, angles: np.ndarray) -> Estimates:
        require("qiskit_aer", "qiskit")
        from qarp.backends.aer.simulation import MOST_DENSITY_QUBITS, prepare

        simulation, values = prepare(self.device, circuit, self.strength), np.empty(len(angles))
        if simulation.sampled and self.shots is None:
            raise InputError(
                f"{self.name} needs shots for this circuit: it uses {simulation.qubits} qubits, "
                f"and noise is computed exactly for at most {MOST_DENSITY_QUBITS}"
            )
        for start in range(0, len(angles), simulation.rows_per_call):
            rows = slice(start, start + simulation.rows_per_call)
            values[rows] = simulation.run(angles[rows], self.shots or 1, self.next_seed())
        if simulation.sampled and self.shots:
            return Estimates.sampled(values, self.shots)
        return with_shots(values, self.shots, self.next_seed())

    def routed_counts(self, circuit: Elementary) -> GateCounts:
        return self.device.transpile(circuit).counts

    def check(self) -> None:
        check_installed("qiskit", "qiskit", "qiskit_aer")
        self.device.check()
