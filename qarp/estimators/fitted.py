"""A model together with the table that it was made for. The command line uses it without scikit-learn."""

from dataclasses import dataclass, replace

import numpy as np

from qarp.backends.base import Backend, Estimates
from qarp.backends.native import NativeBackend
from qarp.circuits.design import Design
from qarp.circuits.summary import CircuitSummary
from qarp.data.dataset import Dataset
from qarp.data.schema import Schema
from qarp.models.metrics import mean_and_error, row_weights
from qarp.models.variational.fitting import fit
from qarp.models.variational.model import Model
from qarp.models.variational.protocols import Protocol

_MOST_SCORED_ROWS = 5000


@dataclass(frozen=True, eq=False)
class Fitted:
    """`target` and `layout` describe the training file, where there was one: its label and all its columns."""

    model: Model
    schema: Schema
    classes: np.ndarray
    summary: CircuitSummary
    protocol: str = "default"
    target: str | None = None
    layout: tuple[str, ...] | None = None

    def expectations(self, values: np.ndarray, backend: Backend) -> Estimates:
        backend.check_fits(self.model.circuit)
        with backend.reserve([self.model.workload(len(values))]):
            return self.model.expectations(values, backend)

    def scores(self, values: np.ndarray, backend: Backend) -> np.ndarray:
        """A score a class, shape (rows, classes)."""
        return self.model.head_for(backend).scores(self.expectations(values, backend).values)

    def labels(self, scores: np.ndarray) -> np.ndarray:
        return self.classes[scores.argmax(axis=1)]


def fit_design(
    data: Dataset,
    design: Design,
    protocol: Protocol,
    backend: Backend,
    seed: int,
    on_device: str = "calibrate",
    gradient: str = "auto",
    summary: CircuitSummary | None = None,
) -> Fitted:
    """Train `design` on all of `data`. Without a `summary` to carry over, it is scored on those rows."""
    design = design.fitted_to(data.fitter.available)
    model = fit(data, design, protocol, backend, seed, on_device, gradient)
    if summary is None:
        scored = data.sample(_MOST_SCORED_ROWS, np.random.default_rng(seed))
        hits = model.predict(scored.values, NativeBackend()) == scored.y
        summary = CircuitSummary.of(
            design,
            model.circuit.elementary.counts,
            circuits=len(model.weights),
            accuracy=mean_and_error(hits, row_weights(scored.y, protocol.metric))[0],
            accuracy_source="training rows",
            metric=protocol.metric,
        )
    return Fitted(model, data.schema, data.classes, replace(summary, **vars(design)), protocol.name)
