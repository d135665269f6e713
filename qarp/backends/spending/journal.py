"""The journal: a file for each job, written before the job is sent. docs/hardware.md gives the format."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock

from qarp.backends.base import Estimates
from qarp.backends.spending.calls import Call
from qarp.support.documents import expect, reading_document, write_document
from qarp.support.errors import InputError
from qarp.support.files import state_folder
from qarp.support.progress import note

VERSION = 1
OPEN_STATES = ("sending", "queued")
STATES = (*OPEN_STATES, "done", "failed", "cancelled")
_MOST_BYTES = 1_000_000_000


@dataclass
class Job:
    """Some `rows` of one call. `values` and `errors` have None for a row without a result.

    `address` holds the profile options, never secret, from which `kind` can reach the job again.
    """

    call: Call
    rows: list[int]
    readout: list[int]
    profile: str
    kind: str
    device: str
    address: dict[str, Any] | None
    shots: int | None
    unit: str
    estimate: float
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    created: str = field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="milliseconds"))
    state: str = "sending"
    remote_id: str | None = None
    duplicates: list[str] = field(default_factory=list)
    used: float | None = None
    reason: str | None = None
    values: list[float | None] | None = None
    errors: list[float | None] | None = None

    @property
    def open(self) -> bool:
        return self.state in OPEN_STATES

    @property
    def unsuccessful(self) -> bool:
        return self.state in ("failed", "cancelled")

    @property
    def results(self) -> dict[int, tuple[float, float]]:
        """The value and standard error of each row that has them."""
        rows = zip(self.rows, self.values or (), self.errors or (), strict=False)
        return {row: (value, error or 0.0) for row, value, error in rows if value is not None}

    def summary(self) -> dict[str, Any]:
        """What `qarp jobs --json` shows."""
        hidden = ("call", "rows", "readout", "address", "values", "errors")
        shown = {name: value for name, value in vars(self).items() if name not in hidden}
        return {"id": self.id, "circuits": len(self.rows), **shown}

    def finish(self, state: str, estimates: Estimates | None = None, reason: str | None = None) -> None:
        """Close the job. NaN marks a row without a result, and a job with such a row has failed."""
        if estimates is not None and np.shape(estimates.values) == (len(self.rows),):
            self.values, self.errors = (
                [float(x) if np.isfinite(x) else None for x in xs] for xs in estimates
            )
        if state == "done" and (missing := len(self.rows) - len(self.results)):
            state, reason = "failed", reason or f"{missing} of {len(self.rows)} circuits gave no result"
        elif len(self.results) == len(self.rows):
            state, reason = "done", None
        self.state, self.reason = state, reason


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
        return sorted((job for job in jobs if call.matches(job.call)), key=lambda job: job.created)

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

    def _path(self, job: Job) -> Path:
        return self.folder / job.call.request / f"{job.id}.json"

    def _read(self, path: Path) -> Job:
        if path in self._done:
            return self._done[path]
        with reading_document(path, "job", VERSION, _MOST_BYTES) as content:
            job = Job(Call(**content.pop("call")), **content)
            expect(job.state in STATES, "state")
            expect(path == self._path(job), "file name")
            expect(job.state != "done" or len(job.results) == len(job.rows), "results")
        if job.state == "done":
            self._done[path] = job
        return job
