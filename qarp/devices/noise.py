"""A routed circuit with a device's noise, for the native engine."""

from collections.abc import Callable, Iterator
from functools import cache, lru_cache, partial
from math import cos, pi, sin, sqrt
from typing import Any

import numpy as np

from qarp.circuits.amplitudes import loading_angles
from qarp.circuits.gates import NONE, Angle, Term, is_constant, scaled
from qarp.circuits.program import Program, TermTable
from qarp.devices.device import PAULIS, Device
from qarp.devices.routed import Routed
from qarp.engine.angles import Angles
from qarp.engine.kernels import Plan
from qarp.engine.noisy import Channels
from qarp.engine.noisy_plan import Channel, planned
from qarp.engine.simulate import Simulation

_I, _X, _Y, _Z = PAULIS
_ZERO, _ONE = np.diag([1, 0]), np.diag([0, 1])
# Up to a phase, with a gate's first qubit on the left.
_FIXED_GATES = {
    "id": _I,
    "x": _X,
    "h": (_X + _Z) / sqrt(2),
    "sx": (_I - 1j * _X) / sqrt(2),
    "cx": np.kron(_ZERO, _I) + np.kron(_ONE, _X),
    "cz": np.kron(_ZERO, _I) + np.kron(_ONE, _Z),
    "ecr": (np.kron(_X, _I) - np.kron(_Y, _X)) / sqrt(2),
}
# Each gate with angles, as rotations about an axis in the order of time.
_ROTATIONS: dict[str, Callable[..., Any]] = {
    "rx": lambda theta: [("x", theta)],
    "ry": lambda theta: [("y", theta)],
    "rz": lambda phi: [("z", phi)],
    "u1": lambda phi: [("z", phi)],
    "u2": lambda phi, lam: [("z", lam), ("y", (Term(pi / 2),)), ("z", phi)],
    "u3": lambda theta, phi, lam: [("z", lam), ("y", theta), ("z", phi)],
}
# Renames the axes in their cyclic order, so that a rotation about the one named is about Z.
_TO_Z = {"x": np.eye(4)[[0, 2, 3, 1]], "y": np.eye(4)[[0, 3, 1, 2]], "z": np.eye(4)}


@lru_cache(maxsize=512)
def noisy_simulation(routed: Routed, device: Device, program: Program | None = None) -> Simulation | None:
    """None where the engine can't give exact values: for a gate that it lacks, or too many entangled qubits.

    With the `program` that was routed, it takes that one's weights and rows. Without, a row holds the slots' angles.
    """
    if (found := _planned(routed, device)) is None:
        return None
    channels, angles = found
    if program is None:
        width, weights, inputs = routed.slots, 0, np.asarray
    else:
        slots = _slot_angles(program)
        angles = [_substituted(angle, slots) for angle in angles]
        width, weights, inputs = (
            len(program.formulas) + routed.slots,
            program.weights,
            partial(_inputs, program),
        )
    return Simulation(Plan(Angles.of(len(angles), *TermTable.of(angles)), channels), weights, width, inputs)


@lru_cache(maxsize=256)
def _planned(routed: Routed, device: Device) -> tuple[Channels, list[Angle]] | None:
    operations = routed.light_cone.operations
    if any(each.name not in _FIXED_GATES and each.name not in _ROTATIONS for each in operations):
        return None
    with_noise = cache(partial(_fixed_gate_with_noise, device))
    channels: list[Channel] = []
    for name, qubits, angles in operations:
        channels += [*_rotations(name, qubits, angles), *with_noise(name, qubits)]
    # Misreading turns a qubit's Z into an offset plus a smaller Z.
    flips = {qubit: device.flips[qubit] for qubit in routed.measured}
    readout = {qubit: np.array([down - up, 0, 0, 1 - up - down]) for qubit, (up, down) in flips.items()}
    return planned(channels, readout)


def _rotations(name: str, qubits: tuple[int, ...], angles: tuple[Angle, ...]) -> Iterator[Channel]:
    for axis, angle in _ROTATIONS[name](*angles) if angles else ():
        if is_constant(angle):
            yield Channel(qubits, _about_z(sum(term.coefficient for term in angle)) @ _TO_Z[axis])
        else:
            yield Channel(qubits, _TO_Z[axis], angle)
        if axis != "z":
            yield Channel(qubits, _TO_Z[axis].T)


def _fixed_gate_with_noise(device: Device, name: str, qubits: tuple[int, ...]) -> list[Channel]:
    """For a gate with angles, only the noise."""
    mixing, duration = device.noise(name, qubits)
    depolarising = np.diag([1.0, *[1 - mixing] * (4 ** len(qubits) - 1)])
    channels = [
        Channel(qubits, depolarising @ _transfer_matrix(name) if name in _FIXED_GATES else depolarising)
    ]
    for qubit in qubits if duration else ():
        excitation, coherence = device.decay(qubit, duration)
        relaxation = np.diag([1, coherence, coherence, excitation])
        relaxation[3, 0] = 1 - excitation
        channels.append(Channel((qubit,), relaxation))
    return channels


@cache
def _transfer_matrix(name: str) -> np.ndarray:
    unitary = _FIXED_GATES[name]
    basis = PAULIS if len(unitary) == 2 else [np.kron(first, second) for first in PAULIS for second in PAULIS]
    overlaps = np.einsum("aij,jk,bkl,il->ab", basis, unitary, basis, unitary.conj())
    # These are all Clifford gates, whose entries are 0, 1 or -1.
    return np.rint(overlaps.real / len(unitary))


def _about_z(angle: float) -> np.ndarray:
    cosine, sine = cos(angle), sin(angle)
    return np.array([[1, 0, 0, 0], [0, cosine, -sine, 0], [0, sine, cosine, 0], [0, 0, 0, 1]])


def _slot_angles(program: Program) -> list[Angle]:
    """Each slot's angle, in the weights and in `_inputs`."""
    terms: list[list[Term]] = [[] for _ in range(program.elementary.slots)]
    for slot, *term in zip(*(column.tolist() for column in program.slot_terms), strict=True):
        terms[slot].append(Term(*term))
    for slot in range(sum(len(load.formulas) - 1 for load in program.loads)):
        terms[slot].append(Term(1.0, formula=len(program.formulas) + slot))
    return list(map(tuple, terms))


def _substituted(angle: Angle, slots: list[Angle]) -> Angle:
    parts = (
        (term,) if term.formula == NONE else scaled(slots[term.formula], term.coefficient) for term in angle
    )
    return tuple(term for part in parts for term in part)


def _inputs(program: Program, rows: np.ndarray) -> np.ndarray:
    """The formulas, and then the angles that load amplitudes."""
    formulas = program.inputs(rows)
    return np.hstack([formulas, *map(loading_angles, program.amplitudes(formulas))])
