"""qiskit-ibm-runtime's snapshots of real devices, by names such as `fake_manila`."""

from dataclasses import replace
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from qarp.devices.device import Device
from qarp.support.errors import require, unknown

_PREFIX = "fake_"


def is_fake(name: object) -> bool:
    return isinstance(name, str) and name.startswith(_PREFIX)


def fake_backend(name: str) -> Any:
    provider = require("qiskit_ibm_runtime.fake_provider", "qiskit")
    classes = {
        each.backend_name: each for each in vars(provider).values() if getattr(each, "backend_name", None)
    }
    if name not in classes:
        raise unknown("fake device", name, sorted(classes), most=100)
    return classes[name]()


@lru_cache(maxsize=16)
def snapshot(name: str) -> Device:
    """A device that outlives its backend keeps its routed circuits for the next one."""
    return as_device(fake_backend(name))


def as_device(backend: Any) -> Device:
    """One of qiskit-ibm-runtime's backends, stored or live, as plain data."""
    delay = getattr(backend.configuration(), "default_rep_delay", None)
    return replace(Device.from_target(backend.target, backend.name), rep_delay=delay)


def check_fake(name: str) -> None:
    """Finding the snapshot's folder saves the seconds that importing the package takes."""
    package, short = find_spec("qiskit_ibm_runtime"), name.removeprefix(_PREFIX)
    folder = (
        Path(package.origin).parent / "fake_provider" / "backends" if package and package.origin else None
    )
    if not (folder and short.isalnum() and (folder / short).is_dir()):
        fake_backend(name)
