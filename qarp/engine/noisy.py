"""Density matrices, as their real coefficients on products of I, X, Y and Z.

Each qubit in use has two bits of a coefficient's index, its slot. Noise can't be undone, so the way there keeps
on a tape what the way back needs.
"""

from typing import NamedTuple

import numpy as np
from numba.np.unsafe.ndarray import to_fixed_tuple

from qarp.engine.lanes import LANES, Lanes, load, spread, store
from qarp.support.jit import inner_kernel

# The columns of `Channels.steps`. BASE, OTHERS, FIRST, SECOND and TAPE are offsets into a block's state.
KIND, REPEATS, BASE, OTHERS, FIRST, SECOND, ROTATION, TAPE, COLUMNS = range(9)
TURN, COUPLE, BEGIN, APPLY = range(4)
# The state ends with a 4 x 4 matrix for each row, stored row by row.
REGISTER = 16


class Channels(NamedTuple):
    """Step s acts on the slot whose X is at FIRST, at each of the REPEATS offsets whose bits are among OTHERS.

    TURN applies the 4 x 4 matrix `factors[s]` and then, unless ROTATION is negative, turns X and Y by that rotation.
    COUPLE also takes a SECOND slot, and sets their coefficient k to `factors[s, k]` times coefficient `partners[s, k]`.
    BEGIN sets the register to the identity. TURN steps with the register as their BASE then multiply into it, and
    APPLY applies it to the slot: one pass over the state for a whole run of gates.

    At the end the first number of the state is the readout. The other fields are as in `Rotations`.
    """

    steps: np.ndarray
    factors: np.ndarray
    partners: np.ndarray
    size: int
    kept_size: int
    effort: int


@inner_kernel(forceinline=True)
def _next(offset: int, others: int) -> int:
    """Counts through the offsets whose bits are among `others`."""
    return (offset - others) & others


@inner_kernel(forceinline=True)
def _multiplied(
    matrix: np.ndarray, transposed: bool, i: Lanes, x: Lanes, y: Lanes, z: Lanes
) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    down, along = (1, 4) if transposed else (4, 1)

    def row(at: int) -> Lanes:
        return (
            matrix[at] * i
            + matrix[at + along] * x
            + (matrix[at + 2 * along] * y + matrix[at + 3 * along] * z)
        )

    return row(0), row(down), row(2 * down), row(3 * down)


@inner_kernel(forceinline=True)
def _load_four(state: np.ndarray, at: int, stride: int) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    return (
        load(state, at),
        load(state, at + stride),
        load(state, at + 2 * stride),
        load(state, at + 3 * stride),
    )


@inner_kernel(forceinline=True)
def _store_four(state: np.ndarray, at: int, stride: int, four: tuple[Lanes, Lanes, Lanes, Lanes]) -> None:
    for position in range(4):
        store(state, at + position * stride, four[position])


@inner_kernel(forceinline=True)
def _dot(state: np.ndarray, start: int, stride: int, four: tuple[Lanes, Lanes, Lanes, Lanes]) -> Lanes:
    i, x, y, z = _load_four(state, start, stride)
    return i * four[0] + x * four[1] + (y * four[2] + z * four[3])


@inner_kernel
def _couple(gates: Channels, index: int, state: np.ndarray, backwards: bool) -> None:
    _, repeats, _, others, first, second, _, _ = to_fixed_tuple(gates.steps[index], COLUMNS)
    for own in range(16):
        partner = gates.partners[index, own]
        if partner < own:
            continue
        here, there = (own >> 2) * first + (own & 3) * second, (partner >> 2) * first + (partner & 3) * second
        to_here, to_there, at = gates.factors[index, own], gates.factors[index, partner], np.intp(0)
        if backwards:
            to_here, to_there = to_there, to_here
        for _repeat in range(repeats):
            from_here, from_there = load(state, at + here), load(state, at + there)
            store(state, at + here, to_here * from_there)
            store(state, at + there, to_there * from_here)
            at = _next(at, others)


@inner_kernel
def _apply(step: np.ndarray, state: np.ndarray, taping: bool) -> None:
    """The tape gets the register, and then each four coefficients as they were."""
    _, repeats, register, others, first, _, _, tape = to_fixed_tuple(step, COLUMNS)
    for entry in range(REGISTER * taping):
        store(state, tape + entry * LANES, load(state, register + entry * LANES))
    at, along = np.intp(0), np.intp(LANES)
    for repeat in range(repeats):
        four = _load_four(state, at, first)
        if taping:
            _store_four(state, tape + (REGISTER + 4 * repeat) * LANES, along, four)
        for row in range(4):
            store(state, at + row * first, _dot(state, register + 4 * row * LANES, along, four))
        at = _next(at, others)


