"""From a schema's values to what a circuit is fed: encode, scale, then select columns or take components."""

import threading
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import NormalDist

import numpy as np

from qarp.data.encoding import Encoder
from qarp.data.reduction import principal_axes, rank_columns
from qarp.data.sampling import strata_of, stratified_sample
from qarp.data.schema import Schema
from qarp.data.splitter import random_folds

SCALINGS = ("none", "standard", "quantile")
REDUCTIONS = ("select", "pca")

# Angles wrap around, so an outlier must not be allowed to travel far.
LARGEST_SCORE = 6.0
_QUANTILES = (np.arange(41) + 0.5) / 41
_NORMAL_SCORES = np.array([NormalDist().inv_cdf(quantile) for quantile in _QUANTILES])
_MOST_FITTING_CELLS = 4_000_000
_CELLS_PER_CHUNK = 2**20


@dataclass(frozen=True, eq=False)
class Features:
    """A fitted transformation. Each stage is skipped where its arrays are None.

    Encoded feature i is held within `bounds[i]`, mapped piecewise linearly from `knots[i]` to `scores[i]`,
    and standardised by `centre` and `spread`. The row is then multiplied by `projection`, held within
    `component_bounds`, and padded with zeros to `width`. Last, it is multiplied by `factor` and moved by `offset`.
    """

    encoder: Encoder
    width: int
    knots: np.ndarray | None = None
    scores: np.ndarray | None = None
    centre: np.ndarray | None = None
    spread: np.ndarray | None = None
    projection: np.ndarray | None = None
    bounds: np.ndarray | None = None
    component_bounds: np.ndarray | None = None
    factor: float = 1.0
    offset: float = 0.0

    @property
    def sources(self) -> np.ndarray:
        """The positions of the schema's columns that are read."""
        return np.unique(self.encoder.source)

    def names(self, schema: Schema) -> list[str]:
        """A name for each input, padding apart."""
        if self.projection is None:
            return self.encoder.names(schema)
        return [f"component {number + 1}" for number in range(self.projection.shape[1])]

    def transform(self, values: np.ndarray) -> np.ndarray:
        result = np.zeros((len(values), self.width))
        size = max(_CELLS_PER_CHUNK // max(len(self.encoder.source), 1), 2048)
        for start in range(0, len(values), size):
            result[start : start + size] = self.finish(self.encoder.transform(values[start : start + size]))
        return result

    def finish(self, encoded: np.ndarray) -> np.ndarray:
        """Every stage after the encoder. `encoded` is overwritten."""
        if self.bounds is not None:
            encoded.clip(*self.bounds.T, out=encoded)
        if self.knots is not None and self.scores is not None:
            for column, knots, scores in zip(encoded.T, self.knots, self.scores, strict=True):
                column[:] = np.interp(column, knots, scores)
        if self.centre is not None and self.spread is not None:
            with np.errstate(over="ignore"):
                encoded -= self.centre
                encoded /= self.spread
            encoded.clip(-LARGEST_SCORE, LARGEST_SCORE, out=encoded)
        if self.projection is not None:
            encoded = encoded @ self.projection
        if self.component_bounds is not None:
            encoded.clip(*self.component_bounds.T, out=encoded)
        if padding := self.width - encoded.shape[1]:
            encoded = np.pad(encoded, [(0, 0), (0, padding)])
        return encoded if (self.factor, self.offset) == (1, 0) else self.offset + self.factor * encoded

    def subset(self, kept: np.ndarray) -> "Features":
        """The features whose inputs are these of the present ones. Any padding among them must come last."""
        kept = np.asarray(kept, dtype=int)
        real = kept[
            kept < (len(self.encoder.source) if self.projection is None else self.projection.shape[1])
        ]
        assert (real == kept[: len(real)]).all()
        if self.projection is not None:
            bounds = None if self.component_bounds is None else self.component_bounds[real]
            return replace(
                self, width=len(kept), projection=self.projection[:, real], component_bounds=bounds
            )
        arrays = {name: array[real] for name, array in vars(self).items() if isinstance(array, np.ndarray)}
        return replace(self, encoder=self.encoder.subset(real), width=len(kept), **arrays)


class FeatureFitter:
    """Fits `Features` on one set of training rows, sharing the work between the circuits that ask.

    `y` holds class numbers, or floats. Rows of weight 0 are passed over, and `weights` steer the selection.
    Mean targets are cross-fitted by `folds`, which are random unless given.
    """

    def __init__(
        self,
        values: np.ndarray,
        schema: Schema,
        y: np.ndarray,
        weights: np.ndarray | None = None,
        folds: np.ndarray | None = None,
    ) -> None:
        folds = random_folds(len(y)) if folds is None else folds
        if weights is not None and not (counted := weights > 0).all():
            values, y, weights, folds = values[counted], y[counted], weights[counted], folds[counted]
        self.encoder = Encoder.fit(values, schema.categorical, y, folds, schema.used)
        self.available = len(self.encoder.source)
        self._bounds = _training_range(self.encoder, values)
        enough = max(_MOST_FITTING_CELLS // self.available, 5000)
        if len(y) > enough:
            sample = stratified_sample(strata_of(y), enough, np.random.default_rng(0))
            values, y, folds = values[sample], y[sample], folds[sample]
            weights = None if weights is None else weights[sample]
        self._values, self._y, self._weights, self._folds = values, y, weights, folds
        self._scaled: dict[str, _Scaled] = {}
        self._lock = threading.Lock()

    def fit(
        self, scaling: str, reduction: str, columns: int, width: int = 0, *, in_order: bool = False
    ) -> Features:
        """Features with `columns` columns, or `width` if that is more. Columns that aren't there are zeros.

        A value beyond the training range acts as the edge does, unless the scaling is "none". Selected
        columns come best first, or `in_order` of the table.
        """
        with self._lock:
            features = replace(self._fit(scaling, reduction, columns, in_order), width=max(columns, width))
        return replace(features, bounds=None, component_bounds=None) if scaling == "none" else features

    def _fit(self, scaling: str, reduction: str, columns: int, in_order: bool) -> Features:
        if scaling not in self._scaled:
            unscaled = Features(self.encoder, self.available, bounds=self._bounds)
            self._scaled[scaling] = _Scaled(
                unscaled, self._values, self._y, self._weights, self._folds, scaling
            )
        scaled = self._scaled[scaling]
        if reduction == "pca":
            return scaled.components(columns)
        if columns >= self.available:
            return scaled.features
        best = scaled.ranking(columns)
        return scaled.features.subset(np.sort(best) if in_order else best)


class _Scaled:
    """One scaling of the training rows, and its reductions."""

    _AT_LEAST = 64

    def __init__(
        self,
        unscaled: Features,
        values: np.ndarray,
        y: np.ndarray,
        weights: np.ndarray | None,
        folds: np.ndarray,
        scaling: str,
    ) -> None:
        self._values, self._y, self._weights, self._folds = values, y, weights, folds
        self._ranking, self._axes = np.empty(0, int), np.empty((0, 0))
        self.features = unscaled
        if scaling == "none":
            return
        encoded, indicator = unscaled.encoder.cross_fitted(values, folds), unscaled.encoder.indicator
        if scaling == "quantile":
            # Only each column's mean and spread are needed of these, and sorted values interpolate faster.
            encoded.sort(axis=0)
            knots, scores = _normal_scores(encoded)
            # Spreading out mean targets would magnify the noise of cross-fitting, and close the gap between classes.
            means = list(unscaled.encoder.means)
            scores[means] = knots[means]
            self.features = replace(unscaled, knots=knots, scores=scores)
            encoded = self.features.finish(encoded)
        # Dividing by the largest magnitude first keeps the squares from overflowing.
        size = np.abs(encoded).max(axis=0).clip(np.finfo(float).tiny)
        encoded /= size
        centre, spread = encoded.mean(axis=0), encoded.std(axis=0)
        spread = np.where(spread > 1e-14, spread * size, np.finfo(float).max)
        # A rare category is weak evidence, and standardising would inflate it.
        spread[indicator] = spread[indicator].clip(0.5)
        self.features = replace(self.features, centre=centre * size, spread=spread)

    @cached_property
    def _rows(self) -> np.ndarray:
        return self.features.finish(self.features.encoder.cross_fitted(self._values, self._folds))

    def ranking(self, count: int) -> np.ndarray:
        if len(self._ranking) < count:
            self._ranking = rank_columns(self._rows, self._y, max(count, self._AT_LEAST), self._weights)[0]
        return self._ranking[:count]

    def components(self, count: int) -> Features:
        if self._axes.shape[1] < min(count, *self._rows.shape):
            self._axes = principal_axes(self._rows, max(count, self._AT_LEAST))
        axes = self._axes[:, :count]
        projected = self._rows @ axes
        # One factor for all components, so that their mean variance is 1 as for standardised columns.
        size = 1.0 if self.features.centre is None else np.sqrt(projected.var(axis=0).mean()) or 1.0
        bounds = np.column_stack([projected.min(axis=0), projected.max(axis=0)]) / size
        return replace(self.features, projection=axes / size, component_bounds=bounds)


def _training_range(encoder: Encoder, values: np.ndarray) -> np.ndarray:
    """The lowest and highest value of each encoded feature, shape (features, 2)."""
    by_column = np.column_stack([np.fmin.reduce(values), np.fmax.reduce(values)])
    bounds = np.nan_to_num(by_column[encoder.source])
    bounds[encoder.indicator] = 0, 1
    for feature, means in encoder.means.items():
        bounds[feature] = means.table.min(), means.table.max()
    return bounds


def _normal_scores(ordered: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Knots at each sorted column's quantiles, and their normal scores. Tied knots share their mean score."""
    knots = ordered[(_QUANTILES * len(ordered)).astype(int)].T.copy()
    knots[:, 0], knots[:, -1] = ordered[0], ordered[-1]
    tied = knots[:, :, None] == knots[:, None, :]
    scores = (tied @ _NORMAL_SCORES) / tied.sum(axis=2)
    # Columns of 0 and 1 have no shape to mend.
    binary = ((ordered == 0) | (ordered == 1)).all(axis=0)
    scores[binary] = knots[binary]
    return knots, scores
