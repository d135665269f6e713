"""Signs in to IBM Quantum, and settles on one device."""

import os
from functools import cached_property
from types import ModuleType
from typing import Any

from qarp.backends.ibm.options import LEAST_BUSY, IbmOptions
from qarp.backends.qiskit_circuits import Transpiler
from qarp.support.errors import BackendError, InputError, require, unknown


def runtime() -> ModuleType:
    return require("qiskit_ibm_runtime", "qiskit")


class Connection:
    """Contacts nothing until `service` is used. The client itself reads the credentials."""

    def __init__(self, profile: str, options: IbmOptions) -> None:
        self._profile, self._options = profile, options
        self._device: Any = None
        self.tokens: list[str] = []

    def check(self) -> None:
        if not self._options.instance:
            # Left to choose, the client may pick an instance that bills.
            raise InputError(
                f"{self._profile} names no instance; add `instance:`, with its name or CRN, to the profile"
            )
        account = self._options.account
        saved = runtime().QiskitRuntimeService.saved_accounts()
        self.tokens = [os.environ.get("QISKIT_IBM_TOKEN", ""), *(each["token"] for each in saved.values())]
        if account and account not in saved:
            raise InputError(f"{self._profile}: `account` must be one that Qiskit has saved: {list(saved)}")
        if not any(self.tokens):
            raise InputError(
                f"{self._profile} has no IBM credentials; set QISKIT_IBM_TOKEN, "
                "or save an account with QiskitRuntimeService.save_account"
            )

    @cached_property
    def service(self) -> Any:
        self.check()
        options = self._options
        source = {"name": options.account} if options.account else {"channel": "ibm_quantum_platform"}
        return runtime().QiskitRuntimeService(instance=options.instance, **source)

    def device(self, qubits: int | None = None, used_before: str | None = None) -> Any:
        """Chosen once. `least_busy` yields to the device on which an interrupted run began."""
        if self._device is None:
            name = used_before if used_before and self._options.device == LEAST_BUSY else self._options.device
            self._device = self._look_up(name, qubits)
        return self._device

    @cached_property
    def transpile(self) -> Transpiler:
        return Transpiler(self.device().target)

    def require_quota(self, seconds: float) -> None:
        """The client would only warn, and leave the job in the queue."""
        usage = self.service.usage()
        left = 0 if usage.get("usage_limit_reached") else usage.get("usage_remaining_seconds")
        if left is not None and left < seconds:
            raise BackendError(
                f"the instance of {self._profile} has {left:g} seconds of its quota left, "
                f"and the next jobs need about {seconds:g}; they weren't sent"
            )

    def _look_up(self, name: str, qubits: int | None) -> Any:
        from qiskit.providers.exceptions import QiskitBackendNotFoundError

        try:
            if name == LEAST_BUSY:
                return self.service.least_busy(min_num_qubits=qubits)
            return self.service.backend(name)
        except QiskitBackendNotFoundError:
            if name == LEAST_BUSY or not (names := [each.name for each in self.service.backends()]):
                wide = f" with {qubits} qubits" if qubits else ""
                raise BackendError(f"{self._profile} reaches no device{wide} that is online") from None
            raise unknown("IBM device", name, [LEAST_BUSY, *names]) from None
