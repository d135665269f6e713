"""Find, train and run the smallest quantum circuit that learns a table well."""

from importlib import import_module
from typing import Any

__version__ = "0.3.0"

# Resolved on first use, so that `import qarp` costs milliseconds.
_HOMES = {
    "Ansatz": "qarp.hookspecs",
    "AutoCircuitClassifier": "qarp.estimators.classifier",
    "AutoCircuitRegressor": "qarp.estimators.regressor",
    "Backend": "qarp.backends.base",
    "BackendError": "qarp.support.errors",
    "BackendKind": "qarp.hookspecs",
    "CircuitClassifier": "qarp.estimators.classifier",
    "CircuitRegressor": "qarp.estimators.regressor",
    "Embedding": "qarp.hookspecs",
    "Estimates": "qarp.backends.base",
    "InputError": "qarp.support.errors",
    "MeasureSet": "qarp.hookspecs",
    "MetaLearner": "qarp.hookspecs",
    "QarpError": "qarp.support.errors",
    "QuantumKernel": "qarp.estimators.kernel",
    "compare": "qarp.api.compare",
    "fit": "qarp.api.fit",
    "hookimpl": "qarp.hookspecs",
    "load": "qarp.estimators.loading",
    "load_table": "qarp.data.table",
    "measure": "qarp.measures.profile",
    "noise": "qarp.api.noise",
    "recommend": "qarp.api.recommend",
    "reproduce": "qarp.paper.reproduce",
    "score": "qarp.api.score",
    "sweep": "qarp.studies.sweep",
}
_MODULES = ("registry", "testing")
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"qarp.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'qarp' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(_HOMES[name]), name)
    return value


def __dir__() -> list[str]:
    return [*__all__, *_MODULES, "__version__"]
