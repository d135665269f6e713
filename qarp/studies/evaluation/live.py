"""Runs the recommender itself on a folder of tables."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from time import perf_counter
from typing import Any

import numpy as np

from qarp.backends.native import NativeBackend
from qarp.circuits.design import Design
from qarp.data.dataset import Dataset
from qarp.knowledge.corpus import list_tables
from qarp.knowledge.store import KnowledgeBase
from qarp.knowledge.study import split_for_study
from qarp.models.variational.protocols import Protocol
from qarp.search.forecast import Forecast
from qarp.search.recommend import recommend_for
from qarp.search.request import Request
from qarp.studies.evaluation.scoreboard import Scoreboard, mean_over
from qarp.support.documents import PathLike
from qarp.support.errors import InputError
from qarp.support.progress import track
from qarp.validation.baselines import baseline_hits
from qarp.validation.validation import Validation


def evaluate(
    knowledge: KnowledgeBase, folder: PathLike, learners: Sequence[str] = (), seed: int = 0
) -> Scoreboard:
    """The splits differ from those that built the knowledge base with the same seed."""
    if len(learners) > 1:
        raise InputError("with a folder, name one meta-learner at a time")
    entries = list_tables(folder)
    results: dict[str, list[Any]] = defaultdict(list)
    checks: dict[str, list[Any]] = defaultdict(list)
    with track("Recommending for each table", len(entries)) as advance:
        for entry in entries:
            data, split = split_for_study(entry.load(), entry.name, seed + 1)
            others = knowledge.without({entry.family})
            request = Request(kb=others, meta_learner=learners[0] if learners else None, seed=seed)
            scores, findings = _one_table(Validation(data, [split], Protocol(), seed), request)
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


def _one_table(test: Validation, request: Request) -> tuple[dict[str, tuple[float, ...]], dict[str, float]]:
    training, native = test.parts[0][0], NativeBackend()
    started = perf_counter()
    raced = recommend_for(training, request, native, baselines=False).best
    seconds = perf_counter() - started
    guessed = recommend_for(training, replace(request, verify=False), native).best

    def tested(design: Design) -> tuple[float, ...]:
        return float(test.trials([design])[design].hits.mean()), *design.gate_counts()

    scores = {
        "recommend": tested(raced.design),
        "no_verify": tested(guessed.design),
        "best fixed circuit": tested(Forecast(training, request).best_fixed()),
    } | {name: (float(hits.mean()),) for name, hits in baseline_hits(test).items()}
    shuffled = Dataset(
        training.schema,
        training.values,
        training.classes,
        np.random.default_rng(request.seed).permutation(training.y),
    )
    noise = recommend_for(shuffled, request, native, baselines=False)
    return scores, {
        "reported_minus_test": (raced.accuracy or 0) - scores["recommend"][0],
        "predicted_minus_test": (guessed.accuracy or 0) - scores["no_verify"][0],
        "shuffled_claims_signal": bool(noise.beats_majority),
        "shuffled_reported_minus_majority": (noise.best.accuracy or 0)
        - np.bincount(training.y).max() / len(training),
        "recommend_seconds": seconds,
    }
