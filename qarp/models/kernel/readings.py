"""From measured readouts to a row's kernel with each landmark. It needs NumPy alone, so exports can carry it."""

from typing import NamedTuple

import numpy as np


class Overlaps(NamedTuple):
    """The fidelity kernel. Factor f has `circuits[f]` circuits, and each gives a readout for every landmark."""

    circuits: np.ndarray
    copies: int

    def _fidelities(self, readouts: np.ndarray) -> np.ndarray:
        """Shape (rows, factors, landmarks). They aren't clipped, which would bias them."""
        counts = self.circuits
        by_circuit = readouts.reshape(len(readouts), counts.sum(), readouts.shape[1] // counts.sum())
        return (1 + np.add.reduceat(by_circuit, counts.cumsum() - counts, axis=1)) / (1 + counts[:, None])

    def kernel(self, readouts: np.ndarray) -> np.ndarray:
        """From (rows, readouts) to (rows, landmarks)."""
        return self._fidelities(readouts).prod(axis=1) ** self.copies

    def _own_slopes(self, readouts: np.ndarray) -> np.ndarray:
        """Of each landmark's kernel in its own readouts, shape (rows, circuits, landmarks)."""
        fidelities = self._fidelities(readouts)
        fidelities[fidelities == 0] = 1e-12
        by_factor = self.copies * fidelities.prod(axis=1, keepdims=True) ** self.copies / fidelities
        return np.repeat(by_factor / (1 + self.circuits[:, None]), self.circuits, axis=1)

    def slopes(self, readouts: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
        """Of `kernel(readouts) @ coefficients`, shape (rows, readouts, outputs)."""
        slopes = self._own_slopes(readouts)[..., None] * coefficients
        return slopes.reshape(*readouts.shape, coefficients.shape[1])

    def covariance(self, readouts: np.ndarray, variances: np.ndarray) -> np.ndarray:
        """Of a typical row's kernel where its readouts have these variances, shape (landmarks, landmarks)."""
        slopes = self._own_slopes(readouts)
        return np.diag((slopes**2 * variances.reshape(slopes.shape)).sum(axis=1).mean(axis=0))


class Distances(NamedTuple):
    """The projected kernel. A row's readouts are its Bloch vectors, and `vectors` are the landmarks'."""

    vectors: np.ndarray
    copies: int

    def kernel(self, readouts: np.ndarray) -> np.ndarray:
        exponent = readouts @ self.vectors.T
        exponent -= (readouts**2).sum(axis=1)[:, None] / 2
        exponent -= (self.vectors**2).sum(axis=1) / 2
        return np.exp(self.copies * exponent.clip(max=0))

    def slopes(self, readouts: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
        terms = self.copies * self.kernel(readouts)[:, :, None] * coefficients
        return self.vectors.T @ terms - readouts[:, :, None] * terms.sum(axis=1, keepdims=True)

    def covariance(self, readouts: np.ndarray, variances: np.ndarray) -> np.ndarray:
        slopes = self.copies * self.kernel(readouts)[:, None, :] * (self.vectors.T - readouts[:, :, None])
        roots = (slopes * np.sqrt(variances)[:, :, None]).reshape(-1, len(self.vectors))
        return roots.T @ roots / len(readouts)


Reading = Overlaps | Distances
