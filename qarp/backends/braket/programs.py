"""Circuits to Braket's OpenQASM, and its results to expectation values."""

from functools import lru_cache
from typing import Any

import numpy as np

from qarp.backends.base import Estimates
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
    # Braket leaves a qubit without gates out of the results.
    for idle in sorted(set(range(circuit.qubits)) - {wire for step in circuit.steps for wire in step.wires}):
        result.rz(idle, 0.0)
    return result.to_ir("OPENQASM").source


def action(circuit: Elementary, angles: np.ndarray) -> str:
    """The JSON of a task: a plain program for one row, and a program set for more."""
    from braket.ir.openqasm import Program, ProgramSet

    source, names = _source(circuit), [f"a{slot}" for slot in range(circuit.slots)]
    if len(angles) == 1:
        return Program(source=source, inputs=dict(zip(names, angles[0].tolist(), strict=True))).json()
    if not names:
        return ProgramSet(programs=[Program(source=source)] * len(angles)).json()
    inputs = dict(zip(names, angles.T.tolist(), strict=True))
    return ProgramSet(programs=[Program(source=source, inputs=inputs)]).json()


def read_result(text: str, readout: list[int]) -> tuple[Estimates, float | None]:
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
    return Estimates(*np.array([_estimate(entry, readout) for entry in entries]).T), seconds


def _estimate(entry: Any, readout: list[int]) -> tuple[Any, Any]:
    bits = getattr(entry, "measurements", None)
    if bits is None:
        return np.nan, np.nan
    columns = [entry.measured_qubits.index(wire) for wire in readout]
    return Estimates.sampled(1 - 2 * (bits[:, columns].sum(axis=1) % 2).mean(), len(bits))
