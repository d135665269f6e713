"""How well the kernel of each embedding lines up with the labels."""

import numpy as np

_MOST_ROWS = 400


def alignments(X: np.ndarray, y: np.ndarray, seed: int) -> dict[str, float]:
    rows = np.random.default_rng(seed).permutation(len(y))[:_MOST_ROWS]
    X, y = X[rows] / _nonzero(np.abs(X).max()), y[rows]
    standard = (X - X.mean(axis=0)) / _nonzero(X.std(axis=0))
    directions = X / _nonzero(np.linalg.norm(X, axis=1, keepdims=True))
    # The fidelity of product states is the product over their qubits.
    angle = np.ones((len(y), len(y)))
    for column in standard.T:
        angle *= np.cos(0.3 * (column[:, None] - column)) ** 2
    kernels = {"Linear": standard @ standard.T, "Amplitude": (directions @ directions.T) ** 2, "Angle": angle}
    target = _centred_unit((y[:, None] == y) * 1.0)
    return {f"Align{name}": float((_centred_unit(kernel) * target).sum()) for name, kernel in kernels.items()}


def _nonzero(values: np.ndarray) -> np.ndarray:
    return np.where(values > 1e-12, values, 1.0)


def _centred_unit(kernel: np.ndarray) -> np.ndarray:
    centred = kernel - kernel.mean(axis=0) - kernel.mean(axis=1, keepdims=True) + kernel.mean()
    return centred / _nonzero(np.linalg.norm(centred))
