"""What is left of a Program when some of its weights are zero."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from qarp.circuits.formulas import moved
from qarp.circuits.gates import NONE, ZERO, Gate, Load, Term, is_zero
from qarp.circuits.program import Program
from qarp.circuits.rewriting import acting_on_start, light_cone, merged, single_angle


class Pruned(NamedTuple):
    """`weights` are the old weights that `program` takes, in order. It takes whole rows, and reads `columns`."""

    program: Program
    weights: np.ndarray
    columns: np.ndarray


def without_weights(program: Program, kept: np.ndarray) -> Pruned:
    """A shorter Program with the same noiseless readout, given that each weight that isn't `kept` is 0."""

    def reads_one_column(*pair: Gate) -> bool:
        # A gate that adds up several columns would be a linear model outside the circuit.
        return len(program.columns_read_by(pair)) <= 1

    gates, before = list(_without_terms(program.gates, [*np.asarray(kept, bool).tolist(), True])), None
    while gates != before:
        before = gates
        gates = light_cone(acting_on_start(gates, program.loaded_wires), program.readout, program.qubits)
        gates = merged(gates, reads_one_column)
    return _renumbered(program, gates)


def reading_only(program: Program, columns: Sequence[int] | np.ndarray) -> Program:
    """`program` for rows of just `columns`, in that order. They must include all that it reads."""
    new = {int(old): position for position, old in enumerate(columns)}
    formulas = tuple(moved(formula, int, new.__getitem__) for formula in program.formulas)
    return replace(program, columns=len(columns), formulas=formulas)


def _without_terms(gates: Iterable[Gate], kept: list[bool]) -> Iterator[Gate]:
    """`kept` ends with True, for the terms whose weight is NONE."""
    for gate in gates:
        angles = tuple(tuple(term for term in angle if kept[term.weight]) or ZERO for angle in gate.angles)
        turning = sum(not is_zero(angle) for angle in angles)
        if not angles or turning > 1:
            yield Gate(gate.name, gate.wires, angles)
        elif turning:
            yield from single_angle([Gate(gate.name, gate.wires, angles)])


def _renumbered(program: Program, gates: list[Gate]) -> Pruned:
    """`gates` as a Program, with only the wires, loads, weights and formulas that they need."""
    touched = {wire for gate in gates for wire in gate.wires}
    loads = [load for load in program.loads if not {*touched, *program.readout}.isdisjoint(load.wires)]
    wire = _numbering(touched.union(*(load.wires for load in loads)))
    weight = _numbering({term.weight for gate in gates for term in gate.terms} - {NONE})

    def renumber(term: Term) -> Term:
        return Term(term.coefficient, weight.get(term.weight, NONE), term.formula)

    shorter = Program(
        qubits=max(len(wire), 1),
        columns=program.columns,
        weights=len(weight),
        readout=tuple(wire[old] for old in program.readout if old in wire),
        formulas=program.formulas,
        loads=tuple(Load(tuple(wire[old] for old in load.wires), load.formulas) for load in loads),
        gates=tuple(
            Gate(gate.name, tuple(wire[old] for old in gate.wires), gate.angles).with_terms(renumber)
            for gate in gates
        ),
    )
    if not shorter.readout:
        shorter = Program(1, program.columns, 0, (0,), (), (), ())
        weight = {}
    shorter = shorter.without_unused_formulas()
    columns = sorted(frozenset().union(*shorter.formula_columns))
    return Pruned(shorter, np.array(list(weight), int), np.array(columns, int))


def _numbering(old: set[int]) -> dict[int, int]:
    return {number: position for position, number in enumerate(sorted(old))}
