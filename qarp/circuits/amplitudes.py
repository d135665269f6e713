"""Loading real, signed amplitudes with RY and CNOT alone (Möttönen et al., 2004)."""

from collections.abc import Iterator

import numpy as np

from qarp.circuits.elementary import Step


def normalise(amplitudes: np.ndarray) -> np.ndarray:
    """Rows of norm 1. A row of zeros has no direction, and becomes |0...0>."""
    # Dividing by the largest entry first keeps the squares from overflowing.
    largest = np.maximum(amplitudes.max(axis=1), -amplitudes.min(axis=1))
    unit = amplitudes / np.where(largest > 0, largest, 1.0)[:, None]
    unit[largest == 0, 0] = 1.0
    unit /= np.sqrt(np.einsum("ij,ij->i", unit, unit))[:, None]
    return unit


def loading_steps(wires: tuple[int, ...], first_slot: int) -> Iterator[Step]:
    """2^n - 1 rotations and 2^n - 2 CNOTs."""
    slot = first_slot
    for level, target in enumerate(wires):
        for position in range(1, 2**level + 1):
            yield Step("RY", (target,), slot)
            slot += 1
            if level:
                changed_bit = min((position & -position).bit_length() - 1, level - 1)
                yield Step("CNOT", (wires[level - 1 - changed_bit], target))


def loading_angles(amplitudes: np.ndarray) -> np.ndarray:
    """The angles for `loading_steps`, shape (rows, 2^n - 1)."""
    levels = []
    while amplitudes.shape[1] > 1:
        zero, one = amplitudes[:, 0::2], amplitudes[:, 1::2]
        levels.append(_gray_code_angles(2 * np.arctan2(one, zero)))
        amplitudes = np.hypot(zero, one)
    return np.hstack(levels[::-1])


def _gray_code_angles(wanted: np.ndarray) -> np.ndarray:
    """Turn one angle per setting of the controls into the angles between the CNOTs."""
    rows, size = wanted.shape
    span = 1
    while span < size:
        halves = wanted.reshape(rows, -1, 2, span)
        wanted = np.stack([halves[:, :, 0] + halves[:, :, 1], halves[:, :, 0] - halves[:, :, 1]], axis=2)
        span *= 2
    position = np.arange(size)
    return wanted.reshape(rows, size)[:, position ^ (position >> 1)] / size
