"""The chip behind the stand-ins. It runs a circuit of any width, as long as its connected pieces are small."""

from functools import reduce
from itertools import product
from typing import NamedTuple

import networkx as nx
import numpy as np

from qarp.backends.rates import depolarising, relaxation


class Gate(NamedTuple):
    """`matrix` may have a first axis for the frames. Its first qubit is the most significant."""

    name: str
    qubits: tuple
    matrix: np.ndarray


class Chip:
    """Ideal, or with the noise of `device`. `flips` overrules qubits' chances of reading 0 as 1, and 1 as 0."""

    def __init__(self):
        self.device, self.flips, self._rng = None, {}, np.random.default_rng(0)

    def run(self, gates, measured, frames, shots):
        """Bits of shape (frames, shots, measured)."""
        graph = nx.Graph(gate.qubits for gate in gates if len(gate.qubits) == 2)
        graph.add_nodes_from(measured)
        pieces = [sorted(piece) for piece in nx.connected_components(graph)]
        piece_of, own_gates = {q: n for n, piece in enumerate(pieces) for q in piece}, [[] for _ in pieces]
        for gate in (gate for gate in gates if gate.qubits[0] in piece_of):
            own_gates[piece_of[gate.qubits[0]]].append(gate)
        bits = {}
        for piece, own in zip(pieces, own_gates, strict=True):
            bounds = self._chances(own, piece, frames).cumsum(axis=1)[:, None, :-1]
            states = (self._rng.random((frames, shots, 1)) > bounds).sum(axis=2)
            bits |= {qubit: states >> place & 1 for place, qubit in enumerate(piece[::-1])}
        return np.stack([self._misread(bits[qubit], qubit) for qubit in measured], axis=-1)

    def _chances(self, gates, piece, frames):
        size, width = 2 ** len(piece), len(piece)
        state = np.zeros((frames, size * size), complex)
        state[:, 0] = 1
        state = state.reshape(frames, *[2] * 2 * width)
        for gate in gates:
            wires = [1 + piece.index(qubit) for qubit in gate.qubits]
            axes, ends = wires + [wire + width for wire in wires], range(-2 * len(wires), 0)
            moved, channel = np.moveaxis(state, axes, ends), self._noise(gate) @ _channel(gate.matrix)
            flat = moved.reshape(frames, -1, channel.shape[-1]) @ channel.swapaxes(-1, -2)
            state = np.moveaxis(flat.reshape(moved.shape), ends, axes)
        return state.reshape(frames, size, size).diagonal(axis1=1, axis2=2).real

    def _noise(self, gate):
        width = len(gate.qubits)
        if self.device is None or gate.name == "rz":
            return np.eye(4**width)
        name = gate.name if gate.name in self.device.gates else ("rx", "cx")[width - 1]
        qubits = tuple(map(self._index, gate.qubits))
        mixing, time = self.device.noise(name, qubits)
        decays = [relaxation(self.device.t1[qubit], self.device.t2[qubit], time) for qubit in qubits]
        together = [reduce(np.kron, factors) for factors in product(*decays)]
        return _channel(np.array(together)).sum(axis=0) @ _channel(np.array(depolarising(mixing, width))).sum(
            axis=0
        )

    def _index(self, qubit):
        return self.device.labels.index(qubit) if self.device.labels else qubit

    def _misread(self, bits, qubit):
        published = self.device.flips[self._index(qubit)] if self.device else (0, 0)
        return bits.astype(bool) ^ (
            self._rng.random(bits.shape) < np.array(self.flips.get(qubit, published))[bits]
        )


def _channel(matrix):
    size = matrix.shape[-1] ** 2
    return np.einsum("...ab,...cd->...acbd", matrix, matrix.conj()).reshape(*matrix.shape[:-2], size, size)
