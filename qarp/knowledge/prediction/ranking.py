"""Predicts each candidate's accuracy on a dataset from its measures."""

import warnings
from functools import cached_property
from typing import Any

import numpy as np

from qarp import registry
from qarp.knowledge.prediction.experience import Experience
from qarp.support.errors import InputError

DEFAULT_LEARNER = "kernel"

_COMPONENTS = 8
# Gaps much beyond this only need to be known as large, so they are compressed.
_GAP_SCALE = 0.02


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
        self._levels = experience.levels[self._scored]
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
