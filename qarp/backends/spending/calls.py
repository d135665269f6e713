"""Recognises a call of `run` that was made before."""

import hashlib
import json
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from qarp.circuits.elementary import Elementary

_PROJECTIONS = 4
_TOLERANCE = 1e-8


def request_key(identity: dict[str, Any], circuit: Elementary, rows: int) -> str:
    """A digest of all that must match exactly. It is known before the angles are."""
    steps = [(step.name, [int(wire) for wire in step.wires], step.slot) for step in circuit.steps]
    shape = [int(circuit.qubits), [int(wire) for wire in circuit.readout], int(rows)]
    text = json.dumps([identity, steps, shape], sort_keys=True, default=int)
    return hashlib.sha256(text.encode()).hexdigest()[:24]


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
    def of(
        cls, identity: dict[str, Any], circuit: Elementary, angles: np.ndarray, earlier: list["Call"]
    ) -> "Call":
        constants = [step.angle for step in circuit.steps if step.angle is not None]
        numbers = np.concatenate([constants, angles.ravel()])
        call = cls(request_key(identity, circuit, len(angles)), _sketch(numbers))
        return replace(call, repeat=sum(map(call._runs_the_same, earlier)))

    def matches(self, other: "Call") -> bool:
        return self.repeat == other.repeat and self._runs_the_same(other)

    def _runs_the_same(self, other: "Call") -> bool:
        return self.request == other.request and all(
            abs(mine - theirs) <= _TOLERANCE for mine, theirs in zip(self.sketch, other.sketch, strict=True)
        )
