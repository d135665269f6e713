"""How a device's work is cut into jobs, and what they cost."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from qarp.backends.orders import Demand
from qarp.devices.packing import Copy, Sheet

# How many times its expected usage a capped job is given where the budget allows. Providers' formulas are rough.
MOST_OVERRUN = 3.0


class Parcel(NamedTuple):
    """What one job would hold. A `cost` of None is unknown, never free.

    The provider stops a capped job at a whole number of units, bills it, and returns nothing. Such a job has an
    `expected` usage, and its `cost` includes a margin. `reserve` is the extra budget that lets a part of it go first.
    """

    sheets: tuple[Sheet, ...]
    cost: float | None
    expected: float | None = None
    reserve: float = 0.0

    @property
    def capped(self) -> bool:
        return self.expected is not None

    @property
    def circuits(self) -> int:
        return sum(sheet.frames for sheet in self.sheets)


class Pricing(Protocol):
    @property
    def metered(self) -> bool:
        """Whether the device bills time and can't cap it, so that jobs must go a few at a time."""

    def parcels(self, demand: Demand) -> list[Parcel]: ...


@dataclass(frozen=True)
class Tariff:
    """The pricing of a device that runs one circuit at a time.

    `job_cost(circuits)` estimates one job in the backend's `unit`; None means unknown.
    """

    job_cost: Callable[[int], float] | None
    circuits_per_job: int
    metered: bool = False

    def parcels(self, demand: Demand) -> list[Parcel]:
        return [
            Parcel((Sheet((Copy(circuit),), size),), self.job_cost(size) if self.job_cost else None)
            for circuit, count in enumerate(demand.counts)
            for size in job_sizes(count, self.circuits_per_job)
        ]


def job_sizes(circuits: int, most: int) -> list[int]:
    """As few jobs as possible, evenly filled so that none falls below a provider's minimum."""
    jobs = -(-circuits // most)
    return [(circuits + job) // jobs for job in range(jobs)]
