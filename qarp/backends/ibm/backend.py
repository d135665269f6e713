"""Sends one parametrised circuit and many rows to IBM as a Sampler job."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any

import numpy as np

from qarp.backends.base import Backend, Estimates
from qarp.backends.fake_devices import fake_backend
from qarp.backends.ibm.connection import Connection, runtime
from qarp.backends.ibm.options import LEAST_BUSY, IbmOptions
from qarp.backends.qiskit_circuits import from_bits
from qarp.backends.spending import Job, Outcome, QueuedBackend, Tariff
from qarp.backends.spending.estimate import is_dry_run
from qarp.circuits.elementary import Elementary
from qarp.devices.transpiling import REGISTER
from qarp.support.errors import InputError
from qarp.support.progress import note

EXECUTIONS_PER_JOB = 10_000_000
_SECONDS_PER_JOB, _SECONDS_PER_EXECUTION = 2, 0.00035
_LONGEST_JOB_SECONDS = 3 * 60 * 60
_KEEP_FIRST = ("DONE", "RUNNING", "QUEUED", "INITIALIZING", "ERROR", "CANCELLED")
_TYPICAL_SNAPSHOT = "fake_torino"


def _tag(job: Job) -> str:
    return f"qarp-{job.id}"


class IbmBackend(QueuedBackend):
    """Uses the Sampler, since the Estimator would mitigate readout errors unasked."""

    kind = "ibm"
    units = ("seconds",)

    def __init__(self, name: str, options: IbmOptions) -> None:
        super().__init__(name, options.device, options.shots, options.budget)
        self.options, self.timeout = options, options.timeout
        self._sampler: Any = None

    @cached_property
    def connection(self) -> Connection:
        return Connection(self.name, self.options)

    def tariff(self, online: bool) -> Tariff:
        shots = self.options.shots
        # Whole seconds, as a job's cap is: a cap rounded down could kill a job that the budget covers.
        return Tariff(
            lambda circuits: math.ceil(_SECONDS_PER_JOB + _SECONDS_PER_EXECUTION * circuits * shots),
            EXECUTIONS_PER_JOB // shots,
        )

    def identity(self) -> dict[str, Any]:
        return super().identity() | {"instance": self.options.instance}

    def address(self) -> dict[str, Any]:
        return self.options.model_dump(include={"device", "instance", "account"}, exclude_none=True)

    def secrets(self) -> Iterable[str]:
        return self.connection.tokens

    def check(self) -> None:
        super().check()
        with self.talking():
            self.connection.check()

    def imitation(self) -> Backend:
        from qarp.backends.aer import AerBackend

        try:
            self.connection.check()
        except InputError as missing:
            if (snapshot := self._snapshot()) is None:
                raise
            note(f"{missing}. Meanwhile, the stored calibration {snapshot.name} stands in for the device.")
            return AerBackend.like(snapshot, self.shots)
        return AerBackend.like(self.connection.device(), self.shots)

    def _snapshot(self) -> Any:
        try:
            return fake_backend(f"fake_{self.device.partition('_')[2]}")
        except InputError:
            # Another device's noise will do only where none was named, or for an estimate.
            return fake_backend(_TYPICAL_SNAPSHOT) if self.device == LEAST_BUSY or is_dry_run() else None

    @contextmanager
    def sending(self, circuit: Elementary, earlier: list[Job], cost: float) -> Iterator[None]:
        used_before = next((job.device for job in earlier if job.device != LEAST_BUSY), None)
        device = self.connection.device(circuit.qubits, used_before)
        self.require_room(circuit, device.name, device.num_qubits)
        self.require_shots(device.name, 1, getattr(device.configuration(), "max_shots", EXECUTIONS_PER_JOB))
        self.connection.transpile(circuit)
        self.connection.require_quota(cost)
        batch = runtime().Batch(device) if self.options.mode == "batch" else None
        try:
            self._sampler = runtime().SamplerV2(mode=batch or device)
            if self._sampler.mode is not batch:
                raise InputError(
                    f"{self.name} can't run inside an open Session or Batch: a session bills wall time"
                )
            yield
        finally:
            self._sampler = None
            if batch:
                # Its jobs run either way, and IBM closes an idle batch itself.
                with suppress(Exception):
                    batch.close()

    def submit(self, job: Job, circuit: Elementary, angles: np.ndarray, ceiling: float) -> str:
        transpiled, sampler = self.connection.transpile(circuit), self._sampler
        job.device = self.connection.device().name
        sampler.options.max_execution_time = int(min(ceiling, _LONGEST_JOB_SECONDS))
        sampler.options.environment.job_tags = ["qarp", _tag(job)]
        values = transpiled.values(angles)
        # Samplers disagree on how often to run a circuit for rows without any values.
        pubs = [(transpiled.circuit, values)] if values.size else [transpiled.circuit] * len(angles)
        return sampler.run(pubs, shots=self.shots).job_id()

    def find(self, job: Job) -> list[str]:
        found = self.connection.service.jobs(job_tags=[_tag(job)], limit=50, descending=False)
        if len(found) > 1:
            found.sort(key=lambda each: _KEEP_FIRST.index(each.status()))
        if found and not job.remote_id:
            job.device = found[0].backend().name
        return [each.job_id() for each in found]

    def poll(self, job: Job, remote_id: str) -> Outcome | None:
        remote = self.connection.service.job(remote_id)
        status = remote.status()
        if status == "DONE":
            parts = [from_bits(pub.data[REGISTER]) for pub in remote.result()]
            estimates = Estimates(*map(np.hstack, zip(*parts, strict=True)))
            # No finished job is free, so a usage of 0 can only mean that it isn't known yet.
            return Outcome("done", estimates, _usage(remote) or None)
        if status == "ERROR":
            return Outcome("failed", used=_usage(remote), reason=remote.error_message())
        return Outcome("cancelled", used=_usage(remote)) if status == "CANCELLED" else None

    def withdraw(self, remote_id: str) -> None:
        self.connection.service.job(remote_id).cancel()

    def throttled(self, error: Exception) -> bool:
        return any(getattr(each, "status_code", None) == 429 for each in (error, error.__context__))


def _usage(remote: Any) -> float | None:
    """A missing figure must not hold up a result."""
    with suppress(Exception):
        return float(remote.usage())
    return None
