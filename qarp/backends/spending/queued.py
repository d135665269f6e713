"""Remote devices with a queue and job ids, whose jobs outlive the process that sent them."""

import time
from abc import abstractmethod
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from itertools import chain, repeat
from typing import NamedTuple, TypeVar

import numpy as np

from qarp.backends.base import Backend, Estimates
from qarp.backends.native import NativeBackend
from qarp.backends.orders import Loaded
from qarp.backends.spending.job import Job
from qarp.backends.spending.journal import Journal
from qarp.backends.spending.modes import is_dry_run
from qarp.backends.spending.remote import RemoteBackend
from qarp.circuits.elementary import Elementary, GateCounts
from qarp.devices.device import Device
from qarp.support.errors import BackendError, InputError, QarpError
from qarp.support.progress import note

Answer = TypeVar("Answer")

RETRY_PAUSES = (0.5, 2.0, 8.0, 30.0)
# How often the last pause is repeated while throttled. IBM counts jobs by the minute, across a user's processes.
_THROTTLED_RETRIES = 8
LONG_WAIT = 5.0
_FIRST_POLL_PAUSE, _LONGEST_POLL_PAUSE = 0.1, 15.0
_PICK_UP = "the same command picks it up"


class Outcome(NamedTuple):
    """How a job ended: `done`, `failed` or `cancelled`. `used` is the reported cost, in the backend's unit."""

    state: str
    estimates: Estimates | None = None
    used: float | None = None
    reason: str | None = None
    ended: datetime | None = None


