"""Kernel ridge regression on a task's targets, through landmarks, with each row's held-out prediction."""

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
    """Outputs are `kernel @ coefficients + bias`. `left_out` are each row's own, with it or its fold held out."""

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
        _, targets, weights, _ = self.sample.centred()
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
        solutions = axes @ (shrinkages[:, :, None] * moments)
        if folds := self.sample.held_out:
            misses = _fold_residuals(features, targets, shares, np.diag(values), folds)
        else:
            leverages = shrinkages @ (features**2).T + shares
            residuals = targets - _predictions(features, shrinkages, moments)
            misses = residuals / (1 - leverages[:, :, None]).clip(1e-9)
        losses = (
            (misses**2).sum(axis=(1, 2)) / rows + (solutions * (noise @ solutions)).sum(axis=(1, 2))
        ) / 2
        best = int(losses.argmin())
        coefficients = basis @ solutions[best]
        bias = shares @ (self.sample.targets - self.to_landmarks @ coefficients)
        left_out = self.sample.targets - misses[best] / np.sqrt(rows * shares)[:, None]
        return Solution(coefficients, bias, left_out, float(losses[best]), float(RIDGES[best]))

    def most_useful(self, count: int, ridge: float) -> np.ndarray:
        """`count` landmarks, each the one that lowers the loss most beside those before it."""
        kernel, targets = self._weighted()
        normal = kernel.T @ kernel + ridge * self.among + len(kernel) * self.noise
        return forward_selection(normal, kernel.T @ targets, count)


def _predictions(features: np.ndarray, shrinkages: np.ndarray, moments: np.ndarray) -> np.ndarray:
    """Under each ridge, shape (ridges, rows, outputs). The features lie along the normal matrix's eigenvectors."""
    return features @ (shrinkages[:, :, None] * moments)


def _fold_residuals(
    features: np.ndarray, targets: np.ndarray, shares: np.ndarray, normal: np.ndarray, folds: list[np.ndarray]
) -> np.ndarray:
    """Each row's residual under each ridge, from a regression without its fold: (ridges, rows, outputs).

    The features and targets are centred, and scaled by the roots of the rows' weights.
    """
    roots, moments = np.sqrt(shares), features.T @ targets
    residuals = np.empty((len(RIDGES), *targets.shape))
    for rows in folds:
        own, wanted, rest = features[rows], targets[rows], np.delete(shares, rows).sum()
        # The other rows' sums are minus the fold's, and their regression is centred on their own means.
        mean, mean_target = -roots[rows] @ own / rest, -roots[rows] @ wanted / rest
        values, axes = np.linalg.eigh(normal - own.T @ own - rest * np.outer(mean, mean))
        others = axes.T @ (moments - own.T @ wanted - rest * np.outer(mean, mean_target))
        centred, shrinkages = (
            (own - np.outer(roots[rows], mean)) @ axes,
            1 / (values.clip(0) + RIDGES[:, None]),
        )
        residuals[:, rows] = (
            wanted - np.outer(roots[rows], mean_target) - _predictions(centred, shrinkages, others)
        )
    return residuals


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
