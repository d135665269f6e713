"""The pricing of a device that takes many circuits in a job, and perhaps side by side."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import lru_cache

from qarp.backends.orders import Demand, Economy
from qarp.backends.spending.tariff import Parcel, job_sizes
from qarp.circuits.elementary import Elementary
from qarp.devices.device import Device
from qarp.devices.packing import Copy, Sheet, lay_out
from qarp.devices.routed import Routed
from qarp.support.errors import InputError

_moved = lru_cache(maxsize=4096)(Routed.moved)


class Terms(ABC):
    """What is known about the device `name` today. `device` is its calibration, where qarp can read one."""

    name: str
    device: Device | None
    qubits: int | None
    least_shots: int
    most_shots: int
    metered = False

    @abstractmethod
    def places(self, circuit: Elementary) -> Sequence[Routed | None]:
        """Where the circuit's copies go. A single None leaves that to the provider."""

    @abstractmethod
    def circuits_per_job(self, sheet: Sheet, shots: int) -> int: ...

    @abstractmethod
    def priced(self, sheets: tuple[Sheet, ...], shots: int) -> Parcel:
        """One job of these sheets, with its cost."""

    @abstractmethod
    def overheads(self) -> tuple[float, float] | None:
        """`per_circuit` and `per_job` of an `Economy`, or None where shots aren't what is billed."""

    def parcels(self, demand: Demand) -> list[Parcel]:
        shots = demand.shots or 0
        if not self.least_shots <= shots <= self.most_shots:
            raise InputError(
                f"{self.name} takes {self.least_shots:,} to {self.most_shots:,} shots, not {shots:,}"
            )
        sheets = lay_out(self._all_places(demand.circuits), demand.counts, self.device)
        if not sheets:
            return []
        most = min(self.circuits_per_job(sheet, shots) for sheet in sheets)
        waiting = sheets[::-1]
        jobs = [_take(waiting, size) for size in job_sizes(sum(sheet.frames for sheet in sheets), most)]
        return [self.priced(job, shots)._replace(sheets=tuple(map(self._labelled, job))) for job in jobs]

    def economy(self, circuits: Sequence[Elementary]) -> Economy | None:
        if (overheads := self.overheads()) is None:
            return None
        return Economy.of(self._all_places(circuits), self.device, self.least_shots, *overheads)

    def _labelled(self, sheet: Sheet) -> Sheet:
        """With the provider's own numbers for the qubits."""
        if not (self.device and (labels := self.device.labels)):
            return sheet
        return sheet._replace(
            copies=tuple(Copy(c, routed and _moved(routed, labels)) for c, routed in sheet.copies)
        )

    def _all_places(self, circuits: Sequence[Elementary]) -> list[Sequence[Routed | None]]:
        widest = max(circuit.qubits for circuit in circuits)
        if self.qubits and widest > self.qubits:
            raise InputError(f"the circuit needs {widest} qubits, but {self.name} has {self.qubits}")
        return [self.places(circuit) for circuit in circuits]


def _take(waiting: list[Sheet], frames: int) -> tuple[Sheet, ...]:
    """Removes this many frames from the end of `waiting`."""
    taken = []
    while frames:
        copies, available = waiting.pop()
        if available > frames:
            waiting.append(Sheet(copies, available - frames))
        taken.append(Sheet(copies, min(available, frames)))
        frames -= taken[-1].frames
    return tuple(taken)
