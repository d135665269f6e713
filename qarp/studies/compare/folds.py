"""The repeated folds that everything in a comparison is scored on."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from qarp.backends.native import NativeBackend
from qarp.models.fitting import Destination
from qarp.models.tasks.task import Prediction
from qarp.studies.compare.venues import Venue
from qarp.support import limits
from qarp.support.errors import InputError
from qarp.validation.cross_validation import CrossValidation
from qarp.validation.problem import Problem

# Fold k trains with its repeat's seed plus k, and scikit-learn's seeds must stay below 2**32.
_SEED_STRIDE, _SEEDS = limits.SPLITS, 2**31


@dataclass(frozen=True, eq=False)
class Folds:
    """A seed for each repeat, which fixes its folds in any process.

    `most_tested` is set where a slow backend tests fewer rows. `guesses` are the scores of a constant answer on
    each fold, and `test_ratio` is the mean test rows for each training row.
    """

    problem: Problem
    seeds: tuple[int, ...]
    most_tested: int | None
    guesses: np.ndarray
    test_ratio: float

    @classmethod
    def of(cls, problem: Problem, venues: Iterable[Venue], repeats: int, seed: int) -> "Folds":
        exact, seed = Destination(NativeBackend(), seed % _SEEDS), seed % _SEEDS
        rows = [
            len(CrossValidation.of(problem, each).rows)
            for each in (exact, *(v.destination(seed) for v in venues))
        ]
        most_tested = min(rows) if min(rows) < rows[0] else None
        seeds, guesses, sizes, seen = [], [], [], set()
        for own in ((seed + _SEED_STRIDE * repeat) % _SEEDS for repeat in range(repeats)):
            # Folds in time, given ones and one a group come out the same again, and add no evidence.
            division = frozenset(
                test.tobytes() for _, test in problem.splitter.folds(np.random.default_rng(own))
            )
            if division not in seen:
                seen.add(division)
                validation = CrossValidation.of(problem, Destination(NativeBackend(), own), most_tested)
                if validation.why_no_score:
                    raise InputError(f"there is no score: {validation.why_no_score}")
                seeds.append(own)
                guesses += fold_scores(validation, problem.task.guesses(validation.scorer.data)[0])
                sizes += [(len(training), len(test)) for training, test in validation.parts]
        if len(guesses) < 2:
            raise InputError(
                f"scoring on {problem.splitter.scheme} gives one fold, and a comparison needs two"
            )
        training_rows, test_rows = np.sum(sizes, axis=0)
        return cls(problem, tuple(seeds), most_tested, np.array(guesses), float(test_rows / training_rows))

    def repeats(self, venue: Venue | None = None) -> Iterator[CrossValidation]:
        for seed in self.seeds:
            destination = venue.destination(seed) if venue else Destination(NativeBackend(), seed)
            yield CrossValidation.of(self.problem, destination, self.most_tested)


def fold_scores(validation: CrossValidation, prediction: Prediction) -> list[float]:
    """A number for each fold. Their mean is the score, and their spread gives its error.

    A fold that is a fair sample of the table has a score of its own. Other folds, such as one group's rows, don't.
    The score is then that of all the tested rows together, and each fold gets its jackknife pseudo-value.
    """
    scorer, count = validation.scorer, len(validation.parts)
    each_fold = validation.part == np.arange(count)[:, None]
    if _are_fair_samples(validation, each_fold):
        return scorer.values(prediction, each_fold).tolist()
    pooled = scorer.values(prediction)[0]
    without = np.nan_to_num(scorer.values(prediction, ~each_fold), nan=pooled)
    return (pooled + (count - 1) * (without.mean() - without)).tolist()


def _are_fair_samples(validation: CrossValidation, each_fold: np.ndarray) -> bool:
    """Whether the rows are independent, and each fold has every class, or every range of the target."""
    splitter, strata = validation.problem.splitter, validation.scorer.data.strata
    if splitter.groups is not None or splitter.time is not None:
        return False
    return all(np.array_equal(np.unique(strata[rows]), np.unique(strata)) for rows in each_fold)
