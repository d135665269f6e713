"""`qml` for the built-in circuits: PennyLane itself, except while qarp traces them.

Importing PennyLane takes seconds, which would double the time of a recommendation. The built-ins use only
gates that the tracer knows, so noting each call is enough. Tests hold both routes to the same Program.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from importlib import import_module
from typing import Any, NamedTuple


class Call(NamedTuple):
    """The part of a PennyLane operator that the tracer reads."""

    name: str
    data: tuple[Any, ...]
    wires: Sequence[int]


_calls: ContextVar[list[Call] | None] = ContextVar("calls", default=None)


class _Frontend:
    def __getattr__(self, name: str) -> Any:
        calls = _calls.get()
        if calls is None:
            return getattr(import_module("pennylane"), name)
        return lambda *data, wires, **options: calls.append(
            Call(name, data, [wires] if isinstance(wires, int) else wires)
        )


qml = _Frontend()


@contextmanager
def noting_calls() -> Iterator[list[Call]]:
    calls: list[Call] = []
    token = _calls.set(calls)
    try:
        yield calls
    finally:
        _calls.reset(token)
