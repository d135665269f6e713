"""Sends circuits and their rows to IBM as Sampler jobs."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from datetime import datetime
from functools import cached_property
from importlib.util import find_spec
from typing import Any

from qarp.backends.aer import AerBackend
from qarp.backends.base import Backend
from qarp.backends.fake_devices import snapshot
from qarp.backends.ibm import programs
from qarp.backends.ibm.connection import Connection
from qarp.backends.ibm.options import IbmOptions
from qarp.backends.ibm.terms import LONGEST_JOB_SECONDS, IbmTerms
from qarp.backends.ibm_cloud import usage
from qarp.backends.ibm_cloud.account import LEAST_BUSY, runtime
from qarp.backends.orders import Loaded
from qarp.backends.spending import Job, Outcome
from qarp.backends.spending.calls import Call
from qarp.backends.spending.modes import is_dry_run
from qarp.backends.spending.packing import PackingBackend
from qarp.devices.device import Device
from qarp.support.errors import InputError
from qarp.support.progress import note

_KEEP_FIRST = ("DONE", "RUNNING", "QUEUED", "INITIALIZING", "ERROR", "CANCELLED")
_TYPICAL_SNAPSHOT = "fake_fez"
_THROTTLED = 429
_REFUSALS = {
    400: "it is invalid",
    401: "the credentials aren't accepted",
    403: "the account may not use this instance or device",
    404: "IBM doesn't have this device or program",
    409: "the instance is over its usage limit",
    413: "it is too large",
    422: "it is invalid",
}
# A sampler holds one job's cap and tag, so threads that share a backend can't share it.
_sampler: ContextVar[Any] = ContextVar("sampler")


def _tag(job: Job) -> str:
    return f"qarp-{job.id}"


class IbmBackend(PackingBackend):
    """Uses the Sampler, since the Estimator would mitigate readout errors unasked."""

    kind = "ibm"
    units = ("seconds",)
    usage_lags = True

    def __init__(self, name: str, options: IbmOptions) -> None:
        super().__init__(name, options.device, options)
        self.options = options

    @cached_property
    def connection(self) -> Connection:
        return Connection(self.name, self.options)

    @property
    def place(self) -> str:
        return self.connection.name

    def tariff(self, online: bool) -> IbmTerms:
        if online:
            device = self.connection.device()
            return IbmTerms(device.name, device, self.packs)
        if not find_spec("qiskit_ibm_runtime"):
            return IbmTerms(self.device, None, self.packs)
        stored = self._own_snapshot() or snapshot(_TYPICAL_SNAPSHOT)
        return IbmTerms(stored.name, stored, self.packs)

    def plain_identity(self) -> dict[str, Any]:
        return super().plain_identity() | {"instance": self.options.instance}

    def address(self) -> dict[str, Any]:
        return self.options.model_dump(include={"device", "instance", "account"}, exclude_none=True)

    def secrets(self) -> Iterable[str]:
        return self.connection.account.tokens

    def check(self) -> None:
        super().check()
        with self.talking():
            self.connection.account.check()

    def imitation(self) -> Backend:
        try:
            self.connection.account.check()
        except InputError as missing:
            stored = self._own_snapshot()
            # Another device's noise will do only where none was named, or for an estimate.
            if stored is None and self.device != LEAST_BUSY and not is_dry_run():
                raise
            stored = stored or snapshot(_TYPICAL_SNAPSHOT)
            note(f"{missing}. Meanwhile, the stored calibration {stored.name} stands in for the device.")
            return AerBackend(stored, self.shots)
        return AerBackend(self.connection.device(), self.shots)

    def _own_snapshot(self) -> Device | None:
        with suppress(InputError):
            return snapshot(f"fake_{self.device.partition('_')[2]}")
        return None

    def stay_with(self, earlier: list[Job]) -> None:
        if earlier:
            self.connection.prefer(earlier[0].device)

    def new_job(self, call: Call, rows: list[int], readout: list[int], shots: int | None, cost: float) -> Job:
        job = super().new_job(call, rows, readout, shots, cost)
        job.device = self.connection.name
        return job

    @contextmanager
    def sending(self, cost: float) -> Iterator[None]:
        self.connection.commit()
        self.connection.account.require_quota(cost, self.connection.name)
        device = self.connection.backend()
        batch = runtime().Batch(device) if self.options.mode == "batch" else None
        token = _sampler.set(runtime().SamplerV2(mode=batch or device))
        try:
            if _sampler.get().mode is not batch:
                raise InputError(
                    f"{self.name} can't run inside an open Session or Batch: a session bills wall time"
                )
            yield
        finally:
            _sampler.reset(token)
            if batch:
                # Its jobs run either way, and IBM closes an idle batch itself.
                with suppress(Exception):
                    batch.close()

    def hand_over(self, job: Job, sheets: list[list[Loaded]], ceiling: float) -> str:
        sampler, device = _sampler.get(), self.connection.device()
        job.device = device.name
        sampler.options.max_execution_time = int(min(ceiling, LONGEST_JOB_SECONDS))
        sampler.options.environment.job_tags = ["qarp", _tag(job)]
        pubs = [pub for sheet in sheets for pub in programs.pubs(sheet, device.qubits)]
        return sampler.run(pubs, shots=job.shots).job_id()

    def find(self, job: Job) -> list[str]:
        found = self.connection.account.service.jobs(job_tags=[_tag(job)], limit=50, descending=False)
        if len(found) > 1:
            found.sort(key=lambda each: _KEEP_FIRST.index(each.status()))
        if found and not job.remote_id:
            job.device = found[0].backend().name
        return [each.job_id() for each in found]

    def poll(self, job: Job, remote_id: str) -> Outcome | None:
        remote = self.connection.account.service.job(remote_id)
        status = remote.status()
        if status == "DONE":
            return Outcome("done", programs.read_result(remote.result(), job.sheets), ended=_ended(remote))
        if status == "ERROR":
            return Outcome("failed", reason=self._why_it_failed(job, remote))
        return Outcome("cancelled") if status == "CANCELLED" else None

    def usage(self, remote_id: str) -> float | None:
        remote = self.connection.account.service.job(remote_id)
        seconds = usage.final_seconds(remote.metrics())
        # No finished job is free, so a usage of 0 can only mean that it isn't known yet.
        return None if seconds == 0 and remote.status() == "DONE" else seconds

    def withdraw(self, remote_id: str) -> None:
        self.connection.account.service.job(remote_id).cancel()

    def throttled(self, error: Exception) -> bool:
        return _status(error) == _THROTTLED

    def refusal(self, error: Exception) -> str | None:
        cause = _REFUSALS.get(_status(error) or 0)
        return cause and f"{cause}: {error}"

    def _why_it_failed(self, job: Job, remote: Any) -> str:
        """The client tells the reason's code only through the error that it raises."""
        from qiskit_ibm_runtime.exceptions import RuntimeJobFailureError, RuntimeJobMaxTimeoutError

        try:
            remote.result()
        except RuntimeJobMaxTimeoutError:
            return f"IBM stopped it with reason 1305, so it was billed and gave no result; {self._remedy(job, remote)}"
        except RuntimeJobFailureError:
            pass
        return remote.error_message()

    def _remedy(self, job: Job, remote: Any) -> str:
        """For reason 1305, which stands both for a job's own cap and for the instance's limit."""
        with suppress(Exception):
            used = usage.final_seconds(remote.metrics())
            # No cap is below the job's estimate.
            if (used is not None and used < job.estimate) or self.connection.account.quota(job.device) == 0:
                return "the instance reached its cost limit, which must be raised on IBM's platform"
        return "raise the budget or lower the shots, unless it was the instance that reached its cost limit"


def _status(error: Exception) -> int | None:
    return getattr(error, "status_code", None) or getattr(error.__context__, "status_code", None)


def _ended(remote: Any) -> datetime | None:
    with suppress(Exception):
        return datetime.fromisoformat(remote.metrics()["timestamps"]["finished"]).astimezone()
    return None
