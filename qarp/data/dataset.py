"""A validated classification problem, as the layers above take it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from qarp.data.copies import originals
from qarp.data.features import FeatureFitter
from qarp.data.labels import encode_labels
from qarp.data.schema import Schema
from qarp.data.splits import stratified_sample
from qarp.support.progress import note
from qarp.support.words import counted


@dataclass(frozen=True, eq=False)
class Dataset:
    """`values` follow `schema`, and `y` holds positions in `classes`."""

    schema: Schema
    values: np.ndarray
    classes: np.ndarray
    y: np.ndarray

    @classmethod
    def of(cls, X: Any, y: Any) -> "Dataset":
        schema, values = Schema.read(X)
        return cls(schema, values, *encode_labels(y, len(values)))

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: np.ndarray) -> "Dataset":
        return Dataset(self.schema, self.values[rows], self.classes, self.y[rows])

    def sample(self, size: int, rng: np.random.Generator) -> "Dataset":
        return self if len(self) <= size else self.take(stratified_sample(self.y, size, rng))

    @property
    def without_copies(self) -> "Dataset":
        """For scoring, where a row's copy in the training folds would give its label away."""
        return self if self._thinned is None else self._thinned

    @cached_property
    def _thinned(self) -> "Dataset | None":
        """None where there are no copies: caching `self` would keep the table in memory until a collection."""
        kept = originals(self.values, self.y)
        if len(kept) == len(self):
            return None
        note(
            f"Scores leave out {counted(len(self) - len(kept), 'exact copy', 'exact copies')} of other rows."
        )
        return self.take(kept)

    @cached_property
    def fitter(self) -> FeatureFitter:
        """Fits features on these rows, and on no others."""
        return FeatureFitter(self.values, self.schema, self.y)
