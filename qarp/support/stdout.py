"""Keeps what other people's code prints out of stdout, where it would corrupt a JSON document."""

import os
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, redirect_stdout, suppress

from qarp.support.threads import process_wide


@process_wide
def diverted_stdout() -> AbstractContextManager[object]:
    """Send Python's stdout to stderr."""
    return redirect_stdout(sys.stderr)


@contextmanager
def diverted_descriptor() -> Iterator[None]:
    """`diverted_stdout`, also for compiled code and child processes. It is for one thread at a time."""

    def flush() -> None:
        if sys.__stdout__ and not sys.__stdout__.closed:
            sys.__stdout__.flush()

    with ExitStack() as undo:
        with suppress(OSError):  # a process needn't have these descriptors
            flush()
            saved = os.dup(1)
            undo.callback(os.close, saved)
            undo.callback(os.dup2, saved, 1)
            undo.callback(flush)
            os.dup2(2, 1)
        with diverted_stdout():
            yield
