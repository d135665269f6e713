"""Standard output and error that can't fail in the middle of a command, however full or closed they are."""

import errno
import io
import os
import sys
import time
from typing import Any


class Outlet(io.RawIOBase):
    """Passes bytes on until that fails. It then keeps the failure and drops the rest, so that work is still saved."""

    def __init__(self, descriptor: int, stream: Any) -> None:
        self._descriptor = descriptor
        self._target = stream and getattr(stream.buffer, "raw", stream.buffer)
        self.failure: OSError | None = None
        self.last_write = time.monotonic()

    def write(self, data: Any) -> int:
        self.last_write = time.monotonic()
        try:
            if not self._target:
                raise OSError(errno.EBADF, "it is closed")
            if not self.failure:
                return self._target.write(data)
        except OSError as error:
            self.failure = error
        return len(data)

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._descriptor

    def isatty(self) -> bool:
        return bool(self._target and self._target.isatty())


def install_outlets() -> tuple[Outlet, Outlet]:
    """Put an Outlet under `sys.stdout` and one under `sys.stderr`."""
    # A closed standard descriptor would go to the next file opened, and libraries would print into that.
    while (spare := os.open(os.devnull, os.O_RDWR)) <= 2:
        pass
    os.close(spare)
    out, err = Outlet(1, sys.stdout), Outlet(2, sys.stderr)
    sys.stdout = _as_text(out, sys.stdout, by_line=out.isatty())
    sys.stderr = _as_text(err, sys.stderr, by_line=True)
    return out, err


def _as_text(outlet: Outlet, original: Any, by_line: bool) -> io.TextIOWrapper:
    encoding = original.encoding if original else "utf-8"
    by_line = by_line or bool(original and original.write_through)
    return io.TextIOWrapper(io.BufferedWriter(outlet), encoding, "backslashreplace", line_buffering=by_line)
