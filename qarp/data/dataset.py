"""Validated rows with their targets, as the layers above take them."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from qarp.data.features import FeatureFitter
from qarp.data.labels import CLASSIFICATION, encode_labels
from qarp.data.sampling import LEAST_OF_A_CLASS, strata_of, stratified_sample
from qarp.data.schema import Schema
from qarp.data.targets import given_target
from qarp.support.progress import note


@dataclass(frozen=True, eq=False)
class Dataset:
    """`values` follow `schema`, `y` holds class numbers or floats, and `weights` are above 0.

    Where some targets are outliers, `y` holds them at the edge of the others, and `truth` has them as they are.
    """

    schema: Schema
    values: np.ndarray
    y: np.ndarray
    weights: np.ndarray
    truth: np.ndarray | None = None

    @classmethod
    def of(cls, X: Any, y: Any, task: str | None = CLASSIFICATION) -> "Dataset":
        schema, values = Schema.read(X)
        task, y, labelled, _, notes = given_target(X, y, schema, values, task)
        if not labelled.all():
            note(" ".join(notes))
        encoded = encode_labels(y, len(y))[1] if task == CLASSIFICATION else y
        return cls(schema, values if labelled.all() else values[labelled], encoded, np.ones(len(y)))

    def __len__(self) -> int:
        return len(self.y)

    def __getstate__(self) -> dict[str, Any]:
        """Without the caches, which hold a lock."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @cached_property
    def strata(self) -> np.ndarray:
        return strata_of(self.y)

    @property
    def observed(self) -> np.ndarray:
        """The targets that predictions are scored against."""
        return self.y if self.truth is None else self.truth

    @property
    def usual(self) -> np.ndarray:
        """Which rows' targets are no outliers."""
        return self.y == self.observed

    def take(self, rows: np.ndarray) -> "Dataset":
        truth = None if self.truth is None else self.truth[rows]
        return Dataset(self.schema, self.values[rows], self.y[rows], self.weights[rows], truth)

    def sample(self, size: int, rng: np.random.Generator) -> "Dataset":
        return self if len(self) <= size else self.standing_in(self.sample_rows(size, rng))

    def sample_rows(self, size: int, rng: np.random.Generator) -> np.ndarray:
        """About `size` rows, with enough of each rare class to learn it and to score it."""
        least = min(LEAST_OF_A_CLASS, size // (4 * (self.strata.max() + 1)))
        return stratified_sample(self.strata, size, rng, least)

    def standing_in(self, rows: np.ndarray) -> "Dataset":
        """These rows in place of all. A class that has more than its share of them is weighted back down."""
        strata = self.strata
        due = np.bincount(strata) * len(rows) / len(self)
        taken = np.bincount(strata[rows], minlength=len(due))
        correction = np.where(taken > 1.25 * due, due / taken.clip(1), 1.0)
        return replace(self.take(rows), weights=self.weights[rows] * correction[strata[rows]])

    @cached_property
    def fitter(self) -> FeatureFitter:
        """Fits features on these rows, and on no others."""
        return FeatureFitter(self.values, self.schema, self.y, self.weights)
