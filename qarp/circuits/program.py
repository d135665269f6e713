"""The one description of a circuit that every backend, drawing, count and export reads."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from qarp.circuits.amplitudes import loading_angles, loading_steps, normalise
from qarp.circuits.elementary import Elementary, Step
from qarp.circuits.formulas import Formula, columns_behind, evaluate, moved, needed_for
from qarp.circuits.gates import NONE, Angle, Gate, Load, Term, decompose, is_constant
from qarp.support.errors import InputError


@dataclass(frozen=True, eq=False)
class Circuit(ABC):
    """Maps a flat vector of `weights` numbers and a row of `columns` features to <Z...Z> on `readout`."""

    qubits: int
    columns: int
    weights: int
    readout: tuple[int, ...]

    @property
    @abstractmethod
    def elementary(self) -> Elementary:
        """The circuit as devices take it, state preparation included."""

    @abstractmethod
    def angles(self, weights: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """What fills the slots of `elementary`: (sets, weights) and (rows, columns) give (rows, sets, slots)."""

    @abstractmethod
    def queue(self, weights: Any, rows: np.ndarray) -> None:
        """Apply the gates in a PennyLane circuit, for one weight vector (NumPy or torch) and one row.

        If it `broadcasts`, it also takes many rows.
        """

    @property
    @abstractmethod
    def broadcasts(self) -> bool:
        """Whether `queue`, given many rows, makes a circuit with a result for each."""

    @property
    @abstractmethod
    def fingerprint(self) -> str:
        """Changes whenever the gates do."""

    @property
    def input_weights(self) -> np.ndarray:
        """Which weights multiply a feature."""
        return np.zeros(self.weights, bool)


class TermTable(NamedTuple):
    """The terms of many angles as arrays; term i belongs to angle `owner[i]`."""

    owner: np.ndarray
    coefficient: np.ndarray
    weight: np.ndarray
    formula: np.ndarray

    @classmethod
    def of(cls, angles: list[Angle]) -> "TermTable":
        table = np.array([(i, *term) for i, angle in enumerate(angles) for term in angle]).reshape(-1, 4).T
        owner, weight, formula = table[[0, 2, 3]].astype(np.int64)
        return cls(owner, table[1].astype(np.float64), weight.copy(), formula.copy())


def _with_ones(matrix: np.ndarray) -> np.ndarray:
    """Adds a last column of ones, which is what the index NONE picks."""
    return np.hstack([matrix, np.ones((len(matrix), 1))])


@dataclass(frozen=True, eq=False)
class Program(Circuit):
    """A flat gate list whose angles are linear in the weights, with coefficients that depend on the row."""

    formulas: tuple[Formula, ...]
    loads: tuple[Load, ...]
    gates: tuple[Gate, ...]

    def inputs(self, rows: np.ndarray) -> np.ndarray:
        """The value of each formula, shape (rows, formulas)."""
        with np.errstate(all="ignore"):
            computed = evaluate(
                self.formulas, rows.T.__getitem__, float, lambda name, *of: getattr(np, name)(*of)
            )
        values = np.empty((len(self.formulas), len(rows)))
        for position, value in enumerate(computed):
            values[position] = value
        if not np.isfinite(values).all():
            raise InputError("the embedding gives an infinite or undefined angle for some rows")
        return values.T

    @cached_property
    def formula_columns(self) -> list[frozenset[int]]:
        return columns_behind(self.formulas)

    def columns_read_by(self, gates: Iterable[Gate]) -> set[int]:
        formulas = {term.formula for gate in gates for term in gate.terms} - {NONE}
        return set().union(*(self.formula_columns[formula] for formula in formulas))

    def without_unused_formulas(self) -> "Program":
        used = {term.formula for gate in self.gates for term in gate.terms} - {NONE}
        kept = needed_for(self.formulas, used.union(*(load.formulas for load in self.loads)))
        if len(kept) == len(self.formulas):
            return self
        new = {NONE: NONE} | {old: position for position, old in enumerate(kept)}

        def renumber(term: Term) -> Term:
            return Term(term.coefficient, term.weight, new[term.formula])

        return replace(
            self,
            formulas=tuple(moved(self.formulas[old], new.__getitem__) for old in kept),
            loads=tuple(Load(load.wires, tuple(new[old] for old in load.formulas)) for load in self.loads),
            gates=tuple(gate.with_terms(renumber) for gate in self.gates),
        )

    def amplitudes(self, inputs: np.ndarray) -> list[np.ndarray]:
        """What each load puts on its wires, shape (rows, 2^wires)."""
        return [normalise(inputs[:, load.formulas]) for load in self.loads]

    @property
    def loaded_wires(self) -> list[int]:
        return [wire for load in self.loads for wire in load.wires]

    def loaded_state(self, inputs: np.ndarray) -> np.ndarray:
        """The joint state of `loaded_wires`, shape (rows, 2^wires)."""
        state, *others = self.amplitudes(inputs) or [np.ones((len(inputs), 1))]
        for amplitudes in others:
            state = (state[:, :, None] * amplitudes[:, None, :]).reshape(len(inputs), -1)
        return state

    @cached_property
    def _decomposed(self) -> tuple[Elementary, TermTable]:
        steps: list[Step] = []
        slotted: list[Angle] = []
        for load in self.loads:
            steps += loading_steps(load.wires, len(slotted))
            slotted += [()] * (len(load.formulas) - 1)
        for part in (part for gate in self.gates for part in decompose(gate)):
            if not part.angles:
                steps.append(Step(part.name, part.wires))
            elif is_constant(part.angles[0]):
                steps.append(Step(part.name, part.wires, angle=sum(t.coefficient for t in part.angles[0])))
            else:
                steps.append(Step(part.name, part.wires, len(slotted)))
                slotted.append(part.angles[0])
        return Elementary(self.qubits, tuple(steps), len(slotted), self.readout), TermTable.of(slotted)

    @property
    def elementary(self) -> Elementary:
        return self._decomposed[0]

    @property
    def slot_terms(self) -> TermTable:
        """The terms of the angles in the slots of `elementary`, apart from those that load amplitudes."""
        return self._decomposed[1]

    def term_slopes(self, inputs: np.ndarray) -> np.ndarray:
        """What multiplies the weight in each of `slot_terms`, shape (rows, terms)."""
        return _with_ones(inputs)[:, self.slot_terms.formula] * self.slot_terms.coefficient

    def angles(self, weights: np.ndarray, rows: np.ndarray) -> np.ndarray:
        inputs, terms = self.inputs(rows), self.slot_terms
        angles = np.zeros((len(rows), len(weights), self.elementary.slots))
        if len(terms.owner):
            values = self.term_slopes(inputs)[:, None, :] * _with_ones(weights)[:, terms.weight]
            slots, starts = np.unique(terms.owner, return_index=True)
            angles[:, :, slots] = np.add.reduceat(values, starts, axis=2)
        if self.loads:
            loading = np.hstack([loading_angles(amplitudes) for amplitudes in self.amplitudes(inputs)])
            angles[:, :, : loading.shape[1]] = loading[:, None, :]
        return angles

    def queue(self, weights: Any, rows: np.ndarray) -> None:
        import pennylane as qml

        inputs = self.inputs(np.atleast_2d(rows))
        every = slice(None) if np.ndim(rows) == 2 else 0
        if self.loads:
            # As one preparation, since under torch PennyLane can broadcast only a circuit's first.
            qml.StatePrep(self.loaded_state(inputs)[every], wires=self.loaded_wires)
        features = qml.math.convert_like(inputs[every], weights)

        # PennyLane's CRot fails on a mix of plain and torch angles.
        one = qml.math.convert_like(np.float64(1), weights)

        def value(angle: Angle) -> Any:
            return sum(
                coefficient
                * (one if weight == NONE else weights[weight])
                * (1.0 if formula == NONE else features[..., formula])
                for coefficient, weight, formula in angle
            )

        for gate in self.gates:
            getattr(qml, gate.name)(*map(value, gate.angles), wires=gate.wires)

    @property
    def broadcasts(self) -> bool:
        return bool(self.formulas)

    @cached_property
    def fingerprint(self) -> str:
        parts = (self.qubits, self.readout, self.formulas, self.loads, self.gates)
        return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]

    @cached_property
    def input_weights(self) -> np.ndarray:
        terms = self.slot_terms
        return np.isin(np.arange(self.weights), terms.weight[terms.formula != NONE])


def angles_as_features(circuit: Elementary) -> Program:
    """`circuit` as a Program without weights, whose rows are the angles of its slots."""

    def angles(step: Step) -> tuple[Angle, ...]:
        if step.slot is not None:
            return ((Term(1.0, formula=step.slot),),)
        return () if step.angle is None else ((Term(step.angle),),)

    formulas = tuple(("column", slot) for slot in range(circuit.slots))
    gates = tuple(Gate(step.name, step.wires, angles(step)) for step in circuit.steps)
    return Program(circuit.qubits, circuit.slots, 0, circuit.readout, formulas, (), gates)
