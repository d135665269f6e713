"""The `aer` kind: a device's wiring and noise, on the native engine or on Qiskit Aer."""

from qarp.backends.aer.backend import AerBackend
from qarp.backends.aer.profile import create

__all__ = ["AerBackend", "create"]
