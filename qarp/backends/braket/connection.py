"""Sessions with AWS. The client reads the credentials from AWS's own stores."""

import os
from contextlib import suppress
from functools import cached_property
from typing import Any

from qarp.backends.braket.options import AwsOptions
from qarp.backends.braket.properties import calibration
from qarp.devices.device import Device
from qarp.support.errors import require

_SECRET_VARIABLES = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")
_FALLBACK_REGION = "us-east-1"


def region_of(arn: str) -> str:
    return arn.split(":")[3]


class Connection:
    def __init__(self, options: AwsOptions) -> None:
        self._options = options
        self._sessions: dict[str, Any] = {}

    @cached_property
    def region(self) -> str:
        """A QPU has its own. A managed simulator is in several."""
        chosen = region_of(self._options.device) or self._options.region or os.environ.get("AWS_REGION")
        return chosen or require("boto3", "braket").Session().region_name or _FALLBACK_REGION

    def session(self, region: str | None = None) -> Any:
        region = region or self.region
        if region not in self._sessions:
            aws, boto3 = require("braket.aws", "braket"), require("boto3", "braket")
            self._sessions[region] = aws.AwsSession(boto3.Session(region_name=region))
        return self._sessions[region]

    @cached_property
    def device(self) -> Any:
        return require("braket.aws", "braket").AwsDevice(self._options.device, self.session())

    @cached_property
    def calibration(self) -> Device | None:
        return calibration(self.device.properties, self.device.name)

    @cached_property
    def folder(self) -> tuple[str, str]:
        """The bucket and prefix for results."""
        if self._options.s3 is None:
            return self.session().default_bucket(), "tasks"
        bucket, _, prefix = self._options.s3.removeprefix("s3://").partition("/")
        return bucket, prefix.strip("/") or "tasks"

    def secrets(self) -> list[str | None]:
        secrets = [os.environ.get(name) for name in _SECRET_VARIABLES]
        for session in self._sessions.values():
            with suppress(Exception):
                secrets += session.boto_session.get_credentials().get_frozen_credentials()[:3]
        return secrets
