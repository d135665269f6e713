"""`qarp.noise`."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from qarp.api.score import fitted_of
from qarp.data.table import load_labelled
from qarp.data.terms import Terms
from qarp.estimators.fitted import Fitted
from qarp.models.model import Candidate
from qarp.models.running import check_fits
from qarp.models.tasks.classification import Classification
from qarp.models.variational.candidate import VariationalCandidate
from qarp.studies.noise.settings import DEPTHS, SHOTS, STRENGTHS, STUDIES, Axes, BackendChoices
from qarp.studies.noise.study import NoiseStudy, study_noise
from qarp.studies.noise.subject import Subject, affordable_rows
from qarp.support import limits
from qarp.support.errors import InputError
from qarp.support.progress import note
from qarp.support.seeds import RandomState, as_seed
from qarp.validation.cross_validation import MOST_ROWS
from qarp.validation.problem import Problem

_SETTLED_BY_A_MODEL = ("embedding", "ansatz", "layers", "qubits", "depths", "keep", "categorical")


def noise(
    X: Any,
    y: Any = None,
    backend: BackendChoices = None,
    *,
    model: Any = None,
    target: str | None = None,
    embedding: str | None = None,
    ansatz: str | None = None,
    layers: int | None = None,
    qubits: int | None = None,
    studies: Sequence[str] | None = None,
    strengths: Sequence[float] = STRENGTHS,
    shots: Sequence[int] = SHOTS,
    depths: Sequence[int] | None = None,
    mitigations: Sequence[str] | None = None,
    rows: int | None = None,
    task: str | None = None,
    metric: str | None = None,
    groups: Any = None,
    time: Any = None,
    cv: Any = None,
    sample_weight: Any = None,
    keep: Sequence[str] = (),
    categorical: Sequence[str] = (),
    random_state: RandomState = 0,
) -> NoiseStudy:
    """What noise and shots cost a circuit on held-out rows, and what wins it back. Nothing is submitted.

    With `model`, a fitted estimator or a model file, that model is tested on these rows, and `X` may also be a file
    with its labels in the column `target`. Otherwise the named circuit is trained on each of three folds.
    Each of `studies` varies one thing and keeps the rest as each `backend`, one or several, has it. `rows` is the
    most rows to test.
    """
    options, seed = dict(locals()), as_seed(random_state)
    if studies is None:
        studies = [each for each in STUDIES if model is None or each != "depth"]
    axes = Axes.checked(backend, studies, strengths, shots, DEPTHS if depths is None else depths, mitigations)
    candidate: Candidate
    if model is None:
        problem, saved = Problem.of(X, y, Terms.among(options)).announced(), None
        candidate = VariationalCandidate.named(options, problem.data)
    else:
        _refuse_what_is_settled(options, axes)
        fitted = fitted_of(model)
        problem, candidate, saved = _new_rows(fitted, X, y, options, seed), fitted.candidate, fitted.model
    largest, backends = (
        saved or candidate.untrained(problem.data, problem.task),
        [b for b, _ in axes.backends],
    )
    for each in backends:
        check_fits(largest, each)
    if rows is None:
        rows = affordable_rows(largest, backends)
        if rows < min(len(problem.data), MOST_ROWS):
            note(f"This is slow to simulate, so {rows:,} rows are tested; --rows sets more.")
    rows = limits.whole_number("rows", rows, limits.ROWS, least=3)
    return study_noise(Subject(problem, candidate, rows, seed, saved), axes, seed)


def _refuse_what_is_settled(options: Mapping[str, Any], axes: Axes) -> None:
    given = [name for name in _SETTLED_BY_A_MODEL if options[name]] + ["the depth study"] * (
        "depth" in axes.studies
    )
    if given:
        raise InputError(f"a saved model has its own circuit and columns, so {given[0]} doesn't apply")


def _new_rows(fitted: Fitted, X: Any, y: Any, options: Mapping[str, Any], seed: int) -> Problem:
    """Read as the model's training rows were."""
    terms, task = Terms.among(options), fitted.model.task
    if isinstance(X, str | os.PathLike):
        named, target = terms.columns, options["target"] or fitted.target
        X, y, extra = load_labelled(
            X,
            fitted.schema,
            target=target,
            layout=fitted.layout,
            extra=list(named.values()),
            task=task.name,
            seed=seed,
        )
        terms = Terms.among({**options, **{term: extra[name] for term, name in named.items()}})
    if isinstance(task, Classification) and (unknown := task.encode(y) == len(task.classes)).any():
        raise InputError(
            f"the label {str(np.asarray(y)[unknown.argmax()])!r} isn't one of the model's classes"
        )
    problem = Problem.of(X, y, terms, like=(fitted.schema, task))
    return replace(problem, data=replace(problem.data, schema=fitted.schema))
