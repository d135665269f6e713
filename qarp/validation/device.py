"""How a cross-validated circuit fares on a device: its routed size, and its accuracy under noise and shots."""

from dataclasses import replace

import numpy as np

from qarp.backends.base import Backend
from qarp.backends.native import NativeBackend
from qarp.circuits.design import Design
from qarp.circuits.elementary import GateCounts
from qarp.circuits.summary import CircuitSummary
from qarp.models.variational.fitting import calibrate
from qarp.validation.validation import Trial, Validation

_CIRCUITS_PER_CANDIDATE = 3000
_LEAST_ROWS = 100


def is_plain(backend: Backend) -> bool:
    """Whether results on the native engine already are this backend's."""
    return isinstance(backend, NativeBackend) and backend.exact


def counts_on(design: Design, backend: Backend) -> GateCounts:
    return design.gate_counts() if is_plain(backend) else backend.routed_counts(design.circuit().elementary)


def routed(summary: CircuitSummary, backend: Backend) -> CircuitSummary:
    if is_plain(backend):
        return summary
    counts = counts_on(summary, backend)
    return replace(summary, routed_two_qubit_gates=counts.two_qubit_gates, routed_gates=counts.gates)


def summarise(
    design: Design, trial: Trial, validation: Validation, backend: Backend
) -> tuple[CircuitSummary, Trial]:
    """The circuit's size and accuracy on a local `backend`, and its trial as it would have gone there."""
    noiseless = None
    if not is_plain(backend):
        noiseless, trial = validation.accuracy(trial.hits)[0], _on_device(trial, validation, backend)
    accuracy, error = validation.accuracy(trial.hits)
    summary = CircuitSummary.of(
        design,
        design.gate_counts(),
        circuits=len(trial.models[0].weights),
        accuracy=accuracy,
        accuracy_error=error,
        accuracy_source="cross-validation",
        metric=validation.protocol.metric,
        noiseless_accuracy=noiseless,
    )
    return routed(summary, backend), trial


def _on_device(trial: Trial, validation: Validation, backend: Backend) -> Trial:
    """Run the folds' calibrated models on a sample of their test rows. Other rows get the sample's mean change."""
    total = len(validation.y)
    size = min(total, max(_CIRCUITS_PER_CANDIDATE // len(trial.models[0].weights), _LEAST_ROWS))
    # Every candidate gets the same rows, taken fold by fold so that few models need calibrating.
    scores = []
    order = np.lexsort((np.random.default_rng(validation.seed).random(total), validation.part))
    rows = np.sort(order[:size])
    for part in np.unique(validation.part[rows]):
        training, test = validation.parts[part]
        model = trial.models[part]
        if not backend.exact:
            model = calibrate(model, training.values, backend, validation.seed)
        within = rows[validation.part[rows] == part] - np.searchsorted(validation.part, part)
        scores.append(model.scores(test.values[within], backend))
    measured = Trial.of(np.vstack(scores), validation.y[rows])

    def shifted(exact: np.ndarray, noisy: np.ndarray) -> np.ndarray:
        result = exact + np.average(noisy - exact[rows], weights=validation.weights[rows])
        result[rows] = noisy
        return result

    predicted = np.full(total, -1)
    predicted[rows] = measured.predicted
    return Trial(
        predicted, shifted(trial.hits, measured.hits), shifted(trial.brier, measured.brier), trial.models
    )
