"""An estimator with a circuit of your choosing, for any task."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Self

from qarp.estimators.base import BackendChoice, CircuitEstimator, Shots
from qarp.estimators.fitted import Fitted
from qarp.estimators.training import fit_by_search
from qarp.models.families import candidate_named
from qarp.models.fitting import Destination
from qarp.search.request import Request
from qarp.support.seeds import RandomState

_TRAINING_SETTINGS = ("steps", "learning_rate", "weight_decay")


@dataclass(eq=False, repr=False)
class NamedCircuit(CircuitEstimator):
    """`CircuitClassifier` documents the parameters."""

    embedding: str | None = None
    ansatz: str | None = None
    layers: int | None = None
    _: KW_ONLY
    qubits: int | None = None
    columns: int | None = None
    reduction: str = "select"
    scaling: str | None = None
    readout: str | None = None
    steps: int | None = None
    learning_rate: float | None = None
    weight_decay: float | None = None
    shrink_to: int | None = None
    family: str | None = None
    kernel: str | None = None
    copies: int | None = None
    support_vectors: int | None = None
    gain_spread: float | None = None
    backend: BackendChoice = None
    on_device: str = "calibrate"
    gradient: str = "auto"
    keep: Sequence[str] = ()
    categorical: Sequence[str] = ()
    shots: Shots = None
    noise_aware: bool = True
    warm_start: bool = False
    random_state: RandomState = 0

    @property
    def _cross_validates(self) -> bool:
        return False

    def fit(self, X: Any, y: Any, sample_weight: Any = None, *, groups: Any = None, time: Any = None) -> Self:
        """Train on `X`, an array or frame of shape (rows, columns), and the target `y`.

        `groups` and `time` say which rows belong together, for whatever is scored or tuned on held-out rows.
        """
        warm, options = self._warm, self.get_params(deep=False)
        scored = self._cross_validates and not warm
        problem = self._problem(X, y, detect=scored, sample_weight=sample_weight, groups=groups, time=time)
        if warm:
            candidate, design = warm.candidate, warm.candidate.design
            settings = {name: options[name] for name in _TRAINING_SETTINGS if name in vars(design)}
            return self._train_on(warm, replace(candidate, design=replace(design, **settings)), problem)  # type: ignore[type-var]
        candidate, destination = candidate_named(options, problem.data), Destination.among(options)
        if scored:
            return self._adopt(fit_by_search(problem, Request(), destination, candidate)[0])
        return self._adopt(
            Fitted.of(problem, candidate, destination.fit(candidate, problem.data, problem.task))
        )
