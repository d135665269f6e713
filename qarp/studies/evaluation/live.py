"""Runs the recommender itself on a folder of tables."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from time import perf_counter
from typing import Any

import numpy as np

from qarp.backends.native import NativeBackend
from qarp.data.terms import Terms
from qarp.knowledge.corpus import list_tables
from qarp.knowledge.store import KnowledgeBase
from qarp.knowledge.study import Holdout
from qarp.models.fitting import Destination
from qarp.models.model import Candidate, Model
from qarp.models.summary import Size
from qarp.search.forecast import Forecast
from qarp.search.request import Request
from qarp.search.result import Recommendation
from qarp.search.search import Search
from qarp.studies.evaluation.scoreboard import Scoreboard, mean_over
from qarp.support.documents import PathLike
from qarp.support.errors import InputError
from qarp.support.progress import track
from qarp.validation.problem import Problem
from qarp.validation.scorer import Scorer


def evaluate(
    knowledge: KnowledgeBase,
    folder: PathLike,
    learners: Sequence[str] = (),
    seed: int = 0,
    use_measures: Sequence[str] = (),
    terms: Terms | None = None,
) -> Scoreboard:
    """The splits differ from those that built the knowledge base with the same seed."""
    if len(learners) > 1:
        raise InputError("with a folder, name one meta-learner at a time")
    entries = list_tables(folder, terms=replace(terms or Terms(), task=knowledge.tasks[0]))
    results: dict[str, list[Any]] = defaultdict(list)
    checks: dict[str, list[Any]] = defaultdict(list)
    with track("Recommending for each table", len(entries)) as advance:
        for entry in entries:
            others = knowledge.without({entry.family})
            request = Request(
                kb=others, meta_learner=learners[0] if learners else None, use_measures=use_measures
            )
            scores, findings = _one_table(
                replace(Holdout.of(entry.load(), entry.name, seed + 1), seed=seed), request
            )
            for collected, found in ((results, scores), (checks, findings)):
                for name, value in found.items():
                    collected[name].append(value)
            advance(1)
    families = np.array([entry.family for entry in entries])
    board = Scoreboard.of(families, {method: np.array(rows) for method, rows in results.items()})
    board.checks = {
        name: mean_over(families, np.array(values, dtype=float)) for name, values in checks.items()
    }
    return board


def _one_table(holdout: Holdout, request: Request) -> tuple[dict[str, tuple[float, ...]], dict[str, float]]:
    training, native = holdout.training, Destination(NativeBackend(), holdout.seed)

    def recommended(problem: Problem = training, **changes: Any) -> Recommendation:
        return Search(problem, replace(request, **changes), native).recommend()

    def tested(candidate: Candidate, model: Model | None = None) -> tuple[float, ...]:
        model = native.fit(candidate, training.data, training.task, model)
        return float(holdout.final.scorer.values(holdout.final.predict([model], native))[0]), *Size.of(
            model
        ).per_row

    started = perf_counter()
    small = recommended()
    seconds = perf_counter() - started
    accurate, guessed = recommended(prefer="accurate"), recommended(verify=False)
    scores = {
        "recommend": tested(small.candidate, small.model),
        "prefer accurate": tested(accurate.candidate, accurate.model),
        "no_verify": tested(guessed.candidate),
        "best fixed circuit": tested(Forecast(training, request, holdout.seed).best_fixed().candidate),
    } | {name: (score,) for name, score in holdout.baselines(len(small.inputs)).items()}

    labels = np.random.default_rng(holdout.seed).permutation(training.data.y)
    shuffled = replace(training.data, y=labels)
    noise = recommended(
        replace(training, data=shuffled, splitter=replace(training.splitter, strata=shuffled.strata))
    )
    by_guessing = Scorer(training.task, shuffled).values(training.task.guesses(shuffled)[0])[0]
    return scores, {
        "reported_minus_test": (small.best.accuracy or 0) - scores["recommend"][0],
        "predicted_minus_test": (guessed.best.accuracy or 0) - scores["no_verify"][0],
        "shuffled_claims_signal": bool(noise.beats_majority),
        "shuffled_reported_minus_majority": (noise.best.accuracy or 0) - by_guessing,
        "shuffled_gates": noise.best.cost,
        "recommend_seconds": seconds,
    }
