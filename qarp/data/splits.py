"""Stratified samples and folds that cope with classes of a single row."""

import numpy as np

Split = tuple[np.ndarray, np.ndarray]


def _by_class(y: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Row numbers grouped by class, and shuffled within each."""
    order = rng.permutation(len(y))
    return order[np.argsort(y[order].astype(np.int16), kind="stable")]


def stratified_sample(y: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    """About `size` sorted row numbers in the classes' proportions. Every class keeps a row."""
    if len(y) <= size:
        return np.arange(len(y))
    counts = np.bincount(y)
    quotas = np.diff(np.round(np.cumsum(counts) * size / len(y)), prepend=0).astype(int).clip(1)
    groups = np.split(_by_class(y, rng), np.cumsum(counts)[:-1])
    return np.sort(np.concatenate([group[:quota] for group, quota in zip(groups, quotas, strict=True)]))


def holdout(y: np.ndarray, test_share: float, rng: np.random.Generator) -> Split:
    """Training and test rows. Every class keeps a training row."""
    train = stratified_sample(y, min(round(len(y) * (1 - test_share)), len(y) - 1), rng)
    return train, np.setdiff1d(np.arange(len(y)), train, assume_unique=True)


def folds(y: np.ndarray, count: int, rng: np.random.Generator) -> list[Split]:
    """Training and test rows of stratified folds; each row is tested once."""
    count = min(count, len(y))
    fold = np.empty(len(y), int)
    fold[_by_class(y, rng)] = np.arange(len(y)) % count
    return [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(count)]


def balanced_sample(y: np.ndarray, rng: np.random.Generator, least: int = 40) -> np.ndarray:
    """Sorted row numbers with as many of each class as the smallest has, or `least` where that is more."""
    counts = np.bincount(y)
    groups = np.split(_by_class(y, rng), np.cumsum(counts)[:-1])
    return np.sort(np.concatenate([group[: max(counts.min(), least)] for group in groups]))
