"""The classifiers."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin

from qarp.data.labels import CLASSIFICATION
from qarp.estimators.auto import ChosenCircuit
from qarp.estimators.base import BackendChoice, CircuitEstimator, Shots
from qarp.estimators.named import NamedCircuit
from qarp.models import running
from qarp.models.tasks.classification import Classification, class_scores


class _Classifier(ClassifierMixin, CircuitEstimator):
    _task = CLASSIFICATION
    score = CircuitEstimator.score

    @property
    def classes_(self) -> np.ndarray:
        task = self._fitted.model.task
        assert isinstance(task, Classification)
        return task.classes

    def decision_function(self, X: Any, backend: BackendChoice = None, *, shots: Shots = None) -> np.ndarray:
        """Scores of shape (rows, classes), or (rows,) in favour of the second of two classes."""
        scores = class_scores(
            running.outputs(self._fitted.model, self._values(X), self._backend(backend, shots))
        )
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    def predict_proba(self, X: Any, backend: BackendChoice = None, *, shots: Shots = None) -> np.ndarray:
        """Shape (rows, classes). They follow the real class shares, so `predict` needn't be their argmax."""
        return self._prediction(X, backend, shots).probabilities


@dataclass(eq=False, repr=False)
class CircuitClassifier(_Classifier, NamedCircuit):
    """A quantum circuit classifier for tables with numbers, text and gaps.

    Parameters
    ----------
    embedding, ansatz : str, optional
        Registered names; `qarp plugins` lists them.
    layers : int, optional
        How often the ansatz is repeated.
    qubits, columns : int, optional
        The circuit's width, and how many encoded columns it is fed. By default they follow the table.
    reduction : {"select", "pca"}
        How a table with more columns is cut down.
    scaling : {"none", "standard", "quantile"}, optional
    readout : {"first", "last", "all"}, optional
        The wires whose product of Z is measured.
    steps, learning_rate, weight_decay : optional
        Override the protocol's training settings.
    shrink_to : int, optional
        Prune the trained circuits until at most this many gates run for a row.
    family : {"variational", "kernel"}, optional
        By default, the one that takes the keywords given.
    kernel, copies, support_vectors, gain_spread : optional
        Name a kernel machine, which has no ansatz. docs/kernels.md explains them.
    protocol : {"default", "paper"}
        "paper" is the paper's training, on amplitudes of the raw features.
    metric : str
        As in `qarp.recommend`. It decides how classes are weighed in training, and the decision threshold.
    class_weight : "balanced" or a mapping, optional
    keep, categorical : column names
        Overrule how these columns are understood.
    backend : str or Backend, optional
        A profile from backends.yaml. By default QARP_BACKEND, or else the configured default, "native".
    shots : int or "auto", optional
        Overrules the profile.
    noise_aware : bool
        Train under the backend's noise where it is known. False trains without it, and then calibrates.
    on_device : {"calibrate", "finetune", "train"}
        On a backend with shots or noise: train natively and then calibrate there, also take a few steps
        there, or take every step there.
    gradient : {"auto", "shift", "spsa"}
    warm_start : bool
        Let `fit` go on from the fitted model's weights, with its circuits and features as they are.
    random_state : int, RandomState or None

    Attributes
    ----------
    circuit_ : CircuitSummary
        The fitted circuit. Its `accuracy` is on the training rows, without noise.
    classes_ : ndarray of shape (classes,)

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True)
    >>> CircuitClassifier().fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.9
    True
    """

    _: KW_ONLY
    protocol: str = "default"
    metric: str = "accuracy"
    class_weight: Any = None


@dataclass(eq=False, repr=False)
class AutoCircuitClassifier(_Classifier, ChosenCircuit):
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

    _: KW_ONLY
    metric: str = "accuracy"
    class_weight: Any = None
