"""The plugin contract: five hooks, and the five things that they return."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any, Literal

import pluggy

if TYPE_CHECKING:
    import numpy as np

    from qarp.backends.base import Backend

hookspec = pluggy.HookspecMarker("qarp")
hookimpl = pluggy.HookimplMarker("qarp")


@dataclass(frozen=True)
class Ansatz:
    """One trainable layer, repeated to the circuit's depth.

    `layer(weights, wires)` is PennyLane code. `wires` is the list `[0, ..., qubits - 1]`, and `weights` is
    an array of shape `shape(qubits)`. `readout` is where Z is measured unless the user says otherwise:
    on the `first` wire, the `last`, or `all` of them as a product.
    """

    name: str
    layer: Callable[[Any, list[int]], object]
    shape: Callable[[int], tuple[int, ...]]
    _: KW_ONLY
    min_qubits: int = 1
    readout: Literal["first", "last", "all"] = "first"


@dataclass(frozen=True)
class Embedding:
    """Loads one row into the circuit.

    `encode(features, wires)` is PennyLane code for one row. `columns(qubits)` is the most columns that
    fit: wider tables are reduced to it, and narrower ones are passed as they are, unless `pad` fills them up
    with zeros. With `columns=None`, any number fits.

    With `shape(qubits, columns)` the embedding has weights, and is called as
    `encode(features, weights, wires)`. With `repeat` it runs before every layer, with fresh weights.
    `scaling` is how columns are scaled unless the user says otherwise. Every scaling but "none" ends by
    multiplying each value by `factor` and adding `offset`, which suits standard scores to the gates.
    """

    name: str
    encode: Callable[..., object]
    columns: Callable[[int], int] | None = lambda qubits: qubits
    _: KW_ONLY
    shape: Callable[[int, int], tuple[int, ...]] | None = None
    repeat: bool = False
    pad: bool = False
    scaling: Literal["none", "standard", "quantile"] = "standard"
    factor: float = 1.0
    offset: float = 0.0

    def takes_amplitudes(self, scaling: str | None = None) -> bool:
        """Whether a row is a state, in which each column has its place: it is padded, and not scaled."""
        return self.pad and (scaling or self.scaling) == "none"


@dataclass(frozen=True)
class MeasureSet:
    """Named numbers that describe a table.

    `compute(X, y, seed)` gets finite floats of shape (rows, columns) and class numbers from 0, and returns
    finite floats by name. It is used for the `tasks` that it names, and for "regression" `y` holds floats.
    """

    name: str
    compute: Callable[[np.ndarray, np.ndarray, int], Mapping[str, float]]
    _: KW_ONLY
    tasks: tuple[Literal["classification", "regression"], ...] = ("classification",)


@dataclass(frozen=True)
class MetaLearner:
    """Learns from known datasets which circuit suits a new one.

    `build(seed)` returns an unfitted estimator with scikit-learn's `fit` and `predict`, whose input has a
    row a dataset and a column a measure. A `regressor` predicts scores; a `classifier` names a circuit.
    """

    name: str
    build: Callable[[int], Any]
    task: Literal["regressor", "classifier"] = "regressor"


@dataclass(frozen=True)
class BackendKind:
    """A value for `kind:` in backends.yaml.

    `create(name, options)` gets the profile's name and its other keys, and returns a `qarp.Backend`. It
    contacts nothing, and raises `qarp.InputError` for options that it can't use.
    """

    name: str
    create: Callable[[str, Mapping[str, Any]], Backend]


@hookspec
def qarp_ansatze() -> Iterable[Ansatz]:  # type: ignore[empty-body]
    """Return the ansätze that this plugin adds."""


@hookspec
def qarp_embeddings() -> Iterable[Embedding]:  # type: ignore[empty-body]
    """Return the embeddings that this plugin adds."""


@hookspec
def qarp_measures() -> Iterable[MeasureSet]:  # type: ignore[empty-body]
    """Return the measure sets that this plugin adds."""


@hookspec
def qarp_meta_learners() -> Iterable[MetaLearner]:  # type: ignore[empty-body]
    """Return the meta-learners that this plugin adds."""


@hookspec
def qarp_backends() -> Iterable[BackendKind]:  # type: ignore[empty-body]
    """Return the backend kinds that this plugin adds."""
