"""Keeps what other people's code prints out of stdout, where it would corrupt a JSON document."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout, suppress

_lock = threading.Lock()
_users = 0
_undo = ExitStack()


@contextmanager
def diverted_stdout() -> Iterator[None]:
    """Send Python's stdout to stderr. Unlike `redirect_stdout`, threads may enter and leave in any order."""
    global _users
    with _lock:
        if not _users:
            _undo.enter_context(redirect_stdout(sys.stderr))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _undo.close()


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
