"""A circuit that can't be traced into a Program, and so runs as the PennyLane code that it is."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import Any

import numpy as np

from qarp.circuits.elementary import Elementary, Step
from qarp.circuits.gates import SIGNATURES
from qarp.circuits.program import Circuit
from qarp.circuits.tracing import Block, bound_gates, trace_numbers
from qarp.support.errors import InputError


@dataclass(frozen=True, eq=False)
class OpaqueCircuit(Circuit):
    blocks: tuple[Block, ...]
    reason: str

    def queue(self, weights: Any, rows: np.ndarray) -> None:
        import pennylane as qml

        row, start = qml.math.convert_like(rows, weights), 0
        for block in self.blocks:
            block.code(row, weights[start : start + block.weights].reshape(block.shape))
            start += block.weights

    def _bound(self, weights: np.ndarray, row: np.ndarray) -> tuple[list[Any], np.ndarray]:
        program = trace_numbers(lambda: self.queue(weights, row), self.qubits)
        gates, angles = bound_gates(program, np.empty(0), np.empty(0))
        return gates, angles[[SIGNATURES[name][1] == 1 for name, _ in gates]]

    @cached_property
    def _sample(self) -> tuple[list[Any], np.ndarray]:
        # Not drawn from a generator, whose stream may change: stored models hold the fingerprint.
        points = 0.5 + 0.4 * np.sin(np.arange(1.0, self.weights + self.columns + 1))
        return self._bound(points[: self.weights], points[self.weights :])

    @cached_property
    def elementary(self) -> Elementary:
        gates, angles = self._sample
        slots = count()
        steps = tuple(
            Step(name, wires, next(slots) if SIGNATURES[name][1] else None) for name, wires in gates
        )
        return Elementary(self.qubits, steps, len(angles), self.readout)

    def angles(self, weights: np.ndarray, rows: np.ndarray) -> np.ndarray:
        angles = np.empty((len(rows), len(weights), self.elementary.slots))
        for row, weight_set in np.ndindex(angles.shape[:2]):
            gates, values = self._bound(weights[weight_set], rows[row])
            if gates != self._sample[0]:
                raise InputError(
                    "this circuit's gates change from row to row, so only the native backend "
                    "and PennyLane's simulators can run it"
                )
            angles[row, weight_set] = values
        return angles

    @cached_property
    def fingerprint(self) -> str:
        gates, angles = self._sample
        parts = (self.qubits, self.readout, gates, (angles.round(7) + 0.0).tolist())
        return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]
