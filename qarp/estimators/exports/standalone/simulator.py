"""A trained circuit's gates for given features, and their exact readout."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from qarp.circuits.amplitudes import normalise
from qarp.circuits.formulas import evaluate
from qarp.support.errors import InputError

_AMPLITUDES_AT_ONCE = 2**18


class Operation(NamedTuple):
    """A gate under PennyLane's name. Its parameter, if it has one, is an angle or a state for each row."""

    name: str
    wires: list[int]
    parameters: list[Any]


@dataclass(frozen=True)
class Circuit:
    """An angle is a sum of terms [coefficient, weight, formula], in which an index of -1 stands for 1."""

    qubits: int
    readout: list[int]
    formulas: list[Any]
    loads: list[Any]
    gates: list[Any]
    weights: list[Any]

    def inputs(self, features: np.ndarray) -> list[np.ndarray]:
        """Each formula's value for each row."""
        with np.errstate(all="ignore"):
            inputs = evaluate(
                self.formulas,
                features.T.__getitem__,
                lambda constant: np.full(len(features), constant),
                lambda name, *operands: getattr(np, name)(*operands),
            )
        if not np.isfinite(inputs).all():
            raise InputError("the embedding gives an infinite or undefined angle for some rows")
        return inputs

    def operations(self, features: np.ndarray) -> Iterator[Operation]:
        inputs, weights = [*self.inputs(features), np.ones(len(features))], [*self.weights, 1.0]
        for wires, formulas in self.loads:
            yield Operation("StatePrep", wires, [normalise(np.column_stack([inputs[i] for i in formulas]))])
        for name, wires, angles in self.gates:
            sums = (sum(factor * weights[w] * inputs[i] for factor, w, i in terms) for terms in angles)
            yield Operation(name, wires, list(sums))

    def expectations(self, sets: list[list[float]], features: np.ndarray) -> np.ndarray:
        """The mean product of Z on the readout wires under each set of weights, shape (rows, sets)."""
        values = np.empty((len(sets), len(features)))
        size = max((_AMPLITUDES_AT_ONCE >> self.qubits) // len(sets), 1)
        signs = 1 - 2 * (np.indices([2] * self.qubits)[self.readout].sum(axis=0) % 2)
        every = replace(self, weights=list(np.transpose(sets)[:, :, None]))
        for start in range(0, len(features), size):
            rows = features[start : start + size]
            state = np.zeros([2] * self.qubits + [len(sets), len(rows)], complex)
            state[(0,) * self.qubits] = 1
            for name, wires, parameters in every.operations(rows):
                _apply(np.moveaxis(state, wires, range(len(wires))), name, *parameters)
            values[:, start : start + size] = np.tensordot(signs, np.abs(state) ** 2, self.qubits)
        return values.T


def _apply(state: np.ndarray, name: str, *parameters: np.ndarray) -> None:
    """In place, on a state whose first axes are the gate's wires and whose last is the rows."""
    if name == "StatePrep":
        wires, rows = parameters[0].shape[1].bit_length() - 1, state.shape[-1]
        amplitudes = parameters[0].T.reshape([2] * wires + [1] * (state.ndim - wires - 1) + [rows])
        state[:] = amplitudes * state[(0,) * wires]
    elif name == "CNOT":
        state[1] = state[1, ::-1].copy()
    else:
        a, b, c, d = _matrix(name, *parameters)
        state[0], state[1] = a * state[0] + b * state[1], c * state[0] + d * state[1]


def _matrix(name: str, angle: Any = 0.0) -> tuple[Any, Any, Any, Any]:
    cos, sin = np.cos(angle / 2), np.sin(angle / 2)
    if name == "RX":
        return cos, -1j * sin, -1j * sin, cos
    if name == "RY":
        return cos, -sin, sin, cos
    if name == "RZ":
        return cos - 1j * sin, 0, 0, cos + 1j * sin
    return 0.5**0.5, 0.5**0.5, 0.5**0.5, -(0.5**0.5)  # Hadamard
