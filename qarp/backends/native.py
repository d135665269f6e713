"""The `native` kind: qarp's own engine, exact or with shots."""

from contextlib import suppress
from functools import lru_cache, partial
from typing import TYPE_CHECKING

import numpy as np

from qarp.backends.base import Backend, Estimates, PullBack
from qarp.backends.sampling import with_shots
from qarp.circuits.elementary import Elementary
from qarp.circuits.program import Circuit, Program, angles_as_features
from qarp.circuits.tracing.opaque import OpaqueCircuit
from qarp.circuits.tracing.slopes import angles_and_pull_back
from qarp.circuits.tracing.untraced import ChangingGatesError

if TYPE_CHECKING:
    from qarp.engine.simulate import Simulation

_ANGLES_AT_ONCE = 2**22
_as_program = lru_cache(maxsize=32)(angles_as_features)


class NativeBackend(Backend):
    name = "native"

    def __init__(self, shots: int | None = None) -> None:
        self.shots = shots

    def run(self, circuit: Elementary, angles: np.ndarray) -> Estimates:
        values, errors = self.expectations(_as_program(circuit), np.empty((1, 0)), angles)
        return Estimates(values[:, 0], errors[:, 0])

    def expectations(self, circuit: Circuit, weights: np.ndarray, rows: np.ndarray) -> Estimates:
        from qarp.engine.simulate import Simulation

        if isinstance(circuit, Program):
            values = Simulation.exact(circuit).expectations(weights, rows)
        else:
            values = _untraced_values(circuit, weights, rows)
        return with_shots(values, self.shots, self.next_seed() if self.shots else 0)

    def differentiate(
        self, circuit: Circuit, weights: np.ndarray, rows: np.ndarray
    ) -> tuple[np.ndarray, PullBack] | None:
        from qarp.engine.simulate import Simulation

        if self.shots is not None:
            return None
        if not isinstance(circuit, Program):
            return _untraced_gradient(circuit, weights, rows)
        simulation = Simulation.exact(circuit)
        return simulation.expectations(weights, rows), partial(simulation.gradient, weights, rows)


def is_native(backend: Backend) -> bool:
    """Whether the exact engine's values are this backend's. A subclass may run circuits in its own way."""
    return type(backend) is NativeBackend and backend.exact


def _untraced_values(circuit: Circuit, weights: np.ndarray, rows: np.ndarray) -> np.ndarray:
    if isinstance(circuit, OpaqueCircuit) and circuit.has_smooth_angles and len(rows):
        parts = np.array_split(
            rows, 1 + len(rows) * len(weights) * circuit.elementary.slots // _ANGLES_AT_ONCE
        )
        with suppress(ChangingGatesError):
            by_angles = partial(Backend.expectations, NativeBackend(), circuit, weights)
            return np.vstack([by_angles(part).values for part in parts if len(part)])
    return _pennylane().expectations(circuit, weights, rows).values


def _untraced_gradient(
    circuit: Circuit, weights: np.ndarray, rows: np.ndarray
) -> tuple[np.ndarray, PullBack] | None:
    from qarp.engine.simulate import Simulation

    if isinstance(circuit, OpaqueCircuit) and circuit.has_smooth_angles:
        with suppress(ChangingGatesError):
            return through_angles(Simulation.exact(_as_program(circuit.elementary)), circuit, weights, rows)
    return _pennylane().differentiate(circuit, weights, rows)


def through_angles(
    simulation: "Simulation", circuit: OpaqueCircuit, weights: np.ndarray, rows: np.ndarray
) -> tuple[np.ndarray, PullBack]:
    """As `Backend.differentiate`, by a simulation whose rows are the angles of the circuit's slots."""
    angles, to_weights = angles_and_pull_back(circuit, weights, rows)
    values, slopes = simulation.input_slopes(angles.reshape(len(rows) * len(weights), -1))
    # The angles are the last inputs, unless the readout depends on none of them.
    reads_angles = len(simulation.plan.angles.row_input)
    slopes = slopes[:, -angles.shape[2] :].reshape(angles.shape) if reads_angles else np.zeros(angles.shape)
    return values.reshape(angles.shape[:2]), lambda upstream: to_weights(upstream[:, :, None] * slopes)


def _pennylane() -> Backend:
    """For gates that change with the values, or are given as matrices."""
    from qarp.backends.qnodes.backend import PennyLaneBackend

    return PennyLaneBackend("default.qubit")
