"""Judges one circuit on a table."""

from dataclasses import replace
from typing import Any

import numpy as np

from qarp.backends.base import Backend
from qarp.backends.reach import is_trainable
from qarp.circuits.design import Design
from qarp.circuits.summary import CircuitSummary
from qarp.data.dataset import Dataset
from qarp.models.variational.fitting import fit_features
from qarp.models.variational.model import Model
from qarp.models.variational.protocols import Protocol
from qarp.search.request import Request
from qarp.search.result import Recommendation
from qarp.support.errors import InputError
from qarp.support.progress import note
from qarp.validation.baselines import baseline_hits
from qarp.validation.device import counts_on, routed, summarise
from qarp.validation.validation import Trial, Validation

# Standard errors by which a circuit must lead the majority class before qarp says that it does.
_CLEAR_LEAD = 2.5


def unscored(
    data: Dataset, design: Design, protocol: Protocol, request: Request, backend: Backend
) -> Recommendation:
    """`design` fitted to the table and checked against the limits, with nothing trained."""
    design, device = design.fitted_to(data.fitter.available), backend.rehearsal()
    device.check_fits(design.circuit())
    counts = design.gate_counts()._replace(two_qubit_gates=counts_on(design, device).two_qubit_gates)
    if not request.allows(design.qubits or 1, counts):
        size = f"{design.qubits} qubits, {counts.two_qubit_gates} CNOTs and {counts.gates} gates"
        raise InputError(f"{design.embedding} + {design.ansatz} needs {size}, which is past the limits given")
    if not is_trainable(design.circuit()):
        note(
            f"The readout of {design.label} ignores its weights or the data, so only its scale and bias train."
        )
    circuits = protocol.circuits(len(data.classes))
    summary = CircuitSummary.of(
        design, design.gate_counts(), circuits=circuits, accuracy=None, accuracy_source="none"
    )
    best, inputs = routed(summary, device), input_names(data, design)
    return Recommendation(
        best=best, verified=False, backend=backend.name, inputs=inputs, classes=data.classes
    )


def assess(
    data: Dataset,
    design: Design,
    protocol: Protocol,
    request: Request,
    backend: Backend,
    baselines: bool = True,
) -> Recommendation:
    """Cross-validate `design` as `protocol` trains it, under the noise of `backend`."""
    result, validation = (
        unscored(data, design, protocol, request, backend),
        Validation.by_folds(data, protocol, request.seed),
    )
    design = result.best.design
    summary, trial = summarise(design, validation.trials([design])[design], validation, backend.rehearsal())
    evidence = measured_evidence(trial, trial.models[0], validation, baselines)
    return replace(result, best=summary, frontier=[summary], verified=True, **evidence)


def measured_evidence(trial: Trial, model: Model, validation: Validation, baselines: bool) -> dict[str, Any]:
    """The fields of a Recommendation that come from held-out predictions."""
    classical = baseline_hits(validation, "Training the baselines") if baselines else {}
    scores = {name: validation.accuracy(hits) for name, hits in classical.items()}
    classes = len(validation.data.classes)
    pairs = (validation.y * classes + trial.predicted)[trial.predicted >= 0]
    return {
        "baselines": {name: score for name, (score, _) in scores.items()},
        "baseline_errors": {name: error for name, (_, error) in scores.items()},
        "beats_majority": _beats_majority(trial.hits, validation),
        "confusion": np.bincount(pairs, minlength=classes**2).reshape(classes, classes),
        "losses": model.losses,
    }


def _beats_majority(hits: np.ndarray, validation: Validation) -> bool:
    """Whether `hits` are clearly better than always naming the largest class, in a paired test."""
    majority = validation.y == np.bincount(validation.y).argmax()
    lead, error = validation.accuracy(hits - majority)
    if validation.protocol.metric == "balanced_accuracy":
        # Any guess has the same balanced accuracy, so the only noise is the circuit's own.
        error = validation.accuracy(hits)[1]
    return bool(lead > max(_CLEAR_LEAD * error, 1e-9))


def input_names(data: Dataset, design: Design) -> list[str]:
    """What a fitted design's circuit is fed, when it is trained on all of `data`."""
    if design.reduction == "pca":
        return [f"principal component {i + 1}" for i in range(design.columns or 0)]
    return fit_features(data, design).encoder.names(data.schema)
