"""Signs in to IBM Quantum and reads its devices. It submits nothing."""

import os
from functools import cached_property
from types import ModuleType
from typing import Any

from qarp.backends.fake_devices import as_device
from qarp.backends.secrecy import discreetly
from qarp.devices.device import Device
from qarp.support.errors import BackendError, InputError, require, unknown

LEAST_BUSY = "least_busy"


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
        if not self._instance:
            # Left to choose, the client may pick an instance that bills.
            raise InputError(
                f"{self._profile} names no instance; add `instance:`, with its name or CRN, to the profile"
            )
        saved = runtime().QiskitRuntimeService.saved_accounts()
        self.tokens = [os.environ.get("QISKIT_IBM_TOKEN", ""), *(each["token"] for each in saved.values())]
        if self._saved_as and self._saved_as not in saved:
            raise InputError(f"{self._profile}: `account` must be one that Qiskit has saved: {list(saved)}")
        if not any(self.tokens):
            raise InputError(
                f"{self._profile} has no IBM credentials; set QISKIT_IBM_TOKEN, "
                "or save an account with QiskitRuntimeService.save_account"
            )

    @cached_property
    def service(self) -> Any:
        self.check()
        source = {"name": self._saved_as} if self._saved_as else {"channel": "ibm_quantum_platform"}
        return runtime().QiskitRuntimeService(instance=self._instance, **source)

    def look_up(self, name: str) -> Any:
        """Qiskit's backend for a device."""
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

    def require_quota(self, seconds: float) -> None:
        """The client would only warn, and leave the job in the queue."""
        usage = self.service.usage()
        left = 0 if usage.get("usage_limit_reached") else usage.get("usage_remaining_seconds")
        if left is not None and left < seconds:
            raise BackendError(
                f"the instance of {self._profile} has {left:g} seconds of its quota left, "
                f"and the next jobs need about {seconds:g}; they weren't sent"
            )
