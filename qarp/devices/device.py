"""The one description of a device, which serves routing, noise, timing and pricing. Times are in seconds."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

if TYPE_CHECKING:
    from qiskit.transpiler import Target

GATE_NAMES = {"RX": "rx", "RY": "ry", "RZ": "rz", "Hadamard": "h", "CNOT": "cx"}
"""The elementary gates in Qiskit and OpenQASM, whose names a device's gates go by."""
PAULIS = (np.eye(2), np.array([[0, 1], [1, 0]]), np.array([[0, -1j], [1j, 0]]), np.diag([1, -1]))
SOURCES = ("one-qubit gates", "two-qubit gates", "relaxation", "readout")


class GateTable(NamedTuple):
    """A gate's average error and its duration, by qubit or by ordered pair. NaN where the device lacks it."""

    error: np.ndarray
    duration: np.ndarray


class GateNoise(NamedTuple):
    """After a gate, its qubits are left fully mixed with the chance `mixing`, and then relax for `duration`."""

    mixing: float
    duration: float


@dataclass(frozen=True, eq=False)
class Device:
    """Qubits are numbered from 0, and `labels` holds the provider's own numbers where they differ.

    `flips` has each qubit's chances of reading 0 as 1, and 1 as 0. A qubit that doesn't decay has an infinite
    `t1` and `t2`. A calibration's gate errors include relaxation, while rates come on top of it.
    `couplers` is true for the pairs that are wired together, where some of those have no usable gate.
    A device whose noise has been changed keeps its `original`, and circuits keep their places on that.
    """

    name: str
    gates: Mapping[str, GateTable]
    t1: np.ndarray
    t2: np.ndarray
    flips: np.ndarray
    readout_duration: np.ndarray
    errors_include_relaxation: bool = True
    labels: tuple[int, ...] | None = None
    couplers: np.ndarray | None = None
    rep_delay: float | None = None
    shot_price: float | None = None
    task_price: float | None = None
    original: "Device | None" = None
    sources: tuple[str, ...] = SOURCES

    @classmethod
    def from_errors(
        cls,
        links: np.ndarray,
        *,
        one_qubit: ArrayLike,
        two_qubit: ArrayLike,
        flips: ArrayLike,
        durations: tuple[float, float] = (0.0, 0.0),
        t1: ArrayLike = np.inf,
        t2: ArrayLike = np.inf,
        name: str = "custom",
        labels: tuple[int, ...] | None = None,
    ) -> "Device":
        """A device with the elementary gates. `links` is a symmetric matrix that is true for connected pairs.

        Errors are one minus the average fidelity, before relaxation. A single number stands for all qubits.
        """
        qubits = len(links)
        one = GateTable(_filled(one_qubit, qubits), _filled(durations[0], qubits))
        two = GateTable(np.where(links, two_qubit, np.nan), np.where(links, durations[1], np.nan))
        return cls(
            name,
            {gate: two if gate == "cx" else one for gate in GATE_NAMES.values()},
            _filled(t1, qubits),
            _filled(t2, qubits),
            _filled(flips, qubits, 2),
            np.zeros(qubits),
            errors_include_relaxation=False,
            labels=labels,
        )

    @classmethod
    def from_target(cls, target: "Target", name: str = "custom") -> "Device":
        """The calibration in a Qiskit target, as Aer's `NoiseModel.from_backend` reads it."""
        from qiskit.circuit import Gate
        from qiskit.circuit.library import get_standard_gate_name_mapping

        qubits = target.num_qubits
        gates = {
            gate_name: _table(target, gate_name, gate.num_qubits)
            for gate_name, gate in get_standard_gate_name_mapping().items()
            if gate_name in target and isinstance(gate, Gate) and gate.num_qubits in (1, 2)
        }
        misreading, reading_time = np.nan_to_num(_table(target, "measure", 1))
        lifetimes = target.qubit_properties or [None] * qubits
        t1, t2 = (
            np.array([getattr(each, key, None) or np.inf for each in lifetimes]) for key in ("t1", "t2")
        )
        return cls(name, gates, t1, t2, _filled(misreading[:, None], qubits, 2), reading_time)

    @property
    def qubits(self) -> int:
        return len(self.t1)

    @cached_property
    def link_errors(self) -> np.ndarray:
        """The least error of a gate between each two qubits, either way round. Infinite where there is none."""
        least = np.full((self.qubits, self.qubits), np.inf)
        for table in self.gates.values():
            if table.error.ndim == 2:
                least = np.fmin(least, np.fmin(table.error, table.error.T))
        return least

    @cached_property
    def links(self) -> np.ndarray:
        return np.isfinite(self.link_errors)

    @cached_property
    def most_connected(self) -> int:
        """The size of the largest group of qubits that gates connect."""
        from scipy.sparse.csgraph import connected_components

        return int(np.bincount(connected_components(self.links)[1]).max())

    @cached_property
    def noisy(self) -> bool:
        decays = np.isfinite([self.t1, self.t2]).any()
        return bool(self.flips.any()) or any(
            (table.error > 0).any() or (decays and (table.duration > 0).any())
            for table in self.gates.values()
        )

    @cached_property
    def is_elementary(self) -> bool:
        """Whether it takes the elementary gates as they are, on every qubit and both ways along every link."""
        return set(self.gates) == set(GATE_NAMES.values()) and all(
            np.isfinite(table.error[self.links] if name == "cx" else table.error).all()
            for name, table in self.gates.items()
        )

    def scaled(self, strength: float) -> "Device":
        """With every chance of an error, and every gate's duration, times `strength`."""
        gates = {
            name: GateTable(error * strength, duration * strength)
            for name, (error, duration) in self.gates.items()
        }
        # Scaling stops at a coin toss, past which more errors would carry information again.
        flips = np.minimum(self.flips * strength, np.maximum(self.flips, 0.5))
        return replace(self, gates=gates, flips=flips, original=self.original or self)

    def with_only(self, source: str) -> "Device":
        """With one of the SOURCES of error. A gate's is the part of its error that relaxation doesn't explain."""
        flips = self.flips * (source == "readout")
        return replace(self, flips=flips, sources=(source,), original=self.original or self)

    def decay(self, qubit: int, duration: float) -> tuple[float, float]:
        """The shares of an excitation and of a coherence that survive for `duration`."""
        t1 = self.t1[qubit]
        return np.exp(-duration / t1), np.exp(-duration / min(self.t2[qubit], 2 * t1))

    def noise(self, gate: str, qubits: tuple[int, ...]) -> GateNoise:
        error, duration = (float(table[qubits]) for table in self.gates[gate])
        mixes, relaxes = SOURCES[len(qubits) - 1] in self.sources, "relaxation" in self.sources
        return GateNoise(self._mixing(qubits, error, duration) * mixes, duration * relaxes)

    def _mixing(self, qubits: tuple[int, ...], error: float, duration: float) -> float:
        levels = 2 ** len(qubits)
        if not self.errors_include_relaxation:
            return min(error * levels / (levels - 1), 1.0)
        # As much mixing as brings the relaxation's own error up to the gate's (Nielsen, 2002).
        survivals = [self.decay(qubit, duration) for qubit in qubits]
        overlap = np.prod([(1 + excitation + 2 * coherence) / 4 for excitation, coherence in survivals])
        fidelity = (levels * overlap + 1) / (levels + 1)
        unexplained = max(min(error, levels / (levels + 1)) - (1 - fidelity), 0.0)
        mixing = levels * unexplained / max(levels * fidelity - 1, 1e-12)
        return min(mixing, levels**2 / (levels**2 - 1))


def _filled(values: ArrayLike, *shape: int) -> np.ndarray:
    return np.broadcast_to(values, shape).astype(float)


def _table(target: "Target", name: str, width: int) -> GateTable:
    table = GateTable(*np.full((2, *[target.num_qubits] * width), np.nan))
    for qubits, calibration in target.get(name, {}).items():
        # An instruction without qubits is offered on all of them.
        where = qubits or (~np.eye(target.num_qubits, dtype=bool) if width == 2 else slice(None))
        table.error[where] = getattr(calibration, "error", None) or 0.0
        table.duration[where] = getattr(calibration, "duration", None) or 0.0
    return table
