"""Signs in to IBM Quantum and reads its devices. It submits nothing."""

import os
from contextlib import suppress
from functools import cached_property
from importlib.metadata import version
from types import ModuleType
from typing import Any

from qarp.backends.fake_devices import as_device
from qarp.backends.ibm_cloud import usage
from qarp.backends.secrecy import discreetly
from qarp.devices.device import Device
from qarp.support.errors import BackendError, InputError, MissingExtraError, require, unknown

LEAST_BUSY = "least_busy"
# The first release that speaks version 2026-04-15 of IBM's interface.
_LEAST_RUNTIME = (0, 48)
# A few, since a job that failed or is still pending shows no rate.
_JOBS_FOR_RATE = 5


def runtime() -> ModuleType:
    return require("qiskit_ibm_runtime", "qiskit")


class Account:
    """Contacts nothing until `service` is used. The client itself reads the credentials.

    `saved_as` names one of the accounts that Qiskit has saved.
    """

    def __init__(self, profile: str, instance: str | None, saved_as: str | None) -> None:
        self._profile, self._instance, self._saved_as = profile, instance, saved_as
        self.tokens: list[str] = []

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        """Credentials stay out of copies and pickles."""
        return Account, (self._profile, self._instance, self._saved_as)

    def check(self) -> None:
        if self._instance in (None, "", "auto"):
            raise InputError(
                f"{self._profile} names no instance; set `instance:` in the profile to a name or CRN, "
                "since without one, or with `auto`, IBM's client may pick one that bills"
            )
        self._check_sign_in()

    def _check_sign_in(self) -> None:
        saved = runtime().QiskitRuntimeService.saved_accounts()
        self.tokens = [os.environ.get("QISKIT_IBM_TOKEN", ""), *(each["token"] for each in saved.values())]
        if self._saved_as and self._saved_as not in saved:
            raise InputError(f"{self._profile}: `account` must be one that Qiskit has saved: {list(saved)}")
        if not any(self.tokens):
            raise InputError(
                f"{self._profile} has no IBM credentials; set QISKIT_IBM_TOKEN, "
                "or save an account with QiskitRuntimeService.save_account"
            )
        installed = version("qiskit-ibm-runtime")
        if tuple(map(int, installed.split(".")[:2])) < _LEAST_RUNTIME:
            raise MissingExtraError(
                f"{self._profile} needs qiskit-ibm-runtime {'.'.join(map(str, _LEAST_RUNTIME))} or later, and this "
                f"is {installed}, whose interface IBM is ending; install qarp[qiskit] without pennylane-qiskit, "
                "which holds it back, and run circuits with kind: ibm"
            )

    @cached_property
    def service(self) -> Any:
        """It takes any instance, so that a job which was sent with `auto` can still be fetched or cancelled."""
        self._check_sign_in()
        source = {"name": self._saved_as} if self._saved_as else {"channel": "ibm_quantum_platform"}
        return runtime().QiskitRuntimeService(instance=self._instance, **source)

    def look_up(self, name: str) -> Any:
        """Qiskit's backend for a device."""
        self.check()
        service = self.service
        from qiskit.providers.exceptions import QiskitBackendNotFoundError

        try:
            return service.least_busy() if name == LEAST_BUSY else service.backend(name)
        except QiskitBackendNotFoundError:
            if name == LEAST_BUSY or not (names := [each.name for each in service.backends()]):
                raise BackendError(f"{self._profile} reaches no device that is online") from None
            raise unknown("IBM device", name, [LEAST_BUSY, *names]) from None

    def calibration(self, name: str) -> Device:
        with discreetly(self._profile, lambda: self.tokens):
            return as_device(self.look_up(name))

    def quota(self, device: str) -> float | None:
        """The seconds on this device that the instance has left, or None if it has no limit."""
        found = self.service.usage()
        if found.get("usage_limit_reached"):
            return 0.0
        if (seconds := found.get("usage_remaining_seconds")) is not None:
            return seconds
        units = found.get("usage_remaining_ru")
        return units and units / self._units_per_second(device)

    def require_quota(self, seconds: float, device: str) -> None:
        """The client would only warn, and leave the job in the queue."""
        if (left := self.quota(device)) is not None and left < seconds:
            raise BackendError(
                f"the instance of {self._profile} has {round(left, 2):g} seconds of its quota left, "
                f"and the next jobs need about {seconds:g}; they weren't sent"
            )

    def _units_per_second(self, device: str) -> float:
        """IBM fixes no rate, so this is the one that it last billed the instance on this device."""
        with suppress(Exception):
            for job in self.service.jobs(limit=_JOBS_FOR_RATE, backend_name=device, pending=False):
                metrics = job.metrics()
                if (seconds := usage.final_seconds(metrics)) and (units := metrics["usage"].get("value")):
                    return units / seconds
        return usage.USUAL_UNITS_PER_SECOND
