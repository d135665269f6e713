"""Spread work over the cores. Threads suffice, since the compiled kernels release the GIL."""

import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_PREFIX = "qarp-worker"


def cores() -> int:
    """The cores that this process may use; QARP_THREADS overrides it."""
    if (chosen := os.environ.get("QARP_THREADS", "")).isdecimal():
        return max(1, int(chosen))
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _pool(workers: int, process: int) -> ThreadPoolExecutor:
    # Keyed by process, because a forked child inherits the pool without its threads.
    return ThreadPoolExecutor(workers, _PREFIX)


def thread_map(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """`map` over all cores, in order. A nested call runs in its caller's thread."""
    items = list(items)
    workers = cores()
    if len(items) < 2 or workers == 1 or threading.current_thread().name.startswith(_PREFIX):
        return [function(item) for item in items]
    return list(_pool(workers, os.getpid()).map(function, items))
