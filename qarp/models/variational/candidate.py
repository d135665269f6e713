"""From a design and training rows to a variational model."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from qarp.backends.native import NativeBackend, is_native
from qarp.circuits.design import Design, fit_features
from qarp.circuits.program import Program
from qarp.data.dataset import Dataset
from qarp.data.features import Features
from qarp.models.calibration import CALIBRATION_ROWS, measured_lines, with_lines
from qarp.models.model import Candidate, Head, Model, Training
from qarp.models.running import workloads
from qarp.models.tasks.task import Task
from qarp.models.variational.lesson import Lesson
from qarp.models.variational.model import VariationalModel
from qarp.models.variational.objective import SCALE, Descent
from qarp.models.variational.protocols import Protocol, protocol_named
from qarp.models.variational.shrinking import Shrinker, gates_at_most, sizes_below
from qarp.models.variational.trainer import Trainer, after
from qarp.support.errors import InputError

# Few, since each is paid for on a device; and small, since they start from a good model.
_GENTLE_STEPS, _GENTLE_RATE = 20, 0.01
_MOST_ADJUSTING_ROWS = 5000
_SHRINKING_STREAM = 1


@dataclass(frozen=True)
class VariationalCandidate(Candidate):
    """`design` is fitted to a table."""

    family = "variational"

    design: Design
    protocol: str = "default"

    @classmethod
    def named(cls, choices: Mapping[str, Any], data: Dataset) -> "VariationalCandidate":
        """The candidate that an estimator's keywords name, with qarp's own choice for each that is None."""
        protocol = choices.get("protocol", "default")
        return cls(protocol_named(protocol).design(choices).fitted_to(data.fitter.available), protocol)

    @property
    def _protocol(self) -> Protocol:
        return protocol_named(self.protocol)

    @property
    def threadsafe(self) -> bool:
        """PennyLane records gates in global state, so untraced circuits stay on one thread."""
        return isinstance(self.design.circuit(), Program)

    def outputs(self, task: Task) -> int:
        return self._protocol.outputs(task)

    def features(self, data: Dataset) -> Features:
        return fit_features(self.design, self.design.width, data.fitter)

    def untrained(self, data: Dataset, task: Task) -> VariationalModel:
        circuit, outputs = self.design.circuit(), self.outputs(task)
        return VariationalModel(
            task=task,
            features=self.features(data),
            template=circuit,
            weights=np.zeros((outputs, circuit.weights)),
            head=Head(np.ones(outputs), np.zeros(outputs), np.arange(outputs)),
            to_probabilities=np.zeros(outputs),
            losses=np.empty(0),
        )

    def fit(self, data: Dataset, training: Training) -> Model:
        if self.design.shrink_to is not None:
            return self._fit_and_shrink(data, training, self.design.shrink_to)
        rng, model = np.random.default_rng(training.seed), self.untrained(data, training.task)
        lesson = Lesson.of(data, training.task, model.features, rng)
        run = self._protocol.begin(self.design, model.template, lesson, rng)
        trainer = Trainer(model, lesson.inputs, training)
        with training.backend.reserve(trainer.workloads(run)):
            trainer.descend(run)
        return self._finished(model, run, lesson, training)

    def refit(self, model: Model, data: Dataset, training: Training, gently: bool = False) -> Model:
        assert isinstance(model, VariationalModel)
        rng, backend = np.random.default_rng(training.seed), training.backend
        lesson = Lesson.of(data, training.task, model.features, rng)
        design = (
            replace(self.design, steps=_GENTLE_STEPS, learning_rate=_GENTLE_RATE) if gently else self.design
        )
        run, trainer = (
            self._protocol.begin(design, model.template, lesson, rng),
            Trainer(model, lesson.inputs, training),
        )
        calibrating = [] if backend.exact else workloads(model, min(len(data), CALIBRATION_ROWS))
        with backend.reserve([*calibrating, *trainer.workloads(run)]):
            if calibrating:
                lines = measured_lines(model, data.values, backend, training.seed)
                model = replace(model, head=model.head.corrected(*lines))
            model.resume(run)
            trainer.descend(run)
        return self._finished(replace(model, task=training.task), run, lesson, training)

    def _finished(
        self, model: VariationalModel, run: Descent, lesson: Lesson, training: Training
    ) -> VariationalModel:
        """The head that was trained on a noisy backend is that backend's. Exact readouts need one of their own."""
        model = after(run, model)
        if not training.backend.exact:
            head_only = self._protocol.begin(
                self.design, model.template, lesson, np.random.default_rng(training.seed)
            )
            model.resume(head_only)
            head_only.pace[:, :SCALE] = 0.0
            Trainer(model, lesson.inputs, Training(training.task)).descend(head_only)
            exact = replace(after(head_only, model), losses=model.losses)
            model = with_lines(exact, training.backend, *exact.head.correction_to(model.head))
        return _adjusted(model, lesson)

    def shrunk(self, model: Model, data: Dataset, training: Training) -> Iterator[tuple[Candidate, Model]]:
        assert isinstance(model, VariationalModel)
        if isinstance(model.template, Program):
            for size, smaller in self._path(model, data, training, least=1):
                yield replace(self, design=replace(self.design, shrink_to=size)), smaller

    def _fit_and_shrink(self, data: Dataset, training: Training, size: int) -> Model:
        """Shrinking takes many runs, so they are native. Another backend then trains what is left."""
        natively = replace(training, backend=NativeBackend(), gradient="auto")
        whole = replace(self, design=replace(self.design, shrink_to=None))
        if not isinstance(whole.design.circuit(), Program):
            raise InputError(f"{whole.design.label} can't be shrunk, since the fast engine can't run it")
        model = whole.fit(data, natively)
        assert isinstance(model, VariationalModel)
        model = [model, *(smaller for _, smaller in self._path(model, data, natively, least=size))][-1]
        if gates_at_most(model) > size:
            raise InputError(f"{whole.design.label} can't be shrunk below {gates_at_most(model)} gates a row")
        return model if is_native(training.backend) else whole.refit(model, data, training)

    def _path(
        self, model: VariationalModel, data: Dataset, training: Training, least: int
    ) -> Iterator[tuple[int, VariationalModel]]:
        rng = np.random.default_rng([training.seed, _SHRINKING_STREAM])
        shrinker = Shrinker(
            model,
            Lesson.of(data, training.task, model.features, rng),
            self.design,
            self._protocol,
            training,
            rng,
        )
        for size in sizes_below(gates_at_most(model), least):
            if not shrinker.shrink_to(size):
                return
            yield size, _adjusted(shrinker.model, shrinker.lesson)


def _adjusted(model: VariationalModel, lesson: Lesson) -> VariationalModel:
    """With the threshold that the metric needs, and probabilities that follow the real class shares."""
    if not lesson.task.needs_adjusting:
        return model
    rows = lesson.data.sample_rows(_MOST_ADJUSTING_ROWS, np.random.default_rng(0))
    outputs = model.head.outputs(model.exact_readouts(lesson.inputs[rows]))
    answers, probabilities = lesson.task.adjustment(outputs, lesson.data.standing_in(rows))
    head = model.head._replace(bias=model.head.bias + answers)
    return replace(model, head=head, to_probabilities=probabilities - answers)
