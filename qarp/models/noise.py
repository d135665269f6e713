"""What is known of a backend's noise before anything runs, and how it bends a model's readouts."""

from typing import NamedTuple

import numpy as np

from qarp.backends.base import Backend
from qarp.backends.mitigation import Mitigated
from qarp.backends.native import NativeBackend
from qarp.circuits.program import Circuit, Program
from qarp.devices.device import Device
from qarp.devices.noise import noisy_simulation
from qarp.devices.routing import route
from qarp.engine.simulate import Simulation
from qarp.models.model import Model
from qarp.support.errors import QarpError
from qarp.support.progress import note

# Enough to fix a straight line to a few hundredths of the scatter about it.
LINE_ROWS = 256
# Past these, a readout is all noise or nearly constant, and its line means nothing.
_LEAST_SLOPE, _MOST_SLOPE = 0.01, 2.0


class KnownNoise(NamedTuple):
    """`device` is None where shots are all the noise that is known."""

    device: Device | None
    shots: int | None

    @classmethod
    def of(cls, backend: Backend) -> "KnownNoise":
        if isinstance(backend, Mitigated):  # It aims at the exact values.
            return cls(None, backend.shots)
        try:
            device = backend.noise_model()
        except QarpError as error:
            if not backend.remote:
                raise
            note(f"Training leaves out the noise of {backend.name}, which isn't known: {error}")
            device = None
        return cls(device if device and device.noisy else None, backend.shots)

    def simulation(self, circuit: Circuit) -> Simulation | None:
        """Of the circuit's program, or else of its angles. None without a device, or beyond the engine."""
        if self.device is None:
            return None
        program = circuit if isinstance(circuit, Program) else None
        return noisy_simulation(route(circuit.elementary, self.device), self.device, program)

    @property
    def simulator(self) -> Backend:
        """Without shots. It needs a `device`."""
        from qarp.backends.aer.backend import AerBackend

        assert self.device
        return AerBackend(self.device, None)


class Lines(NamedTuple):
    """Under noise, each readout is about `slope` times its exact value, plus `shift`."""

    slope: np.ndarray
    shift: np.ndarray

    @classmethod
    def between(cls, exact: np.ndarray, noisy: np.ndarray) -> "Lines":
        """They match means and spreads. Unlike a regression, that takes a head there and back unchanged."""
        slope = np.sqrt((noisy.var(axis=0) + 1e-18) / (exact.var(axis=0) + 1e-18)).clip(
            _LEAST_SLOPE, _MOST_SLOPE
        )
        return cls(slope, noisy.mean(axis=0) - slope * exact.mean(axis=0))

    @property
    def inverse(self) -> "Lines":
        return Lines(1 / self.slope, -self.shift / self.slope)


def runs_natively(backend: Backend) -> bool:
    """Whether the native engine simulates it, which takes microseconds a row, in any number of threads."""
    if isinstance(backend, Mitigated):
        return runs_natively(backend.inner)
    return type(backend) is NativeBackend or getattr(backend, "simulator", None) == "auto"


def spread_over(rows: np.ndarray) -> np.ndarray:
    """At most LINE_ROWS of them, the same whenever a model's lines are drawn."""
    return rows[np.random.default_rng(0).permutation(len(rows))[:LINE_ROWS]]


def modelled_lines(model: Model, values: np.ndarray, backend: Backend) -> Lines | None:
    """What undoes a simulator's noise, where that is known in full. None where it must be measured."""
    if backend.remote or isinstance(backend, Mitigated) or backend.packs:
        return None
    if not backend.noisy:
        return Lines(np.ones(model.readouts), np.zeros(model.readouts))
    noise = KnownNoise.of(backend)
    if not all(noise.simulation(circuit) for circuit, _ in model.parts):
        return None
    features = model.features.transform(spread_over(values))
    noisy = np.hstack([noise.simulator.expectations(*part, features).values for part in model.parts])
    return Lines.between(model.exact_readouts(features), noisy).inverse
