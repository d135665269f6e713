"""Validated rows with their targets, as the layers above take them."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from qarp.data.features import FeatureFitter, Features
from qarp.data.labels import CLASSIFICATION, encode_labels
from qarp.data.sampling import LEAST_OF_A_CLASS, strata_of, stratified_sample
from qarp.data.schema import Schema
from qarp.data.splitter import random_folds
from qarp.data.targets import given_target
from qarp.support.progress import note


@dataclass(frozen=True, eq=False)
class Dataset:
    """`values` follow `schema`, `y` holds class numbers or floats, and `weights` are above 0.

    Where rows depend on each other, `folds` are the splitter's inner folds. Whatever training tunes on held-out rows
    then holds out one of those at a time.
    """

    schema: Schema
    values: np.ndarray
    y: np.ndarray
    weights: np.ndarray
    folds: np.ndarray | None = None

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

    def take(self, rows: np.ndarray) -> "Dataset":
        folds = None if self.folds is None else self.folds[rows]
        return Dataset(self.schema, self.values[rows], self.y[rows], self.weights[rows], folds)

    def sample(self, size: int, rng: np.random.Generator) -> "Dataset":
        return self.standing_in(self.sample_rows(size, rng))

    def sample_rows(self, size: int, rng: np.random.Generator) -> np.ndarray:
        """About `size` rows, with enough of each rare class to learn it and to score it."""
        least = min(LEAST_OF_A_CLASS, size // (4 * (self.strata.max() + 1)))
        return stratified_sample(self.strata, size, rng, least)

    def standing_in(self, rows: np.ndarray) -> "Dataset":
        """These rows in place of all. A class that has more than its share of them is weighted back down."""
        if len(rows) == len(self):
            return self
        strata = self.strata
        due = np.bincount(strata) * len(rows) / len(self)
        taken = np.bincount(strata[rows], minlength=len(due))
        correction = np.where(taken > 1.25 * due, due / taken.clip(1), 1.0)
        return replace(self.take(rows), weights=self.weights[rows] * correction[strata[rows]])

    @cached_property
    def fitter(self) -> FeatureFitter:
        """Fits features on these rows, and on no others."""
        return FeatureFitter(self.values, self.schema, self.y, self.weights, self._encoding_folds)

    def training_inputs(self, features: Features, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """What a model is trained on: the `features` of these rows, with no row's own fold in a mean target."""
        values = self.values[rows]
        if not features.encoder.means:
            return features.transform(values)
        return features.finish(features.encoder.cross_fitted(values, self._encoding_folds[rows]))

    @cached_property
    def _encoding_folds(self) -> np.ndarray:
        return random_folds(len(self)) if self.folds is None else self.folds
