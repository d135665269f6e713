"""Chooses and orders the rows to measure, by their content alone."""

import numpy as np

from qarp.data.sampling import stratified_sample

_CELLS_AT_ONCE = 1 << 16


def canonical_sample(
    values: np.ndarray, y: np.ndarray, size: int, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """About `size` row numbers and their classes, renumbered from the largest, or their floats.

    Shuffling the table or renaming its classes gives the same rows in the same order with the same numbers.
    """
    hashes = _row_hashes(values)
    if y.dtype.kind == "f":  # a hash is as good as a shuffle
        salted = _scramble(hashes + _row_hashes(y[:, None]) + np.uint64(seed * (len(y) > size)))
        rows = np.argsort(salted)[:size]
        return rows, y[rows]
    counts = np.bincount(y)
    class_hashes = np.zeros(len(counts), np.uint64)
    np.add.at(class_hashes, y, hashes)
    classes = np.argsort(np.lexsort((class_hashes, -counts))).astype(np.int16)[y]
    order = np.argsort(hashes)
    order = order[np.argsort(classes[order], kind="stable")]
    rows = order[stratified_sample(classes[order], size, np.random.default_rng(seed))]
    # Ties between distances go to the earlier row, so no class may come first. This shuffle ignores the
    # seed, which then matters only where a measure or the sample is random.
    rows = np.random.default_rng(0).permutation(rows)
    return rows, classes[rows].astype(np.int64)


def _row_hashes(values: np.ndarray) -> np.ndarray:
    rows, columns = values.shape
    salts = _scramble(np.arange(1, columns + 1, dtype=np.uint64))
    hashes = np.empty(rows, np.uint64)
    step = max(_CELLS_AT_ONCE // columns, 16)
    for start in range(0, rows, step):
        # Zero and NaN each have several bit patterns.
        block = values[start : start + step] + 0.0
        block[np.isnan(block)] = np.inf
        hashes[start : start + step] = _scramble(block.view(np.uint64) + salts).sum(axis=1)
    return hashes


def _scramble(bits: np.ndarray) -> np.ndarray:
    """The SplitMix64 finaliser, in place."""
    for shift, multiplier in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits ^= bits >> shift
        bits *= multiplier
    bits ^= bits >> 31
    return bits
