"""The `pennylane` kind: any PennyLane device, by name."""

from typing import Any

import numpy as np

from qarp.backends.base import Backend, Estimates, PullBack
from qarp.circuits.elementary import Elementary
from qarp.circuits.program import Circuit, Program, angles_as_features
from qarp.support.errors import require


class PennyLaneBackend(Backend):
    def __init__(self, device: str) -> None:
        self.name = self.device = device

    def run(self, circuit: Elementary, angles: np.ndarray) -> Estimates:
        return Estimates.exact(
            self.expectations(angles_as_features(circuit), np.empty((1, 0)), angles).values[:, 0]
        )

    def _values(self, circuit: Circuit, weights: Any, rows: np.ndarray) -> Any:
        import pennylane as qml

        @qml.qnode(qml.device(self.device, wires=circuit.qubits))
        def readout(weights: Any, rows: np.ndarray) -> Any:
            circuit.queue(weights, rows)
            return qml.expval(qml.prod(*map(qml.Z, circuit.readout)))

        if isinstance(circuit, Program):
            return qml.math.stack([readout(each, rows) for each in weights], axis=1)
        return qml.math.stack([qml.math.stack([readout(each, row) for each in weights]) for row in rows])

    def expectations(self, circuit: Circuit, weights: np.ndarray, rows: np.ndarray) -> Estimates:
        return Estimates.exact(self._values(circuit, weights, rows))

    def differentiate(
        self, circuit: Circuit, weights: np.ndarray, rows: np.ndarray
    ) -> tuple[np.ndarray, PullBack] | None:
        torch = require("torch", "torch")
        tracked = torch.tensor(weights, requires_grad=True)
        values = self._values(circuit, tracked, rows)
        return values.detach().numpy(), lambda upstream: torch.autograd.grad(
            values, tracked, torch.tensor(upstream)
        )[0].numpy()
