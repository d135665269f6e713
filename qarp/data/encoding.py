"""Imputing, one-hot encoding and target encoding, fitted on training rows."""

from dataclasses import dataclass, field
from itertools import compress

import numpy as np

from qarp.data.means import Means, fit_means, slots_of
from qarp.data.schema import Schema
from qarp.data.splitter import INNER_FOLDS

# A circuit has few inputs, so past this many categories it needs them summed up in a mean.
_FEW_LEVELS = 8
# Past this many, only a category with a sizeable share of the rows still gets an indicator.
MANY_LEVELS, _SIZEABLE_SHARE = 32, 0.05
# Beside a mean, a category in a smaller share of the folds gets no indicator, which would only name its few groups.
_LEAST_SHARE_OF_FOLDS = 0.5
_MOST_MEANS = 16
# Where text columns would make more features than this together, they get means and no indicators.
_MOST_TEXT_FEATURES = 1024
_ROWS_FOR_FILLING = 50_000

_Feature = tuple[int, bool, float, Means | None]


@dataclass(frozen=True, eq=False)
class Encoder:
    """Makes finite features from a schema's values.

    Feature i comes from column `source[i]`. Where `indicator[i]`, it is 1 if the column equals `value[i]`
    (or is missing, where that is NaN). Where i is in `means`, it is looked up there. Otherwise it is the
    column with its gaps filled by `value[i]`.
    """

    source: np.ndarray
    indicator: np.ndarray
    value: np.ndarray
    means: dict[int, Means] = field(default_factory=dict)

    @classmethod
    def fit(
        cls,
        values: np.ndarray,
        categorical: np.ndarray,
        y: np.ndarray,
        folds: np.ndarray,
        used: np.ndarray | None = None,
        few_levels: int = _FEW_LEVELS,
    ) -> "Encoder":
        """A text column gets means only if it has more than `few_levels` categories. `folds` cross-fit them."""
        columns = np.arange(values.shape[1]) if used is None else np.flatnonzero(used)
        by_column = _text_features(values, columns[categorical[columns]], y, folds, few_levels)
        sample = values[:: -(-len(values) // _ROWS_FOR_FILLING)]
        with np.errstate(over="ignore", invalid="ignore"):
            fills = sample.mean(axis=0)
        features: list[_Feature] = []
        for column in columns.tolist():
            if column in by_column:
                features += by_column[column]
            else:
                fill = fills[column] if np.isfinite(fills[column]) else _median(values[:, column])
                features.append((column, False, fill, None))
        source, indicator, value, means = zip(*features, strict=True)
        tables = {feature: table for feature, table in enumerate(means) if table}
        return cls(np.array(source), np.array(indicator), np.array(value, dtype=float), tables)

    def transform(self, values: np.ndarray) -> np.ndarray:
        features = values[:, self.source]
        missing = np.isnan(features)
        if self.indicator.any():
            wanted = self.value[self.indicator]
            matches = features[:, self.indicator] == wanted
            features[:, self.indicator] = matches | (missing[:, self.indicator] & np.isnan(wanted))
            missing[:, self.indicator] = False
        np.copyto(features, self.value, where=missing)
        for feature, means in self.means.items():
            features[:, feature] = means.of(values[:, self.source[feature]])
        return features

    def cross_fitted(self, values: np.ndarray, folds: np.ndarray) -> np.ndarray:
        """`transform` for rows that this was fitted on, where a mean would hold the row's own target."""
        features = self.transform(values)
        for feature, means in self.means.items():
            features[:, feature] = means.out_of_fold(values[:, self.source[feature]], folds)
        return features

    def names(self, schema: Schema) -> list[str]:
        """`colour = red` for an indicator, `town (mean target)` for a mean, and otherwise the column's name."""

        def name(feature: int) -> str:
            column, value = self.source[feature], self.value[feature]
            title, levels = schema.names[column], schema.levels[column]
            if means := self.means.get(feature):
                return f"{title} (mean target{f' {means.number}' if means.number else ''})"
            if self.indicator[feature] and levels:
                return f"{title} = {'(missing)' if np.isnan(value) else levels[int(value)]}"
            return title

        return list(map(name, range(len(self.source))))

    def subset(self, features: np.ndarray) -> "Encoder":
        means = {new: self.means[old] for new, old in enumerate(features.tolist()) if old in self.means}
        return Encoder(self.source[features], self.indicator[features], self.value[features], means)


def _median(column: np.ndarray) -> float:
    present = column[~np.isnan(column)]
    return float(np.median(present)) if len(present) else 0.0


def _text_features(
    values: np.ndarray, columns: np.ndarray, y: np.ndarray, folds: np.ndarray, few_levels: int
) -> dict[int, list[_Feature]]:
    counts = {column: _level_counts(values[:, column]) for column in columns}
    levels = {column: np.count_nonzero(each) for column, each in counts.items()}
    indicators = {
        column: _commonest(each, MANY_LEVELS if levels[column] <= MANY_LEVELS else _sizeable(each))
        for column, each in counts.items()
    }
    averaged = {column for column in columns if levels[column] > few_levels}
    most_means = 1 if y.dtype.kind == "f" or y.max() < 2 else min(int(y.max()) + 1, _MOST_MEANS)
    if sum(map(len, indicators.values())) + most_means * len(averaged) > _MOST_TEXT_FEATURES:
        averaged = {column for column in columns if levels[column] > 2}
        indicators |= {column: [] for column in averaged}
        most_means = min(most_means, max(_MOST_TEXT_FEATURES // len(columns), 1))
    features: dict[int, list[_Feature]] = {}
    for column in columns:
        tables = fit_means(values[:, column], y, folds, most_means) if column in averaged else []
        features[column] = [(column, False, 0.0, means) for means in tables]
        kept = indicators[column]
        if tables and kept:
            kept = _widespread(kept, values[:, column], folds, len(tables[0].table))
        features[column] += [(column, True, level, None) for level in kept]
    return features


def _widespread(levels: list[float], codes: np.ndarray, folds: np.ndarray, size: int) -> list[float]:
    """The levels that occur in enough of the folds. `size` is that of the column's table of means."""
    occurs = np.zeros((INNER_FOLDS, size), bool)
    occurs[folds, slots_of(codes, size)] = True
    enough = occurs.sum(axis=0) >= _LEAST_SHARE_OF_FOLDS * occurs.any(axis=1).sum()
    return list(compress(levels, enough[slots_of(np.array(levels), size)]))


def _level_counts(codes: np.ndarray) -> np.ndarray:
    """The rows of each level, and last the gaps."""
    codes = np.ascontiguousarray(codes)
    return np.append(np.bincount(codes[codes >= 0].astype(int)), np.isnan(codes).sum())


def _sizeable(counts: np.ndarray) -> int:
    return int((counts >= _SIZEABLE_SHARE * counts.sum()).sum())


def _commonest(counts: np.ndarray, most: int) -> list[float]:
    """Up to `most` levels for indicators. A gap counts as a level, and of two levels one says it all."""
    common = np.argsort(-counts, kind="stable")[: max(np.count_nonzero(counts), 1)]
    kept = common[1:] if len(common) == 2 else np.sort(common[:most])
    return [np.nan if level == len(counts) - 1 else float(level) for level in kept]
