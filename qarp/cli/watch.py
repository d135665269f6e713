"""A thread that keeps a busy command responsive: it shows signs of life, and sees that Ctrl-C ends it."""

import os
import signal
import socket
import threading
import time
from contextlib import suppress
from types import FrameType

from qarp.cli.streams import Outlet
from qarp.support.files import discard_drafts

INTERRUPTED = 130

_GRACE_SECONDS = 1.0  # for the command to end in good order
_QUIET_SECONDS = 10.0
_SHOW_CURSOR = b"\x1b[?25h\n"  # a progress bar hides it

interrupted = threading.Event()


def start(stderr: Outlet) -> None:
    """Python acts on Ctrl-C only once a library call returns, but it writes to the wake-up socket at once."""
    alarm, bell = socket.socketpair()
    bell.setblocking(False)
    signal.set_wakeup_fd(bell.fileno(), warn_on_full_buffer=False)
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _on_interrupt)
    threading.Thread(target=_watch, args=(alarm, bell, stderr), name="qarp-watch", daemon=True).start()


def end_now() -> None:
    """End an interrupted process, with whatever threads are still inside a library."""
    discard_drafts()
    os._exit(INTERRUPTED)


def _on_interrupt(number: int, frame: FrameType | None) -> None:
    if not interrupted.is_set():  # a second Ctrl-C mustn't break into the tidying up
        interrupted.set()
        raise KeyboardInterrupt


def _watch(alarm: socket.socket, bell: socket.socket, stderr: Outlet) -> None:
    """`bell` is only held here, to keep it open."""
    started = time.monotonic()
    alarm.settimeout(1.0)
    while True:
        with suppress(TimeoutError):
            if signal.SIGINT in alarm.recv(64):
                time.sleep(_GRACE_SECONDS)
                stderr.write(_SHOW_CURSOR * stderr.isatty() + b"error: interrupted\n")
                end_now()
        now = time.monotonic()
        # A wait of hours, as in a device's queue, needs fewer reminders.
        if now - stderr.last_write > max(_QUIET_SECONDS, (now - started) / 20):
            stderr.write(f"Still working after {now - started:,.0f} s.\n".encode())
