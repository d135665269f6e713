"""What the two estimators share: everything after `fit`."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted, column_or_1d

from qarp.backends.base import Backend
from qarp.backends.config.profiles import get_backend
from qarp.data.dataset import Dataset
from qarp.estimators.fitted import Fitted
from qarp.estimators.model_file import write_model
from qarp.models.metrics import probabilities
from qarp.models.variational.fitting import calibrate
from qarp.support.documents import PathLike
from qarp.support.seeds import RandomState, as_seed

if TYPE_CHECKING:
    import pennylane
    import qiskit
    import torch

BackendChoice = str | Backend | None


class BaseCircuitClassifier(ClassifierMixin, BaseEstimator):
    """Each method that runs circuits takes `backend`, which overrides the estimator's own for that call."""

    backend: BackendChoice
    random_state: RandomState

    def _dataset(self, X: Any, y: Any) -> Dataset:
        if y is not None and np.asarray(y).shape[1:] == (1,):
            y = column_or_1d(y, warn=True)
        return Dataset.of(X, y)

    def _adopt(self, fitted: Fitted) -> Self:
        self.fitted_, self.circuit_, self.classes_ = fitted, fitted.summary, fitted.classes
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

    def _backend(self, override: BackendChoice) -> Backend:
        return get_backend(self.backend if override is None else override, as_seed(self.random_state))

    def features(self, X: Any) -> np.ndarray:
        """The rows as the circuit is fed them, which is what the exports take. Shape (rows, columns)."""
        return self._fitted.model.features.transform(self._values(X))

    def expectations(self, X: Any, backend: BackendChoice = None, *, return_errors: bool = False) -> Any:
        """Raw <Z> before scale and bias, shape (rows, circuits); with `return_errors`, its standard error too."""
        estimates = self._fitted.expectations(self._values(X), self._backend(backend))
        return estimates if return_errors else estimates.values

    def decision_function(self, X: Any, backend: BackendChoice = None) -> np.ndarray:
        """Scores of shape (rows, classes), or (rows,) in favour of the second of two classes."""
        scores = self._fitted.scores(self._values(X), self._backend(backend))
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    def predict_proba(self, X: Any, backend: BackendChoice = None) -> np.ndarray:
        """The softmax of the scores, shape (rows, classes)."""
        return probabilities(self._fitted.scores(self._values(X), self._backend(backend)))

    def predict(self, X: Any, backend: BackendChoice = None) -> np.ndarray:
        """The original labels, shape (rows,)."""
        return self._fitted.labels(self._fitted.scores(self._values(X), self._backend(backend)))

    def score(self, X: Any, y: Any, sample_weight: Any = None, backend: BackendChoice = None) -> float:
        """Accuracy."""
        from sklearn.metrics import accuracy_score

        predicted = self.predict(X, backend)
        if predicted.dtype.kind in "OS":  # labels that scikit-learn can't always compare
            y, predicted = (
                pd.Index(self.classes_).get_indexer(list(each))
                for each in (column_or_1d(np.asarray(y, dtype=object)), predicted)
            )
        return accuracy_score(y, predicted, sample_weight=sample_weight)

    def calibrate(self, X: Any, backend: BackendChoice = None) -> Self:
        """Refit the scales and biases for a noisy backend, on up to 32 rows of `X`. It needs no labels."""
        fitted, seed = self._fitted, as_seed(self.random_state)
        model = calibrate(fitted.model, self._values(X), self._backend(backend), seed)
        return self._adopt(replace(fitted, model=model))

    def save(self, path: PathLike) -> None:
        """Write a model file, which `qarp.load` and the command line read."""
        write_model(path, self._fitted)

    def draw(self) -> str:
        """One of the circuits, as text."""
        from qarp.circuits.drawing import draw

        return draw(self._fitted.model.circuit)

    def to_pennylane(self, device: Any = "default.qubit") -> "list[pennylane.QNode]":
        """A QNode a circuit, which takes rows of `features(X)` and returns their expectations."""
        from qarp.estimators.exports import to_pennylane

        return to_pennylane(self._fitted, device)

    def to_qiskit(self, X: Any = None) -> "list[qiskit.QuantumCircuit] | list[list[qiskit.QuantumCircuit]]":
        """The trained circuits, with parameters for the row; or, given `X`, bound circuits for each row."""
        from qarp.estimators.exports import to_qiskit

        return to_qiskit(self._fitted, X)

    def to_torch(self) -> "torch.nn.Module":
        """A trainable module that takes rows of `features(X)` and returns a score a class."""
        from qarp.estimators.exports import to_torch

        return to_torch(self._fitted)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags
