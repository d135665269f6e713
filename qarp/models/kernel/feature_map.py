"""From rows to quantum states, through any registered embedding."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from qarp import registry
from qarp.circuits.assembly import embedding_alone
from qarp.circuits.elementary import Elementary
from qarp.circuits.program import Circuit, Program, angles_as_features
from qarp.circuits.tracing.opaque import OpaqueCircuit
from qarp.models.kernel.factors import Factor, factor_on, joined_wires
from qarp.support import limits
from qarp.support.errors import InputError

# A table that needs more qubits than the first is dealt out to blocks of the second, whose states are small.
_MOST_QUBITS_UNASKED, _BLOCK_QUBITS = 14, 8
_as_program = lru_cache(maxsize=64)(angles_as_features)
_MATRICES = {
    "RX": lambda cos, sin: ((cos, -1j * sin), (-1j * sin, cos)),
    "RY": lambda cos, sin: ((cos, -sin), (sin, cos)),
    "RZ": lambda cos, sin: ((cos - 1j * sin, 0), (0, cos + 1j * sin)),
    "Hadamard": lambda *_: np.array([[1, 1], [1, -1]]) / np.sqrt(2),
}


class Layout(NamedTuple):
    """The embedding runs on `blocks` registers of `qubits` wires, and each takes the next `width` columns."""

    qubits: int
    blocks: int
    width: int

    @classmethod
    def of(cls, name: str, columns: int, qubits: int | None = None) -> "Layout":
        embedding = registry.embeddings[name]
        # Unasked, an embedding that takes any number of columns gets a wire for each.
        room = embedding.columns or (lambda wires: wires if qubits is None else columns)

        def enough_for(wanted: int) -> int | None:
            return next((n for n in range(1, _MOST_QUBITS_UNASKED + 1) if room(n) >= wanted), None)

        wires = qubits or enough_for(columns) or _BLOCK_QUBITS
        if room(wires) < 1:
            raise InputError(f"the embedding {name!r} takes no columns on {wires} qubits; give it more")
        blocks = -(-columns // room(wires))
        width = -(-columns // blocks)
        wires = qubits or enough_for(width) or wires
        return cls(wires, blocks, room(wires) if embedding.pad else width)

    @property
    def columns(self) -> int:
        """Padding included."""
        return self.blocks * self.width


@dataclass(frozen=True, eq=False)
class FeatureMap:
    """Each column is stretched by its gain, and each block of columns goes through `circuit`, `layers` times.

    The gains leave `centre`, the features' offset, where it is. An embedding's own weights are all 1, since the
    gains do their work.
    """

    circuit: Circuit
    layers: int
    gains: np.ndarray
    centre: float = 0.0

    def __post_init__(self) -> None:
        limits.check("gates", self.layers * len(self.circuit.elementary.steps), limits.GATES)

    @classmethod
    def of(cls, embedding: str, layout: Layout, layers: int = 1, centre: float = 0.0) -> "FeatureMap":
        circuit = embedding_alone(embedding, layout.qubits, layout.width)
        if not circuit.elementary.steps:
            raise InputError(f"the embedding {embedding!r} applies no gates")
        return cls(circuit, layers, np.ones(layout.columns), centre)

    def with_gains(self, gains: np.ndarray) -> "FeatureMap":
        return replace(self, gains=gains)

    @property
    def blocks(self) -> int:
        return len(self.gains) // self.circuit.columns

    @property
    def _keeps_its_gates(self) -> bool:
        return not isinstance(self.circuit, OpaqueCircuit) or self.circuit.has_smooth_angles

    @cached_property
    def factors(self) -> list[Factor]:
        """Those of one block."""
        whole = self.circuit.elementary
        groups = joined_wires(whole) if self._keeps_its_gates else [tuple(range(whole.qubits))]
        return [factor_on(whole, wires, self.layers) for wires in groups]

    def stretched(self, rows: np.ndarray, gains: np.ndarray) -> np.ndarray:
        return self.centre + (rows - self.centre) * gains

    def by_block(self, rows: np.ndarray) -> np.ndarray:
        """What the embedding is given: shape (rows, blocks, width)."""
        return self.stretched(rows, self.gains).reshape(len(rows), self.blocks, self.circuit.columns)

    def angles(self, given: np.ndarray) -> np.ndarray:
        """What fills the embedding's slots for rows of one block's columns: shape (rows, slots)."""
        return self.circuit.angles(np.ones((1, self.circuit.weights)), given)[:, 0]

    def states(self, rows: np.ndarray) -> list[np.ndarray]:
        """For each factor, shape (rows, blocks, amplitudes). Real states have a real type, which halves the work."""
        amplitudes = self.blocks * sum(2 ** len(factor.wires) for factor in self.factors)
        limits.check("amplitudes in these rows' states", len(rows) * amplitudes, limits.AMPLITUDES)
        by_factor = self._simulated(self.by_block(rows).reshape(-1, self.circuit.columns))
        return [
            (each if each.imag.any() else each.real).reshape(len(rows), self.blocks, each.shape[1])
            for each in by_factor
        ]

    def _simulated(self, given: np.ndarray) -> list[np.ndarray]:
        circuit = self.circuit
        if not self._keeps_its_gates:
            return [self._through_pennylane(given)]
        if (
            isinstance(circuit, Program)
            and self.layers == 1
            and 1 < len(self.factors[0].wires) == circuit.qubits
        ):
            # The engine writes loaded amplitudes directly, where their gates would take 2^n times as long.
            return [_on_the_engine(circuit, given)]
        angles = self.angles(given)
        return [_factor_states(each.circuit, angles[:, each.slots]) for each in self.factors]

    def _through_pennylane(self, given: np.ndarray) -> np.ndarray:
        import pennylane as qml

        @qml.qnode(qml.device("default.qubit", wires=self.circuit.qubits), diff_method=None)
        def state(row: np.ndarray) -> object:
            for _ in range(self.layers):
                self.circuit.queue(np.ones(self.circuit.weights), row)
            return qml.state()

        return np.array([state(row) for row in given]).reshape(len(given), 2**self.circuit.qubits)


def _on_the_engine(program: Program, rows: np.ndarray) -> np.ndarray:
    from qarp.engine.simulate import states

    return states(program, np.ones(program.weights), rows)


def _factor_states(circuit: Elementary, angles: np.ndarray) -> np.ndarray:
    """A lone wire is two numbers a row, which NumPy turns in less time than it takes to reach the engine."""
    if circuit.qubits > 1:
        return _on_the_engine(_as_program(circuit), angles)
    zero, one = np.ones(len(angles)), np.zeros(len(angles))
    for name, _, slot, angle in circuit.steps:
        half = (angle or 0.0) / 2 if slot is None else angles[:, slot] / 2
        (a, b), (c, d) = _MATRICES[name](np.cos(half), np.sin(half))
        zero, one = a * zero + b * one, c * zero + d * one
    return np.column_stack([zero, one])
