"""The `pennylane` kind: any PennyLane device, by name."""

from qarp.backends.pennylane.profile import create

__all__ = ["create"]
