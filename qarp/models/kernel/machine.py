"""Kernel ridge regression on a task's targets, through landmarks, with each row's left-out prediction for free."""

from typing import NamedTuple

import numpy as np

from qarp.models.kernel.gram import whitening
from qarp.models.kernel.tuning import RIDGES, Sample
from qarp.models.tasks.task import Task

_SCALING_ROUNDS, _LONGEST_MOVE, _NUDGE = 40, 2.0, 1e-5
# A weak prior on the scale keeps it finite where every left-out row is right.
_SCALE_PENALTY = 0.01
_LEAST_PIVOT = 1e-10


class Solution(NamedTuple):
    """Outputs are `kernel @ coefficients + bias`. `left_out` are each row's own, had it not been trained on."""

    coefficients: np.ndarray
    bias: np.ndarray
    left_out: np.ndarray
    loss: float
    ridge: float


class Equations(NamedTuple):
    """The kernel `to_landmarks` of a sample's rows and `among` the landmarks, and its `noise` as a covariance."""

    sample: Sample
    to_landmarks: np.ndarray
    among: np.ndarray
    noise: np.ndarray

    def keeping(self, landmarks: np.ndarray) -> "Equations":
        pairs = np.ix_(landmarks, landmarks)
        return Equations(self.sample, self.to_landmarks[:, landmarks], self.among[pairs], self.noise[pairs])

    def _weighted(self) -> tuple[np.ndarray, np.ndarray]:
        """The kernel and the targets, centred and scaled so that plain least squares counts the rows' weights."""
        _, targets, weights = self.sample.centred()
        roots = np.sqrt(weights)[:, None]
        return roots * (self.to_landmarks - weights @ self.to_landmarks / len(weights)), roots * targets

    def solved(self) -> Solution:
        """With the ridge that predicts left-out rows best. Noise is a penalty on coefficients that magnify it."""
        (kernel, targets), basis = self._weighted(), whitening(self.among)
        rows, shares = len(kernel), self.sample.weights / self.sample.weights.sum()
        features, noise = kernel @ basis, basis.T @ self.noise @ basis
        values, axes = np.linalg.eigh(features.T @ features + rows * noise)
        features = features @ axes
        moments, shrinkages = features.T @ targets, 1 / (values.clip(0) + RIDGES[:, None])
        leverages = shrinkages @ (features**2).T + shares

        def with_ridge(choice: int) -> tuple[float, np.ndarray, np.ndarray]:
            solution = shrinkages[choice][:, None] * moments
            misses = (targets - features @ solution) / (1 - leverages[choice, :, None]).clip(1e-9)
            solution = axes @ solution
            return float((misses**2).sum() / rows + np.vdot(solution, noise @ solution)) / 2, solution, misses

        best = min(range(len(RIDGES)), key=lambda choice: with_ridge(choice)[0])
        loss, solution, misses = with_ridge(best)
        coefficients = basis @ solution
        bias = shares @ (self.sample.targets - self.to_landmarks @ coefficients)
        left_out = self.sample.targets - misses / np.sqrt(rows * shares)[:, None]
        return Solution(coefficients, bias, left_out, loss, float(RIDGES[best]))

    def most_useful(self, count: int, ridge: float) -> np.ndarray:
        """`count` landmarks, each the one that lowers the loss most beside those before it."""
        kernel, targets = self._weighted()
        normal = kernel.T @ kernel + ridge * self.among + len(kernel) * self.noise
        return forward_selection(normal, kernel.T @ targets, count)


def forward_selection(normal: np.ndarray, moments: np.ndarray, count: int) -> np.ndarray:
    """A Cholesky factorisation of the normal equations, whose pivots are chosen by what they explain."""
    # Past the matrix's rank, a pivot would otherwise be rounding alone.
    least = _LEAST_PIVOT * normal.diagonal().max() + np.finfo(float).tiny
    room, factors, chosen = normal.diagonal() + least, np.zeros((count, len(normal))), np.empty(count, int)
    for step in range(count):
        gains = (moments**2).sum(axis=1) / room.clip(least)
        gains[chosen[:step]] = -1
        best = chosen[step] = gains.argmax()
        root = np.sqrt(max(room[best], least))
        factors[step] = (normal[best] - factors[:step, best] @ factors[:step]) / root
        moments = moments - np.outer(factors[step], moments[best] / root)
        room -= factors[step] ** 2
    return chosen


def scale_and_shift(
    task: Task, left_out: np.ndarray, sample: Sample, start: np.ndarray
) -> tuple[float, np.ndarray]:
    """What turns predicted targets into the outputs with the task's least loss, as Platt's scaling does for an SVM.

    Newton's steps go by turns, from a scale of 0 and the constant outputs `start`.
    """
    weights = sample.weights / sample.weights.mean()
    centre = weights @ left_out / len(weights)
    spread, scale, bias = left_out - centre, 0.0, start.astype(float)
    for _ in range(_SCALING_ROUNDS):
        outputs = scale * spread + bias
        means = task.means(outputs)
        slope = (weights @ ((means - sample.targets) * spread)).sum() + _SCALE_PENALTY * scale
        curvature = (weights @ ((task.means(outputs + _NUDGE * spread) - means) * spread)).sum() / _NUDGE
        scale = max(scale - np.clip(slope / (curvature + _SCALE_PENALTY), -_LONGEST_MOVE, _LONGEST_MOVE), 0.0)
        outputs = scale * spread + bias
        # Half steps, since outputs move together; and a row's worth of pull to `start`, for a class with no rows.
        slopes = weights @ (task.means(outputs) - sample.targets) + bias - start
        bias -= (slopes / (weights @ task.sensitivity(outputs) + 1)).clip(-_LONGEST_MOVE, _LONGEST_MOVE) / 2
    return scale, bias - scale * centre
