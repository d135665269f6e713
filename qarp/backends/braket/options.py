"""The keys of a `braket` profile, which depend on whether its device is local."""

from typing import Self

from pydantic import Field, field_validator, model_validator

from qarp.backends.config.options import Options, Shots
from qarp.backends.rates import Rates
from qarp.backends.spending.packing import PackingOptions

LOCAL_DEVICES = ("local", "braket_sv", "braket_dm")


class LocalOptions(Options):
    """`local` is `braket_dm` with noise, and `braket_sv` without. No `shots` gives exact values."""

    device: str = "local"
    shots: Shots | None = 1024
    noise: Rates = Rates()

    @field_validator("device")
    @classmethod
    def _known(cls, device: str) -> str:
        if device not in LOCAL_DEVICES:
            raise ValueError(f"choose from: {', '.join(LOCAL_DEVICES)}, or a device's ARN")
        return device

    @model_validator(mode="after")
    def _keeps_its_noise(self) -> Self:
        if self.device == "braket_sv" and self.noise.noisy:
            raise ValueError("braket_sv can't simulate noise; use the device local or braket_dm")
        return self


class AwsOptions(PackingOptions):
    """Prices are in dollars. Devices don't publish `task_price`; `shot_price` is for when none can be read."""

    device: str = Field(pattern=r"^arn:aws[\w-]*:braket:[\w-]*:\d*:device/.+")
    region: str | None = Field(None, pattern=r"^[a-z0-9-]+$")
    s3: str | None = Field(None, pattern=r"^s3://[^/]+")
    task_price: float = Field(0.30, strict=True, ge=0)
    shot_price: float | None = Field(None, strict=True, gt=0)
