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
