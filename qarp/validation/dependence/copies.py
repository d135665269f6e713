"""Tells rows that were copied, by oversampling or by joining files, from rows that are equal by chance."""

import numpy as np
import pandas as pd

_CELLS_AT_ONCE = 2**16
_MOST_ROWS_JUDGED, _MOST_COLUMNS_JUDGED = 20_000, 24
# With fewer different rows than this, equal rows are simply the table's few possible cases.
_FEWEST_ORIGINALS = 20
# Among rows that agree on all else, chance leaves a free column all its variety, and a related column most.
_VARIETY_BY_CHANCE = 0.7


def row_keys(values: np.ndarray) -> np.ndarray:
    """A 64-bit hash of each row."""
    step = max(1, _CELLS_AT_ONCE // max(values.shape[1], 1))
    starts = range(0, len(values), step)
    return np.concatenate([_cell_keys(values[start : start + step]).sum(axis=1) for start in starts])


def _cell_keys(values: np.ndarray) -> np.ndarray:
    """A hash of each cell and its column. A row's key is their sum, so a column can be taken out of it."""
    # Adding zero makes -0.0 into 0.0, and gaps come with more than one pattern of bits.
    bits = np.where(np.isnan(values), np.nan, values + 0.0).view(np.uint64)
    bits += np.random.default_rng(0).integers(2**63, size=values.shape[1], dtype=np.uint64)
    return pd.util.hash_array(bits.ravel("K")).reshape(bits.shape, order="F" if np.isfortran(bits) else "C")


def copy_groups(values: np.ndarray, y: np.ndarray) -> np.ndarray | None:
    """A number for each row, which its copies, label and all, share.

    None if there are none, or if chance explains them.
    """
    labelled = row_keys(values) + row_keys(y[:, None].astype(float)) * np.uint64(3)
    ordered = np.sort(labelled)
    if (ordered[1:] != ordered[:-1]).all():
        return None
    kinds = pd.factorize(labelled)[0]
    sizes = np.bincount(kinds)
    if len(sizes) < _FEWEST_ORIGINALS:
        return None
    if not _are_coincidences(values, y):
        return _without_common_cases(kinds)
    return _repeats_of_whole_table(kinds, int(np.gcd.reduce(sizes)))


def _without_common_cases(groups: np.ndarray) -> np.ndarray:
    """A row that fills much of the table, such as all zeros, is a common case that new rows will repeat too."""
    sizes = np.bincount(groups)
    is_common = sizes > max(len(groups) / 10, 5 * np.median(sizes))
    return pd.factorize(np.where(is_common[groups], -1 - np.arange(len(groups)), groups))[0]


def _are_coincidences(values: np.ndarray, y: np.ndarray) -> bool:
    """Where rows are equal by chance, there are matching numbers of rows that differ in one column only."""
    rng = np.random.default_rng(0)
    rows = rng.choice(
        len(y), min(len(y), _MOST_ROWS_JUDGED, 100 * _CELLS_AT_ONCE // values.shape[1]), replace=False
    )
    cells = _cell_keys(np.column_stack([values[rows], y[rows]]))
    whole = cells.sum(axis=1)
    equal = _others_with_same(whole)
    for column in cells.T[rng.permutation(cells.shape[1])[:_MOST_COLUMNS_JUDGED]]:
        equal_elsewhere = _others_with_same(whole - column)
        paired = equal_elsewhere > 0
        differing = (1 - equal[paired] / equal_elsewhere[paired]).sum()
        expected = (1 - _others_with_same(column)[paired] / (len(rows) - 1)).sum()
        # A column that is all but constant says nothing.
        if differing > _VARIETY_BY_CHANCE * expected > 0.1 * paired.sum():
            return True
    return False


def _others_with_same(keys: np.ndarray) -> np.ndarray:
    kinds = pd.factorize(keys)[0]
    return np.bincount(kinds)[kinds] - 1


def _repeats_of_whole_table(kinds: np.ndarray, times: int) -> np.ndarray | None:
    """If every kind of row comes a multiple of `times` times, then each `times` of them are one original.

    A designed experiment has the same counts, but there the kinds fill a grid and each has `times` rows.
    """
    if times == 1 or len(kinds) == times * (kinds.max() + 1):
        return None
    groups = np.empty(len(kinds), int)
    groups[np.argsort(kinds, kind="stable")] = np.arange(len(kinds)) // times
    return groups
