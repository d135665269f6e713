"""What Aer imitates: a device's wiring and gates, and the noise of each gate and measurement."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache, reduce
from typing import TYPE_CHECKING

import numpy as np

from qarp.backends.qiskit_circuits import GATE_NAMES, Transpiler
from qarp.backends.rates import Rates, depolarising, relaxation, scaled_flips
from qarp.support import limits
from qarp.support.errors import require

if TYPE_CHECKING:
    from qiskit.quantum_info import SuperOp
    from qiskit.transpiler import Target


class Device(ABC):
    noisy: bool

    @property
    @abstractmethod
    def qubits(self) -> int: ...

    @property
    @abstractmethod
    def transpile(self) -> Transpiler: ...

    @abstractmethod
    def gate_noise(self, name: str, qubits: tuple[int, ...], strength: float) -> "SuperOp | None":
        """The channel that follows a gate."""

    @abstractmethod
    def flips(self, qubit: int, strength: float) -> tuple[float, float]:
        """The chances of reading 0 as 1, and 1 as 0."""

    def check(self) -> None:
        """As `Backend.check`."""
        return


class RatesDevice(Device):
    """Takes the elementary gates. Without `coupling`, every pair of qubits is connected."""

    def __init__(
        self, rates: Rates, coupling: Sequence[tuple[int, int]] | None = None, qubits: int | None = None
    ) -> None:
        self._rates, self._coupling, self.noisy = rates, coupling, rates.noisy
        self._qubits = qubits or (1 + max(map(max, coupling)) if coupling else limits.QUBITS)

    @property
    def qubits(self) -> int:
        return self._qubits

    @cached_property
    def transpile(self) -> Transpiler:
        if not self._coupling:
            return Transpiler(None)
        transpiler = require("qiskit.transpiler", "qiskit")
        wiring = transpiler.CouplingMap(self._coupling)
        wiring.make_symmetric()
        return Transpiler(
            transpiler.Target.from_configuration([*GATE_NAMES.values(), "measure"], self.qubits, wiring)
        )

    def gate_noise(self, name: str, qubits: tuple[int, ...], strength: float) -> "SuperOp | None":
        return _rates_channel(self._rates, len(qubits), strength) if strength else None

    def flips(self, qubit: int, strength: float) -> tuple[float, float]:
        return scaled_flips(self._rates.flips, strength)


@lru_cache(maxsize=256)
def _rates_channel(rates: Rates, width: int, strength: float) -> "SuperOp | None":
    from qiskit.quantum_info import Kraus, SuperOp

    channels = [SuperOp(Kraus(each)) for each in rates.scaled(strength).after_gate(width)]
    return reduce(SuperOp.compose, channels) if channels else None


class CalibratedDevice(Device):
    """The noise of Aer's `NoiseModel.from_backend`, built only for the gates that circuits use.

    Aer's own construction goes through a circuit for every Kraus term, and takes longer than most runs.

    `load` gives the calibration, and is called when it is first needed.
    """

    noisy = True

    def __init__(self, load: Callable[[], "Target"], check: Callable[[], None] = lambda: None) -> None:
        self._load, self._check = load, check
        self._channel = lru_cache(maxsize=4096)(self._build_channel)

    @cached_property
    def target(self) -> "Target":
        return self._load()

    @property
    def qubits(self) -> int:
        return self.target.num_qubits

    def check(self) -> None:
        self._check()

    @cached_property
    def transpile(self) -> Transpiler:
        return Transpiler(self.target)

    def gate_noise(self, name: str, qubits: tuple[int, ...], strength: float) -> "SuperOp | None":
        return self._channel(name, qubits, strength)

    def _build_channel(self, name: str, qubits: tuple[int, ...], strength: float) -> "SuperOp | None":
        """Relaxation while the gate lasts, after as much depolarising as brings the two to the gate's error."""
        from qiskit.quantum_info import Kraus, SuperOp

        calibration, lifetimes = self.target[name].get(qubits), self.target.qubit_properties
        if not strength or calibration is None or not (calibration.duration or calibration.error):
            return None
        time, size = (calibration.duration or 0) * strength, 2 ** len(qubits)
        lives = [
            (lifetimes[qubit].t1, lifetimes[qubit].t2) if lifetimes else (None, None) for qubit in qubits
        ]
        decay = reduce(SuperOp.expand, (SuperOp(Kraus(relaxation(t1, t2, time))) for t1, t2 in lives))
        fidelity = (np.trace(decay.data).real / size + 1) / (size + 1)
        unexplained = min((calibration.error or 0) * strength, size / (size + 1)) - (1 - fidelity)
        if unexplained <= 0:
            return decay
        mixing = min(size * unexplained / max(size * fidelity - 1, 1e-12), size**2 / (size**2 - 1))
        return SuperOp(Kraus(depolarising(mixing, len(qubits)))).compose(decay)

    def flips(self, qubit: int, strength: float) -> tuple[float, float]:
        error = getattr(self.target["measure"].get((qubit,)), "error", None) or 0.0
        return scaled_flips((error, error), strength)
