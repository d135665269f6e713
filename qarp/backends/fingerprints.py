"""Tells one backend's settings from another's, in the same way in every process."""

import hashlib
from collections.abc import Mapping
from dataclasses import fields, is_dataclass

import numpy as np


def fingerprint(settings: object) -> str:
    return hashlib.sha256(_spelt(settings).encode()).hexdigest()[:12]


def _spelt(value: object) -> str:
    if value is None or isinstance(value, str | int | float | np.number):
        return repr(value)
    if isinstance(value, np.ndarray):
        return hashlib.sha256(value.tobytes()).hexdigest()
    if isinstance(value, Mapping):
        return "{" + ",".join(sorted(map(_spelt, value.items()))) + "}"
    if isinstance(value, list | tuple):
        return "(" + ",".join(map(_spelt, value)) + ")"
    if is_dataclass(value) and not isinstance(value, type):
        return _spelt([getattr(value, each.name) for each in fields(value)])
    if hasattr(value, "model_dump"):
        return _spelt(value.model_dump())
    # Anything else may print its address, so it goes by what it is called.
    names = (getattr(value, name, None) for name in ("settings", "name", "__qualname__"))
    return _spelt([type(value).__qualname__, *(name for name in names if isinstance(name, str))])
