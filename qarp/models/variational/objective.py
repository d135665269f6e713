"""The losses and the optimiser, compiled so that the fast loop and the general loop share them.

`parameters` has a row a circuit: its weights, then its scale, then its bias. A score is
scale x expectation + bias. One circuit serves two classes, with the first class's score fixed at 0.
"""

from enum import IntEnum
from math import exp, inf, log, sqrt
from typing import NamedTuple

import numpy as np

from qarp.engine.lanes import LANES, Lanes, aligned, exp_of_negative, load, product, spread, store, total
from qarp.support.jit import inner_kernel, kernel

SCALE, BIAS = -2, -1
MARGIN = 0.15
_BETA1, _BETA2, _EPSILON = 0.9, 0.999, 1e-8
# The L1 penalty is rounded off within this distance of 0, where its slope would jump.
_L1_ROUNDING = 0.01


class Loss(IntEnum):
    """SQUARED is half the squared error of one circuit's score, which grows linearly past `Descent.huber`."""

    CROSS_ENTROPY = 0
    MARGIN = 1
    SQUARED = 2


class Descent(NamedTuple):
    """One training run. Step t uses the rows `batches[t]` and the rate `rates[t]`, and fills `losses[t]`.

    `pace`, `l1` and `l2` have the shape of `parameters`. The first multiplies a parameter's rate, so that 0
    holds it still, and the others weigh its penalties. `targets` holds each row's class number or value.
    """

    parameters: np.ndarray
    gradient: np.ndarray
    mean: np.ndarray
    variance: np.ndarray
    pace: np.ndarray
    l1: np.ndarray
    l2: np.ndarray
    batches: np.ndarray
    rates: np.ndarray
    losses: np.ndarray
    targets: np.ndarray
    loss: int
    huber: float

    @classmethod
    def blank(
        cls,
        *,
        circuits: int,
        weights: int,
        steps: int,
        batch: int,
        targets: np.ndarray,
        loss: Loss = Loss.CROSS_ENTROPY,
        huber: float = inf,
    ) -> "Descent":
        """A run at full pace and without penalties, for a protocol to fill in."""
        shape = (circuits, weights + 2)
        return cls(
            parameters=np.zeros(shape),
            gradient=np.zeros(shape),
            mean=np.zeros(shape),
            variance=np.zeros(shape),
            pace=np.ones(shape),
            l1=np.zeros(shape),
            l2=np.zeros(shape),
            batches=np.zeros((steps, batch), np.int64),
            rates=np.zeros(steps),
            losses=np.zeros(steps),
            targets=np.array(targets, float),
            loss=int(loss),
            huber=float(huber),
        )

    def during(self, steps: slice) -> "Descent":
        """These steps alone. It shares its parameters and its losses with the whole."""
        return self._replace(batches=self.batches[steps], rates=self.rates[steps], losses=self.losses[steps])


class Block(NamedTuple):
    """LANES rows of a batch. `shares` weighs each in the loss, and is 0 for padding. The others go by circuit."""

    targets: np.ndarray
    shares: np.ndarray
    values: np.ndarray
    upstream: np.ndarray

    @classmethod
    def blank(cls, circuits: int, precision: type) -> "Block":
        return cls(*aligned(precision, 2, LANES), *aligned(precision, 2, circuits, LANES))


def loss_gradient(run: Descent, step: int, values: np.ndarray, upstream: np.ndarray) -> None:
    """From a batch's expectations, (circuits, rows), fill `upstream` with the loss's slope in each.

    It also records the loss, and starts `run.gradient` afresh with the slopes of the scales and biases.
    """
    batch, head_slopes = run.batches[step], np.zeros((len(values), 2))
    run.gradient[:], run.losses[step] = 0.0, 0.0
    for start in range(0, len(batch), LANES):
        rows, block = slice(start, start + LANES), Block.blank(len(values), float)
        own = slice(len(batch[rows]))
        block.targets[own], block.shares[own] = run.targets[batch[rows]], 1 / len(batch)
        block.values[:, own] = values[:, rows]
        run.losses[step] += block_loss(run.loss, run.huber, run.parameters, block, head_slopes)
        run.gradient[:, SCALE:] += head_slopes
        upstream[:, rows] = block.upstream[:, own]


