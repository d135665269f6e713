"""The `aer` kind: Qiskit Aer, ideal or with a device's noise."""

from qarp.backends.aer.backend import AerBackend
from qarp.backends.aer.profile import create

__all__ = ["AerBackend", "create"]
