"""The keys of an `ibm` profile."""

from typing import Literal

from pydantic import Field

from qarp.backends.ibm_cloud.account import LEAST_BUSY
from qarp.backends.spending.packing import PackingOptions


class IbmOptions(PackingOptions):
    """`account` names one of the accounts that Qiskit has saved."""

    device: str = Field(LEAST_BUSY, min_length=1)
    instance: str | None = Field(None, min_length=1)
    account: str | None = Field(None, min_length=1)
    mode: Literal["job", "batch"] = "job"
