"""Turns PennyLane code into a Program, exactly or not at all."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from qarp.circuits.frontend import noting_calls
from qarp.circuits.program import Program
from qarp.circuits.tracing.lowering import Lowering
from qarp.circuits.tracing.operators import LOADS, check_norm, record
from qarp.circuits.tracing.symbols import Recorder, Symbol, UntraceableError
from qarp.support.errors import InputError

Layout = list[tuple[str, tuple[int, ...]]]


class Block(NamedTuple):
    """An embedding or one layer: `code(features, weights)` applies its gates. A `fresh` one starts the circuit.

    One that is lowered `as_written` gets none of qarp's shorter decompositions.
    """

    code: Callable[[Any, Any], object]
    qubits: int
    columns: int
    shape: tuple[int, ...]
    built_in: bool
    fresh: bool = False
    as_written: bool = False

    @property
    def weights(self) -> int:
        return int(np.prod(self.shape))

    def probes(self, count: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Rows and flat weights to try. The first lie in (0, 1), where an arcsine or a root is defined."""
        # Not drawn from a generator, whose stream may change: fingerprints in stored models depend on them.
        for probe in range(count):
            points = np.sin((probe + 1.37) * np.arange(1.0, self.columns + self.weights + 1) ** 2)
            points = (1 + probe % 4) * points if probe else 0.5 + 0.4 * points
            yield points[: self.columns], points[self.columns :]


def trace(block: Block) -> Program:
    """The block's gates as a Program, without a readout. Raises UntraceableError if they don't fit one."""
    recorder = Recorder()
    arguments = recorder.features(block.columns), recorder.weights(block.shape)
    lowering = Lowering(recorder, (block.qubits, block.columns, block.weights), block.fresh, block.as_written)
    if block.built_in:
        with noting_calls() as calls:
            block.code(*arguments)
        if block.fresh or not any(call.name in LOADS for call in calls):
            return lowering.program(calls)
    _teach_pennylane_symbols()
    try:
        program = lowering.program(record(lambda: block.code(*arguments)))
        _check_against_numbers(block, program)
    except UntraceableError:
        raise
    except Exception as error:
        raise recorder.refusal or UntraceableError(
            f"it doesn't run on symbols ({type(error).__name__})"
        ) from error
    if recorder.refusal:
        raise recorder.refusal
    return program


def lower_numbers(block: Block, operators: Iterable[Any]) -> tuple[Layout, np.ndarray]:
    """The elementary gates of operators that hold numbers, and the angle of each rotation among them."""
    operators = list(operators)
    for operator in operators:
        check_norm(operator)
    program = Lowering(Recorder(), (block.qubits, 0, 0), block.fresh, block.as_written).program(operators)
    return _bound_gates(program, np.empty(0), np.empty(0))


def _bound_gates(program: Program, row: np.ndarray, weights: np.ndarray) -> tuple[Layout, np.ndarray]:
    slots = program.angles(weights[None, :], row[None, :])[0, 0]
    steps = program.elementary.steps
    angles = [step.angle if step.slot is None else slots[step.slot] for step in steps]
    numbers = np.array([angle for angle in angles if angle is not None])
    if not np.isfinite(numbers).all():
        raise InputError("an angle is infinite or undefined")
    return [(step.name, step.wires) for step in steps], numbers


def _check_against_numbers(block: Block, program: Program) -> None:
    """Catches code that tells symbols from numbers, and code that differs from call to call."""

    def on_numbers(row: np.ndarray, weights: np.ndarray) -> tuple[Layout, np.ndarray]:
        return lower_numbers(
            block, record(lambda: block.code(row.copy(), weights.reshape(block.shape).copy()))
        )

    for number, probe in enumerate(block.probes(3)):
        try:
            gates, angles = _bound_gates(program, *probe)
        except InputError:
            if number:
                continue  # outside the domain of one of its functions
            raise
        expected_gates, expected_angles = on_numbers(*probe)
        if gates != expected_gates or not np.allclose(angles, expected_angles, rtol=1e-9, atol=1e-9):
            raise UntraceableError("its gates depend on the values of weights or features")


def _teach_pennylane_symbols() -> None:
    import autoray

    autoray.register_backend(Symbol, "numpy")
