"""A classifier that chooses its own circuit."""

from collections.abc import Sequence
from typing import Any, Self

from qarp.backends.config.profiles import get_backend
from qarp.estimators.base import BackendChoice, BaseCircuitClassifier
from qarp.estimators.fitted import fit_design
from qarp.models.variational.protocols import Protocol
from qarp.search.recommend import recommend_for
from qarp.search.request import Request
from qarp.support.documents import PathLike
from qarp.support.progress import note
from qarp.support.seeds import RandomState, as_seed


class AutoCircuitClassifier(BaseCircuitClassifier):
    """Recommends a circuit for the training rows, then trains it on all of them.

    The parameters are those of `qarp.recommend`, and `on_device` and `gradient` of `CircuitClassifier`.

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
        max_qubits: int | None = None,
        max_two_qubit_gates: int | None = None,
        max_gates: int | None = None,
        metric: str = "accuracy",
        kb: PathLike | None = None,
        meta_learner: str | None = None,
        use_measures: Sequence[str] | None = None,
        on_device: str = "calibrate",
        gradient: str = "auto",
    ) -> None:
        self.backend = backend
        self.verify = verify
        self.random_state = random_state
        self.max_qubits = max_qubits
        self.max_two_qubit_gates = max_two_qubit_gates
        self.max_gates = max_gates
        self.metric = metric
        self.kb = kb
        self.meta_learner = meta_learner
        self.use_measures = use_measures
        self.on_device = on_device
        self.gradient = gradient

    def fit(self, X: Any, y: Any) -> Self:
        """Choose and train on `X`, an array or DataFrame of shape (rows, columns), and labels `y` of any type."""
        data, seed = self._dataset(X, y), as_seed(self.random_state)
        backend, request = get_backend(self.backend, seed), Request.among(self.get_params() | {"seed": seed})
        self.recommendation_ = recommend_for(data, request, backend, baselines=False)
        for remark in self.recommendation_.warnings:
            note(remark)
        best, protocol = self.recommendation_.best, Protocol(metric=self.metric)
        return self._adopt(
            fit_design(data, best.design, protocol, backend, seed, self.on_device, self.gradient, best)
        )
