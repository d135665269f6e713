"""Held-out accuracy against device, noise strength, shots and depth, with and without mitigation."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from numbers import Real
from typing import TYPE_CHECKING, Any

from qarp.backends.base import Backend
from qarp.backends.config.profiles import get_backend
from qarp.backends.mitigation import Mitigated
from qarp.backends.native import NativeBackend
from qarp.circuits.design import Design
from qarp.data.terms import Terms
from qarp.models.fitting import Destination
from qarp.models.variational.candidate import VariationalCandidate
from qarp.studies.noise_setting import Setting, scored
from qarp.support import limits
from qarp.support.errors import InputError, unknown
from qarp.support.progress import track
from qarp.support.seeds import RandomState, as_seed
from qarp.support.showing import Showable
from qarp.validation.cross_validation import CrossValidation
from qarp.validation.problem import Problem

if TYPE_CHECKING:
    import pandas as pd


STUDIES = ("device", "strength", "shots", "depth")
MITIGATIONS = ("none", "calibration", "readout", "zne", "readout+zne")
STRENGTHS = (0.0, 1.0, 2.0, 4.0, 8.0, 16.0)
SHOTS = (4, 16, 64, 256, 1024, 4096)
DEPTHS = (1, 2, 4, 8)
DEFAULT_BACKEND = "aer-manila"

_DEFAULT_MITIGATIONS = ("none", "calibration", "readout+zne")
_MOST_STRENGTH = 1000
_LEAST_ROWS, _MOST_ROWS = 30, 300
# What one setting may cost, in gates times the numbers that each updates.
_WORK = 5_000_000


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


def noise(
    X: Any,
    y: Any = None,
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
    metric: str | None = None,
    groups: Any = None,
    time: Any = None,
    cv: Any = None,
    sample_weight: Any = None,
    keep: Sequence[str] = (),
    categorical: Sequence[str] = (),
    random_state: RandomState = 0,
) -> NoiseStudy:
    """Train a circuit without noise, and test it on held-out rows under noise.

    Each of `studies` varies one thing and keeps the rest as each `backend`, one or several, has it. A remote
    backend is studied through its rehearsal, so nothing is submitted. `rows` is the most rows to test.
    """
    options, seed = dict(locals()), as_seed(random_state)
    studies = _among("study", studies, STUDIES)
    axes: dict[str, tuple[str, list[Any]]] = {
        "strength": ("strength", [_strength(each) for each in strengths]),
        "shots": ("shots", [limits.whole_number("shots", each, limits.SHOTS) for each in shots]),
        "depth": ("layers", [limits.whole_number("depth", each, limits.LAYERS) for each in depths]),
    }
    chosen = None if mitigations is None else _among("mitigation", mitigations, MITIGATIONS)
    problem = Problem.of(X, y, Terms.among(options)).announced()
    design = VariationalCandidate.named(options, problem.data).design
    tested = (
        _affordable_rows(design, problem.task.outputs)
        if rows is None
        else limits.whole_number("rows", rows, limits.ROWS, least=3)
    )
    validation = CrossValidation.of(problem, Destination(NativeBackend(), seed), tested)
    devices = [_unwrapped(each, chosen) for each in _backends(backend, seed)]
    if not any(isinstance(device, NativeBackend) and device.exact for device, _ in devices):
        devices.insert(0, (NativeBackend(), ["none"]))
    plan: list[tuple[str, Setting]] = []
    for study, (device, methods) in product(studies, devices):
        device.check_fits(design.circuit())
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
    by_depth = {
        setting.layers: VariationalCandidate(replace(design, layers=setting.layers)) for _, setting in plan
    }
    trials, scores = dict(zip(by_depth, validation.trials(by_depth.values()), strict=True)), {}
    with track("Studying noise", len(distinct := dict.fromkeys(setting for _, setting in plan))) as advance:
        for setting in distinct:
            scores[setting] = scored(setting, trials[setting.layers], validation)
            advance(1)
    results = [{"study": study, **scores[setting]} for study, setting in plan]
    return NoiseStudy(design, len(validation.rows), problem.task.metric, results)


def _affordable_rows(design: Design, circuits: int) -> int:
    circuit = design.circuit().elementary
    return min(
        max(_WORK // (circuits * len(circuit.steps) * 4 ** max(circuit.qubits, 3)), _LEAST_ROWS), _MOST_ROWS
    )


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
