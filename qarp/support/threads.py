"""Spread work over the cores. Threads suffice, since the compiled kernels release the GIL."""

import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cache
from typing import Any, TypeVar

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


def process_wide(change: Callable[[], AbstractContextManager[Any]]) -> Any:
    """A context manager for global state: the first thread in makes the change, and the last one out undoes it."""
    lock, undo, users = threading.Lock(), ExitStack(), 0

    @contextmanager
    def shared() -> Iterator[None]:
        nonlocal users
        with lock:
            if not users:
                undo.enter_context(change())
            users += 1
        try:
            yield
        finally:
            with lock:
                users -= 1
                if not users:
                    undo.close()

    return shared


@cache
def _blas(with_scipys: bool) -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


@process_wide
def one_blas_thread() -> AbstractContextManager[Any]:
    """BLAS's own threads would fight qarp's, and make rounding, which training magnifies, depend on the cores."""
    return _blas("scipy.linalg" in sys.modules).limit(limits=1)
