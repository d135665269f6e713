"""Decompositions that keep angles linear in the weights, where PennyLane's own go through a matrix."""

from itertools import combinations, pairwise
from typing import Any

from qarp.circuits.tracing.symbols import Symbol

# The Gray code doubles in length with each control.
MOST_CONTROLS = 6


def linear_decomposition(operator: Any) -> list[Any]:
    """The gates that make up `operator`, or none if there is no rule for it."""
    import pennylane as qml

    if operator.name in ("Evolution", "Exp"):
        return _commuting_exponential(operator)
    if operator.name in ("Adjoint(U2)", "Adjoint(U3)"):
        return [qml.adjoint(part) for part in reversed(operator.base.decomposition())]
    if not isinstance(operator, qml.ops.Controlled):
        return []
    base, controls, values = operator.base, operator.control_wires, operator.control_values
    several = 2 <= len(controls) <= MOST_CONTROLS
    if base.name in ("U1", "U2", "U3") or (several and base.name in ("Rot", "PhaseShift")):
        return [qml.ctrl(part, controls, values) for part in base.decomposition()]
    return _controlled_rotation(base, controls, values) if several and base.name in ("RX", "RY", "RZ") else []


def _commuting_exponential(operator: Any) -> list[Any]:
    import pennylane as qml

    terms, time = operator.base.pauli_rep or {}, 1j * operator.coeff
    if not all(first.commutes_with(second) for first, second in combinations(terms, 2)):
        return []
    gates = []
    for word, factor in terms.items():
        angle = time * factor
        if not isinstance(angle, Symbol):
            if not qml.math.allclose(qml.math.imag(angle), 0):
                return []
            angle = qml.math.real(angle)
        letters = "".join(word.values())
        gates.append(qml.PauliRot(2 * angle, letters, list(word)) if word else qml.GlobalPhase(angle))
    return gates


def _controlled_rotation(base: Any, controls: Any, values: list[bool]) -> list[Any]:
    """A CNOT and a share of the angle for each step of a Gray code."""
    import pennylane as qml

    steps, pattern = 2 ** len(controls), sum(int(value) << bit for bit, value in enumerate(values))
    gates = []
    for code, following in pairwise([*(step ^ step >> 1 for step in range(steps)), 0]):
        share = base.data[0] * (-1) ** (code & pattern).bit_count() / steps
        gates.append((qml.RY if base.name == "RY" else qml.RZ)(share, base.wires))
        gates.append(qml.CNOT([controls[(code ^ following).bit_length() - 1], *base.wires]))
    return [qml.Hadamard(base.wires), *gates, qml.Hadamard(base.wires)] if base.name == "RX" else gates
