"""From a schema's values to what a circuit is fed: encode, scale, then select columns or take components."""

import threading
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import NormalDist

import numpy as np

from qarp.data.encoding import Encoder
from qarp.data.reduction import principal_axes, rank_columns
from qarp.data.splits import stratified_sample

SCALINGS = ("none", "standard", "quantile")
REDUCTIONS = ("select", "pca")

# Angles wrap around, so an outlier must not be allowed to travel far.
_LARGEST_SCORE = 6.0
_QUANTILES = (np.arange(41) + 0.5) / 41
_NORMAL_SCORES = np.array([NormalDist().inv_cdf(quantile) for quantile in _QUANTILES])
_MOST_FITTING_CELLS = 4_000_000
_CELLS_PER_CHUNK = 2**20


@dataclass(frozen=True)
class Features:
    """A fitted transformation. Each stage is skipped where its arrays are None.

    Encoded feature i is mapped piecewise linearly from `knots[i]` to `scores[i]`, then standardised by
    `centre` and `spread`, then multiplied by `projection`, and then padded with zeros to `width`.
    """

    encoder: Encoder
    width: int
    knots: np.ndarray | None = None
    scores: np.ndarray | None = None
    centre: np.ndarray | None = None
    spread: np.ndarray | None = None
    projection: np.ndarray | None = None

    def transform(self, values: np.ndarray) -> np.ndarray:
        result = np.zeros((len(values), self.width))
        size = max(_CELLS_PER_CHUNK // len(self.encoder.source), 2048)
        for start in range(0, len(values), size):
            features = self.scale(self.encoder.transform(values[start : start + size]))
            if self.projection is not None:
                features = features @ self.projection
            result[start : start + size, : features.shape[1]] = features
        return result

    def scale(self, encoded: np.ndarray) -> np.ndarray:
        if self.knots is not None and self.scores is not None:
            encoded = np.array(
                [np.interp(*line) for line in zip(encoded.T, self.knots, self.scores, strict=True)]
            ).T
        if self.centre is None or self.spread is None:
            return encoded
        with np.errstate(over="ignore"):
            standard = (encoded - self.centre) / self.spread
        return standard.clip(-_LARGEST_SCORE, _LARGEST_SCORE, out=standard)

    def subset(self, kept: np.ndarray) -> "Features":
        arrays = (self.knots, self.scores, self.centre, self.spread)
        return Features(
            self.encoder.subset(kept), len(kept), *(None if a is None else a[kept] for a in arrays)
        )


class FeatureFitter:
    """Fits `Features` on one set of training rows, sharing the work between the circuits that ask."""

    def __init__(self, values: np.ndarray, categorical: np.ndarray, y: np.ndarray) -> None:
        enough = max(_MOST_FITTING_CELLS // values.shape[1], 5000)
        if len(y) > enough:
            sample = stratified_sample(y, enough, np.random.default_rng(0))
            values, y = values[sample], y[sample]
        self.encoder = Encoder.fit(values, categorical)
        self.available = len(self.encoder.source)
        self._values, self._y = values, y
        self._scaled: dict[str, _Scaled] = {}
        self._lock = threading.Lock()

    def fit(self, scaling: str, reduction: str, columns: int, width: int = 0) -> Features:
        """Features with `columns` columns, or `width` if that is more. Columns that aren't there are zeros."""
        with self._lock:
            return replace(self._fit(scaling, reduction, columns), width=max(columns, width))

    def _fit(self, scaling: str, reduction: str, columns: int) -> Features:
        if scaling not in self._scaled:
            self._scaled[scaling] = _Scaled(self.encoder, self._values, self._y, scaling)
        scaled = self._scaled[scaling]
        if reduction == "pca":
            return replace(scaled.features, projection=scaled.axes(columns))
        return (
            scaled.features.subset(scaled.ranking(columns)) if columns < self.available else scaled.features
        )


class _Scaled:
    """One scaling of the training rows, and its reductions."""

    _AT_LEAST = 64

    def __init__(self, encoder: Encoder, values: np.ndarray, y: np.ndarray, scaling: str) -> None:
        self._values, self._y = values, y
        self._ranking, self._axes = np.empty(0, int), np.empty((0, 0))
        self.features = Features(encoder, len(encoder.source))
        if scaling == "none":
            return
        encoded = encoder.transform(values)
        if scaling == "quantile":
            self.features = Features(encoder, len(encoder.source), *_normal_scores(encoded))
            encoded = self.features.scale(encoded)
        # Dividing by the largest magnitude first keeps the squares from overflowing.
        size = np.abs(encoded).max(axis=0).clip(np.finfo(float).tiny)
        centre, spread = (encoded / size).mean(axis=0), (encoded / size).std(axis=0)
        spread = np.where(spread > 1e-14, spread * size, np.finfo(float).max)
        # A rare category is weak evidence, and standardising would inflate it.
        spread[encoder.indicator] = spread[encoder.indicator].clip(0.5)
        self.features = replace(self.features, centre=centre * size, spread=spread)

    @cached_property
    def _rows(self) -> np.ndarray:
        return self.features.transform(self._values)

    def ranking(self, count: int) -> np.ndarray:
        if len(self._ranking) < count:
            self._ranking = rank_columns(self._rows, self._y, max(count, self._AT_LEAST))[0]
        return self._ranking[:count]

    def axes(self, count: int) -> np.ndarray:
        if self._axes.shape[1] < min(count, *self._rows.shape):
            self._axes = principal_axes(self._rows, max(count, self._AT_LEAST))
        axes = self._axes[:, :count]
        if self.features.centre is None:
            return axes
        # One factor for all components, so that their mean variance is 1 as for standardised columns.
        return axes / (np.sqrt((self._rows @ axes).var(axis=0).mean()) or 1.0)


def _normal_scores(encoded: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Knots at each column's quantiles, and their normal scores. Tied knots share their mean score."""
    ordered = np.sort(encoded, axis=0)
    knots = ordered[(_QUANTILES * len(ordered)).astype(int)].T.copy()
    knots[:, 0], knots[:, -1] = ordered[0], ordered[-1]
    tied = knots[:, :, None] == knots[:, None, :]
    scores = (tied @ _NORMAL_SCORES) / tied.sum(axis=2)
    # Columns of 0 and 1 have no shape to mend.
    binary = ((encoded == 0) | (encoded == 1)).all(axis=0)
    scores[binary] = knots[binary]
    return knots, scores
