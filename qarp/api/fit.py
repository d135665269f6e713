"""`qarp.fit`."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from qarp.data.terms import Terms
from qarp.estimators.fitted import Fitted
from qarp.estimators.training import fit_by_search
from qarp.models.families import KEYWORDS, candidate_named, naming
from qarp.models.fitting import Destination
from qarp.search.request import Request
from qarp.search.result import Recommendation
from qarp.support.errors import InputError, unknown
from qarp.validation.problem import Problem

_OTHER = ("protocol", "test", "backend", "shots", "noise_aware", "on_device", "gradient", "random_state")


def fit(X: Any, y: Any = None, sample_weight: Any = None, **options: Any) -> Any:
    """What `qarp fit` does: train the circuit that is named, or else the one that is recommended.

    It takes the keywords of `recommend`, apart from the paper's, and of `CircuitClassifier`. Unlike that class, it
    cross-validates a named circuit, so that `circuit_.accuracy` holds for new rows. The evidence, with any
    scores on `test`, is in `recommendation_`. For a numeric target the result is a `CircuitRegressor`.
    """
    from qarp.estimators.loading import estimator_of

    known = [*KEYWORDS, *_OTHER, *(field.name for kind in (Request, Terms) for field in fields(kind))]
    if strangers := [name for name in options if name not in known]:
        raise unknown("keyword", strangers[0], known)
    fitted, recommendation = fitted_with(X, y, options | {"sample_weight": sample_weight})
    estimator = estimator_of(
        fitted, {name: options[name] for name in _OTHER if name in options and name != "test"}
    )
    estimator.recommendation_ = recommendation
    return estimator


def fitted_with(X: Any, y: Any, options: Mapping[str, Any]) -> tuple[Fitted, Recommendation]:
    """`fit`, without the import of scikit-learn that an estimator needs."""
    named, request, destination = naming(options), Request.among(options), Destination.among(options)
    if named and (request.kb or request.meta_learner):
        raise InputError("--kb and --meta-learner choose a circuit, so they don't go with a named one")
    problem = Problem.of(X, y, Terms.among(options)).announced()
    candidate = candidate_named(options, problem.data) if named else None
    return fit_by_search(problem, request, destination, candidate, options.get("test"))
