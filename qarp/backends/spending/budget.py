"""What one run has spent of its budget, and the most that its next jobs may use."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from qarp.backends.costs import ROUNDING, Budget, spell
from qarp.backends.spending.job import Job
from qarp.backends.spending.tariff import MOST_OVERRUN, Parcel
from qarp.support.errors import InputError

# A capped job can overrun a little more than the earlier ones did, and would then return nothing.
# A larger margin stops runs that would have finished.
_OVERRUN_MARGIN = 1.04
# A job's usage is a guide to jobs up to this many times its size. In a much smaller one, overhead hides the rest.
_COMPARABLE_SIZE = 2.0


class _Charge(NamedTuple):
    """A job whose usage isn't known yet."""

    job: Job
    parcel: Parcel
    ceiling: float

    @property
    def amount(self) -> float:
        """A capped job, and each duplicate of it, may have used its whole cap."""
        return self.ceiling * (1 + len(self.job.duplicates)) if self.parcel.capped else self.job.estimate


@dataclass
class Allowance:
    """A run's account. `unsent` is the estimate of what the run has announced and not yet sent.

    `overrun` is the most by which a job's usage has exceeded what was expected; later jobs are scaled by it.
    """

    profile: str
    budget: Budget
    unsent: float = 0.0
    bought: bool = False
    overrun: float = 1.0
    _settled: float = 0.0
    _largest_settled: float = 0.0
    _charges: dict[str, _Charge] = field(default_factory=dict)

    @property
    def _unreported(self) -> float:
        return sum(charge.amount for charge in self._charges.values())

    @property
    def _left(self) -> float:
        return self.budget.amount * ROUNDING - self._settled - self._unreported

    def covers(self, parcels: Sequence[Parcel]) -> bool:
        return sum(map(self._need, parcels)) <= self._left

    def is_safe(self, parcel: Parcel) -> bool:
        """Whether this job would finish within what is left even on a very slow device."""
        return self._safe_ceiling(parcel) <= self._left

    def has_measured(self, parcel: Parcel) -> bool:
        """Whether `overrun` rests on a job of comparable size."""
        return _COMPARABLE_SIZE * self._largest_settled >= (parcel.expected or 0)

    def approve(self, parcels: Sequence[Parcel]) -> None:
        """Refuse unless these jobs may be sent now."""
        if not self.covers(parcels):
            unit, used = self.budget.unit, spell(self._settled, self.budget.unit)
            if self._charges:
                used += f", plus up to {spell(self._unreported, unit)} that the provider hasn't reported,"
            raise InputError(
                f"stopped before passing the budget of {self.profile}, {self.budget}: the run has used {used} "
                f"and its next step needs about {spell(sum(map(self._need, parcels)), unit)}; "
                "the results so far are kept, and the same command buys only the rest"
            )
        self.bought = True

    def ceilings(self, parcels: Sequence[Parcel]) -> list[float]:
        """The most that each job may use, for as many of the first ones as can be in flight together."""
        left, costs = self._left, [parcel.cost or 0.0 for parcel in parcels]
        if not parcels[0].capped:
            return [left * (cost / sum(costs) if any(costs) else 1 / len(costs)) for cost in costs]
        # A cap counts as spent until the usage is reported, so the run's later jobs keep their share.
        share, caps = left / max(self.unsent, sum(costs)), list[float]()
        for parcel, cost in zip(parcels, costs, strict=True):
            cap = max(math.floor(share * cost), self._safe_ceiling(parcel))
            if sum(caps) + cap > left:
                break
            caps.append(cap)
        return caps or [math.floor(left)]

    def charge(self, job: Job, parcel: Parcel, ceiling: float) -> None:
        """Count a job that is about to be sent."""
        self._charges[job.id] = _Charge(job, parcel, ceiling)
        self.unsent -= job.estimate

    def release(self, job: Job) -> None:
        """Stop counting a job that never arrived."""
        self._charges.pop(job.id, None)

    def settle(self, job: Job) -> None:
        """Count a job that has ended at its reported usage. A capped one without any stays at its cap."""
        if (charge := self._charges.get(job.id)) is None or (job.used is None and charge.parcel.capped):
            return
        del self._charges[job.id]
        self._settled += job.estimate if job.used is None else job.used
        expected = charge.parcel.expected or job.estimate
        if job.used and expected and not job.duplicates:
            if charge.parcel.capped and float(job.used).is_integer():
                # The provider may have rounded up, which is no sign of a slow device.
                expected = math.ceil(expected)
            self.overrun = max(self.overrun, job.used / expected)
            self._largest_settled = max(self._largest_settled, expected)

    def _need(self, parcel: Parcel) -> float:
        cost = parcel.cost or 0.0
        if parcel.expected is None:
            return cost * self.overrun
        return max(cost, math.ceil(parcel.expected * self.overrun * _OVERRUN_MARGIN))

    def _safe_ceiling(self, parcel: Parcel) -> float:
        return max(self._need(parcel), math.ceil(MOST_OVERRUN * (parcel.expected or 0)))
