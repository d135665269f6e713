"""An IBM account that has settled on one device."""

import threading
from typing import Any

from qarp.backends.fake_devices import as_device
from qarp.backends.ibm.options import IbmOptions
from qarp.backends.ibm_cloud.account import LEAST_BUSY, Account
from qarp.devices.device import Device


class Connection:
    """`least_busy` is chosen once, and yields to the device of earlier jobs until something is sent."""

    def __init__(self, profile: str, options: IbmOptions) -> None:
        self.account = Account(profile, options.instance, options.account)
        self._name, self._free_to_move = options.device, options.device == LEAST_BUSY
        self._found: dict[str, tuple[Any, Device]] = {}
        self._choosing = threading.Lock()

    @property
    def name(self) -> str:
        """Still `least_busy` if no device has been read yet."""
        return self._name

    def prefer(self, name: str) -> None:
        with self._choosing:
            if self._free_to_move and name != LEAST_BUSY:
                self._name = name

    def commit(self) -> None:
        self._free_to_move = False

    def backend(self) -> Any:
        return self._look_up()[0]

    def device(self) -> Device:
        return self._look_up()[1]

    def _look_up(self) -> tuple[Any, Device]:
        with self._choosing:
            if self._name not in self._found:
                backend = self.account.look_up(self._name)
                self._name, self._found[backend.name] = backend.name, (backend, as_device(backend))
            return self._found[self._name]
