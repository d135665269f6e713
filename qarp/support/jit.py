"""Numba compilation: done once, cached on disk, and announced."""

import hashlib
import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, compiler, event, serialize
from numba.core.extending import _Intrinsic, is_jitted

from qarp.support.errors import InputError
from qarp.support.files import cache_folder, write_atomically
from qarp.support.progress import note

_CHECKSUM_BYTES = hashlib.sha256().digest_size


def kernel(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """`numba.njit`, cached and releasing the GIL. Use as `@kernel` or `@kernel(fastmath=True)`."""
    if function is None:
        return lambda decorated: kernel(decorated, **options)
    compiled = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)(function)
    compiled._cache = _KernelCache(function)
    return compiled


def inner_kernel(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """For other kernels to call. It counts no references, which would cost more than a small circuit does."""
    return kernel(function, _nrt=False, no_cpython_wrapper=True, **options)


class _KernelCache(caching.NullCache):
    """Numba's own cache misses edits to what a kernel calls, and fails where it is damaged or can't write."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        try:
            stored = self._path(signature, context.codegen()).read_bytes()
        except OSError:
            return None
        checksum, code = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
        if hashlib.sha256(code).digest() != checksum:
            return None
        return compiler.CompileResult._rebuild(context, *pickle.loads(code))

    def save_overload(self, signature: Any, result: Any) -> None:
        if result.library.has_dynamic_globals:  # Their addresses hold in this process only.
            return
        path, code = self._path(signature, result.codegen), serialize.dumps(result._reduce())
        with suppress(OSError, InputError):
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, hashlib.sha256(code).digest() + code)

    def _path(self, signature: Any, codegen: Any) -> Path:
        module, name = self._function.__module__, self._function.__qualname__
        compilers = (sys.implementation.cache_tag, numba.__version__, codegen.magic_tuple())
        key = repr((_digest(__name__), _digest(module), compilers, str(signature)))
        return cache_folder() / "kernels" / f"{module}.{name}-{hashlib.sha256(key.encode()).hexdigest()[:24]}"


@cache
def _digest(module: str) -> str:
    source = Path(str(sys.modules[module].__file__)).read_bytes()
    return hashlib.sha256(source + repr(list(_compiled_in(module))).encode()).hexdigest()


def _compiled_in(module: str) -> Iterator[object]:
    """What a module's kernels can take from elsewhere: numbers, the fields of named tuples, and other kernels."""
    for name, value in vars(sys.modules[module]).items():
        if name.startswith("__"):
            continue
        if isinstance(value, int | float):
            yield name, value
        elif isinstance(value, type) and hasattr(value, "_fields"):
            yield name, value.__module__, value._fields
        elif (is_jitted(value) or isinstance(value, _Intrinsic)) and value.__module__ != module:
            yield _digest(value.__module__)


class _Announcer(event.Listener):
    announced = False

    def on_start(self, started: event.Event) -> None:
        if not self.announced and str(started.data["dispatcher"].py_func.__module__).startswith("qarp."):
            self.announced = True
            note("Compiling qarp's kernels for this machine. This happens once and takes some seconds.")

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _Announcer())
