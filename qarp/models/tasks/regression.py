"""Regression: one output, which is the target in standard units."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import inf
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from qarp.data.dataset import Dataset
from qarp.data.labels import as_numbers
from qarp.models.tasks import regressors
from qarp.models.tasks.task import Adjustment, Baseline, Metric, Prediction, Task, Units, mean_of, ratio
from qarp.support.errors import InputError

# For the MAE, errors past this many standard units count linearly in the loss, as nearly all should.
_HUBER_FOR_MAE = 0.1
# An outlier lies this many times the width of the middle 80% beyond it: 9 deviations of a normal target.
_FAR = 3.0
# Standard errors, which chance reaches in about one column of 15,000.
_BEYOND_CHANCE = 4.0
# A stray value adds the same to every model's MAE, and past this many standard units would hide their differences.
_MOST_UNITS = 10.0
# The share of the variance that is noise on a usual table, and at the least.
_USUAL_NOISE, _LEAST_NOISE = 0.5, 0.02
# A linear model of this many rows and inputs tells the noise well enough.
_NOISE_ROWS, _NOISE_INPUTS, _NOISE_RIDGE = 1000, 64, 3.0
# Shot noise that keeps 19 rows in 20 within this share of a model's own error adds 3% to that error.
_SHARE_OF_OWN_ERROR = 0.5
# No model is taken to be closer than this, in standard units, which bounds the shots.
_LEAST_ERROR = 0.05


def _variance(y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    centred = y - np.median(y)  # so that a large mean costs no precision
    squares = mean_of(centred**2, weights)
    variance = squares - mean_of(centred, weights) ** 2
    return np.where(variance > 1e-12 * squares, variance, 0.0)


def _unexplained(task: Task, y: np.ndarray, prediction: Prediction, weights: np.ndarray) -> np.ndarray:
    return ratio(mean_of((prediction.answers - y) ** 2, weights), _variance(y, weights))


def _r2(task: Task, y: np.ndarray, prediction: Prediction, weights: np.ndarray) -> np.ndarray:
    return (1 - _unexplained(task, y, prediction, weights)).round(12) + 0.0


def _rmse(task: Task, y: np.ndarray, prediction: Prediction, weights: np.ndarray) -> np.ndarray:
    return task.units.spread * np.sqrt(mean_of((prediction.answers - y) ** 2, weights))


def _mae(task: Task, y: np.ndarray, prediction: Prediction, weights: np.ndarray) -> np.ndarray:
    return task.units.spread * mean_of(np.abs(prediction.answers - y), weights)


def _unexplained_by_mae(task: Task, y: np.ndarray, prediction: Prediction, weights: np.ndarray) -> np.ndarray:
    """The MAE over that of the median, squared. For normal errors that is 1 - R², so one tolerance suits both."""
    y, answers = (each.clip(-_MOST_UNITS, _MOST_UNITS) for each in (y, prediction.answers))
    own, guessed = (mean_of(np.abs(each - y), weights) for each in (answers, np.median(y)))
    return ratio(own, guessed) ** 2


@dataclass(frozen=True, eq=False, kw_only=True)
class Regression(Task):
    """`y` is the target in `units`. Until the task is `prepared` for a table, those are the user's own."""

    name = "regression"
    loss = "SQUARED"
    guess_name = "mean"
    continuous = True
    predicted_metrics = ("r2",)
    metrics: ClassVar[Mapping[str, Metric]] = {
        "r2": Metric(_r2),
        "rmse": Metric(_rmse, higher_is_better=False),
        "mae": Metric(_mae, higher_is_better=False),
    }

    has_units: bool = True

    @classmethod
    def of(
        cls, labels: Any, rows: int, metric: str | None = None, class_weight: Any = None
    ) -> tuple["Regression", np.ndarray]:
        _refuse_class_weight(class_weight)
        return cls(metric=metric or "r2", has_units=False), as_numbers(labels, rows)

    def prepared(self, data: Dataset) -> tuple[Task, Dataset]:
        if self.has_units:
            return self, data
        weights = self.training_weights(data)
        # Stray values don't move a median, so they mustn't set the units in which it is learned.
        if (
            self.metric == "mae"
            and (far := self.outliers(data.y)).any()
            and not _stand_apart(data.values, far)
        ):
            weights = weights * ~far
        task = replace(self, units=_standard_units(data.y, weights), has_units=True)
        return task, replace(data, y=task.encode(data.y))

    def outliers(self, y: np.ndarray) -> np.ndarray:
        """Where most rows share one value, such as 0, the middle is that of the distinct values."""
        distinct, counts = np.unique(y, return_counts=True)
        low, high = np.quantile(distinct if 2 * counts.max() > len(y) else y, [0.1, 0.9], method="nearest")
        return np.maximum(y - high, low - y) > (_FAR * (high - low) or inf)

    def continued(self, labels: Any, metric: str | None, class_weight: Any) -> tuple[Task, np.ndarray]:
        _refuse_class_weight(class_weight)
        return replace(self, metric=metric or self.metric), self.encode(labels)

    @property
    def outputs(self) -> int:
        return 1

    @property
    def error(self) -> Metric:
        unexplained = _unexplained_by_mae if self.metric == "mae" else _unexplained
        return Metric(unexplained, higher_is_better=False)

    @property
    def yardstick(self) -> Metric:
        """On the scale of R² whatever the metric, so that a tolerance doesn't depend on the target's units."""
        return Metric(lambda *scored: 1 - self.error.compute(*scored))

    @property
    def yardstick_name(self) -> str:
        return "r2"

    @property
    def huber(self) -> float:
        return _HUBER_FOR_MAE if self.metric == "mae" else inf

    def noisiness(self, inputs: np.ndarray, y: np.ndarray, weights: np.ndarray) -> float:
        """From what a linear model leaves unexplained. Past `huber`, the loss has only part of its usual pull."""
        rows = slice(None, None, -(-len(y) // _NOISE_ROWS))
        noise = np.sqrt(
            _residual_variance(inputs[rows, :_NOISE_INPUTS], y[rows], weights[rows]) + _LEAST_NOISE
        )
        return float(noise * min(noise, self.huber) / _USUAL_NOISE)

    @property
    def baselines(self) -> Sequence[Baseline]:
        return [
            Baseline(name, partial(regressors.learn, name), name in regressors.SLOW, linear=name == "ridge")
            for name in regressors.MODELS
        ]

    def output_names(self, outputs: int) -> list[str]:
        return ["prediction"]

    def encode(self, labels: Any) -> np.ndarray:
        return (as_numbers(labels, len(labels)) - self.units.centre) / self.units.spread

    def decode(self, answers: np.ndarray) -> np.ndarray:
        return self.units.centre + self.units.spread * answers

    def scoring_weights(self, data: Dataset) -> np.ndarray:
        return data.weights

    def training_weights(self, data: Dataset) -> np.ndarray:
        return data.weights

    def starting_outputs(self, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return np.array([_median(y, weights) if self.metric == "mae" else np.average(y, weights=weights)])

    def targets(self, y: np.ndarray) -> np.ndarray:
        return y[:, None]

    def means(self, outputs: np.ndarray) -> np.ndarray:
        return outputs

    def sensitivity(self, outputs: np.ndarray) -> np.ndarray:
        return np.ones_like(outputs)

    def tolerance(self, outputs: np.ndarray, losses: np.ndarray) -> np.ndarray:
        """The model's own error is read from the last tenth of its training losses."""
        loss = losses[-len(losses) // 10 :].mean() if len(losses) else 0.0
        own_error = np.sqrt(2 * loss) if loss < self.huber**2 / 2 else loss / self.huber + self.huber / 2
        return np.full_like(outputs, _SHARE_OF_OWN_ERROR * max(own_error, _LEAST_ERROR))

    @property
    def needs_adjusting(self) -> bool:
        return False

    def adjustment(self, outputs: np.ndarray, data: Dataset, held_out: bool = False) -> Adjustment:
        return Adjustment(np.zeros(1), np.zeros(1))

    def predict(self, outputs: np.ndarray, adjustment: Adjustment | None = None) -> Prediction:
        return Prediction(outputs[:, 0], np.empty((len(outputs), 0)))

    def guesses(self, data: Dataset) -> list[Prediction]:
        """On a skewed target the median has the better MAE."""
        weights = self.training_weights(data)
        constants = np.average(data.y, weights=weights), _median(data.y, weights)
        return [self.predict(np.full((len(data), 1), constant)) for constant in constants]


def _median(y: np.ndarray, weights: np.ndarray) -> float:
    return float(np.quantile(y, 0.5, weights=weights, method="inverted_cdf"))


def _stand_apart(values: np.ndarray, rows: np.ndarray) -> bool:
    """Whether these rows, given as a mask, are high or low in some column by more than chance."""
    table = pd.DataFrame(values)
    shifts = (table[rows].mean() - table.mean()).abs() / table.std()
    return bool(shifts.max() * np.sqrt(rows.sum()) > _BEYOND_CHANCE)


def _residual_variance(X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> float:
    """Of a ridge regression, allowing for the degrees of freedom that it uses up. At most 1, as `y` is standard."""
    weights = (weights + 1e-12) / (weights + 1e-12).mean()
    X, y = (np.sqrt(weights) * (each - weights @ each / len(y)).T for each in (X, y))
    inverse = np.linalg.inv(X @ X.T + _NOISE_RIDGE * np.eye(len(X)))
    freedom = len(y) - 1 - len(X) + _NOISE_RIDGE * np.trace(inverse)
    return min(((inverse @ (X @ y) @ X - y) ** 2).sum() / max(freedom, 1), 1.0)


def _standard_units(y: np.ndarray, weights: np.ndarray) -> Units:
    if y.min() == y.max():
        rows = "1 sample" if len(y) == 1 else f"all {len(y):,} rows"
        raise InputError(f"the target has only one value ({y[0]:g} in {rows}), so there is nothing to learn")
    size = np.abs(y).max()  # dividing by it keeps the squares in range
    centre = np.average(y / size, weights=weights)
    spread = np.sqrt(np.average((y / size - centre) ** 2, weights=weights))
    return Units(float(centre * size), float(spread * size))


def _refuse_class_weight(class_weight: Any) -> None:
    if class_weight is not None:
        raise InputError("class_weight needs classes, and this is regression; sample_weight weighs rows")
