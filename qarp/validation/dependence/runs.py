"""Cuts a file whose neighbouring rows are alike into runs that have little in common."""

from typing import NamedTuple

import numpy as np

from qarp.validation.dependence.sketch import Sketch

_PAIRS = 1500
_FEWEST_RUNS, _MOST_RUNS = 10, 200
# Likeness has faded when this share of it is left.
_FADED = 0.25
_ROWS_A_WINDOW, _PLACES_TRIED = 64, 512


class Reach(NamedTuple):
    """Over how many `rows` the likeness fades, whether bit by bit or in jumps, and whether some stays far longer."""

    rows: int
    is_gradual: bool
    lingers: bool


def reach_of(sketch: Sketch, axes: np.ndarray) -> Reach:
    count = len(sketch)
    places = sketch.rng.choice(count, min(count, _PAIRS), replace=False)
    here = sketch.residuals(places)[:, axes]

    # Rows are compared within their class, since a subject may go through the classes in turn.
    classes = sketch.strata
    by_class = np.argsort(classes, kind="stable")
    addresses = classes.astype(int) * 2 * count + np.arange(count)
    in_order = addresses[by_class]

    def distances(lag: int) -> np.ndarray:
        ahead = np.searchsorted(in_order, addresses[places] + lag).clip(max=count - 1)
        behind = (np.searchsorted(in_order, addresses[places] - lag, "right") - 1).clip(0)
        is_ahead = (classes[by_class[ahead]] == classes[places]) & (by_class[ahead] >= places + lag)
        others = by_class[np.where(is_ahead, ahead, behind)]
        return ((here - sketch.residuals(others)[:, axes]) ** 2).sum(axis=1) / (2 * here.var(axis=0).sum())

    lags = np.unique(np.geomspace(1, max(count // _FEWEST_RUNS, 2), 24).astype(int))
    spreads = np.array([distances(lag) for lag in lags])
    means, medians = spreads.mean(axis=1), np.median(spreads, axis=1)
    left = (1 - means) / max(1 - means[0], 1e-6)
    faded = int(np.argmax(left <= _FADED)) if left.min() <= _FADED else len(lags) - 1
    # Between subjects' runs, a few pairs cross a border and raise the mean, while the typical pair stays close.
    early = max(1, int(np.argmax(left <= 0.8)) or len(lags) - 1)
    is_gradual = medians[early] - medians[0] > 0.5 * (means[early] - means[0])
    return Reach(int(lags[faded]), bool(is_gradual), bool(left[-3:].mean() > 0.15))


def cut_into_runs(sketch: Sketch, axes: np.ndarray, reach: int) -> np.ndarray:
    """A run's number for each row. A cut inside a subject would leak, so each is the sharpest change nearby."""
    count = len(sketch)
    length = int(np.clip(2 * reach, max(count // _MOST_RUNS, 2), max(count // _FEWEST_RUNS, 2)))
    window = int(np.clip(reach // 2, 1, _ROWS_A_WINDOW))
    shortest = max(length // 3, 1)
    starts = np.zeros(count, int)
    cut = 0
    while cut + length + shortest < count:
        last = min(cut + shortest + 3 * length // 2, count - shortest)
        cut = _sharpest_change(
            sketch, axes, max(cut + shortest, last - max(_PLACES_TRIED, min(2 * reach, 20_000))), last, window
        )
        starts[cut] = 1
    return np.cumsum(starts)


def _sharpest_change(sketch: Sketch, axes: np.ndarray, first: int, last: int, window: int) -> int:
    """The row from `first` up to `last` at which the mean of the rows before differs most from those after."""
    rows = np.arange(first - window, last + window).clip(0, len(sketch) - 1)
    sums = np.cumsum(sketch.residuals(rows)[:, axes], axis=0, dtype=float)
    sums = np.vstack([np.zeros_like(sums[:1]), sums])
    before, at, after = (sums[shift * window :][: last - first] for shift in range(3))
    contrast = ((after - 2 * at + before) ** 2).sum(axis=1)
    places = np.arange(first, last)
    changes = sketch.y[places] != sketch.y[places - 1]
    # A label that seldom changes belongs to the subject, so its changes are borders for certain.
    if changes.any() and sketch.disagreement(places, places - 1).mean() < 0.3 and sketch.has_classes:
        contrast = np.where(changes, contrast + contrast.max(), contrast)
    return first + int(contrast.argmax())
