"""The settings that a noise study goes through."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from numbers import Real
from typing import Any, NamedTuple

from qarp.backends.base import Backend
from qarp.backends.config.profiles import get_backend
from qarp.backends.mitigation import Mitigated
from qarp.backends.native import NativeBackend, is_native
from qarp.support import limits
from qarp.support.errors import InputError, unknown

STUDIES = ("device", "strength", "shots", "depth", "source")
NOISE_AWARE = "noise-aware-training"
MITIGATIONS = ("none", "calibration", "readout", "zne", "readout+zne", NOISE_AWARE)
STRENGTHS = (0.0, 1.0, 2.0, 4.0, 8.0, 16.0)
SHOTS = (4, 16, 64, 256, 1024, 4096)
DEPTHS = (1, 2, 4, 8)
DEFAULT_BACKEND = "aer-manila"

_USUAL_MITIGATIONS = ("none", "calibration", "readout+zne", NOISE_AWARE)
_MOST_STRENGTH = 1000

BackendChoices = str | Backend | Sequence[str | Backend] | None


class Setting(NamedTuple):
    """`strength` multiplies the profile's own noise. `layers` is None for the circuit as it is."""

    backend: Backend
    strength: float
    shots: int | None
    layers: int | None = None
    mitigation: str = "none"

    def adjusted_backend(self, seed: int) -> Backend:
        """Before any mitigation. Every setting draws its shots from the same seed, which steadies differences."""
        backend: Any = self.backend.seeded(seed).with_shots(self.shots)  # type: ignore[arg-type]
        if hasattr(backend, "strength"):
            backend.strength *= self.strength
        return backend


class Studied(NamedTuple):
    """A local backend without its profile's mitigation, and the mitigations to try on it."""

    backend: Backend
    mitigations: list[str]


@dataclass(frozen=True)
class Axes:
    """Each of `studies` varies one thing, and keeps the rest as each backend has it."""

    studies: list[str]
    backends: list[Studied]
    strengths: list[float]
    shots: list[int]
    depths: list[int]
    mitigations_chosen: bool

    @classmethod
    def checked(
        cls,
        backend: BackendChoices,
        studies: Sequence[str],
        strengths: Sequence[float],
        shots: Sequence[int],
        depths: Sequence[int],
        mitigations: Sequence[str] | None,
    ) -> "Axes":
        chosen = None if mitigations is None else _among("mitigation", mitigations, MITIGATIONS)
        backends = [_studied(each, chosen) for each in _backends(backend)]
        if not any(is_native(each.backend) for each in backends):
            backends.insert(0, Studied(NativeBackend(), ["none"]))
        return cls(
            _among("study", studies, STUDIES),
            backends,
            [_strength(each) for each in strengths],
            [limits.whole_number("shots", each, limits.SHOTS) for each in shots],
            [limits.whole_number("depth", each, limits.LAYERS) for each in depths],
            chosen is not None,
        )

    def settings(self) -> list[tuple[str, Setting]]:
        """Each with its study. The sources of error are no settings."""
        return [
            (study, point._replace(mitigation=mitigation))
            for study, (backend, mitigations) in product(self.studies, self.backends)
            for point in self._points(study, Setting(backend, float(backend.noisy), backend.shots))
            for mitigation in mitigations
        ]

    def _points(self, study: str, usual: Setting) -> list[Setting]:
        backend = usual.backend
        if study == "strength" and backend.noisy and hasattr(backend, "strength"):
            return [usual._replace(strength=each) for each in self.strengths]
        if study == "shots" and not backend.exact:
            return [usual._replace(shots=each) for each in self.shots]
        if study == "depth":
            return [usual._replace(layers=each) for each in self.depths]
        return [usual] if study == "device" else []


def _among(what: str, chosen: Sequence[str], choices: Sequence[str]) -> list[str]:
    chosen = [chosen] if isinstance(chosen, str) else chosen
    for name in chosen:
        if name not in choices:
            raise unknown(what, name, choices)
    return list(dict.fromkeys(chosen))


def _strength(value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) <= _MOST_STRENGTH:
        raise InputError(f"a strength must be a number from 0 to {_MOST_STRENGTH:,}, not {value!r}")
    return float(value)


def _backends(choice: BackendChoices) -> list[Backend]:
    if choice:
        choices = [choice] if isinstance(choice, str | Backend) else choice
        return [get_backend(each) for each in dict.fromkeys(choices)]
    default = get_backend(None)
    return [get_backend(DEFAULT_BACKEND) if default.exact else default]


def _studied(backend: Backend, chosen: list[str] | None) -> Studied:
    name, mitigations = backend.name, list(chosen or _USUAL_MITIGATIONS)
    if isinstance(backend, Mitigated):
        mitigations += [] if chosen else ["+".join(backend.methods)]
        backend = backend.inner
    if backend.remote:
        backend = backend.rehearsal()
        if backend.remote:
            raise InputError(f"{name} has no local rehearsal, and a noise study submits nothing")
        backend.name = name
    if not backend.noisy:
        mitigations = chosen if chosen and not backend.exact else ["none"]
    return Studied(backend, list(dict.fromkeys(mitigations)))
