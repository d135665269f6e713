"""Runs a model on a backend."""

import numpy as np

from qarp.backends.base import Backend, Estimates, Workload
from qarp.backends.native import is_native
from qarp.models.model import Head, Model
from qarp.models.tasks.task import Prediction


def workloads(model: Model, rows: int) -> list[Workload]:
    return [Workload(circuit.elementary, rows * len(weights)) for circuit, weights in model.parts]


def check_fits(model: Model, backend: Backend) -> None:
    for circuit, _ in model.parts:
        backend.check_fits(circuit)


def readouts(model: Model, values: np.ndarray, backend: Backend) -> Estimates:
    """Raw <Z> and its standard error, each of shape (rows, readouts), for a schema's values."""
    features = model.features.transform(values)
    if is_native(backend):
        return Estimates.exact(model.exact_readouts(features))
    check_fits(model, backend)
    with backend.reserve(workloads(model, len(values))):
        by_part = [backend.expectations(circuit, weights, features) for circuit, weights in model.parts]
    return Estimates(*map(np.hstack, zip(*by_part, strict=True)))


def head_for(model: Model, backend: Backend) -> Head:
    return model.calibrations.get(backend.name, model.head)


def outputs(model: Model, values: np.ndarray, backend: Backend) -> np.ndarray:
    return head_for(model, backend).outputs(readouts(model, values, backend).values)


def predict(model: Model, values: np.ndarray, backend: Backend) -> Prediction:
    return model.task.predict(outputs(model, values, backend), model.adjustment)
