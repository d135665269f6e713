"""Turns PennyLane code into a Program, exactly or not at all."""

from collections.abc import Callable, Iterable
from math import pi
from typing import Any, NamedTuple

import numpy as np

from qarp.circuits.frontend import noting_calls
from qarp.circuits.gates import NONE, SIGNATURES, Gate, Load, Term, rotation
from qarp.circuits.program import Program
from qarp.circuits.symbols import Recorder, Symbol, UntraceableError

# Equal up to a global phase, which no measurement sees.
_AS_ROTATION = {
    "PauliX": ("RX", pi),
    "PauliY": ("RY", pi),
    "PauliZ": ("RZ", pi),
    "S": ("RZ", pi / 2),
    "T": ("RZ", pi / 4),
    "SX": ("RX", pi / 2),
}
_WITHOUT_EFFECT = ("Identity", "GlobalPhase", "Barrier", "WireCut", "Snapshot")
_LOADS = ("AmplitudeEmbedding", "StatePrep")


class Block(NamedTuple):
    """An embedding or one layer: `code(features, weights)` applies its gates."""

    code: Callable[[Any, Any], object]
    qubits: int
    columns: int
    shape: tuple[int, ...]
    built_in: bool

    @property
    def weights(self) -> int:
        return int(np.prod(self.shape))


def trace(block: Block) -> Program:
    """The block's gates as a Program, without a readout. Raises UntraceableError if they don't fit one."""
    recorder = Recorder()
    arguments = recorder.features(block.columns), recorder.weights(block.shape)
    if block.built_in:
        with noting_calls() as calls:
            block.code(*arguments)
        return _Lowering(recorder, block.qubits, block.columns, block.weights).program(calls)
    _teach_pennylane_symbols()
    try:
        operations = _operations(lambda: block.code(*arguments))
        program = _Lowering(recorder, block.qubits, block.columns, block.weights).program(operations)
    except UntraceableError:
        raise
    except Exception as error:
        raise UntraceableError(f"it needs numbers to run ({type(error).__name__}: {error})") from error
    _check_against_numbers(block, program)
    return program


def trace_numbers(code: Callable[[], object], qubits: int) -> Program:
    """The gates that `code` applies, as a Program of constants."""
    return _Lowering(Recorder(), qubits, 0, 0).program(_operations(code))


def bound_gates(program: Program, weights: np.ndarray, row: np.ndarray) -> tuple[list[Any], np.ndarray]:
    """The name and wires of each elementary gate, and each one's angle for this row (0 where it has none)."""
    slots = program.angles(weights.reshape(1, -1), row[None, :])[0, 0]
    steps = program.elementary.steps
    angles = [(step.angle or 0.0) if step.slot is None else slots[step.slot] for step in steps]
    return [(step.name, step.wires) for step in steps], np.array(angles)


def _check_against_numbers(block: Block, program: Program) -> None:
    rng = np.random.default_rng(0)
    # Small positive features, so that code which takes an arcsine or a root is defined.
    row, weights = rng.uniform(0.1, 0.9, block.columns), rng.uniform(-3, 3, block.shape)
    concrete = trace_numbers(lambda: block.code(row, weights), block.qubits)
    expected_gates, expected_angles = bound_gates(concrete, np.empty(0), np.empty(0))
    gates, angles = bound_gates(program, weights, row)
    if gates != expected_gates or not np.allclose(angles, expected_angles, rtol=0, atol=1e-9):
        raise UntraceableError("its gates depend on the values of weights or features")


def _operations(code: Callable[[], object]) -> list[Any]:
    import pennylane as qml

    return qml.tape.make_qscript(code)().operations


def _teach_pennylane_symbols() -> None:
    import autoray

    autoray.register_backend(Symbol, "numpy")


class _Lowering:
    """Decomposes operators until only a Program's gates are left."""

    def __init__(self, recorder: Recorder, qubits: int, columns: int, weights: int) -> None:
        self.recorder, self.sizes = recorder, (qubits, columns, weights)
        self.gates: list[Gate] = []
        self.loads: list[Load] = []

    def program(self, operations: Iterable[Any]) -> Program:
        for operation in operations:
            self._add(operation)
        return _without_unused_formulas(
            Program(*self.sizes, (), tuple(self.recorder.formulas), tuple(self.loads), tuple(self.gates))
        )

    def _add(self, operation: Any) -> None:
        name, qubits = operation.name, self.sizes[0]
        if any(wire not in range(qubits) for wire in operation.wires):
            raise ValueError(f"{name} acts on wires {list(operation.wires)}, but there are only {qubits}")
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
        elif name in _LOADS and not np.iscomplex(operation.data[0]).any():
            self._load(operation.data[0], wires)
        elif name not in _WITHOUT_EFFECT:
            for part in _decomposition(operation):
                self._add(part)

    def _angles(self, operation: Any) -> tuple[tuple[Term, ...], ...]:
        return tuple(self.recorder.lift(value).angle() for value in operation.data)

    def _load(self, amplitudes: Any, wires: tuple[int, ...]) -> None:
        if any(set(wires) & set(earlier.wires) for earlier in (*self.loads, *self.gates)):
            raise UntraceableError("amplitudes are loaded onto wires that are already in use")
        formulas = (self.recorder.lift(value).formula("an amplitude") for value in amplitudes)
        self.loads.append(Load(wires, tuple(formulas)))


def _decomposition(operation: Any) -> list[Any]:
    import pennylane as qml

    if not operation.has_decomposition:
        raise UntraceableError(f"{operation.name} has no decomposition into gates")
    with qml.QueuingManager.stop_recording():
        return operation.decomposition()


def _without_unused_formulas(program: Program) -> Program:
    used = {term.formula for gate in program.gates for angle in gate.angles for term in angle}
    used.update(formula for load in program.loads for formula in load.formulas)
    leaves = ("column", "constant")
    for number, (name, *operands) in reversed(list(enumerate(program.formulas))):
        if number in used and name not in leaves:
            used.update(operands)
    kept = sorted(used - {NONE})
    new = {NONE: NONE} | {old: position for position, old in enumerate(kept)}
    formulas = tuple(
        (name, *(operands if name in leaves else (new[operand] for operand in operands)))
        for name, *operands in (program.formulas[old] for old in kept)
    )
    loads = tuple(
        Load(load.wires, tuple(new[formula] for formula in load.formulas)) for load in program.loads
    )
    gates = tuple(
        gate.with_terms(lambda t: Term(t.coefficient, t.weight, new[t.formula])) for gate in program.gates
    )
    return Program(program.qubits, program.columns, program.weights, (), formulas, loads, gates)
