"""Sheets to a Sampler's input, and its results to expectation values."""

from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from qarp.backends.base import Estimates
from qarp.backends.orders import Loaded
from qarp.backends.spending.packing import parities
from qarp.circuits.gates import is_constant
from qarp.devices.packing import angle_values
from qarp.devices.transpiling import REGISTER, qiskit_gate


def pubs(sheet: Sequence[Loaded], qubits: int) -> list[Any]:
    """One wide circuit with a row of values for each frame. Its copies are measured into one register, in order."""
    from qiskit import ClassicalRegister, QuantumCircuit, QuantumRegister
    from qiskit.circuit import ParameterVector

    circuit, parameters = QuantumCircuit(QuantumRegister(qubits, "q"), name="qarp"), ParameterVector("angle")
    columns: list[np.ndarray] = []
    measured: list[int] = []
    for _, routed, rows in sheet:
        assert routed
        measured += routed.measured
        for name, where, angles in routed.operations:
            arguments = []
            for angle in angles:
                if is_constant(angle):
                    arguments.append(sum(term.coefficient for term in angle))
                else:
                    columns.append(angle_values(angle, rows))
                    parameters.resize(len(columns))
                    arguments.append(parameters[-1])
            circuit.append(qiskit_gate(name, arguments), where, copy=False)
    circuit.add_register(register := ClassicalRegister(len(measured), REGISTER))
    circuit.measure(measured, register)
    # Samplers disagree on how often to run a circuit for rows without any values.
    return [(circuit, np.column_stack(columns))] if columns else [circuit] * len(sheet[0].angles)


def read_result(result: Iterable[Any], sheets: Sequence[dict[str, Any]]) -> Estimates:
    sheet_of_frame = [sheet for sheet in sheets for _ in range(sheet["frames"])]
    parts, frame = [], 0
    for pub in result:
        bits = pub.data[REGISTER].to_bool_array("little")
        bits = bits.reshape(-1, *bits.shape[-2:])
        ends = accumulate((len(copy["measured"]) for copy in sheet_of_frame[frame]["copies"]), initial=0)
        parts.append(parities(bits, [range(*span) for span in pairwise(ends)]))
        frame += len(bits)
    return Estimates(*np.hstack(parts))
