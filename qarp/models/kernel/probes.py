"""The circuits that measure a kernel on a backend, which reads nothing but a product of Z."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from math import pi
from typing import Any, NamedTuple

import numpy as np

from qarp.circuits.elementary import Elementary
from qarp.circuits.formulas import Formula, moved
from qarp.circuits.gates import NONE, Gate, Load, Term, rotation
from qarp.circuits.program import Circuit, Program, angles_as_features
from qarp.models.kernel.factors import Factor
from qarp.models.kernel.feature_map import FeatureMap

# The chance that n wires are all 0 takes 2^n - 1 products of Z. Past this many, extra wires and gates are cheaper.
_MOST_WIRES_READ = 4


class Ending(NamedTuple):
    """What follows a factor's gates, on `qubits` wires, and the wires that are then read."""

    gates: tuple[Gate, ...]
    qubits: int
    readout: tuple[int, ...]
    weights: int = 0


def overlap_endings(factor: Factor) -> list[Ending]:
    """Each undoes another row's gates, whose angles are its weights. The fidelity is the chance of all zeros.

    That is the mean of 1 and these readouts.
    """
    undone, wires = tuple(_undone(factor.circuit)), range(len(factor.wires))
    if len(wires) <= _MOST_WIRES_READ:
        subsets = (subset for size in wires for subset in combinations(wires, size + 1))
        return [Ending(undone, len(wires), subset, len(factor.slots)) for subset in subsets]
    # A tree, in which each new wire notes whether either of two earlier ones is 1.
    flags = [gate for pair in wires[:-1] for gate in _either(2 * pair, 2 * pair + 1, len(wires) + pair)]
    return [Ending((*undone, *flags), 2 * len(wires) - 1, (2 * len(wires) - 2,), len(factor.slots))]


def pauli_endings(factor: Factor) -> list[Ending]:
    """<X>, <Y> and <Z> of each wire in turn."""
    return [
        Ending(turn, len(factor.wires), (wire,))
        for wire in range(len(factor.wires))
        for turn in ((Gate("Hadamard", (wire,)),), (rotation("RX", wire, (Term(pi / 2),)),), ())
    ]


def _undone(circuit: Elementary) -> Iterator[Gate]:
    for name, wires, slot, angle in reversed(circuit.steps):
        if slot is not None:
            yield rotation(name, wires[0], (Term(-1.0, weight=slot),))
        else:
            yield Gate(name, wires, () if angle is None else ((Term(-angle),),))


def _either(first: int, second: int, flag: int) -> list[Gate]:
    """Turns a fresh `flag` to 1 unless both others are 0. Phases don't matter, so three CNOTs do."""
    forth, back = (rotation("RY", flag, (Term(angle),)) for angle in (pi / 4, -pi / 4))
    by_first, by_second = Gate("CNOT", (first, flag)), Gate("CNOT", (second, flag))
    return [forth, by_first, back, by_second, back, by_first, forth]


def probe(feature_map: FeatureMap, block: int, factor: Factor, ending: Ending) -> Circuit:
    """One factor of one block, and then `ending`. It takes whole rows."""
    circuit, width = feature_map.circuit, feature_map.circuit.columns
    shape: dict[str, Any] = {"qubits": ending.qubits, "weights": ending.weights, "readout": ending.readout}
    if not isinstance(circuit, Program) or (circuit.loads and feature_map.layers > 1):
        start = angles_as_features(factor.circuit)
        on_angles = replace(start, gates=start.gates + ending.gates, **shape)
        return _OnAngles(
            columns=len(feature_map.gains), program=on_angles, source=(feature_map, block, factor), **shape
        )
    formulas: list[Formula] = []
    stretched: list[int] = []
    for column in range(block * width, (block + 1) * width):
        gain, at = float(feature_map.gains[column]), len(formulas)
        formulas += [("column", column), ("constant", gain), ("multiply", at, at + 1)]
        if feature_map.centre:
            formulas += [("constant", feature_map.centre * (1 - gain)), ("add", at + 2, at + 3)]
        stretched.append(len(formulas) - 1)
    place: list[int] = []
    for formula in circuit.formulas:
        if formula[0] != "column":
            formulas.append(moved(formula, place.__getitem__))
        place.append(stretched[formula[1]] if formula[0] == "column" else len(formulas) - 1)

    def own(wires: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(map(factor.wires.index, wires))

    def with_unit_weight(term: Term) -> Term:
        return Term(term.coefficient, NONE, NONE if term.formula == NONE else place[term.formula])

    gates = tuple(
        gate._replace(wires=own(gate.wires)).with_terms(with_unit_weight)
        for gate in circuit.gates
        if gate.wires[0] in factor.wires
    )
    loads = tuple(
        Load(own(wires), tuple(place[each] for each in amplitudes))
        for wires, amplitudes in circuit.loads
        if wires[0] in factor.wires
    )
    return Program(
        columns=len(feature_map.gains),
        formulas=tuple(formulas),
        loads=loads,
        gates=gates * feature_map.layers + ending.gates,
        **shape,
    ).without_unused_formulas()


@dataclass(frozen=True, eq=False)
class _OnAngles(Circuit):
    """A probe whose angles aren't formulas. `program` takes the factor's angles for its rows."""

    program: Program
    source: tuple[FeatureMap, int, Factor]

    def _own_angles(self, rows: np.ndarray) -> np.ndarray:
        feature_map, block, factor = self.source
        return feature_map.angles(feature_map.by_block(rows)[:, block])[:, factor.slots]

    @property
    def elementary(self) -> Elementary:
        return self.program.elementary

    def angles(self, weights: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return self.program.angles(weights, self._own_angles(rows))

    def queue(self, weights: Any, rows: np.ndarray) -> None:
        angles = self._own_angles(np.atleast_2d(rows))
        self.program.queue(weights, angles if np.ndim(rows) == 2 else angles[0])

    @property
    def broadcasts(self) -> bool:
        return self.program.broadcasts

    @cached_property
    def fingerprint(self) -> str:
        return self.source[0].circuit.fingerprint + self.program.fingerprint
