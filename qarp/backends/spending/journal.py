"""The journal: a file for each job, written before the job is sent. docs/hardware.md gives the format."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
from filelock import FileLock

from qarp.backends.orders import Order
from qarp.backends.spending.calls import Call
from qarp.backends.spending.job import STATES, Job
from qarp.support.documents import expect, reading_document, write_document
from qarp.support.errors import InputError
from qarp.support.files import state_folder
from qarp.support.progress import note

VERSION = 2
_MOST_BYTES = 1_000_000_000


class Journal:
    """Jobs are filed by request, and each request has a lock that processes share."""

    def __init__(self) -> None:
        self.folder = state_folder() / "jobs"
        self._locks: dict[str, FileLock] = {}
        self._done: dict[Path, Job] = {}

    @contextmanager
    def locked(self, request: str) -> Iterator[None]:
        """Held from looking a call up until its jobs are sent. The system frees it if the process dies."""
        if request not in self._locks:
            self._locks[request] = FileLock(self.folder / request / "lock")
        try:
            (self.folder / request).mkdir(parents=True, exist_ok=True)
            held = self._locks[request].acquire()
        except OSError as error:
            raise InputError(f"can't write the job journal {self.folder}: {error.strerror}") from error
        with held:
            yield

    def knows(self, request: str) -> bool:
        return any((self.folder / request).glob("*.json"))

    def jobs_of(self, call: Call) -> list[Job]:
        """Oldest first. A damaged file is an error here, since it may stand for a job that was paid for."""
        jobs = map(self._read, (self.folder / call.request).glob("*.json"))
        return sorted(
            (job for job in jobs if call.matches(job.call) and not job.replaced), key=lambda job: job.created
        )

    def jobs(self) -> list[Job]:
        """Every job that can be read, oldest first."""
        jobs = []
        for path in self.folder.glob("*/*.json"):
            try:
                jobs.append(self._read(path))
            except InputError as error:
                note(f"skipped: {error}")
        return sorted(jobs, key=lambda job: job.created)

    def refresh(self, job: Job) -> None:
        """Take over what other processes have recorded. Call it with the lock held."""
        vars(job).update(vars(self._read(self._path(job))))

    def save(self, job: Job) -> None:
        path = self._path(job)
        with self.locked(job.call.request):
            # A slower process must not replace a result with older news.
            if path.exists() and self._read(path).state == "done":
                self.refresh(job)
            else:
                write_document(path, "job", VERSION, asdict(job), _MOST_BYTES)

    def mark(self, job: Job, **fields: object) -> None:
        """Change only these fields of a job that has ended."""
        with self.locked(job.call.request):
            self._done.pop(self._path(job), None)
            self.refresh(job)
            vars(job).update(fields)
            write_document(self._path(job), "job", VERSION, asdict(job), _MOST_BYTES)
            self._done.pop(self._path(job), None)

    def planned(self, call: Call, order: Order) -> Order | None:
        """`order` with the shots and repeats that an earlier run of the call began with, if there was one."""
        if (path := self._plan_path(call)) is None:
            return None
        with reading_document(path, "plan", VERSION, _MOST_BYTES) as content:
            repeats = np.array(content["repeats"], int)
            expect(repeats.shape == (order.starts[-1],) and repeats.min() >= 0, "repeats")
            return replace(order, shots=content["shots"], repeats=repeats)

    def save_plan(self, call: Call, order: Order) -> None:
        """Call it with the lock held."""
        path = self._plan_path(call) or self.folder / call.request / f"{secrets.token_hex(8)}.plan"
        content = {"call": asdict(call), "shots": order.shots, "repeats": order.repeats}
        write_document(path, "plan", VERSION, content, _MOST_BYTES)

    def _plan_path(self, call: Call) -> Path | None:
        for path in (self.folder / call.request).glob("*.plan"):
            with reading_document(path, "plan", VERSION, _MOST_BYTES) as content:
                if call.matches(Call(**content["call"])):
                    return path
        return None

    def _path(self, job: Job) -> Path:
        return self.folder / job.call.request / f"{job.id}.json"

    def _read(self, path: Path) -> Job:
        if path in self._done:
            return self._done[path]
        with reading_document(path, "job", VERSION, _MOST_BYTES) as content:
            job = Job(Call(**content.pop("call")), **content)
            expect(job.state in STATES, "state")
            expect(path == self._path(job), "file name")
            expect(job.measured.tzinfo and len(job.places) == len(job.rows), "time or layout")
            expect(job.state != "done" or len(job.results) == len(job.rows), "results")
        if job.state == "done":
            self._done[path] = job
        return job
