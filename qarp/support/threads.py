"""Spread work over the cores. Threads suffice, since the compiled kernels release the GIL."""

import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from contextvars import ContextVar, copy_context
from functools import cache
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

# In a worker thread, this is set once nobody waits for its result any more.
_abandoned: ContextVar[threading.Event | None] = ContextVar("abandoned", default=None)


def cores() -> int:
    """The cores that this process may use; QARP_THREADS overrides it."""
    if (chosen := os.environ.get("QARP_THREADS", "")).isdecimal():
        return max(1, int(chosen))
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def idle_cores() -> int:
    """The cores that this thread may spread its work over. A worker has its own only."""
    return 1 if is_worker() else cores()


def is_worker() -> bool:
    return _abandoned.get() is not None


def checkpoint() -> None:
    """Call it now and then in long work. It ends a worker after Ctrl-C, or after another worker has failed."""
    if (abandoned := _abandoned.get()) and abandoned.is_set():
        raise KeyboardInterrupt


def thread_map(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """`map` over all cores, in order. A nested call runs in its caller's thread."""
    items = list(items)
    if len(items) > 1 and not is_worker():
        return _in_workers(function, items)
    return [_unless_abandoned(function, item) for item in items]


def interruptibly(function: Callable[[], Result]) -> Result:
    """Python acts on Ctrl-C only between compiled calls, so a long one goes to a worker while its caller waits."""
    return function() if is_worker() else _in_workers(lambda call: call(), [function])[0]


def _unless_abandoned(function: Callable[[Item], Result], item: Item) -> Result:
    checkpoint()
    return function(item)


def _in_workers(function: Callable[[Item], Result], items: list[Item]) -> list[Result]:
    """The workers are daemons, since an executor's would keep an interrupted program from ending."""
    waiting, abandoned = iter(list(enumerate(items))), threading.Event()
    results: dict[int, Result] = {}
    failures: dict[int, BaseException] = {}

    def work() -> None:
        _abandoned.set(abandoned)
        for position, item in waiting:
            try:
                results[position] = _unless_abandoned(function, item)
            except BaseException as error:
                if not (abandoned.is_set() and isinstance(error, KeyboardInterrupt)):
                    failures[position] = error
                abandoned.set()
                return

    workers = [
        threading.Thread(target=copy_context().run, args=(work,), name="qarp-worker", daemon=True)
        for _ in range(min(cores(), len(items)))
    ]
    try:
        for worker in workers:
            worker.start()
        for worker in workers:
            worker.join()
    finally:
        abandoned.set()
    if failures:
        raise failures[min(failures)]
    return [results[position] for position in range(len(items))]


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
def _limiting_blas(with_scipys: bool) -> Callable[[], AbstractContextManager[Any]]:
    """Only libraries that are loaded can be limited, and SciPy brings one of its own."""
    from threadpoolctl import ThreadpoolController

    libraries = ThreadpoolController().select(user_api="blas")
    return process_wide(lambda: libraries.limit(limits=1))


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """BLAS's own threads would fight qarp's, and make rounding, which training magnifies, depend on the cores."""
    with _limiting_blas("scipy.linalg" in sys.modules)():
        yield


@cache
def _openmp_libraries() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="openmp")


def one_openmp_thread() -> AbstractContextManager[Any]:
    """For scikit-learn, once it is imported. OpenMP's limit holds for the calling thread alone."""
    return _openmp_libraries().limit(limits=1)
