"""Runs a model on a backend."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from qarp.backends.base import Backend, Estimates, Workload
from qarp.backends.native import is_native
from qarp.models.model import Model
from qarp.models.tasks.task import Prediction
from qarp.support import limits
from qarp.support.progress import note

if TYPE_CHECKING:
    from qarp.backends.measuring.pooling import Measurement
    from qarp.backends.measuring.question import Question

_READOUTS_AT_ONCE = 2**23


def workloads(model: Model, rows: int) -> list[Workload]:
    """What `circuit_by_circuit` asks of a backend."""
    return [Workload(circuit.elementary, rows * len(weights)) for circuit, weights in model.parts]


def check_fits(model: Model, backend: Backend) -> None:
    for circuit, _ in model.parts:
        backend.check_fits(circuit)


def circuit_by_circuit(model: Model, features: np.ndarray, backend: Backend) -> Estimates:
    """The readouts as training sees them, with the same shots for every row."""
    if is_native(backend):
        return Estimates.exact(model.exact_readouts(features))
    check_fits(model, backend)
    with backend.reserve(workloads(model, len(features))):
        by_part = [backend.expectations(circuit, weights, features) for circuit, weights in model.parts]
    return Estimates(*map(np.hstack, zip(*by_part, strict=True)))


def readouts(model: Model, values: np.ndarray, backend: Backend) -> Estimates:
    """Raw <Z> and its standard error, each of shape (rows, readouts), for a schema's values."""
    features = model.features.transform(values)
    if _worth_planning(backend, features):
        return _measure(model, features, backend).raw
    return circuit_by_circuit(model, features, backend)


def outputs(model: Model, values: np.ndarray, backend: Backend) -> np.ndarray:
    features = model.features.transform(values)
    if is_native(backend):
        return model.exact_outputs(features)
    model = model.suited_to(backend)
    if not _worth_planning(backend, features):
        size = max(_READOUTS_AT_ONCE // model.readouts, 1)
        chunks = np.split(features, range(size, len(features), size))
        by_chunk = (circuit_by_circuit(model, chunk, backend).values for chunk in chunks)
        return np.vstack([model.head.outputs(_calibrated(model, each, backend)) for each in by_chunk])
    measured = _measure(model, features, backend)
    return model.head.outputs(
        measured.calibrated if measured.by_position else _calibrated(model, measured.raw.values, backend)
    )


def _calibrated(model: Model, measured: np.ndarray, backend: Backend) -> np.ndarray:
    """By the whole device's calibration. Models of format 1 know a device only by its profile's name."""
    lines = model.calibrations.get(backend.place) or model.calibrations.get(backend.name)
    if backend.remote and model.calibrations and not lines:
        note(
            f"the model's calibrations are for other devices or qubits, so it ran uncalibrated on {backend.name}"
        )
    if backend.exact or not lines:
        return measured
    slope, shift = np.array([lines.get(readout, (1.0, 0.0)) for readout in range(measured.shape[1])]).T
    return slope * measured + shift


def predict(model: Model, values: np.ndarray, backend: Backend) -> Prediction:
    return model.task.predict(outputs(model, values, backend), model.adjustment)


def question(model: Model, features: np.ndarray) -> "Question":
    from qarp.backends.measuring.question import Question

    limits.check("circuits to plan in one run", len(features) * model.readouts, limits.PLANNED_CIRCUITS)
    parts = [(circuit.elementary, circuit.angles(weights, features)) for circuit, weights in model.parts]
    return Question(parts, model.exact_readouts(features), _ThroughHead(model), model.calibrations)


def _worth_planning(backend: Backend, features: np.ndarray) -> bool:
    return len(features) > 0 and (backend.remote or backend.packs or backend.auto_shots)


def _measure(model: Model, features: np.ndarray, backend: Backend) -> "Measurement":
    from qarp.backends.measuring.measure import measure

    check_fits(model, backend)
    return measure(backend, question(model, features))


@dataclass(frozen=True)
class _ThroughHead:
    """The precision that the task needs of the outputs, as a need of the readouts."""

    model: Model

    @property
    def required(self) -> bool:
        return self.model.task.continuous

    def tolerance(self, readouts: np.ndarray) -> np.ndarray:
        head = self.model.head
        return head.tolerance(readouts, self.model.task.tolerance(head.outputs(readouts), self.model.losses))

    def agrees(self, readouts: np.ndarray, exact: np.ndarray) -> np.ndarray:
        head = self.model.head
        return self.model.task.agrees(head.outputs(readouts), head.outputs(exact), self.model.losses)
