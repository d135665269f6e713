"""Looks up a backend by its profile's name."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

from qarp.backends.base import AUTO, Backend, ShotsChoice
from qarp.backends.config.profile import Profile
from qarp.backends.config.sources import Merged, merged_files
from qarp.backends.config.trust import require_consent
from qarp.support import limits
from qarp.support.errors import unknown

# Not a context variable, which other threads wouldn't see.
_shots_in_force: list[ShotsChoice | None] = [None]


class Configuration(NamedTuple):
    """`everything` is what all the files say, and `own` what they say without ./backends.yaml."""

    everything: Merged
    own: Merged

    @property
    def profiles(self) -> Mapping[str, Profile]:
        return self.everything.profiles

    @property
    def default(self) -> str:
        return os.environ.get("QARP_BACKEND") or self.everything.default

    def create(self, choice: str | None, seed: int = 0, shots: ShotsChoice | None = None) -> Backend:
        name = self.default if choice is None else choice
        if not isinstance(name, str) or name not in self.profiles:
            raise unknown("backend", name, self.profiles)
        backend = self.profiles[name].create(seed, shots)
        if backend.remote:
            named = choice is not None or bool(os.environ.get("QARP_BACKEND"))
            require_consent(self.profiles[name], self.own, named)
        return backend


def configuration() -> Configuration:
    return Configuration(*merged_files())


def get_backend(
    choice: str | Backend | None = None, seed: int | None = None, shots: ShotsChoice | None = None
) -> Backend:
    """A backend for one use. None means QARP_BACKEND, or else the configured default.

    `shots` overrules the profile. An instance that is passed in keeps its own seed and shots.
    """
    shots = _shots_in_force[-1] if shots is None else _checked(shots)
    if not isinstance(choice, Backend):
        return configuration().create(choice, seed or 0, shots)
    backend = choice if seed is None else choice.seeded(seed)
    return backend if shots is None else backend.with_shots(shots)


@contextmanager
def using_shots(shots: int | str) -> Iterator[None]:
    """Overrules the shots of every backend that is looked up within this block."""
    _shots_in_force.append(_checked(shots))
    try:
        yield
    finally:
        _shots_in_force.pop()


def _checked(shots: object) -> ShotsChoice:
    return AUTO if shots == AUTO else limits.whole_number(f"shots, unless {AUTO!r},", shots, limits.SHOTS)
