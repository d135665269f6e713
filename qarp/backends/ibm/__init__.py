"""The `ibm` kind: IBM Quantum devices, through qiskit-ibm-runtime's Sampler."""

from collections.abc import Mapping
from typing import Any

from qarp.backends.config.options import parse
from qarp.backends.ibm.backend import IbmBackend
from qarp.backends.ibm.options import IbmOptions


def create(name: str, options: Mapping[str, Any]) -> IbmBackend:
    return IbmBackend(name, parse(IbmOptions, name, options))
