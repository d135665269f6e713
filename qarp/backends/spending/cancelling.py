"""Cancels journalled jobs. It needs no profile, since each job records how to reach it."""

import json
from collections.abc import Sequence

from qarp import registry
from qarp.backends.base import Backend
from qarp.backends.spending.job import Job
from qarp.backends.spending.journal import Journal
from qarp.backends.spending.queued import JobQueue
from qarp.support.errors import BackendError, InputError, QarpError
from qarp.support.progress import note


def cancel_jobs(ids: Sequence[str] | None) -> list[Job]:
    """Cancel these jobs, or all open ones, and return them. One that can't be reached doesn't spare the rest."""
    journal = Journal()
    known = journal.jobs()
    jobs = [job for job in known if job.open] if ids is None else [_named(known, each) for each in ids]
    backends: dict[str, Backend] = {}
    problems = []
    for job in jobs:
        try:
            if job.open:
                _cancel(job, journal, backends)
        except QarpError as error:
            problems.append(f"job {job.id}: {error}")
    if problems:
        raise BackendError(f"{len(problems)} of {len(jobs)} jobs couldn't be cancelled; {problems[0]}")
    return jobs


def _named(jobs: list[Job], name: str) -> Job:
    for job in jobs:
        if name in (job.id, job.remote_id, job.remote_id and job.remote_id.rpartition("/")[2]):
            return job
    raise InputError(f"the journal has no job {name!r}; `qarp jobs` lists them")


def _cancel(job: Job, journal: Journal, backends: dict[str, Backend]) -> None:
    place = json.dumps([job.kind, job.address])
    if job.address is not None and place not in backends:
        backends[place] = registry.backend_kinds[job.kind].create(job.profile, job.address)
    if isinstance(backend := backends.get(place), JobQueue):
        backend.cancel(job, journal)
        if job.open:
            note(f"job {job.id} was asked to stop, but hasn't yet; cancel it again to see how it ended")
        return
    with journal.locked(job.call.request):
        journal.refresh(job)
        if job.open:
            job.finish("cancelled", reason="it has no id, so stop it in the provider's console")
            journal.save(job)
