"""Rows grouped by class, with the statistics that several measures share."""

from itertools import combinations

import numpy as np

Pair = tuple[int, int]

# Small tables get several points a row, or chance would swamp L3 and N4.
_FEWEST_POINTS = 2_000


class Groups:
    """Class c is `X[bounds[c]:bounds[c + 1]]`. `means`, `squares`, `lows` and `highs` have a row a class."""

    def __init__(self, X: np.ndarray, y: np.ndarray) -> None:
        self.X = X[np.argsort(y, kind="stable")]
        self.counts = np.bincount(y)
        self.bounds = np.append(0, self.counts.cumsum())
        self.rows = np.split(self.X, self.bounds[1:-1])
        self.lows = np.array([rows.min(axis=0) for rows in self.rows])
        self.highs = np.array([rows.max(axis=0) for rows in self.rows])
        # Clipped, so that rounding can't give a constant column a spread.
        self.means = np.array([rows.mean(axis=0) for rows in self.rows]).clip(self.lows, self.highs)
        self.squares = np.array(
            [np.square(rows - mean).sum(axis=0) for rows, mean in zip(self.rows, self.means, strict=True)]
        )
        self.pairs: list[Pair] = list(combinations(range(len(self.counts)), 2))


def interpolations(y: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Random points between two rows of one class: the rows' numbers, and the share of the second."""
    counts = np.bincount(y)
    by_class = np.argsort(y, kind="stable")
    classes = np.tile(y, -(-_FEWEST_POINTS // len(y)))
    start, size = (counts.cumsum() - counts)[classes], counts[classes]
    draws = rng.random((3, len(classes)))
    first = (draws[0] * size).astype(np.int64)
    second = (first + 1 + (draws[1] * (size - 1)).astype(np.int64)) % size
    return by_class[start + first], by_class[start + second], draws[2]
