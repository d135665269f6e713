"""State vectors: plane rotations of real numbers forwards, and the adjoint method backwards."""

from typing import NamedTuple

import numpy as np

from qarp.engine.angles import IDLE
from qarp.engine.lanes import LANES, Lanes, load, spread, store
from qarp.support.jit import inner_kernel


class Rotations(NamedTuple):
    """Rotation r turns `pairs[pair_start[r] : pair_start[r + 1]]`, given as offsets into a block's state.

    The first `loaded` inputs are the first numbers of the state. `signs` is the readout's value on each.
    The circuit treats each run of `span` loaded numbers alike and apart, as they differ only in idle wires.
    """

    pairs: np.ndarray
    pair_start: np.ndarray
    signs: np.ndarray
    loaded: int
    span: int

    @property
    def size(self) -> int:
        """The numbers in a row's state."""
        return len(self.signs)

    @property
    def kept_size(self) -> int:
        """The numbers that a row keeps for its way back."""
        return len(self.signs)

    @property
    def effort(self) -> int:
        """About the nanoseconds that a block takes there and back in single precision."""
        return 5 * len(self.pairs) + 3 * len(self.signs)


@inner_kernel
def rotate(
    gates: Rotations, kinds: np.ndarray, turns: np.ndarray, block: np.ndarray, state: np.ndarray
) -> Lanes:
    """The readout of a block. Its final state stays in `state`."""
    for place in range(len(gates.signs)):
        store(
            state, place * LANES, load(block, place * LANES) if place < gates.loaded else spread(0.0, state)
        )
    for rotation in range(len(kinds)):
        if kinds[rotation] == IDLE:
            continue
        cosine, sine = load(turns, 2 * rotation * LANES), load(turns, (2 * rotation + 1) * LANES)
        for pair in range(gates.pair_start[rotation], gates.pair_start[rotation + 1]):
            first, second = gates.pairs[pair, 0], gates.pairs[pair, 1]
            a, b = load(state, first), load(state, second)
            store(state, first, cosine * a - sine * b)
            store(state, second, sine * a + cosine * b)
    value = spread(0.0, state)
    for place in range(len(gates.signs)):
        amplitude = load(state, place * LANES)
        value = value + gates.signs[place] * amplitude * amplitude
    return value


@inner_kernel
def rotate_back(
    gates: Rotations,
    kinds: np.ndarray,
    turns: np.ndarray,
    state: np.ndarray,
    adjoint: np.ndarray,
    upstream: Lanes,
    slopes: np.ndarray,
) -> None:
    """Fill `slopes` with the slope of the readout in each angle, times `upstream`."""
    for place in range(len(gates.signs)):
        store(adjoint, place * LANES, gates.signs[place] * load(state, place * LANES) * (upstream * 2.0))
    for rotation in range(len(kinds) - 1, -1, -1):
        if kinds[rotation] == IDLE:
            continue
        cosine, sine = load(turns, 2 * rotation * LANES), load(turns, (2 * rotation + 1) * LANES)
        slope = spread(0.0, state)
        for pair in range(gates.pair_start[rotation], gates.pair_start[rotation + 1]):
            first, second = gates.pairs[pair, 0], gates.pairs[pair, 1]
            a, b = load(state, first), load(state, second)
            adjoint_a, adjoint_b = load(adjoint, first), load(adjoint, second)
            slope = slope + (adjoint_b * a - adjoint_a * b)
            store(state, first, cosine * a + sine * b)
            store(state, second, cosine * b - sine * a)
            store(adjoint, first, cosine * adjoint_a + sine * adjoint_b)
            store(adjoint, second, cosine * adjoint_b - sine * adjoint_a)
        store(slopes, rotation * LANES, slope)
