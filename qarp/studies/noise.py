"""Held-out accuracy against device, noise strength, shots and depth, with and without mitigation."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from numbers import Real
from typing import TYPE_CHECKING, Any

from qarp.backends.base import Backend
from qarp.backends.config.profiles import get_backend
from qarp.backends.mitigation import Mitigated
from qarp.backends.native import NativeBackend
from qarp.circuits.design import Design
from qarp.data.dataset import Dataset
from qarp.models.variational.protocols import Protocol
from qarp.studies.noise_trial import NoiseTrial, Setting
from qarp.support import limits
from qarp.support.errors import InputError, unknown
from qarp.support.progress import track
from qarp.support.seeds import RandomState, as_seed
from qarp.support.showing import Showable

if TYPE_CHECKING:
    import pandas as pd

    from qarp.report.page import Page

STUDIES = ("device", "strength", "shots", "depth")
MITIGATIONS = ("none", "calibration", "readout", "zne", "readout+zne")
STRENGTHS = (0.0, 1.0, 2.0, 4.0, 8.0, 16.0)
SHOTS = (4, 16, 64, 256, 1024, 4096)
DEPTHS = (1, 2, 4, 8)
DEFAULT_BACKEND = "aer-manila"

_DEFAULT_MITIGATIONS = ("none", "calibration", "readout+zne")
_MOST_STRENGTH = 1000


@dataclass(frozen=True)
class NoiseStudy(Showable):
    """`results` has an entry a setting; docs/noise.md lists their keys. `rows` were tested in each."""

    design: Design
    rows: int
    metric: str
    results: list[dict[str, Any]]

    @property
    def table(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.results)

    def _page(self) -> "Page":
        from qarp.report.noise import page

        return page(self)


def noise(
    X: Any,
    y: Any,
    backend: str | Backend | Sequence[str | Backend] | None = None,
    *,
    embedding: str | None = None,
    ansatz: str | None = None,
    layers: int | None = None,
    qubits: int | None = None,
    studies: Sequence[str] = STUDIES,
    strengths: Sequence[float] = STRENGTHS,
    shots: Sequence[int] = SHOTS,
    depths: Sequence[int] = DEPTHS,
    mitigations: Sequence[str] | None = None,
    rows: int | None = None,
    metric: str = "accuracy",
    random_state: RandomState = 0,
) -> NoiseStudy:
    """Train a circuit without noise, and test it on held-out rows under noise.

    Each of `studies` varies one thing and keeps the rest as each `backend`, one or several, has it. A remote
    backend is studied through its rehearsal, so nothing is submitted. `rows` is the most rows to test.
    """
    seed, protocol = as_seed(random_state), Protocol(metric=metric)
    studies = _among("study", studies, STUDIES)
    axes: dict[str, tuple[str, list[Any]]] = {
        "strength": ("strength", [_strength(each) for each in strengths]),
        "shots": ("shots", [limits.whole_number("shots", each, limits.SHOTS) for each in shots]),
        "depth": ("layers", [limits.whole_number("depth", each, limits.LAYERS) for each in depths]),
    }
    chosen = None if mitigations is None else _among("mitigation", mitigations, MITIGATIONS)
    data = Dataset.of(X, y)
    design = protocol.design({"embedding": embedding, "ansatz": ansatz, "layers": layers, "qubits": qubits})
    trial = NoiseTrial(data, design, protocol, rows, seed)
    devices = [_unwrapped(each, chosen) for each in _backends(backend, seed)]
    if not any(isinstance(device, NativeBackend) and device.exact for device, _ in devices):
        devices.insert(0, (NativeBackend(), ["none"]))
    plan: list[tuple[str, Setting]] = []
    for study, (device, methods) in product(studies, devices):
        device.check_fits(trial.design.circuit())
        usual = Setting(device, float(device.noisy), device.shots, design.layers)
        points = [usual]
        if study != "device":
            name, values = axes[study]
            points = [usual._replace(**{name: v}) for v in values if _can_vary(device, study)]
        plan += [(study, point._replace(mitigation=method)) for point in points for method in methods]
    if not plan:
        raise InputError(
            "these backends leave nothing to study; strength needs a noisy profile of the kind aer"
        )
    scores = {}
    with track("Studying noise", len(distinct := dict.fromkeys(setting for _, setting in plan))) as advance:
        for setting in distinct:
            scores[setting] = trial.score(setting)
            advance(1)
    results = [{"study": study, **scores[setting]} for study, setting in plan]
    return NoiseStudy(trial.design, len(trial.labels), metric, results)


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


def _backends(choice: str | Backend | Sequence[str | Backend] | None, seed: int) -> list[Backend]:
    if choice:
        choices = [choice] if isinstance(choice, str | Backend) else choice
        return [get_backend(each, seed) for each in dict.fromkeys(choices)]
    default = get_backend(None, seed)
    return [get_backend(DEFAULT_BACKEND, seed) if default.exact else default]


def _unwrapped(backend: Backend, chosen: list[str] | None) -> tuple[Backend, list[str]]:
    """A local backend without its profile's mitigation, and the mitigations to try on it."""
    name, methods = backend.name, list(chosen or _DEFAULT_MITIGATIONS)
    if isinstance(backend, Mitigated):
        methods += [] if chosen else ["+".join(backend.methods)]
        backend = backend.inner
    if backend.remote:
        backend = backend.rehearsal()
        if backend.remote:
            raise InputError(f"{name} has no local rehearsal, and a noise study submits nothing")
        backend.name = name
    if not backend.noisy:
        methods = chosen if chosen and not backend.exact else ["none"]
    return backend, list(dict.fromkeys(methods))


def _can_vary(backend: Backend, study: str) -> bool:
    if study == "strength":
        return backend.noisy and hasattr(backend, "strength")
    return study == "depth" or not backend.exact
