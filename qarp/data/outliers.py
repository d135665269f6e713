"""Finds numeric targets that are far from the rest, and that the features don't account for."""

from dataclasses import replace

import numpy as np

from qarp.data.dataset import Dataset

# A value is far if it lies this many times the width of the middle 80% beyond it: 9 deviations of a normal target.
_FAR = 3.0
# Far values that the features do explain are a real tail, and the search goes on this much further out.
_WIDENING = 4.0
# Standard errors by which the features must place far rows on their own side. Less will do for the nearest,
# which are likelier to be real, and can do less harm.
_EXPLAINED, _EXPLAINED_IF_NEAREST = 3.0, 1.5
_COLUMNS = 8


def without_outliers(data: Dataset) -> Dataset:
    """`data` with each outlier's `y` held at the edge of the other values, and its own kept in `truth`."""
    y = data.y
    low, high = _middle(y)
    expected, usual = None, np.ones(len(y), bool)
    for side, beyond in ((1, y - high), (-1, low - y)):
        fence, bar = _FAR * (high - low), _EXPLAINED_IF_NEAREST
        while fence > 0 and (far := beyond > fence).any():
            expected = _expected_scores(data) if expected is None else expected
            if side * expected[far].sum() < bar * np.sqrt(far.sum()):
                usual &= ~far
                break
            fence, bar = fence * _WIDENING, _EXPLAINED
    return data if usual.all() else replace(data, y=y.clip(y[usual].min(), y[usual].max()), truth=y)


def _middle(y: np.ndarray) -> tuple[float, float]:
    """The 10% and 90% points. Those of the distinct values count too, as most rows may share one, such as 0."""
    lows, highs = np.transpose(
        [np.quantile(each, [0.1, 0.9], method="nearest") for each in (y, np.unique(y))]
    )
    tied = 2 * np.unique(y, return_counts=True)[1].max() > len(y)
    return (lows.min(), highs.max()) if tied else (lows[0], highs[0])


def _expected_scores(data: Dataset) -> np.ndarray:
    """In standard units, where a linear model of the best columns expects each row in the order of the targets."""
    ordered = np.sort(data.y)
    ranks = (np.searchsorted(ordered, data.y) + np.searchsorted(ordered, data.y, "right")) / len(data) - 1
    fitter = replace(data, y=ranks).fitter
    features = fitter.fit("quantile", "select", min(_COLUMNS, fitter.available))
    X = fitter.training_rows(features, data.values, ranks)
    expected = X @ np.linalg.lstsq(X.T @ X + np.eye(X.shape[1]), X.T @ ranks)[0]
    return (expected - expected.mean()) / (expected.std() or 1.0)
