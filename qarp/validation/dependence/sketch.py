"""Rows as points, whose distances say how alike they are."""

from functools import cached_property

import numpy as np

from qarp.validation.dependence.copies import row_keys

_MOST_COLUMNS, _ROWS_FITTED = 48, 2000
# A category is a random point in this many dimensions, so any two are about equally far apart.
_CATEGORY_AXES = 4
_FEW_VALUES = 8


class Sketch:
    """Some of a table's columns, each scaled to variance 1. `source` is the table's column behind each axis."""

    def __init__(self, values: np.ndarray, categorical: np.ndarray, y: np.ndarray) -> None:
        self.values, self.y, self.rng = values, y, np.random.default_rng(0)
        self.has_classes = y.dtype.kind != "f"
        self.classes = int(y.max()) + 1 if self.has_classes else 1
        self._fitted = np.sort(self.some_rows(_ROWS_FITTED))
        self.columns = self._varying_columns()
        self.categorical = np.asarray(categorical, bool)[self.columns]
        sample = self.cells(self._fitted)
        numbers = sample[:, ~self.categorical]
        self._centre = np.nanmedian(numbers, axis=0) if numbers.size else np.empty(0)
        self._spread = np.abs(np.nan_to_num(numbers - self._centre)).mean(axis=0)
        self._places = self.rng.normal(size=(4099, _CATEGORY_AXES))
        self.source = np.concatenate(
            [self.columns[~self.categorical], self.columns[self.categorical].repeat(_CATEGORY_AXES)]
        )
        raw = self._unscaled(sample)
        variance = np.bincount(self.source, raw.var(axis=0))[self.source]
        self._mean, self._scale = raw.mean(axis=0), np.sqrt(variance).clip(1e-12)

    def __len__(self) -> int:
        return len(self.y)

    def some_rows(self, most: int) -> np.ndarray:
        return self.rng.choice(len(self), min(len(self), most), replace=False)

    def cells(self, rows: np.ndarray) -> np.ndarray:
        return self.values[np.ix_(rows, self.columns)]

    def keys(self, rows: np.ndarray) -> np.ndarray:
        """Equal for rows that are exact copies, which are no evidence of anything else."""
        return row_keys(self.cells(rows))

    def points(self, rows: np.ndarray) -> np.ndarray:
        if self._all_points is not None:
            return self._all_points[rows]
        return self._scaled(rows)

    def residuals(self, rows: np.ndarray) -> np.ndarray:
        """Points less the mean of their stratum: rows of one class are alike in any table worth learning."""
        return self.points(rows) - self._stratum_means[self.strata[rows]]

    def disagreement(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """How far the labels of pairs of rows differ, on a scale where random pairs average 1."""
        if self.has_classes:
            return (self.y[first] != self.y[second]) / self._differing_by_chance
        return (self._scaled_target[first] - self._scaled_target[second]) ** 2 / 2

    @cached_property
    def is_sorted_by_class(self) -> bool:
        """Perhaps in a few parts, as when files were joined, and with a few strays."""
        return self.has_classes and self._spells[-1] < 2 * self.classes + 2

    @cached_property
    def _spells(self) -> np.ndarray:
        """A number for each long stretch of one class, which a stray row or two don't end."""
        starts = np.flatnonzero(np.diff(self.y, prepend=-1))
        lengths = np.diff(starts, append=len(self))
        is_long = lengths > 2
        if lengths[is_long].sum() < 0.95 * len(self):
            return np.arange(len(self))
        borders = starts[is_long][1:][np.diff(self.y[starts[is_long]]) != 0]
        return np.searchsorted(borders, np.arange(len(self)), "right")

    @cached_property
    def strata(self) -> np.ndarray:
        """Each row's class or, in a file sorted by class, its part of the file."""
        if self.is_sorted_by_class:
            return self._spells.astype(np.int16)
        return self.y.astype(np.int16) if self.has_classes else np.zeros(len(self), np.int16)

    @cached_property
    def many_valued(self) -> np.ndarray:
        """The numeric columns that are measurements, and not answers on a short scale."""
        ordered = np.sort(self.cells(self._fitted), axis=0)
        return self.columns[~self.categorical & ((ordered[1:] > ordered[:-1]).sum(axis=0) >= _FEW_VALUES)]

    @cached_property
    def _all_points(self) -> np.ndarray | None:
        return self._scaled(np.arange(len(self))) if len(self) <= 10 * _ROWS_FITTED else None

    @cached_property
    def _stratum_means(self) -> np.ndarray:
        member = (self.strata[self._fitted, None] == np.arange(self.strata.max() + 1)).astype(np.float32)
        return member.T @ self.points(self._fitted) / member.sum(axis=0).clip(1)[:, None]

    @cached_property
    def _differing_by_chance(self) -> float:
        return max(1 - float(((np.bincount(self.y) / len(self)) ** 2).sum()), 1e-12)

    @cached_property
    def _scaled_target(self) -> np.ndarray:
        bounded = self.y / (np.abs(self.y).max() or 1.0)  # so that its squares can't overflow
        return bounded / (bounded.std() or 1.0)

    def _varying_columns(self) -> np.ndarray:
        width = self.values.shape[1]
        tried = np.sort(self.rng.permutation(width)[: 4 * _MOST_COLUMNS])
        sample = self.values[np.ix_(self._fitted, tried)]
        varying = tried[np.fmax.reduce(sample, axis=0) > np.fmin.reduce(sample, axis=0)]
        return np.sort(self.rng.permutation(varying)[:_MOST_COLUMNS])

    def _scaled(self, rows: np.ndarray) -> np.ndarray:
        return ((self._unscaled(self.cells(rows)) - self._mean) / self._scale).astype(np.float32)

    def _unscaled(self, cells: np.ndarray) -> np.ndarray:
        # The arcsinh reins in long tails, where a few outliers would be all of the variance.
        numbers = np.arcsinh(np.nan_to_num((cells[:, ~self.categorical] - self._centre) / self._spread))
        codes = np.nan_to_num(cells[:, self.categorical], nan=-1).astype(int) % len(self._places)
        return np.hstack([numbers, self._places[codes].reshape(len(cells), -1)])


def squared_distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """From each of the `first` points to each of the `second`."""
    distances = (-2 * first) @ second.T
    distances += np.einsum("ij,ij->i", second, second)
    distances += np.einsum("ij,ij->i", first, first)[:, None]
    return distances


def stretches(sequence: np.ndarray, most: int, length: int = 16) -> np.ndarray:
    """At most `most` of `sequence`, in evenly spaced stretches, so that neighbours stay neighbours."""
    if len(sequence) <= most:
        return sequence
    starts = np.linspace(0, len(sequence) - length, most // length).astype(int)
    return sequence[(starts[:, None] + np.arange(length)).ravel()]
