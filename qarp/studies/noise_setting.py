"""One setting of a noise study, and what a circuit scores under it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from qarp.backends.base import Backend
from qarp.backends.mitigation import mitigated
from qarp.models import running
from qarp.models.fitting import Destination
from qarp.models.tasks.task import Prediction
from qarp.validation.cross_validation import CrossValidation, Trial


class Setting(NamedTuple):
    """`strength` multiplies the profile's own noise."""

    backend: Backend
    strength: float
    shots: int | None
    layers: int
    mitigation: str = "none"


@contextmanager
def _adjusted(setting: Setting) -> Iterator[Backend]:
    """Changes the backend in place, so that its seeds go on from one setting to the next."""
    backend: Any = setting.backend
    before = {name: getattr(backend, name) for name in ("shots", "strength") if hasattr(backend, name)}
    backend.shots = setting.shots
    if "strength" in before:
        backend.strength *= setting.strength
    try:
        methods = [] if setting.mitigation in ("none", "calibration") else setting.mitigation.split("+")
        yield mitigated(backend, methods)
    finally:
        for name, value in before.items():
            setattr(backend, name, value)


def scored(setting: Setting, trial: Trial, validation: CrossValidation) -> dict[str, Any]:
    """`trial` is without noise, at the setting's depth."""
    with _adjusted(setting) as backend:
        if setting.mitigation == "calibration":
            prediction = validation.predict(trial.models, Destination(backend, validation.destination.seed))
        else:
            by_part = zip(trial.models, validation.parts, strict=True)
            prediction = Prediction.joined(
                [running.predict(model, test.values, backend) for model, (_, test) in by_part]
            )
    accuracy, error = validation.scorer.score(prediction)
    return setting._asdict() | {
        "backend": setting.backend.name,
        "accuracy": accuracy,
        "accuracy_error": error,
        "agreement": float(np.mean(prediction.answers == trial.prediction.answers)),
        "routed_two_qubit_gates": setting.backend.routed_counts(
            trial.models[0].parts[0].circuit.elementary
        ).two_qubit_gates,
    }
