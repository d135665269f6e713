"""A device whose gates are slightly wrong, in the same way every time."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

import qarp
from qarp.backends.native import NativeBackend
from qarp.circuits.elementary import Elementary, Step

_DEFAULTS = {"overrotation": 0.02, "zz": 0.02, "shots": None}


class Miscalibrated(qarp.Backend):
    noisy = True

    def __init__(self, overrotation: float, zz: float, shots: int | None) -> None:
        self.overrotation, self.zz, self.shots = overrotation, zz, shots

    def run(self, circuit: Elementary, angles: np.ndarray) -> qarp.Estimates:
        steps, stretch = [], np.ones(circuit.slots)
        for step in circuit.steps:
            if step.name in ("RX", "RY") and step.slot is None:
                step = step._replace(angle=step.angle * (1 + self.overrotation))
            elif step.name in ("RX", "RY"):
                stretch[step.slot] += self.overrotation
            elif step.name == "CNOT":
                # A ZZ rotation after a CNOT is an RZ on its target before it.
                steps.append(Step("RZ", step.wires[1:], angle=self.zz))
            steps.append(step)
        engine = NativeBackend(self.shots)
        engine.seed = self.next_seed()
        return engine.run(replace(circuit, steps=tuple(steps)), angles * stretch)


def create(name: str, options: Mapping[str, Any]) -> Miscalibrated:
    for key, value in options.items():
        if key not in _DEFAULTS:
            raise qarp.InputError(
                f"backend {name!r}: unknown key {key!r}; choose from: {', '.join(_DEFAULTS)}"
            )
        if key == "shots" and not (value is None or (type(value) is int and 1 <= value <= 10**7)):
            raise qarp.InputError(f"backend {name!r}: 'shots' must be a whole number from 1 to 10,000,000")
        if key != "shots" and not (type(value) in (int, float) and abs(value) <= 1):
            raise qarp.InputError(f"backend {name!r}: {key!r} must be a number from -1 to 1")
    return Miscalibrated(**_DEFAULTS | dict(options))
