"""One order on a remote device: take what the journal has, and buy the rest."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple, Protocol

import numpy as np

from qarp.backends.costs import largest
from qarp.backends.orders import Loaded, Order, Samples
from qarp.backends.spending.calls import Call
from qarp.backends.spending.job import Job, layout_of
from qarp.backends.spending.journal import Journal
from qarp.backends.spending.modes import choice_for_old_results
from qarp.backends.spending.run import Run, spell_time
from qarp.backends.spending.tariff import Parcel, Pricing
from qarp.support.errors import BackendError, InputError
from qarp.support.progress import note

_METERED_JOBS_AT_ONCE = 16
# Devices are calibrated about daily, so older values no longer say how the device does now.
FRESH_FOR = timedelta(days=1)


class Seller(Protocol):
    """What a purchase needs of a `RemoteBackend`, which says what each method does."""

    name: str
    packs: bool
    usage_lags: bool

    def new_job(
        self, call: Call, rows: list[int], readout: list[int], shots: int | None, cost: float
    ) -> Job: ...
    def stay_with(self, earlier: list[Job]) -> None: ...
    def sending(self, cost: float) -> AbstractContextManager[None]: ...
    def send(self, job: Job, sheets: list[list[Loaded]], ceiling: float, journal: Journal) -> None: ...
    def recover(self, job: Job, journal: Journal) -> None: ...
    def collect(self, job: Job, journal: Journal) -> None: ...


class Shipment(NamedTuple):
    job: Job
    sheets: list[list[Loaded]]
    parcel: Parcel


@dataclass
class Purchase:
    """A job's `rows` are samples of the order. `announced` is the order that the run's estimate counted."""

    seller: Seller
    run: Run
    call: Call
    order: Order
    announced: Order
    read_prices: Callable[[], Pricing]
    _written_off: dict[str, Job] = field(default_factory=dict)
    _outdated: dict[str, Job] = field(default_factory=dict)
    _plan_is_new: bool = False
    _looked: bool = False

    @cached_property
    def _pricing(self) -> Pricing:
        """The seller's own, since it may be a copy with other shots than the run began with."""
        return self.read_prices()

    def complete(self) -> Samples:
        has_waited = False
        while True:
            with self.run.journal.locked(self.call.request):
                jobs = self._look_up()
                if not self._missing(jobs, covering=()):
                    self._commit()
                    return self._samples(jobs)
                shipments = [] if self._failures(jobs) else self._unsent(jobs)
                must_wait = not has_waited and self._depends_on_late_usage(shipments)
                sent = [] if must_wait else self._send(shipments)
            # Even after a failure, the other jobs are paid for: bring their results home first.
            for job in [*sent, *(job for job in jobs if job.state == "queued")]:
                self._collect(job)
            if failures := self._failures([*jobs, *sent]):
                raise _failure(failures[0])
            # Outside this request's lock, since recording the usage takes the locks of other requests.
            if must_wait:
                self.run.wait_for_usage()
            has_waited = must_wait

    def _collect(self, job: Job) -> None:
        if job.open:
            self.seller.collect(job, self.run.journal)
        self.run.allowance.settle(job)
        if job.used is None and self.seller.usage_lags:
            self.run.unreported.append(job)

    def _depends_on_late_usage(self, shipments: list[Shipment]) -> bool:
        """Whether the budget is tight while earlier jobs count at their caps."""
        if not (shipments and self.run.unreported):
            return False
        allowance, parcels = self.run.allowance, [each.parcel for each in shipments]
        return not (allowance.covers(parcels) and allowance.is_safe(parcels[0]))

    def _look_up(self) -> list[Job]:
        jobs = self.run.journal.jobs_of(self.call)
        first, self._looked = not self._looked, True
        if first:
            self._outdated = (
                {job.id: job for job in jobs} if to_be_bought_anew(jobs, self.seller.name) else {}
            )
            # Only a failure that an earlier run reported, or a cancellation, is bought again.
            self._written_off = {
                job.id: job for job in jobs if job.unsuccessful and job.id not in self.run.jobs
            }
            self._adopt_plan()
        jobs = [job for job in jobs if job.id not in self._outdated]
        for job in jobs:
            if job.open:
                self.seller.recover(job, self.run.journal)
        self.run.jobs.update({job.id: job for job in jobs if job.id not in self._written_off})
        self.seller.stay_with(jobs)
        if first and (supplying := [job for job in jobs if job.results or job.state == "queued"]):
            self.run.credit(self.announced.demand(), self.order.demand(self._missing(jobs)), supplying)
        return jobs

    def _adopt_plan(self) -> None:
        if self.order.repeats is not None:
            earlier = None if self._outdated else self.run.journal.planned(self.call, self.order)
            self.order, self._plan_is_new = earlier or self.order, earlier is None

    def _commit(self) -> None:
        """Nothing changes in the journal until the purchase is sure to go ahead."""
        while self._outdated:
            self.run.journal.mark(self._outdated.popitem()[1], replaced=True)
        if self._plan_is_new:
            self.run.journal.save_plan(self.call, self.order)
            self._plan_is_new = False

    def _samples(self, jobs: list[Job]) -> Samples:
        values, errors = np.empty((2, len(self.order.cells)))
        places = [""] * len(values)
        for job in jobs:
            ran_at = job.places
            for row, result in job.results.items():
                (values[row], errors[row]), places[row] = result, ran_at[row]
        return Samples.of(
            self.order, values, errors, places, self.seller.packs and all(j.layout for j in jobs)
        )

    def _failures(self, jobs: list[Job]) -> list[Job]:
        return [job for job in jobs if job.unsuccessful and job.id not in self._written_off]

    def _missing(self, jobs: list[Job], covering: tuple[str, ...] = ("queued",)) -> list[int]:
        covered = {row for job in jobs for row in (job.rows if job.state in covering else job.results)}
        return [row for row in range(len(self.order.cells)) if row not in covered]

    def _unsent(self, jobs: list[Job]) -> list[Shipment]:
        """A job that never arrived keeps its id, so that a late arrival is still seen as a duplicate."""
        again = []
        for job in (job for job in jobs if job.state == "sending"):
            self.run.allowance.release(job)
            fresh, *rest = self._pack(job.rows)
            if not rest and (fresh.job.rows, fresh.job.sheets) == (job.rows, job.sheets):
                job.estimate, job.delivered = fresh.job.estimate, False
                again.append(fresh._replace(job=job))
            else:
                # Under one id with two layouts, the wrong qubits could be read.
                job.finish("cancelled", reason="it never arrived, and its qubits are no longer the best")
                self.run.journal.save(job)
                self._written_off[job.id] = job
        return again + self._pack(self._missing(jobs, covering=("queued", "sending")))

    def _pack(self, rows: list[int]) -> list[Shipment]:
        if not rows:
            return []
        if not self.run.allowance.bought:
            self.run.require_whole_budget()
        order, shipments = self.order, []
        parcels = self._pricing.parcels(order.demand(rows))
        dealt = order.deal([sheet for parcel in parcels for sheet in parcel.sheets], rows)
        for parcel in parcels:
            hands = [next(dealt) for _ in parcel.sheets]
            sheets = list(map(order.load, parcel.sheets, hands))
            samples = np.concatenate([hand.ravel() for hand in hands]).tolist()
            readout = [int(wire) for wire in sheets[0][0].circuit.readout]
            assert parcel.cost is not None
            job = self.seller.new_job(self.call, samples, readout, order.shots, parcel.cost)
            job.layout, job.delivered = layout_of(sheets), False
            shipments.append(Shipment(job, sheets, parcel))
        return shipments

    def _first_part(self, shipment: Shipment) -> list[Shipment]:
        """The part of a job to send ahead, where a slow device could use up the budget on it and return nothing.

        It is the most circuits that are sure to finish, and its usage shows whether the rest will fit.
        """
        (job, sheets, parcel), allowance = shipment, self.run.allowance
        if not parcel.reserve or allowance.is_safe(parcel) or allowance.has_measured(parcel):
            return []
        if self.run.split or job.id in self.run.jobs:  # A job that is journalled already must keep its rows.
            return []
        ends = list(accumulate(len(copies) for copies in sheets for _ in copies[0].angles))

        def is_safe(circuits: int) -> bool:
            return allowance.is_safe(
                self._pricing.parcels(self.order.demand(job.rows[: ends[circuits - 1]]))[0]
            )

        if not (circuits := largest(range(1, len(ends)), is_safe)):
            return []
        self.run.split = True
        return self._pack(job.rows[: ends[circuits - 1]])

    def _send(self, shipments: list[Shipment]) -> list[Job]:
        """Send as many as may be in flight together. The caller comes back for the rest."""
        if not shipments:
            return []
        allowance, journal, first = self.run.allowance, self.run.journal, not self.run.allowance.bought
        allowance.approve([each.parcel for each in shipments])
        total = sum(each.job.estimate for each in shipments)
        if self._pricing.metered:
            # The first job goes alone, to show how far the estimate can be trusted.
            shipments = shipments[: 1 if first else _METERED_JOBS_AT_ONCE]
        shipments = self._first_part(shipments[0]) or shipments
        ceilings = allowance.ceilings([each.parcel for each in shipments])
        shipments = shipments[: len(ceilings)]
        rows = {row for each in shipments for row in each.job.rows}
        for old in self._written_off.values():
            if rows.intersection(old.rows) and old.id not in self._outdated:
                note(f"{self.seller.name}: buying job {old.id} again, which ended as {old.state}")
        sent = []
        with self.seller.sending(total):
            self._commit()
            for (job, sheets, parcel), ceiling in zip(shipments, ceilings, strict=True):
                journal.save(job)
                self.run.jobs[job.id] = job
                allowance.charge(job, parcel, ceiling)
                self.seller.send(job, sheets, ceiling, journal)
                sent.append(job)
                if job.unsuccessful:
                    break
        return sent


def to_be_bought_anew(jobs: list[Job], profile: str) -> bool:
    """An unfinished run resumes at any age. An old, finished one needs the user's choice."""
    done = [job for job in jobs if job.state == "done"]
    covered = {row for job in jobs for row in job.results}
    finished = done and all(job.delivered for job in done) and all(covered.issuperset(j.rows) for j in jobs)
    if not finished or datetime.now(UTC) - (measured := max(job.measured for job in done)) <= FRESH_FOR:
        return False
    if (choice := choice_for_old_results()) is None:
        raise InputError(
            f"{profile} ran this on {spell_time(measured)}, over a day ago, and nothing was sent now; pass "
            "--old-results reuse for those values, or --old-results buy to pay for new ones "
            "(in Python: with qarp.backends.spending.old_results(...))"
        )
    return choice == "buy"


def _failure(job: Job) -> BackendError:
    ending = "failed" if job.state == "failed" else "was cancelled"
    why = f" ({job.reason})" if job.reason else ""
    return BackendError(f"job {job.id} on {job.device} {ending}{why}; run the command again to buy it anew")
