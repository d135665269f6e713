"""Density matrices, as their real coefficients on products of I, X, Y and Z.

Each qubit in use has two bits of a coefficient's index, its slot. Noise can't be undone, so the way there keeps
on a tape what the way back needs.
"""

from typing import NamedTuple

import numpy as np

from qarp.engine.lanes import LANES, Lanes, load, spread, store
from qarp.support.jit import inner_kernel

# The columns of `Channels.steps`. The first three are offsets into a block's state.
OTHERS, FIRST, SECOND, ROTATION, TAPE = range(5)
# A place in the state for a step on two qubits to park their sixteen coefficients.
PARKED = 16


class Channels(NamedTuple):
    """Step s acts on the slot whose X is at offset FIRST, for each offset whose bits are among OTHERS.

    Without a SECOND slot, it applies the 4 x 4 matrix `factors[s]` and then, unless ROTATION is negative, turns
    X and Y by that rotation. With one, coefficient k of the two becomes `factors[s, k]` times coefficient
    `sources[s, k]`. At the end the first number of the state is the readout.
    """

    steps: np.ndarray
    factors: np.ndarray
    sources: np.ndarray
    size: int
    kept_size: int
    effort: int


@inner_kernel(forceinline=True)
def _next(offset: int, others: int) -> int:
    """Counts through the offsets whose bits are among `others`, and then comes back to 0."""
    return (offset - others) & others


@inner_kernel(forceinline=True)
def _mixed(factors: np.ndarray, start: int, stride: int, i: Lanes, x: Lanes, y: Lanes, z: Lanes) -> Lanes:
    upper = factors[start] * i + factors[start + stride] * x
    return upper + factors[start + 2 * stride] * y + factors[start + 3 * stride] * z


@inner_kernel
def _couple(gates: Channels, step: int, state: np.ndarray, backwards: bool) -> None:
    others, first, second = gates.steps[step, OTHERS], gates.steps[step, FIRST], gates.steps[step, SECOND]
    parked, at = (gates.size - PARKED) * LANES, 0
    while True:
        for own in range(16):
            source = gates.sources[step, own]
            read, write = (own, source) if backwards else (source, own)
            value = load(state, at + (read >> 2) * first + (read & 3) * second)
            store(state, parked + write * LANES, gates.factors[step, own] * value)
        for own in range(16):
            store(state, at + (own >> 2) * first + (own & 3) * second, load(state, parked + own * LANES))
        if not (at := _next(at, others)):
            return


@inner_kernel
def transfer(
    gates: Channels, kinds: np.ndarray, turns: np.ndarray, block: np.ndarray, state: np.ndarray
) -> Lanes:
    """The readout of a block. If `state` is longer than it must be, the rest of it gets the tape."""
    taping = len(state) > gates.size
    store(state, 0, 1.0)
    for step in range(len(gates.steps)):
        if gates.steps[step, SECOND]:
            _couple(gates, step, state, np.bool_(False))
            continue
        others, first, rotation = (
            gates.steps[step, OTHERS],
            gates.steps[step, FIRST],
            gates.steps[step, ROTATION],
        )
        factors, tape, at = gates.factors[step], gates.steps[step, TAPE], 0
        while True:
            i, x = load(state, at), load(state, at + first)
            y, z = load(state, at + 2 * first), load(state, at + 3 * first)
            store(state, at, _mixed(factors, 0, 1, i, x, y, z))
            store(state, at + 3 * first, _mixed(factors, 12, 1, i, x, y, z))
            x, y = _mixed(factors, 4, 1, i, x, y, z), _mixed(factors, 8, 1, i, x, y, z)
            if rotation >= 0:
                cosine, sine = load(turns, 2 * rotation * LANES), load(turns, (2 * rotation + 1) * LANES)
                x, y = cosine * x - sine * y, sine * x + cosine * y
                if taping:
                    store(state, tape, x)
                    store(state, tape + LANES, y)
                    tape += 2 * LANES
            store(state, at + first, x)
            store(state, at + 2 * first, y)
            if not (at := _next(at, others)):
                break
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
    for step in range(len(gates.steps) - 1, -1, -1):
        if gates.steps[step, SECOND]:
            _couple(gates, step, adjoint, np.bool_(True))
            continue
        others, first, rotation = (
            gates.steps[step, OTHERS],
            gates.steps[step, FIRST],
            gates.steps[step, ROTATION],
        )
        factors, tape, at, slope = gates.factors[step], gates.steps[step, TAPE], 0, spread(0.0, state)
        while True:
            i, x = load(adjoint, at), load(adjoint, at + first)
            y, z = load(adjoint, at + 2 * first), load(adjoint, at + 3 * first)
            if rotation >= 0:
                slope = slope + (y * load(state, tape) - x * load(state, tape + LANES))
                tape += 2 * LANES
                cosine, sine = load(turns, 2 * rotation * LANES), load(turns, (2 * rotation + 1) * LANES)
                x, y = cosine * x + sine * y, cosine * y - sine * x
            for column in range(4):
                store(adjoint, at + column * first, _mixed(factors, column, 4, i, x, y, z))
            if not (at := _next(at, others)):
                break
        if rotation >= 0:
            store(slopes, rotation * LANES, slope)
