"""Long work in pieces that are stored as they finish, so that it resumes. The pieces run here, or on Dask."""

import operator
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import TypeVar

from filelock import FileLock, Timeout

from qarp.support.documents import PathLike
from qarp.support.errors import BackendError, InputError, require

Result = TypeVar("Result")


@contextmanager
def sole_writer(path: PathLike) -> Iterator[None]:
    """Two runs that each rewrote one file would lose each other's work."""
    lock = FileLock(f"{path}.lock", timeout=0)
    try:
        lock.acquire()
    except Timeout as error:
        raise InputError(f"another run is writing {path}") from error
    except OSError as error:
        raise InputError(f"can't write {path}: {error.strerror}") from error
    try:
        yield
    finally:
        Path(lock.lock_file).unlink(missing_ok=True)
        lock.release()


def as_finished(jobs: Iterable[Callable[[], Result]], scheduler: str | None) -> Iterator[Result]:
    """Each job's result, in no set order. Jobs are taken a few at a time, so that few tables are in memory."""
    return _on_dask(iter(jobs), scheduler) if scheduler else (job() for job in jobs)


def _on_dask(jobs: Iterator[Callable[[], Result]], address: str) -> Iterator[Result]:
    """The tables travel with their jobs, so workers need qarp and its plugins but no shared disk."""
    distributed = require("distributed", "dask")
    try:
        client = distributed.Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"can't reach the Dask scheduler at {address}: {error}") from error
    with client:
        running = distributed.as_completed(loop=client.loop)

        def submit(count: int) -> None:
            running.update([client.submit(operator.call, job, pure=False) for job in islice(jobs, count)])

        submit(2 * sum(client.nthreads().values()) + 2)
        for finished in running:
            try:
                yield finished.result()
            except (distributed.KilledWorker, distributed.CancelledError, OSError) as error:
                raise BackendError(
                    f"the Dask cluster failed: {error}; run the same command to resume"
                ) from error
            submit(1)
