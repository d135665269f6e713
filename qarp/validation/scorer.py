"""A task's metric on tested rows, with standard errors and paired differences."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from qarp.backends.base import Backend
from qarp.data.dataset import Dataset
from qarp.models.model import Model
from qarp.models.running import predict
from qarp.models.tasks.task import Metric, Prediction, Task
from qarp.support.errors import InputError

# Standard errors come from leaving out each unit in turn. Past this many numbers the units go in blocks, of which
# this few still give an error to within a tenth.
_MOST_NUMBERS, _LEAST_BLOCKS = 100_000, 60
# Standard errors by which one model must lead another before qarp says that it does.
_CLEAR = 2.0
# Above 0, for a stretch that holds nothing but outliers.
_OUTLIER_WEIGHT = 1e-12


class Score(NamedTuple):
    """`error` is a standard error."""

    value: float
    error: float

    @property
    def verdict(self) -> str:
        """For a lead over another model: "ahead", "level" or "behind"."""
        if abs(self.value) <= max(_CLEAR * self.error, 1e-9):
            return "level"
        return "ahead" if self.value > 0 else "behind"


class Scorer:
    """Scores predictions for the rows of `data`. Rows that share a number in `units` may err together.

    `stretches` has a number for each row's stretch of time. A numeric target's variance is then taken within those,
    and a score's error is that of a forecast for one more.
    """

    def __init__(
        self, task: Task, data: Dataset, units: np.ndarray | None = None, stretches: np.ndarray | None = None
    ) -> None:
        self.task, self.data, self.weights = task, data, task.scoring_weights(data)
        self.units = np.arange(len(data)) if units is None else units
        self._stretches = stretches
        self._levels = self._mean_targets(stretches) if stretches is not None and task.continuous else None

    @cached_property
    def pooled(self) -> "Scorer":
        """With the variance of all the rows, which is what a constant guess leaves."""
        return self if self._levels is None else Scorer(self.task, self.data, self.units)

    def _mean_targets(self, stretches: np.ndarray) -> np.ndarray:
        """For each row, that of its stretch. An outlier would otherwise shift all of its neighbours."""
        weights = self.weights * np.where(self.task.outliers(self.data.y), _OUTLIER_WEIGHT, 1.0)
        return (np.bincount(stretches, weights * self.data.y) / np.bincount(stretches, weights))[stretches]

    @cached_property
    def effective_rows(self) -> int:
        """How many rows of equal weight would be as much evidence for the task's metric (Kish, 1965)."""
        weights = self.task.training_weights(self.data)
        return round(weights.sum() ** 2 / (weights**2).sum())

    @cached_property
    def _each_block_left_out(self) -> np.ndarray:
        unit = np.unique(self.units, return_inverse=True)[1]
        block = np.random.default_rng(0).permutation(unit.max() + 1)[unit] % max(
            _MOST_NUMBERS // len(unit), _LEAST_BLOCKS
        )
        return self.weights * (block != np.arange(block.max() + 1)[:, None])

    def values(
        self, prediction: Prediction, among: np.ndarray | None = None, metric: Metric | None = None
    ) -> np.ndarray:
        """The metric on each subset of rows in `among`, (subsets, rows), or else on all of them."""
        weights = self.weights[None, :] if among is None else self.weights * among
        return self._computed(metric or self.task.measure, prediction, weights)

    def _computed(self, metric: Metric, prediction: Prediction, weights: np.ndarray) -> np.ndarray:
        y = self.data.y
        if self._levels is not None:
            # The errors stay as they are. R² loses the drift between stretches, which only refitting follows.
            y, prediction = y - self._levels, prediction._replace(answers=prediction.answers - self._levels)
        return metric.compute(self.task, y, prediction, weights)

    def merits(
        self, prediction: Prediction, among: np.ndarray | None = None, metric: Metric | None = None
    ) -> np.ndarray:
        """`values`, by default of the task's yardstick, signed so that higher is better."""
        metric = metric or self.task.yardstick
        return self.values(prediction, among, metric) * (1 if metric.higher_is_better else -1)

    def score(self, prediction: Prediction, metric: Metric | None = None) -> Score:
        value = float(self.values(prediction, metric=metric)[0])
        if np.isnan(value):
            raise InputError(
                f"{self.task.metric} isn't defined on the tested rows, whose targets are too alike"
            )
        return Score(
            value, max(self.sampling_error(prediction, metric), self._forecast_error(prediction, metric))
        )

    def sampling_error(self, prediction: Prediction, metric: Metric | None = None) -> float:
        """The standard error of the score on the tested rows themselves."""
        return _jackknife(self._replicas(prediction, metric or self.task.measure))

    def _forecast_error(self, prediction: Prediction, metric: Metric | None) -> float:
        """The standard error of the score as a forecast for the next stretch, which varies as each tested one did.

        A model misses a drift by one amount for a whole stretch, and that doesn't average out over its rows.
        """
        if self._stretches is None or not np.ptp(self._stretches):
            return 0.0
        each = np.unique(self._stretches)[:, None]
        error_of_the_mean = _jackknife(self.values(prediction, self._stretches != each, metric))
        return error_of_the_mean * float(np.sqrt(len(each) + 1))

    def lead(self, prediction: Prediction, rival: Prediction, metric: Metric | None = None) -> Score:
        """By how much `prediction` is better, from the paired difference."""
        metric = metric or self.task.measure
        value = self.merits(prediction, metric=metric) - self.merits(rival, metric=metric)
        return Score(
            float(value[0]), _jackknife(self._replicas(prediction, metric) - self._replicas(rival, metric))
        )

    def _replicas(self, prediction: Prediction, metric: Metric) -> np.ndarray:
        return self._computed(metric, prediction, self._each_block_left_out)

    def every_metric(self, prediction: Prediction) -> dict[str, float]:
        """Those that are defined on these rows."""
        values = {
            name: self.values(prediction, metric=metric)[0] for name, metric in self.task.metrics.items()
        }
        return {name: float(value) for name, value in values.items() if np.isfinite(value)}


def scores_of(model: Model, data: Dataset, backend: Backend) -> dict[str, float]:
    """Every metric of a model on labelled rows."""
    return Scorer(model.task.unweighted(), data).every_metric(predict(model, data.values, backend))


def _jackknife(replicas: np.ndarray) -> float:
    defined = replicas[np.isfinite(replicas)]
    return float(np.sqrt((len(defined) - 1) * defined.var()).round(12)) if len(defined) > 1 else 0.0
