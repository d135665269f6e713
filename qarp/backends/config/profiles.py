"""Looks up a profile from backends.yaml and builds its backend."""

import os
import stat
from collections.abc import Callable, Mapping
from copy import deepcopy
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from qarp import registry
from qarp.backends.base import Backend
from qarp.backends.config.file import read_config
from qarp.backends.mitigation import methods_in, mitigated
from qarp.support import limits
from qarp.support.errors import BackendError, InputError, QarpError, unknown
from qarp.support.files import config_folder

FILE_NAME = "backends.yaml"
SHIPPED = "shipped"
_COMMON_KEYS = ("kind", "mitigation", "description")


class Profile(NamedTuple):
    """`source` is the file that last set it, or SHIPPED. With a `problem`, it can't be used."""

    name: str
    keys: Mapping[str, Any]
    source: str
    problem: str | None = None

    def create(self, seed: int = 0) -> Backend:
        try:
            if self.problem:
                raise InputError(self.problem)
            if "kind" not in self.keys:
                raise InputError(
                    f"'kind' is missing; choose from: {', '.join(registry.backend_kinds.names())}"
                )
            kind, methods = registry.backend_kinds[self.keys["kind"]], methods_in(self.keys.get("mitigation"))
        except InputError as error:
            raise InputError(f"backend {self.name!r} in {self.source}: {error}") from None
        options = {key: deepcopy(value) for key, value in self.keys.items() if key not in _COMMON_KEYS}
        origin = registry.backend_kinds.origin(kind.name)
        if origin == registry.BUILT_IN:
            backend = kind.create(self.name, options)
        else:
            culprit = f"backend {self.name!r}: the kind {kind.name!r} of plugin {origin}"
            backend = _from_plugin(culprit, partial(kind.create, self.name, options))
        backend.name, backend.seed = self.name, seed
        return mitigated(backend, methods)


def _from_plugin(culprit: str, create: Callable[[], Backend]) -> Backend:
    backend = _blaming(culprit, create)
    if not isinstance(backend, Backend):
        raise BackendError(f"{culprit} returned {type(backend).__name__}, not a qarp.Backend")
    # A remote backend words its own failures, to keep credentials out of them.
    if not backend.remote and "run" not in vars(backend):
        vars(backend)["run"] = partial(_blaming, culprit, backend.run)
    return backend


def _blaming(culprit: str, function: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return function(*arguments)
    except QarpError:
        raise
    except (Exception, SystemExit) as error:
        raise BackendError(f"{culprit} failed: {type(error).__name__}: {error}") from error


class Configuration(NamedTuple):
    configured_default: str
    profiles: Mapping[str, Profile]

    @property
    def default(self) -> str:
        return os.environ.get("QARP_BACKEND") or self.configured_default


def get_backend(choice: str | Backend | None = None, seed: int = 0) -> Backend:
    """A fresh backend for a profile's name. None means QARP_BACKEND, or else the configured default."""
    if isinstance(choice, Backend):
        return choice
    known = configuration()
    name = known.default if choice is None else choice
    if not isinstance(name, str) or name not in known.profiles:
        raise unknown("backend", name, known.profiles)
    return known.profiles[name].create(seed)


def configuration() -> Configuration:
    """The shipped profiles, then those of the user's config folder, ./backends.yaml and QARP_CONFIG.

    The files are read on every call, which is cheap and never misses an edit. They are parsed once.
    """
    chosen = os.environ.get("QARP_CONFIG")
    usual = ((path, _read(path)) for path in (f"{config_folder()}{os.sep}{FILE_NAME}", FILE_NAME))
    files = [(path, content) for path, content in usual if content]
    if chosen:
        files.append((chosen, _read(chosen, required=True)))
    return _merged((SHIPPED, _shipped()), *files)


@cache
def _shipped() -> bytes:
    return Path(__file__).with_name(FILE_NAME).read_bytes()


def _read(path: str, required: bool = False) -> bytes:
    try:
        status = os.stat(path)  # noqa: PTH116
        if not stat.S_ISREG(status.st_mode):
            raise InputError(f"can't read {path}: it isn't a regular file")
        limits.check(f"bytes in {path}", status.st_size, limits.CONFIG_BYTES)
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123
            return file.read(status.st_size)
    except OSError as error:
        if isinstance(error, FileNotFoundError | NotADirectoryError) and not required:
            return b""
        raise InputError(f"can't read {path}: {error.strerror}") from error


@lru_cache(maxsize=16)
def _merged(*files: tuple[str, bytes]) -> Configuration:
    """A profile with a `kind` replaces any earlier one of its name, and one without adds keys to it."""
    default = "native"
    profiles: dict[str, Profile] = {}
    for source, content in files:
        config = read_config(content, source)
        default = config.default or default
        for name, keys in config.profiles.items():
            profile = Profile(name, keys, source, config.problems.get(name))
            if "kind" not in keys and not profile.problem and (earlier := profiles.get(name)):
                profile = earlier if earlier.problem else profile._replace(keys={**earlier.keys, **keys})
            profiles[name] = profile
    return Configuration(default, profiles)
