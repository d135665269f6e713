"""The base of a backend that changes how another is used."""

from copy import copy
from typing import TYPE_CHECKING, Any, Self

from qarp.backends.base import Backend, ShotsChoice
from qarp.circuits.elementary import Elementary, GateCounts

if TYPE_CHECKING:
    from qarp.devices.device import Device


def forwarded(name: str) -> Any:
    return property(
        lambda self: getattr(self.inner, name), lambda self, value: setattr(self.inner, name, value)
    )


class Wrapper(Backend):
    """Everything about the device is `inner`'s."""

    inner: Backend
    name, seed, shots, noisy, remote, max_qubits = map(
        forwarded, ("name", "seed", "shots", "noisy", "remote", "max_qubits")
    )

    def seeded(self, seed: int) -> Self:
        return self._around(self.inner.seeded(seed))

    def with_shots(self, shots: ShotsChoice) -> Self:
        return self._around(self.inner.with_shots(shots))

    def _around(self, inner: Backend) -> Self:
        wrapper = copy(self)
        wrapper.inner = inner
        return wrapper

    def noise_model(self) -> "Device | None":
        return self.inner.noise_model()

    def routed_counts(self, circuit: Elementary) -> GateCounts:
        return self.inner.routed_counts(circuit)

    def check(self) -> None:
        self.inner.check()
