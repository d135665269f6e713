"""What qarp knows about PennyLane's devices, and how to open each so that its results can be trusted."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib import metadata
from typing import Any

from qarp.backends.fake_devices import check_fake, fake_backend, is_fake
from qarp.support.errors import require, unknown

QISKIT_REMOTE = "qiskit.remote"
BRAKET_LOCAL = "braket.local.qubit"
BRAKET_DENSITY = "braket_dm"
TAKE_CHANNELS = ("default.mixed", BRAKET_LOCAL)

_OWN = (
    "default.qubit",
    "default.mixed",
    "reference.qubit",
    "lightning.qubit",
    "lightning.kokkos",
    "lightning.gpu",
)
_QISKIT_SIMULATORS = ("qiskit.aer", "qiskit.basicsim")
_OTHER_SIMULATORS = (
    BRAKET_LOCAL,
    "default.tensor",
    "lightning.tensor",
    "cirq.simulator",
    "cirq.mixedsimulator",
    "qulacs.simulator",
)
_AER = "aer_simulator"
# By the start of a device's name: the module that provides it, and the extra that installs that.
_EXTRAS = {
    "qiskit": ("pennylane_qiskit", "pennylane-qiskit"),
    "braket": ("braket.pennylane_plugin", "braket"),
}


@dataclass(frozen=True)
class Device:
    """`options` are the keyword arguments of `pennylane.device`."""

    name: str
    options: Mapping[str, Any] = field(default_factory=dict)

    @property
    def own(self) -> bool:
        """One of PennyLane's own simulators, which take any operation, a seed and torch's gradients."""
        return self.name in _OWN

    @property
    def fake(self) -> bool:
        return self.name == QISKIT_REMOTE and is_fake(self.options.get("backend"))

    @property
    def local(self) -> bool:
        if self.name == QISKIT_REMOTE:
            return self.fake or self.options.get("backend") == _AER
        return self.name in (*_OWN, *_QISKIT_SIMULATORS, *_OTHER_SIMULATORS)

    @property
    def needs_shots(self) -> bool:
        if self.name == "qiskit.aer":
            return self.options.get("method", "statevector") != "statevector"
        return self.name in (QISKIT_REMOTE, "qiskit.basicsim") or not self.local

    @property
    def ignores_seeds(self) -> bool:
        return self.name in _OTHER_SIMULATORS or self.options.get("method") == "statevector"

    def check(self) -> None:
        if self.name not in _installed():
            if plugin := _EXTRAS.get(self.name.partition(".")[0]):
                require(*plugin)
            raise unknown("PennyLane device", self.name, _installed())
        if self.fake:
            check_fake(self.options["backend"])

    def open(self, wires: int, shots: int | None, seed: int) -> Any:
        import pennylane as qml

        self.check()
        options = dict(self.options)
        if self.own:
            options["seed"] = seed
        elif self.name in _QISKIT_SIMULATORS:
            options["seed_simulator"] = seed
            if shots is None:
                options["method"] = "statevector"
        elif self.name == QISKIT_REMOTE:
            # The plugin transpiles bound circuits, and optimising those would merge any depth away.
            options = {
                "optimization_level": 0,
                "seed_transpiler": 1,
                **options,
                "backend": self.qiskit_backend,
            }
            if self.local:
                options["simulator"] = {"seed_simulator": seed}
        return qml.device(self.name, wires=wires, **options)

    @cached_property
    def qiskit_backend(self) -> Any:
        """For a live device, `options` already holds the backend itself."""
        chosen = self.options["backend"]
        if self.fake:
            return fake_backend(chosen)
        return require("qiskit_aer", "qiskit").AerSimulator() if self.local else chosen


@cache
def _installed() -> list[str]:
    return sorted(metadata.entry_points(group="pennylane.plugins").names)
