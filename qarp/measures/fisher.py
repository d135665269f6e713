"""Fisher's discriminant ratios: F1 for single columns, F1v for directions."""

import numpy as np

from qarp.measures.groups import Groups, Pair
from qarp.support.threads import thread_map

# ECoL's pseudo-inverse ignores directions with less than this share of the largest variance.
_NEGLIGIBLE = float(np.finfo(float).eps) ** 0.5
_WORTH_FACTORISING = 64


def f1(groups: Groups) -> float:
    overall = (groups.counts @ groups.means / len(groups.X)).clip(groups.means.min(0), groups.means.max(0))
    between = groups.counts @ np.square(groups.means - overall)
    within = groups.squares.sum(axis=0)
    total = within + between
    return float(np.divide(within, total, out=np.ones_like(total), where=total > 0).min())


def f1v(groups: Groups, scales: np.ndarray) -> float:
    """`scales` restores the columns' relative sizes, on which the pseudo-inverse depends."""
    factors = [_factor((rows - mean) * scales) for rows, mean in zip(groups.rows, groups.means, strict=True)]

    def ratio(pair: Pair) -> float:
        a, b = pair
        factor = np.concatenate([factors[a], factors[b]])
        gap = (groups.means[a] - groups.means[b]) * scales
        size = np.abs(factor).max(initial=0)
        if size == 0:
            return 0.0
        factor /= size
        with np.errstate(over="ignore", invalid="ignore"):
            separation = (groups.counts[a] + groups.counts[b]) * _mahalanobis(factor, gap / size)
        return np.inf if np.isnan(separation) else separation

    return 1 / (1 + sum(thread_map(ratio, groups.pairs)) / len(groups.pairs))


def _factor(centred: np.ndarray) -> np.ndarray:
    """Z such that Z'Z is rows x covariance. A reflection removes the row that centring made redundant."""
    rows = len(centred)
    return (centred[1:] - centred[0] / (1 + rows**0.5)) * (rows / max(rows - 1, 1)) ** 0.5


def _mahalanobis(factor: np.ndarray, gap: np.ndarray) -> float:
    """gap' pinv(Z'Z) gap, through whichever of Z'Z and ZZ' is smaller."""
    if len(factor) >= len(gap):
        return float(gap @ _pseudo_solve(factor.T @ factor, gap))
    return float(np.square(_pseudo_solve(factor @ factor.T, factor @ gap)).sum())


def _pseudo_solve(gram: np.ndarray, vector: np.ndarray) -> np.ndarray:
    if len(gram) >= _WORTH_FACTORISING and _nothing_negligible(gram):
        return np.linalg.solve(gram, vector)
    variances, directions = np.linalg.eigh(gram)
    kept = variances > _NEGLIGIBLE * variances[-1]
    return directions @ np.divide(vector @ directions, variances, out=np.zeros(len(gram)), where=kept)


def _nothing_negligible(gram: np.ndarray) -> bool:
    """A sufficient test, many times cheaper than the eigenvalues: the norm bounds the largest of them."""
    diagonal = gram.diagonal().copy()
    np.fill_diagonal(gram, diagonal - _NEGLIGIBLE * np.linalg.norm(gram))
    try:
        np.linalg.cholesky(gram)
    except np.linalg.LinAlgError:
        return False
    finally:
        np.fill_diagonal(gram, diagonal)
    return True
