"""The keys of an `aer` profile."""

from collections.abc import Mapping
from functools import lru_cache, partial
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from qarp.backends.aer.backend import AerBackend, Calibration, Simulator
from qarp.backends.aer.packed import PackedAerBackend
from qarp.backends.base import Backend
from qarp.backends.config.options import Options, Shots, parse
from qarp.backends.fake_devices import check_fake, is_fake, snapshot
from qarp.backends.ibm_cloud.account import Account
from qarp.backends.rates import Rates
from qarp.devices.device import Device

_MOST_STRENGTH = 1000
_MOST_QUBITS = 1000

Qubit = Annotated[int, Field(strict=True, ge=0, lt=_MOST_QUBITS)]


class Noise(Rates):
    """A device's calibration, or else rates."""

    device: str | None = None
    instance: str | None = None
    account: str | None = None
    strength: Annotated[float, Field(strict=True, ge=0, le=_MOST_STRENGTH)] = 1.0

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if self.device and (rates := self.model_fields_set & set(Rates.model_fields)):
            raise ValueError(f"a device brings its own noise, so {min(rates)!r} would be ignored")
        if (self.instance or self.account) and not self.live:
            raise ValueError(
                "'instance' and 'account' are only for a live device, whose name starts with ibm_"
            )
        return self

    @property
    def live(self) -> bool:
        return (self.device or "").startswith("ibm_")


class AerOptions(Options):
    shots: Shots | None = 1024
    noise: Noise = Noise()
    simulator: Simulator = "auto"
    pack: Annotated[bool, Field(strict=True)] = False
    coupling: Annotated[tuple[tuple[Qubit, Qubit], ...], Field(min_length=1)] | None = None
    qubits: Annotated[int, Field(strict=True, ge=1, le=_MOST_QUBITS)] | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.noise.device is not None and not (self.noise.live or is_fake(self.noise.device)):
            raise ValueError("'noise.device' should be a name such as fake_manila, or ibm_fez for a live one")
        if self.noise.device and (self.coupling or self.qubits):
            raise ValueError("a device brings its own 'coupling' and 'qubits'")
        if any(a == b for a, b in self.coupling or ()):
            raise ValueError("each pair in 'coupling' needs two different qubits")
        if self.coupling and self.qubits and max(map(max, self.coupling)) >= self.qubits:
            raise ValueError(f"'coupling' goes past the {self.qubits} qubits, which are numbered from 0")
        return self


def create(name: str, options: Mapping[str, Any]) -> Backend:
    chosen = parse(AerOptions, name, options)
    kind = PackedAerBackend if chosen.pack else AerBackend
    return kind(_source(name, chosen), chosen.shots, chosen.noise.strength, chosen.simulator)


def _source(name: str, chosen: AerOptions) -> Device | Calibration:
    noise = chosen.noise
    if not noise.device:
        return _rates_device(noise, chosen.coupling, chosen.qubits)
    if not noise.live:
        return Calibration(partial(snapshot, noise.device), partial(check_fake, noise.device))
    account = Account(name, noise.instance, noise.account)
    return Calibration(partial(account.calibration, noise.device), account.check)


# A device that outlives its backend keeps its routed circuits for the next one.
_rates_device = lru_cache(maxsize=16)(Rates.as_device)
