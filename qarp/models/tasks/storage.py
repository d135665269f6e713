"""A task as plain data, for model files."""

from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, Field, FiniteFloat

from qarp.models.tasks.classification import Classification
from qarp.models.tasks.regression import Regression
from qarp.models.tasks.task import Task, Units
from qarp.support.documents import expect
from qarp.support.errors import InputError


class _StoredLabels(BaseModel):
    dtype: str
    values: list[Any]


class _StoredClassification(BaseModel):
    name: Literal["classification"]
    metric: str
    classes: _StoredLabels
    positive: Literal[0, 1] = 1


class _StoredRegression(BaseModel):
    metric: str
    centre: FiniteFloat
    spread: FiniteFloat = Field(gt=0)


def task_to_data(task: Task) -> dict[str, Any]:
    """Class weights aren't stored: they have done their work, and new rows are scored as they come."""
    common = {"name": task.name, "metric": task.metric}
    if isinstance(task, Classification):
        return common | {"classes": _labels_to_data(task.classes), "positive": task.positive}
    return common | task.units._asdict()


def task_from_data(data: Any) -> Task:
    if data["name"] == Regression.name:
        numeric = _StoredRegression.model_validate(data)
        return Regression(metric=numeric.metric, units=Units(numeric.centre, numeric.spread))
    stored = _StoredClassification.model_validate(data)
    dtype = np.dtype(stored.classes.dtype)
    expect(dtype.kind in "biufUSOMm" and dtype.itemsize <= 16, "labels")
    classes = np.array(stored.classes.values, dtype=dtype)
    expect(classes.ndim == 1 and len(classes) > 1, "labels")
    return Classification(metric=stored.metric, classes=classes, positive=stored.positive)


def _labels_to_data(classes: np.ndarray) -> dict[str, Any]:
    kind = classes.dtype.kind
    values = classes.astype(str if kind in "MS" else np.int64).tolist() if kind in "MmS" else classes.tolist()
    if not all(isinstance(value, str | int | float | np.number | np.bool_) for value in values):
        raise InputError(
            f"a model file holds labels that are text or numbers, not {type(values[0]).__name__}"
        )
    return {"dtype": kind if kind in "US" else str(classes.dtype), "values": values}
