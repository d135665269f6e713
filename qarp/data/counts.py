"""Tells counts from class codes, where a target has dozens of whole values."""

from collections.abc import Iterable
from itertools import islice

import numpy as np
import pandas as pd

from qarp.data.columns import Cells

# Enough to see whether the values are ordered, and few enough to cost no time.
_MOST_ROWS, _MOST_COLUMNS = 4000, 100
# A cubic in the target's rank follows a rise, a plateau or a bend, and can't follow single values.
_DEGREE = 3
# The chance that noise alone, in any column, is taken for a difference between the values.
_FALSE_ALARM = 1e-3
# Features often spread more widely at a count's rare values, which adds to the scatter about the trend.
_WIDER_AT_THE_ENDS = 1.5
# An F ratio of the trend to the scatter about it that unordered values reach in under one column of 5,000.
_CLEAR_TREND = 12.0
# Classes that were collected evenly differ in size by this share at most, apart from chance, and none is tiny.
_UNEVENNESS, _LEAST_MEAN_SIZE = 1 / 3, 5
# By chance the sizes' variance is about their mean, and among a few dozen seldom over this many times it.
_CHANCE_VARIANCE = 1.5


def are_counts(y: np.ndarray, features: Iterable[Cells]) -> bool:
    """Whether the values of `y` are ordered, judged by the `features` or else by how often each occurs.

    Rows with neighbouring counts are alike, and those of neighbouring codes no more so than any others. Where the
    features show neither, counts thin out towards their ends and classes are evenly filled.
    """
    values, sizes = np.unique(y, return_counts=True)
    mean = sizes.mean()
    about_even = (
        mean >= _LEAST_MEAN_SIZE and sizes.var() < _CHANCE_VARIANCE * mean + (_UNEVENNESS * mean) ** 2
    )
    even = about_even or np.ptp(sizes) <= 1
    numbered = values[0] in (0, 1) and values[-1] - values[0] < len(values)
    trend, scatter, ratio = _variation(y, features)
    if not len(trend):
        return not even
    # Repeated rows of a few subjects scatter as classes do, and only the ratio allows for that.
    return bool(trend.sum() > scatter.sum() or (not (even or numbered) and ratio.max() > _CLEAR_TREND))


def _variation(y: np.ndarray, features: Iterable[Cells]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """An analysis of variance, for each feature that differs between the values of `y`.

    It gives the sums of squares along a smooth trend and about that trend, each less what noise accounts for,
    and the ratio of their mean squares.
    """
    rows = _even_sample(y)
    # In a table that is sorted by class, a row number follows any codes.
    usable = (
        column
        for column in map(_as_numbers, islice(features, _MOST_COLUMNS))
        if not (np.diff(column) == 1).all()
    )
    ranks = pd.DataFrame(dict(enumerate(column[rows] for column in usable)), index=rows).rank()
    X = ((ranks - ranks.mean()) / ranks.std()).fillna(0).to_numpy(float)
    _, groups, sizes = np.unique(y[rows], return_inverse=True, return_counts=True)
    sums = np.zeros((len(sizes), X.shape[1]))
    np.add.at(sums, groups, X)
    between = (sums**2 / sizes[:, None]).sum(axis=0)
    position = (np.cumsum(sizes) - sizes / 2)[groups] / len(rows)
    trend = ((np.linalg.qr(np.vander(position, _DEGREE + 1))[0].T @ X) ** 2).sum(axis=0)
    noise = ((X**2).sum(axis=0) - between) / max(len(rows) - len(sizes), 1)
    scatter, freedom = (between - trend).clip(1e-9), max(len(sizes) - 1 - _DEGREE, 1)
    differs = (trend > _by_chance(_DEGREE, X.shape[1])) | (
        scatter > _WIDER_AT_THE_ENDS * noise.clip(1e-6) * _by_chance(freedom, X.shape[1])
    )
    ratio = (trend / _DEGREE) / (scatter / freedom)
    return (trend - _DEGREE * noise)[differs], (scatter - freedom * noise)[differs], ratio[differs]


def _even_sample(y: np.ndarray) -> np.ndarray:
    """Rows, with no more of a value than a typical one has: any curve can pass through a few large classes."""
    rows = np.random.default_rng(0).choice(len(y), min(len(y), _MOST_ROWS), replace=False)
    by_value = pd.Series(rows).groupby(y[rows])
    return rows[by_value.cumcount() < max(by_value.size().median(), _LEAST_MEAN_SIZE)]


def _as_numbers(column: Cells) -> np.ndarray:
    """Of categories, the indicator of the commonest."""
    if isinstance(column, np.ndarray):
        return column
    return (column.codes == pd.Series(column.codes).mode()[0]).astype(float)


def _by_chance(freedom: int, columns: int) -> float:
    """A bound on a chi-squared variable in all these columns (Laurent and Massart, 2000)."""
    rarity = np.log(max(columns, 1) / _FALSE_ALARM)
    return float(freedom + 2 * np.sqrt(freedom * rarity) + 2 * rarity)
