"""Train every candidate and score it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from qarp import registry
from qarp.backends.base import Backend
from qarp.circuits.design import Design, note_partial_state
from qarp.data.dataset import Dataset
from qarp.data.terms import Terms
from qarp.knowledge import space
from qarp.models.fitting import Destination
from qarp.models.model import Training
from qarp.models.summary import CircuitSummary, Size, as_table
from qarp.models.variational.candidate import VariationalCandidate
from qarp.models.variational.protocols import protocol_named
from qarp.studies.paper_score import TEST_SHARE, paper_scores
from qarp.support import limits
from qarp.support.errors import InputError
from qarp.support.progress import track
from qarp.support.seeds import RandomState, as_seed
from qarp.validation.cross_validation import CrossValidation
from qarp.validation.problem import Problem
from qarp.validation.reading import held_back
from qarp.validation.scorer import scores_of

# Circuits whose models are in memory at once.
_BATCH = 16
_PAPER_SPLITS = 10


def sweep(
    X: Any,
    y: Any = None,
    ansatze: Sequence[str] | None = None,
    layers: Sequence[int] | None = None,
    *,
    embeddings: Sequence[str] | None = None,
    qubits: Sequence[int] | None = None,
    splits: int | None = None,
    protocol: str = "default",
    task: str | None = None,
    metric: str | None = None,
    groups: Any = None,
    time: Any = None,
    cv: Any = None,
    test: Any = None,
    sample_weight: Any = None,
    class_weight: Any = None,
    keep: Sequence[str] = (),
    categorical: Sequence[str] = (),
    backend: str | Backend | None = None,
    shots: int | str | None = None,
    noise_aware: bool = True,
    random_state: RandomState = 0,
) -> pd.DataFrame:
    """Score circuits on a table, and return a row a circuit with the fields of `CircuitSummary`.

    With none of `ansatze`, `layers`, `embeddings` and `qubits`, the circuits are all those that `recommend`
    starts from. Otherwise they are every combination, less those with too few qubits for their ansatz.
    The keywords from `task` to `categorical` are as in `recommend`.

    By default "accuracy" is from cross-validation with `splits` folds, on at most 5,000 rows. The highest of
    many such figures is optimistic; `recommend` allows for that. With `protocol="paper"` it is the paper's
    score over `splits` 70/30 splits (10 by default), and the circuits default to the paper's.
    """
    return as_table(swept(X, y, locals(), ranked=False))


def swept(X: Any, y: Any, options: Mapping[str, Any], ranked: bool = True) -> list[CircuitSummary]:
    """`options` are the keywords of `sweep`. If `ranked`, the best circuit comes first."""
    protocol, splits, terms = options["protocol"], options["splits"], Terms.among(options)
    paper, seed = protocol == "paper", as_seed(options["random_state"])
    if splits is not None:
        splits = limits.whole_number("splits", splits, limits.SPLITS, least=1 if paper else 2)
        terms = terms if paper or terms.cv is not None else replace(terms, cv=splits)
    destination = Destination.among({**options, "random_state": seed}).rehearsed()
    problem = Problem.of(X, y, terms, detect=not paper).announced()
    test = held_back(options["test"], problem, seed)
    names = {"embedding": "embeddings", "ansatz": "ansatze", "qubits": "qubits", "layers": "layers"}
    grid = {
        field: values
        for field, name in names.items()
        if options[name] is not None and (values := np.atleast_1d(options[name]).tolist())
    }
    designs = _designs(grid, protocol, problem)
    candidates = [
        VariationalCandidate(d, protocol)
        for d in designs
        if (d.qubits or 0) <= destination.backend.max_qubits
    ]
    if not candidates:
        raise InputError(
            "no circuit is left to try: each needs more qubits than the table, the options or the backend give"
        )
    scored = (
        _as_in_paper(problem, candidates, splits or _PAPER_SPLITS, destination)
        if paper
        else _by_folds(problem, candidates, destination)
    )
    results = []
    with track("Training every circuit" if len(candidates) > 1 else None, len(candidates)) as advance:
        for candidate, summary in zip(candidates, scored, strict=True):
            results.append(
                summary if test is None else _tested(summary, candidate, problem, test, destination)
            )
            advance(1)
    sign = -1 if problem.task.measure.higher_is_better else 1
    return sorted(results, key=lambda each: (sign * (each.accuracy or 0), each.cost)) if ranked else results


def _designs(grid: dict[str, Sequence[Any]], protocol: str, problem: Problem) -> list[Design]:
    named, available = protocol_named(protocol).design, problem.data.fitter.available
    if protocol == "paper":
        # The data alone set the width, so an ansatz that needs more is left out, as in the paper.
        width = max((available - 1).bit_length(), 1)
        limits.check("qubits", width, limits.QUBITS)
        grid = {"ansatz": space.PAPER_ANSATZE, "layers": space.PAPER_LAYERS, "qubits": [width], **grid}
    elif not grid:
        return list(dict.fromkeys(space.fit_designs(space.designs(problem.task.name), available).values()))
    else:
        grid = {"layers": [1, 2, 4], **grid}
    designs = (named(dict(zip(grid, values, strict=True))) for values in product(*grid.values()))
    wide_enough = (d for d in designs if registry.ansatze[d.ansatz].min_qubits <= (d.qubits or limits.QUBITS))
    fitted = list(dict.fromkeys(design.fitted_to(available) for design in wide_enough))
    for design in {(each.embedding, each.qubits): each for each in fitted}.values():
        note_partial_state(design, available)
    return fitted


def _by_folds(
    problem: Problem, candidates: list[VariationalCandidate], destination: Destination
) -> Iterator[CircuitSummary]:
    validation = CrossValidation.of(problem, destination)
    if validation.why_no_score:
        raise InputError(f"there is no score: {validation.why_no_score}")
    for start in range(0, len(candidates), _BATCH):
        yield from map(validation.summary, validation.trials(candidates[start : start + _BATCH]))


def _as_in_paper(
    problem: Problem, candidates: list[VariationalCandidate], count: int, destination: Destination
) -> Iterator[CircuitSummary]:
    data, task = problem.data, problem.task
    if task.metric != "accuracy" or np.ptp(task.scoring_weights(data)):
        raise InputError(
            "the paper's score is plain accuracy; use the default protocol for another metric or for weights"
        )
    splits = problem.splitter.shuffled(count, TEST_SHARE, np.random.default_rng([destination.seed, 0]))
    for candidate in candidates:
        scores = paper_scores(data, candidate, splits, Training(task, destination.seed, destination.backend))
        error = float(scores.std(ddof=1) / np.sqrt(len(scores))) if len(scores) > 1 else None
        size = Size.of(candidate.untrained(data, task))
        yield CircuitSummary(
            candidate.design,
            size,
            candidate.family,
            task.metric,
            float(scores.mean()),
            "paper protocol",
            error,
        )


def _tested(
    summary: CircuitSummary,
    candidate: VariationalCandidate,
    problem: Problem,
    test: Dataset,
    destination: Destination,
) -> CircuitSummary:
    model = destination.calibrated(
        candidate.fit(problem.data, destination.locally(problem.task)), problem.data
    )
    return replace(
        summary, test_accuracy=scores_of(model, test, destination.backend).get(problem.task.metric)
    )