@kernel(_nrt=False)
def block_loss(loss: int, huber: float, parameters: np.ndarray, block: Block, slopes: np.ndarray) -> float:
    """The block's part of the loss. It fills `block.upstream`, and the last two `slopes` of each circuit."""
    scores, targets, shares = block.upstream, load(block.targets, 0), load(block.shares, 0)
    for circuit in range(len(scores)):
        at = circuit * LANES
        store(scores, at, parameters[circuit, SCALE] * load(block.values, at) + parameters[circuit, BIAS])
    if loss == Loss.CROSS_ENTROPY:
        losses, partitions = _cross_entropy(scores, targets)
        # One logarithm serves all rows, as they have equal shares.
        result = total(shares * losses) + block.shares[0] * log(product(max(partitions * (shares > 0), 1)))
    else:
        result = total(
            shares * (_margin(scores, targets) if loss == Loss.MARGIN else _squared(scores, targets, huber))
        )
    for circuit in range(len(scores)):
        at = circuit * LANES
        slope = shares * load(scores, at)
        slopes[circuit, SCALE], slopes[circuit, BIAS] = total(slope * load(block.values, at)), total(slope)
        store(scores, at, slope * parameters[circuit, SCALE])
    return result


# Each loss takes the rows' scores, replaces them with its slopes, and returns its values.


@inner_kernel(forceinline=True)
def _margin(scores: np.ndarray, labels: Lanes) -> Lanes:
    needed, losses, violations = spread(-MARGIN, scores), spread(0.0, scores), spread(0.0, scores)
    for circuit in range(len(scores)):
        needed = needed + (labels == circuit) * load(scores, circuit * LANES)
    for circuit in range(len(scores)):
        excess = max(load(scores, circuit * LANES) - needed, 0) * (1 - (labels == circuit))
        store(scores, circuit * LANES, excess > 0)
        losses, violations = losses + excess, violations + (excess > 0)
    for circuit in range(len(scores)):
        store(scores, circuit * LANES, load(scores, circuit * LANES) - (labels == circuit) * violations)
    return losses


@inner_kernel(forceinline=True)
def _cross_entropy(scores: np.ndarray, labels: Lanes) -> tuple[Lanes, Lanes]:
    """The loss is the first result plus the logarithm of the second."""
    single = len(scores) == 1
    own, highest = (labels - 1, spread(0.0, scores)) if single else (labels, load(scores, 0))
    for circuit in range(len(scores)):
        highest = max(highest, load(scores, circuit * LANES))
    losses, partitions = highest, exp_of_negative(0 - highest) if single else spread(0.0, scores)
    for circuit in range(len(scores)):
        score = load(scores, circuit * LANES)
        odds = exp_of_negative(score - highest)
        losses, partitions = losses - (own == circuit) * score, partitions + odds
        store(scores, circuit * LANES, odds)
    for circuit in range(len(scores)):
        store(scores, circuit * LANES, load(scores, circuit * LANES) / partitions - (own == circuit))
    return losses, partitions


@inner_kernel(forceinline=True)
def _squared(scores: np.ndarray, targets: Lanes, huber: float) -> Lanes:
    error = load(scores, 0) - targets
    clipped = 0 - max(0 - max(error, -huber), -huber)
    store(scores, 0, clipped)
    return clipped * (error - 0.5 * clipped)


@kernel(_nrt=False)
def adam_step(run: Descent, step: int) -> None:
    """Adam as in Kingma and Ba (2015), with the penalties added to the gradient."""
    rate = run.rates[step] / (1 - exp(log(_BETA1) * (step + 1)))
    correction = 1 / sqrt(1 - exp(log(_BETA2) * (step + 1)))
    parameters, gradient, size = run.parameters.flat, run.gradient.flat, run.parameters.size
    mean, variance, pace, l1, l2 = run.mean.flat, run.variance.flat, run.pace.flat, run.l1.flat, run.l2.flat
    # As one loop, this would touch too many arrays for the compiler to vectorise.
    for i in range(size):
        gradient[i] += parameters[i] * (l2[i] + l1[i] / (abs(parameters[i]) + _L1_ROUNDING))
    for i in range(size):
        slope = gradient[i]
        mean[i] = _BETA1 * mean[i] + (1 - _BETA1) * slope
        variance[i] = _BETA2 * variance[i] + (1 - _BETA2) * slope * slope
    for i in range(size):
        parameters[i] -= rate * pace[i] * mean[i] / (sqrt(variance[i]) * correction + _EPSILON)
