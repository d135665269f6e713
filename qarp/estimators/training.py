"""From a problem and an estimator's keywords to a fitted model."""

from dataclasses import replace
from typing import Any

from qarp.data.labels import REGRESSION
from qarp.estimators.fitted import Fitted
from qarp.models.fitting import Destination
from qarp.models.model import Candidate
from qarp.search.request import Request
from qarp.search.result import Recommendation
from qarp.search.search import Search
from qarp.support.progress import note
from qarp.validation.problem import Problem
from qarp.validation.reading import held_back


def fit_by_search(
    problem: Problem,
    request: Request,
    destination: Destination,
    candidate: Candidate | None = None,
    test: Any = None,
) -> tuple[Fitted, Recommendation]:
    """Recommend a candidate, or assess the one that is given, and train it on all rows for the destination."""
    request = replace(request, family=candidate.family) if candidate else request
    search = Search(problem, request, destination, test=held_back(test, problem, destination.seed))
    result = search.recommend() if candidate is None else search.assess(candidate)
    for remark in result.warnings:
        note(remark)
    model = replace(destination, seed=result.seed).fit(
        result.candidate, problem.data, problem.task, result.model if result.trained else None
    )
    result = search.tested(replace(result, model=model, trained=True))
    fitted = Fitted.of(problem, result.candidate, model, result.best)
    if result.held_out and result.task == REGRESSION:
        fitted = replace(fitted, intervals=search.intervals(result))
    return fitted, result
