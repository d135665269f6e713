"""Predicts each candidate's accuracy on a dataset from its measures."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from qarp import registry
from qarp.meta.knowledge import Candidate, KnowledgeBase, Score
from qarp.meta.learners import KernelRidge
from qarp.support.errors import InputError, unknown

DEFAULT_LEARNER = "kernel"
SIZES = ("rows", "columns", "classes")

_COMPONENTS = 8
# Gaps much beyond this only need to be known as large, so they are compressed.
_GAP_SCALE = 0.02


def describe(
    rows: int, columns: int, classes: int, measures: Mapping[str, Mapping[str, float]]
) -> dict[str, float]:
    """A dataset's sizes and measures under one set of names. A name that is taken becomes `set.name`."""
    facts: dict[str, float] = dict(zip(SIZES, (rows, columns, classes), strict=True))
    for measure_set, values in sorted(measures.items(), key=lambda item: (item[0] != "default", item[0])):
        facts |= {f"{measure_set}.{name}" if name in facts else name: value for name, value in values.items()}
    return facts


@dataclass(frozen=True)
class Experience:
    """A knowledge base as arrays with a row a dataset. NaN marks what it doesn't hold."""

    datasets: np.ndarray
    families: np.ndarray
    fact_names: list[str]
    facts: np.ndarray
    candidates: list[Candidate]
    scores: Score
    baseline_names: list[str]
    baselines: np.ndarray

    @classmethod
    def of(
        cls, knowledge: KnowledgeBase, candidates: list[Candidate], measure_sets: Sequence[str]
    ) -> "Experience":
        records = [record for record in knowledge.records if record.scores]
        if not records:
            raise InputError("the knowledge base holds no scores")
        facts = [
            describe(r.rows, r.columns, r.classes, {name: r.measures.get(name, {}) for name in measure_sets})
            for r in records
        ]
        names, families = np.array([(record.name, record.family) for record in records]).T
        scores = KnowledgeBase(records).table(candidates)
        return cls(
            names,
            families,
            *_as_matrix(facts),
            candidates,
            scores,
            *_as_matrix([r.baselines for r in records]),
        )

    def among(self, rows: np.ndarray) -> "Experience":
        arrays = {name: getattr(self, name)[rows] for name in ("datasets", "families", "facts", "baselines")}
        return replace(self, scores=Score(*(np.asarray(part)[rows] for part in self.scores)), **arrays)

    def seeing(self, names: Sequence[str]) -> "Experience":
        """With only these facts."""
        for name in names:
            if name not in self.fact_names:
                raise unknown("measure", name, self.fact_names)
        return replace(
            self, fact_names=list(names), facts=self.facts[:, [self.fact_names.index(n) for n in names]]
        )

    @property
    def accuracy(self) -> np.ndarray:
        """Over all of a dataset's rows: the 70% that were cross-validated and the 30% that were held out."""
        return 0.7 * np.asarray(self.scores.accuracy) + 0.3 * np.asarray(self.scores.test)

    @property
    def known(self) -> np.ndarray:
        """Which candidates have scores on enough datasets to be predicted."""
        return np.isfinite(self.accuracy).sum(axis=0) >= min(len(self.datasets), 5)

    def percentiles(self, facts: np.ndarray) -> np.ndarray:
        """Where each fact lies among the known datasets, from 0 to 1. One that is missing lies in the middle."""
        new = facts[:, None, :]
        below, above = (self.facts < new).sum(axis=1), (self.facts > new).sum(axis=1)
        return 0.5 + (below - above) / (2 * np.isfinite(self.facts).sum(axis=0).clip(1))


def _as_matrix(rows: list[dict[str, float]]) -> tuple[list[str], np.ndarray]:
    names = list(dict.fromkeys(name for row in rows for name in row))
    return names, np.array([[row.get(name, np.nan) for name in names] for row in rows], dtype=float)


class Level(NamedTuple):
    """The predicted accuracy of a dataset's better circuits, its typical error, and the baselines' accuracy."""

    accuracy: float
    error: float | None
    baselines: dict[str, float]


