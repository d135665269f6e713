"""Decompositions that keep angles linear in the weights, where PennyLane's own go through a matrix."""

from itertools import combinations, pairwise
from typing import Any

# The Gray code doubles in length with each control.
_MOST_CONTROLS = 6


def linear_decomposition(operator: Any) -> list[Any]:
    """The gates that make up `operator`, or none if there is no rule for it."""
    if operator.name == "Evolution":
        return _commuting_evolution(operator)
    if 2 <= len(getattr(operator, "control_values", ())) <= _MOST_CONTROLS and hasattr(operator, "base"):
        return _controlled_rotation(operator.base, operator.control_wires, operator.control_values)
    return []


def _commuting_evolution(operator: Any) -> list[Any]:
    import pennylane as qml

    terms = operator.base.pauli_rep or {}
    if not all(word and not complex(factor).imag for word, factor in terms.items()):
        return []
    if not all(first.commutes_with(second) for first, second in combinations(terms, 2)):
        return []
    return [
        qml.PauliRot(2 * complex(factor).real * operator.data[0], "".join(word.values()), list(word))
        for word, factor in terms.items()
    ]


def _controlled_rotation(base: Any, controls: Any, values: list[bool]) -> list[Any]:
    """A CNOT and a share of the angle for each step of a Gray code."""
    import pennylane as qml

    if base.name in ("Rot", "PhaseShift"):
        return [qml.ctrl(part, controls, values) for part in base.decomposition()]
    if base.name not in ("RX", "RY", "RZ"):
        return []
    steps, pattern = 2 ** len(controls), sum(int(value) << bit for bit, value in enumerate(values))
    gates = []
    for code, following in pairwise([*(step ^ step >> 1 for step in range(steps)), 0]):
        share = base.data[0] * (-1) ** (code & pattern).bit_count() / steps
        gates.append((qml.RY if base.name == "RY" else qml.RZ)(share, base.wires))
        gates.append(qml.CNOT([controls[(code ^ following).bit_length() - 1], *base.wires]))
    return [qml.Hadamard(base.wires), *gates, qml.Hadamard(base.wires)] if base.name == "RX" else gates
