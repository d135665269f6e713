"""Scores meta-learners on the tasks, on the paper's splits and with whole datasets left out."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils.parallel import Parallel, delayed
from threadpoolctl import threadpool_limits

from qarp import registry
from qarp.paper.fitting import fit_and_predict, most_common
from qarp.paper.profiles import Profiles
from qarp.paper.published import STATISTICS
from qarp.paper.tasks import Task, TestRows
from qarp.support.progress import track
from qarp.support.threads import cores

# Starting worker processes costs more than a few small fits.
_FITS_WORTH_PROCESSES = 400


@dataclass(frozen=True)
class Trial:
    """One learner on one task, with one measure or, where that is None, all."""

    task: str
    measure: str | None
    learner: str


@dataclass(frozen=True)
class Score:
    """`random` has the statistics over the paper's splits; `left_out` is the mean over unseen datasets."""

    random: dict[str, float]
    left_out: float


def evaluate(
    trials: Sequence[Trial], tasks: Mapping[str, Task], profiles: Profiles, seed: int
) -> dict[Trial, Score]:
    splits = {name: _distinct_splits(task, seed) for name, task in tasks.items()}
    every_measure = list(next(iter(profiles.values())))
    # A fit depends only on its training rows, so splits that recur are fitted once.
    fits = [(trial, test) for trial in dict.fromkeys(trials) for test in splits[trial.task]]

    def jobs() -> Iterator[Any]:
        for trial, test in fits:
            task = tasks[trial.task]
            X = task.features(profiles, [trial.measure] if trial.measure else every_measure)
            estimator = registry.meta_learners[trial.learner].build(seed)
            yield delayed(fit_and_predict)(
                estimator, np.delete(X, test, 0), np.delete(task.answers, test), X[list(test)]
            )

    scores: dict[Trial, dict[TestRows, float]] = {trial: {} for trial in trials}
    run = Parallel(
        cores() if len(fits) >= _FITS_WORTH_PROCESSES else 1, return_as="generator", pre_dispatch="8*n_jobs"
    )
    with track("Fitting meta-learners", len(fits)) as advance, threadpool_limits(1):
        for (trial, test), predictions in zip(fits, run(jobs()), strict=True):
            scores[trial][test] = tasks[trial.task].score(test, predictions)
            advance(1)
    return {trial: _summarise(tasks[trial.task], by_split, seed) for trial, by_split in scores.items()}


def baseline(task: Task, seed: int) -> Score:
    """The score of always giving one answer, the most common of all.

    Counting only training examples would make a straw man: where answers nearly tie, leaving a dataset out
    tips the count against exactly that dataset's answer.
    """
    answer = most_common(task.answers)
    by_split = {test: task.score(test, np.full(len(test), answer)) for test in _distinct_splits(task, seed)}
    return _summarise(task, by_split, seed)


def _distinct_splits(task: Task, seed: int) -> list[TestRows]:
    return list(dict.fromkeys(task.random_splits(seed) + task.dataset_splits()))


def _summarise(task: Task, by_split: Mapping[TestRows, float], seed: int) -> Score:
    random = np.array([by_split[test] for test in task.random_splits(seed)])
    left_out = np.mean([by_split[test] for test in task.dataset_splits()])
    return Score({name: float(getattr(random, name)()) for name in STATISTICS}, float(left_out))
