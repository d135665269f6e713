"""The keys of a `pennylane` profile."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import Field, JsonValue, model_validator

from qarp.backends.base import USUAL_SHOTS, Backend
from qarp.backends.config.options import Options, Shots, parse
from qarp.backends.qnodes.backend import PennyLaneBackend
from qarp.backends.qnodes.devices import BRAKET_DENSITY, BRAKET_LOCAL, QISKIT_REMOTE, TAKE_CHANNELS, Device
from qarp.backends.rates import Rates

_SET_BY_QARP = ("wires", "shots", "default_shots", "seed", "seed_simulator")


class PennyLaneOptions(Options):
    device: str
    shots: Shots | None = None
    noise: Rates | None = None
    options: dict[str, JsonValue] = Field(default_factory=dict)
    budget: Any = None

    @model_validator(mode="before")
    @classmethod
    def _noise_is_kept(cls, keys: dict[str, Any]) -> dict[str, Any]:
        noise = keys.get("noise")
        if isinstance(noise, dict) and "device" in noise:
            raise ValueError("PennyLane's devices lose part of a device's 'noise'; use kind: aer")
        if noise and "device" in keys and keys["device"] not in TAKE_CHANNELS:
            raise ValueError(
                f"this device would drop 'noise'; use kind: aer, or the device {' or '.join(TAKE_CHANNELS)}"
            )
        return keys

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for key in self.options:
            if key in _SET_BY_QARP:
                raise ValueError(f"'options.{key}' is set by qarp; use the profile's 'shots', or --seed")
            if "noise" in key or key == "readout_prob":
                raise ValueError(f"'options.{key}' may be dropped by the device; use the profile's 'noise'")
        if self.noise and self.device == BRAKET_LOCAL and self.target.options["backend"] != BRAKET_DENSITY:
            raise ValueError(f"'noise' needs 'options.backend' to be {BRAKET_DENSITY}")
        if self.device == QISKIT_REMOTE:
            if not isinstance(self.options.get("backend"), str):
                raise ValueError(
                    "'options.backend' should name a backend, such as fake_manila or aer_simulator"
                )
            if not self.target.local and not self.options.get("instance"):
                raise ValueError("'options.instance' is missing; without it IBM's client may pick a paid one")
        if self.budget is not None and self.target.local:
            raise ValueError("'budget' is only for remote devices, and this one is local")
        return self

    @property
    def target(self) -> Device:
        needed = {"backend": BRAKET_DENSITY} if self.noise and self.device == BRAKET_LOCAL else {}
        return Device(self.device, needed | self.options)


def create(name: str, options: Mapping[str, Any]) -> Backend:
    chosen = parse(PennyLaneOptions, name, options)
    device, shots = chosen.target, chosen.shots or USUAL_SHOTS
    if not device.local:
        from qarp.backends.pennylane.remote import LiveQiskitBackend, RemotePennyLaneBackend

        device.check()
        kind = LiveQiskitBackend if device.name == QISKIT_REMOTE else RemotePennyLaneBackend
        return kind(name, device, shots, chosen.budget)
    rates = chosen.noise if chosen.noise and chosen.noise.noisy else None
    return PennyLaneBackend(device, shots if device.needs_shots else chosen.shots, rates)
