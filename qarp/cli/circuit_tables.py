"""Circuits as rows of a table in the terminal."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from qarp.cli import terminal
from qarp.support.words import in_words, with_error

if TYPE_CHECKING:
    from qarp.models.summary import CircuitSummary


def show_circuits(
    circuits: "Sequence[CircuitSummary]", title: str, marks: Mapping[Any, str] | None = None
) -> None:
    first = circuits[0]
    routed, shrunk = first.routed_gates is not None, any(circuit.shrink_to for circuit in circuits)
    held = [getattr(circuit, "support_vectors", None) for circuit in circuits]
    columns: dict[str, list[Any]] = {
        "": [(marks or {}).get(circuit, "") for circuit in circuits],
        "circuit": [circuit.design.name for circuit in circuits],
        "qubits": [circuit.qubits for circuit in circuits],
        "layers": [circuit.layers for circuit in circuits],
        "offered": [circuit.inputs for circuit in circuits],
        **({"shrink to": [circuit.shrink_to for circuit in circuits]} if shrunk else {}),
        **({"support vectors": held} if any(held) else {}),
        "2-qubit" if routed else "CNOTs": [circuit.size.per_row.two_qubit_gates for circuit in circuits],
        "gates": [circuit.cost for circuit in circuits],
        in_words(first.metric): [
            with_error(circuit.accuracy, circuit.accuracy_error) for circuit in circuits
        ],
        **(
            {}
            if first.test_accuracy is None
            else {"on --test": [circuit.test_accuracy for circuit in circuits]}
        ),
    }
    terminal.table(
        list(columns),
        zip(*columns.values(), strict=True),
        f"{title}; gates are for a row{', as routed' * routed}",
    )
