"""`qarp.score`."""

import os
from typing import Any

from qarp.backends.base import Backend
from qarp.backends.config.profiles import ShotsChoice, get_backend
from qarp.data.dataset import Dataset
from qarp.estimators.fitted import Fitted
from qarp.estimators.model_file import read_model
from qarp.support.errors import InputError
from qarp.support.seeds import RandomState, as_seed
from qarp.validation.reading import labelled_file, labelled_rows
from qarp.validation.scorer import scores_of


def score(
    model: Any,
    X: Any,
    y: Any = None,
    backend: str | Backend | None = None,
    *,
    target: str | None = None,
    sample_weight: Any = None,
    shots: ShotsChoice | None = None,
    random_state: RandomState = 0,
) -> dict[str, float]:
    """Every metric of a fitted estimator or a model file, on labelled rows.

    `X` is a table with labels `y`, or a file with its labels in the column `target`, which is by default the one
    that the model was trained on. `sample_weight` is a value a row, or a column's name.
    """
    seed, fitted = as_seed(random_state), fitted_of(model)
    data = labelled(fitted, X, y, target, sample_weight, seed)
    return scores_of(fitted.model, data, get_backend(backend, seed, shots))


def fitted_of(model: Any) -> Fitted:
    if isinstance(model, str | os.PathLike):
        return read_model(model)
    if not isinstance(fitted := getattr(model, "fitted_", model), Fitted):
        raise InputError(
            f"a model is a fitted estimator of qarp's, or a model file, and this is {type(model).__name__}"
        )
    return fitted


def labelled(fitted: Fitted, X: Any, y: Any, target: str | None, weights: Any, seed: int) -> Dataset:
    schema, task = fitted.schema, fitted.model.task
    if not isinstance(X, str | os.PathLike):
        return labelled_rows(X, y, schema, task, weights)
    if y is not None or not isinstance(weights, str | None):
        raise InputError(
            "a file brings its own labels and weights: name their columns in target and sample_weight"
        )
    return labelled_file(
        X, schema, task, target=target or fitted.target, layout=fitted.layout, weights=weights, seed=seed
    )
