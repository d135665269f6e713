"""Trains candidates on some rows and predicts the others."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from qarp.backends.native import NativeBackend, is_native
from qarp.data.sampling import stratified_sample
from qarp.data.splitter import Split
from qarp.models import running
from qarp.models.fitting import Destination
from qarp.models.model import Candidate, Model
from qarp.models.noise import runs_natively
from qarp.models.summary import CircuitSummary, Size
from qarp.models.tasks.task import Prediction
from qarp.support.progress import muted, track
from qarp.support.text import shortened
from qarp.support.threads import one_blas_thread, thread_map
from qarp.validation.problem import Problem
from qarp.validation.scorer import Scorer

# On more rows than this, scores are already precise to about 0.005.
MOST_ROWS = 5_000
# What one candidate may run on a backend other than the native one, and the rows that it gets at the least.
_MOST_CIRCUITS, _MOST_CIRCUITS_ON_THE_ENGINE, LEAST_TESTED_ROWS = 3000, 50_000, 300
# Fewer rows show too little of the target's variance, so neighbouring stretches of time are then joined.
_LEAST_ROWS_A_STRETCH = 8


@dataclass(frozen=True, eq=False)
class Trial:
    """A model from each split, and what they predict on the backend. `noiseless` is None on the native one."""

    candidate: Candidate
    models: tuple[Model, ...]
    prediction: Prediction
    noiseless: Prediction | None = None


class CrossValidation:
    """Fixed splits of one problem. Predictions list the test rows of the first split, then of the second, and so on."""

    def __init__(self, problem: Problem, splits: Sequence[Split], destination: Destination) -> None:
        self.problem, self.task, self.destination = problem, problem.task, destination
        self.parts = [(problem.data.take(training), problem.data.take(test)) for training, test in splits]
        self.rows = np.concatenate([test for _, test in splits])
        self.part = np.repeat(np.arange(len(splits)), [len(test) for _, test in splits])
        stretches = None
        if problem.splitter.time is not None:
            count = int(np.clip(len(self.rows) // _LEAST_ROWS_A_STRETCH, 1, len(splits)))
            stretches = self.part * count // len(splits)
        tested, units = problem.data.take(self.rows), problem.splitter.units[self.rows]
        self.scorer = Scorer(problem.task, tested, units, stretches)

    @classmethod
    def of(
        cls, problem: Problem, destination: Destination, most_tested: int | None = None
    ) -> "CrossValidation":
        """By the problem's own folds, on a sample where it is large. The destination must be local."""
        rng = np.random.default_rng(destination.seed)
        problem = problem.for_scoring(max(MOST_ROWS, most_tested or 0), rng)
        splits = problem.splitter.folds(rng)
        if most_tested is None and not is_native(destination.backend):
            circuits = _MOST_CIRCUITS_ON_THE_ENGINE if runs_natively(destination.backend) else _MOST_CIRCUITS
            most_tested = max(circuits // problem.task.outputs, LEAST_TESTED_ROWS)
        if most_tested is not None:
            rows = np.unique(np.concatenate([test for _, test in splits]))
            tested = rows[stratified_sample(problem.data.strata[rows], most_tested, rng)]
            splits = [
                Split(training, kept)
                for training, test in splits
                if len(kept := np.intersect1d(test, tested))
            ]
        return cls(problem, splits, destination)

    @property
    def why_no_score(self) -> str | None:
        """Where the tested rows all have one target, a constant answer would be perfect, so no score says anything."""
        y = self.scorer.data.y
        if np.ptp(y):
            return None
        target = shortened(str(self.task.decode(y[:1])[0]), 40)
        return f"scoring on {self.problem.splitter.scheme} tests only rows whose target is {target!r}"

    @cached_property
    def others(self) -> np.ndarray:
        """For each split, the tested rows that it doesn't test itself. A lone split has only its own."""
        others = np.array(
            [~np.isin(self.rows, self.rows[self.part == part]) for part in range(len(self.parts))]
        )
        return others | ~others.any(axis=1, keepdims=True)

    def spliced(self, predictions: Sequence[Prediction], chosen: Iterable[int]) -> Prediction:
        """Each split's rows from the prediction chosen for it. Choose on `others`, and a winner's luck is gone."""
        return Prediction.joined(
            [predictions[winner].take(self.part == part) for part, winner in enumerate(chosen)]
        )

    def _destination_of(self, part: int) -> Destination:
        return replace(self.destination, seed=self.destination.seed + part)

    def trials(self, candidates: Iterable[Candidate], label: str | None = None) -> list[Trial]:
        """A trial for each candidate, in order."""

        def fit(candidate: Candidate, part: int) -> Model:
            return candidate.fit(self.parts[part][0], self._destination_of(part).locally(self.task))

        candidates = list(candidates)
        models = for_each_part(fit, candidates, len(self.parts), label)
        return self.tested(dict(zip(candidates, models, strict=True)))

    def shrunk(self, trial: Trial, part: int) -> dict[Candidate, Model]:
        """The ever smaller models of one split's model."""
        training = self._destination_of(part).locally(self.task)
        return dict(trial.candidate.shrunk(trial.models[part], self.parts[part][0], training))

    def tested(self, models: Mapping[Candidate, Sequence[Model]]) -> list[Trial]:
        """The trials of candidates that have a model for each split."""
        backend, trials = self.destination.backend, []
        with track(None if backend.exact else f"Testing on {backend.name}", len(models)) as advance:
            for candidate, own in models.items():
                exact = self.predict(own, Destination(NativeBackend()))
                if is_native(backend):
                    trials.append(Trial(candidate, tuple(own), exact))
                else:
                    trials.append(Trial(candidate, tuple(own), self.predict(own, self.destination), exact))
                advance(1)
        return trials

    @muted()
    def predict(self, models: Sequence[Model], destination: Destination) -> Prediction:
        """Each split's model on its test rows, calibrated on its training rows."""
        return Prediction.joined(
            [
                running.predict(destination.calibrated(model, training), test.values, destination.backend)
                for model, (training, test) in zip(models, self.parts, strict=True)
            ]
        )

    def summary(self, trial: Trial, model: Model | None = None) -> CircuitSummary:
        """The trial's score, with the size of `model`, or else of its first split's."""
        accuracy, error = self.scorer.score(trial.prediction)
        return CircuitSummary(
            trial.candidate.design,
            Size.of(model or trial.models[0], self.destination.backend),
            trial.candidate.family,
            self.task.metric,
            accuracy,
            "cross-validation",
            error,
            trial.noiseless and float(self.scorer.values(trial.noiseless)[0]),
        )


@one_blas_thread()
def for_each_part(
    work: Callable[[Candidate, int], Any], candidates: list[Candidate], parts: int, label: str | None
) -> list[list[Any]]:
    """`work` for each candidate and each of `parts`, on all cores where a candidate allows it."""
    jobs = [(candidate, part) for candidate in candidates for part in range(parts)]
    with track(label, len(jobs)) as advance:

        def run(job: tuple[Candidate, int]) -> Any:
            result = work(*job)
            advance(1)
            return result

        threaded = [job for job in jobs if job[0].threadsafe]
        results = dict(zip(threaded, thread_map(run, threaded), strict=True))
        results |= {job: run(job) for job in jobs if job not in results}
    return [[results[candidate, part] for part in range(parts)] for candidate in candidates]
