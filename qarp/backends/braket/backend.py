"""Braket's managed simulators and QPUs."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any

from qarp.backends.aer import AerBackend
from qarp.backends.base import Backend
from qarp.backends.braket import programs
from qarp.backends.braket.connection import Connection, region_of
from qarp.backends.braket.options import AwsOptions
from qarp.backends.braket.terms import BraketTerms, billed
from qarp.backends.installed import check_installed
from qarp.backends.native import NativeBackend
from qarp.backends.orders import Loaded
from qarp.backends.spending import Job, Outcome
from qarp.backends.spending.packing import PackingBackend
from qarp.support.errors import BackendError

_ENDINGS = {"COMPLETED": "done", "FAILED": "failed", "CANCELLED": "cancelled"}
_REFUSALS = (
    "ValidationException",
    "AccessDeniedException",
    "DeviceOfflineException",
    "DeviceRetiredException",
)
# Ample, since AWS refuses requests from a clock that is more than some minutes off.
_CLOCK_SKEW = timedelta(hours=1)


def _marker(job: Job) -> str:
    return f"qarp-{job.id}"


def _code(error: Exception) -> str | None:
    return (getattr(error, "response", None) or {}).get("Error", {}).get("Code")


class BraketBackend(PackingBackend):
    """A job is one task. It avoids `run_batch`, which resubmits failures, and `result()`, which hides them."""

    kind = "braket"
    units = ("dollars",)
    client_duplicates = False

    def __init__(self, name: str, options: AwsOptions) -> None:
        super().__init__(name, options.device, options)
        self.options, self.noisy = options, "/quantum-simulator/" not in options.device
        self.packs &= self.noisy

    @cached_property
    def connection(self) -> Connection:
        return Connection(self.options)

    @property
    def place(self) -> str:
        return self.device

    def tariff(self, online: bool) -> BraketTerms:
        if not online:
            return BraketTerms(self.options, None, None)
        return BraketTerms(self.options, self.connection.device.properties, self.connection.calibration)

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
        if (device := self.connection.calibration) is None:
            raise BackendError(
                f"{self.device} publishes no calibration that qarp can read; "
                "recommend for an `aer` profile with its error rates instead"
            )
        local = AerBackend(device, self.shots)
        local.max_qubits = min(local.max_qubits, device.most_connected)
        return local

    @contextmanager
    def sending(self, cost: float) -> Iterator[None]:
        device = self.connection.device
        if device.status == "RETIRED" or device.properties is None:
            problem = (
                "is retired" if device.status == "RETIRED" else "has limits that this Braket SDK can't read"
            )
            raise BackendError(f"{self.device} {problem}, so nothing was sent")
        _ = self.connection.folder  # A bucket that can't be had should fail before any job is journalled.
        yield

    def hand_over(self, job: Job, sheets: list[list[Loaded]], ceiling: float) -> str:
        bucket, prefix = self.connection.folder
        # With the job's id as the token, Braket takes a repeated request as the same task.
        return self.connection.session().create_quantum_task(
            clientToken=job.id,
            deviceArn=self.device,
            action=programs.action(sheets, self.connection.device.properties.paradigm),
            shots=(job.shots or 0) * sum(len(sheet[0].angles) for sheet in sheets),
            outputS3Bucket=bucket,
            outputS3KeyPrefix=f"{prefix}/{_marker(job)}",
        )

    def find(self, job: Job) -> list[str]:
        client = self.connection.session((job.address or {}).get("region")).braket_client
        since = (datetime.fromisoformat(job.created) - _CLOCK_SKEW).isoformat(timespec="seconds")
        filters = [
            {"name": "deviceArn", "operator": "EQUAL", "values": [self.device]},
            {"name": "createdAt", "operator": "GTE", "values": [since]},
        ]
        pages = client.get_paginator("search_quantum_tasks").paginate(filters=filters)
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
            estimates, seconds = programs.read_result(text, job.sheets)
        except Exception as error:
            if state == "done" or not (
                isinstance(error, ValueError) or _code(error) in ("NoSuchKey", "AccessDenied")
            ):
                raise
            return Outcome(state, reason=task.get("failureReason"))
        used = None if seconds is None else billed(self.connection.device.properties, seconds)
        return Outcome(state, estimates, used, task.get("failureReason"), task.get("endedAt"))

    def withdraw(self, remote_id: str) -> None:
        self.connection.session(region_of(remote_id)).cancel_quantum_task(remote_id)

    def throttled(self, error: Exception) -> bool:
        return _code(error) in ("ThrottlingException", "ServiceQuotaExceededException")

    def refusal(self, error: Exception) -> str | None:
        if _code(error) not in _REFUSALS:
            return None
        failures = getattr(error, "response", {}).get("programSetValidationFailures") or []
        reasons = dict.fromkeys(reason for failure in failures for reason in failure.get("errors") or ())
        return "; ".join([*reasons, str(error)])
