"""What a run would cost, and dry runs, which stop there."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from qarp.backends.base import Workload
from qarp.backends.spending.budget import Budget, spell


@dataclass(frozen=True)
class Tariff:
    """How a device takes circuits, and what it charges.

    `job_cost(circuits)` estimates one job in the backend's `unit`; None means unknown, never free.
    `metered` is for a device that bills time and can't cap it, so that jobs must go a few at a time.
    """

    job_cost: Callable[[int], float] | None
    circuits_per_job: int
    metered: bool = False

    def job_sizes(self, circuits: int) -> list[int]:
        """As few jobs as possible, evenly filled so that none falls below a provider's minimum."""
        jobs = -(-circuits // self.circuits_per_job)
        return [(circuits + job) // jobs for job in range(jobs)]

    def cost(self, circuits: int) -> float:
        assert self.job_cost
        return sum(map(self.job_cost, self.job_sizes(circuits)))


@dataclass(frozen=True)
class Estimate:
    """For a whole run. `jobs` and `cost` are None where the device's price isn't known."""

    backend: str
    device: str
    circuits: int
    shots: int
    jobs: int | None
    cost: float | None
    unit: str
    budget: Budget | None

    def to_dict(self) -> dict[str, Any]:
        return {
            **vars(self),
            self.unit: self.cost,
            "budget": {self.budget.unit: self.budget.amount} if self.budget else None,
            "within_budget": self.budget is not None
            and self.cost is not None
            and self.budget.covers(self.cost),
        }

    @property
    def size(self) -> str:
        parts = [spell(self.circuits, "circuits"), spell(self.shots, "shots")]
        if self.jobs is not None:
            parts.append(spell(self.jobs, "jobs"))
        if self.cost is None or self.unit in ("circuits", "shots"):
            return ", ".join([*parts, "price unknown"])
        return ", ".join([*parts, f"about {spell(self.cost, self.unit)}"])

    def __str__(self) -> str:
        return f"{self.backend} ({self.device}): {self.size}; budget: {self.budget or 'none'}"


def total(workloads: Sequence[Workload], per_call: Callable[[int], float]) -> float:
    return sum(per_call(workload.rows) * workload.calls for workload in workloads)


class DryRun(Exception):
    """Ends a dry run where it would first send something. `estimate` is plain data, fit for JSON."""

    def __init__(self, estimate: dict[str, Any]) -> None:
        super().__init__(estimate)
        self.estimate = estimate


# Not a context variable, which other threads wouldn't see: they could then spend.
_dry_runs: list[None] = []


@contextmanager
def dry_run() -> Iterator[None]:
    """Within this block, a remote backend shows its estimate and raises `DryRun` instead of submitting."""
    _dry_runs.append(None)
    try:
        yield
    finally:
        _dry_runs.pop()


def is_dry_run() -> bool:
    return bool(_dry_runs)
