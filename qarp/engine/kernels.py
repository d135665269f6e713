"""Runs a Plan forwards for values and backwards for adjoint gradients.

Rows travel in blocks of LANES. `inputs` has shape (blocks, inputs, LANES), and values have shape
(weight sets, blocks * LANES). The kernels allocate nothing: `workspace` does, once.
"""

from typing import NamedTuple

import numpy as np

from qarp.engine.lanes import LANES, cos_sin, load, spread, store, total
from qarp.engine.plan import Plan
from qarp.support.jit import kernel

# Without reference counting, which would cost more than a small circuit does.
inner_kernel = kernel(_nrt=False, no_cpython_wrapper=True)


class Workspace(NamedTuple):
    """`states` and `row_turns` have an entry for each pass that is kept until its way back."""

    states: np.ndarray
    row_turns: np.ndarray
    shared_turns: np.ndarray
    adjoint: np.ndarray
    slopes: np.ndarray
    basis: np.ndarray
    form: np.ndarray


def blocks_for(rows: int) -> int:
    return -(-rows // LANES)


def aligned(*shape: int) -> np.ndarray:
    """Zeros that start on a cache line, so that no vector straddles two."""
    size = int(np.prod(shape))
    memory = np.zeros(size + 8)
    start = -memory.ctypes.data % 64 // 8
    return memory[start : start + size].reshape(shape)


def _form_pays(plan: Plan, blocks: int) -> bool:
    """Whether scoring rows as x' Re(U' Z U) x beats running each through the circuit."""
    size, loaded, span = len(plan.signs), plan.loaded, plan.span
    one_pass = 3 * len(plan.pairs) + 2 * size
    form_cost = blocks_for(span) * (one_pass + size * span * 0.6) + blocks * loaded * span * 0.5
    return loaded > 1 and not len(plan.row_input) and form_cost < blocks * one_pass


def workspace(plan: Plan, sets: int, kept_passes: int = 1, scored_blocks: int = 0) -> Workspace:
    """Memory for `kept_passes` calls of `forward` at a time, and for `score` on `scored_blocks` blocks."""
    size, rotations = len(plan.signs), len(plan.pair_start) - 1
    form_blocks = blocks_for(plan.span) if _form_pays(plan, scored_blocks) else 0
    passes, form_size = max(kept_passes, form_blocks), form_blocks * LANES
    basis = aligned(form_blocks, plan.loaded, LANES)
    if form_blocks:
        position = np.arange(plan.span)
        basis[position // LANES, position, position % LANES] = 1.0
    return Workspace(
        aligned(passes, size, LANES),
        aligned(passes, rotations if len(plan.row_input) else 0, 2, LANES),
        aligned(sets, 3, blocks_for(rotations) * LANES),
        aligned(size, LANES),
        aligned(rotations),
        basis,
        aligned(form_size, form_size),
    )


@kernel(_nrt=False)
def gather(table: np.ndarray, rows: np.ndarray, inputs: np.ndarray) -> None:
    """Copy these rows of `table` into blocks."""
    for position in range(len(rows)):
        row, block, lane = rows[position], position // LANES, position % LANES
        for column in range(table.shape[1]):
            inputs[block, column, lane] = table[row, column]


@inner_kernel
def bind(plan: Plan, weights: np.ndarray, work: Workspace) -> None:
    """Work out the angle, cosine and sine that all rows share, for each rotation and weight set."""
    width = work.shared_turns.shape[2]
    for which in range(len(weights)):
        turns = work.shared_turns[which]
        for start in range(0, width, LANES):
            store(turns, start, spread(0.0))
        for term in range(len(plan.shared_weight)):
            weight = plan.shared_weight[term]
            factor = weights[which, weight] if weight >= 0 else 1.0
            turns[0, plan.shared_rotation[term]] += plan.shared_coefficient[term] * factor
        for start in range(0, width, LANES):
            cosine, sine = cos_sin(load(turns, start))
            store(turns, width + start, cosine)
            store(turns, 2 * width + start, sine)


@inner_kernel
def forward(
    plan: Plan, weights: np.ndarray, which: int, block: np.ndarray, work: Workspace, kept: int
) -> object:
    """The readout of one block under weight set `which`. Its final state stays in `work.states[kept]`."""
    state, row_turns, shared = work.states[kept], work.row_turns[kept], work.shared_turns[which]
    for place in range(len(plan.signs)):
        store(state, place * LANES, load(block, place * LANES) if place < plan.loaded else spread(0.0))
    for rotation in range(len(plan.pair_start) - 1):
        if plan.row_start[rotation] == plan.row_start[rotation + 1]:
            cosine, sine = spread(shared[1, rotation]), spread(shared[2, rotation])
        else:
            angle = spread(shared[0, rotation])
            for term in range(plan.row_start[rotation], plan.row_start[rotation + 1]):
                at = np.uintp(term)
                weight = plan.row_weight[at]
                factor = weights[which, weight] if weight >= 0 else 1.0
                angle = angle + plan.row_coefficient[at] * factor * load(block, plan.row_input[at])
            cosine, sine = cos_sin(angle)
            store(row_turns, 2 * rotation * LANES, cosine)
            store(row_turns, (2 * rotation + 1) * LANES, sine)
        for pair in range(plan.pair_start[rotation], plan.pair_start[rotation + 1]):
            first, second = plan.pairs[np.uintp(pair), 0], plan.pairs[np.uintp(pair), 1]
            a, b = load(state, first), load(state, second)
            store(state, first, cosine * a - sine * b)
            store(state, second, sine * a + cosine * b)
    value = spread(0.0)
    for place in range(len(plan.signs)):
        amplitude = load(state, place * LANES)
        value = value + plan.signs[place] * amplitude * amplitude
    return value


@inner_kernel
def backward(
    plan: Plan,
    which: int,
    block: np.ndarray,
    work: Workspace,
    kept: int,
    upstream: object,
    gradient: np.ndarray,
) -> None:
    """Add to `gradient[which]` the gradient of the kept pass's readouts, each times its lane of `upstream`."""
    state, row_turns, shared = work.states[kept], work.row_turns[kept], work.shared_turns[which]
    adjoint = work.adjoint
    for place in range(len(plan.signs)):
        store(adjoint, place * LANES, 2.0 * plan.signs[place] * load(state, place * LANES) * upstream)
    for rotation in range(len(plan.pair_start) - 2, -1, -1):
        if plan.row_start[rotation] == plan.row_start[rotation + 1]:
            cosine, sine = spread(shared[1, rotation]), spread(shared[2, rotation])
        else:
            cosine, sine = load(row_turns, 2 * rotation * LANES), load(row_turns, (2 * rotation + 1) * LANES)
        gained, lost = spread(0.0), spread(0.0)
        for pair in range(plan.pair_start[rotation], plan.pair_start[rotation + 1]):
            first, second = plan.pairs[np.uintp(pair), 0], plan.pairs[np.uintp(pair), 1]
            a, b = load(state, first), load(state, second)
            adjoint_a, adjoint_b = load(adjoint, first), load(adjoint, second)
            gained, lost = gained + adjoint_b * a, lost + adjoint_a * b
            store(state, first, cosine * a + sine * b)
            store(state, second, cosine * b - sine * a)
            store(adjoint, first, cosine * adjoint_a + sine * adjoint_b)
            store(adjoint, second, cosine * adjoint_b - sine * adjoint_a)
        slope = gained - lost
        work.slopes[rotation] = total(slope)
        for term in range(plan.row_start[rotation], plan.row_start[rotation + 1]):
            at = np.uintp(term)
            weight = plan.row_weight[at]
            if weight >= 0:
                gradient[which, weight] += plan.row_coefficient[at] * total(
                    slope * load(block, plan.row_input[at])
                )
    for term in range(len(plan.shared_weight)):
        weight = plan.shared_weight[term]
        if weight >= 0:
            gradient[which, weight] += plan.shared_coefficient[term] * work.slopes[plan.shared_rotation[term]]


@inner_kernel
def _score_by_form(
    plan: Plan, weights: np.ndarray, which: int, inputs: np.ndarray, work: Workspace, values: np.ndarray
) -> None:
    form, states, size = work.form, work.states, len(plan.signs)
    for block in range(len(work.basis)):
        forward(plan, weights, which, work.basis[block], work, block)
    # The form is symmetric, so only its lower triangle is built and used, two rows at a time.
    for i in range(0, plan.span, 2):
        own = states[i // LANES]
        for block in range(i // LANES + 1):
            upper, lower = spread(0.0), spread(0.0)
            for place in range(size):
                signed = plan.signs[place] * load(states, (block * size + place) * LANES)
                upper, lower = (
                    upper + own[place, i % LANES] * signed,
                    lower + own[place, i % LANES + 1] * signed,
                )
            store(form, i * len(form) + block * LANES, upper)
            store(form, (i + 1) * len(form) + block * LANES, lower)
    for block in range(len(inputs)):
        rows, value = inputs[block], spread(0.0)
        for at in range(0, plan.loaded, 2):
            i, x, y = at & (plan.span - 1), load(rows, at * LANES), load(rows, (at + 1) * LANES)
            upper, lower = 0.5 * form[i, i] * x, 0.5 * form[i + 1, i + 1] * y + form[i + 1, i] * x
            for j in range(i):
                earlier = load(rows, (at - i + j) * LANES)
                upper, lower = upper + form[i, j] * earlier, lower + form[i + 1, j] * earlier
            value = value + upper * x + lower * y
        store(values, which * values.shape[1] + block * LANES, 2.0 * value)


@kernel(_nrt=False)
def score(plan: Plan, weights: np.ndarray, inputs: np.ndarray, work: Workspace, values: np.ndarray) -> None:
    """Fill `values` with the readout of every row under every weight set."""
    bind(plan, weights, work)
    for which in range(len(weights)):
        if len(work.form):
            _score_by_form(plan, weights, which, inputs, work, values)
            continue
        for block in range(len(inputs)):
            value = forward(plan, weights, which, inputs[block], work, np.intp(0))
            store(values, which * values.shape[1] + block * LANES, value)


@kernel(_nrt=False)
def pull_back(
    plan: Plan,
    weights: np.ndarray,
    inputs: np.ndarray,
    work: Workspace,
    upstream: np.ndarray,
    gradient: np.ndarray,
) -> None:
    """Add to `gradient` the gradient of the sum of `upstream` times the values."""
    bind(plan, weights, work)
    for which in range(len(weights)):
        for block in range(len(inputs)):
            forward(plan, weights, which, inputs[block], work, np.intp(0))
            lanes = load(upstream, which * upstream.shape[1] + block * LANES)
            backward(plan, which, inputs[block], work, np.intp(0), lanes, gradient)
