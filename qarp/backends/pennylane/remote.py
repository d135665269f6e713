"""A PennyLane device that isn't known to be local, and so may cost money."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from qarp.backends import ibm
from qarp.backends.base import USUAL_SHOTS, Backend, Estimates
from qarp.backends.qnodes.backend import PennyLaneBackend
from qarp.backends.qnodes.devices import Device
from qarp.backends.spending import DirectBackend, Tariff
from qarp.circuits.elementary import Elementary
from qarp.devices.device import Device as NoiseModel

_SIGN_IN = ("instance", "account")


class RemotePennyLaneBackend(DirectBackend):
    kind = "pennylane"

    def __init__(self, name: str, device: Device, shots: int, budget: object) -> None:
        super().__init__(name, device.name, shots, budget)
        self._device = device

    @cached_property
    def connection(self) -> PennyLaneBackend:
        return PennyLaneBackend(self._device, self.shots)

    def execute(self, circuit: Elementary, angles: np.ndarray) -> Estimates:
        return self.connection.with_shots(self.shots or USUAL_SHOTS).run(circuit, angles)

    def tariff(self, online: bool) -> Tariff:
        """Plugins send a job a circuit. Journalling each on its own means that a kill loses one at most."""
        tariff = super().tariff(online)
        assert isinstance(tariff, Tariff)
        return replace(tariff, circuits_per_job=1)

    def identity(self) -> dict[str, Any]:
        return super().identity() | {"options": dict(self._device.options)}

    def check(self) -> None:
        self._device.check()
        super().check()


class LiveQiskitBackend(RemotePennyLaneBackend):
    """`qiskit.remote` on a device of IBM's, signed in as the `ibm` kind does it."""

    def __init__(self, name: str, device: Device, shots: int, budget: object) -> None:
        super().__init__(name, device, shots, budget)
        account = {key: device.options[key] for key in _SIGN_IN if key in device.options}
        self._ibm = ibm.create(name, {"device": device.options["backend"], "shots": shots, **account})

    @cached_property
    def connection(self) -> PennyLaneBackend:
        options = {key: value for key, value in self._device.options.items() if key not in _SIGN_IN}
        return PennyLaneBackend(
            Device(self.device, options | {"backend": self._ibm.connection.backend()}), self.shots
        )

    def tariff(self, online: bool) -> Tariff:
        if online:
            # A sign-in that can't work should stop the run before any job is journalled.
            self._ibm.connection.account.check()
        return super().tariff(online)

    def secrets(self) -> Iterable[str]:
        return self._ibm.secrets()

    def check(self) -> None:
        super().check()
        self._ibm.connection.account.check()

    def noise_model(self) -> NoiseModel | None:
        return self._ibm.noise_model()

    def rehearsal(self) -> Backend:
        self._ibm.seed = self.seed
        return self._ibm.rehearsal()
