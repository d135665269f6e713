"""What a noise study tests: a model for each fold of the tested rows, and what those predict in a setting."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from qarp.backends.base import Backend
from qarp.backends.mitigation import mitigated
from qarp.backends.native import NativeBackend
from qarp.engine.lanes import LANES
from qarp.models import running
from qarp.models.fitting import Destination
from qarp.models.model import Candidate, Model
from qarp.models.noise import KnownNoise, runs_natively
from qarp.models.tasks.task import Prediction
from qarp.models.variational.candidate import VariationalCandidate
from qarp.studies.noise.settings import NOISE_AWARE, Setting
from qarp.support.progress import muted
from qarp.validation.cross_validation import MOST_ROWS, CrossValidation
from qarp.validation.problem import Problem

_FOLDS = 3
_LEAST_ROWS = 30
# About the nanoseconds that one setting may take, and those that another simulator takes for a gate and a number.
_MOST_EFFORT, _OTHERS_EFFORT = 3_000_000_000, 600
# Each setting is trained for separately, so it goes on from the exact model with a share of the steps.
_STEPS_SHARE, _LEAST_STEPS, _MOST_STEPS = 1 / 3, 150, 2000
# Half the usual rate. More disturbs a model that has little to gain, and less wins back too little.
_RATE = 0.05


class Subject:
    """Either `candidate` is trained on each fold, or a `saved` model of it is tested on them all."""

    def __init__(
        self, problem: Problem, candidate: Candidate, rows: int, seed: int, saved: Model | None = None
    ) -> None:
        splitter = replace(problem.splitter, count=problem.splitter.count or _FOLDS)
        if saved:
            # Every row is new to a saved model. Folds serve only to train it further, so they keep like rows together.
            units = None if splitter.at_random else splitter.units
            splitter = replace(splitter, groups=units, time=None)
        destination = Destination(NativeBackend(), seed)
        self.validation = CrossValidation.of(replace(problem, splitter=splitter), destination, rows)
        self.candidate, self.saved, self._seed = candidate, saved, seed
        self._models: dict[Candidate, Sequence[Model]] = {}
        self._exact: dict[int | None, Prediction] = {}
        if saved:
            self._models[candidate] = [replace(saved, calibrations={})] * len(self.validation.parts)

    def _candidate(self, layers: int | None) -> Candidate:
        if layers is None:
            return self.candidate
        return replace(self.candidate, design=replace(self.candidate.design, layers=layers))  # type: ignore[type-var]

    def train(self, depths: Sequence[int | None]) -> None:
        """Without noise, on all cores."""
        wanted = [each for each in dict.fromkeys(map(self._candidate, depths)) if each not in self._models]
        self._models |= {
            trial.candidate: trial.models for trial in self.validation.trials(wanted, "Training")
        }
        self._exact = {layers: self.on(NativeBackend(), layers) for layers in depths}

    def models(self, layers: int | None = None) -> Sequence[Model]:
        return self._models[self._candidate(layers)]

    def exact(self, layers: int | None = None) -> Prediction:
        return self._exact[layers]

    @cached_property
    def can_train_under_noise(self) -> bool:
        return isinstance(self.candidate, VariationalCandidate) and self.candidate.protocol != "paper"

    @muted()
    def on(self, backend: Backend, layers: int | None = None) -> Prediction:
        """The models as they are."""
        by_part = zip(self.models(layers), self.validation.parts, strict=True)
        return Prediction.joined(
            [running.predict(model, test.values, backend) for model, (_, test) in by_part]
        )

    def readouts(self, backend: Backend) -> np.ndarray:
        by_part = zip(self.models(), self.validation.parts, strict=True)
        return np.concatenate(
            [running.readouts(m, test.values, backend).values.ravel() for m, (_, test) in by_part]
        )

    def under(self, setting: Setting) -> Prediction:
        backend, models = setting.adjusted_backend(self._seed), self.models(setting.layers)
        if setting.mitigation == "calibration":
            return self.validation.predict(models, Destination(backend, self._seed, noise_aware=False))
        if setting.mitigation == NOISE_AWARE:
            destination = Destination(backend, self._seed)
            return self.validation.predict(self._trained_for(destination, setting.layers), destination)
        methods = [] if setting.mitigation == "none" else setting.mitigation.split("+")
        return self.on(mitigated(backend, methods), setting.layers)

    def _trained_for(self, destination: Destination, layers: int | None) -> list[Model]:
        candidate, models = self._candidate(layers), self.models(layers)
        assert isinstance(candidate, VariationalCandidate)
        steps = int(np.clip(_STEPS_SHARE * len(models[0].losses), _LEAST_STEPS, _MOST_STEPS))
        briefly = replace(candidate, design=replace(candidate.design, steps=steps, learning_rate=_RATE))
        training = destination.locally(self.validation.task)
        return [
            briefly.refit(model, known, training)
            for model, (known, _) in zip(models, self.validation.parts, strict=True)
        ]


def affordable_rows(model: Model, backends: Sequence[Backend]) -> int:
    """MOST_ROWS give a paired difference to 0.005 even where a tenth of the answers change."""
    effort = max(_effort_of_a_row(model, backend) for backend in backends)
    return int(np.clip(_MOST_EFFORT / effort, _LEAST_ROWS, MOST_ROWS))


def _effort_of_a_row(model: Model, backend: Backend) -> float:
    noise, effort = KnownNoise.of(backend), 1.0
    for circuit, weights in model.parts:
        numbers = len(circuit.elementary.steps) * (4 if backend.noisy else 2) ** circuit.qubits
        simulation = noise.simulation(circuit)
        if not runs_natively(backend) or (noise.device and not simulation):
            effort += len(weights) * _OTHERS_EFFORT * max(numbers, 64 * len(circuit.elementary.steps))
        else:
            effort += len(weights) * (simulation.plan.effort if simulation else numbers) / LANES
    return effort