@inner_kernel
def _apply_back(step: np.ndarray, state: np.ndarray, adjoint: np.ndarray) -> None:
    _, repeats, register, others, first, _, _, tape = to_fixed_tuple(step, COLUMNS)
    along = np.intp(LANES)
    # A row at a time, so that its sums stay in the processor's registers.
    for row in range(4):
        at, by_i = np.intp(0), spread(0.0, state)
        by_x = by_y = by_z = by_i
        for repeat in range(repeats):
            slope = load(adjoint, at + row * first)
            i, x, y, z = _load_four(state, tape + (REGISTER + 4 * repeat) * LANES, along)
            by_i, by_x, by_y, by_z = by_i + slope * i, by_x + slope * x, by_y + slope * y, by_z + slope * z
            at = _next(at, others)
        _store_four(adjoint, register + 4 * row * LANES, along, (by_i, by_x, by_y, by_z))
    at = np.intp(0)
    for _repeat in range(repeats):
        four = _load_four(adjoint, at, first)
        for column in range(4):
            store(adjoint, at + column * first, _dot(state, tape + column * LANES, 4 * along, four))
        at = _next(at, others)


@inner_kernel
def transfer(
    gates: Channels, kinds: np.ndarray, turns: np.ndarray, block: np.ndarray, state: np.ndarray
) -> Lanes:
    """The readout of a block. If `state` is longer than it must be, the rest of it gets the tape."""
    taping = len(state) > gates.size
    store(state, 0, 1.0)
    for index in range(len(gates.steps)):
        kind, repeats, base, others, first, _, rotation, tape = to_fixed_tuple(gates.steps[index], COLUMNS)
        if kind == COUPLE:
            _couple(gates, index, state, False)
        elif kind == BEGIN:
            for entry in range(REGISTER):
                store(state, base + entry * LANES, 0.0 if entry % 5 else 1.0)
        elif kind == APPLY:
            _apply(gates.steps[index], state, taping)
        at = np.intp(0)
        for repeat in range(repeats if kind == TURN else 0):
            i, x, y, z = _multiplied(gates.factors[index], False, *_load_four(state, base + at, first))
            if rotation >= 0:
                cosine, sine = load(turns, 2 * rotation * LANES), load(turns, (2 * rotation + 1) * LANES)
                x, y = cosine * x - sine * y, sine * x + cosine * y
                if taping:
                    store(state, tape + 2 * repeat * LANES, x)
                    store(state, tape + (2 * repeat + 1) * LANES, y)
            _store_four(state, base + at, first, (i, x, y, z))
            at = _next(at, others)
    return load(state, 0)


@inner_kernel
def transfer_back(
    gates: Channels,
    kinds: np.ndarray,
    turns: np.ndarray,
    state: np.ndarray,
    adjoint: np.ndarray,
    upstream: Lanes,
    slopes: np.ndarray,
) -> None:
    """Fill `slopes` with the slope of the readout in each angle, times `upstream`."""
    for place in range(gates.size):
        store(adjoint, place * LANES, 0.0)
    store(adjoint, 0, upstream)
    for index in range(len(gates.steps) - 1, -1, -1):
        kind, repeats, base, others, first, _, rotation, tape = to_fixed_tuple(gates.steps[index], COLUMNS)
        if kind == COUPLE:
            _couple(gates, index, adjoint, True)
        elif kind == APPLY:
            _apply_back(gates.steps[index], state, adjoint)
        at, slope = np.intp(0), spread(0.0, state)
        for repeat in range(repeats if kind == TURN else 0):
            i, x, y, z = _load_four(adjoint, base + at, first)
            if rotation >= 0:
                taped = tape + 2 * repeat * LANES
                slope = slope + (y * load(state, taped) - x * load(state, taped + LANES))
                cosine, sine = load(turns, 2 * rotation * LANES), load(turns, (2 * rotation + 1) * LANES)
                x, y = cosine * x + sine * y, cosine * y - sine * x
            _store_four(adjoint, base + at, first, _multiplied(gates.factors[index], True, i, x, y, z))
            at = _next(at, others)
        if rotation >= 0:
            store(slopes, rotation * LANES, slope)
