"""The keys of an `ibm` profile."""

from typing import Any, Literal

from pydantic import Field

from qarp.backends.config.options import Options, Shots

LEAST_BUSY = "least_busy"


class IbmOptions(Options):
    """`account` names one of the accounts that Qiskit has saved. `timeout` is in seconds, for each job."""

    device: str = Field(LEAST_BUSY, min_length=1)
    instance: str | None = Field(None, min_length=1)
    account: str | None = Field(None, min_length=1)
    mode: Literal["job", "batch"] = "job"
    shots: Shots = 1024
    budget: Any = None
    timeout: float | None = Field(None, strict=True, gt=0)
