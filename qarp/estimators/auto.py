"""An estimator that chooses its own circuit, for any task."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

from qarp.estimators.base import BackendChoice, CircuitEstimator, Shots
from qarp.estimators.training import fit_by_search
from qarp.models.fitting import Destination
from qarp.search.request import Request
from qarp.support.documents import PathLike
from qarp.support.seeds import RandomState


@dataclass(eq=False, repr=False)
class ChosenCircuit(CircuitEstimator):
    """`qarp.recommend` documents the parameters."""

    backend: BackendChoice = None
    verify: bool = True
    random_state: RandomState = 0
    _: KW_ONLY
    prefer: str = "small"
    tolerance: float | None = None
    family: str | None = None
    embedding: str | Sequence[str] | None = None
    ansatz: str | Sequence[str] | None = None
    entangled: bool = False
    min_qubits: int | None = None
    time_budget: float | None = None
    cv: Any = None
    max_qubits: int | None = None
    max_two_qubit_gates: int | None = None
    max_gates: int | None = None
    kb: PathLike | None = None
    meta_learner: str | None = None
    use_measures: Sequence[str] | None = None
    keep: Sequence[str] = ()
    categorical: Sequence[str] = ()
    shots: Shots = None
    noise_aware: bool = True
    warm_start: bool = False
    on_device: str = "calibrate"
    gradient: str = "auto"

    def fit(self, X: Any, y: Any, sample_weight: Any = None, *, groups: Any = None, time: Any = None) -> Self:
        """Choose and train on `X`, an array or frame of shape (rows, columns), and the target `y`."""
        warm, options = self._warm, self.get_params(deep=False)
        problem = self._problem(X, y, detect=not warm, groups=groups, time=time, sample_weight=sample_weight)
        if warm:
            return self._train_on(warm, warm.candidate, problem)
        fitted, self.recommendation_ = fit_by_search(
            problem, Request.among(options), Destination.among(options)
        )
        return self._adopt(fitted)
