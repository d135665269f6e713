"""Turns a Program into the arrays that the exact kernels run.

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
from qarp.circuits.rewriting import light_cone, merged, single_angle
from qarp.engine.angles import Angles
from qarp.engine.exact import Rotations
from qarp.engine.kernels import Plan
from qarp.engine.lanes import LANES
from qarp.support import limits

_MOST_GATE_AMPLITUDES = 2**28


class Layout(NamedTuple):
    """A plan, and where it keeps things. It takes the loaded wires in the order `wire_order`.

    At the end, the state vector's real and then imaginary parts are `signs` times the numbers at `places`.
    """

    plan: Plan
    wire_order: np.ndarray
    places: np.ndarray
    signs: np.ndarray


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

    def finish(self, readout: tuple[int, ...]) -> Layout:
        live = np.flatnonzero(self.place != NONE)
        signs = np.empty(self.places)
        signs[self.place[live]] = 1.0 - 2 * (
            np.bitwise_count(live & sum(_bit(self.qubits, w) for w in readout)) & 1
        )
        terms = TermTable.of(self.angles)
        columns = np.where(terms.formula == NONE, NONE, terms.formula + self.loaded)
        angles = Angles.of(len(self.angles), terms.owner, terms.coefficient, terms.weight, columns)
        pairs = np.ascontiguousarray(np.hstack(self.pairs).T * LANES, dtype=np.uint32)
        pair_start = np.cumsum([each.shape[1] for each in self.pairs], dtype=np.uint32)
        plan = Plan(angles, Rotations(pairs, pair_start, signs, self.loaded, self.span))
        return Layout(plan, self.wire_order, self.place, (1 - 2 * self.negated) * (self.place != NONE))


@lru_cache(maxsize=256)
def layout_of(program: Program, whole_state: bool = False) -> Layout:
    """Unless the whole state is wanted, gates that can't change the readout are left out."""
    gates = single_angle(program.gates)
    gates = merged(gates if whole_state else light_cone(gates, program.readout, program.qubits))
    limits.check("gates x amplitudes to simulate", len(gates) << program.qubits, _MOST_GATE_AMPLITUDES)
    planner = _Planner(program, gates)
    for gate in gates:
        planner.apply(gate)
    return planner.finish(program.readout)


def engine_inputs(program: Program, layout: Layout, rows: np.ndarray) -> np.ndarray:
    """For each row, the loaded amplitudes and then, if any angle needs them, the formulas."""
    formulas, order = program.inputs(rows), layout.wire_order
    state = program.loaded_state(formulas).reshape(len(rows), *[2] * len(order))
    state = state.transpose(0, *(order + 1)).reshape(len(rows), 2 ** len(order))
    return np.hstack([state, formulas]) if len(layout.plan.angles.row_input) else state
