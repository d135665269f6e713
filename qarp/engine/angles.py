"""From weights and a block of rows to each rotation's cosine and sine, and from their slopes back to the weights."""

from math import tau
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from qarp.engine.lanes import LANES, aligned, blocks_for, cos_sin, load, spread, store, total
from qarp.support.jit import inner_kernel

# What a rotation's angle is, under one set of weights: always zero, the same for all rows, or neither.
IDLE, SHARED, BY_ROW = range(3)


class Angles(NamedTuple):
    """Term t adds `coefficient[t]` times a weight (1 where it is negative) to the angle of `rotation[t]`.

    The terms from `row_start[r]` to `row_start[r + 1]` belong to rotation r, and are also multiplied by the
    lanes at `row_input[t]` of a block of inputs. The terms after the last of these are shared by all rows.
    """

    rotation: np.ndarray
    coefficient: np.ndarray
    weight: np.ndarray
    row_start: np.ndarray
    row_input: np.ndarray

    @classmethod
    def of(
        cls,
        rotations: int,
        rotation: np.ndarray,
        coefficient: np.ndarray,
        weight: np.ndarray,
        column: np.ndarray,
    ) -> "Angles":
        """From terms in the order of their rotations. `column` is negative for a term that reads no input."""
        by_row = column >= 0
        order = np.argsort(~by_row, kind="stable")
        row_start = np.searchsorted(rotation[by_row], np.arange(rotations + 1))
        return cls(
            rotation[order].astype(np.uint32),
            coefficient[order],
            weight[order],
            row_start.astype(np.uint32),
            (column[by_row] * LANES).astype(np.uint32),
        )

    @property
    def rotations(self) -> int:
        return len(self.row_start) - 1

    def kinds(self, absent: np.ndarray) -> np.ndarray:
        """IDLE, SHARED or BY_ROW for each set and rotation, where the weights `absent` are and stay zero."""
        kinds = np.full((len(absent), self.rotations), IDLE, np.uint8)
        sets, terms = np.nonzero(~np.hstack([absent, np.zeros((len(absent), 1), bool)])[:, self.weight])
        kinds[sets, self.rotation[terms]] = SHARED
        by_row = terms < len(self.row_input)
        kinds[sets[by_row], self.rotation[terms[by_row]]] = BY_ROW
        return kinds


class Bound(NamedTuple):
    """What `bind` works out for each set of weights. Angles are in whole turns.

    `shared` has the part of each angle that all rows share, then its cosine and sine. `factors` multiply inputs.
    """

    kinds: np.ndarray
    shared: np.ndarray
    factors: np.ndarray

    @classmethod
    def blank(cls, angles: Angles, absent: np.ndarray, precision: DTypeLike) -> "Bound":
        shared = aligned(precision, len(absent), 3, blocks_for(angles.rotations) * LANES)
        return cls(angles.kinds(absent), shared, np.zeros((len(absent), len(angles.row_input)), precision))


@inner_kernel
def bind(angles: Angles, weights: np.ndarray, bound: Bound) -> None:
    width, row_terms = bound.shared.shape[2], len(angles.row_input)
    for which in range(len(weights)):
        shared = bound.shared[which]
        for start in range(0, width, LANES):
            store(shared, start, 0.0)
        for term in range(len(angles.weight)):
            weight = angles.weight[term]
            turns = angles.coefficient[term] * (1 / tau) * (weights[which, weight] if weight >= 0 else 1.0)
            if term < row_terms:
                bound.factors[which, term] = turns
            else:
                shared[0, angles.rotation[term]] += turns
        for start in range(0, width, LANES):
            cosine, sine = cos_sin(load(shared, start))
            store(shared, width + start, cosine)
            store(shared, 2 * width + start, sine)


@inner_kernel
def turn_block(angles: Angles, bound: Bound, which: int, block: np.ndarray, turns: np.ndarray) -> None:
    """Fill `turns` with the cosine and the sine of each rotation, for the rows of `block`."""
    kinds, shared, factors = bound.kinds[which], bound.shared[which], bound.factors[which]
    for rotation in range(len(kinds)):
        if kinds[rotation] == BY_ROW:
            angle = spread(shared[0, rotation], block)
            for term in range(angles.row_start[rotation], angles.row_start[rotation + 1]):
                angle = angle + factors[term] * load(block, angles.row_input[term])
            cosine, sine = cos_sin(angle)
        else:
            cosine, sine = spread(shared[1, rotation], block), spread(shared[2, rotation], block)
        store(turns, 2 * rotation * LANES, cosine)
        store(turns, (2 * rotation + 1) * LANES, sine)


@inner_kernel
def sum_block(
    angles: Angles, kinds: np.ndarray, block: np.ndarray, slopes: np.ndarray, sums: np.ndarray
) -> None:
    """From each rotation's slope in each row, fill `sums`: first for the row terms, then for the rotations."""
    for rotation in range(len(kinds)):
        if kinds[rotation] == IDLE:
            continue
        slope = load(slopes, rotation * LANES)
        sums[len(angles.row_input) + rotation] = total(slope)
        for term in range(angles.row_start[rotation], angles.row_start[rotation + 1]):
            sums[term] = total(slope * load(block, angles.row_input[term]))


@inner_kernel
def add_gradient(angles: Angles, sums: np.ndarray, gradient: np.ndarray) -> None:
    row_terms = len(angles.row_input)
    for term in range(len(angles.weight)):
        weight = angles.weight[term]
        if weight >= 0:
            source = term if term < row_terms else row_terms + angles.rotation[term]
            gradient[weight] += angles.coefficient[term] * sums[source]
