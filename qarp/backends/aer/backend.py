"""Runs circuits as a device would: routed, and with its noise."""

from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np

from qarp.backends.base import Backend, Estimates
from qarp.backends.installed import check_installed
from qarp.backends.rates import Rates
from qarp.backends.sampling import with_shots
from qarp.circuits.elementary import Elementary, GateCounts
from qarp.devices.device import Device
from qarp.devices.routed import Routed
from qarp.devices.routing import route
from qarp.support import limits
from qarp.support.errors import InputError, require

_scaled = lru_cache(maxsize=64)(Device.scaled)


class Calibration(NamedTuple):
    """A noisy device that takes time or credentials to `load`. `check` is as in `Backend.check`."""

    load: Callable[[], Device]
    check: Callable[[], None]


class AerBackend(Backend):
    """`strength` multiplies all of the device's noise. Without `shots`, values are exact under that noise."""

    name = "aer"

    def __init__(self, device: Device | Calibration, shots: int | None = 1024, strength: float = 1.0) -> None:
        self._source, self.shots, self.strength = device, shots, strength
        self.noisy = strength > 0 and (isinstance(device, Calibration) or device.noisy)

    @classmethod
    def like(cls, qiskit_backend: Any, shots: int | None) -> "AerBackend":
        """With the calibration, wiring and gates of a Qiskit backend."""
        return cls(Device.from_target(qiskit_backend.target, qiskit_backend.name), shots)

    @classmethod
    def from_rates(
        cls,
        rates: Rates,
        shots: int | None,
        coupling: Sequence[tuple[int, int]] | None = None,
        qubits: int | None = None,
    ) -> "AerBackend":
        """With the same noise on every qubit. `coupling` lists the connected pairs, numbered from 0."""
        return cls(rates.as_device(coupling, qubits), shots)

    @cached_property
    def device(self) -> Device:
        """At its own strength of noise, which is what circuits are routed for."""
        return self._source.load() if isinstance(self._source, Calibration) else self._source

    @cached_property
    def max_qubits(self) -> int:  # type: ignore[override]
        return min(self.device.qubits, limits.QUBITS)

    def noise_model(self) -> Device:
        return self.device if self.strength == 1 else _scaled(self.device, self.strength)

    def run(self, circuit: Elementary, angles: np.ndarray) -> Estimates:
        return self.run_routed(route(circuit, self.device), angles)

    def run_routed(self, routed: Routed, angles: np.ndarray) -> Estimates:
        """`run` for a circuit that is already on its qubits, whose noise it gets."""
        require("qiskit_aer", "qiskit")
        from qarp.backends.aer.simulation import MOST_DENSITY_QUBITS, prepare

        simulation, values = prepare(routed, self.noise_model()), np.empty(len(angles))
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
        return route(circuit, self.device).counts

    def check(self) -> None:
        check_installed("qiskit", "qiskit", "qiskit_aer")
        if isinstance(self._source, Calibration):
            self._source.check()
