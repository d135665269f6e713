"""Scores circuits on rows that they weren't trained on."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from qarp.backends.native import NativeBackend
from qarp.circuits.design import Design
from qarp.circuits.program import Program
from qarp.data.dataset import Dataset
from qarp.data.splits import Split, folds
from qarp.models.metrics import mean_and_error, probabilities, row_weights
from qarp.models.variational.fitting import train
from qarp.models.variational.model import Model
from qarp.models.variational.protocols import Protocol
from qarp.support.progress import track
from qarp.support.threads import one_blas_thread, thread_map

MOST_ROWS = 5_000


class Trial(NamedTuple):
    """For each tested row: the predicted class (-1 if not run), whether it is right, and its Brier score."""

    predicted: np.ndarray
    hits: np.ndarray
    brier: np.ndarray
    models: tuple[Model, ...] = ()

    @classmethod
    def of(cls, scores: np.ndarray, y: np.ndarray, models: tuple[Model, ...] = ()) -> "Trial":
        errors, predicted = probabilities(scores), scores.argmax(axis=1)
        errors[np.arange(len(y)), y] -= 1
        return cls(predicted, (predicted == y).astype(float), (errors**2).sum(axis=1) / 2, models)


class Validation:
    """Fixed splits of one dataset. Results list the test rows of the first split, then of the second, and so on."""

    def __init__(self, data: Dataset, splits: list[Split], protocol: Protocol, seed: int) -> None:
        self.data, self.protocol, self.seed = data, protocol, seed
        self.parts = [(data.take(training), data.take(test)) for training, test in splits]
        self.y = np.concatenate([test.y for _, test in self.parts])
        self.part = np.repeat(np.arange(len(splits)), [len(test) for _, test in splits])

    @classmethod
    def by_folds(cls, data: Dataset, protocol: Protocol, seed: int, count: int | None = None) -> "Validation":
        """Stratified cross-validation, on a sample where the table is large."""
        rng = np.random.default_rng(seed)
        data = data.without_copies.sample(MOST_ROWS, rng)
        return cls(data, folds(data.y, count or (5 if len(data) <= 1500 else 3), rng), protocol, seed)

    @cached_property
    def weights(self) -> np.ndarray:
        return row_weights(self.y, self.protocol.metric)

    def accuracy(self, hits: np.ndarray) -> tuple[float, float]:
        """The metric and its standard error."""
        return mean_and_error(hits, self.weights)

    @one_blas_thread()
    def trials(self, designs: Iterable[Design], label: str | None = None) -> dict[Design, Trial]:
        """Train and test each fitted design on every split, on the native backend."""
        designs = list(dict.fromkeys(designs))
        tasks = [(design, part) for design in designs for part in range(len(self.parts))]
        with track(label, len(tasks)) as advance:

            def run(task: tuple[Design, int]) -> tuple[Model, np.ndarray]:
                design, (training, test) = task[0], self.parts[task[1]]
                model = train(training, design, self.protocol, NativeBackend(), self.seed + task[1])
                advance(1)
                return model, model.scores(test.values, NativeBackend())

            # PennyLane records gates in global state, so untraced circuits stay on one thread.
            traced = [task for task in tasks if isinstance(task[0].circuit(), Program)]
            results = dict(zip(traced, thread_map(run, traced), strict=True))
            results |= {task: run(task) for task in tasks if task not in results}
        trials = {}
        for design in designs:
            models, scores = zip(*(results[design, part] for part in range(len(self.parts))), strict=True)
            trials[design] = Trial.of(np.vstack(scores), self.y, models)
        return trials
