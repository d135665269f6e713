"""Decompositions with fewer gates than PennyLane's own. They hold up to a global phase."""

from collections.abc import Callable
from functools import partial
from math import pi
from typing import Any

from qarp.circuits.frontend import qml
from qarp.circuits.tracing.rules import MOST_CONTROLS

Gates = list[Any]
QUARTER = pi / 2


def shortest(operator: Any) -> Gates:
    """The gates that make up `operator`, or none where PennyLane's are as few."""
    with qml.QueuingManager.stop_recording():
        if operator.name in _RULES:
            return _RULES[operator.name](*operator.data, *operator.wires)
        if isinstance(operator, qml.ops.Adjoint):
            return [qml.adjoint(part, lazy=False) for part in reversed(shortest(operator.base))]
        return _controlled(operator) if isinstance(operator, qml.ops.Controlled) else []


def _in_yy_frame(turns: Gates, a: int, b: int) -> Gates:
    """Here an RX on `a` is a rotation about XX, and an RY on `b` one about YY."""
    return [qml.RX(QUARTER, a), qml.CNOT((a, b)), *turns, qml.CNOT((a, b)), qml.RX(-QUARTER, a)]


def _ising_xy(angle: Any, a: int, b: int) -> Gates:
    return _in_yy_frame([qml.RX(-angle / 2, a), qml.RY(-angle / 2, b)], a, b)


def _about_xx_yy_zz(xx: Any, yy: Any, zz: Any, a: int, b: int) -> Gates:
    """Vatan and Williams (2004), figure 6."""
    return [
        qml.RZ(QUARTER, b),
        qml.CNOT((b, a)),
        qml.RZ(zz + QUARTER, a),
        qml.RY(xx + QUARTER, b),
        qml.CNOT((a, b)),
        qml.RY(-yy - QUARTER, b),
        qml.CNOT((b, a)),
        qml.RZ(-QUARTER, a),
    ]


def _phased_excitation(sign: int, angle: Any, a: int, b: int) -> Gates:
    """A quarter turn of `b` makes an excitation an XX+YY rotation, and undoes the first gate of that."""
    return [*_about_xx_yy_zz(-angle / 2, -angle / 2, -sign * angle / 2, a, b)[1:], qml.RZ(QUARTER, b)]


def _phase_on(bits: tuple[int, int], angle: Any, a: int, b: int) -> Gates:
    first, second = (2 * bit - 1 for bit in bits)
    both = qml.IsingZZ(-first * second * angle / 2, (a, b))
    return [qml.RZ(first * angle / 2, a), qml.RZ(second * angle / 2, b), both]


def _controlled_swap(control: int, a: int, b: int) -> Gates:
    """A Toffoli between two CNOTs, where the first of them and the Toffoli's own first make one CY."""
    _, _, *rest = qml.Toffoli((control, a, b)).decomposition()
    return [qml.CY((b, a)), qml.S(b), qml.Hadamard(b), *rest, qml.CNOT((b, a))]


_RULES: dict[str, Callable[..., Gates]] = {
    "CY": lambda a, b: [qml.RZ(-QUARTER, b), qml.CNOT((a, b)), qml.RZ(QUARTER, b)],
    "U2": lambda phi, delta, a: [qml.Rot(delta, QUARTER, phi, a)],
    "U3": lambda theta, phi, delta, a: [qml.Rot(delta, theta, phi, a)],
    "IsingYY": lambda angle, a, b: _in_yy_frame([qml.RY(angle, b)], a, b),
    "IsingXY": _ising_xy,
    "SISWAP": partial(_ising_xy, QUARTER),
    "PSWAP": lambda angle, a, b: [qml.CNOT((a, b)), qml.RZ(angle, b), qml.CNOT((b, a)), qml.CNOT((a, b))],
    "FermionicSWAP": lambda angle, a, b: [
        *_ising_xy(-angle, a, b),
        *(qml.RZ(angle / 2, wire) for wire in (a, b)),
    ],
    "SingleExcitationPlus": partial(_phased_excitation, 1),
    "SingleExcitationMinus": partial(_phased_excitation, -1),
    "CPhaseShift00": partial(_phase_on, (0, 0)),
    "CPhaseShift01": partial(_phase_on, (0, 1)),
    "CPhaseShift10": partial(_phase_on, (1, 0)),
    "CSWAP": _controlled_swap,
}
_MIRRORED = ("IsingXX", "IsingYY", "IsingZZ", "MultiRZ", "PauliRot")


def _controlled(operator: Any) -> Gates:
    base, controls = operator.base, operator.control_wires
    control = partial(qml.ctrl, control=controls, control_values=operator.control_values)
    if base.name in ("U2", "U3"):
        *_, phi, delta = base.data
        return [control(shortest(base)[0]), control(qml.GlobalPhase(-(phi + delta) / 2))]
    if base.name == "PauliX" and 3 <= len(controls) <= MOST_CONTROLS:
        return [qml.Hadamard(base.wires), control(qml.PhaseShift(pi, base.wires)), qml.Hadamard(base.wires)]
    if base.name in _MIRRORED:
        # The gates before the middle rotation are undone by those after it, so only it needs the controls.
        parts = shortest(base) or base.decomposition()
        if len(parts) % 2:
            middle = len(parts) // 2
            return [*parts[:middle], control(parts[middle]), *parts[middle + 1 :]]
    return []
