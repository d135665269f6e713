"""Decomposes PennyLane's operators until only a Program's gates are left."""

from collections.abc import Iterable
from math import pi
from typing import Any

import numpy as np

from qarp.circuits.gates import SIGNATURES, Gate, Load, Term, rotation
from qarp.circuits.program import Program
from qarp.circuits.tracing.operators import LOADS, WITHOUT_EFFECT, UnusableError, decomposition
from qarp.circuits.tracing.shortest import shortest
from qarp.circuits.tracing.symbols import Recorder

# Equal up to a global phase, which no measurement sees.
_AS_ROTATION = {
    "PauliX": ("RX", pi),
    "PauliY": ("RY", pi),
    "PauliZ": ("RZ", pi),
    "S": ("RZ", pi / 2),
    "T": ("RZ", pi / 4),
    "SX": ("RX", pi / 2),
}


class Lowering:
    """`fresh` says that the operators start from |0...0>, so that amplitudes can simply be loaded.

    Stored fingerprints are of the gates that `as_written` gives, so a better decomposition belongs in `shortest`.
    """

    def __init__(
        self, recorder: Recorder, sizes: tuple[int, int, int], fresh: bool, as_written: bool
    ) -> None:
        """`sizes` are the qubits, the columns and the weights."""
        self.recorder, self.sizes, self.fresh, self.as_written = recorder, sizes, fresh, as_written
        self.gates: list[Gate] = []
        self.loads: list[Load] = []

    def program(self, operations: Iterable[Any]) -> Program:
        for operation in operations:
            self._add(operation)
        parts = tuple(self.recorder.formulas), tuple(self.loads), tuple(self.gates)
        return Program(*self.sizes, (), *parts).without_unused_formulas()

    def _add(self, operation: Any) -> None:
        name, qubits = operation.name, self.sizes[0]
        if any(wire not in range(qubits) for wire in operation.wires):
            raise UnusableError(
                f"{name} acts on wires {list(operation.wires)}, but they run from 0 to {qubits - 1}"
            )
        wires = tuple(int(wire) for wire in operation.wires)
        if name in SIGNATURES:
            self.gates.append(Gate(name, wires, self._angles(operation)))
        elif name == "Rot":
            axes = zip(("RZ", "RY", "RZ"), self._angles(operation), strict=True)
            self.gates += [rotation(axis, wires[0], angle) for axis, angle in axes]
        elif name == "PhaseShift":
            self.gates.append(Gate("RZ", wires, self._angles(operation)))
        elif name in _AS_ROTATION:
            axis, angle = _AS_ROTATION[name]
            self.gates.append(rotation(axis, wires[0], (Term(angle),)))
        elif name in LOADS and self._can_load(operation.data[0], wires):
            self._load(operation.data[0], wires)
        elif name not in WITHOUT_EFFECT:
            shorter = [] if self.as_written else shortest(operation)
            for part in shorter or decomposition(operation):
                self._add(part)

    def _angles(self, operation: Any) -> tuple[tuple[Term, ...], ...]:
        return tuple(self.recorder.lift(value).angle() for value in operation.data)

    def _can_load(self, amplitudes: Any, wires: tuple[int, ...]) -> bool:
        used = {wire for earlier in (self.loads, self.gates) for each in earlier for wire in each.wires}
        return self.fresh and used.isdisjoint(wires) and not np.iscomplex(amplitudes).any()

    def _load(self, amplitudes: Any, wires: tuple[int, ...]) -> None:
        formulas = (self.recorder.lift(value).formula("an amplitude") for value in amplitudes)
        self.loads.append(Load(wires, tuple(formulas)))
