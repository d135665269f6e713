"""How the angles of an untraced circuit change with its weights, by differences of the angles alone.

That needs no simulation, and lets the engine do the rest.
"""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from qarp.circuits.tracing.opaque import OpaqueCircuit, Part, blaming

# Near the root of the machine epsilon, where a forward difference is right to about seven digits.
_NUDGE = 2.0**-25
# A larger slope than this is a jump that a nudge happened to cross.
_STEEPEST = 1e5


def angles_and_pull_back(
    circuit: OpaqueCircuit, weights: np.ndarray, rows: np.ndarray
) -> tuple[np.ndarray, Callable[[np.ndarray], np.ndarray]]:
    """`circuit.angles`, and a function from a number for each angle to the gradient of their weighted sum."""
    angles, jacobians = [], []
    for part, own in circuit.with_weights(weights):
        with blaming(part):
            angles.append(part.angles(own, rows))
            jacobians.append(_differences(part).jacobian(own, rows, angles[-1]))

    def pull_back(upstream: np.ndarray) -> np.ndarray:
        gradients, start = [], 0
        for own, (slots, owners, slopes), part in zip(angles, jacobians, circuit.parts, strict=True):
            gradients.append(np.zeros((part.weights, len(weights))))
            np.add.at(gradients[-1], owners, np.einsum("rse,rse->es", upstream[:, :, start + slots], slopes))
            start += own.shape[2]
        return np.vstack(gradients).T

    return np.concatenate(angles, axis=2), pull_back


class _Differences:
    """Weights that share no angle are nudged together. It learns which those are as it goes."""

    def __init__(self, part: Part) -> None:
        self._part, self._check = part, 1.5 + np.sin(np.arange(1.0, part.weights + 1) ** 2)
        self._learn(np.zeros((part.elementary.slots, part.weights), bool))

    def _learn(self, reaches: np.ndarray) -> None:
        groups: list[np.ndarray] = []
        for weight in np.flatnonzero(reaches.any(axis=0)):
            own, rivals = np.arange(self._part.weights) == weight, reaches[reaches[:, weight]].any(axis=0)
            if (group := next((each for each in groups if not (each & rivals).any()), None)) is None:
                groups.append(own)
            else:
                group |= own
        self._known = reaches, np.array(groups, float).reshape(len(groups), self._part.weights)

    def jacobian(
        self, weights: np.ndarray, rows: np.ndarray, centre: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The slot and the weight of each entry that isn't zero, and its value by row and set."""
        reaches, groups = self._known
        slots, owners = np.nonzero(reaches)
        if not self._part.weights:
            return slots, owners, centre[:, :, :0]
        changes = self._changes(weights, rows, centre, np.vstack([groups, self._check]))
        slopes = changes[:, :, groups[:, owners].argmax(axis=0) if len(groups) else [], slots]
        # One more direction shows whether a weight has reached an angle that it didn't before.
        foreseen = (slopes * self._check[owners]) @ (slots[:, None] == np.arange(len(reaches)))
        if np.allclose(foreseen, changes[:, :, -1], rtol=1e-4, atol=1e-5):
            return slots, owners, slopes
        changes = self._changes(weights, rows, centre, np.eye(self._part.weights))
        self._learn(reaches | changes.any(axis=(0, 1)).T)
        slots, owners = np.nonzero(self._known[0])
        return slots, owners, changes[:, :, owners, slots]

    def _changes(
        self, weights: np.ndarray, rows: np.ndarray, centre: np.ndarray, directions: np.ndarray
    ) -> np.ndarray:
        """The slope along each direction, shape (rows, sets, directions, slots)."""
        nudged = (weights[:, None] + _NUDGE * directions).reshape(-1, weights.shape[1])
        angles = self._part.angles(nudged, rows).reshape(len(rows), len(weights), len(directions), -1)
        slopes = (angles - centre[:, :, None]) / _NUDGE
        return np.where(np.abs(slopes) < _STEEPEST, slopes, 0.0)


_differences = lru_cache(maxsize=256)(_Differences)
