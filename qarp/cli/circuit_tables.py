"""Circuits as rows of a table in the terminal."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from qarp.cli import terminal
from qarp.support.words import with_error

if TYPE_CHECKING:
    from qarp.circuits.summary import CircuitSummary


def show_circuits(
    circuits: "Sequence[CircuitSummary]", title: str, marks: Mapping[Any, str] | None = None
) -> None:
    on_device = circuits[0].routed_gates is not None
    headers = [
        "",
        "circuit",
        "qubits",
        "layers",
        "inputs",
        "CNOTs",
        "gates",
        circuits[0].metric.replace("_", " "),
    ]
    rows = [
        [
            (marks or {}).get(circuit, ""),
            f"{circuit.embedding} + {circuit.ansatz}",
            circuit.qubits,
            circuit.layers,
            circuit.inputs,
            circuit.routed_two_qubit_gates if on_device else circuit.two_qubit_gates,
            circuit.routed_gates if on_device else circuit.gates,
            with_error(circuit.accuracy, circuit.accuracy_error),
        ]
        for circuit in circuits
    ]
    terminal.table(headers, rows, title + (", gates as routed" if on_device else ""))
