"""Imputing and one-hot encoding, fitted on training rows."""

from dataclasses import dataclass

import numpy as np

from qarp.data.schema import Schema

MOST_LEVELS = 32


@dataclass(frozen=True)
class Encoder:
    """Makes finite features from a schema's values.

    Feature i comes from column `source[i]`. Where `indicator[i]`, it is 1 if the column equals `value[i]`
    (or is missing, where that is NaN), and otherwise it is the column with its gaps filled by `value[i]`.
    """

    source: np.ndarray
    indicator: np.ndarray
    value: np.ndarray

    @classmethod
    def fit(cls, values: np.ndarray, categorical: np.ndarray) -> "Encoder":
        missing = np.isnan(values)
        gaps = missing.sum(axis=0)
        fill = np.zeros(values.shape[1])
        complete = (gaps == 0) & ~categorical
        fill[complete] = values[:, complete].mean(axis=0)
        features: list[tuple[int, bool, float]] = []
        for column in range(values.shape[1]):
            if complete[column]:
                features.append((column, False, fill[column]))
                continue
            present = values[~missing[:, column], column]
            if categorical[column]:
                features += [(column, True, level) for level in _common_levels(present, gaps[column])]
            else:
                features.append((column, False, np.median(present) if len(present) else 0.0))
        source, indicator, value = zip(*features, strict=True)
        return cls(np.array(source), np.array(indicator), np.array(value, dtype=float))

    def transform(self, values: np.ndarray) -> np.ndarray:
        features = values[:, self.source]
        missing = np.isnan(features)
        if self.indicator.any():
            wanted = self.value[self.indicator]
            matches = features[:, self.indicator] == wanted
            features[:, self.indicator] = matches | (missing[:, self.indicator] & np.isnan(wanted))
            missing[:, self.indicator] = False
        np.copyto(features, self.value, where=missing)
        return features

    def names(self, schema: Schema) -> list[str]:
        """`colour = red` for an indicator, and otherwise the column's name."""

        def name(column: int, indicator: bool, value: float) -> str:
            levels = schema.levels[column]
            if not (indicator and levels):
                return schema.names[column]
            return f"{schema.names[column]} = {'(missing)' if np.isnan(value) else levels[int(value)]}"

        return list(map(name, self.source, self.indicator, self.value))

    def subset(self, features: np.ndarray) -> "Encoder":
        return Encoder(self.source[features], self.indicator[features], self.value[features])


def _common_levels(codes: np.ndarray, gaps: int) -> list[float]:
    """The levels that get an indicator. A gap counts as a level, and of two levels one says it all."""
    counts = np.append(np.bincount(codes[codes >= 0].astype(int)), gaps)
    common = np.argsort(-counts, kind="stable")[: min(max(np.count_nonzero(counts), 1), MOST_LEVELS)]
    kept = common[1:] if len(common) == 2 else np.sort(common)
    return [np.nan if level == len(counts) - 1 else float(level) for level in kept]
