"""A circuit as devices take it: CNOTs and one-qubit gates, with numbered slots for the angles."""

from dataclasses import dataclass
from typing import NamedTuple


class Step(NamedTuple):
    """RX, RY, RZ, Hadamard or CNOT. A rotation's angle is in `slot`, or is the constant `angle`."""

    name: str
    wires: tuple[int, ...]
    slot: int | None = None
    angle: float | None = None


class GateCounts(NamedTuple):
    two_qubit_gates: int
    gates: int

    def times(self, circuits: int) -> "GateCounts":
        return GateCounts(self.two_qubit_gates * circuits, self.gates * circuits)


@dataclass(frozen=True)
class Elementary:
    """Starts from |0...0>, and ends by measuring the product of Z on `readout`.

    Each slot belongs to exactly one rotation, so the two-term parameter-shift rule holds for every slot.
    """

    qubits: int
    steps: tuple[Step, ...]
    slots: int
    readout: tuple[int, ...]

    @property
    def counts(self) -> GateCounts:
        return GateCounts(sum(len(step.wires) == 2 for step in self.steps), len(self.steps))
