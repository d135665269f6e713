"""Chooses a kernel's bandwidth and gains, by descent on its exact Gram matrix."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from qarp.models.kernel.kernels import Kernel
from qarp.support.threads import checkpoint

# Each step inverts a matrix of this size.
MOST_ROWS, _MOST_BATCHES = 400, 3
STEPS = 12
RIDGES = np.geomspace(1e-4, 100, 25)

# Tuning starts where two rows' kernel is this on average, which is found on a few of them.
_USUAL_VALUE, _FIRST_ROWS, _FIRST_ROUNDS = 0.5, 64, 4
_FIRST_RIDGE = 0.3
# In logs: the first steps of the bandwidth, the ridge and each gain, and the longest of any.
_FIRST_STEPS, _LONGEST_STEP = (0.3, 0.7, 0.2), 1.0
_GROWTH, _SHRINKAGE = 1.2, 0.5


class Sample(NamedTuple):
    """Features, what should be predicted for them as (rows, outputs), each row's weight, and a Dataset's `folds`."""

    rows: np.ndarray
    targets: np.ndarray
    weights: np.ndarray
    folds: np.ndarray | None = None

    def take(self, rows: np.ndarray) -> "Sample":
        folds = None if self.folds is None else self.folds[rows]
        return Sample(self.rows[rows], self.targets[rows], self.weights[rows], folds)

    @property
    def held_out(self) -> list[np.ndarray]:
        """The rows of each fold. The list is empty where rows are held out one at a time."""
        if self.folds is None or not np.ptp(self.folds):
            return []
        return [np.flatnonzero(self.folds == fold) for fold in np.unique(self.folds)]

    def drawn(self, count: int, rng: np.random.Generator) -> "Sample":
        """In random order, each row being as likely as the root of its weight."""
        return self.take(np.argsort(rng.exponential(size=len(self.rows)) / np.sqrt(self.weights))[:count])

    def centred(self) -> "Sample":
        """The targets then have a mean of 0, and the weights one of 1."""
        weights = self.weights / self.weights.mean()
        return self._replace(targets=self.targets - weights @ self.targets / len(weights), weights=weights)


def batches(sample: Sample, rng: np.random.Generator) -> list[Sample]:
    """A few samples that are small enough to tune on."""
    count = int(np.clip(len(sample.rows) // MOST_ROWS, 1, _MOST_BATCHES))
    drawn = sample.drawn(count * MOST_ROWS, rng)
    if len(drawn.rows) < len(sample.rows):
        # The draw has already counted the other half of each weight.
        drawn = drawn._replace(weights=np.sqrt(drawn.weights))
    return [drawn.take(np.arange(start, len(drawn.rows), count)) for start in range(count)]


class Slopes(NamedTuple):
    """A loss for one row. Then slopes for the whole sample, in each entry of the Gram matrix and in the ridge's log.

    They are on the scale of a log-likelihood, so that they can be weighed against a prior.
    """

    loss: float
    gram: np.ndarray
    ridge: float = 0.0


Objective = Callable[[np.ndarray, float, Sample], Slopes]
"""From a Gram matrix, a ridge and a centred sample."""


def held_out_error(gram: np.ndarray, ridge: float, sample: Sample) -> Slopes:
    """Kernel ridge regression's squared error on each row, had that row or its whole fold been left out."""
    targets, weights = sample.targets, sample.weights
    # Adding 1 gives the regression a constant term.
    inverse = np.linalg.inv(gram + 1 + np.diag(ridge / weights))
    duals = inverse @ targets
    # A fold's residuals are its duals, solved by its block of the inverse. For one row, that is a division.
    if folds := sample.held_out:
        misses, adjoint = np.empty_like(duals), np.empty_like(duals)
        for rows in folds:
            block = np.linalg.inv(inverse[np.ix_(rows, rows)])
            misses[rows] = block @ duals[rows]
            adjoint[rows] = block @ (weights[rows, None] * misses[rows])
        left, right = (
            np.hstack([inverse[:, rows] @ each[rows] for rows in folds]) for each in (misses, adjoint)
        )
        through_blocks = left @ right.T
    else:
        misses = duals / inverse.diagonal()[:, None]
        adjoint = misses * (weights / inverse.diagonal())[:, None]
        root = inverse * np.sqrt((misses * adjoint).sum(axis=1))
        through_blocks = root @ root.T
    total, numbers = weights @ (misses**2).sum(axis=1) + 1e-12, len(targets) * max(targets.shape[1] - 1, 1)
    slopes = through_blocks - inverse @ adjoint @ duals.T
    slopes = (slopes + slopes.T) * (numbers / total / 2)
    return Slopes(total / (2 * len(targets)), slopes, ridge * (slopes.diagonal() / weights).sum())


