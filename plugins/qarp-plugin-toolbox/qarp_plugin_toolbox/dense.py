"""Dense angle encoding: two columns a qubit."""

import numpy as np


def dense(features: np.ndarray, wires: list[int]) -> None:
    """The arctangent keeps an outlier from wrapping round the sphere. Spare places take the columns again."""
    import pennylane as qml

    angles = np.arctan(0.7 * features)
    for wire in wires:
        qml.RY(np.pi / 2 + angles[2 * wire % len(angles)], wire)
        qml.RZ(angles[(2 * wire + 1) % len(angles)], wire)
