"""The built-in values of `kind:`. Each one's module is imported only when a profile uses it."""

from collections.abc import Mapping
from functools import partial
from importlib import import_module
from typing import Any

from qarp.backends.base import Backend
from qarp.backends.native import NativeBackend
from qarp.hookspecs import BackendKind, hookimpl


def _create_native(name: str, options: Mapping[str, Any]) -> Backend:
    if not options:
        return NativeBackend()
    from qarp.backends.config.options import OnlyShots, parse

    return NativeBackend(parse(OnlyShots, name, options).shots)


def _create(kind: str, name: str, options: Mapping[str, Any]) -> Backend:
    return import_module(f"qarp.backends.{kind}").create(name, options)


@hookimpl
def qarp_backends() -> list[BackendKind]:
    others = ("pennylane", "aer", "ibm", "braket")
    return [BackendKind("native", _create_native), *(BackendKind(k, partial(_create, k)) for k in others)]
