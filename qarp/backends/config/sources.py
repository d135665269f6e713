"""The files that profiles come from, merged."""

import os
import stat
from collections.abc import Mapping
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from qarp.backends.config.file import read_config
from qarp.backends.config.profile import Profile
from qarp.support import limits
from qarp.support.errors import InputError
from qarp.support.files import config_folder

FILE_NAME = "backends.yaml"
SHIPPED = "shipped"


class Merged(NamedTuple):
    default: str
    profiles: Mapping[str, Profile]


def merged_files() -> tuple[Merged, Merged]:
    """The shipped profiles, then those of the user's config folder, ./backends.yaml and QARP_CONFIG.

    The second result leaves out ./backends.yaml, which the user may never have seen. The files are read on
    every call, which is cheap and never misses an edit. They are parsed once.
    """
    own, chosen = str(config_folder() / FILE_NAME), os.environ.get("QARP_CONFIG")
    before = [(SHIPPED, _shipped()), (own, _read(own))]
    after = [(chosen, _read(chosen, required=True))] if chosen else []
    return _merged(*before, (FILE_NAME, _read(FILE_NAME)), *after), _merged(*before, *after)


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
def _merged(*files: tuple[str, bytes]) -> Merged:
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
    return Merged(default, profiles)
