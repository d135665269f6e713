"""Braket's managed simulators and QPUs."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import numpy as np

from qarp.backends.base import Backend
from qarp.backends.braket import programs, properties
from qarp.backends.braket.connection import Connection, region_of
from qarp.backends.braket.options import AwsOptions
from qarp.backends.installed import check_installed
from qarp.backends.native import NativeBackend
from qarp.backends.spending import Job, Outcome, QueuedBackend, Tariff
from qarp.circuits.elementary import Elementary
from qarp.support.errors import BackendError

_ENDINGS = {"COMPLETED": "done", "FAILED": "failed", "CANCELLED": "cancelled"}


def _marker(job: Job) -> str:
    return f"qarp-{job.id}"


def _code(error: Exception) -> str | None:
    return (getattr(error, "response", None) or {}).get("Error", {}).get("Code")


class BraketBackend(QueuedBackend):
    """A job is one task. It avoids `run_batch`, which resubmits failures, and `result()`, which hides them."""

    kind = "braket"
    units = ("dollars",)
    client_duplicates = False

    def __init__(self, name: str, options: AwsOptions) -> None:
        super().__init__(name, options.device, options.shots, options.budget)
        self.options, self.timeout = options, options.timeout
        self.noisy = "/quantum-simulator/" not in options.device

    @cached_property
    def connection(self) -> Connection:
        return Connection(self.options)

    def tariff(self, online: bool) -> Tariff:
        if not online:
            return Tariff(None, 1)
        return properties.tariff(self.connection.device.properties, self.options)

    def address(self) -> dict[str, Any]:
        return {"device": self.device, "region": self.connection.region}

    def secrets(self) -> Iterable[str | None]:
        return self.connection.secrets()

    def check(self) -> None:
        # Credentials aren't checked: looking for them can itself use the network.
        super().check()
        check_installed("braket", "braket")

    def imitation(self) -> Backend:
        if not self.noisy:
            return NativeBackend(self.shots)
        from qarp.backends.aer import AerBackend

        published = self.connection.device.properties
        if (rates := properties.rates(published)) is None:
            raise BackendError(
                f"{self.device} publishes no calibration that qarp can read; "
                "recommend for an `aer` profile with its error rates instead"
            )
        coupling = properties.coupling(published)
        return AerBackend.from_rates(
            rates, self.shots, coupling, None if coupling else published.paradigm.qubitCount
        )

    @contextmanager
    def sending(self, circuit: Elementary, earlier: list[Job], cost: float) -> Iterator[None]:
        device = self.connection.device
        if device.status == "RETIRED" or device.properties is None:
            problem = (
                "is retired" if device.status == "RETIRED" else "has limits that this Braket SDK can't read"
            )
            raise BackendError(f"{self.device} {problem}, so nothing was sent")
        self.require_room(circuit, device.name, device.properties.paradigm.qubitCount)
        self.require_shots(device.name, *device.properties.service.shotsRange)
        _ = self.connection.folder  # A bucket that can't be had should fail before any job is journalled.
        yield

    def submit(self, job: Job, circuit: Elementary, angles: np.ndarray, ceiling: float) -> str:
        bucket, prefix = self.connection.folder
        # With the job's id as the token, Braket takes a repeated request as the same task.
        return self.connection.session().create_quantum_task(
            clientToken=job.id,
            deviceArn=self.device,
            action=programs.action(circuit, angles),
            shots=self.options.shots * len(angles),
            outputS3Bucket=bucket,
            outputS3KeyPrefix=f"{prefix}/{_marker(job)}",
        )

    def find(self, job: Job) -> list[str]:
        client = self.connection.session((job.address or {}).get("region")).braket_client
        on_device = {"name": "deviceArn", "operator": "EQUAL", "values": [self.device]}
        pages = client.get_paginator("search_quantum_tasks").paginate(filters=[on_device])
        tasks = (task for page in pages for task in page["quantumTasks"])
        return [task["quantumTaskArn"] for task in tasks if _marker(job) in task["outputS3Directory"]]

    def poll(self, job: Job, remote_id: str) -> Outcome | None:
        session = self.connection.session(region_of(remote_id))
        task = session.get_quantum_task(remote_id)
        if (state := _ENDINGS.get(task["status"])) is None:
            return None
        try:
            # A program set that failed or was cancelled may still have results for some circuits.
            text = session.retrieve_s3_object_body(
                task["outputS3Bucket"], f"{task['outputS3Directory']}/results.json"
            )
            estimates, seconds = programs.read_result(text, job.readout)
        except Exception as error:
            if state == "done" or not (
                isinstance(error, ValueError) or _code(error) in ("NoSuchKey", "AccessDenied")
            ):
                raise
            return Outcome(state, reason=task.get("failureReason"))
        used = None if seconds is None else properties.billed(self.connection.device.properties, seconds)
        return Outcome(state, estimates, used, task.get("failureReason"))

    def withdraw(self, remote_id: str) -> None:
        self.connection.session(region_of(remote_id)).cancel_quantum_task(remote_id)

    def throttled(self, error: Exception) -> bool:
        return _code(error) in ("ThrottlingException", "ServiceQuotaExceededException")
