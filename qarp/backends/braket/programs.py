"""Circuits to Braket's OpenQASM, and its results to expectation values."""

from functools import lru_cache
from typing import Any

import numpy as np

from qarp.backends.base import Estimates
from qarp.backends.braket.verbatim import verbatim
from qarp.backends.orders import Loaded
from qarp.backends.spending.packing import parities
from qarp.circuits.elementary import Elementary

_GATES = {"RX": "rx", "RY": "ry", "RZ": "rz", "Hadamard": "h", "CNOT": "cnot"}


@lru_cache(maxsize=32)
def _source(circuit: Elementary) -> str:
    """Wire i is qubit i, slot j is the input `a<j>`, and every qubit is measured."""
    from braket.circuits import Circuit, FreeParameter

    result = Circuit()
    for step in circuit.steps:
        angle = step.angle if step.slot is None else FreeParameter(f"a{step.slot}")
        getattr(result, _GATES[step.name])(*map(int, step.wires), *([] if angle is None else [angle]))
    for idle in _idle_wires(circuit):
        result.rz(idle, 0.0)
    return result.to_ir("OPENQASM").source


def _idle_wires(circuit: Elementary) -> list[int]:
    """Each needs a gate, or Braket would leave it out of the results."""
    return sorted(set(range(circuit.qubits)) - {wire for step in circuit.steps for wire in step.wires})


def gate_count(circuit: Elementary) -> int:
    """As it is sent, where Braket does the routing."""
    return len(circuit.steps) + len(_idle_wires(circuit))


def action(sheets: list[list[Loaded]], paradigm: Any) -> str:
    """The JSON of a task: a plain program for one circuit, and a program set for more."""
    from braket.ir.openqasm import Program, ProgramSet

    programs = []
    for sheet in sheets:
        circuit, routed, angles = sheet[0]
        source, inputs = verbatim(sheet, paradigm) if routed else (_source(circuit), angles.T)
        if len(sheets) == len(angles) == 1:
            return Program(source=source, inputs=_named(inputs[:, 0])).json()
        programs += (
            [Program(source=source, inputs=_named(inputs))]
            if len(inputs)
            else [Program(source=source)] * len(angles)
        )
    return ProgramSet(programs=programs).json()


def _named(inputs: np.ndarray) -> dict[str, Any]:
    return {f"a{number}": values for number, values in enumerate(inputs.tolist())}


def read_result(text: str, sheets: list[dict[str, Any]]) -> tuple[Estimates, float | None]:
    """A task's estimates, with NaN for a circuit that failed, and the seconds that a simulator reports."""
    from braket.schema_common import BraketSchemaBase
    from braket.task_result import ProgramSetTaskResult
    from braket.tasks import GateModelQuantumTaskResult, ProgramSetQuantumTaskResult

    parsed = BraketSchemaBase.parse_raw_schema(text)
    if isinstance(parsed, ProgramSetTaskResult):
        programs = ProgramSetQuantumTaskResult.from_object(parsed).entries
        entries = [entry for program in programs for entry in program.entries]
    else:
        programs = entries = [GateModelQuantumTaskResult.from_object(parsed)]
    timings = [program.additional_metadata.simulatorMetadata for program in programs]
    seconds = sum(timing.executionDuration for timing in timings) / 1000 if all(timings) else None
    frames = (sheet["copies"] for sheet in sheets for _ in range(sheet["frames"]))
    return Estimates(*np.hstack(list(map(_estimates, entries, frames)))), seconds


def _estimates(entry: Any, copies: list[dict[str, Any]]) -> Estimates:
    bits = getattr(entry, "measurements", None)
    if bits is None:
        return Estimates(*np.full((2, len(copies)), np.nan))
    return parities(
        bits[None], [[entry.measured_qubits.index(q) for q in copy["measured"]] for copy in copies]
    )
