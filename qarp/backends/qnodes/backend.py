"""Runs circuits on a PennyLane device."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from importlib.util import find_spec
from typing import Any

import numpy as np

from qarp.backends.base import Backend, Estimates, PullBack
from qarp.backends.qnodes.devices import QISKIT_REMOTE, Device
from qarp.backends.rates import Rates, readout_channel
from qarp.backends.sampling import with_shots
from qarp.circuits.elementary import Elementary
from qarp.circuits.program import Circuit, Program
from qarp.devices.device import Device as NoiseModel
from qarp.support import limits
from qarp.support.errors import BackendError, QarpError, require

_NUMBERS_PER_CALL = 2**22
_ROWS_PER_CALL = 1000


def readout_observable(readout: tuple[int, ...]) -> Any:
    import pennylane as qml

    return qml.prod(*map(qml.Z, readout))


class PennyLaneBackend(Backend):
    """`rates` are written into the circuit as channels, state preparation and readout included."""

    def __init__(self, device: str | Device, shots: int | None = None, rates: Rates | None = None) -> None:
        self.device = Device(device) if isinstance(device, str) else device
        self.name, self.shots, self.rates = self.device.name, shots, rates
        self.noisy = self.device.fake or rates is not None

    @cached_property
    def max_qubits(self) -> int:  # type: ignore[override]
        if self.device.fake:
            return min(self.device.qiskit_backend.num_qubits, limits.QUBITS)
        return 12 if self._mixed else limits.QUBITS

    @property
    def _mixed(self) -> bool:
        return self.rates is not None or self.device.name == "default.mixed"

    @property
    def _device_shots(self) -> int | None:
        """A simulator that ignores seeds runs exactly, and its shots are drawn here."""
        return None if self.device.ignores_seeds else self.shots

    def noise_model(self) -> NoiseModel | None:
        return self.rates.as_device() if self.rates else None

    def check(self) -> None:
        self.device.check()

    def run(self, circuit: Elementary, angles: np.ndarray) -> Estimates:
        gates = partial(self._queue_elementary, circuit)
        # qiskit.remote gives each circuit of a batch the same seed, and so the same shot noise.
        together = bool(circuit.slots) and self.device.name != QISKIT_REMOTE
        with self._failures():
            return self._estimates(self._values(circuit, gates, angles, together))

    def expectations(self, circuit: Circuit, weights: np.ndarray, rows: np.ndarray) -> Estimates:
        if self.noisy or not self.device.own:
            return super().expectations(circuit, weights, rows)
        with self._failures():
            return self._estimates(self._values_of_sets(circuit, weights, rows))

    def differentiate(
        self, circuit: Circuit, weights: np.ndarray, rows: np.ndarray
    ) -> tuple[np.ndarray, PullBack] | None:
        if not (self.exact and self.device.own) or (isinstance(circuit, Program) and not find_spec("torch")):
            return None
        torch = require("torch", "torch")
        tracked = torch.tensor(weights, dtype=torch.float64, requires_grad=True)
        with self._failures(), torch.enable_grad():
            # The added zero keeps a readout that no weight reaches in torch's graph.
            values = torch.as_tensor(self._values_of_sets(circuit, tracked, rows)) + 0 * tracked.sum()

        def pull_back(upstream: np.ndarray) -> np.ndarray:
            return torch.autograd.grad(values, tracked, torch.tensor(upstream), retain_graph=True)[0].numpy()

        return values.detach().numpy(), pull_back

    def _values_of_sets(self, circuit: Circuit, weights: Any, rows: np.ndarray) -> Any:
        import pennylane as qml

        together = circuit.broadcasts
        columns = [self._values(circuit, partial(circuit.queue, each), rows, together) for each in weights]
        return qml.math.stack(columns, axis=1)

    def _values(
        self,
        circuit: Circuit | Elementary,
        gates: Callable[[np.ndarray], None],
        rows: np.ndarray,
        together: bool,
    ) -> Any:
        """The readout after `gates(row)` for each row. If `together`, `gates` takes many rows at once."""
        import pennylane as qml

        if not len(rows):
            return np.empty(0)
        if not together:
            return qml.math.stack([self._execute(circuit, gates, row) for row in rows])
        numbers = (4 if self._mixed else 2) ** circuit.qubits + circuit.qubits * (self._device_shots or 0)
        size = max(1, min(_NUMBERS_PER_CALL // numbers, _ROWS_PER_CALL))
        chunks = np.split(rows, range(size, len(rows), size))
        return qml.math.concatenate(
            [qml.math.reshape(self._execute(circuit, gates, c), (len(c),)) for c in chunks]
        )

    def _execute(
        self, circuit: Circuit | Elementary, gates: Callable[[np.ndarray], None], rows: np.ndarray
    ) -> Any:
        import pennylane as qml

        # For an expectation value qiskit.remote would use IBM's Estimator, which mitigates unasked.
        from_samples = self.device.name == QISKIT_REMOTE

        def readout() -> Any:
            gates(rows)
            if from_samples:
                return qml.sample(wires=circuit.readout)
            return qml.expval(readout_observable(circuit.readout))

        device = self.device.open(circuit.qubits, self._device_shots, self.next_seed())
        method = "best" if self.exact and self.device.own else None
        result = qml.QNode(readout, device, shots=self._device_shots, diff_method=method)()
        if from_samples:
            return np.mean((-1.0) ** np.reshape(result, (-1, len(circuit.readout))).sum(axis=1))
        return result

    def _queue_elementary(self, circuit: Elementary, angles: np.ndarray) -> None:
        import pennylane as qml

        channels = {width: self.rates.after_gate(width) if self.rates else [] for width in (1, 2)}
        for step in circuit.steps:
            angle = step.angle if step.slot is None else angles[..., step.slot]
            getattr(qml, step.name)(*([] if angle is None else [angle]), wires=step.wires)
            for channel in channels[len(step.wires)]:
                qml.QubitChannel(channel, wires=step.wires)
        if self.rates and any(self.rates.flips):
            for wire in circuit.readout:
                qml.QubitChannel(readout_channel(self.rates.flips), wires=wire)

    def _estimates(self, values: Any) -> Estimates:
        values = np.asarray(values, dtype=float)
        if self._device_shots:
            return Estimates.sampled(values, self._device_shots)
        return with_shots(values, self.shots, self.next_seed())

    @contextmanager
    def _failures(self) -> Iterator[None]:
        try:
            yield
        except QarpError:
            raise
        except Exception as error:
            raise BackendError(f"{self.device.name} failed: {type(error).__name__}: {error}") from error
