"""Training steps on the native engine, compiled whole so that Python is left out of every one.

Each step is a row of tasks: one that brings the parameters up to date, and then one for each block of its batch.
Any number of threads can run `take_steps` at once, and each claims tasks as they become ready. Every task has its
own place for its results, so the outcome doesn't depend on who did what.
"""

from typing import NamedTuple

import numpy as np

from qarp.engine.angles import Bound, add_gradient, bind
from qarp.engine.atomics import advance, count, read
from qarp.engine.form import Form, score_by_form
from qarp.engine.kernels import Plan, Scratch, backward, forward, score
from qarp.engine.lanes import LANES, load, root, store, total
from qarp.models.variational.objective import BIAS, SCALE, Block, Descent, adam_step, block_loss
from qarp.support.jit import inner_kernel, kernel

# The counts of tasks that have been claimed and done, a cache line apart.
CLAIMED, DONE, COUNTERS = range(0, 24, 8)
# Before the slopes of its scale and bias, the first circuit's sums hold the task's part of the loss.
LOSS = -3
# Keeps the slope of the shots' spread finite where a readout is certain.
_LEAST_VARIANCE = 0.01
# A prime step through the draws, so that tasks and circuits meet different ones.
_DRAW_STRIDE = 617


class Shared(NamedTuple):
    """What all threads work on. `sums` has an entry for each block of a batch and each circuit.

    `draws` are the errors of shots on a readout of 0, and are empty for exact values.
    """

    table: np.ndarray
    draws: np.ndarray
    bound: Bound
    sums: np.ndarray
    counters: np.ndarray


class Own(NamedTuple):
    """What each thread has to itself. `stretch` is the slope of a value with shots in the value without."""

    rows: np.ndarray
    inputs: np.ndarray
    block: Block
    stretch: np.ndarray
    scratch: Scratch


class Watched(NamedTuple):
    """Rows that are scored at the start and after every step. `right` counts the hits, and padding has the label -1."""

    inputs: np.ndarray
    values: np.ndarray
    labels: np.ndarray
    right: np.ndarray
    form: Form


@kernel(_nrt=False)
def take_steps(
    plan: Plan,
    run: Descent,
    shared: Shared,
    own: Own,
    watched: Watched | None,
    until: int,
    patience: int,
    leads: bool,
) -> None:
    """Go on until step `until`. A thread that has looked `patience` times for a task leaves the rest to others.

    Updates are left to the thread that `leads`, while it is there, so that the parameters stay in its cache.
    """
    counters, tasks, looks = shared.counters, len(shared.sums) + 1, 0
    while looks <= patience:
        task, looks = read(counters, CLAIMED), looks + 1
        if task > until * tasks:
            return
        step, position = task // tasks, task % tasks
        if position:
            ready = read(counters, DONE) > task - position
        else:
            ready = read(counters, DONE) == task and (leads or looks > patience)
        if not (ready and advance(counters, CLAIMED, task)):
            continue
        if position:
            _gather(run, step, (position - 1) * LANES, shared.table, own)
            _slopes_of_block(plan, run, shared, own, task, shared.sums[position - 1])
        else:
            leads = True
            if step:
                _add_blocks(plan, run, step - 1, shared.sums)
                adam_step(run, step - 1)
            if watched is None:
                bind(plan.angles, run.parameters, shared.bound)
            else:
                watched.right[step] = _rows_right(plan, run.parameters, shared.bound, own.scratch, watched)
        count(counters, DONE)
        looks = 0


@inner_kernel(forceinline=True)
def _gather(run: Descent, step: int, first: int, table: np.ndarray, own: Own) -> None:
    batch, rows, block = run.batches[step], own.rows, own.block
    for lane in range(LANES):
        inside = first + lane < len(batch)
        rows[lane] = batch[np.uintp(first + lane if inside else 0)]
        block.targets[lane], block.shares[lane] = run.targets[rows[lane]], 1 / len(batch) if inside else 0.0
    for column in range(table.shape[1]):
        for lane in range(LANES):
            own.inputs[column, lane] = table[rows[lane], column]


@inner_kernel(forceinline=True)
def _slopes_of_block(plan: Plan, run: Descent, shared: Shared, own: Own, task: int, sums: np.ndarray) -> None:
    circuits, bound, scratch, draws = len(sums), shared.bound, own.scratch, shared.draws
    keep = len(scratch.states) == circuits
    for circuit in range(circuits):
        value = forward(plan, bound, circuit, own.inputs, scratch, circuit * keep)
        if len(draws):
            draw = load(draws, (task * circuits + circuit) * _DRAW_STRIDE % (len(draws) - LANES))
            spread = root(max(1 - value * value, _LEAST_VARIANCE))
            store(own.stretch, circuit * LANES, 1 - draw * value / spread)
            value = value + draw * spread
        store(own.block.values, circuit * LANES, value)
    sums[0, LOSS] = block_loss(run.loss, run.huber, run.parameters, own.block, sums)
    for circuit in range(circuits - 1, -1, -1):
        if not keep and circuit < circuits - 1:
            forward(plan, bound, circuit, own.inputs, scratch, 0)
        upstream = load(own.block.upstream, circuit * LANES) * load(own.stretch, circuit * LANES)
        backward(plan, bound.kinds[circuit], own.inputs, scratch, circuit * keep, upstream, sums[circuit])


@inner_kernel(forceinline=True)
def _add_blocks(plan: Plan, run: Descent, step: int, sums: np.ndarray) -> None:
    for block in range(1, len(sums)):
        for start in range(0, sums[0].size, LANES):
            store(sums, start, load(sums, start) + load(sums[block], start))
    run.losses[step] = sums[0, 0, LOSS]
    for circuit in range(len(run.gradient)):
        gradient, own = run.gradient[circuit], sums[0, circuit]
        for weight in range(len(gradient)):
            gradient[weight] = 0.0
        add_gradient(plan.angles, own, gradient)
        gradient[SCALE], gradient[BIAS] = own[SCALE], own[BIAS]


@inner_kernel
def _rows_right(
    plan: Plan, parameters: np.ndarray, bound: Bound, scratch: Scratch, watched: Watched
) -> float:
    """For a circuit a class. Scoring also binds the parameters for the next step."""
    values = watched.values
    if len(watched.form.basis):
        score_by_form(plan, parameters, watched.inputs, bound, watched.form, values)
    else:
        score(plan, parameters, watched.inputs, bound, scratch, values)
    right = 0.0
    for start in range(0, values.shape[1], LANES):
        best = parameters[0, SCALE] * load(values, start) + parameters[0, BIAS]
        winner = best * 0
        for circuit in range(1, len(parameters)):
            own = parameters[circuit, SCALE] * load(values[circuit], start) + parameters[circuit, BIAS]
            winner, best = max(winner, (own > best) * circuit), max(best, own)
        right += total(winner == load(watched.labels, start))
    return right
