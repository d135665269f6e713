"""Merges the gates of many rows into gates that PennyLane broadcasts, so that it simulates them in one pass."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from qarp.circuits.tracing.operators import flat_data, rebound, structure

# Past this, a matrix for each row costs more than a simulation for each.
MOST_QUBITS = 6


class RowGates:
    """The plain operators of one row."""

    def __init__(self, operators: list[Any], qubits: int) -> None:
        self.operators, self.wires = operators, list(range(qubits))
        self.structure = [structure(each) for each in operators]

    @cached_property
    def matrix(self) -> Any:
        import pennylane as qml

        with qml.QueuingManager.stop_recording():
            tape = qml.tape.QuantumScript([qml.Identity(self.wires), *self.operators])
            return qml.math.cast(qml.matrix(tape, wire_order=self.wires), complex)


def stacked(rows: Sequence[RowGates]) -> list[Any]:
    """Gate by gate where the rows differ only in their angles, and otherwise as one matrix a row."""
    import pennylane as qml

    def broadcasts(operator: Any) -> bool:
        return bool(operator.data) and operator in qml.ops.qubit.attributes.supports_broadcasting

    def merged(same: tuple[Any, ...]) -> Any:
        if not broadcasts(same[0]):
            return same[0]
        return rebound(same[0], [qml.math.stack(each) for each in zip(*(o.data for o in same), strict=True)])

    def is_constant(same: tuple[Any, ...]) -> bool:
        tracked = any(hasattr(value, "detach") for each in same for value in each.data)
        return not tracked and not np.ptp([flat_data([each]) for each in same], axis=0).any()

    if all(row.structure == rows[0].structure for row in rows) and any(map(broadcasts, rows[0].operators)):
        gates = list(zip(*(row.operators for row in rows), strict=True))
        if all(not same[0].data or broadcasts(same[0]) or is_constant(same) for same in gates):
            return [merged(same) for same in gates]
    with qml.QueuingManager.stop_recording():
        return [qml.QubitUnitary(qml.math.stack([row.matrix for row in rows]), wires=rows[0].wires)]
