"""The `native` kind: qarp's own engine, exact or with shots."""

from functools import lru_cache, partial

import numpy as np

from qarp.backends.base import Backend, Estimates, PullBack
from qarp.backends.sampling import with_shots
from qarp.circuits.elementary import Elementary
from qarp.circuits.program import Circuit, Program, angles_as_features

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
            values = _for_untraced_circuits().expectations(circuit, weights, rows).values
        return with_shots(values, self.shots, self.next_seed() if self.shots else 0)

    def differentiate(
        self, circuit: Circuit, weights: np.ndarray, rows: np.ndarray
    ) -> tuple[np.ndarray, PullBack] | None:
        from qarp.engine.simulate import Simulation

        if self.shots is not None:
            return None
        if not isinstance(circuit, Program):
            return _for_untraced_circuits().differentiate(circuit, weights, rows)
        simulation = Simulation.exact(circuit)
        return simulation.expectations(weights, rows), partial(simulation.gradient, weights, rows)


def is_native(backend: Backend) -> bool:
    """Whether the exact engine's values are this backend's. A subclass may run circuits in its own way."""
    return type(backend) is NativeBackend and backend.exact


def _for_untraced_circuits() -> Backend:
    from qarp.backends.qnodes.backend import PennyLaneBackend

    return PennyLaneBackend("default.qubit")
