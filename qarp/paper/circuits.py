"""Tables 3 and 4: each ansatz's best accuracy on each dataset, and the depth that gives it."""

from collections.abc import Mapping

import numpy as np

from qarp.paper.datasets import PaperDataset
from qarp.paper.published import ANSATZE, DEPTHS
from qarp.paper.targets import Accuracies, Layers
from qarp.studies.sweep import sweep
from qarp.support.progress import track

_SPLITS = 10
_PADDING = 0.1
# The paper prints four decimals, and its ties are ties at that precision.
_DECIMALS = 4


def train_circuits(datasets: Mapping[str, PaperDataset], seed: int) -> tuple[Accuracies, Layers]:
    accuracies: Accuracies = {}
    layers: Layers = {}
    with track("Training circuits", len(datasets)) as advance:
        for name, dataset in datasets.items():
            X = (
                np.column_stack([dataset.X, np.full(len(dataset.X), _PADDING)])
                if name == "haberman"
                else dataset.X
            )
            results = sweep(
                X,
                dataset.y,
                ansatze=list(ANSATZE),
                layers=list(DEPTHS),
                splits=_SPLITS,
                protocol="paper",
                random_state=seed,
            )
            grid = results.pivot(index="layers", columns="ansatz", values="accuracy").round(_DECIMALS)
            trained = [ansatz for ansatz in ANSATZE if ansatz in grid]
            accuracies[name] = {ansatz: float(grid[ansatz].max()) for ansatz in trained}
            layers[name] = {ansatz: int(grid[ansatz].sort_index().idxmax()) for ansatz in trained}
            advance(1)
    return accuracies, layers
