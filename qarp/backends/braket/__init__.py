"""The `braket` kind: Amazon Braket's local simulators, managed simulators and QPUs."""

from collections.abc import Mapping
from typing import Any

from qarp.backends.base import Backend
from qarp.backends.braket.backend import BraketBackend
from qarp.backends.braket.local import LocalBraketBackend
from qarp.backends.braket.options import AwsOptions, LocalOptions
from qarp.backends.config.options import parse


def create(name: str, options: Mapping[str, Any]) -> Backend:
    if str(options.get("device")).startswith("arn:"):
        return BraketBackend(name, parse(AwsOptions, name, options))
    return LocalBraketBackend(parse(LocalOptions, name, options))
