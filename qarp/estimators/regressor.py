"""The regressors."""

from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin

from qarp.data.labels import REGRESSION
from qarp.estimators.auto import ChosenCircuit
from qarp.estimators.base import BackendChoice, CircuitEstimator, Shots
from qarp.estimators.named import NamedCircuit
from qarp.models import running
from qarp.validation.intervals import Intervals, noise_in
from qarp.validation.problem import group_numbers


class _Regressor(RegressorMixin, CircuitEstimator):
    _task = REGRESSION
    score = CircuitEstimator.score

    def predict_interval(
        self, X: Any, coverage: float = 0.9, backend: BackendChoice = None, *, shots: Shots = None
    ) -> np.ndarray:
        """Shape (rows, 2): a low and a high end, between which about `coverage` of new rows' targets lie."""
        return self._fitted.with_interval(self._values(X), self._backend(backend, shots), coverage)[:, 1:]

    def calibrate_intervals(
        self, X: Any, y: Any, backend: BackendChoice = None, *, shots: Shots = None, groups: Any = None
    ) -> Self:
        """Take the intervals from these labelled rows, which the model must not have been trained on.

        With `groups`, a value for each row, the intervals are for new groups.
        """
        model, data, device = self._fitted.model, self._labelled(X, y), self._backend(backend, shots)
        units = np.arange(len(data)) if groups is None else group_numbers(groups, len(data))
        answers = running.predict(model, data.values, device).answers
        intervals = Intervals.of(model, data, answers, units, noise_in(answers, model, data.values, device))
        return self._adopt(replace(self._fitted, intervals=intervals))


@dataclass(eq=False, repr=False)
class CircuitRegressor(_Regressor, NamedCircuit):
    """A variational circuit that predicts a number, for tables with numbers, text and gaps.

    It takes the parameters of `CircuitClassifier`, apart from `protocol` and `class_weight`.

    Parameters
    ----------
    metric : {"r2", "rmse", "mae"}
        For "mae" it learns the target's median, and otherwise its mean.
    intervals : bool
        Also cross-validate in `fit`, as `predict_interval` needs. That takes four to six times as long.

    Attributes
    ----------
    circuit_ : CircuitSummary
        The fitted circuit. Its `accuracy` is the metric on the training rows, or with `intervals` on held-out ones.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True)
    >>> CircuitRegressor().fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.35
    True
    """

    _: KW_ONLY
    metric: str = "r2"
    intervals: bool = False

    @property
    def _cross_validates(self) -> bool:
        return self.intervals


@dataclass(eq=False, repr=False)
class AutoCircuitRegressor(_Regressor, ChosenCircuit):
    """Recommends a circuit for the training rows, then trains it on all of them.

    It is `AutoCircuitClassifier` for a numeric target. The race's held-out errors give `predict_interval`.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True)
    >>> model = AutoCircuitRegressor().fit(X[::2], y[::2])
    >>> model.predict_interval(X[:5], 0.9).shape
    (5, 2)
    """

    _: KW_ONLY
    metric: str = "r2"
