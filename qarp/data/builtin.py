"""The data sets that need no file."""

import gzip
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from qarp.support.errors import InputError
from qarp.support.files import cache_folder, write_atomically

ROWS = 300

_BUNDLED = ("iris", "wine", "breast_cancer", "digits")


def _moons(y: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    arc = np.exp(1j * rng.uniform(0, np.pi, ROWS))
    return np.where(y, 1 + 0.5j - arc, arc)


def _circles(y: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return np.where(y, 0.5, 1) * np.exp(1j * rng.uniform(0, 2 * np.pi, ROWS))


def _xor(y: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return rng.choice([-1, 1], ROWS) * np.where(y, 1 - 1j, 1 + 1j)


def _blobs(y: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return 3 * np.exp(2j * np.pi * y / 3)


# Each shape gives points in the complex plane, and comes with its number of classes and its noise.
_DRAWN: dict[str, tuple[Callable[[np.ndarray, np.random.Generator], np.ndarray], int, float]] = {
    "moons": (_moons, 2, 0.15),
    "circles": (_circles, 2, 0.08),
    "xor": (_xor, 2, 0.35),
    "blobs": (_blobs, 3, 1.0),
}

NAMES = (*_BUNDLED, *_DRAWN)


def is_builtin(source: str) -> bool:
    return source in NAMES and not Path(source).is_file()


def load(name: str, seed: int) -> pd.DataFrame:
    """The features, and the labels in a last column named `target`."""
    if name in _BUNDLED:
        return _bundled(name)
    shape, classes, noise = _DRAWN[name]
    rng = np.random.default_rng(seed)
    y = rng.permutation(ROWS) % classes
    points = shape(y, rng)
    x0, x1 = rng.normal([points.real, points.imag], noise)
    return pd.DataFrame({"x0": x0, "x1": x1, "target": y})


def _bundled(name: str) -> pd.DataFrame:
    """One of scikit-learn's sets. A copy is cached, since importing scikit-learn takes most of a second."""
    path = cache_folder() / "tables" / f"{name}.csv.gz"
    with suppress(OSError, EOFError, ValueError, zlib.error):  # gzip's checksum shows any damage
        return pd.read_csv(path)
    from sklearn import datasets

    bundle = getattr(datasets, f"load_{name}")(as_frame=True)
    frame = bundle.data.assign(target=bundle.target_names[bundle.target])
    with suppress(OSError, InputError):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, gzip.compress(frame.to_csv(index=False).encode()))
    return frame
