"""From a design and training rows to a kernel machine."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple

import numpy as np

from qarp.backends.native import NativeBackend
from qarp.circuits.design import fit_features
from qarp.circuits.program import Program
from qarp.data.dataset import Dataset
from qarp.data.features import Features
from qarp.models.calibration import calibrate
from qarp.models.kernel import tuning
from qarp.models.kernel.design import USUAL_SUPPORT_VECTORS, KernelDesign
from qarp.models.kernel.gram import readout_variance
from qarp.models.kernel.head import KernelHead
from qarp.models.kernel.kernels import Kernel
from qarp.models.kernel.machine import Equations, Solution, scale_and_shift
from qarp.models.kernel.model import KernelModel
from qarp.models.model import Candidate, Model, Training
from qarp.models.tasks.task import Task
from qarp.support.progress import note

# The kernel between the training rows and the support vectors is held whole.
_MOST_ENTRIES, _ALWAYS_ENOUGH_ROWS = 10_000_000, 5000
# More rows than tuning saw can resolve a narrower kernel, so the bandwidth grows by this while that helps.
_NARROWING, _MOST_NARROWINGS, _WORTHWHILE_GAIN = 1.35, 4, 0.01
_NOISE_ROWS = 16
# A few picked support vectors would otherwise come in close pairs with huge opposite coefficients, which no device
# could run. This is about the variance that a few thousand shots leave in a kernel.
_LEAST_VARIANCE = 2e-4
_LEAST_WEIGHT = 1e-6


@dataclass(frozen=True)
class KernelCandidate(Candidate):
    """`design` is fitted to a table."""

    family = "kernel"

    design: KernelDesign

    @classmethod
    def named(cls, choices: Mapping[str, Any], data: Dataset) -> "KernelCandidate":
        given = {
            each.name: choices[each.name]
            for each in fields(KernelDesign)
            if choices.get(each.name) is not None
        }
        return cls(KernelDesign(**given).fitted_to(data.fitter.available, len(data)))

    @property
    def threadsafe(self) -> bool:
        return isinstance(self.design.untuned().feature_map.circuit, Program)

    def _features(self, data: Dataset) -> Features:
        return fit_features(self.design, self.design.layout.columns, data.fitter)

    def untrained(self, data: Dataset, task: Task) -> KernelModel:
        features, kernel = self._features(data), self.design.untuned()
        held = features.transform(data.values[: self.design.support_vectors])
        return KernelModel(
            task=task,
            features=features,
            head=KernelHead(
                kernel.reading(held), np.zeros((len(held), task.outputs)), np.zeros(task.outputs)
            ),
            kernel=kernel,
            support_vectors=held,
            own_gains=bool(self.design.gain_spread),
            to_probabilities=np.zeros(task.outputs),
            losses=np.empty(0),
        )

    def fit(self, data: Dataset, training: Training) -> Model:
        fitting = _Fitting(self.design, self._features(data), data, training)
        first = tuning.unconcentrated(self.design.untuned(), fitting.sample.rows, fitting.features.factor)
        return self._tuned_from(first, fitting)

    def refit(self, model: Model, data: Dataset, training: Training, gently: bool = False) -> Model:
        """The gains go on from where they are, and the support vectors are drawn from the new rows."""
        assert isinstance(model, KernelModel)
        if gently:
            return _for_backend(model, data, training)
        return self._tuned_from(model.kernel, _Fitting(self.design, model.features, data, training))

    def _tuned_from(self, kernel: Kernel, fitting: "_Fitting") -> Model:
        assert self.design.support_vectors
        spread = self.design.gain_spread or 0.0
        kernel, losses = tuning.tune(kernel, fitting.batches, tuning.held_out_error, spread)
        model = fitting.model(fitting.narrowed(kernel), self.design.support_vectors, losses)
        return _for_backend(model, fitting.data, fitting.training)

    def shrunk(self, model: Model, data: Dataset, training: Training) -> Iterator[tuple[Candidate, Model]]:
        """With ever fewer support vectors. Those of a projected kernel cost no gates."""
        assert isinstance(model, KernelModel)
        if not model.kernel.pairwise or model.rows_held > USUAL_SUPPORT_VECTORS:
            return
        fitting = _Fitting(self.design, model.features, data, training)
        solved = fitting.solved(model.kernel)
        for power in range((model.rows_held - 1).bit_length() - 1, 0, -1):
            smaller = KernelCandidate(replace(self.design, support_vectors=2**power))
            yield smaller, fitting.model(solved, 2**power, list(model.losses[: tuning.STEPS]))


class _Solved(NamedTuple):
    kernel: Kernel
    equations: Equations
    solution: Solution


class _Fitting:
    """The rows of one fit. Support vectors come from a `pool` of them, which doesn't depend on how few are kept."""

    def __init__(self, design: KernelDesign, features: Features, data: Dataset, training: Training) -> None:
        self.design, self.features, self.training = design, features, training
        rng, task = np.random.default_rng(training.seed), training.task
        most = max(design.support_vectors or 0, USUAL_SUPPORT_VECTORS)
        rows = data.sample_rows(max(_MOST_ENTRIES // most, _ALWAYS_ENOUGH_ROWS), rng)
        self.data = some = data.standing_in(rows)
        weights = task.training_weights(some)
        self.sample = tuning.Sample(
            data.training_inputs(features, rows),
            task.targets(some.y),
            (weights / weights.mean()).clip(_LEAST_WEIGHT),
            some.folds,
        )
        self.batches = tuning.batches(self.sample, rng)
        self.pool = self.sample.drawn(most, rng).rows

    def solved(self, kernel: Kernel) -> _Solved:
        pool = kernel.points(self.pool)
        to_pool = kernel.between(kernel.points(self.sample.rows), pool)
        equations = Equations(self.sample, to_pool, kernel.between(pool, pool), self._noise(kernel))
        return _Solved(kernel, equations, equations.solved())

    def _noise(self, kernel: Kernel) -> np.ndarray:
        if self.training.noise is None:
            return np.zeros((len(self.pool),) * 2)
        rows = self.batches[0].rows[:_NOISE_ROWS]
        readouts = np.hstack(
            [NativeBackend().expectations(*part, rows).values for part in kernel.parts(self.pool)]
        )
        return kernel.reading(self.pool).covariance(readouts, readout_variance(self.training.noise, readouts))

    def narrowed(self, kernel: Kernel) -> _Solved:
        """Tuning sees few rows and no noise. Both call for a narrower kernel than it finds."""
        best = self.solved(kernel)
        if len(self.sample.rows) <= tuning.MOST_ROWS and self.training.noise is None:
            return best
        for _ in range(_MOST_NARROWINGS):
            narrower = self.solved(best.kernel.with_gains(_NARROWING * best.kernel.gains))
            if narrower.solution.loss > (1 - _WORTHWHILE_GAIN) * best.solution.loss:
                break
            best = narrower
        return best

    def model(self, solved: _Solved, count: int, losses: list[float]) -> KernelModel:
        (kernel, equations, solution), task, held = solved, self.training.task, self.pool
        if count < len(held):
            equations = equations._replace(noise=equations.noise + _LEAST_VARIANCE * np.eye(len(held)))
            kept = equations.most_useful(count, solution.ridge)
            solution, held = equations.keeping(kept).solved(), held[kept]
        start = task.starting_outputs(self.data.y, self.sample.weights)
        scale, shift = scale_and_shift(task, solution.left_out, self.sample, start)
        answers = probabilities = np.zeros(task.outputs)
        if task.needs_adjusting:
            answers, probabilities = task.adjustment(
                scale * solution.left_out + shift, self.data, held_out=True
            )
        bias = scale * solution.bias + shift + answers
        return KernelModel(
            task=task,
            features=self.features,
            head=KernelHead(kernel.reading(held), scale * solution.coefficients, bias),
            kernel=kernel,
            support_vectors=held,
            own_gains=bool(self.design.gain_spread),
            typical=len(held) == len(self.pool),
            spread=scale * float(np.linalg.norm(solution.left_out.std(axis=0))),
            to_probabilities=probabilities - answers,
            # The task reads a model's own error from its last two losses.
            losses=np.array([*losses, solution.loss, solution.loss]),
        )


def _for_backend(model: KernelModel, data: Dataset, training: Training) -> Model:
    if training.backend.exact:
        return model
    note(f"A kernel machine has no angles to train, so it is only calibrated on {training.backend.name}.")
    return calibrate(model, data.values, training.backend, training.seed)
