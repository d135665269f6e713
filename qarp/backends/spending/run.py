"""What the calls under one outermost `reserve` share."""

import threading
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property

from qarp.backends.costs import Estimate, OverBudget, spell
from qarp.backends.orders import Demand
from qarp.backends.spending.budget import Allowance
from qarp.backends.spending.calls import Call
from qarp.backends.spending.job import Job
from qarp.backends.spending.journal import Journal
from qarp.backends.spending.tariff import Pricing
from qarp.support.errors import InputError
from qarp.support.progress import note

# Seconds before each request for late usage: a minute in all, and 3.5 s where it only serves the journal.
USAGE_PAUSES = (0.0, 0.5, 1.0, 2.0, 4.0, 8.0, 15.0, 30.0)
_BRIEF_REQUESTS = 4
_MOST_JOBS_NAMED = 8


@dataclass
class Run:
    """One command or method on a remote backend, with its budget and the `jobs` that it sent or relied on.

    `backend` stands for the backend and all of its copies. Prices are read only once something must be bought.
    `unreported` jobs have ended, and their usage is still to come. `split` says whether a job has been split.
    Worker threads of one run take turns through `lock`, so that each sees what the others have spent.
    """

    backend: object
    journal: Journal
    allowance: Allowance
    read_prices: Callable[[], Pricing]
    announce: Callable[[Pricing], Estimate]
    offers: Callable[[], list[str]]
    update_usage: Callable[[Job, Journal], None]
    jobs: dict[str, Job] = field(default_factory=dict)
    unreported: list[Job] = field(default_factory=list)
    split: bool = False
    lock: threading.RLock = field(default_factory=threading.RLock)
    _finished: list[tuple[Call, list[Call]]] = field(default_factory=list)
    _savings: Counter[tuple[Demand, Demand]] = field(default_factory=Counter)
    _resumed: bool = False

    @cached_property
    def pricing(self) -> Pricing:
        return self.read_prices()

    @cached_property
    def _estimate(self) -> Estimate:
        return self.announce(self.pricing)

    def credit(self, announced: Demand, missing: Demand, jobs: list[Job]) -> None:
        """The journal's `jobs` have cut a call down to `missing`."""
        self._savings[announced, missing] += 1
        if jobs and not self._resumed:
            self._resumed = True
            note(f"{self.allowance.profile}: {_origin(jobs)}, from the journal, at no new cost")

    def require_whole_budget(self) -> None:
        """Refuse unless the budget covers all that was announced, less what the journal has supplied."""
        estimate, profile, budget = self._estimate, self.allowance.profile, self.allowance.budget
        if estimate.cost is None:
            raise InputError(
                f"the price of {estimate.device} can't be read, so nothing was sent to {profile}"
            )
        saved = sum(
            times * (self._cost(whole) - self._cost(rest)) for (whole, rest), times in self._savings.items()
        )
        if not budget.covers(needed := estimate.cost - saved):
            raise OverBudget(
                f"the run needs about {spell(needed, budget.unit)}, but the budget of {profile} is {budget}; "
                "nothing was sent",
                self.offers(),
            )
        self.allowance.unsent = needed

    def wait_for_usage(self, briefly: bool = False) -> None:
        """Ask for the usage of the `unreported` jobs until it is final, or for a limited time."""
        for pause in USAGE_PAUSES[: _BRIEF_REQUESTS if briefly else None]:
            if not self.unreported:
                return
            time.sleep(pause)
            for job in self.unreported:
                self.update_usage(job, self.journal)
                self.allowance.settle(job)
            self.unreported = [job for job in self.unreported if job.used is None]

    def record(self, call: Call, finished_calls: list[Call]) -> None:
        """Add a call to a backend's `finished_calls`, which other runs may be adding to as well."""
        finished_calls.append(call)
        self._finished.append((call, finished_calls))

    def abandon(self) -> None:
        """The run was cut short. Trying again must meet the same jobs, and not count as a repeat."""
        for call, finished_calls in self._finished:
            finished_calls.remove(call)
        if open_ids := [job.id for job in self.jobs.values() if job.open]:
            named = " ".join(open_ids) if len(open_ids) <= _MOST_JOBS_NAMED else "--all"
            note(
                f"{self.allowance.profile}: {spell(len(open_ids), 'jobs')} may still run and be billed. "
                f"The same command resumes the run, and `qarp jobs cancel {named}` cancels what is waiting"
            )

    def close(self) -> None:
        """The run is complete: to repeat it is a replay, and no longer a resumption."""
        self.wait_for_usage(briefly=True)
        for job in self.jobs.values():
            if job.state == "done" and not job.delivered:
                self.journal.mark(job, delivered=True)

    def _cost(self, demand: Demand) -> float:
        return sum(parcel.cost or 0 for parcel in self.pricing.parcels(demand))


def _origin(jobs: list[Job]) -> str:
    if times := [job.measured for job in jobs if job.results]:
        return f"using values that were measured on {spell_time(min(times))}"
    return f"picking up jobs that were sent on {spell_time(datetime.fromisoformat(jobs[0].created))}"


def spell_time(time: datetime) -> str:
    return f"{time.astimezone(UTC):%Y-%m-%d at %H:%M} UTC"
