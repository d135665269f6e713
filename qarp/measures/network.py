"""The graph that links near rows of one class: Density, ClsCoef and Hubs."""

from collections.abc import Callable

import numpy as np

from qarp.measures.distances import by_blocks
from qarp.support.jit import kernel

_NEIGHBOURS_PERCENT = 15
_EIGENVECTOR_TOLERANCE = 1e-10


def network(distances: np.ndarray, y: np.ndarray) -> dict[str, float]:
    rows = len(y)
    linked = _links(distances, y)
    degrees = np.bitwise_count(linked).sum(axis=1, dtype=np.int64)
    starts = np.append(0, degrees.cumsum())
    neighbours, weights = np.empty(starts[-1], np.uint32), np.empty(starts[-1])

    def closed_paths(block: slice) -> int:
        return _walk(linked, distances, block.start, min(block.stop, rows), starts, neighbours, weights)

    def multiply(vector: np.ndarray) -> np.ndarray:
        product = np.empty(rows)
        _multiply(starts, neighbours, weights, vector, product)
        return product

    closed, paths = sum(by_blocks(closed_paths, rows)), (degrees * (degrees - 1) // 2).sum()
    hubs = np.zeros(rows)
    if weights.any():
        weights /= weights.max()
        hubs = np.abs(_leading_eigenvector(multiply, rows))
        hubs /= hubs.max()
    return {
        "Density": 1 - degrees.sum() / (rows * (rows - 1)),
        "ClsCoef": 1 - closed / paths if paths else 1.0,
        "Hubs": 1 - hubs.mean(),
    }


def _links(distances: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The adjacency matrix, with 64 rows to a word."""
    rows = len(y)
    count = rows * _NEIGHBOURS_PERCENT // 100
    linked = np.zeros((rows, -(-rows // 64) * 8), np.uint8)
    if count == 0:
        return linked.view(np.uint64)
    reach, last_tied = np.empty(rows), np.full(rows, rows, np.int64)

    def find_reach(block: slice) -> None:
        nearest = np.partition(distances[block], count - 1)
        reach[block] = nearest[:, count - 1]
        # Where rows tie for the last places, the earlier ones get them.
        for i in np.flatnonzero(nearest[:, count:].min(axis=1) == reach[block]):
            row = block.start + i
            places = np.count_nonzero(nearest[i, :count] == reach[row])
            last_tied[row] = np.flatnonzero(distances[row] == reach[row])[places - 1]

    def link(block: slice) -> None:
        flags = np.empty(distances[block].shape, bool)
        _mark(distances, y, reach, last_tied, block.start, flags)
        linked[block, : -(-rows // 8)] = np.packbits(flags, axis=1, bitorder="little")

    by_blocks(find_reach, rows)
    by_blocks(link, rows)
    return linked.view(np.uint64)


@kernel
def _mark(
    distances: np.ndarray,
    y: np.ndarray,
    reach: np.ndarray,
    last_tied: np.ndarray,
    first: int,
    flags: np.ndarray,
) -> None:
    for offset in range(len(flags)):
        i = first + offset
        label, own_reach, own_last = y[i], reach[i], last_tied[i]
        for j in range(len(y)):
            distance = distances[i, j]
            chosen = (distance < own_reach) | ((distance == own_reach) & (j <= own_last))
            chooses = (distance < reach[j]) | ((distance == reach[j]) & (i <= last_tied[j]))
            flags[offset, j] = (chosen | chooses) & (y[j] == label)


@kernel
def _count_bits(word: np.uint64) -> np.int64:
    # LLVM turns this idiom into one instruction.
    word -= (word >> np.uint64(1)) & np.uint64(0x5555555555555555)
    word = (word & np.uint64(0x3333333333333333)) + ((word >> np.uint64(2)) & np.uint64(0x3333333333333333))
    word = (word + (word >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return np.int64((word * np.uint64(0x0101010101010101)) >> np.uint64(56))


@kernel
def _walk(
    linked: np.ndarray,
    distances: np.ndarray,
    first: int,
    last: int,
    starts: np.ndarray,
    neighbours: np.ndarray,
    weights: np.ndarray,
) -> int:
    """List the edges of some rows, and count the triangles on each edge once."""
    closed, one = 0, np.uint64(1)
    for i in range(first, last):
        edge = starts[i]
        for word in range(linked.shape[1]):
            bits = linked[i, word]
            while bits:
                j = 64 * word + _count_bits(~bits & (bits - one))
                bits &= bits - one
                neighbours[edge], weights[edge] = j, distances[i, j]
                edge += 1
                if j < i:
                    for other in range(linked.shape[1]):
                        closed += _count_bits(linked[i, other] & linked[j, other])
    return closed


@kernel(fastmath={"reassoc", "contract"})
def _multiply(
    starts: np.ndarray, neighbours: np.ndarray, weights: np.ndarray, vector: np.ndarray, product: np.ndarray
) -> None:
    for i in range(len(vector)):
        total = 0.0
        for edge in range(np.uint64(starts[i]), np.uint64(starts[i + 1])):
            total += weights[edge] * vector[neighbours[edge]]
        product[i] = total


def _leading_eigenvector(multiply: Callable[[np.ndarray], np.ndarray], size: int) -> np.ndarray:
    """The start is fixed, so that the result repeats."""
    from scipy.sparse.linalg import LinearOperator, eigsh

    graph = LinearOperator((size, size), multiply, dtype=float)
    return eigsh(graph, k=1, which="LA", v0=np.ones(size), tol=_EIGENVECTOR_TOLERANCE)[1][:, 0]
