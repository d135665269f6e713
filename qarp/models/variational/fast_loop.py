"""The training loop on the native engine, compiled whole so that Python is left out of every step."""

from typing import NamedTuple

import numpy as np

from qarp.engine.kernels import (
    Workspace,
    aligned,
    backward,
    bind,
    blocks_for,
    forward,
    gather,
    score,
    workspace,
)
from qarp.engine.lanes import LANES, load, store
from qarp.engine.plan import Plan
from qarp.engine.simulate import in_blocks
from qarp.models.variational.objective import BIAS, SCALE, Descent, adam_step, loss_gradient
from qarp.support.jit import kernel

_MOST_KEPT_BYTES = 2**27


class _Batch(NamedTuple):
    inputs: np.ndarray
    values: np.ndarray
    upstream: np.ndarray


class _Watched(NamedTuple):
    """Rows that are scored after every step."""

    inputs: np.ndarray
    values: np.ndarray
    labels: np.ndarray
    accuracies: np.ndarray


class FastLoop:
    """Trains on rows of `table`, which is the result of `engine_inputs`. Not to be shared between threads."""

    def __init__(self, plan: Plan, table: np.ndarray, circuits: int, batch: int, watched: int) -> None:
        blocks, self._plan, self._table = blocks_for(batch), plan, table
        passes = circuits * blocks
        self._keep = passes * len(plan.signs) * LANES * 8 <= _MOST_KEPT_BYTES
        self._work = workspace(plan, circuits, passes if self._keep else 1, blocks_for(watched))
        self._batch = _Batch(aligned(blocks, table.shape[1], LANES), *aligned(2, circuits, blocks * LANES))
        self._watched_values = aligned(circuits, blocks_for(watched) * LANES)

    def __call__(self, run: Descent, watch: np.ndarray) -> np.ndarray:
        """Run every step, and return the accuracy on the rows `watch` after each."""
        watched = _Watched(
            in_blocks(self._table, watch), self._watched_values, run.labels[watch], np.zeros(len(run.rates))
        )
        _descend(self._plan, self._table, run, self._work, self._batch, watched, self._keep)
        return watched.accuracies


@kernel(_nrt=False)
def _descend(
    plan: Plan, table: np.ndarray, run: Descent, work: Workspace, batch: _Batch, watched: _Watched, keep: bool
) -> None:
    blocks, parameters = len(batch.inputs), run.parameters
    bind(plan, parameters, work)
    for step in range(len(run.rates)):
        gather(table, run.batches[step], batch.inputs)
        for circuit in range(len(parameters)):
            for block in range(blocks):
                at = circuit * blocks + block
                value = forward(plan, parameters, circuit, batch.inputs[block], work, at * keep)
                store(batch.values, at * LANES, value)
        loss_gradient(run, step, batch.values, batch.upstream)
        for circuit in range(len(parameters)):
            for block in range(blocks):
                at = circuit * blocks + block
                if not keep:
                    forward(plan, parameters, circuit, batch.inputs[block], work, at * keep)
                upstream = load(batch.upstream, at * LANES)
                backward(plan, circuit, batch.inputs[block], work, at * keep, upstream, run.gradient)
        adam_step(run, step)
        if len(watched.labels):
            score(plan, parameters, watched.inputs, work, watched.values)  # binds as well
            watched.accuracies[step] = _accuracy(parameters, watched.values, watched.labels)
        else:
            bind(plan, parameters, work)


@kernel(_nrt=False)
def _accuracy(parameters: np.ndarray, values: np.ndarray, labels: np.ndarray) -> float:
    """For a circuit a class. It overwrites `values`: row 0 with the best score so far, row 1 with its class."""
    best, winner = values[0], values[1]
    for row in range(len(labels)):
        best[row] = parameters[0, SCALE] * best[row] + parameters[0, BIAS]
    for circuit in range(1, len(parameters)):
        scale, bias, own = parameters[circuit, SCALE], parameters[circuit, BIAS], values[circuit]
        if circuit == 1:
            for row in range(len(labels)):
                candidate = scale * winner[row] + bias
                winner[row] = candidate > best[row]
                best[row] = max(candidate, best[row])
            continue
        for row in range(len(labels)):
            candidate = scale * own[row] + bias
            winner[row] = circuit if candidate > best[row] else winner[row]
            best[row] = max(candidate, best[row])
    right = 0
    for row in range(len(labels)):
        right += winner[row] == labels[row]
    return right / len(labels)