class JobQueue(RemoteBackend):
    """A subclass needs `hand_over`, `find`, `poll`, `withdraw` and `address`."""

    timeout: float | None = None
    """Seconds to wait for one job."""
    client_duplicates = True
    """Whether one `hand_over` can make several jobs, as it does when a client retries without a token."""

    @abstractmethod
    def hand_over(self, job: Job, sheets: list[list[Loaded]], ceiling: float) -> str:
        """Send the job, marked with `job.id` and capped at `ceiling` if possible. Returns the provider's id."""

    @abstractmethod
    def find(self, job: Job) -> list[str]:
        """The provider's ids of all jobs marked with `job.id`, the one most worth keeping first."""

    @abstractmethod
    def poll(self, job: Job, remote_id: str) -> Outcome | None:
        """How the job ended, or None while it waits or runs."""

    @abstractmethod
    def withdraw(self, remote_id: str) -> None:
        """Ask the provider to cancel a job."""

    def usage(self, remote_id: str) -> float | None:
        """Where `usage_lags`, the final usage of a job that has ended, or None until there is one."""
        return None

    def imitation(self) -> Backend:
        """A local backend with the device's noise and wiring. Reading its calibration submits nothing."""
        raise InputError(f"{self.name} has no local imitation, and recommending on it would cost money")

    @cached_property
    def _imitation(self) -> Backend:
        with self.talking():
            return self.imitation()

    def rehearsal(self) -> Backend:
        try:
            backend = self._imitation.seeded(self.seed)
        except BackendError as error:
            if not is_dry_run():
                raise
            if self._use.prices_readable is not False:
                note(f"{error}. This dry run goes on without the device's noise, limits and current price.")
            self._use.prices_readable = False
            backend = NativeBackend().seeded(self.seed)
        backend.name = self.name
        return backend.with_shots(self.shots) if self.shots else backend

    def noise_model(self) -> Device | None:
        return self.rehearsal().noise_model()

    def routed_counts(self, circuit: Elementary) -> GateCounts:
        return self.rehearsal().routed_counts(circuit)

    def throttled(self, error: Exception) -> bool:
        """Whether the provider turned a request down only for now."""
        return False

    def refusal(self, error: Exception) -> str | None:
        """The provider's reason, if it turned a job down for good and so can't have accepted it."""
        return None

    def send(self, job: Job, sheets: list[list[Loaded]], ceiling: float, journal: Journal) -> None:
        def attempt() -> None:
            try:
                job.remote_id, job.state = self.hand_over(job, sheets, ceiling), "queued"
            except QarpError:
                raise
            except Exception as error:
                if (reason := self.refusal(error)) and not self._arrived_earlier(job):
                    job.used = 0.0
                    job.finish("failed", reason=self.describe(f"it was refused: {reason}"))
                    return journal.save(job)
                # The answer may be all that was lost.
                self.recover(job, journal)
                if not job.remote_id:
                    raise
            else:
                journal.save(job)
                self.recover(job, journal)

        self._patiently(attempt, f"didn't confirm job {job.id}", self.throttled)

    def _arrived_earlier(self, job: Job) -> bool:
        """A client that resends by itself may have had its first request accepted, and only a later one refused."""
        with suppress(Exception):
            return self.client_duplicates and bool(self.find(job))
        return False

    def recover(self, job: Job, journal: Journal) -> None:
        if job.remote_id and not self.client_duplicates:
            return
        found = [each for each in self._ask(job, lambda: self.find(job)) if each not in job.duplicates]
        if job.remote_id and job.remote_id not in found:
            found.append(job.remote_id)
        if found in ([], [job.remote_id]):
            return
        job.remote_id, job.state = found[0], "queued"
        journal.save(job)
        for duplicate in found[1:]:
            note(f"{self.name}: job {job.id} arrived twice; cancelling the copy, {duplicate}")
            self._stop(job, duplicate)
            job.duplicates.append(duplicate)
            journal.save(job)

    def collect(self, job: Job, journal: Journal) -> None:
        started, told = time.monotonic(), False
        for pause in _poll_pauses():
            if self._settle(job, journal):
                return
            waited = time.monotonic() - started
            if self.timeout is not None and waited >= self.timeout:
                raise BackendError(
                    f"job {job.id} on {job.device} hasn't finished after {self.timeout:g} s; "
                    f"{_PICK_UP}, and `qarp jobs cancel {job.id}` cancels it"
                )
            if waited >= LONG_WAIT and not told:
                note(
                    f"{self.name}: waiting for job {job.id} on {job.device}. If you stop, it still runs and is "
                    f"billed: {_PICK_UP}, and `qarp jobs cancel {job.id}` cancels it"
                )
                self._look_again(job, journal)
                told = True
            time.sleep(pause if self.timeout is None else min(pause, self.timeout - waited))

    def update_usage(self, job: Job, journal: Journal) -> None:
        if (used := self._final_usage(job)) is not None:
            journal.mark(job, used=used)

    def _final_usage(self, job: Job) -> float | None:
        """With that of its duplicates. A missing figure must not hold up a result."""
        with suppress(Exception):
            parts = [self.usage(each) for each in (job.remote_id, *job.duplicates) if each]
            return None if None in parts else sum(part or 0.0 for part in parts)
        return None

    def cancel(self, job: Job, journal: Journal) -> None:
        """Cancel an open job. If it has finished in the meantime, its result is kept."""
        with self.talking(), journal.locked(job.call.request):
            journal.refresh(job)
            if job.open:
                self.recover(job, journal)
            if job.state == "sending":
                job.finish("cancelled", reason="it never arrived")
                journal.save(job)
            elif job.open and job.remote_id:
                self._stop(job, job.remote_id)
                self._settle(job, journal)

    def _stop(self, job: Job, remote_id: str) -> None:
        def attempt() -> None:
            try:
                self.withdraw(remote_id)
            except Exception:
                # Providers refuse to cancel what has already ended.
                if self.poll(job, remote_id) is None:
                    raise

        self._ask(job, attempt)

    def _look_again(self, job: Job, journal: Journal) -> None:
        """A copy can be slow to show in the provider's listing. Failing to look must not lose the result."""
        with journal.locked(job.call.request), suppress(BackendError):
            journal.refresh(job)
            if job.open:
                self.recover(job, journal)

    def _settle(self, job: Job, journal: Journal) -> bool:
        """Record the job's outcome, if it has one yet."""
        polled = job.remote_id
        outcome = self._outcome(job, polled)
        if outcome is None:
            return False
        with journal.locked(job.call.request):
            self._look_again(job, journal)
            if job.state == "done":
                return True
            if job.remote_id != polled:
                return False
            copies = list(filter(None, (self._outcome(job, duplicate) for duplicate in job.duplicates)))
            best = next((each for each in (outcome, *copies) if each.state == "done"), outcome)
            job.finish(best.state, best.estimates, best.reason and self.describe(best.reason), best.ended)
            if self.usage_lags:
                job.used = self._final_usage(job)
            elif copies or outcome.used is not None:
                own = job.estimate if outcome.used is None else outcome.used
                job.used = own + sum(copy.used or 0 for copy in copies)
            journal.save(job)
        return True

    def _outcome(self, job: Job, remote_id: str | None) -> Outcome | None:
        assert remote_id
        return self._ask(job, lambda: self.poll(job, remote_id))

    def _ask(self, job: Job, question: Callable[[], Answer]) -> Answer:
        """Make a request that is safe to repeat, patiently."""
        return self._patiently(question, f"gives no news of job {job.id}", lambda error: True)

    def _patiently(
        self, action: Callable[[], Answer], complaint: str, worth_retrying: Callable[[Exception], bool]
    ) -> Answer:
        pauses, further = iter(RETRY_PAUSES), repeat(RETRY_PAUSES[-1], _THROTTLED_RETRIES)
        while True:
            try:
                return action()
            except QarpError:
                raise
            except Exception as error:
                pause = next(chain(pauses, further) if self.throttled(error) else pauses, None)
                if pause is None or not worth_retrying(error):
                    raise BackendError(
                        f"{self.name} {complaint} ({self.describe(error)}); {_PICK_UP}"
                    ) from None
                time.sleep(pause)


class QueuedBackend(JobQueue):
    """For a device that runs one circuit at a time. A subclass writes `submit` in place of `hand_over`."""

    @abstractmethod
    def submit(self, job: Job, circuit: Elementary, angles: np.ndarray, ceiling: float) -> str:
        """As `hand_over`, for a job of one circuit with a row of angles for each of `job.rows`."""

    def hand_over(self, job: Job, sheets: list[list[Loaded]], ceiling: float) -> str:
        (((circuit, _, angles),),) = sheets
        return self.submit(job, circuit, angles, ceiling)


def _poll_pauses() -> Iterator[float]:
    pause = _FIRST_POLL_PAUSE
    while True:
        yield pause
        pause = min(pause * 1.5, _LONGEST_POLL_PAUSE)
