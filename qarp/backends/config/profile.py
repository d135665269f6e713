"""One profile, and the backend that it stands for."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from functools import partial
from typing import Any, NamedTuple

from qarp import registry
from qarp.backends.base import AUTO, USUAL_SHOTS, Backend, ShotsChoice
from qarp.backends.fingerprints import fingerprint
from qarp.backends.mitigation import methods_in, mitigated
from qarp.support.errors import BackendError, InputError, QarpError

_COMMON_KEYS = ("kind", "mitigation", "description")
_NO_BEARING_ON_NOISE = {"description", "shots", "budget", "timeout", "pack", "simulator"}


class Profile(NamedTuple):
    """`source` is the file that last set it, or SHIPPED. With a `problem`, it can't be used."""

    name: str
    keys: Mapping[str, Any]
    source: str
    problem: str | None = None

    def create(self, seed: int = 0, shots: ShotsChoice | None = None) -> Backend:
        """`shots` overrules the profile's."""
        keys = {**self.keys, **({} if shots is None else {"shots": shots})}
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
        options = {key: deepcopy(value) for key, value in keys.items() if key not in _COMMON_KEYS}
        if automatic := options.get("shots") == AUTO:
            options["shots"] = USUAL_SHOTS
        origin = registry.backend_kinds.origin(kind.name)
        if origin == registry.BUILT_IN:
            backend = kind.create(self.name, options)
        else:
            culprit = f"backend {self.name!r}: the kind {kind.name!r} of plugin {origin}"
            if automatic:
                raise InputError(f"{culprit} takes a number of shots, and not {AUTO}")
            backend = _from_plugin(culprit, partial(kind.create, self.name, options))
        backend.name, backend.seed = self.name, seed
        backend.settings = fingerprint({key: keys[key] for key in keys.keys() - _NO_BEARING_ON_NOISE})
        return mitigated(backend.with_shots(AUTO) if automatic else backend, methods)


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
