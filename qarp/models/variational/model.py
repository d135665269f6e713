"""A trained classifier, apart from any interface."""

from dataclasses import dataclass, field

import numpy as np

from qarp.backends.base import Backend, Estimates, Workload
from qarp.circuits.design import Design
from qarp.circuits.program import Circuit
from qarp.data.features import Features
from qarp.models.variational.trainer import Head


@dataclass(frozen=True, eq=False)
class Model:
    """`weights` has a row a circuit. `calibrations` replace `head` on the backends that they name."""

    design: Design
    features: Features
    circuit: Circuit
    weights: np.ndarray
    head: Head
    losses: np.ndarray
    calibrations: dict[str, Head] = field(default_factory=dict)

    def workload(self, rows: int) -> Workload:
        return Workload(self.circuit.elementary, rows * len(self.weights))

    def expectations(self, values: np.ndarray, backend: Backend) -> Estimates:
        """The readouts, (rows, circuits), for a schema's values. The caller reserves the backend."""
        backend.check_fits(self.circuit)
        return backend.expectations(self.circuit, self.weights, self.features.transform(values))

    def head_for(self, backend: Backend) -> Head:
        return self.calibrations.get(backend.name, self.head)

    def scores(self, values: np.ndarray, backend: Backend) -> np.ndarray:
        """A score a class, shape (rows, classes)."""
        return self.head_for(backend).scores(self.expectations(values, backend).values)

    def predict(self, values: np.ndarray, backend: Backend) -> np.ndarray:
        """Class numbers."""
        return self.scores(values, backend).argmax(axis=1)
