"""Runs circuits as a device would: routed, and with its noise."""

from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache, partial
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from qarp.backends.base import Backend, Estimates, PullBack
from qarp.backends.installed import check_installed
from qarp.backends.native import NativeBackend, through_angles
from qarp.backends.rates import Rates
from qarp.backends.sampling import with_shots
from qarp.circuits.elementary import Elementary, GateCounts
from qarp.circuits.program import Circuit, Program
from qarp.circuits.tracing.opaque import OpaqueCircuit
from qarp.devices.device import Device
from qarp.devices.routed import Routed
from qarp.devices.routing import route
from qarp.support import limits
from qarp.support.errors import InputError, require

if TYPE_CHECKING:
    from qarp.engine.simulate import Simulation

Simulator = Literal["auto", "aer"]

_scaled = lru_cache(maxsize=64)(Device.scaled)


class Calibration(NamedTuple):
    """A noisy device that takes time or credentials to `load`. `check` is as in `Backend.check`."""

    load: Callable[[], Device]
    check: Callable[[], None]


class AerBackend(Backend):
    """`strength` multiplies all of the device's noise. Without `shots`, values are exact under that noise.

    The native engine gives them wherever it can, unless `simulator` insists on Aer.
    """

    name = "aer"

    def __init__(
        self,
        device: Device | Calibration,
        shots: int | None = 1024,
        strength: float = 1.0,
        simulator: Simulator = "auto",
    ) -> None:
        self._source, self.shots, self.strength, self.simulator = device, shots, strength, simulator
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
        return self._source.load() if isinstance(self._source, Calibration) else self._source

    @cached_property
    def max_qubits(self) -> int:  # type: ignore[override]
        return min(self.device.qubits, limits.QUBITS)

    def noise_model(self) -> Device:
        return self.device if self.strength == 1 else _scaled(self.device, self.strength)

    def run(self, circuit: Elementary, angles: np.ndarray) -> Estimates:
        routed = route(circuit, self.device)
        if self.simulator == "auto" and not self.noise_model().noisy:
            return self._with_shots(NativeBackend().run(circuit, angles).values)
        return self.run_routed(routed, angles)

    def run_routed(self, routed: Routed, angles: np.ndarray) -> Estimates:
        """`run` for a circuit that is already on its qubits, whose noise it gets."""
        if (native := self._native(routed)) is None:
            return self._run_on_aer(routed, angles)
        return self._with_shots(native.expectations(np.empty((1, 0)), angles)[:, 0])

    def expectations(self, circuit: Circuit, weights: np.ndarray, rows: np.ndarray) -> Estimates:
        if (native := self._native_for(circuit)) is None:
            return super().expectations(circuit, weights, rows)
        return self._with_shots(native.expectations(weights, rows))

    def differentiate(
        self, circuit: Circuit, weights: np.ndarray, rows: np.ndarray
    ) -> tuple[np.ndarray, PullBack] | None:
        if self.shots:
            return None
        if isinstance(circuit, OpaqueCircuit) and circuit.has_smooth_angles:
            native = self._native(route(circuit.elementary, self.device))
            return native and through_angles(native, circuit, weights, rows)
        if (native := self._native_for(circuit)) is None:
            return None
        return native.expectations(weights, rows), partial(native.gradient, weights, rows)

    def _native_for(self, circuit: Circuit) -> "Simulation | None":
        if not (isinstance(circuit, Program) and self.noise_model().noisy):
            return None
        return self._native(route(circuit.elementary, self.device), circuit)

    def _native(self, routed: Routed, program: Program | None = None) -> "Simulation | None":
        from qarp.devices.noise import noisy_simulation

        return noisy_simulation(routed, self.noise_model(), program) if self.simulator == "auto" else None

    def _with_shots(self, values: np.ndarray) -> Estimates:
        return with_shots(values, self.shots, self.next_seed())

    def _run_on_aer(self, routed: Routed, angles: np.ndarray) -> Estimates:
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
        return self._with_shots(values)

    def routed_counts(self, circuit: Elementary) -> GateCounts:
        return route(circuit, self.device).counts

    def check(self) -> None:
        if self.simulator == "aer":
            check_installed("qiskit", "qiskit", "qiskit_aer")
        if isinstance(self._source, Calibration):
            check_installed("qiskit", "qiskit")
            self._source.check()
