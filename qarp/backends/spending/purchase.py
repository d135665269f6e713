"""One call of `run` on a remote device: take what the journal has, and buy the rest."""

from dataclasses import dataclass, field
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

from qarp.backends.base import Estimates
from qarp.backends.spending.budget import Allowance
from qarp.backends.spending.calls import Call
from qarp.backends.spending.estimate import Tariff
from qarp.backends.spending.journal import Job, Journal
from qarp.circuits.elementary import Elementary
from qarp.support.errors import BackendError
from qarp.support.progress import note

if TYPE_CHECKING:
    from qarp.backends.spending.remote import RemoteBackend

_METERED_JOBS_AT_ONCE = 16


@dataclass
class Run:
    """What the calls under one outermost `reserve` share. `jobs` are those that it sent or relied on."""

    journal: Journal
    tariff: Tariff
    allowance: Allowance
    jobs: dict[str, Job] = field(default_factory=dict)
    resumed: bool = False


@dataclass
class Purchase:
    backend: "RemoteBackend"
    run: Run
    call: Call
    circuit: Elementary
    angles: np.ndarray
    _written_off: dict[str, Job] = field(default_factory=dict)
    _looked: bool = False

    def complete(self) -> Estimates:
        journal = self.run.journal
        while True:
            with journal.locked(self.call.request):
                jobs = self._look_up()
                results = {row: result for job in jobs for row, result in job.results.items()}
                if len(results) == len(self.angles):
                    return Estimates(*np.array([results[row] for row in range(len(results))]).T)
                sent = [] if self._failures(jobs) else self._send(self._unsent(jobs))
            # Even after a failure, the other jobs are paid for: bring their results home first.
            for job in sent:
                self.backend.collect(job, journal)
                self.run.allowance.settle(job.estimate, job.used, typical=not job.duplicates)
            for job in jobs:
                if job.state == "queued":
                    self.backend.collect(job, journal)
            if failures := self._failures([*jobs, *sent]):
                raise _failure(failures[0])

    def _look_up(self) -> list[Job]:
        jobs = self.run.journal.jobs_of(self.call)
        first, self._looked = not self._looked, True
        if first:
            # Only a failure that an earlier run reported, or a cancellation, is bought again.
            self._written_off = {
                job.id: job for job in jobs if job.unsuccessful and job.id not in self.run.jobs
            }
        for job in jobs:
            if job.open:
                self.backend.recover(job, self.run.journal)
        self.run.jobs.update({job.id: job for job in jobs if job.id not in self._written_off})
        if first and (supplied := len(self.angles) - len(self._missing(jobs))):
            tariff, rows = self.run.tariff, len(self.angles)
            self.run.allowance.announced -= tariff.cost(rows) - tariff.cost(rows - supplied)
            if not self.run.resumed:
                note(f"{self.backend.name}: using jobs from the journal, which cost nothing again")
            self.run.resumed = True
        return jobs

    def _failures(self, jobs: list[Job]) -> list[Job]:
        return [job for job in jobs if job.unsuccessful and job.id not in self._written_off]

    def _missing(self, jobs: list[Job], covering: tuple[str, ...] = ("queued",)) -> list[int]:
        covered = {row for job in jobs for row in (job.rows if job.state in covering else job.results)}
        return [row for row in range(len(self.angles)) if row not in covered]

    def _unsent(self, jobs: list[Job]) -> list[Job]:
        """Jobs that never arrived keep their id, so that a late arrival is still seen as a duplicate."""
        rows = self._missing(jobs, covering=("queued", "sending"))
        remaining = iter(rows)
        fresh = [
            self._new_job(list(islice(remaining, size))) for size in self.run.tariff.job_sizes(len(rows))
        ]
        return [job for job in jobs if job.state == "sending"] + fresh

    def _new_job(self, rows: list[int]) -> Job:
        backend, estimate = self.backend, self.run.tariff.cost(len(rows))
        where = backend.name, backend.kind, backend.device, backend.address()
        return Job(
            self.call,
            rows,
            [int(wire) for wire in self.circuit.readout],
            *where,
            backend.shots,
            backend.unit,
            estimate,
        )

    def _send(self, jobs: list[Job]) -> list[Job]:
        if not jobs:
            return []
        allowance, journal, first = self.run.allowance, self.run.journal, not self.run.allowance.bought
        allowance.approve(sum(job.estimate for job in jobs))
        if self.run.tariff.metered:
            # The first job goes alone, to show how far the estimate can be trusted.
            jobs = jobs[: 1 if first else _METERED_JOBS_AT_ONCE]
        rows, cost = {row for job in jobs for row in job.rows}, sum(job.estimate for job in jobs)
        for old in self._written_off.values():
            if rows.intersection(old.rows):
                note(f"{self.backend.name}: buying job {old.id} again, which ended as {old.state}")
        sent = []
        with self.backend.sending(self.circuit, list(self.run.jobs.values()), cost):
            for job, ceiling in zip(jobs, allowance.ceilings([job.estimate for job in jobs]), strict=True):
                journal.save(job)
                self.run.jobs[job.id] = job
                allowance.spent += job.estimate
                self.backend.send(job, self.circuit, self.angles[job.rows], ceiling, journal)
                sent.append(job)
                if job.unsuccessful:
                    break
        return sent


def _failure(job: Job) -> BackendError:
    ending = "failed" if job.state == "failed" else "was cancelled"
    why = f" ({job.reason})" if job.reason else ""
    return BackendError(f"job {job.id} on {job.device} {ending}{why}; run the command again to buy it anew")
