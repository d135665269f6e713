"""Gower distances: the mean over columns of |difference| / range."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from qarp.support.jit import kernel
from qarp.support.threads import thread_map

Result = TypeVar("Result")

_BLOCK_ROWS = 64
_TILE = 512
_UNROLL = 4
# Rounding to 36 bits makes distances that are equal on paper equal in floating point too.
_SPLITTER = 2.0**17 + 1


def by_blocks(function: Callable[[slice], Result], rows: int) -> list[Result]:
    """Call `function` on all cores, with runs of rows short enough to stay in the cache."""
    return thread_map(function, [slice(start, start + _BLOCK_ROWS) for start in range(0, rows, _BLOCK_ROWS)])


class Gower:
    """Distances to the rows of `X`, whose columns each span at most 0 to 1."""

    def __init__(self, X: np.ndarray) -> None:
        self.rows, self._width = X.shape
        self._columns = np.zeros((-(-self._width // _UNROLL) * _UNROLL, self.rows))
        self._columns[: self._width] = X.T

    def points(self, rows: slice | np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(self._columns[:, rows].T)

    def to(self, points: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
        out = np.empty((len(points), self.rows)) if out is None else out
        _fill(points, self._columns, 1 / self._width, out)
        return out

    def matrix(self) -> np.ndarray:
        """All distances between the rows, with infinity on the diagonal: no row is its own neighbour."""
        distances = np.empty((self.rows, self.rows))
        by_blocks(lambda block: self.to(self.points(block), distances[block]), self.rows)
        np.fill_diagonal(distances, np.inf)
        return distances


@kernel
def _fill(points: np.ndarray, columns: np.ndarray, scale: float, out: np.ndarray) -> None:
    # Each distance adds its terms in column order, so the matrix is exactly symmetric.
    width, rows = columns.shape
    for start in range(0, rows, _TILE):
        # Unsigned positions need no check for negative indices, which lets the loops vectorise.
        first, last = np.uint64(start), np.uint64(min(start + _TILE, rows))
        for i in range(len(points)):
            for j in range(first, last):
                out[i, j] = 0.0
        for c in range(0, width, _UNROLL):
            for i in range(len(points)):
                p0, p1, p2, p3 = points[i, c], points[i, c + 1], points[i, c + 2], points[i, c + 3]
                for j in range(first, last):
                    out[i, j] += (abs(p0 - columns[c, j]) + abs(p1 - columns[c + 1, j])) + (
                        abs(p2 - columns[c + 2, j]) + abs(p3 - columns[c + 3, j])
                    )
        for i in range(len(points)):
            for j in range(first, last):
                mean = out[i, j] * scale
                split = mean * _SPLITTER
                out[i, j] = split - (split - mean)
