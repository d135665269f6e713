"""Held-out accuracy against device, noise strength, shots and depth, with and without mitigation."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import product
from numbers import Real
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from qarp.backends.base import Backend
from qarp.backends.mitigation import Mitigated, mitigated
from qarp.backends.native import NativeBackend
from qarp.backends.profiles import get_backend
from qarp.circuits.design import Design
from qarp.data.dataset import Dataset
from qarp.data.splits import folds
from qarp.support import limits
from qarp.support.errors import InputError, unknown
from qarp.support.progress import track
from qarp.support.seeds import RandomState, as_seed
from qarp.training.fitting import calibrate, train
from qarp.training.metrics import mean_and_error, row_weights
from qarp.training.model import Model
from qarp.training.protocols import Protocol

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from qarp.data.table import Table
    from qarp.report.page import Page
    from qarp.support.documents import PathLike

STUDIES = ("device", "strength", "shots", "depth")
MITIGATIONS = ("none", "calibration", "readout", "zne", "readout+zne")
STRENGTHS = (0.0, 1.0, 2.0, 4.0, 8.0, 16.0)
SHOTS = (4, 16, 64, 256, 1024, 4096)
DEPTHS = (1, 2, 4, 8)
DEFAULT_BACKEND = "aer-manila"

_DEFAULT_MITIGATIONS = ("none", "calibration", "readout+zne")
_FOLDS = 3
_MOST_STRENGTH = 1000
_MOST_TRAINING_ROWS = 3000
_LEAST_ROWS, _MOST_ROWS = 30, 300
# What one setting may cost, in gates times the numbers that each updates.
_WORK = 5_000_000


@dataclass(frozen=True)
class NoiseStudy:
    """`results` has an entry a setting; docs/noise.md lists their keys. `rows` were tested in each."""

    design: Design
    rows: int
    metric: str
    results: list[dict[str, Any]]

    @property
    def table(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.results)

    def plot(self) -> "Figure":
        """Accuracy against each thing that was varied."""
        return self._page().figure()

    def save_report(self, path: "PathLike", table: "Table | None" = None) -> None:
        """Write a self-contained HTML page. It also describes `table`, from `qarp.load_table`."""
        self._page().save(path, table)

    def _repr_html_(self) -> str:
        return self._page().fragment()

    def _page(self) -> "Page":
        from qarp.report.noise import page

        return page(self)


class _Setting(NamedTuple):
    """`strength` multiplies the profile's own noise."""

    backend: Backend
    strength: float
    shots: int | None
    layers: int
    mitigation: str = "none"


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
    trial = _Trial(data, design, protocol, rows, seed)
    devices = [_unwrapped(each, chosen) for each in _backends(backend, seed)]
    if not any(isinstance(device, NativeBackend) and device.exact for device, _ in devices):
        devices.insert(0, (NativeBackend(), ["none"]))
    plan: list[tuple[str, _Setting]] = []
    for study, (device, methods) in product(studies, devices):
        device.check_fits(trial.design.circuit())
        usual = _Setting(device, float(device.noisy), device.shots, design.layers)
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


@contextmanager
def _adjusted(setting: _Setting) -> Iterator[Backend]:
    """Changes the backend in place, so that its seeds go on from one setting to the next."""
    backend: Any = setting.backend
    before = {name: getattr(backend, name) for name in ("shots", "strength") if hasattr(backend, name)}
    backend.shots = setting.shots
    if "strength" in before:
        backend.strength *= setting.strength
    try:
        methods = [] if setting.mitigation in ("none", "calibration") else setting.mitigation.split("+")
        yield mitigated(backend, methods)
    finally:
        for name, value in before.items():
            setattr(backend, name, value)


class _Trial:
    """Cross-validation whose folds, and whose models at each depth, all settings share."""

    def __init__(
        self, data: Dataset, design: Design, protocol: Protocol, rows: int | None, seed: int
    ) -> None:
        rng = np.random.default_rng(seed)
        rows = None if rows is None else limits.whole_number("rows", rows, limits.ROWS, least=_FOLDS)
        data = data.sample(max(_MOST_TRAINING_ROWS, rows or 0), rng)
        self.design = design.fitted_to(data.fitter.available)
        self._protocol, self._seed, self._asked = protocol, seed, design
        each = (rows or self._affordable_rows(len(data.classes))) // _FOLDS
        self._folds = [
            (data.take(trained), data.take(rng.permutation(tested)[:each]))
            for trained, tested in folds(data.y, _FOLDS, rng)
        ]
        self.labels = np.concatenate([test.y for _, test in self._folds])
        self._trained: dict[int, list[Model]] = {}

    def _affordable_rows(self, classes: int) -> int:
        circuit = self.design.circuit().elementary
        work = self._protocol.circuits(classes) * len(circuit.steps) * 4 ** max(circuit.qubits, 3)
        return int(np.clip(_WORK // work, _LEAST_ROWS, _MOST_ROWS))

    def _models(self, layers: int) -> list[Model]:
        if layers not in self._trained:
            design = replace(self._asked, layers=layers, qubits=self.design.qubits)
            self._trained[layers] = [
                train(
                    part, design.fitted_to(part.fitter.available), self._protocol, NativeBackend(), self._seed
                )
                for part, _ in self._folds
            ]
        return self._trained[layers]

    def score(self, setting: _Setting) -> dict[str, Any]:
        models, predicted, noiseless = self._models(setting.layers), [], []
        with _adjusted(setting) as backend:
            for model, (part, test) in zip(models, self._folds, strict=True):
                noiseless.append(model.predict(test.values, NativeBackend()))
                if setting.mitigation == "calibration":
                    model = calibrate(model, part.values, backend, self._seed)
                predicted.append(model.predict(test.values, backend))
        answers, weights = np.concatenate(predicted), row_weights(self.labels, self._protocol.metric)
        accuracy, error = mean_and_error(answers == self.labels, weights)
        return setting._asdict() | {
            "backend": setting.backend.name,
            "accuracy": accuracy,
            "accuracy_error": error,
            "agreement": float(np.mean(answers == np.concatenate(noiseless))),
            "routed_two_qubit_gates": setting.backend.routed_counts(
                models[0].circuit.elementary
            ).two_qubit_gates,
        }
