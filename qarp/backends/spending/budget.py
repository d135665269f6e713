"""A profile's budget, and what one run has spent of it."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from qarp.support.errors import InputError

_ROUNDING = 1 + 1e-9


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
        return cost <= self.amount * _ROUNDING

    def __str__(self) -> str:
        return spell(self.amount, self.unit)


@dataclass
class Allowance:
    """One run's spending. `announced` is the estimate for the run, less what the journal has supplied.

    `overrun` is the most by which a job's usage has exceeded its estimate; later estimates are scaled by it.
    """

    profile: str
    budget: Budget
    announced: float
    spent: float = 0.0
    bought: bool = False
    overrun: float = 1.0

    def require_whole_run(self) -> None:
        if not self.budget.covers(self.announced):
            raise InputError(
                f"the run needs about {spell(self.announced, self.budget.unit)}, but the budget of "
                f"{self.profile} is {self.budget}; nothing was sent"
            )

    def approve(self, estimate: float) -> None:
        """Refuse unless jobs of this estimated cost may be sent now."""
        if not self.bought:
            self.require_whole_run()
        expected, unit = estimate * self.overrun, self.budget.unit
        if not self.budget.covers(self.spent + expected):
            raise InputError(
                f"stopped before passing the budget of {self.profile}, {self.budget}: the run has used "
                f"{spell(self.spent, unit)} and its next step needs about {spell(expected, unit)}; "
                "the results so far are kept"
            )
        self.bought = True

    def ceilings(self, estimates: list[float]) -> list[float]:
        """The most that each of these jobs may use: its share of what is left."""
        left, whole = (self.budget.amount - self.spent) * _ROUNDING, sum(estimates)
        return [left * (estimate / whole if whole else 1 / len(estimates)) for estimate in estimates]

    def settle(self, estimate: float, used: float | None, typical: bool) -> None:
        """Replace a job's estimate, which was counted as spent when it was sent, with its reported usage."""
        if used is not None:
            self.spent += used - estimate
            if typical and estimate:
                self.overrun = max(self.overrun, used / estimate)
