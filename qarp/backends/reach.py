"""Which weights can change a circuit's readout."""

import numpy as np

from qarp.backends.native import NativeBackend
from qarp.circuits.program import Circuit


def reachable_weights(circuit: Circuit) -> np.ndarray:
    """True for each weight that has an effect. The readout is analytic, so random points settle that."""
    rng = np.random.default_rng(0)
    weights, rows = (
        rng.uniform(-np.pi, np.pi, (1, circuit.weights)),
        rng.uniform(0.1, 0.9, (3, circuit.columns)),
    )
    nudged = np.vstack([weights, weights + np.eye(circuit.weights)])
    values = NativeBackend().expectations(circuit, nudged, rows).values
    return np.abs(values[:, 1:] - values[:, :1]).max(axis=0) > 1e-10


def is_trainable(circuit: Circuit) -> bool:
    """Whether the readout depends both on the weights and on the row."""
    rng = np.random.default_rng(0)
    weights, rows = (
        rng.uniform(-np.pi, np.pi, (2, circuit.weights)),
        rng.uniform(0.1, 0.9, (3, circuit.columns)),
    )
    values = NativeBackend().expectations(circuit, weights, rows).values
    return all(np.ptp(values, axis=axis).max() > 1e-10 for axis in (0, 1))
