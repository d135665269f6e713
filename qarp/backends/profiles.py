"""Looks up a profile from backends.yaml and builds its backend."""

from qarp.backends.base import Backend
from qarp.backends.native import NativeBackend
from qarp.support.errors import unknown


def get_backend(choice: str | Backend | None = None, seed: int = 0) -> Backend:
    """A fresh backend for a profile's name. None means QARP_BACKEND, or else the configured default."""
    if isinstance(choice, Backend):
        return choice
    if choice not in (None, "native"):
        raise unknown("backend", choice, ["native"])
    backend = NativeBackend()
    backend.seed = seed
    return backend
