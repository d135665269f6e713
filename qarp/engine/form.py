"""Scores rows that only set amplitudes as x' Re(U' Z U) x, which can beat running each through the circuit."""

from typing import NamedTuple

import numpy as np

from qarp.engine.angles import Bound, bind
from qarp.engine.exact import Rotations
from qarp.engine.kernels import Plan, Scratch, forward
from qarp.engine.lanes import LANES, aligned, blocks_for, load, spread, store
from qarp.support.jit import inner_kernel, kernel


class Form(NamedTuple):
    """`basis` has a row for each basis state, and `scratch` a pass for each of its blocks. Empty if not used."""

    basis: np.ndarray
    matrix: np.ndarray
    scratch: Scratch

    @classmethod
    def blank(cls, plan: Plan, scored_blocks: int) -> "Form":
        gates, span, loaded = plan.gates, 0, 0
        if isinstance(gates, Rotations) and form_pays(plan, scored_blocks):
            span, loaded = gates.span, gates.loaded
        blocks, position = blocks_for(span), np.arange(span)
        basis = aligned(float, blocks, loaded, LANES)
        basis[position // LANES, position, position % LANES] = 1.0
        matrix = aligned(float, blocks * LANES, blocks * LANES)
        return cls(basis, matrix, Scratch.blank(plan, float, blocks, backwards=False))


def form_pays(plan: Plan, blocks: int) -> bool:
    gates = plan.gates
    if not isinstance(gates, Rotations) or len(plan.angles.row_input):
        return False
    size, loaded, span = gates.size, gates.loaded, gates.span
    one_pass = 3 * len(gates.pairs) + 2 * size
    form_cost = blocks_for(span) * (one_pass + size * span * 0.6) + blocks * loaded * span * 0.5
    return loaded > 1 and form_cost < blocks * one_pass


@kernel(_nrt=False)
def score_by_form(
    plan: Plan, weights: np.ndarray, inputs: np.ndarray, bound: Bound, form: Form, values: np.ndarray
) -> None:
    """As `score`."""
    bind(plan.angles, weights, bound)
    for which in range(len(weights)):
        for block in range(len(form.basis)):
            forward(plan, bound, which, form.basis[block], form.scratch, block)
        _fill(plan.gates, form.scratch.states, form.matrix)
        _apply(plan.gates, form.matrix, inputs, values[which])


@inner_kernel
def _fill(gates: Rotations, states: np.ndarray, matrix: np.ndarray) -> None:
    """The form is symmetric, so only its lower triangle is built and used, two rows at a time."""
    for i in range(0, gates.span, 2):
        own, lane = states[i // LANES], i % LANES
        for block in range(i // LANES + 1):
            upper = lower = spread(0.0, states)
            for place in range(len(gates.signs)):
                signed = gates.signs[place] * load(states[block], place * LANES)
                upper, lower = upper + own[place, lane] * signed, lower + own[place, lane + 1] * signed
            store(matrix[i], block * LANES, upper)
            store(matrix[i + 1], block * LANES, lower)


@inner_kernel
def _apply(gates: Rotations, matrix: np.ndarray, inputs: np.ndarray, values: np.ndarray) -> None:
    for block in range(len(inputs)):
        rows, value = inputs[block], spread(0.0, inputs)
        for at in range(0, gates.loaded, 2):
            i, x, y = at & (gates.span - 1), load(rows, at * LANES), load(rows, (at + 1) * LANES)
            upper, lower = 0.5 * matrix[i, i] * x, 0.5 * matrix[i + 1, i + 1] * y + matrix[i + 1, i] * x
            for j in range(i):
                earlier = load(rows, (at - i + j) * LANES)
                upper, lower = upper + matrix[i, j] * earlier, lower + matrix[i + 1, j] * earlier
            value = value + upper * x + lower * y
        store(values, block * LANES, 2.0 * value)
