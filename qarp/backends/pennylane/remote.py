"""A PennyLane device that isn't known to be local, and so may cost money."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from qarp.backends.base import Backend, Estimates
from qarp.backends.native import NativeBackend
from qarp.backends.pennylane.backend import PennyLaneBackend
from qarp.backends.pennylane.devices import QISKIT_REMOTE, Device
from qarp.backends.spending import DirectBackend, Tariff
from qarp.circuits.elementary import Elementary
from qarp.support.progress import note


class RemotePennyLaneBackend(DirectBackend):
    kind = "pennylane"

    def __init__(self, name: str, device: Device, shots: int, budget: object) -> None:
        super().__init__(name, device.name, shots, budget)
        self._device = device

    @cached_property
    def connection(self) -> PennyLaneBackend:
        # The copy of the device is the one that comes to hold the provider's client.
        return PennyLaneBackend(replace(self._device), self.shots)

    def execute(self, circuit: Elementary, angles: np.ndarray) -> Estimates:
        return self.connection.run(circuit, angles)

    def tariff(self, online: bool) -> Tariff:
        """Plugins send a job a circuit. Journalling each on its own means that a kill loses one at most."""
        return replace(super().tariff(online), circuits_per_job=1)

    def identity(self) -> dict[str, Any]:
        return super().identity() | {"options": dict(self._device.options)}

    def check(self) -> None:
        self._device.check()
        super().check()

    def rehearsal(self) -> Backend:
        if self._device.name == QISKIT_REMOTE:
            from qarp.backends import ibm

            options = self._device.options
            keys = {"device": options["backend"], "instance": options["instance"], "shots": self.shots}
            stand_in = ibm.create(self.name, keys).rehearsal()
        else:
            note(f"qarp doesn't know the noise of {self.device}, so it rehearses with shot noise alone")
            stand_in = NativeBackend(self.shots)
        stand_in.name, stand_in.seed = self.name, self.seed
        return stand_in
