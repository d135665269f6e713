"""Stratified samples that cope with classes of a single row."""

import numpy as np

# Enough rows to learn a class from, and to score it to about 0.05.
LEAST_OF_A_CLASS = 100
_RANGES = 5


def strata_of(y: np.ndarray) -> np.ndarray:
    """The kinds of row that a sample should hold its share of: classes, or for floats a few equally full ranges."""
    if y.dtype.kind != "f":
        return y
    ranges = np.searchsorted(np.sort(y), y) * _RANGES // len(y)
    return np.unique(ranges, return_inverse=True)[1]


def by_class(y: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Row numbers grouped by class, and shuffled within each."""
    order = rng.permutation(len(y))
    return order[np.argsort(y[order].astype(np.int16), kind="stable")]


def _first_of_each(y: np.ndarray, quotas: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    classes = np.split(by_class(y, rng), np.cumsum(np.bincount(y))[:-1])
    return np.sort(np.concatenate([rows[:quota] for rows, quota in zip(classes, quotas, strict=True)]))


def stratified_sample(y: np.ndarray, size: int, rng: np.random.Generator, least: int = 1) -> np.ndarray:
    """About `size` sorted row numbers in the classes' proportions. Every class keeps `least` rows, or all it has."""
    if len(y) <= size:
        return np.arange(len(y))
    quotas = np.diff(np.round(np.cumsum(np.bincount(y)) * size / len(y)), prepend=0).astype(int)
    return _first_of_each(y, quotas.clip(max(least, 1)), rng)


def balanced_sample(y: np.ndarray, rng: np.random.Generator, least: int = 40) -> np.ndarray:
    """Sorted row numbers with as many of each class as the smallest has, or `least` where that is more."""
    counts = np.bincount(y)
    return _first_of_each(y, np.full(len(counts), max(counts.min(), least)), rng)
