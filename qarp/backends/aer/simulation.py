"""A transpiled circuit with its noise written in, cut down to what can affect the readout.

The noise is looked up for each gate of the transpiled circuit, so no gate can miss it by having another name.
"""

from collections.abc import Iterator, Mapping
from functools import lru_cache, reduce
from typing import Any, NamedTuple

import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit import Instruction, ParameterVector
from qiskit.quantum_info import Kraus, SuperOp
from qiskit_aer import AerSimulator

from qarp.backends.rates import depolarising, readout_channel, relaxation
from qarp.circuits.gates import Angle, is_constant
from qarp.devices.device import Device
from qarp.devices.packing import angle_values
from qarp.devices.routed import Routed
from qarp.devices.transpiling import qiskit_gate
from qarp.support import limits
from qarp.support.errors import BackendError
from qarp.support.threads import cores

MOST_DENSITY_QUBITS = 10
_MOST_QUBITS = 24
_NUMBERS_PER_CALL = 2**22
_ROWS_PER_CALL = 2000


class Placed(NamedTuple):
    """A gate on the simulation's own qubits, and the channel that follows it."""

    gate: Any
    qubits: tuple[int, ...]
    noise: SuperOp | None


class Simulation:
    """Up to MOST_DENSITY_QUBITS, a noisy circuit is one exact density matrix a row.

    Past that it is `sampled`: each shot is a state vector with its own draw of the noise.
    """

    def __init__(self, routed: Routed, device: Device) -> None:
        used, measured = routed.light_cone.qubits, routed.measured
        limits.check("qubits once the circuit is routed", len(used), _MOST_QUBITS)
        self._angles = _PlainAngles()
        gates = [
            Placed(
                qiskit_gate(name, [self._angles.stand_in(angle) for angle in angles]),
                tuple(map(used.index, qubits)),
                gate_noise(device, name, qubits),
            )
            for name, qubits, angles in routed.light_cone.operations
        ]
        noisy = any(each.noise is not None for each in gates)
        self.qubits, self.sampled = len(used), noisy and len(used) > MOST_DENSITY_QUBITS
        self._density = noisy and not self.sampled
        self._circuit = QuantumCircuit(len(used), len(measured))
        for gate, qubits in _merged(gates) if self._density else _one_by_one(gates):
            self._circuit.append(gate, qubits, copy=False)
        self._read_out([used.index(qubit) for qubit in measured], [tuple(device.flips[q]) for q in measured])

    def _read_out(self, qubits: list[int], flips: list[tuple[float, float]]) -> None:
        self._parities: np.ndarray = np.ones(1)
        for up, down in flips:
            self._parities = np.kron([1 - 2 * up, 2 * down - 1], self._parities)
        if not self.sampled:
            self._circuit.save_probabilities(qubits)
            return
        for qubit, chances in zip(qubits, flips, strict=True):
            self._circuit.append(Kraus(readout_channel(chances)).to_instruction(), [qubit])
        self._circuit.measure(qubits, range(len(qubits)))

    @property
    def rows_per_call(self) -> int:
        """Aer keeps the angles, a result and possibly a state for every row of a call."""
        size = (4 if self._density else 2) ** self.qubits + 16 * len(self._circuit)
        return max(1, min(_NUMBERS_PER_CALL // size, _ROWS_PER_CALL))

    def run(self, angles: np.ndarray, shots: int, seed: int) -> np.ndarray:
        """The expected readout for each row; if `sampled`, its mean over `shots`."""
        binds = self._angles.values(angles)
        circuits = [self._circuit] * (len(angles) if self.sampled and not binds else 1)
        simulator = AerSimulator(
            method="density_matrix" if self._density else "statevector",
            runtime_parameter_bind_enable=not self.sampled,
            # On states this small, threads cost more than they save, unless each can take whole shots.
            max_parallel_threads=cores() if self.sampled else 1,
            enable_truncation=False,
        )
        result = simulator.run(
            circuits,
            shots=shots if self.sampled else 1,
            seed_simulator=seed,
            parameter_binds=[binds] if binds else None,
        ).result()
        if not result.success:
            raise BackendError(f"Aer failed: {result.status}")
        if self.sampled:
            return np.array([_mean_parity(result.get_counts(row)) for row in range(len(angles))])
        values = np.array([each.data.probabilities for each in result.results]) @ self._parities
        return np.broadcast_to(values, len(angles))


prepare = lru_cache(maxsize=256)(Simulation)


@lru_cache(maxsize=4096)
def gate_noise(device: Device, name: str, qubits: tuple[int, ...]) -> SuperOp | None:
    """The channel that follows a gate. Aer's own construction takes longer than most runs."""
    mixing, duration = device.noise(name, qubits)
    if not mixing and all(device.decay(qubit, duration) == (1, 1) for qubit in qubits):
        return None
    decays = (SuperOp(Kraus(relaxation(device.t1[q], device.t2[q], duration))) for q in qubits)
    return SuperOp(Kraus(depolarising(mixing, len(qubits)))).compose(reduce(SuperOp.expand, decays))


def _mean_parity(counts: Mapping[str, int]) -> float:
    return sum(times * (-1) ** bits.count("1") for bits, times in counts.items()) / sum(counts.values())


def _one_by_one(gates: list[Placed]) -> Iterator[tuple[Any, tuple[int, ...]]]:
    for gate, qubits, noise in gates:
        yield gate, qubits
        if noise is not None:
            yield Kraus(noise).to_instruction(), qubits


def _merged(gates: list[Placed]) -> Iterator[tuple[Any, tuple[int, ...]]]:
    """Multiplies fixed gates and noise together, which Aer would otherwise apply separately for every row."""
    waiting: dict[int, SuperOp] = {}

    def instruction(channel: SuperOp) -> Instruction:
        return Instruction("superop", channel.num_qubits, 0, [channel.data])

    for gate, qubits, channel in gates:
        if gate.is_parameterized():
            yield from ((instruction(waiting.pop(qubit)), (qubit,)) for qubit in qubits if qubit in waiting)
            yield gate, qubits
        else:
            unitary = gate.to_matrix()
            fixed = SuperOp(np.kron(unitary.conj(), unitary))
            channel = fixed if channel is None else fixed.compose(channel)
        if channel is None:
            continue
        for position, qubit in enumerate(qubits):
            if qubit in waiting:
                channel = channel.dot(waiting.pop(qubit), [position] if len(qubits) > 1 else None)
        if len(qubits) == 1:
            waiting[qubits[0]] = channel
        else:
            yield instruction(channel), qubits
    yield from ((instruction(channel), (qubit,)) for qubit, channel in waiting.items())


class _PlainAngles:
    """A parameter for each angle, since Aer would work out one such as `pi + angle[3]` in Python, row by row."""

    def __init__(self) -> None:
        self._parameters = ParameterVector("plain", 0)
        self._angles: list[Angle] = []

    def stand_in(self, angle: Angle) -> Any:
        if is_constant(angle):
            return sum(term.coefficient for term in angle)
        self._angles.append(angle)
        self._parameters.resize(len(self._angles))
        return self._parameters[-1]

    def values(self, slots: np.ndarray) -> dict[Any, list[float]]:
        return {
            p: angle_values(angle, slots).tolist()
            for p, angle in zip(self._parameters, self._angles, strict=True)
        }
