"""Generated datasets with curves or no signal, which published tables seldom have but users try."""

import zlib
from collections.abc import Callable
from functools import partial
from itertools import product

import numpy as np

from qarp.data.labels import REGRESSION
from qarp.knowledge.corpus import Entry
from qarp.validation.problem import Problem

_PREFIX = "generated/"


def _rings(X: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return np.linalg.norm(X, axis=1)


def _spiral(X: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return (np.arctan2(X[:, 1], X[:, 0]) + 2 * np.linalg.norm(X, axis=1)) % (2 * np.pi)


def _parity(X: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return X[:, :3].prod(axis=1)


def _waves(X: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return X[:, -1] + np.sin(2.5 * X[:, :-1]).sum(axis=1)


def _clusters(X: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    centres = rng.normal(size=(10, X.shape[1]))
    nearest = np.linalg.norm(X[:, None] - centres, axis=2).argmin(axis=1)
    X[:] = 0.5 * X + centres[nearest]
    return nearest


# Each gives a row a number from its informative columns, and the classes are that number's quantiles.
_SHAPES = {"rings": _rings, "spiral": _spiral, "parity": _parity, "waves": _waves, "clusters": _clusters}
# Informative columns, columns of noise, and classes.
_SIZES = ((2, 0, 2), (3, 5, 3), (6, 10, 2))
_NOISE_SHARES = ((0.5, 0.5), (0.5, 0.3, 0.1, 0.1))


def _draw(
    shape: Callable[..., np.ndarray], rows: int, informative: int, spare: int, classes: int, seed: int
) -> Problem:
    rng = np.random.default_rng(seed)
    X = rng.uniform(-1.7, 1.7, (rows, informative))
    value = shape(X, rng)
    y = np.searchsorted(np.quantile(value, np.arange(1, classes) / classes), value)
    return Problem.of(
        np.hstack([X + 0.08 * rng.normal(size=X.shape), rng.normal(size=(rows, spare))]), y, detect=False
    )


def _noise(rows: int, columns: int, shares: tuple[float, ...], seed: int) -> Problem:
    rng = np.random.default_rng(seed)
    return Problem.of(rng.normal(size=(rows, columns)), rng.choice(len(shares), rows, p=shares), detect=False)


def _product(X: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return X[:, 0] * X[:, -1] + X[:, 1:-1].sum(axis=1)


def _sines(X: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return np.sin(X * rng.uniform(1.5, 4, X.shape[1])).sum(axis=1)


def _plane(X: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return X @ rng.normal(size=X.shape[1])


_CURVES = {"rings": _rings, "product": _product, "sines": _sines, "plane": _plane}
# Rows, informative columns, columns of noise, and the target's noise as a share of its spread.
_CURVE_SIZES = ((150, 1, 0, 0.2), (400, 2, 1, 0.1), (300, 3, 7, 0.3), (900, 5, 3, 0.15))


def _draw_curve(
    curve: Callable[..., np.ndarray], rows: int, informative: int, spare: int, noise: float, seed: int
) -> Problem:
    rng = np.random.default_rng(seed)
    X = rng.uniform(-1.7, 1.7, (rows, informative + spare))
    y = curve(X[:, :informative], rng)
    return Problem.of(X, y + noise * y.std() * rng.normal(size=rows), detect=False)


def generated_entries(task: str | None = None) -> list[Entry]:
    return _for_regression() if task == REGRESSION else _for_classification()


def _for_regression() -> list[Entry]:
    entries = []
    for (family, curve), (rows, informative, spare, noise) in product(_CURVES.items(), _CURVE_SIZES):
        name = f"{_PREFIX}{family}-curve-{rows}x{informative + spare}"
        load = partial(_draw_curve, curve, rows, informative, spare, noise, zlib.crc32(name.encode()))
        entries.append(Entry(name, _PREFIX + family, load))
    return entries


def _for_classification() -> list[Entry]:
    entries = []
    for (family, shape), (informative, spare, classes), rows in product(_SHAPES.items(), _SIZES, (250, 1200)):
        name = f"{_PREFIX}{family}-{rows}x{informative + spare}"
        load = partial(_draw, shape, rows, informative, spare, classes, zlib.crc32(name.encode()))
        entries.append(Entry(name, _PREFIX + family, load))
    for rows, columns, shares in product((100, 500, 2500), (4, 40), _NOISE_SHARES):
        name = f"{_PREFIX}noise-{rows}x{columns}-{len(shares)}"
        entries.append(
            Entry(name, f"{_PREFIX}noise", partial(_noise, rows, columns, shares, zlib.crc32(name.encode())))
        )
    return entries


def is_generated(family: str) -> bool:
    """Generated families teach the meta-learner, but aren't on its scoreboard."""
    return family.startswith(_PREFIX)
