"""Measures as the paper takes them: on rows of norm 1, averaged over random 70% training splits."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from qarp.circuits.amplitudes import normalise
from qarp.data.sampling import stratified_sample
from qarp.measures.profile import profile
from qarp.support.progress import track

if TYPE_CHECKING:
    from qarp.paper.datasets import PaperDataset

Profiles = dict[str, dict[str, float]]

_SPLITS = 10
_TEST_SHARE = 0.3
_DECIMALS = 12
# The cost grows with the square of the rows while the splits differ less and less, so tables larger than
# any of the paper's get fewer splits.
_ROWS_WITH_ALL_SPLITS = 2_000


def averaged_profile(features: np.ndarray, y: np.ndarray, measures: str, seed: int) -> dict[str, float]:
    rng = np.random.default_rng(seed)
    splits = int(np.clip(_SPLITS * (_ROWS_WITH_ALL_SPLITS / len(y)) ** 2, 1, _SPLITS))
    categorical = np.zeros(features.shape[1], bool)
    found = []
    for _ in range(splits):
        train = _training_rows(y, rng)
        # Rounded, so that rows of one direction are exactly equal on every processor.
        states = normalise(features[train]).round(_DECIMALS)
        found.append(profile(states, categorical, y[train], measures, int(rng.integers(2**32))))
    return {name: float(np.mean([one[name] for one in found])) for name in found[0]}


def _training_rows(y: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Unstratified as in the paper, unless that would lose a class."""
    train = rng.permutation(len(y))[: round(len(y) * (1 - _TEST_SHARE))]
    return (
        train
        if len(np.unique(y[train])) > y.max()
        else stratified_sample(y, min(round(len(y) * (1 - _TEST_SHARE)), len(y) - 1), rng)
    )


def measure_datasets(datasets: Mapping[str, "PaperDataset"], measures: str, seed: int) -> Profiles:
    found = {}
    with track("Measuring datasets", len(datasets)) as advance:
        for name, dataset in datasets.items():
            found[name] = averaged_profile(dataset.X, dataset.y, measures, seed)
            advance(1)
    return found
