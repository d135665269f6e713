"""The paper's 14 datasets: ten generated, Iris from scikit-learn, and three that aren't bundled."""

import os
import socket
import warnings
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import datasets

from qarp.data.labels import encode_labels
from qarp.paper.published import TABLE3
from qarp.support.errors import InputError
from qarp.support.progress import note

_SEED = 0
_BLOB_SPREAD = 0.5
_XOR_CENTRES = [(5, 5), (5, -5), (-5, -5), (-5, 5)]
_SECONDS_TO_WAIT = 5


@dataclass(frozen=True)
class PaperDataset:
    X: np.ndarray
    y: np.ndarray


@dataclass(frozen=True)
class Source:
    openml_id: int
    rows: int
    features: int


UNBUNDLED = {"pima": Source(37, 768, 8), "haberman": Source(43, 306, 3), "banknote": Source(1462, 1372, 4)}


def bundled() -> dict[str, PaperDataset]:
    """The eleven datasets that need no file and no network."""
    found = {
        f"blobs-{features}F-{classes}C": datasets.make_blobs(
            1000, features, centers=classes, cluster_std=_BLOB_SPREAD, random_state=_SEED
        )
        for features in (2, 4)
        for classes in (2, 3, 4)
    }
    found["circle-factor-0.5-2F-2C"] = datasets.make_circles(100, factor=0.5, random_state=_SEED)
    found["circle-factor-default-2F-2C"] = datasets.make_circles(100, factor=0.8, random_state=_SEED)
    found["moons-2F-2C"] = datasets.make_moons(100, random_state=_SEED)
    X, corner = datasets.make_blobs(2000, centers=_XOR_CENTRES, cluster_std=_BLOB_SPREAD, random_state=_SEED)
    found["XOR-2F-2C"] = X, corner % 2
    found["iris"] = datasets.load_iris(return_X_y=True)
    return {name: PaperDataset(X, y.astype(np.int64)) for name, (X, y) in found.items()}


def load(data_dir: str | os.PathLike[str] | None = None) -> tuple[dict[str, PaperDataset], dict[str, str]]:
    """The datasets in the paper's order, and the reason for each one that is missing.

    With `data_dir`, nothing is downloaded.
    """
    outcomes = _download_all() if data_dir is None else _read_all(Path(data_dir))
    missing = {name: outcome for name, outcome in outcomes.items() if isinstance(outcome, str)}
    for name, reason in missing.items():
        note(f"Leaving out {name}: {reason}")
    if missing:
        wanted = ", ".join(f"{name}.csv (OpenML dataset {UNBUNDLED[name].openml_id})" for name in missing)
        note(
            f"To add what is missing, run with a connection and without --data-dir, or pass --data-dir with "
            f"a folder that holds {wanted}. Each file has a header, the features and then the label."
        )
    found = bundled() | {
        name: outcome for name, outcome in outcomes.items() if isinstance(outcome, PaperDataset)
    }
    return {name: found[name] for name in TABLE3 if name in found}, missing


def _read_all(folder: Path) -> dict[str, PaperDataset | str]:
    if not folder.is_dir():
        raise InputError(f"the data folder {folder} doesn't exist")
    return {name: _read(name, folder / f"{name}.csv") for name in UNBUNDLED}


def _read(name: str, path: Path) -> PaperDataset | str:
    if not path.is_file():
        return f"there is no {path}"
    try:
        table = pd.read_csv(path)
        return _checked(name, table.iloc[:, :-1], table.iloc[:, -1])
    except (OSError, ValueError) as error:
        raise InputError(f"can't use {path}: {error}") from error


def _download_all() -> dict[str, PaperDataset | str]:
    # fetch_openml has no timeout of its own, and a firewall that drops packets would stall it for minutes.
    previous = socket.getdefaulttimeout()
    socket.setdefaulttimeout(_SECONDS_TO_WAIT)
    try:
        with warnings.catch_warnings(), ThreadPoolExecutor(len(UNBUNDLED)) as pool:
            warnings.simplefilter("ignore")
            return dict(zip(UNBUNDLED, pool.map(_download, UNBUNDLED), strict=True))
    finally:
        socket.setdefaulttimeout(previous)


def _download(name: str) -> PaperDataset | str:
    try:
        fetched = datasets.fetch_openml(
            data_id=UNBUNDLED[name].openml_id, as_frame=True, n_retries=1, delay=0.1
        )
        return _checked(name, fetched.data, fetched.target)
    except Exception as error:
        return f"OpenML didn't supply it ({type(error).__name__}: {error})"


def _checked(name: str, features: pd.DataFrame, labels: pd.Series) -> PaperDataset:
    source = UNBUNDLED[name]
    # OpenML may type a column of whole numbers, such as Haberman's year, as categories.
    X = np.asarray(features, dtype=object).astype(float)
    if X.shape[1] != source.features:
        raise InputError(f"{name} has {source.features} features before the label, not {X.shape[1]}")
    if len(X) < 10 or not np.isfinite(X).all():
        raise InputError(f"{name} has {source.rows:,} rows of finite numbers, without gaps")
    classes, y = encode_labels(labels, len(X))
    if len(classes) != 2:
        raise InputError(f"{name} has 2 classes in its last column, not {len(classes)}")
    if len(X) != source.rows:
        note(f"{name} has {len(X):,} rows here, and {source.rows:,} in the paper.")
    return PaperDataset(X, y)
