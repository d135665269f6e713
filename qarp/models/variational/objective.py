"""The losses and the optimiser, compiled so that the fast loop and the general loop share them.

`parameters` has a row a circuit: its weights, then its scale, then its bias. A score is
scale x expectation + bias. One circuit serves two classes, with the first class's score fixed at 0.
"""

from math import exp, log, sqrt
from typing import NamedTuple

import numpy as np

from qarp.support.jit import kernel

SCALE, BIAS = -2, -1
MARGIN = 0.15
_BETA1, _BETA2, _EPSILON = 0.9, 0.999, 1e-8
# The L1 penalty is rounded off within this distance of 0, where its slope would jump.
_L1_ROUNDING = 0.01


class Descent(NamedTuple):
    """One training run. Step t uses the rows `batches[t]` and the rate `rates[t]`, and fills `losses[t]`.

    `pace`, `l1` and `l2` have the shape of `parameters`. The first multiplies a parameter's rate, so that 0
    holds it still, and the others weigh its penalties.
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
    labels: np.ndarray
    margin_loss: bool

    @classmethod
    def blank(
        cls, *, circuits: int, weights: int, steps: int, batch: int, labels: np.ndarray, margin_loss: bool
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
            labels=labels,
            margin_loss=margin_loss,
        )


@kernel(_nrt=False)
def loss_gradient(run: Descent, step: int, values: np.ndarray, upstream: np.ndarray) -> None:
    """From a batch's expectations, (circuits, rows), fill `upstream` with the loss's slope in each.

    It also records the loss, and starts `run.gradient` afresh with the slopes of the scales and biases.
    """
    parameters, circuits, size = run.parameters, len(run.parameters), run.batches.shape[1]
    for circuit in range(circuits):
        for position in range(parameters.shape[1]):
            run.gradient[circuit, position] = 0.0
        for row in range(size):
            upstream[circuit, row] = (
                parameters[circuit, SCALE] * values[circuit, row] + parameters[circuit, BIAS]
            )
    loss, share = 0.0, 1 / size
    for row in range(size):
        label = run.labels[run.batches[step, row]]
        own = label - 1 if circuits == 1 else label
        if run.margin_loss:
            loss += share * _margin(upstream, row, own)
        else:
            loss += share * _cross_entropy(upstream, row, own)
        for circuit in range(circuits):
            slope = share * upstream[circuit, row]
            run.gradient[circuit, SCALE] += slope * values[circuit, row]
            run.gradient[circuit, BIAS] += slope
            upstream[circuit, row] = slope * parameters[circuit, SCALE]
    run.losses[step] = loss


# Each loss takes a row's scores, replaces them with its slopes, and returns its value.


@kernel(inline="always")
def _margin(scores: np.ndarray, row: int, own: int) -> float:
    needed, loss, violations = scores[own, row] - MARGIN, 0.0, 0.0
    for circuit in range(len(scores)):
        excess = scores[circuit, row] - needed if circuit != own else 0.0
        scores[circuit, row] = excess > 0
        violations += excess > 0
        loss += max(excess, 0.0)
    scores[own, row] = -violations
    return loss


@kernel(inline="always")
def _cross_entropy(scores: np.ndarray, row: int, own: int) -> float:
    single = len(scores) == 1
    highest = 0.0 if single else scores[0, row]
    for circuit in range(len(scores)):
        highest = max(highest, scores[circuit, row])
    loss = highest - (scores[own, row] if own >= 0 else 0.0)
    total = exp(-highest) if single else 0.0
    for circuit in range(len(scores)):
        scores[circuit, row] = exp(scores[circuit, row] - highest)
        total += scores[circuit, row]
    for circuit in range(len(scores)):
        scores[circuit, row] = scores[circuit, row] / total - (circuit == own)
    return loss + log(total)


@kernel(_nrt=False)
def adam_step(run: Descent, step: int) -> None:
    """Adam as in Kingma and Ba (2015), with the penalties added to the gradient."""
    rate = run.rates[step] / (1 - _BETA1 ** (step + 1))
    correction = 1 / sqrt(1 - _BETA2 ** (step + 1))
    for circuit in range(len(run.parameters)):
        parameters, gradient = run.parameters[circuit], run.gradient[circuit]
        mean, variance = run.mean[circuit], run.variance[circuit]
        pace, l1, l2 = run.pace[circuit], run.l1[circuit], run.l2[circuit]
        for i in range(len(parameters)):
            slope = gradient[i] + parameters[i] * (l2[i] + l1[i] / (abs(parameters[i]) + _L1_ROUNDING))
            mean[i] = _BETA1 * mean[i] + (1 - _BETA1) * slope
            variance[i] = _BETA2 * variance[i] + (1 - _BETA2) * slope * slope
            parameters[i] -= rate * pace[i] * mean[i] / (sqrt(variance[i]) * correction + _EPSILON)
