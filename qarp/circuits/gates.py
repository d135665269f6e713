"""The parts of a traced circuit."""

from collections.abc import Callable
from typing import NamedTuple

NONE = -1


class Term(NamedTuple):
    """`coefficient * weights[weight] * inputs[formula]`, where an index of NONE stands for 1."""

    coefficient: float
    weight: int = NONE
    formula: int = NONE


Angle = tuple[Term, ...]
"""The sum of its terms."""

ZERO: Angle = (Term(0.0),)

# Each gate's count of wires and of angles, under PennyLane's names and conventions.
SIGNATURES = {
    "RX": (1, 1),
    "RY": (1, 1),
    "RZ": (1, 1),
    "Hadamard": (1, 0),
    "CNOT": (2, 0),
    "CZ": (2, 0),
    "CRX": (2, 1),
    "CRY": (2, 1),
    "CRZ": (2, 1),
    "CRot": (2, 3),
}


class Gate(NamedTuple):
    name: str
    wires: tuple[int, ...]
    angles: tuple[Angle, ...] = ()

    @property
    def terms(self) -> list[Term]:
        return [term for angle in self.angles for term in angle]

    def with_terms(self, change: Callable[[Term], Term]) -> "Gate":
        return Gate(self.name, self.wires, tuple(tuple(map(change, angle)) for angle in self.angles))


class Load(NamedTuple):
    """Real amplitudes, one formula each, normalised and put on wires that no gate has touched."""

    wires: tuple[int, ...]
    formulas: tuple[int, ...]


def scaled(angle: Angle, factor: float) -> Angle:
    return tuple(Term(term.coefficient * factor, term.weight, term.formula) for term in angle)


def summed(*angles: Angle) -> Angle:
    """Their sum, with like terms gathered."""
    total: dict[tuple[int, int], float] = {}
    for coefficient, weight, formula in (term for angle in angles for term in angle):
        total[weight, formula] = total.get((weight, formula), 0.0) + coefficient
    return tuple(Term(coefficient, *key) for key, coefficient in total.items() if coefficient) or ZERO


def is_zero(angle: Angle) -> bool:
    return not any(term.coefficient for term in angle)


def is_constant(angle: Angle) -> bool:
    return all(term.weight == NONE and term.formula == NONE for term in angle)


def rotation(name: str, wire: int, angle: Angle) -> Gate:
    return Gate(name, (wire,), (angle,))


def decompose(gate: Gate) -> list[Gate]:
    """`gate` as CNOTs and one-qubit gates."""
    if len(gate.wires) == 1 or gate.name == "CNOT":
        return [gate]
    target = gate.wires[1]
    cnot, hadamard = Gate("CNOT", gate.wires), Gate("Hadamard", (target,))
    if gate.name == "CZ":
        return [hadamard, cnot, hadamard]
    if gate.name == "CRX":
        return [hadamard, *decompose(gate._replace(name="CRZ")), hadamard]
    if gate.name == "CRot":
        phi, theta, omega = gate.angles
        parts = [
            rotation("RZ", target, scaled(phi, 0.5) + scaled(omega, -0.5)),
            cnot,
            rotation("RZ", target, scaled(phi + omega, -0.5)),
            rotation("RY", target, scaled(theta, -0.5)),
            cnot,
            rotation("RY", target, scaled(theta, 0.5)),
            rotation("RZ", target, omega),
        ]
        return [part for part in parts if part is cnot or not is_zero(part.angles[0])]
    forth, back = (rotation(gate.name[1:], target, scaled(gate.angles[0], half)) for half in (0.5, -0.5))
    return [forth, cnot, back, cnot]
