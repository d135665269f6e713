"""What all estimators share: everything after `fit`."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, column_or_1d

from qarp.backends.base import Backend
from qarp.backends.config.profiles import ShotsChoice, get_backend
from qarp.data.dataset import Dataset
from qarp.data.terms import Terms
from qarp.estimators.fitted import Fitted
from qarp.estimators.model_file import write_model
from qarp.models import running
from qarp.models.calibration import calibrate
from qarp.models.drawing import draw_model
from qarp.models.fitting import Destination
from qarp.models.model import Candidate
from qarp.models.tasks.task import Prediction
from qarp.support.documents import PathLike
from qarp.support.seeds import RandomState, as_seed
from qarp.validation.problem import Problem
from qarp.validation.reading import labelled_rows
from qarp.validation.scorer import scores_of

if TYPE_CHECKING:
    import pennylane
    import qiskit
    import torch

BackendChoice = str | Backend | None
Shots = ShotsChoice | None


class CircuitEstimator(BaseEstimator):
    """Each method that runs circuits takes `backend` and `shots`, which override the estimator's own for that call."""

    _task: ClassVar[str]

    backend: BackendChoice
    shots: Shots
    warm_start: bool
    random_state: RandomState

    def _problem(self, X: Any, y: Any, detect: bool, **given: Any) -> Problem:
        if y is not None and np.asarray(y).shape[1:] == (1,):
            y = column_or_1d(y, warn=True)
        options = self.get_params(deep=False)
        terms = Terms.among(options | given | {"task": self._task})
        like = (warm.schema, warm.model.task) if (warm := self._warm) else None
        # The paper's protocol draws from the rows as they are.
        merge_copies = options.get("protocol") != "paper"
        return Problem.of(X, y, terms, detect=detect, merge_copies=merge_copies, like=like).announced()

    @property
    def _warm(self) -> Fitted | None:
        """The model that `fit` goes on from."""
        return getattr(self, "fitted_", None) if self.warm_start else None

    def _train_on(self, fitted: Fitted, candidate: Candidate, problem: Problem) -> Self:
        model = Destination.among(self.get_params(deep=False)).refit(
            candidate, fitted.model, problem.data, problem.task
        )
        return self._adopt(
            replace(Fitted.of(problem, candidate, model), target=fitted.target, layout=fitted.layout)
        )

    def _adopt(self, fitted: Fitted) -> Self:
        self.fitted_, self.circuit_ = fitted, fitted.summary
        self.n_features_in_ = len(fitted.schema.names)
        if fitted.schema.named:
            self.feature_names_in_ = np.array(fitted.schema.names, dtype=object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_
        return self

    @property
    def _fitted(self) -> Fitted:
        check_is_fitted(self)
        return self.fitted_

    def _values(self, X: Any) -> np.ndarray:
        return self._fitted.schema.values(X, type(self).__name__)

    def _labelled(self, X: Any, y: Any, weights: Any = None) -> Dataset:
        fitted = self._fitted
        return labelled_rows(X, y, fitted.schema, fitted.model.task, weights, type(self).__name__)

    def _backend(self, backend: BackendChoice, shots: Shots) -> Backend:
        """The estimator's own shots go with its own backend."""
        if backend is None:
            backend, shots = self.backend, self.shots if shots is None else shots
        return get_backend(backend, as_seed(self.random_state), shots)

    def _prediction(self, X: Any, backend: BackendChoice, shots: Shots) -> Prediction:
        return running.predict(self._fitted.model, self._values(X), self._backend(backend, shots))

    def features(self, X: Any) -> np.ndarray:
        """The rows as the circuit is fed them, which is what the exports take. Shape (rows, columns)."""
        return self._fitted.model.features.transform(self._values(X))

    def expectations(
        self, X: Any, backend: BackendChoice = None, *, shots: Shots = None, return_errors: bool = False
    ) -> Any:
        """Raw <Z> before scale and bias, shape (rows, circuits); with `return_errors`, its standard error too."""
        estimates = running.readouts(self._fitted.model, self._values(X), self._backend(backend, shots))
        return estimates if return_errors else estimates.values

    def predict(self, X: Any, backend: BackendChoice = None, *, shots: Shots = None) -> np.ndarray:
        """The original labels, or numbers in the target's units. Shape (rows,)."""
        return self._fitted.model.task.decode(self._prediction(X, backend, shots).answers)

    def score(
        self, X: Any, y: Any, sample_weight: Any = None, backend: BackendChoice = None, *, shots: Shots = None
    ) -> float:
        """Accuracy, or R² for a regressor, which is NaN on a constant `y`. `qarp.score` gives every metric."""
        model, data = self._fitted.model, self._labelled(X, y, sample_weight)
        return scores_of(model, data, self._backend(backend, shots)).get(
            next(iter(model.task.metrics)), np.nan
        )

    def calibrate(self, X: Any, backend: BackendChoice = None, *, shots: Shots = None) -> Self:
        """Refit the scales and biases for a noisy backend, on up to 32 rows of `X`. It needs no labels."""
        fitted, seed = self._fitted, as_seed(self.random_state)
        model = calibrate(fitted.model, self._values(X), self._backend(backend, shots), seed)
        return self._adopt(replace(fitted, model=model))

    def save(self, path: PathLike) -> None:
        """Write a model file, which `qarp.load` and the command line read."""
        write_model(path, self._fitted)

    def draw(self) -> str:
        """The trained circuits, as text."""
        model = self._fitted.model
        return draw_model(model, model.features.names(self._fitted.schema))

    def to_pennylane(self, device: Any = "default.qubit") -> "list[pennylane.QNode]":
        """A QNode a circuit, which takes rows of `features(X)` and returns their expectations."""
        from qarp.estimators.exports import to_pennylane

        return to_pennylane(self._fitted, device)

    def to_qiskit(self, X: Any = None) -> "list[qiskit.QuantumCircuit] | list[list[qiskit.QuantumCircuit]]":
        """The trained circuits, with parameters for the row; or, given `X`, bound circuits for each row."""
        from qarp.estimators.exports import to_qiskit

        return to_qiskit(self._fitted, X)

    def to_python(self) -> str:
        """The text of one Python file with `predict(rows)`, which needs NumPy alone."""
        from qarp.estimators.exports import to_python

        return to_python(self._fitted)

    def to_torch(self) -> "torch.nn.Module":
        """A trainable module that takes rows of `features(X)` and returns a score a class, or the prediction."""
        from qarp.estimators.exports import to_torch

        return to_torch(self._fitted)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags
