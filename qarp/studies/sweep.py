"""Train every candidate and score it."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from qarp import registry
from qarp.backends.base import Backend
from qarp.backends.config.profiles import get_backend
from qarp.circuits.design import Design
from qarp.circuits.summary import CircuitSummary, as_table
from qarp.data.dataset import Dataset
from qarp.knowledge import space
from qarp.models.variational.protocols import Protocol
from qarp.studies.paper_score import paper_scores
from qarp.support import limits
from qarp.support.errors import InputError
from qarp.support.progress import track
from qarp.support.seeds import RandomState, as_seed
from qarp.validation.device import summarise
from qarp.validation.validation import Validation

_BATCH = 16


def sweep(
    X: Any,
    y: Any,
    ansatze: Sequence[str] | None = None,
    layers: Sequence[int] | None = None,
    *,
    embeddings: Sequence[str] | None = None,
    qubits: Sequence[int] | None = None,
    splits: int | None = None,
    protocol: str = "default",
    metric: str = "accuracy",
    backend: str | Backend | None = None,
    random_state: RandomState = 0,
) -> pd.DataFrame:
    """Score circuits on a table, and return a row a circuit with the fields of `CircuitSummary`.

    With none of `ansatze`, `layers`, `embeddings` and `qubits`, the circuits are all those that `recommend`
    chooses among. Otherwise they are every combination, less those with too few qubits for their ansatz.

    By default "accuracy" is from cross-validation with `splits` folds, on at most 5,000 rows. The highest of
    many such figures is optimistic; `recommend` allows for that. With `protocol="paper"` it is the paper's
    score over `splits` random 70/30 splits (10 by default), and the circuits default to the paper's.
    """
    grid = {"embedding": embeddings, "ansatz": ansatze, "qubits": qubits, "layers": layers}
    seed = as_seed(random_state)
    results = sweep_dataset(
        Dataset.of(X, y), grid, splits, Protocol(protocol, metric), get_backend(backend, seed), seed
    )
    return as_table(results)


def sweep_dataset(
    data: Dataset, grid: dict[str, Any], splits: int | None, protocol: Protocol, backend: Backend, seed: int
) -> list[CircuitSummary]:
    """`grid` gives the values to try for fields of Design."""
    grid = {name: np.atleast_1d(values).tolist() for name, values in grid.items() if values is not None}
    grid = {name: values for name, values in grid.items() if values}
    paper = protocol.name == "paper"
    if splits is not None:
        splits = limits.whole_number("splits", splits, limits.SPLITS, least=1 if paper else 2)
    backend = backend.rehearsal()
    designs = [
        d for d in _designs(grid, protocol, data.fitter.available) if (d.qubits or 0) <= backend.max_qubits
    ]
    if not designs:
        raise InputError(
            "no circuit is left to try: each needs more qubits than the table, the options or the backend give"
        )
    if paper:
        return _as_in_paper(data, designs, splits or 10, protocol, backend, seed)
    validation, results = Validation.by_folds(data, protocol, seed, splits), []
    with track("Training every circuit", len(designs)) as advance:
        for start in range(0, len(designs), _BATCH):
            for design, trial in validation.trials(designs[start : start + _BATCH]).items():
                results.append(summarise(design, trial, validation, backend)[0])
                advance(1)
    return results


def _designs(grid: dict[str, Sequence[Any]], protocol: Protocol, available: int) -> list[Design]:
    if protocol.name == "paper":
        # The data alone set the width, so an ansatz that needs more is left out, as in the paper.
        width = max((available - 1).bit_length(), 1)
        limits.check("qubits", width, limits.QUBITS)
        grid = {"ansatz": space.PAPER_ANSATZE, "layers": space.PAPER_LAYERS, "qubits": [width], **grid}
    elif not grid:
        return list(dict.fromkeys(space.fit_designs(space.designs(), available).values()))
    else:
        grid = {"layers": [1, 2, 4], **grid}
    designs = (protocol.design(dict(zip(grid, values, strict=True))) for values in product(*grid.values()))
    wide_enough = (d for d in designs if registry.ansatze[d.ansatz].min_qubits <= (d.qubits or limits.QUBITS))
    return list(dict.fromkeys(design.fitted_to(available) for design in wide_enough))


def _as_in_paper(
    data: Dataset, designs: list[Design], splits: int, protocol: Protocol, backend: Backend, seed: int
) -> list[CircuitSummary]:
    if protocol.metric != "accuracy":
        raise InputError("the paper's score is plain accuracy; use the default protocol for another metric")
    results = []
    with track("Training every circuit" if len(designs) > 1 else None, len(designs)) as advance:
        for design in designs:
            scores = paper_scores(data, design, splits, backend, seed)
            results.append(
                CircuitSummary.of(
                    design,
                    design.circuit().elementary.counts,
                    circuits=len(data.classes),
                    accuracy=float(scores.mean()),
                    accuracy_error=float(scores.std(ddof=1) / np.sqrt(splits)) if splits > 1 else None,
                    accuracy_source="paper protocol",
                )
            )
            advance(1)
    return results
