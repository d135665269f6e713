"""The 12 measures of regression problems of Lorena et al. (2018). The columns and the target run from 0 to 1."""

from bisect import bisect_left

import numpy as np
import pandas as pd

from qarp.measures.default import unit_range
from qarp.measures.glossary import REGRESSION_GLOSSARY
from qarp.measures.neighbourhood import spanning_tree
from qarp.support.threads import one_blas_thread

# The paper's bars for a high correlation (C3) and a small residual (C4).
_HIGH_CORRELATION, _SMALL_RESIDUAL = 0.9, 0.1
# Small tables get several points a pair of rows, or chance would swamp L3 and S4.
_FEWEST_POINTS = 2_000
# Squared distances are rounded, so that those that are equal on paper are equal in floating point too.
_DIGITS = 10


@one_blas_thread()
def compute(X: np.ndarray, y: np.ndarray, seed: int) -> dict[str, float]:
    X, y = unit_range(X / 2), unit_range(y[:, None] / 2)[:, 0]  # halved, so that no range overflows
    strengths, order = _correlations(X, y), np.argsort(y, kind="stable")
    between, y_between = _interpolated(X[order], y[order], np.random.default_rng(seed))
    centre = X.mean(axis=0)
    slopes = np.linalg.lstsq(X - centre, y - y.mean())[0]
    residuals = (X - centre) @ slopes + y.mean() - y
    found = {
        "C1": strengths.max(),
        "C2": strengths.mean(),
        "C3": _fewest_removed(X, y, strengths) / len(y),
        "C4": _left_unexplained(X, y) / len(y),
        "L1": np.abs(residuals).mean(),
        "L2": (residuals**2).mean(),
        "S2": np.linalg.norm(np.diff(X[order], axis=0), axis=1).sum() / len(y),
        "L3": (((between - centre) @ slopes + y.mean() - y_between) ** 2).mean(),
        "S4": ((y[_squared_distances(between, X).argmin(axis=1)] - y_between) ** 2).mean(),
        "T2": len(y) / X.shape[1],
    } | _smoothness(X, y)
    return {name: float(found[name]) for name in REGRESSION_GLOSSARY}


def _correlations(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The size of each column's Spearman correlation with `y`, or 0 where either is constant."""
    ranks = pd.DataFrame(np.column_stack([y, X])).rank().to_numpy() - (len(y) + 1) / 2
    lengths = np.linalg.norm(ranks, axis=0)
    return np.abs(ranks[:, 0] @ ranks[:, 1:]) / (lengths[0] * lengths[1:]).clip(1e-12)


def _off_the_line(column: np.ndarray, y: np.ndarray) -> np.ndarray:
    x, y = column - column.mean(), y - y.mean()
    return np.abs(y - x * (x @ y) / max(x @ x, 1e-12))


def _fewest_removed(X: np.ndarray, y: np.ndarray, strengths: np.ndarray) -> int:
    """How many rows must go, furthest from a column's line first, until some column correlates highly with `y`."""
    fewest = len(y)
    for column in X.T[np.argsort(-strengths, kind="stable")]:
        order = np.argsort(-_off_the_line(column, y), kind="stable")

        def is_enough(count: int, x: np.ndarray = column[order], y: np.ndarray = y[order]) -> bool:
            return bool(_correlations(x[count:], y[count:])[0] > _HIGH_CORRELATION)

        # Fewer than three rows have no correlation to speak of.
        most = min(fewest - 1, len(y) - 3)
        if most >= 0 and (fewest == len(y) or is_enough(most)):
            fewest = bisect_left(range(most + 1), True, key=is_enough)
    return fewest


def _left_unexplained(X: np.ndarray, y: np.ndarray) -> int:
    """The rows that are left once each column in turn, the most correlated first, has taken those near its line."""
    unused, strengths = np.ones(X.shape[1], bool), _correlations(X, y)
    while unused.any() and len(y):
        best = np.where(unused, strengths, -1).argmax()
        unused[best], left = False, _off_the_line(X[:, best], y) > _SMALL_RESIDUAL
        if not left.all():
            X, y = X[left], y[left]
            strengths = _correlations(X, y)
    return len(y)


def _interpolated(X: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Random points between consecutive rows, with their targets."""
    first = np.tile(np.arange(len(y) - 1), -(-_FEWEST_POINTS // len(y)))
    share = rng.random(len(first))
    return X[first] + share[:, None] * (X[first + 1] - X[first]), y[first] + share * (y[first + 1] - y[first])


def _squared_distances(points: np.ndarray, X: np.ndarray) -> np.ndarray:
    distances = points @ (-2 * X.T)
    distances += (points**2).sum(axis=1)[:, None]
    distances += (X**2).sum(axis=1)
    return np.abs(distances.round(_DIGITS, out=distances), out=distances)


def _smoothness(X: np.ndarray, y: np.ndarray) -> dict[str, float]:
    distances = _squared_distances(X, X)
    np.fill_diagonal(distances, np.inf)
    return {
        "S1": np.abs(y - y[spanning_tree(distances)]).mean(),
        "S3": ((y - y[distances.argmin(axis=1)]) ** 2).mean(),
    }
