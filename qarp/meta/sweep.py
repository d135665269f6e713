"""Train every candidate and score it."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from qarp import registry
from qarp.backends.base import Backend
from qarp.backends.profiles import get_backend
from qarp.circuits.design import Design
from qarp.circuits.summary import CircuitSummary
from qarp.data.dataset import Dataset
from qarp.support.seeds import RandomState, as_seed
from qarp.training.paper_score import paper_scores

PAPER_ANSATZE = ("c1", "c2", "c3", "zzfm", "circular", "full")
PAPER_LAYERS = (1, 2, 3, 4, 8, 16)


def sweep(
    X: Any,
    y: Any,
    *,
    ansatze: Sequence[str] | None = None,
    layers: Sequence[int] | None = None,
    splits: int = 10,
    protocol: str = "paper",
    backend: str | Backend | None = None,
    random_state: RandomState = 0,
) -> pd.DataFrame:
    data, seed = Dataset.of(X, y), as_seed(random_state)
    device = get_backend(backend, seed)
    qubits = max((data.fitter.available - 1).bit_length(), 1)
    results = []
    for ansatz, depth in product(ansatze or PAPER_ANSATZE, layers or PAPER_LAYERS):
        if registry.ansatze[ansatz].min_qubits <= qubits:
            design = Design("amplitude", ansatz, depth).fitted_to(data.fitter.available)
            scores = paper_scores(data, design, splits, device, seed)
            counts = design.circuit().elementary.counts
            results.append(
                CircuitSummary.of(
                    design,
                    counts,
                    circuits=len(data.classes),
                    accuracy=float(np.mean(scores)),
                    accuracy_source="paper protocol",
                )
            )
    return pd.DataFrame([vars(result) for result in results])
