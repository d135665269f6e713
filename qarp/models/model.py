"""What every family of models offers: a Candidate is trained into a Model."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np

from qarp.backends.base import Backend
from qarp.backends.native import NativeBackend
from qarp.backends.orders import Lines
from qarp.circuits.program import Circuit
from qarp.data.dataset import Dataset
from qarp.data.features import Features
from qarp.models.tasks.task import Adjustment, Task


class Part(NamedTuple):
    """A circuit that runs once for each row of `weights`, to give that many readouts."""

    circuit: Circuit
    weights: np.ndarray


class AnyHead(Protocol):
    """What a classical computer does to turn readouts into outputs. `Head` describes each method."""

    @property
    def bias(self) -> np.ndarray: ...

    def outputs(self, readouts: np.ndarray) -> np.ndarray: ...

    def in_units(self, centre: float, spread: float) -> "AnyHead": ...

    def tolerance(self, readouts: np.ndarray, allowed: np.ndarray) -> np.ndarray: ...


class Head(NamedTuple):
    """Readout r, times `scale[r]`, is added to the bias of output `output[r]`. An output may have no readout."""

    scale: np.ndarray
    bias: np.ndarray
    output: np.ndarray

    def outputs(self, readouts: np.ndarray) -> np.ndarray:
        """From (rows, readouts) to (rows, outputs)."""
        return readouts @ (self.scale[:, None] * np.eye(len(self.bias))[self.output]) + self.bias

    def in_units(self, centre: float, spread: float) -> "Head":
        """The head whose outputs are these times `spread`, plus `centre`."""
        return Head(spread * self.scale, centre + spread * self.bias, self.output)

    def corrected(self, slope: np.ndarray, shift: np.ndarray) -> "Head":
        """The head for readouts that must first be multiplied by `slope` and moved by `shift`."""
        return Head(self.scale * slope, self.outputs(shift[None, :])[0], self.output)

    def correction_to(self, other: "Head") -> tuple[np.ndarray, np.ndarray]:
        """The inverse of `corrected`, for heads with a readout an output. A readout without a scale stays as it is."""
        scale, used = np.where(self.scale == 0, 1.0, self.scale), self.scale != 0
        return np.where(used, other.scale / scale, 1.0), used * (other.bias - self.bias)[self.output] / scale

    def tolerance(self, readouts: np.ndarray, allowed: np.ndarray) -> np.ndarray:
        """How far each readout may be off, if each output may be off by `allowed`, of shape (rows, outputs)."""
        # Errors of one size in all of an output's readouts add up to this many times that size.
        magnification = np.sqrt(np.bincount(self.output, self.scale**2))[self.output]
        unlimited = np.full(readouts.shape, np.inf)
        return np.divide(allowed[:, self.output], magnification, out=unlimited, where=self.scale != 0)


class Parameters(NamedTuple):
    """Counts of trained numbers. All but the angles are applied by a classical computer."""

    angles: int
    gains: int
    offsets: int
    scales: int
    biases: int


@dataclass(frozen=True, eq=False, kw_only=True)
class Model(ABC):
    """Rows become `features`, then the readouts of `parts` in order, then outputs through `head`.

    `head` gives the outputs that answers come from, and `to_probabilities` is added to them for probabilities.
    `calibrations` turn what a device, or a place on it, measures into the exact readouts that `head` expects.
    """

    family: ClassVar[str]

    task: Task
    features: Features
    head: AnyHead
    to_probabilities: np.ndarray
    losses: np.ndarray
    calibrations: Lines = field(default_factory=dict)

    @property
    @abstractmethod
    def parts(self) -> tuple[Part, ...]:
        """Everything that runs to predict one row, and nothing else."""

    @property
    @abstractmethod
    def parameters(self) -> Parameters: ...

    @cached_property
    def circuits(self) -> list[Part]:
        """`parts`, a readout at a time: each has one vector of weights."""
        return [Part(circuit, weights) for circuit, sets in self.parts for weights in sets]

    @property
    def qubits(self) -> int:
        return max(circuit.qubits for circuit, _ in self.parts)

    @property
    def stated_head(self) -> Any:
        """`head` as users are told it: for regression, its output is in the target's units."""
        return self.head.in_units(*self.task.units)

    @property
    def readouts(self) -> int:
        return sum(len(weights) for _, weights in self.parts)

    @property
    def rows_held(self) -> int:
        """How many training rows can be read back from the model."""
        return 0

    @property
    def adjustment(self) -> Adjustment:
        return Adjustment(np.zeros_like(self.to_probabilities), self.to_probabilities)

    def exact_readouts(self, features: np.ndarray) -> np.ndarray:
        """Shape (rows, readouts), on the native engine."""
        return np.hstack([NativeBackend().expectations(*part, features).values for part in self.parts])

    def exact_outputs(self, features: np.ndarray) -> np.ndarray:
        return self.head.outputs(self.exact_readouts(features))

    def suited_to(self, backend: Backend) -> "Model":
        """What predicts on `backend`: the same circuits, perhaps with a head that stands its noise better."""
        return self


@dataclass(frozen=True)
class Training:
    """How candidates are trained. The steps run on `backend`, under the known noise of `noise` if one is given."""

    task: Task
    seed: int = 0
    backend: Backend = field(default_factory=NativeBackend)
    noise: Backend | None = None
    gradient: str = "auto"


class Candidate(ABC):
    """A model that is yet to be trained, with every choice settled. It is hashable, and holds no rows."""

    family: ClassVar[str]

    design: Any
    """The keywords that make an estimator train this candidate, as a dataclass with a `label`."""

    @abstractmethod
    def fit(self, data: Dataset, training: Training) -> Model:
        """The same rows and seed give the same model."""

    @abstractmethod
    def refit(self, model: Model, data: Dataset, training: Training, gently: bool = False) -> Model:
        """Go on training a model of this candidate, with its features and its circuits as they are."""

    @abstractmethod
    def untrained(self, data: Dataset, task: Task) -> Model:
        """A model of the largest size that `fit` can give, whose weights mean nothing."""

    def shrunk(self, model: Model, data: Dataset, training: Training) -> Iterator[tuple["Candidate", Model]]:
        """From `fit`'s model, ever smaller ones. Each comes with the candidate whose `fit` gives just that model."""
        return iter(())

    @property
    def threadsafe(self) -> bool:
        return True


class Restored(NamedTuple):
    """What a family reads from a model file: the fields that are its `kind`'s own, and its features' `width`."""

    candidate: Candidate
    kind: type[Model]
    own: dict[str, Any]
    width: int
