"""Runs registered code directly in PennyLane, past the tracer and the engine, as the truth to compare with."""

from collections.abc import Callable

import numpy as np

from qarp import registry
from qarp.circuits.assembly import block_of
from qarp.circuits.program import Circuit
from qarp.support.errors import require
from qarp.support.stdout import diverted_stdout


def pennylane_expectations(
    embedding: str, ansatz: str, layers: int, like: Circuit, weights: np.ndarray, rows: np.ndarray
) -> np.ndarray:
    """The readout, shape (rows, sets). Only the sizes and the readout wires are taken from `like`."""
    import pennylane as qml

    encode = block_of(registry.embeddings[embedding], like.qubits, like.columns)
    layer = block_of(registry.ansatze[ansatz], like.qubits, 0)
    blocks = (
        [encode, layer] * layers if registry.embeddings[embedding].repeat else [encode, *[layer] * layers]
    )
    ends = np.cumsum([block.weights for block in blocks])

    def run(convert: Callable[[np.ndarray], object], row: np.ndarray, flat: np.ndarray) -> float:
        with diverted_stdout(), qml.queuing.AnnotatedQueue() as queue:
            for block, own in zip(blocks, np.split(flat, ends[:-1]), strict=True):
                block.code(convert(row), convert(own.reshape(block.shape)))
            qml.expval(qml.prod(*map(qml.Z, like.readout)))
        tape = qml.tape.QuantumScript.from_queue(queue)
        return float(np.asarray(qml.execute([tape], qml.device("default.qubit"), diff_method=None)[0]).item())

    def value(row: np.ndarray, flat: np.ndarray) -> float:
        try:
            return run(np.array, row, flat)
        except TypeError:  # code that calls torch's own functions
            return run(require("torch", "torch").tensor, row, flat)

    return np.array([[value(row, flat) for flat in weights] for row in rows])
