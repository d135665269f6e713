"""Circuits in a QPU's native gates, inside a verbatim box: the only form in which Braket keeps a placement."""

from collections.abc import Iterator, Sequence
from math import pi
from typing import Any

import numpy as np

from qarp.backends.orders import Loaded
from qarp.circuits.elementary import Elementary
from qarp.devices.device import PAULIS
from qarp.devices.packing import angle_values
from qarp.devices.routed import Routed

_IDENTITY = np.eye(2)
_PAULIS = dict(zip(("rx", "ry", "rz"), PAULIS[1:], strict=True))
# With the phase that makes its determinant 1, as the rotations' is.
_HADAMARD = -1j * np.array([[1, 1], [1, -1]]) / np.sqrt(2)

Pulse = tuple[int, np.ndarray, np.ndarray]
"""A turn of one qubit about an axis on the equator: the qubit, and for each row the angle and the axis's phase."""


def keeps_placement(properties: Any, circuit: Elementary) -> bool:
    """IQM and Rigetti have the gates that this needs. Ions are all connected, so no copy would have a gap."""
    program, paradigm = properties.action.get("braket.ir.openqasm.program"), properties.paradigm
    native = _native_gates(paradigm)
    return (
        "verbatim" in (getattr(program, "supportedPragmas", None) or ())
        and not paradigm.connectivity.fullyConnected
        and ("prx" in native or {"rx", "rz"} <= native)
        and ("cz" in native or not circuit.counts.two_qubit_gates)
    )


def most_inputs(routed: Routed) -> int:
    """A pulse takes up to three. There is one before a CZ on each of its qubits, and one before a measurement."""
    return 3 * (2 * routed.counts.two_qubit_gates + len(routed.measured))


def verbatim(sheet: Sequence[Loaded], paradigm: Any) -> tuple[str, np.ndarray]:
    """The OpenQASM of a sheet, and the values of its inputs `a0`, `a1` and so on: shape (inputs, frames)."""
    from braket.circuits import Circuit, FreeParameter

    box, inputs = Circuit(), list[np.ndarray]()
    has_prx, graph = "prx" in _native_gates(paradigm), paradigm.connectivity.connectivityGraph

    def given(values: np.ndarray) -> FreeParameter:
        inputs.append(values)
        return FreeParameter(f"a{len(inputs) - 1}")

    for _, routed, rows in sheet:
        assert routed
        for step in _pulses_and_czs(routed, rows):
            match step:
                case (first, second):
                    # A CZ is the same both ways, but a device may list only one.
                    box.cz(
                        *((first, second) if str(second) in graph.get(str(first), ()) else (second, first))
                    )
                case (qubit, angle, phase) if has_prx:
                    box.prx(qubit, given(angle), given(phase))
                case (qubit, angle, phase):
                    # Rigetti's RX takes only multiples of a quarter turn.
                    box.rz(qubit, given(pi / 2 - phase)).rx(qubit, pi / 2).rz(qubit, given(angle))
                    box.rx(qubit, -pi / 2).rz(qubit, given(phase - pi / 2))
    return Circuit().add_verbatim_box(box).to_ir("OPENQASM").source, np.array(inputs)


def _native_gates(paradigm: Any) -> set[str]:
    return {name.lower() for name in paradigm.nativeGateSet}


def _pulses_and_czs(routed: Routed, rows: np.ndarray) -> Iterator[Pulse | tuple[int, int]]:
    """The gates between two CZs become one pulse and a turn about Z, which passes through CZs and readout."""
    waiting = {qubit: np.tile(_IDENTITY, (len(rows), 1, 1)).astype(complex) for qubit in routed.qubits}
    # Braket leaves a qubit without gates out of the results, so each starts out in need of a pulse.
    tilted = set(routed.qubits)

    def pulses(qubits: Sequence[int]) -> Iterator[Pulse]:
        for qubit in sorted(tilted.intersection(qubits)):
            stays, flips = waiting[qubit][:, :, 0].T
            waiting[qubit] = _rotation("rz", -2 * np.angle(stays))
            tilted.remove(qubit)
            yield qubit, 2 * np.arctan2(abs(flips), abs(stays)), np.angle(1j * flips) + np.angle(stays)

    def apply(matrix: np.ndarray, qubit: int, tilts: bool = True) -> None:
        waiting[qubit] = matrix @ waiting[qubit]
        tilted.update([qubit] * tilts)

    for name, qubits, angles in routed.operations:
        if name == "cx":
            apply(_HADAMARD, qubits[1])
            yield from pulses(qubits)
            yield qubits[0], qubits[1]
            apply(_HADAMARD, qubits[1])
        else:
            matrix = _HADAMARD if name == "h" else _rotation(name, angle_values(angles[0], rows))
            apply(matrix, qubits[0], tilts=name != "rz")
    yield from pulses(routed.measured)


def _rotation(name: str, angles: np.ndarray) -> np.ndarray:
    half = angles[:, None, None] / 2
    return np.cos(half) * _IDENTITY - 1j * np.sin(half) * _PAULIS[name]
