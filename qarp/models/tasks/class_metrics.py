"""The metrics of classification, as scikit-learn defines them, under many weightings of the rows at once.

A label that the model never saw has the position after its last class.
"""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import numpy as np

from qarp.models.tasks.task import Prediction, mean_of, ratio

if TYPE_CHECKING:
    from qarp.models.tasks.classification import Classification

# One sure mistake should cost a lot, and not everything.
_LEAST_PROBABILITY = 1e-15


def _mean_where_defined(by_class: np.ndarray) -> np.ndarray:
    return ratio(np.nansum(by_class, axis=1), np.isfinite(by_class).sum(axis=1))


def _tallies(y: np.ndarray, prediction: Prediction, weights: np.ndarray) -> Iterator[np.ndarray]:
    """By weighting and class: the weight of rows that are right, that have the class, and that are given it."""
    classes, answers = prediction.probabilities.shape[1] + 1, prediction.answers
    for labels, counted in ((y, weights * (answers == y)), (y, weights), (answers, weights)):
        yield np.array([np.bincount(labels, each, classes) for each in counted])


def _true_probability(y: np.ndarray, prediction: Prediction) -> np.ndarray:
    return np.pad(prediction.probabilities, [(0, 0), (0, 1)])[np.arange(len(y)), y]


def accuracy(
    task: "Classification", y: np.ndarray, prediction: Prediction, weights: np.ndarray
) -> np.ndarray:
    return mean_of(prediction.answers == y, weights)


def balanced_accuracy(
    task: "Classification", y: np.ndarray, prediction: Prediction, weights: np.ndarray
) -> np.ndarray:
    right, real, _ = _tallies(y, prediction, weights)
    return _mean_where_defined(ratio(right, real))


def f1(task: "Classification", y: np.ndarray, prediction: Prediction, weights: np.ndarray) -> np.ndarray:
    right, real, given = _tallies(y, prediction, weights)
    return np.nan_to_num(_mean_where_defined(ratio(2 * right, real + given)[:, task.sought]))


def mcc(task: "Classification", y: np.ndarray, prediction: Prediction, weights: np.ndarray) -> np.ndarray:
    right, real, given = (
        part / weights.sum(axis=1, keepdims=True) for part in _tallies(y, prediction, weights)
    )
    variances = (1 - (real**2).sum(axis=1)) * (1 - (given**2).sum(axis=1))
    return ratio(right.sum(axis=1) - (real * given).sum(axis=1), np.sqrt(variances.round(12).clip(0)), 0.0)


def log_loss(
    task: "Classification", y: np.ndarray, prediction: Prediction, weights: np.ndarray
) -> np.ndarray:
    return mean_of(-np.log(_true_probability(y, prediction).clip(_LEAST_PROBABILITY)), weights)


def brier(task: "Classification", y: np.ndarray, prediction: Prediction, weights: np.ndarray) -> np.ndarray:
    """Halved, so that it runs from 0 to 1. Classes count equally where the metric counts them so."""
    probabilities = prediction.probabilities
    if task.balanced:
        evenly = 1 / np.bincount(y, weights.max(axis=0), probabilities.shape[1]).clip(1)
        weights, probabilities = weights * evenly[y], probabilities * evenly
        probabilities /= probabilities.sum(axis=1, keepdims=True)
    return mean_of(((probabilities**2).sum(axis=1) + 1) / 2 - probabilities[np.arange(len(y)), y], weights)


def _by_rank(
    area: Callable[[np.ndarray, np.ndarray], np.ndarray],
) -> Callable[["Classification", np.ndarray, Prediction, np.ndarray], np.ndarray]:
    """`area` takes the weight of a class's rows, and of the others, at each distinct probability from the top."""

    def compute(
        task: "Classification", y: np.ndarray, prediction: Prediction, weights: np.ndarray
    ) -> np.ndarray:
        by_class = []
        for sought in task.sought:
            order = np.argsort(-prediction.probabilities[:, sought])
            steps = np.flatnonzero(np.diff(prediction.probabilities[order, sought], prepend=np.inf))
            ordered, own = weights[:, order], y[order] == sought
            by_class.append(area(*(np.add.reduceat(ordered * rows, steps, axis=1) for rows in (own, ~own))))
        return _mean_where_defined(np.column_stack(by_class))

    return compute


@_by_rank
def roc_auc(own: np.ndarray, others: np.ndarray) -> np.ndarray:
    outranking = own.cumsum(axis=1) - own / 2
    return ratio((others * outranking).sum(axis=1), own.sum(axis=1) * others.sum(axis=1))


@_by_rank
def average_precision(own: np.ndarray, others: np.ndarray) -> np.ndarray:
    precision = ratio(own.cumsum(axis=1), (own + others).cumsum(axis=1), 0.0)
    return ratio((own * precision).sum(axis=1), own.sum(axis=1))
