"""What one run has spent of its budget."""

from dataclasses import dataclass

from qarp.backends.costs import ROUNDING, Budget, spell
from qarp.support.errors import InputError


@dataclass
class Allowance:
    """`overrun` is the most by which a job's usage has exceeded its estimate; later estimates are scaled by it."""

    profile: str
    budget: Budget
    spent: float = 0.0
    bought: bool = False
    overrun: float = 1.0

    def approve(self, estimate: float) -> None:
        """Refuse unless jobs of this estimated cost may be sent now."""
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
        left, whole = (self.budget.amount - self.spent) * ROUNDING, sum(estimates)
        return [left * (estimate / whole if whole else 1 / len(estimates)) for estimate in estimates]

    def settle(self, estimate: float, used: float | None, typical: bool) -> None:
        """Replace a job's estimate, which was counted as spent when it was sent, with its reported usage."""
        if used is not None:
            self.spent += used - estimate
            if typical and estimate:
                self.overrun = max(self.overrun, used / estimate)
