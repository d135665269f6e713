"""Many circuits asked for at once, and what comes back. A cell is one circuit with one row of angles."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from qarp.circuits.elementary import Elementary
from qarp.devices.device import Device
from qarp.devices.packing import Sheet
from qarp.devices.routed import Routed


class Batch(NamedTuple):
    circuit: Elementary
    angles: np.ndarray


class Demand(NamedTuple):
    """All that a price depends on: circuit c runs `counts[c]` times, with `shots` each time."""

    circuits: tuple[Elementary, ...]
    counts: tuple[int, ...]
    shots: int | None


class Loaded(NamedTuple):
    """One copy on a sheet, with a row of angles for each frame."""

    circuit: Elementary
    routed: Routed | None
    angles: np.ndarray


@dataclass(frozen=True, eq=False)
class Order:
    """Cells are numbered through the batches. Each is run once, or `repeats` times; one such run is a sample.

    `after` holds the values of the round before, which tells a later round from it.
    """

    batches: tuple[Batch, ...]
    shots: int | None
    repeats: np.ndarray | None = None
    after: np.ndarray | None = None

    @cached_property
    def starts(self) -> np.ndarray:
        """Each batch's first cell, and then the count of cells."""
        return np.cumsum([0, *(len(batch.angles) for batch in self.batches)])

    @cached_property
    def cells(self) -> np.ndarray:
        """The cell of each sample."""
        return np.repeat(np.arange(self.starts[-1]), 1 if self.repeats is None else self.repeats)

    def demand(self, samples: Sequence[int] | None = None) -> Demand:
        counts = tuple(len(each) for each in self._by_batch(samples))
        return Demand(tuple(batch.circuit for batch in self.batches), counts, self.shots)

    def deal(self, sheets: Sequence[Sheet], samples: Sequence[int] | None = None) -> Iterator[np.ndarray]:
        """For each sheet, the sample that each copy runs in each frame: shape (frames, copies)."""
        waiting = self._by_batch(samples)
        for sheet in sheets:
            circuits = np.array([copy.circuit for copy in sheet.copies])
            dealt = np.empty((sheet.frames, len(circuits)), int)
            for circuit in np.unique(circuits):
                taken, waiting[circuit] = np.split(
                    waiting[circuit], [sheet.frames * sum(circuits == circuit)]
                )
                dealt[:, circuits == circuit] = taken.reshape(sheet.frames, -1)
            yield dealt

    def load(self, sheet: Sheet, dealt: np.ndarray) -> list[Loaded]:
        return [
            Loaded(self.batches[number].circuit, routed, self.angles(number, samples))
            for (number, routed), samples in zip(sheet.copies, dealt.T, strict=True)
        ]

    def angles(self, batch: int, samples: np.ndarray | None = None) -> np.ndarray:
        """The rows of these samples of one batch, or of all of its samples."""
        samples = self._by_batch(None)[batch] if samples is None else samples
        return self.batches[batch].angles[self.cells[samples] - self.starts[batch]]

    def _by_batch(self, samples: Sequence[int] | None) -> list[np.ndarray]:
        chosen = np.arange(len(self.cells)) if samples is None else np.sort(np.array(samples, int))
        return np.split(chosen, np.searchsorted(self.cells[chosen], self.starts[1:-1]))


class Samples(NamedTuple):
    """An entry for each sample. `places` name the device, and the qubits where they are known.

    Without shots, `shots` is infinite. `packed` is false for what ran alone.
    """

    cells: np.ndarray
    values: np.ndarray
    errors: np.ndarray
    shots: np.ndarray
    places: np.ndarray
    packed: np.ndarray

    @classmethod
    def of(
        cls, order: Order, values: np.ndarray, errors: np.ndarray, places: Sequence[str], packed: bool
    ) -> "Samples":
        shots = np.full(len(values), order.shots or np.inf)
        return cls(order.cells, values, errors, shots, np.array(places, object), np.full(len(values), packed))

    def joined(self, more: "Samples") -> "Samples":
        return Samples(*map(np.concatenate, zip(self, more, strict=True)))


def place_name(device: str, qubits: Sequence[int]) -> str:
    return f"{device}/{','.join(map(str, qubits))}" if qubits else device


class Line(NamedTuple):
    """`slope * measured + shift` undoes the noise of one place."""

    slope: float
    shift: float


Lines = Mapping[str, Mapping[int, Line]]
"""By the place's name, and then by a model's readout. One without a line takes that of its circuit's first."""


def by_readout(slope: np.ndarray, shift: np.ndarray) -> dict[int, Line]:
    return dict(enumerate(map(Line, slope.tolist(), shift.tolist())))


class Economy(NamedTuple):
    """What choosing shots needs to know. For each circuit: how many copies run at once, and the share of a
    readout that survives the noise. The overheads are in executions that would cost the same.
    """

    copies: tuple[int, ...]
    gains: tuple[float, ...]
    least_shots: int
    per_circuit: float
    per_job: float

    @classmethod
    def of(
        cls,
        places: Sequence[Sequence[Routed | None]],
        device: Device | None,
        least_shots: int = 1,
        per_circuit: float = 0.0,
        per_job: float = 0.0,
    ) -> "Economy":
        def gain(routed: Routed | None) -> float:
            # A flipped bit moves a readout by 2, so an error costs twice its chance.
            return float(np.exp(-2 * routed.error(device))) if routed and device else 1.0

        gains = tuple(gain(own[len(own) // 2]) for own in places)
        return cls(tuple(map(len, places)), gains, least_shots, per_circuit, per_job)
