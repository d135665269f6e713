"""From a fitted model to the estimator of its task."""

from collections.abc import Mapping
from dataclasses import asdict, fields
from typing import Any

from qarp.estimators.classifier import CircuitClassifier
from qarp.estimators.fitted import Fitted
from qarp.estimators.model_file import read_model
from qarp.estimators.regressor import CircuitRegressor
from qarp.support.documents import PathLike

_KINDS = {kind._task: kind for kind in (CircuitClassifier, CircuitRegressor)}


def estimator_of(fitted: Fitted, options: Mapping[str, Any]) -> Any:
    """A fitted estimator, whose clone trains the same circuit."""
    kind = _KINDS[fitted.model.task.name]
    named: dict[str, Any] = asdict(fitted.candidate.design) | {
        **vars(fitted.candidate),
        "metric": fitted.summary.metric,
        "intervals": fitted.intervals is not None,
        **options,
    }
    return kind(**{each.name: named[each.name] for each in fields(kind) if each.name in named})._adopt(fitted)


def load(path: PathLike) -> Any:
    """Read a model file, as a `CircuitClassifier` or a `CircuitRegressor`. Nothing in it is executed."""
    return estimator_of(read_model(path), {})
