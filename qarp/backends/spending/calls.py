"""Recognises a call of `run` that was made before."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from qarp.backends.orders import Order
from qarp.circuits.elementary import Elementary

_PROJECTIONS = 4
_TOLERANCE = 1e-8
# Keeps a later round apart from the first even where every value was 0.
_LATER_ROUND = 2


def request_key(identity: dict[str, Any], sizes: Sequence[tuple[Elementary, int]]) -> str:
    """A digest of all that must match exactly, for circuits and their rows. It is known before the angles are."""
    parts: list[Any] = [identity]
    for circuit, rows in sizes:
        parts.append([(step.name, [int(wire) for wire in step.wires], step.slot) for step in circuit.steps])
        parts.append([int(circuit.qubits), [int(wire) for wire in circuit.readout], int(rows)])
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=int).encode()).hexdigest()[:24]


def order_key(identity: dict[str, Any], order: Order) -> str:
    """Repeats and placement are left out: they follow the day's calibration, and a resumed run must still match."""
    planned = {} if order.repeats is None else {"planned": True}
    return request_key(identity | planned, [(circuit, len(angles)) for circuit, angles in order.batches])


def _sketch(numbers: np.ndarray) -> list[float]:
    """Fixed random projections, to be compared with a tolerance.

    A hash would change with the last bit of an angle, rounded or not, and that bit can differ between runs.
    """
    sketch = []
    for projection in range(_PROJECTIONS):
        noise = hashlib.shake_128(bytes([projection])).digest(2 * len(numbers))
        sketch.append(float((numbers * (np.frombuffer(noise, "<i2") / 2**15)).sum()))
    return sketch


@dataclass(frozen=True)
class Call:
    """`repeat` counts the identical calls before this one in its run, since each deserves its own shots."""

    request: str
    sketch: list[float]
    repeat: int = 0

    @classmethod
    def of(cls, identity: dict[str, Any], order: Order, earlier: list["Call"]) -> "Call":
        numbers: list[Any] = []
        for circuit, angles in order.batches:
            numbers += [[step.angle for step in circuit.steps if step.angle is not None], angles.ravel()]
        if order.after is not None:
            numbers.append(order.after + _LATER_ROUND)
        call = cls(order_key(identity, order), _sketch(np.concatenate(numbers)))
        return replace(call, repeat=sum(map(call._runs_the_same, earlier)))

    def matches(self, other: "Call") -> bool:
        return self.repeat == other.repeat and self._runs_the_same(other)

    def _runs_the_same(self, other: "Call") -> bool:
        return self.request == other.request and all(
            abs(mine - theirs) <= _TOLERANCE for mine, theirs in zip(self.sketch, other.sketch, strict=True)
        )
