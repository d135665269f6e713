"""Works out what a knowledge base holds about one dataset."""

import hashlib
import zlib
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from qarp import registry
from qarp.backends.native import NativeBackend
from qarp.data.dataset import Dataset
from qarp.data.splitter import Split
from qarp.knowledge.space import fit_designs
from qarp.knowledge.store import Listing, Record, Score
from qarp.measures.profile import profile
from qarp.measures.sets import STANDARD
from qarp.models.fitting import Destination
from qarp.models.tasks.task import Metric, Prediction
from qarp.models.variational.candidate import VariationalCandidate
from qarp.support.errors import InputError
from qarp.support.threads import one_blas_thread
from qarp.validation.baselines import baseline_predictions, tune_baselines
from qarp.validation.cross_validation import MOST_ROWS, CrossValidation
from qarp.validation.problem import Problem

_TEST_SHARE = 0.3
# What baselines are offered beside all columns, where no one circuit sets it: the middle of the candidates' range.
_USUAL_SELECTION = 8


def digest_of(data: Dataset) -> str:
    digest = hashlib.sha256()
    for start in range(0, len(data), 1000):
        digest.update(data.values[start : start + 1000].tobytes())
    # Standard units come from sums, whose last bits vary between machines.
    digest.update((data.y.round(6) + 0).tobytes())
    return digest.hexdigest()[:16]


def classes_in(data: Dataset) -> int:
    return 1 if data.y.dtype.kind == "f" else int(data.y.max()) + 1


def measure_sets(data: Dataset, names: list[str], seed: int) -> dict[str, dict[str, float]]:
    """Each set's measures. A plugin's set that fails is named and left out."""
    found, used = {}, data.schema.used
    for name in sorted(names, key=lambda name: name not in STANDARD):
        values = data.values if used.all() else data.values[:, used]
        try:
            found[name] = dict(profile(values, data.schema.categorical[used], data.y, name, seed, quick=True))
        except InputError as error:
            if registry.measure_sets.origin(name) == registry.BUILT_IN:
                raise
            registry.plugins().report(f"skipped: {error}")
        # The first set describes the whole table, and says so if it samples; the rest need not sample again.
        data = data.sample(MOST_ROWS, np.random.default_rng(seed))
    return found


@dataclass(frozen=True)
class Holdout:
    """A table cut to what a race would use of it and split 70/30, by groups or in time where its rows need that."""

    problem: Problem
    split: Split
    seed: int

    @classmethod
    def of(cls, whole: Problem, name: str, seed: int) -> "Holdout":
        rng = np.random.default_rng([seed, zlib.crc32(name.encode())])
        problem = replace(whole.for_scoring(round(MOST_ROWS / (1 - _TEST_SHARE)), rng), table=None)
        return cls(problem, problem.splitter.holdout(_TEST_SHARE, rng), seed)

    @cached_property
    def training(self) -> Problem:
        return self.problem.take(self.split.training)

    @cached_property
    def folds(self) -> CrossValidation:
        """Within the 70%."""
        return CrossValidation.of(self.training, Destination(NativeBackend(), self.seed))

    @cached_property
    def final(self) -> CrossValidation:
        """From the 70% to the 30%."""
        return CrossValidation(self.problem, [self.split], Destination(NativeBackend(), self.seed))

    def baselines(self, selected: int | None = _USUAL_SELECTION) -> dict[str, float]:
        """Test scores of the classical models, which are tuned within the 70%."""
        predictions = baseline_predictions(
            tune_baselines(self.folds, selected), self.training, self.final.scorer.data, self.seed
        )
        return {name: _rounded(self.final, prediction) for name, prediction in predictions.items()}


@dataclass(frozen=True)
class Study:
    """The work that is left on one dataset. It can be sent to another process, and gives the same anywhere."""

    holdout: Holdout
    record: Record
    candidates: list[Listing]
    measures: list[str]

    @one_blas_thread()
    def __call__(self) -> Record:
        record, training = self.record, self.holdout.training.data
        measures = {
            name: {key: float(f"{value:.6g}") for key, value in values.items()}
            for name, values in measure_sets(training, self.measures, record.seed).items()
        }
        return replace(
            record,
            rows=len(training),
            columns=training.fitter.available,
            measures=record.measures | measures,
            baselines=record.baselines or self.holdout.baselines(),
            scores=record.scores | self._scores(),
        )

    def _scores(self) -> dict[Listing, Score]:
        folds, final = self.holdout.folds, self.holdout.final
        designs = fit_designs(
            [listing.design for listing in self.candidates], self.holdout.training.data.fitter.available
        )
        distinct = [VariationalCandidate(design) for design in dict.fromkeys(designs.values())]
        scores = {
            candidate.design: Score(
                _rounded(folds, raced.prediction),
                _rounded(folds, raced.prediction, folds.task.error),
                _rounded(final, tested.prediction),
                *candidate.design.gate_counts(),
            )
            for candidate, raced, tested in zip(
                distinct, folds.trials(distinct), final.trials(distinct), strict=True
            )
        }
        return {
            listing: scores[designs[listing.design]]
            for listing in self.candidates
            if listing.design in designs
        }


def _rounded(validation: CrossValidation, prediction: Prediction, metric: Metric | None = None) -> float:
    return round(float(validation.scorer.values(prediction, metric=metric)[0]), 4)