def misalignment(gram: np.ndarray, ridge: float, sample: Sample) -> Slopes:
    """Minus the centred alignment of the kernel with the targets' own (Cortes et al., 2012)."""
    targets = sample.targets * sample.weights[:, None]
    centred = gram - gram.mean(axis=0) - gram.mean(axis=1)[:, None] + gram.mean()
    ideal, size = targets @ targets.T, np.linalg.norm(centred) + 1e-12
    ideal /= np.linalg.norm(ideal) + 1e-12
    alignment = np.vdot(centred, ideal) / size
    return Slopes(-alignment, (alignment * centred / size - ideal) * (len(gram) / size))


def unconcentrated(kernel: Kernel, rows: np.ndarray, first_spread: float = 1.0) -> Kernel:
    """With its gains scaled together so that the kernel is neither all 1 nor all 0. It needs no targets."""
    rows = rows[:: max(len(rows) // _FIRST_ROWS, 1)]
    spread = np.linalg.norm((rows * kernel.gains).std(axis=0))
    if not spread:
        return kernel
    kernel = kernel.with_gains(kernel.gains * abs(first_spread) / spread)
    for _ in range(_FIRST_ROUNDS):
        mean = kernel.gram(rows)[np.triu_indices(len(rows), 1)].mean().clip(1e-9, 1 - 1e-9)
        # Near 1, the kernel's log falls as the square of the bandwidth.
        kernel = kernel.with_gains(kernel.gains * np.sqrt(np.log(_USUAL_VALUE) / np.log(mean)).clip(0.5, 2))
    return kernel


class Tuned(NamedTuple):
    kernel: Kernel
    losses: list[float]


def tune(
    kernel: Kernel, samples: list[Sample], objective: Objective, gain_spread: float, steps: int = STEPS
) -> Tuned:
    """Moves the bandwidth, and with a `gain_spread` each gain too: their logs have a normal prior that wide.

    It follows only the slopes' signs (Riedmiller and Braun's Rprop), which needs no rate and few steps.
    """
    samples, first, columns = [each.centred() for each in samples], kernel.gains, len(kernel.gains)
    # The logs of the bandwidth, the ridge and the gains.
    logs = np.concatenate([[0.0, np.log(_FIRST_RIDGE)], np.zeros(columns)])
    lengths, before, losses = np.repeat(_FIRST_STEPS, [1, 1, columns]), np.zeros_like(logs), []
    for _ in range(steps):
        checkpoint()
        loss, by_ridge, by_gain = 0.0, 0.0, np.zeros(columns)
        for sample in samples:
            points = kernel.points(sample.rows)
            gram = kernel.between(points, points)
            slopes = objective(gram, np.exp(logs[1]), sample)
            loss, by_ridge = loss + slopes.loss, by_ridge + slopes.ridge
            by_gain += kernel.gain_slopes(sample.rows, points, slopes.gram * gram)
        each_gain = by_gain + logs[2:] / gain_spread**2 if gain_spread else np.zeros(columns)
        signs = np.sign(np.concatenate([[by_gain.sum() + logs[0], by_ridge], each_gain]))
        overshot = signs * before < 0
        lengths = np.minimum(
            lengths * np.select([overshot, signs * before > 0], [_SHRINKAGE, _GROWTH], 1), _LONGEST_STEP
        )
        before = signs * ~overshot
        logs -= before * lengths
        logs[1] = logs[1].clip(*np.log(RIDGES[[0, -1]]))
        kernel = kernel.with_gains(first * np.exp(logs[0] + logs[2:]))
        losses.append(loss / len(samples))
    return Tuned(kernel, losses)
