"""A kernel machine's classical part. It needs NumPy alone, so exports can carry it."""

from typing import Any, NamedTuple

import numpy as np

from qarp.models.kernel.readings import Distances, Overlaps, Reading


class KernelHead(NamedTuple):
    """Readouts give a row's kernel with each support vector, and `coefficients` weigh those for each output."""

    reading: Reading
    coefficients: np.ndarray
    bias: np.ndarray

    def outputs(self, readouts: np.ndarray) -> np.ndarray:
        return self.reading.kernel(readouts) @ self.coefficients + self.bias

    def in_units(self, centre: float, spread: float) -> "KernelHead":
        return KernelHead(self.reading, spread * self.coefficients, centre + spread * self.bias)

    def tolerance(self, readouts: np.ndarray, allowed: np.ndarray) -> np.ndarray:
        magnification = np.linalg.norm(self.reading.slopes(readouts, self.coefficients), axis=1)
        tightest = (allowed / magnification.clip(1e-12)).min(axis=1, keepdims=True)
        return np.broadcast_to(tightest, readouts.shape)

    def to_data(self) -> dict[str, Any]:
        numbers = self.reading._asdict() | {"coefficients": self.coefficients, "bias": self.bias}
        return {name: np.asarray(value).tolist() for name, value in numbers.items()}

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> "KernelHead":
        kind, field = (Overlaps, "circuits") if "circuits" in data else (Distances, "vectors")
        reading = kind(np.array(data[field]), data["copies"])
        return cls(reading, np.array(data["coefficients"]), np.array(data["bias"]))
