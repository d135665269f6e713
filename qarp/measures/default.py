"""The 22 measures of Lorena et al. (2019), as the R package ECoL defines them."""

import numpy as np

from qarp.measures.distances import Gower
from qarp.measures.fisher import f1, f1v
from qarp.measures.glossary import GLOSSARY
from qarp.measures.groups import Groups
from qarp.measures.linearity import linearity
from qarp.measures.neighbourhood import n4, neighbourhood
from qarp.measures.network import network
from qarp.measures.overlap import overlap
from qarp.measures.size import balance, dimensionality
from qarp.support.threads import one_blas_thread


def compute(X: np.ndarray, y: np.ndarray, seed: int) -> dict[str, float]:
    # Scaling by powers of two is exact, and keeps every later sum and square in range.
    exponents = np.frexp(np.maximum(X.max(axis=0), -X.min(axis=0)))[1]
    # The stages run one after another, so that each one's large arrays are gone before the next begins.
    with one_blas_thread():
        found = _from_columns(Groups(np.ldexp(X, -exponents), y), exponents, seed)
    found |= _from_distances(Gower(unit_range(np.ldexp(X, -exponents))), y, seed)
    return {name: float(found[name]) for name in GLOSSARY}


def _from_columns(groups: Groups, exponents: np.ndarray, seed: int) -> dict[str, float]:
    varies = groups.highs.max(axis=0) > groups.lows.min(axis=0)
    largest = exponents[varies].max() if varies.any() else 0
    scales = np.ldexp(varies.astype(float), exponents - largest)
    return {
        "F1": f1(groups),
        "F1v": f1v(groups, scales),
        **overlap(groups),
        **linearity(groups, seed),
        **dimensionality((groups.X - groups.X.mean(axis=0)) * scales),
        **balance(groups.counts),
    }


def _from_distances(gower: Gower, y: np.ndarray, seed: int) -> dict[str, float]:
    error_between = n4(gower, y, seed)
    distances = gower.matrix()
    del gower
    return {"N4": error_between, **neighbourhood(distances, y), **network(distances, y)}


def unit_range(X: np.ndarray) -> np.ndarray:
    X -= X.min(axis=0)
    ranges = X.max(axis=0)
    X /= np.where(ranges > 0, ranges, 1)
    return X
