"""The backend contract."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Self

import numpy as np

from qarp.backends.costs import Estimate
from qarp.backends.fingerprints import fingerprint
from qarp.backends.orders import Economy, Order, Samples
from qarp.circuits.elementary import Elementary, GateCounts
from qarp.circuits.program import Circuit
from qarp.support import limits
from qarp.support.errors import InputError

if TYPE_CHECKING:
    from qarp.devices.device import Device

AUTO: Literal["auto"] = "auto"
ShotsChoice = int | Literal["auto"]
USUAL_SHOTS = 1024
"""Under `shots: auto`, what a circuit gets in training, and the most that it gets in a round of predicting."""

PullBack = Callable[[np.ndarray], np.ndarray]
"""Takes a number for each expectation value, and returns the gradient of their weighted sum."""


class Estimates(NamedTuple):
    """Expectation values and their standard errors, which are 0 where there are no shots."""

    values: np.ndarray
    errors: np.ndarray

    @classmethod
    def exact(cls, values: np.ndarray) -> "Estimates":
        return cls(values, np.zeros_like(values))

    @classmethod
    def sampled(cls, values: np.ndarray, shots: int) -> "Estimates":
        """For `values` that are each the mean of `shots` outcomes of +1 or -1."""
        return cls(values, np.sqrt((1 - values**2).clip(0) / shots))


class Workload(NamedTuple):
    """`calls` calls of `run`, each with `rows` rows of angles."""

    circuit: Elementary
    rows: int
    calls: int = 1


@dataclass
class Use:
    """What belongs to one command or method, and not to the backend that it runs on."""

    seed: int = 0
    seeds_drawn: int = 0
    prices_readable: bool | None = None
    finished_calls: list[Any] = field(default_factory=list)


class Backend(ABC):
    """Runs circuits. A subclass needs only `run`; the rest are refinements.

    `name` and `seed` are set when it is looked up. `settings` is a digest of the profile's keys, or else of
    the constructor's arguments.
    """

    # `_use` is kept out of the attributes, so that `seeded` can share all of those.
    __slots__ = ("__dict__", "__weakref__", "_use")
    _use: Use
    settings: str

    name = "custom"
    shots: int | None = None
    auto_shots = False
    packs = False
    names_qubits = False
    """Whether it places circuits itself, and so can tell `sample` where each ran."""
    noisy = False
    remote = False
    max_qubits = limits.QUBITS

    def __new__(cls, *arguments: Any, **keywords: Any) -> Self:
        backend = super().__new__(cls)
        backend._use, backend.settings = Use(), fingerprint((cls.__qualname__, arguments, keywords))
        return backend

    @abstractmethod
    def run(self, circuit: Elementary, angles: np.ndarray) -> Estimates:
        """The readout for each row of `angles`, whose shape is (rows, slots). A failure raises."""

    def expectations(self, circuit: Circuit, weights: np.ndarray, rows: np.ndarray) -> Estimates:
        """The readout, shape (rows, sets), for weights (sets, weights) and rows (rows, columns)."""
        angles = circuit.angles(weights, rows)
        values, errors = self.run(circuit.elementary, angles.reshape(len(rows) * len(weights), -1))
        return Estimates(values.reshape(angles.shape[:2]), errors.reshape(angles.shape[:2]))

    def differentiate(
        self, circuit: Circuit, weights: np.ndarray, rows: np.ndarray
    ) -> tuple[np.ndarray, PullBack] | None:
        """The values of `expectations` and a way to their gradient, or None to leave it to parameter shift."""
        return None

    def reserve(self, workloads: Sequence[Workload]) -> AbstractContextManager[None]:
        """Wraps a whole run and announces all of it, so that a paid backend can refuse before it starts."""
        return nullcontext()

    def sample(self, order: Order) -> Samples:
        """Run a whole order. A device that packs puts its batches side by side, and says where each sample ran."""
        runner = self if order.shots is None or order.shots == self.shots else self.with_shots(order.shots)
        parts = [
            runner.run(batch.circuit, angles)
            for number, batch in enumerate(order.batches)
            if len(angles := order.angles(number))
        ]
        values, errors = np.hstack([np.empty((2, 0)), *parts])
        return Samples.of(order, values, errors, [self.place] * len(values), packed=False)

    def workloads(self, order: Order) -> list[Any]:
        """What to pass to `reserve` for a call of `sample`."""
        circuits, counts, _ = order.demand()
        return [Workload(circuit, count) for circuit, count in zip(circuits, counts, strict=True) if count]

    def economy(self, circuits: Sequence[Elementary]) -> Economy | None:
        """None where choosing shots would save nothing."""
        return Economy.of([[None]] * len(circuits), None)

    def quote(self, workloads: Sequence[Workload]) -> Estimate | None:
        """What these would cost, or None if they are free. It submits nothing."""
        return None

    @property
    def place(self) -> str:
        """Names the device, so that a calibration is only used where it was made."""
        return f"{self.name} {self.settings}"

    def rehearsal(self) -> "Backend":
        """A free, local backend that behaves like this one. Recommending uses it, and so submits nothing."""
        return self

    def noise_model(self) -> "Device | None":
        """The device's wiring and noise as plain data, where they are known. Training can then allow for them."""
        return None

    def routed_counts(self, circuit: Elementary) -> GateCounts:
        """The size of the circuit once it is fitted to this device's wiring and gates."""
        return circuit.counts

    def check(self) -> None:
        """Raise a QarpError that says what is missing, unless ready to run. Contacts nothing."""
        return

    @property
    def exact(self) -> bool:
        return self.shots is None and not self.noisy and not self.remote

    def check_fits(self, circuit: Circuit) -> None:
        if circuit.qubits > self.max_qubits:
            raise InputError(
                f"the circuit needs {circuit.qubits} qubits, but {self.name} has {self.max_qubits}"
            )

    @property
    def seed(self) -> int:
        return self._use.seed

    @seed.setter
    def seed(self, seed: int) -> None:
        self._use.seed = seed

    def next_seed(self) -> int:
        """A seed for one call, hashed so that calls neither repeat nor correlate, and never 0."""
        self._use.seeds_drawn += 1
        return int(np.random.SeedSequence([self.seed, self._use.seeds_drawn]).generate_state(1)[0]) // 2 | 1

    def seeded(self, seed: int) -> Self:
        """This backend for a new use. Only the seed is its own, so what it counts or caches shows in both."""
        twin = object.__new__(type(self))
        twin.__dict__, twin._use = self.__dict__, Use(seed)
        return twin

    def with_shots(self, shots: ShotsChoice) -> Self:
        """A copy, for the same use."""
        other = object.__new__(type(self))
        other.__dict__, other._use = dict(self.__dict__), self._use
        other.shots, other.auto_shots = (USUAL_SHOTS, True) if shots == AUTO else (shots, False)
        return other
