"""The data sets that need no file."""

from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd

ROWS = 300

_IRIS = [f"{part} {size} (cm)" for part in ("sepal", "petal") for size in ("length", "width")]
_WINE = [
    *("alcohol", "malic_acid", "ash", "alcalinity_of_ash", "magnesium", "total_phenols", "flavanoids"),
    *("nonflavanoid_phenols", "proanthocyanins", "color_intensity", "hue", "od280/od315_of_diluted_wines"),
    "proline",
]
_NUCLEUS = [
    *("radius", "texture", "perimeter", "area", "smoothness", "compactness", "concavity", "concave points"),
    *("symmetry", "fractal dimension"),
]
_CANCER = [form.format(name) for form in ("mean {}", "{} error", "worst {}") for name in _NUCLEUS]
_PIXELS = [f"pixel_{row}_{column}" for row in range(8) for column in range(8)]
_BUNDLED = {
    "iris": ("iris.csv", _IRIS),
    "wine": ("wine_data.csv", _WINE),
    "breast_cancer": ("breast_cancer.csv", _CANCER),
    "digits": ("digits.csv.gz", _PIXELS),
}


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
        return _bundled(*_BUNDLED[name])
    shape, classes, noise = _DRAWN[name]
    rng = np.random.default_rng(seed)
    y = rng.permutation(ROWS) % classes
    points = shape(y, rng)
    x0, x1 = rng.normal([points.real, points.imag], noise)
    return pd.DataFrame({"x0": x0, "x1": x1, "target": y})


def _bundled(file: str, features: list[str]) -> pd.DataFrame:
    """Read one of scikit-learn's files where it lies, since importing scikit-learn is slow."""
    package = find_spec("sklearn")
    assert package and package.origin
    path = Path(package.origin).parent / "datasets" / "data" / file
    if path.suffix == ".gz":
        return pd.read_csv(path, names=[*features, "target"])
    counts_and_classes = path.read_text().partition("\n")[0].split(",")
    frame = pd.read_csv(path, names=[*features, "target"], skiprows=1)
    return frame.assign(target=np.array(counts_and_classes[2:])[frame["target"]])
