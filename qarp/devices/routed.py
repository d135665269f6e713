"""A circuit in a device's own gates, on its physical qubits."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from qarp.circuits.elementary import Elementary, GateCounts, Step
from qarp.circuits.gates import Angle, Term
from qarp.devices.device import GATE_NAMES, Device

# A broken part gets a large cost and not an infinite one, so that a device with no better part still runs.
_LEAST_FIDELITY = 1e-3


class Operation(NamedTuple):
    """A gate by its name in Qiskit. In its angles, a term's `formula` is a slot of the elementary circuit."""

    name: str
    qubits: tuple[int, ...]
    angles: tuple[Angle, ...] = ()


@dataclass(frozen=True, eq=False)
class Routed:
    """The readout is the parity of the qubits `measured`."""

    operations: tuple[Operation, ...]
    measured: tuple[int, ...]
    slots: int

    @classmethod
    def of(cls, circuit: Elementary) -> "Routed":
        """`circuit` as it stands, with wire i on qubit i."""
        return cls(tuple(map(_operation, circuit.steps)), circuit.readout, circuit.slots)

    @cached_property
    def qubits(self) -> tuple[int, ...]:
        return tuple(sorted({*self.measured, *(qubit for each in self.operations for qubit in each.qubits)}))

    @property
    def counts(self) -> GateCounts:
        return GateCounts(sum(len(each.qubits) == 2 for each in self.operations), len(self.operations))

    @cached_property
    def light_cone(self) -> "Routed":
        """Only the gates that can reach a measurement. Noise is local, so the rest has no effect."""
        reached, kept = set(self.measured), []
        for operation in reversed(self.operations):
            if reached.intersection(operation.qubits):
                kept.append(operation)
                reached.update(operation.qubits)
        return Routed(tuple(kept[::-1]), self.measured, self.slots)

    def moved(self, places: Mapping[int, int] | Sequence[int]) -> "Routed":
        """With each qubit q on `places[q]`."""
        operations = tuple(
            Operation(name, tuple(places[qubit] for qubit in qubits), angles)
            for name, qubits, angles in self.operations
        )
        return Routed(operations, tuple(places[qubit] for qubit in self.measured), self.slots)

    def error(self, device: Device) -> float:
        """The summed `lost_fidelity` of the measurements and of the gates that reach them."""
        errors = [device.gates[name].error[qubits] for name, qubits, _ in self.light_cone.operations]
        return float(
            lost_fidelity(np.array([*errors, *device.flips[list(self.measured)].mean(axis=1)])).sum()
        )

    def duration(self, device: Device) -> float:
        """The seconds of one execution, if every gate starts as early as it can."""
        busy_until: dict[int, float] = defaultdict(float)
        for name, qubits, _ in self.operations:
            end = max(busy_until[qubit] for qubit in qubits) + device.gates[name].duration[qubits]
            busy_until.update(dict.fromkeys(qubits, end))
        return float(max(busy_until.values(), default=0) + device.readout_duration[list(self.measured)].max())


def lost_fidelity(errors: np.ndarray) -> np.ndarray:
    """Minus the logarithm of the fidelity, which adds up along a circuit."""
    return -np.log(np.maximum(1 - errors, _LEAST_FIDELITY))


def _operation(step: Step) -> Operation:
    name, wires = GATE_NAMES[step.name], tuple(map(int, step.wires))
    if step.slot is not None:
        return Operation(name, wires, ((Term(1.0, formula=step.slot),),))
    return Operation(name, wires, () if step.angle is None else ((Term(step.angle),),))
