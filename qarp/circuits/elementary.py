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

    @property
    def cost(self) -> int:
        """What "smallest" means. On today's devices a two-qubit gate has about ten times the error."""
        return self.gates + 10 * self.two_qubit_gates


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
