"""The contract of a task."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from math import inf
from typing import Any, ClassVar, NamedTuple

import numpy as np

from qarp.data.dataset import Dataset
from qarp.support.errors import InputError


class Prediction(NamedTuple):
    """For each row: the answer, encoded as a Dataset's `y` is, and the task's distribution over answers."""

    answers: np.ndarray
    probabilities: np.ndarray

    def take(self, rows: np.ndarray) -> "Prediction":
        return Prediction(self.answers[rows], self.probabilities[rows])

    @classmethod
    def joined(cls, parts: Sequence["Prediction"]) -> "Prediction":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


@dataclass(frozen=True)
class Metric:
    """`compute(task, y, prediction, weights)` gives a value for each row of `weights`, (weightings, rows).

    Folds, standard errors and paired tests are all other weightings of the same rows. A value that isn't
    defined is NaN.
    """

    compute: Callable[[Any, np.ndarray, Prediction, np.ndarray], np.ndarray]
    higher_is_better: bool = True


def ratio(top: np.ndarray, bottom: np.ndarray, otherwise: float = np.nan) -> np.ndarray:
    return np.divide(top, bottom, out=np.full(np.shape(top), otherwise), where=bottom > 0)


def mean_of(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Under each weighting of the rows."""
    return ratio(weights @ values, weights.sum(axis=1))


class Units(NamedTuple):
    """What an output stands for is `centre + spread * output`."""

    centre: float
    spread: float


_AS_GIVEN = Units(0.0, 1.0)


class Adjustment(NamedTuple):
    """What is added to a trained model's outputs: once for its answers, and once for its probabilities."""

    answers: np.ndarray
    probabilities: np.ndarray


class Baseline(NamedTuple):
    """A classical model. `learn(known, y, weights, new, seed)` gives its outputs for `new` under each setting.

    One that is `slow` is tried on fewer columns only where a table is wide. A `linear` one can follow a trend, so its
    inputs aren't held within the training range.
    """

    name: str
    learn: Callable[[np.ndarray, np.ndarray, np.ndarray, np.ndarray, int], list[np.ndarray]]
    slow: bool = False
    linear: bool = False


@dataclass(frozen=True, eq=False, kw_only=True)
class Task(ABC):
    """A model gives `outputs` numbers a row. Only its task knows what they mean."""

    name: ClassVar[str]
    metrics: ClassVar[Mapping[str, Metric]]
    loss: ClassVar[str]
    """The trainer's name for what it minimises."""
    guess_name: ClassVar[str]
    """The baseline that gives every row the same answer."""
    continuous: ClassVar[bool] = False
    """Whether every error in an output is an error in its answer."""
    predicted_metrics: ClassVar[tuple[str, ...]]
    """The metrics that a knowledge base can predict. It holds the first, which is the default."""

    metric: str
    units: Units = _AS_GIVEN

    def __post_init__(self) -> None:
        if self.metric not in self.metrics:
            raise InputError(
                f"unknown metric {self.metric!r} for {self.name}; choose from {', '.join(self.metrics)}, "
                "or another --task"
            )

    @classmethod
    @abstractmethod
    def of(
        cls, labels: Any, rows: int, metric: str | None = None, class_weight: Any = None
    ) -> tuple["Task", np.ndarray]:
        """The task of these labels, and the labels as a Dataset's `y`."""

    def prepared(self, data: Dataset) -> tuple["Task", Dataset]:
        """The task and the rows to train on, once it is known which rows count."""
        return self, data

    def outliers(self, y: np.ndarray) -> np.ndarray:
        """Which targets are so far from the rest that a user should check them."""
        return np.zeros(len(y), bool)

    @property
    def measure(self) -> Metric:
        return self.metrics[self.metric]

    @property
    def yardstick(self) -> Metric:
        """What models are chosen by, and what a tolerance is a difference in."""
        return self.measure

    @property
    def yardstick_name(self) -> str:
        """The metric whose scale the yardstick has."""
        return self.metric

    @property
    def huber(self) -> float:
        """The error past which a squared loss grows linearly."""
        return inf

    def noisiness(self, inputs: np.ndarray, y: np.ndarray, weights: np.ndarray) -> float:
        """What the penalties are multiplied by, so that they weigh against the loss as a prior would."""
        return 1.0

    @property
    @abstractmethod
    def outputs(self) -> int: ...

    @property
    @abstractmethod
    def error(self) -> Metric:
        """A smooth measure of error, which tells models apart on fewer rows than `metric` may."""

    @property
    @abstractmethod
    def baselines(self) -> Sequence[Baseline]:
        """The classical models that circuits are compared with. One of them is `linear`."""

    @property
    def linear_baseline(self) -> Baseline:
        return next(baseline for baseline in self.baselines if baseline.linear)

    @property
    def balanced(self) -> bool:
        """Whether training counts each of a Dataset's strata equally."""
        return False

    def unweighted(self) -> "Task":
        """For scoring new rows, which count for their own weights and no more."""
        return self

    @abstractmethod
    def continued(self, labels: Any, metric: str | None, class_weight: Any) -> tuple["Task", np.ndarray]:
        """The task and the `y` of more rows to train on, for a model of this task."""

    @abstractmethod
    def output_names(self, outputs: int) -> list[str]:
        """What each of a model's `outputs` stands for."""

    @abstractmethod
    def encode(self, labels: Any) -> np.ndarray:
        """New labels as a Dataset's `y`."""

    @abstractmethod
    def decode(self, answers: np.ndarray) -> np.ndarray:
        """Answers as the user spelled them."""

    @abstractmethod
    def scoring_weights(self, data: Dataset) -> np.ndarray:
        """What each row counts for in a score."""

    @abstractmethod
    def training_weights(self, data: Dataset) -> np.ndarray:
        """What each row counts for in the loss."""

    @abstractmethod
    def starting_outputs(self, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The constant outputs with the least loss."""

    @abstractmethod
    def targets(self, y: np.ndarray) -> np.ndarray:
        """What `means` should be for these rows, shape (rows, outputs). The loss's slope is their difference."""

    @abstractmethod
    def means(self, outputs: np.ndarray) -> np.ndarray:
        """What these outputs expect of `targets`."""

    @abstractmethod
    def sensitivity(self, outputs: np.ndarray) -> np.ndarray:
        """The loss's curvature in each output of each row: how much a small change there costs."""

    @property
    @abstractmethod
    def needs_adjusting(self) -> bool:
        """Whether the outputs with the least loss must be adjusted to suit the metric."""

    @abstractmethod
    def adjustment(self, outputs: np.ndarray, data: Dataset, held_out: bool = False) -> Adjustment:
        """From the outputs for `data`. Where the model never saw these rows, they can be trusted further."""

    @abstractmethod
    def predict(self, outputs: np.ndarray, adjustment: Adjustment | None = None) -> Prediction: ...

    def tolerance(self, outputs: np.ndarray, losses: np.ndarray) -> np.ndarray:
        """How far each output may be off before its row's answer is. Automatic shots aim for this.

        `losses` are those of the model's training.
        """
        return np.zeros_like(outputs)

    def agrees(self, outputs: np.ndarray, exact: np.ndarray, losses: np.ndarray) -> np.ndarray:
        """For each row, whether measured outputs give the answer that exact ones do."""
        return (abs(outputs - exact) <= self.tolerance(exact, losses)).all(axis=1)

    @abstractmethod
    def guesses(self, data: Dataset) -> list[Prediction]:
        """Predictions for `data` that ignore the features. The first is the one called `guess_name`."""
