"""Target encoding: a category stands for the mean target of its training rows."""

from dataclasses import dataclass

import numpy as np

from qarp.data.splitter import INNER_FOLDS

# A category counts as having this many more rows, all average, so that a rare one says little.
PRIOR_ROWS = 4.0


@dataclass(frozen=True, eq=False)
class Means:
    """`table` has an entry for each category, then one for a gap and one for an unseen category.

    `number` tells apart several tables of one column, from 1. `without_fold` has the table once for each fold of
    the training rows, made without that fold. It isn't stored.
    """

    table: np.ndarray
    number: int = 0
    without_fold: np.ndarray | None = None

    def of(self, codes: np.ndarray) -> np.ndarray:
        return self.table[slots_of(codes, len(self.table))]

    def out_of_fold(self, codes: np.ndarray, folds: np.ndarray) -> np.ndarray:
        """For training rows: each row's mean without its fold, so that no row sees its own target."""
        if self.without_fold is None:
            return self.of(codes)
        return self.without_fold[folds, slots_of(codes, len(self.table))]


def fit_means(codes: np.ndarray, y: np.ndarray, folds: np.ndarray, most: int) -> list[Means]:
    """Up to `most` tables for one column. `y` holds class numbers, or floats."""
    size = int(np.nanmax(codes, initial=-1)) + 3
    slots = slots_of(codes, size)
    cells = folds * size + slots

    def totals(numbers: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
        """For each slot: over all rows, and over those outside each fold."""
        by_fold = np.bincount(cells, numbers, INNER_FOLDS * size).reshape(INNER_FOLDS, size)
        return by_fold.sum(axis=0), by_fold.sum(axis=0) - by_fold

    counts, other_counts = totals(None)
    worths = [None] if y.dtype.kind == "f" else list(_class_worths(slots, counts, y, most))
    tables = []
    for number, worth in enumerate(worths, start=int(len(worths) > 1)):
        targets = y if worth is None else worth[y]
        (sums, other_sums), mean = totals(targets), targets.mean()
        tables.append(Means(_shrunk(sums, counts, mean), number, _shrunk(other_sums, other_counts, mean)))
    return tables


def _class_worths(slots: np.ndarray, counts: np.ndarray, y: np.ndarray, most: int) -> np.ndarray:
    """A row for each table: one class's share or, where classes are too many, a mix that categories differ in."""
    classes = max(int(y.max()) + 1, 2)
    if classes == 2:
        return np.eye(2)[1:]
    if classes <= most:
        return np.eye(classes)
    joint = np.bincount(slots * classes + y, minlength=len(counts) * classes).reshape(-1, classes)
    surplus = (joint - np.outer(counts, joint.sum(axis=0) / len(y))) / np.sqrt(counts + PRIOR_ROWS)[:, None]
    return np.linalg.eigh(surplus.T @ surplus)[1].T[::-1][:most]


def slots_of(codes: np.ndarray, size: int) -> np.ndarray:
    """Each code's entry in a table of this size."""
    gap, unseen, codes = size - 2, size - 1, np.ascontiguousarray(codes)
    known = (codes >= 0) & (codes < gap)
    return np.where(known, codes, np.where(np.isnan(codes), gap, unseen)).astype(np.intp)


def _shrunk(sums: np.ndarray, counts: np.ndarray, mean: float) -> np.ndarray:
    return np.where(counts > 0, (sums + PRIOR_ROWS * mean) / (counts + PRIOR_ROWS), mean)
