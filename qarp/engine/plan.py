"""Turns a Program into the arrays that the kernels run.

The state is 2 x 2^qubits real numbers. Every rotation gate turns disjoint pairs of them by one angle. CNOT
and CZ only permute and negate them, so they are folded into the later pairs and cost nothing. A number
gets a place in memory when it can first be non-zero, so real circuits never touch imaginary parts.
"""

from functools import lru_cache
from math import pi
from typing import NamedTuple

import numpy as np

from qarp.circuits.gates import NONE, Angle, Gate, Term, scaled
from qarp.circuits.program import Program, TermTable
from qarp.engine.lanes import LANES
from qarp.engine.simplify import simplified
from qarp.support import limits

_MOST_GATE_AMPLITUDES = 2**28


class Plan(NamedTuple):
    """Rotation r turns `pairs[pair_start[r] : pair_start[r + 1]]`, given as offsets into a block's state.

    Its angle has shared terms, which are the same for all rows, and the row terms from `row_start[r]`.
    The first `loaded` inputs are the first numbers of the state. `signs` is the readout's value on each.
    The circuit treats each run of `span` loaded numbers alike and apart, as they differ only in idle wires.
    """

    pairs: np.ndarray
    pair_start: np.ndarray
    shared_rotation: np.ndarray
    shared_coefficient: np.ndarray
    shared_weight: np.ndarray
    row_start: np.ndarray
    row_coefficient: np.ndarray
    row_weight: np.ndarray
    row_input: np.ndarray
    signs: np.ndarray
    loaded: int
    span: int
    wire_order: np.ndarray


def _bit(qubits: int, wire: int) -> int:
    return 1 << (qubits - 1 - wire)


@lru_cache(maxsize=512)
def _where(qubits: int, wires: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """The numbers, real parts first, where any control is 1 and the target is 0; and where the target is 1."""
    index = np.arange(2 << qubits)
    controls, target = sum(_bit(qubits, wire) for wire in wires[:-1]), _bit(qubits, wires[-1])
    zero = index[index & (controls | target) == controls]
    return zero, zero | target


@lru_cache(maxsize=512)
def _turned(qubits: int, name: str, wires: tuple[int, ...]) -> np.ndarray:
    """The (a, b) that a gate takes to (a cos - b sin, a sin + b cos), shape (2, pairs)."""
    zero, one = _where(qubits, wires)
    (real_zero, imaginary_zero), (real_one, imaginary_one) = zero.reshape(2, -1), one.reshape(2, -1)
    if name.endswith("RY"):
        return np.array([zero, one])
    if name.endswith("RX"):
        return np.block([[imaginary_one, imaginary_zero], [real_zero, real_one]])
    if name == "CRZ":
        return np.block([[imaginary_zero, real_one], [real_zero, imaginary_one]])
    # Up to a global phase, RZ turns only the 1 half, by the whole angle.
    return np.array([real_one, imaginary_one])


class _Planner:
    def __init__(self, program: Program, gates: list[Gate]) -> None:
        self.qubits = program.qubits
        busy = np.isin(program.loaded_wires, [*program.readout, *(w for gate in gates for w in gate.wires)])
        self.wire_order, self.span = np.argsort(busy, kind="stable"), 1 << max(int(busy.sum()), 1)
        loaded = np.zeros(1, int)
        for position in self.wire_order:
            loaded = np.add.outer(loaded, [0, _bit(self.qubits, program.loaded_wires[position])]).ravel()
        self.loaded = self.places = len(loaded)
        self.place = np.full(2 << self.qubits, NONE, np.int32)
        self.place[loaded] = np.arange(self.loaded)
        self.negated = np.zeros(2 << self.qubits, bool)
        self.pairs: list[np.ndarray] = [np.empty((2, 0), np.int32)]
        self.angles: list[Angle] = []

    def apply(self, gate: Gate) -> None:
        zero, one = _where(self.qubits, gate.wires)
        if gate.name == "CNOT":
            for table in (self.place, self.negated):
                table[zero], table[one] = table[one], table[zero]
        elif gate.name == "CZ":
            self.negated[one] ^= True
        elif gate.name == "Hadamard":
            self.negated[one] ^= True
            self._rotate(_turned(self.qubits, "RY", gate.wires), (Term(pi / 4),))
        else:
            angle = gate.angles[0] if gate.name == "RZ" else scaled(gate.angles[0], 0.5)
            self._rotate(_turned(self.qubits, gate.name, gate.wires), angle)

    def _rotate(self, turned: np.ndarray, angle: Angle) -> None:
        if self.places < len(self.place):
            turned = turned[:, (self.place[turned] != NONE).any(axis=0)]
            fresh = turned[self.place[turned] == NONE]
            self.place[fresh] = np.arange(self.places, self.places + len(fresh))
            self.places += len(fresh)
        places, negated = self.place[turned], self.negated[turned]
        # One negated partner reverses the turn, which swapping the two undoes.
        self.pairs.append(np.where(negated[0] ^ negated[1], places[::-1], places))
        self.angles.append(angle)

    def finish(self, readout: tuple[int, ...]) -> Plan:
        live = np.flatnonzero(self.place != NONE)
        signs = np.empty(self.places)
        signs[self.place[live]] = 1.0 - 2 * (
            np.bitwise_count(live & sum(_bit(self.qubits, w) for w in readout)) & 1
        )
        terms = TermTable.of(self.angles)
        shared, by_row = terms.formula == NONE, terms.formula != NONE
        return Plan(
            np.ascontiguousarray(np.hstack(self.pairs).T * LANES, dtype=np.int32),
            np.cumsum([pairs.shape[1] for pairs in self.pairs]),
            terms.owner[shared],
            terms.coefficient[shared],
            terms.weight[shared],
            np.searchsorted(terms.owner[by_row], np.arange(len(self.angles) + 1)),
            terms.coefficient[by_row],
            terms.weight[by_row],
            (terms.formula[by_row] + self.loaded) * LANES,
            signs,
            self.loaded,
            self.span,
            self.wire_order,
        )


@lru_cache(maxsize=256)
def plan_of(program: Program) -> Plan:
    gates = simplified(program.gates, program.readout, program.qubits)
    limits.check("gates x amplitudes to simulate", len(gates) << program.qubits, _MOST_GATE_AMPLITUDES)
    planner = _Planner(program, gates)
    for gate in gates:
        planner.apply(gate)
    return planner.finish(program.readout)


def engine_inputs(program: Program, rows: np.ndarray) -> np.ndarray:
    """For each row, the loaded amplitudes and then, if any angle needs them, the formulas."""
    plan, formulas = plan_of(program), program.inputs(rows)
    state = program.loaded_state(formulas).reshape(len(rows), *[2] * len(plan.wire_order))
    state = state.transpose(0, *(plan.wire_order + 1)).reshape(len(rows), -1)
    return np.ascontiguousarray(np.hstack([state, formulas]) if len(plan.row_input) else state)
