"""How much the classes' ranges overlap: F2, F3 and F4."""

import numpy as np

from qarp.measures.groups import Groups, Pair
from qarp.support.jit import kernel
from qarp.support.threads import thread_map


def overlap(groups: Groups) -> dict[str, float]:
    # Sorting each class once lets every pair and every round look only at the ends of a column.
    ranked = [_sorted_columns(rows) for rows in groups.rows]

    def of_pair(pair: Pair) -> tuple[float, float, float]:
        return _volume(groups, pair), *_undecided(*ranked[pair[0]], *ranked[pair[1]])

    return dict(zip(("F2", "F3", "F4"), np.mean(thread_map(of_pair, groups.pairs), axis=0), strict=True))


def _sorted_columns(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    columns = np.ascontiguousarray(rows.T)
    return np.sort(columns), np.argsort(columns).astype(np.int32)


def _volume(groups: Groups, pair: Pair) -> float:
    lows, highs = groups.lows[list(pair)], groups.highs[list(pair)]
    shared = (highs.min(axis=0) - lows.max(axis=0)).clip(0)
    whole = highs.max(axis=0) - lows.min(axis=0)
    return float(np.prod(shared[whole > 0] / whole[whole > 0]))


def _undecided(
    values_a: np.ndarray, rows_a: np.ndarray, values_b: np.ndarray, rows_b: np.ndarray
) -> tuple[float, float]:
    """The share of two classes' rows left after the best column, and after all columns."""
    columns, size_a, size_b = len(values_a), values_a.shape[1], values_b.shape[1]
    ends_a = np.tile(np.array([0, size_a - 1], np.int64), (columns, 1))
    ends_b = np.tile(np.array([0, size_b - 1], np.int64), (columns, 1))
    alive_a, alive_b, unused = np.ones(size_a, bool), np.ones(size_b, bool), np.ones(columns, bool)
    first, last = _peel(values_a, rows_a, ends_a, alive_a, values_b, rows_b, ends_b, alive_b, unused)
    return first / (size_a + size_b), last / (size_a + size_b)


@kernel
def _peel(
    values_a: np.ndarray,
    rows_a: np.ndarray,
    ends_a: np.ndarray,
    alive_a: np.ndarray,
    values_b: np.ndarray,
    rows_b: np.ndarray,
    ends_b: np.ndarray,
    alive_b: np.ndarray,
    unused: np.ndarray,
) -> tuple[int, int]:
    """Drop the rows that the best unused column decides, again and again. `ends` brackets the rows alive."""
    left_a, left_b = len(alive_a), len(alive_b)
    after_first = left_a + left_b
    for turn in range(len(unused)):
        best, most, best_low, best_high = len(unused), 0, 0.0, 0.0
        for column in range(len(unused)):
            if not unused[column]:
                continue
            low_a, high_a = _extremes(values_a, rows_a, ends_a, alive_a, column)
            low_b, high_b = _extremes(values_b, rows_b, ends_b, alive_b, column)
            low, high = max(low_a, low_b), min(high_a, high_b)
            decided = _outside(values_a, rows_a, ends_a, alive_a, column, low, high)
            decided += _outside(values_b, rows_b, ends_b, alive_b, column, low, high)
            if decided > most:
                best, most, best_low, best_high = column, decided, low, high
        if most == 0:
            break
        unused[best] = False
        left_a -= _drop(values_a, rows_a, alive_a, best, best_low, best_high)
        left_b -= _drop(values_b, rows_b, alive_b, best, best_low, best_high)
        if turn == 0:
            after_first = left_a + left_b
        if left_a == 0 or left_b == 0:
            break
    return after_first, left_a + left_b


@kernel
def _extremes(
    values: np.ndarray, rows: np.ndarray, ends: np.ndarray, alive: np.ndarray, column: int
) -> tuple[float, float]:
    while not alive[rows[column, ends[column, 0]]]:
        ends[column, 0] += 1
    while not alive[rows[column, ends[column, 1]]]:
        ends[column, 1] -= 1
    return values[column, ends[column, 0]], values[column, ends[column, 1]]


@kernel
def _outside(
    values: np.ndarray,
    rows: np.ndarray,
    ends: np.ndarray,
    alive: np.ndarray,
    column: int,
    low: float,
    high: float,
) -> int:
    first, last, count = ends[column, 0], ends[column, 1], 0
    while first <= last and values[column, first] < low:
        count += alive[rows[column, first]]
        first += 1
    while first <= last and values[column, last] > high:
        count += alive[rows[column, last]]
        last -= 1
    return count


@kernel
def _drop(
    values: np.ndarray, rows: np.ndarray, alive: np.ndarray, column: int, low: float, high: float
) -> int:
    count = 0
    for position in range(len(alive)):
        if not low <= values[column, position] <= high:
            count += alive[rows[column, position]]
            alive[rows[column, position]] = False
    return count
