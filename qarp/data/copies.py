"""Tells rows that were copied, by oversampling or by joining files, from rows that are equal by chance."""

import numpy as np
import pandas as pd

_MOST_CHANCE, _FEW_KINDS = 1e-3, 20
_SAMPLE, _CHUNK = 2000, 4096


def originals(values: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The first row of each set of copies.

    Where the columns have so few values that rows would coincide anyway, new rows will too, and all are kept.
    """
    first = np.flatnonzero(~pd.Series(_keys(values, y)).duplicated())
    if _FEW_KINDS < len(first) < len(y) and _coincidences(values, first) < _MOST_CHANCE:
        return first
    return np.arange(len(y))


def _keys(values: np.ndarray, y: np.ndarray) -> np.ndarray:
    """A 64-bit hash of each row with its label."""
    factors = np.random.default_rng(0).integers(2**63, size=values.shape[1], dtype=np.uint64) * 2 + 1
    keys = y.astype(np.uint64)
    for start in range(0, len(y), _CHUNK):
        bits = values[start : start + _CHUNK].view(np.uint64)
        hashed = pd.util.hash_array(bits.ravel()).reshape(bits.shape)
        keys[start : start + _CHUNK] += (hashed * factors).sum(axis=1)
    return keys


def _coincidences(values: np.ndarray, rows: np.ndarray) -> float:
    """How many pairs of these rows would be equal if the columns were independent."""
    sample = values[rows[:: -(-len(rows) // _SAMPLE)]]
    shares = (np.unique(column, return_counts=True)[1] / len(sample) for column in sample.T)
    return len(rows) ** 2 / 2 * float(np.prod([(share**2).sum() for share in shares]))
