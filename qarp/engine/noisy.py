"""Density matrices, as their real coefficients on products of I, X, Y and Z.

Each qubit in use has two bits of a coefficient's index, its slot. Noise can't be undone, so the way there keeps
on a tape what the way back needs.
"""

from typing import NamedTuple

import numpy as np
from numba.np.unsafe.ndarray import to_fixed_tuple

from qarp.engine.lanes import LANES, Lanes, load, spread, store
from qarp.support.jit import inner_kernel

# The columns of `Channels.steps`. OTHERS, FIRST, SECOND and TAPE are offsets into a block's state.
REPEATS, OTHERS, FIRST, SECOND, ROTATION, TAPE, COLUMNS = range(7)
# A place at the end of the state, for a step on two qubits to park their sixteen coefficients.
PARKED = 16


class Channels(NamedTuple):
    """Step s acts on the slot whose X is at FIRST, at each of the REPEATS offsets whose bits are among OTHERS.

    Without a SECOND slot, it applies the 4 x 4 matrix `factors[s]` and then, unless ROTATION is negative, turns
    X and Y by that rotation. With one, coefficient k of the two becomes `factors[s, k]` times coefficient
    `sources[s, k]`. At the end the first number of the state is the readout. The rest is as in `Rotations`.
    """

    steps: np.ndarray
    factors: np.ndarray
    sources: np.ndarray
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


@inner_kernel
def _couple(gates: Channels, index: int, state: np.ndarray, backwards: bool) -> None:
    step, parked, at = gates.steps[index], (gates.size - PARKED) * LANES, np.intp(0)
    first, second = step[FIRST], step[SECOND]
    for _ in range(step[REPEATS]):
        for own in range(16):
            source = gates.sources[index, own]
            read, write = (own, source) if backwards else (source, own)
            value = load(state, at + (read >> 2) * first + (read & 3) * second)
            store(state, parked + write * LANES, gates.factors[index, own] * value)
        for own in range(16):
            store(state, at + (own >> 2) * first + (own & 3) * second, load(state, parked + own * LANES))
        at = _next(at, step[OTHERS])


@inner_kernel
def transfer(
    gates: Channels, kinds: np.ndarray, turns: np.ndarray, block: np.ndarray, state: np.ndarray
) -> Lanes:
    """The readout of a block. If `state` is longer than it must be, the rest of it gets the tape."""
    taping = len(state) > gates.size
    store(state, 0, 1.0)
    for index in range(len(gates.steps)):
        repeats, others, first, second, rotation, tape = to_fixed_tuple(gates.steps[index], COLUMNS)
        if second:
            _couple(gates, index, state, False)
            continue
        at = np.intp(0)
        for repeat in range(repeats):
            i, x, y, z = _multiplied(gates.factors[index], False, *_load_four(state, at, first))
            if rotation >= 0:
                cosine, sine = load(turns, 2 * rotation * LANES), load(turns, (2 * rotation + 1) * LANES)
                x, y = cosine * x - sine * y, sine * x + cosine * y
                if taping:
                    store(state, tape + 2 * repeat * LANES, x)
                    store(state, tape + (2 * repeat + 1) * LANES, y)
            _store_four(state, at, first, (i, x, y, z))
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
        repeats, others, first, second, rotation, tape = to_fixed_tuple(gates.steps[index], COLUMNS)
        if second:
            _couple(gates, index, adjoint, True)
            continue
        at, slope = np.intp(0), spread(0.0, state)
        for repeat in range(repeats):
            i, x, y, z = _load_four(adjoint, at, first)
            if rotation >= 0:
                taped = tape + 2 * repeat * LANES
                slope = slope + (y * load(state, taped) - x * load(state, taped + LANES))
                cosine, sine = load(turns, 2 * rotation * LANES), load(turns, (2 * rotation + 1) * LANES)
                x, y = cosine * x + sine * y, cosine * y - sine * x
            _store_four(adjoint, at, first, _multiplied(gates.factors[index], True, i, x, y, z))
            at = _next(at, others)
        if rotation >= 0:
            store(slopes, rotation * LANES, slope)
