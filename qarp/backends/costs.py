"""Budgets, and what a run would cost."""

import sys
from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from qarp.support.errors import InputError

ROUNDING = 1 + 1e-9


def spell(amount: float, unit: str) -> str:
    if unit == "dollars":
        return f"${amount:,.2f}" if amount >= 0.1 else f"${amount:.2g}"
    number = f"{amount:,.2f}".rstrip("0").rstrip(".")
    return f"{number} {unit.removesuffix('s') if amount == 1 else unit}"


class Budget(NamedTuple):
    amount: float
    unit: str

    @classmethod
    def parse(cls, profile: str, stated: object, units: Sequence[str]) -> "Budget":
        """Read `budget: {unit: amount}`."""
        if not isinstance(stated, Mapping) or len(stated) != 1 or next(iter(stated)) not in units:
            forms = " or ".join(f"{{{unit}: N}}" for unit in units)
            raise InputError(f"backends.{profile}.budget must be {forms}, not {stated!r}")
        ((unit, amount),) = stated.items()
        if isinstance(amount, bool) or not isinstance(amount, int | float) or not 0 < amount < sys.maxsize:
            raise InputError(
                f"backends.{profile}.budget.{unit} must be a finite number above 0, not {amount!r}"
            )
        return cls(float(amount), unit)

    def covers(self, cost: float) -> bool:
        return cost <= self.amount * ROUNDING

    def __str__(self) -> str:
        return spell(self.amount, self.unit)


class OverBudget(InputError):
    """A run was refused before anything was sent. `offers` say what the budget would cover."""

    def __init__(self, complaint: str, offers: Sequence[str] = ()) -> None:
        super().__init__(f"{complaint}. What would fit: {', or '.join(offers)}" if offers else complaint)
        self.complaint = complaint


def largest(counts: range, fits: Callable[[int], bool]) -> int | None:
    """The last of `counts` that fits, where all before it do too."""
    too_many = bisect_left(counts, True, key=lambda count: not fits(count))
    return counts[too_many - 1] if too_many else None


@dataclass(frozen=True)
class Estimate:
    """For a whole run, at most. `shots` counts all executions. `jobs` and `cost` are None without a price."""

    backend: str
    device: str
    circuits: int
    shots: int
    jobs: int | None
    cost: float | None
    unit: str
    budget: Budget | None

    @property
    def within_budget(self) -> bool:
        return self.budget is not None and self.cost is not None and self.budget.covers(self.cost)

    def to_dict(self) -> dict[str, Any]:
        return {
            **vars(self),
            self.unit: self.cost,
            "budget": {self.budget.unit: self.budget.amount} if self.budget else None,
            "within_budget": self.within_budget,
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
