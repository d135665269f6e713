"""Training rows as a circuit is fed them."""

from dataclasses import dataclass

import numpy as np

from qarp.data.dataset import Dataset
from qarp.data.features import Features
from qarp.models.tasks.task import Task

# More rows than a run draws would only cost memory.
_MOST_NUMBERS, _ALWAYS_ENOUGH_ROWS = 8_000_000, 5000


@dataclass(frozen=True, eq=False)
class Lesson:
    """`inputs` are the features of `data`. Training draws from its `rows`, each as often as `chances` say."""

    task: Task
    data: Dataset
    inputs: np.ndarray
    rows: np.ndarray
    chances: np.ndarray
    factor: float = 1.0  # what the features multiplied standard scores by

    @classmethod
    def of(cls, data: Dataset, task: Task, features: Features, rng: np.random.Generator) -> "Lesson":
        rows = data.sample_rows(max(_MOST_NUMBERS // features.width, _ALWAYS_ENOUGH_ROWS), rng)
        sample, inputs = data.standing_in(rows), data.training_inputs(features, rows)
        weights = task.training_weights(sample)
        return cls(task, sample, inputs, np.arange(len(sample)), weights / weights.sum(), features.factor)

    @property
    def effective_rows(self) -> float:
        """How many rows of equal weight would be as much evidence (Kish, 1965)."""
        return float(1 / (self.chances**2).sum())

    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """`count` rows in shuffled passes. In each pass a row comes up as often as is due, give or take one."""
        size = len(self.rows)
        passes = -(-count // size)
        offsets = rng.uniform(0.01, 0.99, (passes, 1))
        if np.ptp(self.chances):
            marks = (np.arange(size) + offsets) / size
            drawn = self.rows[np.searchsorted(np.cumsum(self.chances), marks).clip(max=size - 1)]
        else:
            drawn = np.tile(self.rows, (passes, 1))
        return rng.permuted(drawn, axis=1, out=drawn).ravel()[:count]