class Ranker:
    """Accuracy is predicted as a dataset's level, that of its better circuits, plus each candidate's gap to it.

    The gaps decide the recommendation, and come from the chosen meta-learner.
    """

    def __init__(self, experience: Experience, learner: str | None = None, seed: int = 0) -> None:
        self.experience, self.learner = experience, registry.meta_learners[learner or DEFAULT_LEARNER]
        self.known, self._seed = experience.known, seed
        if not self.known.any():
            raise InputError("the knowledge base has no scores for any installed circuit; rebuild it")
        accuracy = experience.accuracy[:, self.known]
        self._scored = np.isfinite(accuracy).any(axis=1)
        self._positions = experience.percentiles(experience.facts)[self._scored]
        accuracy = accuracy[self._scored]
        self._levels = np.array([np.percentile(row[np.isfinite(row)], 80) for row in accuracy])
        gaps = np.arcsinh((accuracy - self._levels[:, None]) / _GAP_SCALE)
        self._mean = np.nanmean(gaps, axis=0)
        self._gaps = np.nan_to_num(gaps - self._mean)
        # Candidates rise and fall together, so a few directions hold the signal and the rest is noise.
        self._directions = np.linalg.svd(self._gaps, full_matrices=False)[2][:_COMPONENTS]
        if self.learner.task == "classifier":
            self._winners = (self._gaps + self._mean).argmax(axis=1)
            self._models = [self._fit(self._winners)]
        else:
            self._models = [self._fit(target) for target in self._directions @ self._gaps.T]

    def _fit(self, target: np.ndarray) -> Any:
        def fit() -> Any:
            model = self.learner.build(self._seed)
            model.fit(self._positions, target)
            return model

        return self._guarded(fit)

    def _guarded(self, work: Any) -> Any:
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                return work()
        except Exception as error:
            raise InputError(
                f"the meta-learner {self.learner.name!r} failed: {type(error).__name__}: {error}"
            ) from error

    def gaps(self, facts: np.ndarray) -> np.ndarray:
        """Shape (datasets, candidates), with NaN for candidates that aren't known."""
        gaps = np.full((len(facts), len(self.known)), np.nan)
        gaps[:, self.known] = (
            np.sinh(self._mean + self._guarded(lambda: self._deviations(facts))) * _GAP_SCALE
        )
        return gaps

    @cached_property
    def typical_gaps(self) -> np.ndarray:
        """Each candidate's mean gap over the known datasets."""
        gaps = np.full(len(self.known), np.nan)
        gaps[self.known] = np.nanmean(
            self.experience.accuracy[self._scored][:, self.known] - self._levels[:, None], axis=0
        )
        return gaps

    def _deviations(self, facts: np.ndarray) -> np.ndarray:
        positions = self.experience.percentiles(facts)
        answers = np.array(
            [np.asarray(model.predict(positions)).reshape(len(facts)) for model in self._models]
        )
        if not np.isfinite(answers).all():
            raise ValueError("its predictions aren't finite")
        if self.learner.task == "classifier":
            # A classifier names a winner; the other candidates fare as they did where that one won.
            return np.array([self._gaps[self._winners == winner].mean(axis=0) for winner in answers[0]])
        return (answers.T @ self._directions).clip(self._gaps.min(axis=0), self._gaps.max(axis=0))

    def level(self, facts: np.ndarray) -> Level:
        """The level of one dataset."""
        known, new = self._with_errors(self.experience.facts[self._scored]), self._with_errors(facts[None, :])

        def predict(target: np.ndarray) -> tuple[float, float]:
            held = np.isfinite(target)
            model = KernelRidge(curvature=1.0).fit(known[held], target[held])
            return float(model.predict(new).clip(0, 1)[0]), model.error_

        baselines = zip(
            self.experience.baseline_names, self.experience.baselines[self._scored].T, strict=True
        )
        accuracy, error = predict(self._levels)
        return Level(
            accuracy,
            error if len(known) > 2 else None,
            {name: predict(column)[0] for name, column in baselines},
        )

    def _with_errors(self, facts: np.ndarray) -> np.ndarray:
        """Percentiles, plus the measures from 0 to 1 as they are, since several of them are error rates."""
        known = self.experience.facts
        rates = ~((known < 0) | (known > 1)).any(axis=0)
        raw = np.where(np.isfinite(facts), facts, np.nanmedian(known, axis=0))[:, rates]
        return np.hstack([self.experience.percentiles(facts), raw.clip(0, 1)])
