"""Scores one circuit under one setting of a noise study after another."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from qarp.backends.base import Backend
from qarp.backends.mitigation import mitigated
from qarp.backends.native import NativeBackend
from qarp.circuits.design import Design
from qarp.data.dataset import Dataset
from qarp.data.splits import folds
from qarp.models.metrics import mean_and_error, row_weights
from qarp.models.variational.fitting import calibrate, train
from qarp.models.variational.model import Model
from qarp.models.variational.protocols import Protocol
from qarp.support import limits

_FOLDS = 3
_MOST_TRAINING_ROWS = 3000
_LEAST_ROWS, _MOST_ROWS = 30, 300
# What one setting may cost, in gates times the numbers that each updates.
_WORK = 5_000_000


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


class NoiseTrial:
    """Cross-validation whose folds, and whose models at each depth, all settings share."""

    def __init__(
        self, data: Dataset, design: Design, protocol: Protocol, rows: int | None, seed: int
    ) -> None:
        rng = np.random.default_rng(seed)
        rows = None if rows is None else limits.whole_number("rows", rows, limits.ROWS, least=_FOLDS)
        data = data.without_copies.sample(max(_MOST_TRAINING_ROWS, rows or 0), rng)
        self.design = design.fitted_to(data.fitter.available)
        self._protocol, self._seed, self._asked = protocol, seed, design
        each = (rows or self._affordable_rows(len(data.classes))) // _FOLDS
        self._folds = [
            (data.take(trained), data.take(rng.permutation(tested)[:each]))
            for trained, tested in folds(data.y, _FOLDS, rng)
        ]
        self.labels = np.concatenate([test.y for _, test in self._folds])
        self._trained: dict[int, list[Model]] = {}

    def _affordable_rows(self, classes: int) -> int:
        circuit = self.design.circuit().elementary
        work = self._protocol.circuits(classes) * len(circuit.steps) * 4 ** max(circuit.qubits, 3)
        return int(np.clip(_WORK // work, _LEAST_ROWS, _MOST_ROWS))

    def _models(self, layers: int) -> list[Model]:
        if layers not in self._trained:
            design = replace(self._asked, layers=layers, qubits=self.design.qubits)
            self._trained[layers] = [
                train(
                    part, design.fitted_to(part.fitter.available), self._protocol, NativeBackend(), self._seed
                )
                for part, _ in self._folds
            ]
        return self._trained[layers]

    def score(self, setting: Setting) -> dict[str, Any]:
        models, predicted, noiseless = self._models(setting.layers), [], []
        with _adjusted(setting) as backend:
            for model, (part, test) in zip(models, self._folds, strict=True):
                noiseless.append(model.predict(test.values, NativeBackend()))
                if setting.mitigation == "calibration":
                    model = calibrate(model, part.values, backend, self._seed)
                predicted.append(model.predict(test.values, backend))
        answers, weights = np.concatenate(predicted), row_weights(self.labels, self._protocol.metric)
        accuracy, error = mean_and_error(answers == self.labels, weights)
        return setting._asdict() | {
            "backend": setting.backend.name,
            "accuracy": accuracy,
            "accuracy_error": error,
            "agreement": float(np.mean(answers == np.concatenate(noiseless))),
            "routed_two_qubit_gates": setting.backend.routed_counts(
                models[0].circuit.elementary
            ).two_qubit_gates,
        }
