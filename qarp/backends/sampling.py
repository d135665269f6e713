"""Shots for a simulator that knows the exact value."""

import numpy as np

from qarp.backends.base import Estimates


def with_shots(values: np.ndarray, shots: int | None, seed: int) -> Estimates:
    """Draws the count of even outcomes, which has the same distribution as taking the shots one by one."""
    if shots is None:
        return Estimates.exact(values)
    even = np.random.default_rng(seed).binomial(shots, ((1 + values) / 2).clip(0, 1))
    return Estimates.sampled(2 * even / shots - 1, shots)
