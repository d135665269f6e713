"""Numba compilation: done once, cached on disk, and announced."""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import event

from qarp.support.files import cache_folder
from qarp.support.progress import note

_PACKAGE = Path(__file__).parent.parent


@cache
def _sources_digest(layer: str) -> str:
    """Numba notices edits only to a kernel's own file, so the key also covers the kernels it can call."""
    folders = ["support", layer, "engine"] if layer == "models" else ["support", layer]
    sources = (path.read_bytes() for folder in folders for path in sorted((_PACKAGE / folder).rglob("*.py")))
    return hashlib.sha256(
        b"".join(text for text in sources if b"numba" in text or b"jit" in text)
    ).hexdigest()


def kernel(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """`numba.njit`, cached and releasing the GIL. Use as `@kernel` or `@kernel(fastmath=True)`."""
    if function is None:
        return lambda decorated: kernel(decorated, **options)
    layer = function.__module__.split(".")[1]
    previous = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(cache_folder() / "kernels" / f"{layer}-{_sources_digest(layer)[:16]}")
    try:
        return numba.njit(cache=True, nogil=True, error_model="numpy", **options)(function)
    finally:
        numba.config.CACHE_DIR = previous


class _Announcer(event.Listener):
    announced = False

    def on_start(self, started: event.Event) -> None:
        if not self.announced and str(started.data["dispatcher"].py_func.__module__).startswith("qarp."):
            self.announced = True
            note("Compiling qarp's kernels for this machine. This happens once and takes some seconds.")

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _Announcer())
