"""A classifier that chooses its own circuit."""

from collections.abc import Sequence
from typing import Any, Self

from qarp.estimators.base import BackendChoice, BaseCircuitClassifier, Shots
from qarp.estimators.training import fit_by_search
from qarp.models.fitting import Destination
from qarp.search.request import Request
from qarp.support.documents import PathLike
from qarp.support.seeds import RandomState


class AutoCircuitClassifier(BaseCircuitClassifier):
    """Recommends a circuit for the training rows, then trains it on all of them.

    The parameters are those of `qarp.recommend`, and `on_device` and `gradient` of `CircuitClassifier`.
    With `warm_start`, a later `fit` keeps the circuit, and goes on from its weights.

    Attributes
    ----------
    circuit_ : CircuitSummary
        The chosen circuit. Its `accuracy` estimates that on new rows.
    recommendation_ : Recommendation
        The evidence for it, without the classical baselines.
    classes_ : ndarray of shape (classes,)

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True)
    >>> AutoCircuitClassifier().fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.9
    True
    """

    def __init__(
        self,
        backend: BackendChoice = None,
        verify: bool = True,
        random_state: RandomState = 0,
        *,
        prefer: str = "small",
        tolerance: float | None = None,
        family: str | None = None,
        embedding: str | Sequence[str] | None = None,
        ansatz: str | Sequence[str] | None = None,
        entangled: bool = False,
        min_qubits: int | None = None,
        time_budget: float | None = None,
        cv: Any = None,
        max_qubits: int | None = None,
        max_two_qubit_gates: int | None = None,
        max_gates: int | None = None,
        metric: str = "accuracy",
        kb: PathLike | None = None,
        meta_learner: str | None = None,
        use_measures: Sequence[str] | None = None,
        class_weight: Any = None,
        keep: Sequence[str] = (),
        categorical: Sequence[str] = (),
        shots: Shots = None,
        noise_aware: bool = True,
        warm_start: bool = False,
        on_device: str = "calibrate",
        gradient: str = "auto",
    ) -> None:
        self.backend = backend
        self.verify = verify
        self.random_state = random_state
        self.prefer = prefer
        self.tolerance = tolerance
        self.family = family
        self.embedding = embedding
        self.ansatz = ansatz
        self.entangled = entangled
        self.min_qubits = min_qubits
        self.time_budget = time_budget
        self.cv = cv
        self.max_qubits = max_qubits
        self.max_two_qubit_gates = max_two_qubit_gates
        self.max_gates = max_gates
        self.metric = metric
        self.kb = kb
        self.meta_learner = meta_learner
        self.use_measures = use_measures
        self.class_weight = class_weight
        self.keep = keep
        self.categorical = categorical
        self.shots = shots
        self.noise_aware = noise_aware
        self.warm_start = warm_start
        self.on_device = on_device
        self.gradient = gradient

    def fit(self, X: Any, y: Any, groups: Any = None, time: Any = None, sample_weight: Any = None) -> Self:
        """Choose and train on `X`, an array or frame of shape (rows, columns), and labels `y` of any type."""
        warm, options = self._warm, self.get_params(deep=False)
        problem = self._problem(X, y, detect=not warm, groups=groups, time=time, sample_weight=sample_weight)
        if warm:
            return self._train_on(warm, warm.candidate, problem)
        fitted, self.recommendation_ = fit_by_search(
            problem, Request.among(options), Destination.among(options)
        )
        return self._adopt(fitted)
