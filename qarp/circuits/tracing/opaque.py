"""A circuit with blocks that can't be traced into a Program, and so run as the PennyLane code that they are."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from qarp.circuits.elementary import Elementary, Step
from qarp.circuits.program import Circuit, Program
from qarp.circuits.tracing.operators import as_numbers, flat_data, structure
from qarp.circuits.tracing.stacking import MOST_QUBITS, RowGates, stacked
from qarp.circuits.tracing.untraced import UntracedBlock
from qarp.support.errors import InputError, QarpError

Part = Program | UntracedBlock

_FINGERPRINT_PROBES = 8


@dataclass(frozen=True, eq=False)
class OpaqueCircuit(Circuit):
    """`source` describes the code of its untraced parts, and `rebuild` makes it again from the registry.

    `written` makes it without qarp's shorter decompositions, and is None if it has none of those.
    """

    parts: tuple[Part, ...]
    source: tuple[str, ...]
    rebuild: Callable[[], Circuit]
    written: Callable[[], Circuit] | None = None

    @property
    def reason(self) -> str:
        return next(part.reason for part in self.parts if isinstance(part, UntracedBlock))

    def with_weights(self, weights: Any) -> Iterator[tuple[Part, Any]]:
        start = 0
        for part in self.parts:
            yield part, weights[..., start : start + part.weights]
            start += part.weights

    @property
    def has_smooth_angles(self) -> bool:
        return all(isinstance(part, Program) or part.has_smooth_angles for part in self.parts)

    @property
    def broadcasts(self) -> bool:
        embedding = self.parts[0]
        if any(isinstance(part, UntracedBlock) and part.block.columns for part in self.parts):
            return self.qubits <= MOST_QUBITS
        return isinstance(embedding, Program) and embedding.broadcasts

    def queue(self, weights: Any, rows: np.ndarray) -> None:
        import pennylane as qml

        for part, own in self.with_weights(weights):
            if isinstance(part, Program):
                part.queue(own, rows)
                continue
            with blaming(part):
                if not part.block.columns:
                    operators = _gates(part, np.empty(0), own).operators
                elif np.ndim(rows) == 1:
                    operators = _gates(part, rows, own).operators
                else:
                    operators = stacked([_gates(part, row, own) for row in rows])
            for operator in operators:
                qml.apply(operator)

    @cached_property
    def elementary(self) -> Elementary:
        steps: list[Step] = []
        slots = 0
        for part in self.parts:
            own = part.elementary
            steps += [
                step if step.slot is None else step._replace(slot=slots + step.slot) for step in own.steps
            ]
            slots += own.slots
        return Elementary(self.qubits, tuple(steps), slots, self.readout)

    def angles(self, weights: np.ndarray, rows: np.ndarray) -> np.ndarray:
        angles = []
        for part, own in self.with_weights(weights):
            with blaming(part):
                angles.append(part.angles(own, rows))
        return np.concatenate(angles, axis=2)

    @cached_property
    def fingerprint(self) -> str:
        if self.written:
            return self.written().fingerprint
        known = {part: _identity(part) for part in set(self.parts)}
        facts = (self.qubits, self.readout, self.source, [known[part] for part in self.parts])
        return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]

    def __reduce__(self) -> tuple[Any, ...]:
        # By name, since a plugin's lambdas and closures don't pickle.
        return _unpickle, (self.rebuild, self.fingerprint)

    def __deepcopy__(self, memo: dict[int, Any]) -> "OpaqueCircuit":
        return self


def _unpickle(rebuild: Callable[[], Circuit], fingerprint: str) -> Circuit:
    circuit = rebuild()
    if circuit.fingerprint != fingerprint:
        raise InputError("a plugin's circuit has changed since this was pickled; restore it, or train again")
    return circuit


def _identity(part: Part) -> object:
    if isinstance(part, Program):
        return part.fingerprint
    return [
        (list(map(structure, operators)), (flat_data(operators).round(7) + 0.0).tolist())
        for _, _, operators in part.samples(_FINGERPRINT_PROBES)
    ]


def _gates(part: UntracedBlock, row: np.ndarray, weights: Any) -> RowGates:
    if not part.weights:
        return _fixed_gates(part, np.asarray(row, dtype=float).tobytes())
    if getattr(weights, "requires_grad", False) and hasattr(weights, "detach"):
        return _finite(part, part.differentiable(row, weights))
    return _finite(part, part.operators(row, as_numbers(weights)))


@lru_cache(maxsize=4096)
def _fixed_gates(part: UntracedBlock, row: bytes) -> RowGates:
    """Training meets each row many times."""
    return _finite(part, part.operators(np.frombuffer(row), np.empty(0)))


def _finite(part: UntracedBlock, operators: list[Any]) -> RowGates:
    part.finite(flat_data(operators))
    return RowGates(operators, part.block.qubits)


@contextmanager
def blaming(part: Part) -> Iterator[None]:
    try:
        yield
    except (Exception, SystemExit) as error:
        if isinstance(error, QarpError) or isinstance(part, Program):
            raise
        raise InputError(f"{part.name} failed: {type(error).__name__}: {error}") from error
