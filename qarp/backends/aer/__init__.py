"""The `aer` kind: Qiskit Aer, ideal or with a device's noise."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from qarp.backends.aer.devices import CalibratedDevice, Device, RatesDevice
from qarp.backends.aer.simulation import prepare
from qarp.backends.base import Backend, Estimates
from qarp.backends.rates import Rates
from qarp.circuits.elementary import Elementary, GateCounts
from qarp.support import limits


class AerBackend(Backend):
    name = "aer"

    def __init__(self, device: Device, shots: int | None = 1024, strength: float = 1.0) -> None:
        self.device, self.shots, self.strength = device, shots, strength
        self.noisy, self.max_qubits = device.noisy, min(device.qubits, limits.QUBITS)

    @classmethod
    def like(cls, qiskit_backend: Any, shots: int | None) -> "AerBackend":
        """With the calibration, wiring and gates of a Qiskit backend."""
        return cls(CalibratedDevice(qiskit_backend.target), shots)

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

    def run(self, circuit: Elementary, angles: np.ndarray) -> Estimates:
        values = prepare(self.device, circuit, self.strength).run(angles, self.next_seed())
        if self.shots is None:
            return Estimates.exact(values)
        even = np.random.default_rng(self.next_seed()).binomial(self.shots, ((1 + values) / 2).clip(0, 1))
        return Estimates.sampled(2 * even / self.shots - 1, self.shots)

    def routed_counts(self, circuit: Elementary) -> GateCounts:
        return self.device.transpile(circuit).counts
